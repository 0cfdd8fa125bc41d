//! The forms of names.

use kubecodec::Cause;
use kubecodec::patch::syntax::{is_dns_subdomain, name_faults};
use kubecodec::schema::NameRule;
use serde_json::Value;

use crate::json::{items, text};

pub(super) fn check_label(name: &str, field: &str, causes: &mut Vec<Cause>) {
    let faults = name_faults(NameRule::LetterLabel, name);
    if !faults.is_empty() {
        causes.push(Cause::invalid_value(field, &name.into(), faults.join(",")));
    }
}

pub(super) fn check_group(group: &Value, causes: &mut Vec<Cause>) {
    match text(group) {
        "" => causes.push(Cause::required("spec.group", "")),
        name if is_dns_subdomain(name) && name.contains('.') => {}
        _ => causes.push(Cause::invalid_value(
            "spec.group",
            group,
            "must be a domain in lower case with a dot",
        )),
    }
}

pub(super) fn check_choice(value: &Value, field: &str, choices: &[&str], causes: &mut Vec<Cause>) {
    match text(value) {
        "" => causes.push(Cause::required(field, "")),
        chosen if choices.contains(&chosen) => {}
        _ => causes.push(Cause::unsupported(field, value, choices)),
    }
}

/// Checks those of the `names` that are there.
pub(super) fn check_forms(names: &Value, path: &str, causes: &mut Vec<Cause>) {
    for field in ["plural", "singular", "kind", "listKind"] {
        let name = text(&names[field]);
        let name = if matches!(field, "kind" | "listKind") { &name.to_lowercase() } else { name };
        if !name.is_empty() {
            check_label(name, &format!("{path}.{field}"), causes);
        }
    }
    for field in ["shortNames", "categories"] {
        for (index, name) in items(&names[field]).iter().enumerate() {
            check_label(text(name), &format!("{path}.{field}[{index}]"), causes);
        }
    }
    if !text(&names["kind"]).is_empty() && names["kind"] == names["listKind"] {
        causes.push(Cause::invalid_value(
            format!("{path}.listKind"),
            &names["listKind"],
            "must differ from the kind",
        ));
    }
}
