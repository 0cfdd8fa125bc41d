//! The group `autoscaling`.

mod autoscaler;
mod conversion;

use autoscaler::{AUTOSCALER, DEFAULT_CPU_PERCENT};
use conversion::{annotation_is_convertible, convert, in_v2};

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("autoscaling/v1", "HorizontalPodAutoscaler", V1).conversion(convert),
    kind("autoscaling/v2", "HorizontalPodAutoscaler", V2).conversion(convert),
];

const V1: &[Rule] = &[
    field("spec").fields(&[pointer("minReplicas").default_number(1)]),
    fill(default_to_cpu),
    check(annotation_is_convertible),
    check(is_valid_in_v2),
];

const V2: &[Rule] = &[include(AUTOSCALER), check(annotation_is_convertible)];

/// Only an absent list of policies gets the default ones. No other kind tells an empty list from none on purpose.
pub(crate) fn nonempty_lists(kind: &Kind) -> &'static [&'static [&'static str]] {
    match (kind.api_version, kind.name) {
        ("autoscaling/v2", "HorizontalPodAutoscaler") => {
            &[&["spec", "behavior", "scaleUp", "policies"], &["spec", "behavior", "scaleDown", "policies"]]
        }
        _ => &[],
    }
}

fn default_to_cpu(autoscaler: &mut Edit<'_>) {
    if is_zero(&in_v2(autoscaler)["spec"]["metrics"]) {
        autoscaler.set("spec.targetCPUUtilizationPercentage", DEFAULT_CPU_PERCENT);
    }
}

/// As in Go, the faults of v1 have the paths of v2.
fn is_valid_in_v2(autoscaler: At<'_>) {
    let mut converted = in_v2(autoscaler.value);
    Edit::run(&mut converted, |converted| converted.apply(AUTOSCALER));
    autoscaler.with(&converted).apply(AUTOSCALER);
}
