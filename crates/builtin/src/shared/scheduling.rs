//! Node selectors and tolerations.

use super::{DNS_SUBDOMAIN, LABEL_VALUE, QUALIFIED_NAME};
use crate::form::*;

pub(crate) const TAINT_EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];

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
