//! Whether callers are reviewed by the cluster that fills the cache. Otherwise one cluster's rights would open
//! another's objects.
//!
//! The filling identity's credentials are not tried on the other server, which might then use them.

use bytes::Bytes;
use http::header::USER_AGENT;
use http::{HeaderValue, Request};
use tokio::time::{sleep, timeout};
use tower::BoxError;

use super::{ATTEMPT_TIMEOUT, PAUSE};
use crate::error::Error;
use crate::faults::with_causes;
use crate::upstream::{AGENT, Upstream};

/// For `/readyz`, kube-apiserver names the priority level `exempt` to every caller, and each cluster has its own.
const PRIORITY_LEVEL_UID: &str = "x-kubernetes-pf-prioritylevel-uid";

/// A server that does not answer is waited for.
///
/// # Errors
/// The two are seen to be different clusters.
pub async fn check_same_cluster(reviewing: &Upstream, filling: &Upstream) -> Result<(), Error> {
    let (reviewing_url, filling_url) = (reviewing.url(), filling.url());
    if reviewing_url == filling_url {
        return Ok(());
    }
    let uids = cluster_uid(reviewing).await.zip(cluster_uid(filling).await);
    let why = match (uids, reviewing.shares_an_authority_with(filling)) {
        (Some((one, other)), _) if one == other => return Ok(()),
        (Some(_), _) => "they are different clusters",
        (None, Some(true)) => return Ok(()),
        (None, Some(false)) => "they have different certificate authorities",
        (None, None) => {
            tracing::warn!(
                upstream = %reviewing_url,
                filled_from = %filling_url,
                "cannot tell whether the cache is filled from the cluster that reviews its callers"
            );
            return Ok(());
        }
    };
    Err(Error::bad_usage(format!(
        "cannot fill the cache from {filling_url} for the callers of {reviewing_url}: {why}; \
         give --upstream and --cache-kubeconfig the same server"
    )))
}

/// `None` if the server is no kube-apiserver, or takes no anonymous requests.
async fn cluster_uid(upstream: &Upstream) -> Option<HeaderValue> {
    let ask = async || {
        let request = Request::get("/readyz").header(USER_AGENT, AGENT).body(Bytes::new().into())?;
        let response = timeout(ATTEMPT_TIMEOUT, upstream.send(request)).await??;
        if response.status().is_server_error() {
            return Err(BoxError::from(format!("/readyz gives {}", response.status())));
        }
        Ok(response.headers().get(PRIORITY_LEVEL_UID).cloned())
    };
    let mut has_warned = false;
    loop {
        match ask().await {
            Ok(uid) => return uid,
            Err(_) if has_warned => {}
            Err(error) => {
                tracing::warn!(server = %upstream.url(), error = with_causes(&*error), "waiting for the cluster");
                has_warned = true;
            }
        }
        sleep(PAUSE).await;
    }
}
