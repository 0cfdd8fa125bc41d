//! From the names that a user gives to the resources that can be cached.

mod aggregation;
mod discovery;
mod same_cluster;

use std::time::Duration;

use http::StatusCode;
use kubecodec_apiserver::{Attributes, User};
pub use same_cluster::check_same_cluster;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use tower::BoxError;

use crate::cache::Resolved;
use crate::error::Error;
use crate::faults::with_causes;
use crate::review::{Failure, Subject};
use crate::upstream::{Reply, Upstream};

/// How long the refusals of a cluster that is not ready are doubted.
const PATIENCE: Duration = Duration::from_secs(60);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(500);

/// Why an attempt failed.
enum Fault {
    /// The cluster's answer rules the resource out.
    Unfit(String),
    Unanswered(BoxError),
}

/// Finds each `RESOURCE[.GROUP]` once, in the version that the cluster prefers. `upstream` has the identity that
/// fills the cache. A cluster that does not answer is waited for.
///
/// # Errors
/// A resource is unknown or aggregated, or the identity may not list and watch it.
pub async fn resolve(upstream: &Upstream, names: &[String]) -> Result<Vec<Resolved>, Error> {
    let mut resources = Vec::new();
    for name in names {
        let resource = resolve_patiently(upstream, name).await?;
        if !resources.contains(&resource) {
            resources.push(resource);
        }
    }
    Ok(resources)
}

async fn resolve_patiently(upstream: &Upstream, name: &str) -> Result<Resolved, Error> {
    let mut first_refusal = None;
    let mut last_warning = String::new();
    loop {
        let was_ready = is_ready(upstream).await;
        let outcome = timeout(ATTEMPT_TIMEOUT, attempt(upstream, name)).await;
        let why = match outcome.unwrap_or_else(|late| Err(Fault::Unanswered(late.into()))) {
            Ok(resource) => return Ok(resource),
            Err(Fault::Unfit(why)) => {
                let has_lasted = first_refusal.get_or_insert_with(Instant::now).elapsed() >= PATIENCE;
                if has_lasted || (was_ready && is_ready(upstream).await) {
                    return Err(Error::bad_usage(format!("cannot cache {name:?}: {why}")));
                }
                why
            }
            Err(Fault::Unanswered(error)) => {
                first_refusal = None;
                with_causes(&*error)
            }
        };
        if why != last_warning {
            tracing::warn!(resource = name, error = why, "waiting for the cluster");
            last_warning = why;
        }
        sleep(PAUSE).await;
    }
}

/// Until it is ready, kube-apiserver may know neither its roles nor its custom resources.
pub async fn is_ready(upstream: &Upstream) -> bool {
    match timeout(ATTEMPT_TIMEOUT, upstream.get_json("/readyz")).await {
        Ok(Ok(reply)) => !reply.code.is_server_error(),
        _ => false,
    }
}

async fn attempt(upstream: &Upstream, name: &str) -> Result<Resolved, Fault> {
    let resource = discovery::find(upstream, name).await?;
    let subject = Subject { upstream, authorization: None };
    for verb in ["list", "watch"] {
        let right = Attributes::for_resource(User::default(), verb, &resource.group, &resource.plural);
        if !subject.may(&right.with_version(&resource.version)).await? {
            let user = subject.name().await?;
            return Err(Fault::Unfit(format!(
                "the user {user:?} may not {verb} {resource}; give it list and watch through a ClusterRoleBinding"
            )));
        }
    }
    Ok(resource)
}

/// `None` if the cluster has no such document.
async fn document(upstream: &Upstream, path: &str) -> Result<Option<Value>, Fault> {
    let Reply { code, body } = upstream.get_json(path).await.map_err(Fault::Unanswered)?;
    match code {
        StatusCode::OK if body.is_object() => Ok(Some(body)),
        StatusCode::NOT_FOUND => Ok(None),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(refused(code, path)),
        _ => Err(Fault::Unanswered(format!("{path} gives {code}, and no document").into())),
    }
}

fn refused(code: StatusCode, what: &str) -> Fault {
    Fault::Unfit(format!("the identity that fills the cache gets {code} for {what}"))
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(code) => refused(code, "a review of itself"),
            Failure::Unanswered(error) => Self::Unanswered(error),
        }
    }
}
