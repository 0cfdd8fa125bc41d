//! What a binding and an eviction share: each is a POST about a pod, which stores nothing of its own.

use http::{Response, StatusCode};
use kubecodec::object::Reason;
use kubecodec::{Body, Status, Warnings};
use kubecodec_apiserver::Call;
use serde_json::Value;

use crate::json::{name, text};

/// The body must be for the pod in the path.
pub(super) fn check_is_for_pod(call: &Call, sent: &Value) -> Result<(), Status> {
    let (request, kind) = (call.request(), text(&sent["kind"]));
    let namespace = text(&sent["metadata"]["namespace"]);
    if !namespace.is_empty() && Some(namespace) != request.namespace() {
        return Err(Status::bad_request(format!(
            "metadata.namespace: the {kind} has another than the request"
        )));
    }
    if request.path().name().is_some_and(|wanted| wanted != name(sent)) {
        return Err(Status::bad_request(format!("metadata.name: the {kind} must have the name of its pod")));
    }
    Ok(())
}

/// `wanted` may state a `uid` and a `resourceVersion`, which must then be the pod's.
pub(super) fn check_preconditions(pod: &Value, wanted: &Value) -> Result<(), Status> {
    for field in ["uid", "resourceVersion"] {
        let (wanted, found) = (text(&wanted[field]), text(&pod["metadata"][field]));
        if !wanted.is_empty() && wanted != found {
            let why = format_args!("a precondition failed: its {field} is {found:?}, not {wanted:?}");
            return Err(Status::conflict("", "pods", name(pod), why));
        }
    }
    Ok(())
}

pub(super) fn done(call: &Call, warnings: &Warnings) -> Response<Body> {
    warnings.attach(call.reply().status(Status::new(StatusCode::CREATED, Reason::Unknown, "")))
}
