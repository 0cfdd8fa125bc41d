//! What every request passes before the service: the probes, the cap on requests in flight, and the timeout.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::header::{ACCEPT, ALLOW, CONNECTION, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode, Version};
use http_body::Body as _;
use http_body_util::{BodyExt, Either, Full};
use hyper::body::Incoming;
use kubecodec::object::Reason;
use kubecodec::{Body, ResourcePath, Status};
use tokio_util::sync::CancellationToken;
use tower::{BoxError, Service, ServiceExt};

use super::in_flight::{InFlight, PROBES, Place, PlaceGuard};
use super::metrics::Metrics;
use super::shutdown::Shutdown;

use crate::PANICKED;

/// An extension by which a response says whether the whole body of its request was read.
#[derive(Clone)]
pub(crate) struct BodyWasRead(pub bool);

type Ready = Box<dyn Fn() -> BoxFuture<'static, Result<(), Status>> + Send + Sync>;

pub(super) struct Gate {
    pub timeout: Duration,
    pub drain_timeout: Duration,
    pub in_flight: Arc<InFlight>,
    /// If so, the service is known to take the count over, so it gets a request even if no place is free.
    pub service_counts: bool,
    pub ready: Option<Ready>,
    pub stopping: CancellationToken,
    pub metrics: Metrics,
}

impl Gate {
    /// With kube-apiserver's defaults.
    pub(super) fn new() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            drain_timeout: Duration::from_secs(5),
            in_flight: Arc::new(InFlight::new(400, 200)),
            service_counts: false,
            ready: None,
            stopping: CancellationToken::new(),
            metrics: Metrics::new(),
        }
    }

    pub(super) async fn pass<S, B>(
        self: Arc<Self>,
        mut request: Request<Incoming>,
        service: S,
    ) -> Response<Either<B, Full<B::Data>>>
    where
        S: Service<Request<Incoming>, Response = Response<B>, Error: Into<BoxError>>,
        B: http_body::Body<Data: From<Bytes>>,
    {
        let start = Instant::now();
        let head = for_refusals(&request);
        let path = ResourcePath::parse(head.uri.path());
        let verb = path.as_ref().and_then(|path| path.verb(&head.method, head.uri.query()));
        let has_http1_body = request.version() < Version::HTTP_2 && !request.body().is_end_stream();
        let shutdown = Shutdown { stopping: self.stopping.clone(), drain_timeout: self.drain_timeout };
        request.extensions_mut().insert(shutdown);
        request.extensions_mut().insert(self.metrics.clone());

        let mut response = if let Some(ready) = &self.ready
            && let Some(response) = probe(&head, ready).await
        {
            collected(response).await.map(Either::Right)
        } else {
            match self.within_limits(&head, path.as_ref(), request, service).await {
                Ok(response) => response.map(Either::Left),
                Err(status) => collected(status.for_request(&head).into()).await.map(Either::Right),
            }
        };
        // hyper closes a connection that has an unread body, and a client must know not to use it again.
        if has_http1_body && may_be_early(&head.method, &response) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        self.metrics.count(verb, path.as_ref(), response.status(), start.elapsed());
        response
    }

    async fn within_limits<S>(
        &self,
        head: &Parts,
        path: Option<&ResourcePath>,
        mut request: Request<Incoming>,
        service: S,
    ) -> Result<S::Response, Status>
    where
        S: Service<Request<Incoming>, Error: Into<BoxError>>,
    {
        let permit = if self.service_counts { None } else { self.in_flight.enter(head, path)? };
        let place = PlaceGuard(Place::new(&self.in_flight, permit));
        request.extensions_mut().insert(place.0.clone());
        let _in_flight = self.metrics.request();
        let answer = AssertUnwindSafe(service.oneshot(request)).catch_unwind();
        // Without Retry-After, on which client-go would send a write again that may have been made.
        let answer = tokio::time::timeout(self.timeout, answer).await.map_err(|_| {
            let message = format!("the request did not complete within {:?}", self.timeout);
            Status::new(StatusCode::GATEWAY_TIMEOUT, Reason::Timeout, message)
        })?;
        let answer = answer.map_err(|_| Status::internal(format_args!("the handler {PANICKED}")))?;
        answer.map_err(|error| Status::internal(error.into()))
    }
}

/// Whether a response may have been made before the body of its request was read.
fn may_be_early<B>(method: &Method, response: &Response<B>) -> bool {
    let code = response.status();
    let judges_the_body =
        code.is_success() || matches!(code, StatusCode::CONFLICT | StatusCode::UNPROCESSABLE_ENTITY);
    match response.extensions().get() {
        Some(BodyWasRead(was_read)) => !was_read,
        None => !code.is_informational() && (method.is_safe() || !judges_the_body),
    }
}

/// One of the gate's own responses, with the service's type of data.
async fn collected<D: Buf + From<Bytes>>(response: Response<Body>) -> Response<Full<D>> {
    let (head, body) = response.into_parts();
    let bytes = body.collect().await.map(|body| body.to_bytes()).unwrap_or_default();
    Response::from_parts(head, Full::new(bytes.into()))
}

/// As much of a request as decides the format of a Status.
fn for_refusals<B>(request: &Request<B>) -> Parts {
    let mut head = Request::new(());
    *head.method_mut() = request.method().clone();
    *head.uri_mut() = request.uri().clone();
    head.headers_mut().extend(request.headers().get_all(ACCEPT).iter().map(|line| (ACCEPT, line.clone())));
    head.into_parts().0
}

/// The answer, if `path` is that of a probe.
pub(crate) async fn probe<F>(request: &Parts, ready: impl FnOnce() -> F) -> Option<Response<Body>>
where
    F: Future<Output = Result<(), Status>>,
{
    let name = Some(request.uri.path().trim_matches('/')).filter(|name| PROBES.contains(name))?;
    let health = if name == "readyz" { ready().await } else { Ok(()) };
    Some(match health {
        Ok(()) => only_get(request, plain_text("ok".into())),
        Err(status) => status.for_request(request).into(),
    })
}

pub(crate) fn plain_text(text: String) -> Response<Body> {
    let mut response = Response::new(Body::from(Bytes::from(text)));
    // The version is that of the metrics format, and means nothing to other readers.
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8"));
    response
}

pub(crate) fn only_get(request: &Parts, page: Response<Body>) -> Response<Body> {
    if matches!(request.method, Method::GET | Method::HEAD) {
        return page;
    }
    let refusal =
        Status::new(StatusCode::METHOD_NOT_ALLOWED, Reason::MethodNotAllowed, "this path takes GET");
    let mut response = Response::from(refusal.for_request(request));
    response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET"));
    response
}
