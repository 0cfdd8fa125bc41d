//! Node selectors and tolerations.

use super::{DNS_SUBDOMAIN, LABEL_VALUE, QUALIFIED_NAME};
use crate::form::*;

pub(crate) const TAINT_EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];

/// For a pod's spec and a PriorityClass.
pub(crate) const PREEMPTION_POLICY: &[Rule] = &[
    pointer("preemptionPolicy").when("preemptionPolicy", &[""]).forbidden("").reason(Reason::Required),
    pointer("preemptionPolicy").unless("preemptionPolicy", &[""]).one_of(&["PreemptLowerPriority", "Never"]),
];

/// Each with the label that has replaced it.
const BETA_NODE_LABELS: [(&str, &str); 5] = [
    ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
    ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"),
    ("beta.kubernetes.io/os", "kubernetes.io/os"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
];

/// The label of nodes that has replaced this beta label.
pub(crate) fn stable_node_label(label: &str) -> Option<&'static str> {
    BETA_NODE_LABELS.iter().find(|(beta, _)| *beta == label).map(|(_, stable)| *stable)
}

pub(crate) fn warn_of_old_node_label(label: &str, at: At<'_>) {
    let successor = match label {
        "node-role.kubernetes.io/master" => Some("node-role.kubernetes.io/control-plane"),
        _ => stable_node_label(label),
    };
    if let Some(successor) = successor {
        at.warn(format_args!("{label} is deprecated; use {successor}"));
    }
}

/// For the list of `matchExpressions` of a term about nodes.
pub(crate) fn warn_of_old_node_labels(requirements: At<'_>) {
    for key in requirements.items().map(|requirement| requirement.get("key")) {
        warn_of_old_node_label(key.text(), key);
    }
}

/// A `NodeSelector`.
pub(crate) const NODE_SELECTOR: &[Rule] = &[field("nodeSelectorTerms").required().each(REQUIRED_TERM)];

/// A `NodeSelectorTerm` that is only preferred, and so may have values that no label can have.
pub(crate) const NODE_SELECTOR_TERM: &[Rule] =
    &[field("matchExpressions").each(LABEL_REQUIREMENT), field("matchFields").each(FIELD_REQUIREMENT)];

const REQUIRED_TERM: &[Rule] = &[
    include(NODE_SELECTOR_TERM),
    field("matchExpressions").each(&[field("values").each(&[this().is(LABEL_VALUE)])]),
];

const OPERATORS: &[&str] = &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];

const LABEL_REQUIREMENT: &[Rule] = &[
    field("key").always().is(QUALIFIED_NAME),
    field("operator").always().one_of(OPERATORS).reason(Reason::Invalid),
    field("values").when("operator", &["In", "NotIn"]).required(),
    field("values").when("operator", &["Exists", "DoesNotExist"]).forbidden("this operator takes none"),
    field("values").when("operator", &["Gt", "Lt"]).required().max_items(1).reason(Reason::Required),
];

const FIELD_REQUIREMENT: &[Rule] = &[
    field("key").always().one_of(&["metadata.name"]).reason(Reason::Invalid),
    field("operator").always().one_of(&["In", "NotIn"]).reason(Reason::Invalid),
    field("values").when("operator", &["In", "NotIn"]).required().max_items(1).reason(Reason::Required),
    field("values").when("key", &["metadata.name"]).each(&[this().is(DNS_SUBDOMAIN)]),
];

/// As in `field("tolerations").fields(TOLERATIONS)`.
pub(crate) const TOLERATIONS: &[Rule] = &[this().each(TOLERATION)];

const TOLERATION: &[Rule] = &[
    field("key").is(QUALIFIED_NAME),
    field("operator").one_of(&["Equal", "Exists"]),
    field("operator").when("key", &[""]).always().one_of(&["Exists"]).reason(Reason::Invalid),
    field("value").when("operator", &["Equal", ""]).at("operator").is(LABEL_VALUE),
    field("value").when("operator", &["Exists"]).at("operator").forbidden(NO_VALUE).reason(Reason::Invalid),
    field("effect").one_of(TAINT_EFFECTS),
    field("effect").unless("tolerationSeconds", &[""]).always().is(EVICTING_EFFECT),
];

const NO_VALUE: &str = "the value must be empty if the operator is Exists";
const EVICTING_EFFECT: Format =
    Format::new("NoExecute if tolerationSeconds is set", |effect| effect == "NoExecute");
