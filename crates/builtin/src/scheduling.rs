//! The group `scheduling.k8s.io`.

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[kind("scheduling.k8s.io/v1", "PriorityClass", PRIORITY_CLASS)];

const MAX_USER_PRIORITY: i64 = 1_000_000_000;

/// A PriorityClass that every cluster has.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SystemPriorityClass {
    /// Its `metadata.name`.
    pub name: &'static str,
    /// The priority of its pods.
    pub value: i64,
    /// What it is for.
    pub description: &'static str,
}

/// The only PriorityClasses whose names may start with `system-`.
pub const SYSTEM_PRIORITY_CLASSES: &[SystemPriorityClass] = &[
    SystemPriorityClass {
        name: "system-cluster-critical",
        value: 2_000_000_000,
        description: "For pods that the cluster needs, on whichever node.",
    },
    SystemPriorityClass {
        name: "system-node-critical",
        value: 2_000_001_000,
        description: "For pods that their node needs.",
    },
];

const PRIORITY_CLASS: &[Rule] = &[
    field("value").immutable().reason(Reason::Forbidden),
    pointer("preemptionPolicy").default("PreemptLowerPriority").immutable(),
    include(PREEMPTION_POLICY),
    check(leaves_the_top_to_the_system).on_create(),
];

fn leaves_the_top_to_the_system(class: At<'_>) {
    let (name, value) = (class.get("metadata.name"), class.get("value"));
    if name.text().starts_with("system-") {
        let is_this =
            |system: &SystemPriorityClass| system.name == name.text() && system.value == value.number();
        if !SYSTEM_PRIORITY_CLASSES.iter().any(is_this) || class.get("globalDefault").is_true() {
            name.forbidden("the prefix system- is kept for Kubernetes' own classes, with their own values");
        }
    } else if value.number() > MAX_USER_PRIORITY {
        value.forbidden(format_args!("must be at most {MAX_USER_PRIORITY}"));
    }
}
