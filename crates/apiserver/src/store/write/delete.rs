//! When an object goes, and what holds it back.

use std::time::Duration;

use kubecodec::endpoint::PropagationPolicy;
use kubecodec::{DeleteOptions, Object, Status};

use crate::store::Layout;

const POLICIES: [PropagationPolicy; 2] = [PropagationPolicy::Orphan, PropagationPolicy::Foreground];

/// Whether an object is marked for deletion and nothing holds it back. A Pod's grace period does.
pub(super) fn is_due(layout: &Layout, object: &Object) -> bool {
    object.deletion_timestamp().is_some()
        && !layout.hooks().holds(object)
        && stated_grace_period(layout, object).is_zero()
}

fn stated_grace_period(layout: &Layout, object: &Object) -> Duration {
    let seconds = layout.resource().codec().field(object, &["metadata", "deletionGracePeriodSeconds"]);
    Duration::from_secs(seconds.ok().flatten().unwrap_or(0))
}

/// How long a delete lets the object stay. Once it has a period, only the client's own can shorten that.
pub(super) fn grace_period(layout: &Layout, stored: &Object, options: &DeleteOptions) -> Duration {
    match &layout.hooks().grace_period {
        None => Duration::ZERO,
        Some(period) if stored.deletion_timestamp().is_none() => period(stored, options.grace_period()),
        Some(_) => stated_grace_period(layout, stored).min(options.grace_period().unwrap_or(Duration::MAX)),
    }
}

/// A delete that does not shorten the object's grace period changes nothing, not even the policy.
pub(super) fn is_under_way(layout: &Layout, stored: &Object, grace_period: Duration) -> bool {
    !grace_period.is_zero()
        && stored.deletion_timestamp().is_some()
        && grace_period == stated_grace_period(layout, stored)
}

pub(super) fn check_preconditions(
    layout: &Layout,
    stored: &Object,
    options: &DeleteOptions,
) -> Result<(), Status> {
    for (field, required, found) in [
        ("UID", options.required_uid(), stored.uid()),
        ("ResourceVersion", options.required_resource_version(), stored.resource_version()),
    ] {
        let found = found.unwrap_or_default();
        if let Some(required) = required.filter(|&required| required != found) {
            let why = format!(
                "the {field} in the precondition ({required}) does not match the {field} in record ({found})"
            );
            // Here alone, kube-apiserver names the kind and not the resource.
            let (group, kind) = (layout.resource().group(), layout.resource().kind());
            return Err(Status::conflict(group, kind, &stored.name().unwrap_or_default(), why));
        }
    }
    Ok(())
}

/// The object's finalizers, with that of the propagation policy in place of any other policy's.
pub(super) fn finalizers(layout: &Layout, object: &Object, options: &DeleteOptions) -> Vec<String> {
    let mut finalizers: Vec<String> = object.finalizers().into_iter().map(Into::into).collect();
    let policy_of =
        |finalizer: &str| POLICIES.into_iter().find(|policy| policy.finalizer() == Some(finalizer));
    let policy = (options.propagation_policy())
        .or_else(|| finalizers.iter().find_map(|finalizer| policy_of(finalizer)))
        .or(layout.strategy().orphans_dependents.then_some(PropagationPolicy::Orphan));
    finalizers.retain(|finalizer| policy_of(finalizer).is_none_or(|own| Some(own) == policy));
    let wanted = policy.and_then(PropagationPolicy::finalizer).map(str::to_owned);
    finalizers.extend(wanted.filter(|wanted| !finalizers.contains(wanted)));
    finalizers
}
