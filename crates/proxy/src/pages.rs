//! The proxy's own paths. `/healthz`, `/readyz` and `/metrics` themselves stay the cluster's.

use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::request::Parts;
use http::{HeaderValue, Request, Response, StatusCode};
use kubecodec::Status;
use kubecodec::object::Reason;
use kubecodec::stream::TransformedBody;
use kubecodec_apiserver::listen::Metrics;
use tower::BoxError;

use crate::cache::Caches;
use crate::faults::unanswered;
use crate::upstream::Upstream;

pub const OWN_PATHS: &str = "/kubecodec/";
const READY_TIMEOUT: Duration = Duration::from_secs(3);

pub async fn own_page(
    upstream: &Upstream,
    caches: Option<&Caches>,
    name: &str,
    head: &Parts,
) -> Result<Response<TransformedBody>, Status> {
    let text = match name {
        "healthz" => "ok\n".to_owned(),
        "readyz" if caches.is_some_and(|caches| !caches.is_ready()) => {
            return Err(Status::service_unavailable("the proxy's cache has not loaded yet"));
        }
        "readyz" => reach_cluster(upstream).await.map(|()| "ok\n".to_owned())?,
        "metrics" => {
            caches.inspect(|caches| caches.update_gauges());
            head.extensions.get().map(Metrics::to_string).unwrap_or_default()
        }
        _ => {
            let message = format!("the proxy has healthz, readyz and metrics under {OWN_PATHS}");
            return Err(Status::new(StatusCode::NOT_FOUND, Reason::NotFound, message));
        }
    };
    let mut response = Response::new(Bytes::from(text).into());
    let content_type = HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8");
    response.headers_mut().insert(CONTENT_TYPE, content_type);
    Ok(response)
}

/// Any answer will do: the cluster need not let an anonymous caller in.
async fn reach_cluster(upstream: &Upstream) -> Result<(), Status> {
    let request = Request::get("/livez").body(Bytes::new().into()).map_err(Status::internal)?;
    let answer = tokio::time::timeout(READY_TIMEOUT, upstream.send(request)).await;
    answer.map_err(BoxError::from).flatten().map(drop).map_err(|error| unanswered(error, false))
}
