//! What the client accepts, and how the service's JSON becomes that.

use http::header::{ACCEPT, ACCEPT_ENCODING};
use http::request::Parts;
use http::{HeaderValue, Response};
use kubecodec_negotiation::{Format, Representation, Shape, View, accepts_gzip};

use super::CodecLayer;
use crate::codec::Codec;
use crate::endpoint::fallback::Fallback;
use crate::endpoint::reply::error_representation;
use crate::endpoint::resource::Resource;
use crate::endpoint::url::ResourcePath;
use crate::object::status::{Reason, Status};
use crate::stream::{TransformedBody, Transformer};

pub(super) struct Exchange {
    pub codec: Codec,
    pub resource: Option<Resource>,
    shape: Shape,
    /// There is at least one.
    choices: Vec<Representation>,
    fallback: Option<Fallback>,
    for_errors: Representation,
    gzip: bool,
}

impl Exchange {
    /// `None` for a request that is not the layer's business.
    pub(super) fn negotiate(layer: &CodecLayer, head: &Parts) -> Result<Option<Self>, Status> {
        let (Some(shape), Some(path)) = (Transformer::shape_of(head), ResourcePath::parse(head.uri.path()))
        else {
            return Ok(None);
        };
        let resource = layer.resource(&path).cloned();
        let offer = resource.as_ref().map_or_else(|| layer.offer(&path), |resource| resource.offer().clone());
        let choices = match offer.negotiate(head, shape) {
            Ok(choices) => choices,
            // A subresource of the service's own may have media types of its own.
            Err(_)
                if !matches!(path.subresource(), None | Some("status" | "scale"))
                    && !names_a_format(head) =>
            {
                return Ok(None);
            }
            Err(refusal) => return Err(Status::from(refusal).for_request(head)),
        };
        let fallback = (shape != Shape::Object).then(|| layer.fallbacks.for_request(head, choices.iter()));
        let choices = match &fallback {
            Some(fallback) if shape == Shape::Watch => fallback.usable(),
            _ => choices.iter().cloned().collect(),
        };
        let for_errors = error_representation(head);
        let gzip = accepts_gzip(&head.headers);
        let codec = resource.as_ref().map_or(&layer.codec, Resource::codec).clone();
        Ok(Some(Self { codec, resource, shape, choices, fallback, for_errors, gzip }))
    }

    /// A service that has Tables of its own gets the chance to make one.
    pub(super) fn ask_for_json(&self, head: &mut Parts) {
        let json = HeaderValue::from_static(Format::Json.media_type());
        let accept = match self.choices[0].view() {
            view @ View::Table(_) => {
                let table = Representation::new(Format::Json).with_view(view);
                HeaderValue::try_from(format!("{table},{}", Format::Json.media_type())).unwrap_or(json)
            }
            _ => json,
        };
        head.headers.insert(ACCEPT, accept);
        head.headers.remove(ACCEPT_ENCODING);
        if self.gzip {
            head.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        }
    }

    pub(super) async fn answer(
        self,
        response: Response<TransformedBody>,
    ) -> Result<Response<TransformedBody>, Status> {
        let code = response.status();
        let status = if code.is_client_error() || code.is_server_error() {
            let choices = [self.for_errors.clone(), Representation::new(Format::Json)];
            let transformer = self.codec.transformer(Shape::Object, choices).with_conversion(true);
            match transformer.rewrite(response).await {
                Ok(response) => return Ok(response),
                Err(error) => Status::new(code, Reason::Unknown, format!("the error is unreadable: {error}")),
            }
        } else {
            let mut transformer =
                self.codec.transformer(self.shape, self.choices).with_resource(self.resource);
            transformer.fallback = self.fallback;
            match transformer.with_conversion(true).with_gzip(self.gzip).apply(response).await {
                Ok(response) => return Ok(response),
                Err(error) => {
                    error.downcast_ref().map_or_else(|| Status::internal(&error), Status::unencodable)
                }
            }
        };
        Err(status.with_representation(Some(self.for_errors)))
    }
}

fn names_a_format(head: &Parts) -> bool {
    let lines = head.headers.get_all(ACCEPT).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).any(|clause| Format::from_media_type(clause).is_some())
}
