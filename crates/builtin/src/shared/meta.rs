//! Labels, selectors and conditions.

use std::collections::HashSet;

use kubecodec::LabelSelector;
use serde_json::Value;

use super::{ANNOTATION_KEY, DNS_LABEL, DNS_SUBDOMAIN, LABEL_VALUE, QUALIFIED_NAME};
use crate::form::*;

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

pub(crate) const LABELS: &[Rule] = &[this().keys(QUALIFIED_NAME).values(LABEL_VALUE)];
pub(crate) const ANNOTATIONS: &[Rule] = &[this().keys(ANNOTATION_KEY).check(annotations_fit)];

/// As `unique_by`, for a key of which the empty string is a value like any other.
pub(crate) fn all_differ(list: At<'_>, key: &str) {
    let mut seen = HashSet::new();
    list.items()
        .map(|element| element.get(key))
        .filter(|key| !seen.insert(key.text()))
        .for_each(At::duplicate);
}

pub(crate) fn wildcard_is_alone(list: At<'_>) {
    if list.len() > 1 && list.items().any(|item| item.text() == "*") {
        list.invalid("must have nothing beside '*'");
    }
}

/// For the `metadata` of a kind whose name becomes part of host names.
pub(crate) fn warn_of_dotted_name(metadata: At<'_>) {
    let name = metadata.get("name");
    if name.is_create() && (DNS_SUBDOMAIN.test)(name.text()) && !(DNS_LABEL.test)(name.text()) {
        name.warn("it becomes part of host names, so a DNS label is recommended");
    }
}

/// Go reports these without `metadata`, so the line is `field("metadata").at("").fields(TEMPLATE_METADATA)`.
pub(crate) const TEMPLATE_METADATA: &[Rule] =
    &[field("labels").fields(LABELS), field("annotations").fields(ANNOTATIONS)];

pub(crate) const LABEL_SELECTOR: &[Rule] =
    &[field("matchLabels").fields(LABELS), field("matchExpressions").each(LABEL_REQUIREMENT)];

const LABEL_REQUIREMENT: &[Rule] = &[
    field("key").always().is(QUALIFIED_NAME),
    field("operator").always().one_of(&["In", "NotIn", "Exists", "DoesNotExist"]).reason(Reason::Invalid),
    field("values").when("operator", &["In", "NotIn"]).required(),
    field("values").when("operator", &["Exists", "DoesNotExist"]).forbidden("this operator takes none"),
    field("values").each(&[this().is(LABEL_VALUE)]),
];

/// A list of `metav1.Condition`, as in `field("conditions").fields(CONDITIONS)`.
pub(crate) const CONDITIONS: &[Rule] = &[this().unique_by(&["type"]).each(CONDITION)];

const CONDITION: &[Rule] = &[
    field("type").always().is(QUALIFIED_NAME),
    field("status").always().one_of(&["False", "True", "Unknown"]),
    field("observedGeneration").min(0),
    field("lastTransitionTime").required(),
    field("reason").required().is(CONDITION_REASON).max_length(1024),
    field("message").max_length(32 << 10),
];

const CONDITION_REASON: Format =
    Format::new("letters, digits, '_', ',' and ':', with a letter first and no ',' or ':' last", |reason| {
        reason.starts_with(|first: char| first.is_ascii_alphabetic())
            && !reason.ends_with([',', ':'])
            && reason.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_,:".contains(&byte))
    });

fn annotations_fit(annotations: At<'_>) {
    let bytes: usize = annotations.entries().map(|(key, value)| key.len() + value.text().len()).sum();
    if bytes > MAX_ANNOTATION_BYTES {
        annotations.too_long(MAX_ANNOTATION_BYTES);
    }
}

/// Whether a label selector selects these labels, or `None` if it is malformed. An absent one selects
/// nothing.
pub(crate) fn selects(selector: &Value, labels: &Value) -> Option<bool> {
    if selector.is_null() {
        return Some(false);
    }
    Some(LabelSelector::from_serde(selector).ok()?.matches(|key| labels[key].as_str()))
}
