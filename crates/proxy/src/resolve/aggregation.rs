//! Tells the cluster's own groups from aggregated ones, whose servers have their own versions and rules of access.

use http::StatusCode;
use kubecodec::schema::BuiltinResource;
use tokio::time::sleep;

use super::{Fault, PAUSE};
use crate::upstream::{Reply, Upstream};

/// kube-apiserver gives the OpenAPI documents of CRDs this title.
const CRD_TITLE: &str = "Kubernetes CRD Swagger";
/// The document of a new CRD comes a second or two after its discovery.
const OPENAPI_ATTEMPTS: usize = 10;

pub(super) async fn check_is_own(upstream: &Upstream, group: &str, version: &str) -> Result<(), Fault> {
    if BuiltinResource::all().iter().any(|builtin| builtin.group() == group) {
        return Ok(());
    }
    let name = format!("{version}.{group}");
    let service = upstream.get_json(&format!("/apis/apiregistration.k8s.io/v1/apiservices/{name}")).await;
    let Reply { code, body } = service.map_err(Fault::Unanswered)?;
    let why = match code {
        StatusCode::OK if body["spec"]["service"].is_object() => {
            format!(
                "it is aggregated, by the APIService {name}; only built-in resources and CRDs can be cached"
            )
        }
        StatusCode::OK | StatusCode::NOT_FOUND => return Ok(()),
        StatusCode::FORBIDDEN if is_of_crds(upstream, group, version).await? => return Ok(()),
        StatusCode::FORBIDDEN => format!(
            "it seems to be aggregated, since it is not built in and OpenAPI shows no CRD for it; if it is not, \
             let the identity that fills the cache get the APIService {name}"
        ),
        _ => return Err(Fault::Unanswered(format!("the APIService {name} gives {code}").into())),
    };
    Err(Fault::Unfit(why))
}

/// Every user may read OpenAPI, so this needs no right.
async fn is_of_crds(upstream: &Upstream, group: &str, version: &str) -> Result<bool, Fault> {
    let path = format!("/openapi/v3/apis/{group}/{version}");
    for _ in 0..OPENAPI_ATTEMPTS {
        let Reply { code, body } = upstream.get_json(&path).await.map_err(Fault::Unanswered)?;
        if code != StatusCode::NOT_FOUND {
            return Ok(body["info"]["title"] == CRD_TITLE);
        }
        sleep(PAUSE).await;
    }
    Ok(false)
}
