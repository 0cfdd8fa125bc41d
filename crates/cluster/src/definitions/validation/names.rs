//! The forms of names.

use kubecodec::Cause;
use serde_json::Value;

use crate::definitions::fields::{elements, text};

/// Of a DNS name, in lower case.
pub(super) fn is_domain(name: &str) -> bool {
    let is_part = |part: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        !part.is_empty() && part.bytes().all(is_allowed) && part.trim_matches('-') == part
    };
    name.len() <= 253 && name.split('.').all(is_part)
}

pub(super) fn check_label(name: &str, field: &str, causes: &mut Vec<Cause>) {
    let starts_with_letter = name.starts_with(|first: char| first.is_ascii_lowercase());
    if !starts_with_letter || name.len() > 63 || name.contains('.') || !is_domain(name) {
        let why = "must be a DNS label in lower case that starts with a letter";
        causes.push(Cause::invalid_value(field, &name.into(), why));
    }
}

pub(super) fn check_group(group: &Value, causes: &mut Vec<Cause>) {
    match text(group) {
        "" => causes.push(Cause::required("spec.group", "")),
        name if is_domain(name) && name.contains('.') => {}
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
        for (index, name) in elements(&names[field]).iter().enumerate() {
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
