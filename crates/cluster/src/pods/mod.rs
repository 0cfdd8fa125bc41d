//! What a pod has beyond the usual verbs: a grace period, and the subresources that need no kubelet.

mod action;
mod binding;
mod eviction;

use std::time::Duration;

use binding::bind;
use kubecodec::{Object, ResourceBuilder, Subresource, Verb};
use kubecodec_apiserver::Kind;

use crate::json::text;
use crate::lookup::{Lookup, field};

const DEFAULT_GRACE_SECONDS: i64 = 30;

pub(crate) fn add(kind: Kind, lookup: &Lookup) -> Kind {
    let action = |name| Subresource::new(name).with_verbs([Verb::Create]);
    let (for_binding, for_eviction) = (lookup.clone(), lookup.clone());
    kind.grace_period(grace_period)
        .keep_subresource("ephemeralcontainers")
        .keep_subresource("resize")
        .subresource(action("binding").with_kind("", "v1", "Binding"), move |call| {
            bind(call, for_binding.clone())
        })
        .subresource(action("eviction").with_kind("policy", "v1", "Eviction"), move |call| {
            eviction::evict(call, for_eviction.clone())
        })
}

/// The resource `bindings`, which is the older way to a pod's `binding`.
pub(crate) fn bindings(resource: ResourceBuilder, lookup: &Lookup) -> Kind {
    let lookup = lookup.clone();
    Kind::custom(resource, move |call| bind(call, lookup.clone()))
}

/// A pod that runs nowhere has nothing to shut down.
fn grace_period(pod: &Object, requested: Option<Duration>) -> Duration {
    let read = |path| field(pod, path).unwrap_or_default();
    if read(&["spec", "nodeName"]).is_null()
        || matches!(text(&read(&["status", "phase"])), "Succeeded" | "Failed")
    {
        return Duration::ZERO;
    }
    let own = read(&["spec", "terminationGracePeriodSeconds"]).as_i64().unwrap_or(DEFAULT_GRACE_SECONDS);
    requested.unwrap_or(Duration::from_secs(own.try_into().unwrap_or(1)))
}
