//! The group `scheduling.k8s.io`.

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[kind("scheduling.k8s.io/v1", "PriorityClass", PRIORITY_CLASS)];

const MAX_USER_PRIORITY: i64 = 1_000_000_000;
const SYSTEM_CLASSES: [(&str, i64); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

const PRIORITY_CLASS: &[Rule] = &[
    field("value").immutable().reason(Reason::Forbidden),
    pointer("preemptionPolicy").default("PreemptLowerPriority").immutable(),
    pointer("preemptionPolicy").when("preemptionPolicy", &[""]).forbidden("").reason(Reason::Required),
    pointer("preemptionPolicy").unless("preemptionPolicy", &[""]).one_of(&["PreemptLowerPriority", "Never"]),
    check(leaves_the_top_to_the_system).on_create(),
];

fn leaves_the_top_to_the_system(class: At<'_>) {
    let (name, value) = (class.get("metadata.name"), class.get("value"));
    if name.text().starts_with("system-") {
        if !SYSTEM_CLASSES.contains(&(name.text(), value.number())) || class.get("globalDefault").is_true() {
            name.forbidden("the prefix system- is kept for Kubernetes' own classes, with their own values");
        }
    } else if value.number() > MAX_USER_PRIORITY {
        value.forbidden(format_args!("must be at most {MAX_USER_PRIORITY}"));
    }
}
