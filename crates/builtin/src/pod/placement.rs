//! Affinity and topology spread.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::parts::texts;
use crate::form::*;
use crate::shared::*;

pub(super) const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub(super) const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub(super) const AFFINITY: &[Rule] = &[
    pointer("nodeAffinity").fields(NODE_AFFINITY),
    pointer("podAffinity").fields(POD_AFFINITY),
    pointer("podAntiAffinity").fields(POD_AFFINITY),
];

const NODE_AFFINITY: &[Rule] = &[
    pointer(REQUIRED).fields(NODE_SELECTOR),
    field(PREFERRED).each(&[WEIGHT, field("preference").fields(NODE_SELECTOR_TERM)]),
];

const POD_AFFINITY: &[Rule] = &[
    field(REQUIRED).each(POD_TERM),
    field(PREFERRED).each(&[WEIGHT, field("podAffinityTerm").fields(POD_TERM)]),
];

const WEIGHT: Rule = field("weight").always().range(1, 100);

const POD_TERM: &[Rule] = &[
    include(SELECTS_PODS),
    pointer("namespaceSelector").fields(LABEL_SELECTOR),
    field("namespaces").at("namespace").values(DNS_LABEL),
    field("topologyKey").required().is(QUALIFIED_NAME),
    field("mismatchLabelKeys").each(&[this().is(QUALIFIED_NAME)]),
    field("mismatchLabelKeys").when("labelSelector", &[""]).forbidden("there is no labelSelector"),
];

pub(super) const SPREAD_CONSTRAINT: &[Rule] = &[
    include(SELECTS_PODS),
    field("maxSkew").always().min(1),
    field("topologyKey").required(),
    field("whenUnsatisfiable").always().one_of(&["DoNotSchedule", "ScheduleAnyway"]),
    pointer("minDomains").min(1),
    include(SOFT_CONSTRAINT).unless("whenUnsatisfiable", &["DoNotSchedule"]),
    pointer("nodeAffinityPolicy").one_of(&["Honor", "Ignore"]),
    pointer("nodeTaintsPolicy").one_of(&["Honor", "Ignore"]),
];

const SOFT_CONSTRAINT: &[Rule] =
    &[pointer("minDomains").forbidden("it needs DoNotSchedule").reason(Reason::Invalid)];

const SELECTS_PODS: &[Rule] = &[
    pointer("labelSelector").fields(LABEL_SELECTOR),
    field("matchLabelKeys").each(&[this().is(QUALIFIED_NAME)]),
    field("matchLabelKeys").when("labelSelector", &[""]).forbidden("there is no labelSelector"),
    check(label_keys_are_selected_once).unless("matchLabelKeys", &[""]),
];

/// Go reports the earlier of the two.
pub(super) fn spreads_differ(constraints: At<'_>) {
    let mut latest = HashMap::new();
    for constraint in constraints.items() {
        let pair = ["topologyKey", "whenUnsatisfiable"].map(|name| constraint.get(name).text());
        if let Some(earlier) = latest.insert(pair, constraint) {
            let shown = format!("{{{}}}", pair.join(", ")).into();
            earlier.get("{topologyKey, whenUnsatisfiable}").with(&shown).duplicate();
        }
    }
}

/// A pod's selector has each of the keys once already, from [`select_label_keys`].
fn label_keys_are_selected_once(term: At<'_>) {
    let keys = term.get("matchLabelKeys");
    let positions: HashMap<_, _> = keys.items().enumerate().map(|(index, key)| (key.text(), index)).collect();
    let mut selected: HashSet<_> =
        term.get("labelSelector.matchLabels").entries().map(|(key, _)| key).collect();
    for key in term.get("labelSelector.matchExpressions").items().map(|requirement| requirement.get("key")) {
        if let (false, Some(&index)) = (selected.insert(key.text()), positions.get(key.text())) {
            term.index(index).with(key.value).invalid("is in both matchLabelKeys and labelSelector");
        }
    }
    let mismatched = texts(term.get("mismatchLabelKeys").items(), "");
    for key in keys.items().filter(|key| mismatched.contains(key.text())) {
        key.invalid("is in both matchLabelKeys and mismatchLabelKeys");
    }
}

/// Adds a new pod's own values for `matchLabelKeys` and `mismatchLabelKeys` to their selectors.
pub(super) fn select_label_keys(spec: &mut Edit<'_>, labels: &Value) {
    for path in ["affinity.podAffinity", "affinity.podAntiAffinity"] {
        let Some(mut affinity) = spec.at(path) else { continue };
        affinity.each(REQUIRED).for_each(|mut term| select_in(&mut term, labels));
        for mut weighted in affinity.each(PREFERRED) {
            if let Some(mut term) = weighted.at("podAffinityTerm") {
                select_in(&mut term, labels);
            }
        }
    }
    spec.each("topologySpreadConstraints").for_each(|mut constraint| select_in(&mut constraint, labels));
}

fn select_in(term: &mut Edit<'_>, labels: &Value) {
    if term["labelSelector"].is_null() {
        return;
    }
    for (list, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
        for key in term[list].as_array().cloned().unwrap_or_default() {
            // A longer value is refused anyway, and must not be multiplied first.
            let value = labels[key.as_str().unwrap_or_default()].as_str().filter(|value| value.len() <= 63);
            if let Some(value) = value {
                term.push(
                    "labelSelector.matchExpressions",
                    json!({"key": key, "operator": operator, "values": [value]}),
                );
            }
        }
    }
}
