//! The cluster that a server delegates to: single requests, and watched copies of its resources.

mod follow;
mod mirror;
mod namespaces;
mod selection;

use std::fmt;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{Method, Request, StatusCode};
use http_body_util::BodyExt;
use kube::client::Body;
use kubecodec::Status;
pub(crate) use mirror::{Mirror, State};
pub(crate) use namespaces::Namespaces;
pub(crate) use selection::Selection;
use serde_json::Value;

/// For one answer, or for the head of a watch.
const TIMEOUT: Duration = Duration::from_secs(10);

/// Clones share one client.
#[derive(Clone)]
pub(crate) struct Cluster(kube::Client);

/// Why a request to the cluster brought nothing.
#[derive(Debug)]
pub(crate) struct Failure {
    /// `None` if there was no answer, or none that could be read.
    pub code: Option<StatusCode>,
    pub cause: String,
}

impl Cluster {
    pub(crate) fn new(client: kube::Client) -> Self {
        Self(client)
    }

    /// `None` for a 404.
    pub(crate) async fn get(&self, path: &str) -> Result<Option<Value>, Failure> {
        match self.exchange(Method::GET, path, Vec::new()).await {
            Err(Failure { code: Some(StatusCode::NOT_FOUND), .. }) => Ok(None),
            answer => answer.map(Some),
        }
    }

    pub(crate) async fn post(&self, path: &str, body: &Value) -> Result<Value, Failure> {
        self.exchange(Method::POST, path, body.to_string().into_bytes()).await
    }

    async fn exchange(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Value, Failure> {
        in_time(TIMEOUT, async { read_json(self.open(method, path, body).await?).await }).await
    }

    /// The body of a successful response.
    async fn open(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Body, Failure> {
        let request = Request::builder().method(method).uri(path).header(CONTENT_TYPE, "application/json");
        let request = request.body(body.into()).map_err(Failure::new)?;
        let response = self.0.send(request).await.map_err(Failure::new)?;
        let code = response.status();
        if code.is_success() {
            return Ok(response.into_body());
        }
        let body = response.into_body().collect().await.map_err(Failure::new)?.to_bytes();
        let cause = Status::from_bytes(body).map_or_else(|_| code.to_string(), |status| status.to_string());
        Err(Failure { code: Some(code), cause })
    }
}

async fn read_json(body: Body) -> Result<Value, Failure> {
    let bytes = body.collect().await.map_err(Failure::new)?.to_bytes();
    serde_json::from_slice(&bytes).map_err(Failure::new)
}

async fn in_time<T>(limit: Duration, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let late = |_| Failure::new(format_args!("no answer came within {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(late)?
}

/// The caller may be nobody, so the cause goes to the log alone.
pub(crate) fn unanswered(path: &str, cause: impl fmt::Display) -> Status {
    tracing::warn!(path, %cause, "cannot ask the cluster");
    crate::unavailable("the server cannot ask its cluster about this request; its log tells why")
}

impl Failure {
    fn new(cause: impl fmt::Display) -> Self {
        Self { code: None, cause: cause.to_string() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").finish_non_exhaustive()
    }
}
