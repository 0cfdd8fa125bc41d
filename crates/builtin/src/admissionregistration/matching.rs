//! Which requests a webhook or a policy is for.

use std::collections::HashSet;

use crate::form::*;
use crate::shared::*;

/// The fields that a webhook and a `MatchResources` both have.
pub(super) const SELECTORS: &[Rule] = &[
    pointer("matchPolicy").default("Equivalent").one_of(&["Equivalent", "Exact"]),
    pointer("namespaceSelector").default_empty().fields(LABEL_SELECTOR),
    pointer("objectSelector").default_empty().fields(LABEL_SELECTOR),
];

pub(super) const RULE: &[Rule] = &[
    field("operations").required().check(wildcard_is_alone).each(&[this().one_of(OPERATIONS)]),
    field("apiGroups").required().check(wildcard_is_alone),
    field("apiVersions").required().check(wildcard_is_alone).each(&[this().required()]),
    field("resources").required().check(resources_do_not_overlap).each(&[this().required()]),
    pointer("scope").default("*").one_of(&["*", "Cluster", "Namespaced"]),
];

const OPERATIONS: &[&str] = &["*", "CONNECT", "CREATE", "DELETE", "UPDATE"];

pub(super) const MATCH_CONDITIONS: &[Rule] = &[this()
    .max_items(64)
    .unique_by(&["name"])
    .each(&[field("name").required().is(QUALIFIED_NAME), field("expression").fields(EXPRESSION)])];

pub(super) const EXPRESSION: &[Rule] =
    &[this().is(Format::new("a CEL expression", |text| !text.trim().is_empty())).reason(Reason::Required)];

/// Go's `validateResources`, which misses some overlaps, depending on their order.
fn resources_do_not_overlap(resources: At<'_>) {
    let mut seen = HashSet::new();
    let mut last_plain = "*";
    for entry in resources.items().filter(|entry| !entry.is_zero()) {
        let Some((resource, subresource)) = entry.text().split_once('/') else {
            last_plain = entry.text();
            continue;
        };
        if seen.contains(&(resource, "*")) || seen.contains(&("*", subresource)) {
            entry.invalid("an earlier wildcard covers it");
        }
        seen.insert((resource, subresource));
    }
    if resources.len() > 1 && seen.contains(&("*", "*")) {
        resources.invalid("must have nothing beside '*/*'");
    }
    if last_plain != "*" && resources.items().any(|entry| entry.text() == "*") {
        resources.invalid("must have only subresources beside '*'");
    }
}
