//! The service that the layer makes.

use std::future::ready;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use http::{Method, Request, Response};
use http_body::Body;
use http_body_util::BodyExt;
use tower_service::Service;

use super::FilterLayer;
use crate::error::Error;
use crate::stream::{BoxError, TransformedBody, Transformer};

/// An HTTP client behind a [`FilterLayer`].
///
/// The body of a write is searched for the write guard before anything is sent, so it has to be in memory,
/// as those of kube-rs are. A guarded write gets a 422 Status, as it would from kube-apiserver.
///
/// ```
/// use kubecodec::client::{FilterLayer, FilterService};
/// use tower::Layer;
///
/// # let http_client = ();
/// let client: FilterService<_> = FilterLayer::prefer().layer(http_client);
/// ```
#[derive(Clone, Debug)]
pub struct FilterService<S> {
    inner: S,
    layer: FilterLayer,
}

impl<S> tower_layer::Layer<S> for FilterLayer {
    type Service = FilterService<S>;

    fn layer(&self, inner: S) -> FilterService<S> {
        FilterService { inner, layer: self.clone() }
    }
}

impl<S, In, Out> Service<Request<In>> for FilterService<S>
where
    S: Service<Request<In>, Response = Response<Out>>,
    S::Future: Send + 'static,
    S::Error: Into<BoxError>,
    In: Body<Data = Bytes> + From<Bytes>,
    In::Error: Into<BoxError>,
    Out: Body<Data = Bytes> + Send + 'static,
    Out::Error: Into<BoxError>,
{
    type Response = Response<TransformedBody>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, BoxError>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(context).map_err(Into::into)
    }

    fn call(&mut self, request: Request<In>) -> Self::Future {
        let (mut head, mut body) = request.into_parts();
        let shape = Transformer::shape_of(&head);
        if shape.is_some() && matches!(head.method, Method::POST | Method::PUT | Method::PATCH) {
            let bytes = match read_now(body) {
                Ok(bytes) => bytes,
                Err(error) => return Box::pin(ready(Err(error))),
            };
            if let Err(refusal) = self.layer.codec.check_write_guard(&head, bytes.clone()) {
                return Box::pin(ready(Ok(Response::from(refusal).map(TransformedBody::new))));
            }
            body = bytes.into();
        }
        let transformer = shape.and_then(|shape| self.layer.ask(&mut head, shape));
        let sent = self.inner.call(Request::from_parts(head, body));
        Box::pin(async move {
            let response = sent.await.map_err(Into::into)?.map(TransformedBody::new);
            match transformer {
                Some(transformer) => transformer.apply(response).await,
                None => Ok(response),
            }
        })
    }
}

/// kube-rs's stack cannot be cloned, so it has to be called before anything can be awaited.
fn read_now(body: impl Body<Data = Bytes, Error: Into<BoxError>>) -> Result<Bytes, BoxError> {
    let Poll::Ready(collected) = pin!(body.collect()).poll(&mut Context::from_waker(Waker::noop())) else {
        let cause = "the body of a write must be in memory, to be searched for the write guard";
        return Err(Error::unsupported(cause).into());
    };
    Ok(collected.map_err(Into::into)?.to_bytes())
}
