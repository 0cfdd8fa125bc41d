//! What every request passes before the service: the probes, the cap on requests in flight, and the timeout.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::header::{ACCEPT, ALLOW, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Either, Full};
use hyper::body::Incoming;
use kubecodec::object::Reason;
use kubecodec::{Body, ResourcePath, Status, Verb};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tower::{BoxError, Service, ServiceExt};

use super::metrics::Metrics;
use super::shutdown::Shutdown;

const PROBES: [&str; 3] = ["healthz", "livez", "readyz"];

type Ready = Box<dyn Fn() -> BoxFuture<'static, Result<(), Status>> + Send + Sync>;

pub(super) struct Gate {
    pub timeout: Duration,
    pub reads: Semaphore,
    pub writes: Semaphore,
    pub ready: Option<Ready>,
    pub stopping: CancellationToken,
    pub metrics: Metrics,
}

impl Gate {
    /// With kube-apiserver's defaults.
    pub(super) fn new() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            reads: Semaphore::new(400),
            writes: Semaphore::new(200),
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
        let is_probe = path.is_none() && PROBES.iter().any(|name| head.uri.path().ends_with(name));
        request.extensions_mut().insert(Shutdown(self.stopping.clone()));
        request.extensions_mut().insert(self.metrics.clone());

        let response = if let Some(ready) = &self.ready
            && let Some(response) = probe(&head, ready).await
        {
            collected(response).await.map(Either::Right)
        } else {
            let is_counted = !is_probe && verb != Some(Verb::Watch);
            match self.within_limits(&head.method, is_counted, service.oneshot(request)).await {
                Ok(response) => response.map(Either::Left),
                Err(status) => collected(status.for_request(&head).into()).await.map(Either::Right),
            }
        };
        self.metrics.count(verb, path.as_ref(), response.status(), start.elapsed());
        response
    }

    async fn within_limits<T>(
        &self,
        method: &Method,
        is_counted: bool,
        answer: impl Future<Output = Result<T, impl Into<BoxError>>>,
    ) -> Result<T, Status> {
        let (permits, name) =
            if method.is_safe() { (&self.reads, "reads") } else { (&self.writes, "writes") };
        let full =
            |_| Status::too_many_requests(format!("too many {name} are in flight"), Duration::from_secs(1));
        let _permit = is_counted.then(|| permits.try_acquire()).transpose().map_err(full)?;
        let _in_flight = self.metrics.request();
        let answer = AssertUnwindSafe(answer).catch_unwind();
        // Without Retry-After, on which client-go would send a write again that may have been made.
        let answer = tokio::time::timeout(self.timeout, answer).await.map_err(|_| {
            let message = format!("the request did not complete within {:?}", self.timeout);
            Status::new(StatusCode::GATEWAY_TIMEOUT, Reason::Timeout, message)
        })?;
        let answer =
            answer.map_err(|_| Status::internal("the handler panicked; the server's log tells why"))?;
        answer.map_err(|error| Status::internal(error.into()))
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
