//! Namespaces.

use kubecodec::patch::Context;
use serde_json::json;

use crate::form::*;
use crate::metadata::FINALIZER;
use crate::shared::*;

/// What a new Namespace gets in `spec.finalizers`. Whoever empties a deleted namespace removes it.
pub const NAMESPACE_FINALIZER: &str = "kubernetes";

pub(super) const NAMESPACE: &[Rule] = &[
    fill(label_with_name),
    field("spec").fields(&[field("finalizers").values(QUALIFIED_NAME)]),
    field("spec").fields(&[field("finalizers").values(FINALIZER)]),
    field("status").fields(&[field("phase").default("Active")]),
    check(phase_follows_deletion),
];

pub(super) fn prepare(namespace: &mut Edit<'_>, write: &Context<'_>) {
    // A generated name is known only now.
    label_with_name(namespace);
    match write.old() {
        Some(_) if write.subresource() == "finalize" => {}
        Some(old) => namespace.set("spec.finalizers", old["spec"]["finalizers"].clone()),
        None => {
            let stated = namespace["spec"]["finalizers"].as_array();
            if !stated.is_some_and(|stated| stated.contains(&NAMESPACE_FINALIZER.into())) {
                namespace.push("spec.finalizers", NAMESPACE_FINALIZER);
            }
            namespace.set("status", json!({"phase": "Active"}));
        }
    }
}

fn label_with_name(namespace: &mut Edit<'_>) {
    let name = namespace["metadata"]["name"].clone();
    if !is_zero(&name) {
        namespace.insert("metadata.labels", "kubernetes.io/metadata.name", name);
    }
}

fn phase_follows_deletion(namespace: At<'_>) {
    let phase = namespace.get("status.phase");
    let expected =
        if namespace.get("metadata.deletionTimestamp").exists() { "Terminating" } else { "Active" };
    if namespace.subresource() == "status" && phase.text() != expected {
        let why = format_args!("must be {expected}, to agree with deletionTimestamp");
        namespace.get("status.Phase").with(phase.value).invalid(why);
    }
}
