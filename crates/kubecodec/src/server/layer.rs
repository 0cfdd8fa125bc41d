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
use crate::endpoint::fallback::Fallbacks;
use crate::endpoint::resource::Resource;
use crate::endpoint::url::ResourcePath;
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
    pub(super) fallbacks: Fallbacks,
    offer: Offer,
    filters: Option<AllowedFilters>,
    resources: Arc<Vec<Resource>>,
    /// By apiVersion, how the resources that have a protobuf form begin.
    stems: Arc<HashMap<String, Vec<String>>>,
}

impl CodecLayer {
    /// Has protobuf for the built-in kinds, and lets clients omit `metadata.managedFields`.
    pub fn new() -> Self {
        let codec = Codec::new();
        Self {
            stems: stems(&codec),
            codec,
            fallbacks: Fallbacks::new(),
            offer: Offer::new(),
            filters: None,
            resources: Arc::default(),
        }
    }

    /// Sets the fields that clients may filter.
    #[must_use]
    pub fn with_filters(self, filters: AllowedFilters) -> Self {
        Self { filters: Some(filters), ..self }
    }

    /// Sets the formats, views and filters. Protobuf is still offered only for kinds in the schema, and
    /// [`with_filters`](Self::with_filters) takes precedence.
    #[must_use]
    pub fn with_offer(self, offer: Offer) -> Self {
        Self { offer, ..self }
    }

    /// Describes what the service has at the paths of these resources, `/status` included.
    ///
    /// There the resource's columns, layout, offer and codec apply, in place of the layer's own settings.
    /// Of two resources with the same path, the later one counts.
    ///
    /// ```
    /// use kubecodec::server::CodecLayer;
    /// use kubecodec::{Column, ColumnType, Columns, Resource};
    ///
    /// let columns = Columns::from_paths([(Column::new("Size", ColumnType::Integer), ".spec.size")])?;
    /// let widgets = Resource::builder("example.com", "v1", "Widget").columns(columns).build();
    /// let layer = CodecLayer::new().with_resources([widgets]);
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    #[must_use]
    pub fn with_resources(mut self, resources: impl IntoIterator<Item = Resource>) -> Self {
        Arc::make_mut(&mut self.resources).extend(resources);
        self
    }

    /// Sets the schema and the limits.
    #[must_use]
    pub fn with_codec(self, codec: Codec) -> Self {
        Self { stems: stems(&codec), codec, fallbacks: Fallbacks::new(), ..self }
    }

    /// Other subresources have kinds of their own.
    pub(super) fn resource(&self, path: &ResourcePath) -> Option<&Resource> {
        let wanted = (path.resource(), path.group(), path.version());
        let found =
            self.resources.iter().rfind(|known| (known.plural(), known.group(), known.version()) == wanted);
        found.filter(|_| matches!(path.subresource(), None | Some("status")))
    }

    /// The kind is unknown until the service has answered, so the path has to tell whether it has protobuf.
    pub(super) fn offer(&self, path: &ResourcePath) -> Offer {
        let api_version = match path.group() {
            "" => path.version().to_owned(),
            group => format!("{group}/{}", path.version()),
        };
        let mut stems = self.stems.get(&api_version).into_iter().flatten();
        let offer = self.filters.iter().cloned().fold(self.offer.clone(), Offer::with_filters);
        if path.subresource() == Some("scale") || stems.any(|stem| path.resource().starts_with(stem)) {
            return offer;
        }
        offer.with_formats(
            Format::all().filter(|&format| format != Format::Protobuf && self.offer.offers(format)),
        )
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
            let (body, warnings) = match to_json(&exchange, &mut head, body).await {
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
