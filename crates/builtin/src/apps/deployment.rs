//! Deployments.

use super::workload::{counts_agree, never_decreases, selector_selects_template};
use crate::form::*;
use crate::pod::LASTING_TEMPLATE;
use crate::shared::*;

pub(super) const DEPLOYMENT: &[Rule] = &[
    field("metadata").check(warn_of_dotted_name),
    field("metadata").check(rollback_is_to_a_revision),
    field("spec").fields(SPEC),
    field("status").fields(STATUS),
];

const SPEC: &[Rule] = &[
    pointer("replicas").default_number(1).min(0),
    pointer("selector").required().immutable().fields(LABEL_SELECTOR),
    field("template").fields(LASTING_TEMPLATE),
    field("strategy").fields(STRATEGY),
    field("minReadySeconds").min(0),
    pointer("revisionHistoryLimit").default_number(10).min(0),
    pointer("progressDeadlineSeconds").default_number(600).min(0),
    check(selector_selects_template),
    check(deadline_is_after_readiness),
];

const STRATEGY: &[Rule] = &[
    field("type").default("RollingUpdate").one_of(&["Recreate", "RollingUpdate"]).at(""),
    pointer("rollingUpdate").when("type", &["RollingUpdate"]).default_empty().fields(ROLLING_UPDATE),
    pointer("rollingUpdate").when("type", &["Recreate"]).forbidden("the type is Recreate"),
];

const ROLLING_UPDATE: &[Rule] = &[
    pointer("maxUnavailable").default("25%").check(count_or_share),
    pointer("maxSurge").default("25%").check(count_or_percent),
    check(can_make_progress),
];

const STATUS: &[Rule] = &[
    field("observedGeneration").min(0),
    field("replicas").min(0),
    field("updatedReplicas").min(0),
    field("readyReplicas").min(0),
    field("availableReplicas").min(0),
    field("unavailableReplicas").min(0),
    pointer("terminatingReplicas").disabled().min(0),
    pointer("collisionCount").min(0),
    pointer("collisionCount").always().check(never_decreases),
    check(|status| counts_agree(status, &["updatedReplicas"])),
];

/// Older versions had it as a field, which is where Go reports it.
fn rollback_is_to_a_revision(metadata: At<'_>) {
    let revision = metadata.get("annotations").key("deprecated.deployment.rollback.to");
    if !revision.is_zero() && !revision.text().parse().is_ok_and(|revision: i64| revision >= 0) {
        let field = metadata.root().get("spec.rollback.version");
        field
            .with(revision.value)
            .invalid("the annotation deprecated.deployment.rollback.to must be a revision");
    }
}

fn deadline_is_after_readiness(spec: At<'_>) {
    let deadline = spec.get("progressDeadlineSeconds");
    if deadline.number() <= spec.get("minReadySeconds").number() {
        deadline.invalid("must be more than minReadySeconds");
    }
}

fn can_make_progress(update: At<'_>) {
    let unavailable = update.get("maxUnavailable");
    if count_or_percent_value(unavailable) == 0 && count_or_percent_value(update.get("maxSurge")) == 0 {
        unavailable.invalid("must not be 0 if maxSurge is 0");
    }
}
