//! ReplicaSets and ReplicationControllers.

use super::workload::{counts_agree, selector_selects_template};
use crate::form::*;
use crate::pod::LASTING_TEMPLATE;
use crate::shared::*;

pub(super) const REPLICA_SET: &[Rule] = &[
    field("metadata").check(warn_of_dotted_name),
    field("spec").fields(SET_SPEC),
    field("status").fields(STATUS),
    field("status").fields(&[pointer("terminatingReplicas").disabled().min(0)]),
];

const SET_SPEC: &[Rule] = &[
    pointer("replicas").default_number(1).min(0),
    field("minReadySeconds").min(0),
    pointer("selector").required().immutable().fields(LABEL_SELECTOR),
    field("template").fields(LASTING_TEMPLATE),
    check(selector_selects_template),
];

pub(super) const REPLICATION_CONTROLLER: &[Rule] = &[
    fill(default_to_template_labels),
    field("metadata").check(warn_of_dotted_name),
    field("spec").fields(CONTROLLER_SPEC),
    field("status").fields(STATUS),
];

const CONTROLLER_SPEC: &[Rule] = &[
    pointer("replicas").default_number(1).min(0),
    field("minReadySeconds").min(0),
    field("selector").required(),
    pointer("template").required().fields(LASTING_TEMPLATE),
    check(template_has_selected_labels).unless("template", &[""]),
];

const STATUS: &[Rule] = &[
    field("observedGeneration").min(0),
    field("replicas").min(0),
    field("fullyLabeledReplicas").min(0),
    field("readyReplicas").min(0),
    field("availableReplicas").min(0),
    check(|status| counts_agree(status, &["fullyLabeledReplicas"])),
];

fn default_to_template_labels(controller: &mut Edit<'_>) {
    let labels = controller["spec"]["template"]["metadata"]["labels"].clone();
    if !is_zero(&labels) {
        controller.fill("spec.selector", labels.clone());
        controller.fill("metadata.labels", labels);
    }
}

fn template_has_selected_labels(spec: At<'_>) {
    let labels = spec.get("template.metadata.labels");
    if spec.get("selector").entries().any(|(key, wanted)| labels.value[key] != *wanted.value) {
        labels.invalid("`selector` does not match template `labels`");
    }
}
