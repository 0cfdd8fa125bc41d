//! The layer, and the service that it makes.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Request, Response};
use http_body::Body;
use kubecodec_negotiation::{AllowedFilters, Format, Offer};
use tower_service::Service;

use super::exchange::Exchange;
use super::request::to_json;
use crate::codec::Codec;
use crate::endpoint::request::ResourcePath;
use crate::object::status::Status;
use crate::stream::{BoxError, TransformedBody};

/// Negotiates and converts for a service that only speaks JSON at the usual Kubernetes paths.
///
/// A request whose answer cannot be given, or whose body cannot be read, never reaches the service.
/// Discovery, logs, proxy paths, upgraded connections and responses that are not JSON pass untouched.
///
/// ```
/// use kubecodec::AllowedFilters;
/// use kubecodec::server::CodecLayer;
///
/// let layer = CodecLayer::new().with_filters(AllowedFilters::any());
/// ```
#[derive(Clone, Debug)]
pub struct CodecLayer {
    pub(super) codec: Codec,
    filters: AllowedFilters,
    /// By apiVersion, how the resources that have a protobuf form begin.
    stems: Arc<HashMap<String, Vec<String>>>,
}

impl CodecLayer {
    /// Has protobuf for the built-in kinds, and lets clients omit `metadata.managedFields`.
    pub fn new() -> Self {
        let codec = Codec::new();
        Self { stems: stems(&codec), codec, filters: AllowedFilters::managed_fields() }
    }

    /// Sets the fields that clients may filter.
    #[must_use]
    pub fn with_filters(self, filters: AllowedFilters) -> Self {
        Self { filters, ..self }
    }

    /// Sets the schema and the limits.
    #[must_use]
    pub fn with_codec(self, codec: Codec) -> Self {
        Self { stems: stems(&codec), codec, ..self }
    }

    /// The kind is unknown until the service has answered, so the path has to tell whether it has protobuf.
    pub(super) fn offer(&self, path: &ResourcePath) -> Offer {
        let api_version = match path.group() {
            "" => path.version().to_owned(),
            group => format!("{group}/{}", path.version()),
        };
        let mut stems = self.stems.get(&api_version).into_iter().flatten();
        let offer = Offer::new().with_filters(self.filters.clone());
        if path.subresource() == Some("scale") || stems.any(|stem| path.resource().starts_with(stem)) {
            return offer;
        }
        offer.with_formats([Format::Json, Format::Yaml, Format::Cbor])
    }
}

/// A plural starts with its kind in lower case, but for a final `y`.
fn stems(codec: &Codec) -> Arc<HashMap<String, Vec<String>>> {
    let mut stems = HashMap::<_, Vec<_>>::new();
    for (api_version, kind, _) in codec.schema.kinds() {
        let stem = kind.strip_suffix('y').unwrap_or(kind).to_lowercase();
        stems.entry(api_version.to_owned()).or_default().push(stem);
    }
    Arc::new(stems)
}

impl Default for CodecLayer {
    fn default() -> Self {
        Self::new()
    }
}

impl<S> tower_layer::Layer<S> for CodecLayer {
    type Service = CodecService<S>;

    fn layer(&self, inner: S) -> CodecService<S> {
        CodecService { inner, layer: self.clone() }
    }
}

/// A JSON-only service behind a [`CodecLayer`].
///
/// ```
/// use kubecodec::server::{CodecLayer, CodecService};
/// use tower::Layer;
///
/// let service: CodecService<axum::Router> = CodecLayer::new().layer(axum::Router::new());
/// ```
#[derive(Clone, Debug)]
pub struct CodecService<S> {
    inner: S,
    layer: CodecLayer,
}

impl<S, In, Out> Service<Request<In>> for CodecService<S>
where
    S: Service<Request<TransformedBody>, Response = Response<Out>> + Clone + Send + 'static,
    S::Future: Send,
    In: Body<Data = Bytes> + Send + 'static,
    In::Error: Into<BoxError>,
    Out: Body<Data = Bytes> + Send + 'static,
    Out::Error: Into<BoxError>,
{
    type Response = Response<TransformedBody>;
    type Error = S::Error;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, S::Error>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<In>) -> Self::Future {
        // The service that was found ready goes with the request.
        let spare = self.inner.clone();
        let (mut inner, layer) = (std::mem::replace(&mut self.inner, spare), self.layer.clone());
        let (mut head, body) = request.map(TransformedBody::new).into_parts();
        Box::pin(async move {
            let exchange = match Exchange::negotiate(&layer, &head) {
                Ok(Some(exchange)) => exchange,
                Ok(None) => {
                    return Ok(inner.call(Request::from_parts(head, body)).await?.map(TransformedBody::new));
                }
                Err(status) => return Ok(refusal(status)),
            };
            let (body, warnings) = match to_json(&layer.codec, &mut head, body).await {
                Ok(converted) => converted,
                Err(status) => return Ok(refusal(status)),
            };
            exchange.ask_for_json(&mut head);
            let response = inner.call(Request::from_parts(head, body)).await?.map(TransformedBody::new);
            Ok(warnings.attach(exchange.answer(response).await.unwrap_or_else(refusal)))
        })
    }
}

fn refusal(status: Status) -> Response<TransformedBody> {
    Response::from(status).map(TransformedBody::new)
}
