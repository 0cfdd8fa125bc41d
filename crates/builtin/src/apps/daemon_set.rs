//! DaemonSets.

use kubecodec::patch::Context;
use serde_json::Value;

use super::workload::{never_decreases, selector_selects_template};
use crate::form::*;
use crate::pod::LASTING_TEMPLATE;
use crate::shared::*;

/// Counts the changes of the template. The controller labels pods with it.
const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";

pub(super) const DAEMON_SET: &[Rule] = &[
    fill(default_template_generation),
    check(template_generation_is_a_number),
    field("spec").fields(SPEC),
    field("status").fields(STATUS),
];

const SPEC: &[Rule] = &[
    pointer("selector").required().immutable().fields(LABEL_SELECTOR),
    field("template").fields(LASTING_TEMPLATE),
    field("updateStrategy").fields(STRATEGY),
    field("minReadySeconds").min(0),
    pointer("revisionHistoryLimit").default_number(10).min(0),
    check(selector_selects_template),
];

const STRATEGY: &[Rule] = &[
    field("type").default("RollingUpdate").one_of(&["RollingUpdate", "OnDelete"]).at(""),
    pointer("rollingUpdate").when("type", &["RollingUpdate"]).default_empty().fields(ROLLING_UPDATE),
    // Go keeps neither as a pointer, so they are there even where they mean nothing.
    pointer("rollingUpdate")
        .fields(&[pointer("maxUnavailable").default_number(0), pointer("maxSurge").default_number(0)]),
];

const ROLLING_UPDATE: &[Rule] = &[
    pointer("maxUnavailable").default_number(1).check(count_or_share),
    pointer("maxSurge").default_number(0).check(count_or_share),
    check(either_stops_or_surges),
];

const STATUS: &[Rule] = &[
    field("observedGeneration").min(0),
    field("currentNumberScheduled").min(0),
    field("desiredNumberScheduled").min(0),
    field("updatedNumberScheduled").min(0),
    field("numberMisscheduled").min(0),
    field("numberReady").min(0),
    field("numberAvailable").min(0),
    field("numberUnavailable").min(0),
    pointer("collisionCount").min(0),
    pointer("collisionCount").always().check(never_decreases),
];

pub(super) fn count_templates(set: &mut Edit<'_>, write: &Context<'_>) {
    // What is no number is left for validation to refuse.
    let Some(sent) = template_generation(set) else { return };
    let generation = match write.old() {
        None => sent.max(1),
        Some(old) => {
            let is_changed = !same(&set["spec"]["template"], &old["spec"]["template"]);
            template_generation(old).unwrap_or(0).saturating_add(is_changed.into())
        }
    };
    set.insert("metadata.annotations", TEMPLATE_GENERATION, generation.to_string());
}

fn template_generation(set: &Value) -> Option<i64> {
    set["metadata"]["annotations"][TEMPLATE_GENERATION].as_str()?.parse().ok()
}

/// In Go it is a field, so every object has it, and the client that creates the object owns it.
fn default_template_generation(set: &mut Edit<'_>) {
    if set["metadata"]["annotations"][TEMPLATE_GENERATION].is_null() {
        set.insert("metadata.annotations", TEMPLATE_GENERATION, "0");
    }
}

fn template_generation_is_a_number(set: At<'_>) {
    if template_generation(set.value).is_none() {
        set.get("metadata.annotations").key(TEMPLATE_GENERATION).invalid("must be a whole number");
    }
}

fn either_stops_or_surges(update: At<'_>) {
    let (unavailable, surge) = (update.get("maxUnavailable"), update.get("maxSurge"));
    match (count_or_percent_value(unavailable), count_or_percent_value(surge)) {
        (0, 0) => unavailable.required("must not be 0 if maxSurge is 0"),
        (0, _) | (_, 0) => {}
        _ => surge.invalid("must be 0 unless maxUnavailable is 0"),
    }
}
