//! What goes wrong between the client and the cluster, as a Status that names the side at fault.

use std::fmt;
use std::time::Duration;

use http::StatusCode;
use kubecodec::Status;
use kubecodec::object::Reason;
use tower::BoxError;

/// The cluster answered, but not in HTTP.
#[derive(Debug)]
pub struct Unreadable(pub String);

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unreadable {}

/// client-go resumes a watch after a 429. After a 503 it lists again.
pub fn unanswered(error: BoxError, is_watch: bool) -> Status {
    if error.is::<Unreadable>() {
        return bad_gateway(error);
    }
    let error = with_causes(&*error);
    tracing::warn!(error, "cannot reach the cluster");
    let remedy = match error.contains("invalid peer certificate") {
        true => "; check --upstream-ca, or the kubeconfig's certificate-authority and tls-server-name",
        false => "",
    };
    let message = format!("the proxy cannot reach the cluster: {error}{remedy}");
    if is_watch { retry_later(message) } else { Status::service_unavailable(message) }
}

pub fn too_slow(limit: Duration, is_watch: bool) -> Status {
    let message = format!("the cluster did not answer the proxy within {limit:?} (--request-timeout)");
    tracing::warn!(message);
    if is_watch {
        retry_later(message)
    } else {
        Status::new(StatusCode::GATEWAY_TIMEOUT, Reason::Timeout, message)
    }
}

pub fn bad_gateway(error: BoxError) -> Status {
    let error = with_causes(&*error);
    tracing::warn!(error, "cannot use the cluster's response");
    let message = format!("the proxy cannot use the cluster's response: {error}");
    Status::new(StatusCode::BAD_GATEWAY, Reason::InternalError, message)
}

pub fn retry_later(message: String) -> Status {
    Status::too_many_requests(message, Duration::from_secs(1))
}

/// hyper's errors say little without their sources.
pub fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
