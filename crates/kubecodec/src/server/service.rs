//! The service that the layer makes.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Request, Response};
use http_body::Body;
use tower_service::Service;

use super::exchange::Exchange;
use super::layer::CodecLayer;
use super::request::to_json;
use crate::object::status::Status;
use crate::stream::{BoxError, TransformedBody};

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
        let mut inner = std::mem::replace(&mut self.inner, spare);
        let layer = self.layer.clone();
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
