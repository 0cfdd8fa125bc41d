//! The kinds of the core group, but for pods and events.

mod claim;
mod config;
mod endpoints;
mod limit_range;
mod namespace;
mod node;
mod quota;
mod service;
mod volume;

pub use namespace::NAMESPACE_FINALIZER;
pub use service::carry_over_service_spec;
pub(crate) use volume::INLINE_VOLUME_SPEC;

use kubecodec::patch::Context;
use serde_json::json;

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("v1", "ConfigMap", config::CONFIG_MAP),
    kind("v1", "Endpoints", endpoints::ENDPOINTS),
    kind("v1", "LimitRange", limit_range::LIMIT_RANGE),
    kind("v1", "Namespace", namespace::NAMESPACE).strategy(namespace::prepare),
    kind("v1", "Node", node::NODE),
    kind("v1", "PersistentVolume", volume::VOLUME).strategy(volume::prepare),
    kind("v1", "PersistentVolumeClaim", claim::CLAIM).strategy(claim::prepare),
    kind("v1", "ResourceQuota", quota::QUOTA),
    kind("v1", "Secret", config::SECRET),
    kind("v1", "Service", service::SERVICE).strategy(service::prepare),
    kind("v1", "ServiceAccount", &[check(warn_of_mountable_secrets)]).strategy(keep_only_secret_names),
];

fn warn_of_mountable_secrets(account: At<'_>) {
    let annotation = account.get("metadata.annotations").key("kubernetes.io/enforce-mountable-secrets");
    if annotation.exists() && !annotation.before().exists() {
        annotation.warn("it is deprecated, so keep secrets apart by namespaces");
    }
}

fn keep_only_secret_names(account: &mut Edit<'_>, _: &Context<'_>) {
    for mut secret in account.each("secrets") {
        secret.set("", json!({"name": secret["name"].as_str().unwrap_or_default()}));
    }
}
