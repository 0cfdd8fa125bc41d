//! Namespaces.

use kubecodec::patch::Context;
use serde_json::{Value, json};

use crate::form::*;

/// What a new Namespace gets in `spec.finalizers`. Whoever empties a deleted namespace removes it.
pub const NAMESPACE_FINALIZER: &str = "kubernetes";

pub(super) fn prepare(namespace: &mut Edit<'_>, write: &Context<'_>) {
    namespace.insert("metadata.labels", "kubernetes.io/metadata.name", namespace["metadata"]["name"].clone());
    if write.old().is_none() {
        let stated = namespace["spec"]["finalizers"].as_array().into_iter().flatten();
        let others = stated.filter(|&finalizer| finalizer != NAMESPACE_FINALIZER).cloned();
        namespace.set("spec.finalizers", Value::from_iter(others.chain([NAMESPACE_FINALIZER.into()])));
        namespace.set("status", json!({"phase": "Active"}));
    }
}
