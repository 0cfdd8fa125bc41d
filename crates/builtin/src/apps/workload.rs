//! What the kinds of the group have in common.

use crate::form::*;
use crate::shared::*;

/// For a spec with a `selector` and a `template`.
pub(super) fn selector_selects_template(spec: At<'_>) {
    let (selector, labels) = (spec.get("selector"), spec.get("template.metadata.labels"));
    if selector.exists()
        && selector.get("matchLabels").is_zero()
        && selector.get("matchExpressions").is_zero()
    {
        selector.invalid("must not select every pod");
    }
    match selects(selector.value, labels.value) {
        Some(true) => {}
        Some(false) => labels.invalid("`selector` does not match template `labels`"),
        None => selector.invalid("must be a valid label selector"),
    }
}

/// For a status that counts replicas. `parts` are those of its counts that not every such kind has.
pub(super) fn counts_agree(status: At<'_>, parts: &[&str]) {
    let at_most = |count: &str, limit: &str| {
        if status.get(count).number() > status.get(limit).number() {
            status.get(count).invalid(format_args!("must be at most status.{limit}"));
        }
    };
    for part in parts.iter().chain(&["readyReplicas", "availableReplicas"]) {
        at_most(part, "replicas");
    }
    at_most("availableReplicas", "readyReplicas");
}

pub(super) fn never_decreases(count: At<'_>) {
    if count.before().exists() && (!count.exists() || count.number() < count.before().number()) {
        count.invalid("must not decrease");
    }
}
