//! A scheduler gives a pod its node.

use http::{Response, StatusCode};
use kubecodec::object::Reason;
use kubecodec::{Body, Status, WriteOptions};
use kubecodec_apiserver::Call;
use serde_json::{Value, json};

use super::action;
use crate::json::{entries, is_deleted, items, name, text};
use crate::lookup::{Lookup, PODS};
use crate::{body, conditions};

/// Answers for the subresource `binding`, and for the resource `bindings`.
pub(super) async fn bind(call: Call, lookup: Lookup) -> Result<Response<Body>, Status> {
    let is_dry_run = WriteOptions::from_request(call.head())?.is_dry_run();
    let (binding, warnings) = body::read_as(&call, ["", "v1", "Binding"]).await?;
    action::check_is_for_pod(&call, &binding)?;
    let target = &binding["target"];
    if !matches!(text(&target["kind"]), "" | "Node") || text(&target["name"]).is_empty() {
        // kube-apiserver has no better code for this.
        let why = "target: it must have a name, and be of the kind Node or of none";
        return Err(Status::new(StatusCode::INTERNAL_SERVER_ERROR, Reason::Unknown, why));
    }
    let pod = name(&binding).to_owned();
    let pods = lookup.objects(PODS)?;
    pods.amend(call.request().namespace(), &pod, is_dry_run, move |pod| assign(pod, &binding)).await?;
    Ok(action::done(&call, &warnings))
}

fn assign(pod: &mut Value, binding: &Value) -> Result<(), Status> {
    action::check_preconditions(pod, &binding["metadata"])?;
    let conflict = |why: &str| {
        Err(Status::conflict("", "pods/binding", name(pod), format_args!("pod {} {why}", name(pod))))
    };
    if is_deleted(pod) {
        return conflict("is being deleted, and gets no node");
    }
    if let Some(node) = pod["spec"]["nodeName"].as_str() {
        return conflict(&format!("is already assigned to node {node:?}"));
    }
    if !items(&pod["spec"]["schedulingGates"]).is_empty() {
        return conflict("still has scheduling gates");
    }
    pod["spec"]["nodeName"] = binding["target"]["name"].clone();
    for (key, value) in entries(&binding["metadata"]["annotations"]) {
        pod["metadata"]["annotations"][key] = value.clone();
    }
    conditions::put(&mut pod["status"], json!({"type": "PodScheduled", "status": "True"}));
    Ok(())
}
