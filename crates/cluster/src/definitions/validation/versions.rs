//! The versions of a definition, and what each of them has.

use std::collections::HashSet;

use kubecodec::{Cause, Error};
use serde_json::Value;

use super::names::check_label;
use super::{keywords, structure, values};
use crate::json::{items, text};

const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: [&str; 8] =
    ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];
const MAX_SELECTABLE_FIELDS: usize = 8;
const MAX_WARNING_BYTES: usize = 256;

pub(super) fn check(spec: &Value, causes: &mut Vec<Cause>) {
    let versions = items(&spec["versions"]);
    for (index, version) in versions.iter().enumerate() {
        let path = format!("spec.versions[{index}]");
        if version["schema"]["openAPIV3Schema"].is_null() {
            causes.push(Cause::required(
                format!("{path}.schema.openAPIV3Schema"),
                "every version needs a schema",
            ));
        }
        check_label(text(&version["name"]), &format!("{path}.name"), causes);
        check_warning(version, &path, causes);
    }
    if versions.iter().map(|version| text(&version["name"])).collect::<HashSet<_>>().len() < versions.len() {
        causes.push(Cause::invalid("spec.versions", "their names must differ"));
    }
    if versions.iter().filter(|version| version["storage"] == true).count() != 1 {
        causes.push(Cause::invalid("spec.versions", "exactly one must be the storage version"));
    }
    if let Some(first) = versions.first().map(|first| text(&first["name"])).filter(|name| !name.is_empty()) {
        check_label(first, "spec.version", causes);
    }

    for (path, sharers) in places(versions, "schema") {
        let schema = &sharers[0]["schema"]["openAPIV3Schema"];
        let path = path + ".openAPIV3Schema";
        if schema.is_object() {
            let has_status = sharers.iter().any(|version| !version["subresources"]["status"].is_null());
            if keywords::check(schema, &path, has_status, causes) {
                structure::check(schema, &path, causes);
            }
        }
    }
    for (path, sharers) in places(versions, "subresources") {
        check_scale(&sharers[0]["subresources"]["scale"], &path, causes);
    }
    for (path, sharers) in places(versions, "additionalPrinterColumns") {
        for (index, column) in items(&sharers[0]["additionalPrinterColumns"]).iter().enumerate() {
            check_column(column, &format!("{path}[{index}]"), causes);
        }
    }
    for (path, sharers) in places(versions, "selectableFields") {
        check_selectable_fields(&sharers[0], &path, causes);
    }
}

/// Why a `spec` that has passed [`check`] cannot be read.
pub(super) fn explain(spec: &Value, error: &Error) -> Vec<Cause> {
    let versions = items(&spec["versions"]);
    let mut field = error.path().unwrap_or_else(|| "spec".into());
    let mut causes = Vec::new();
    for (index, (path, sharers)) in places(versions, "schema").into_iter().enumerate() {
        values::check(
            &sharers[0]["schema"]["openAPIV3Schema"],
            &format!("{path}.openAPIV3Schema"),
            &mut causes,
        );
        if let Some(rest) = field.strip_prefix(&format!("spec.versions[{index}].schema")) {
            field = path + &with_bracketed_properties(rest);
        }
    }
    if causes.is_empty() {
        causes.push(Cause::invalid(field, error));
    }
    causes
}

/// From `.properties.spec.type` to `.properties[spec].type`.
fn with_bracketed_properties(path: &str) -> String {
    let mut bracketed = String::new();
    let mut steps = path.split('.').skip(1);
    while let Some(step) = steps.next() {
        bracketed += &match step {
            "properties" => steps.next().map_or(".properties".into(), |name| format!(".properties[{name}]")),
            _ => format!(".{step}"),
        };
    }
    bracketed
}

/// Where the faults of a field are reported, and for which versions. What all of them share is reported once.
fn places<'a>(versions: &'a [Value], field: &str) -> Vec<(String, &'a [Value])> {
    if !versions.is_empty() && versions.iter().all(|version| version[field] == versions[0][field]) {
        return vec![(format!("spec.{}", if field == "schema" { "validation" } else { field }), versions)];
    }
    versions
        .chunks(1)
        .enumerate()
        .map(|(index, one)| (format!("spec.versions[{index}].{field}"), one))
        .collect()
}

fn check_warning(version: &Value, path: &str, causes: &mut Vec<Cause>) {
    let Some(warning) = version["deprecationWarning"].as_str() else { return };
    let is_unprintable = |letter: char| letter.is_control() || (letter.is_whitespace() && letter != ' ');
    let why = if version["deprecated"] != true {
        "only a deprecated version has this"
    } else if warning.is_empty() || warning.len() > MAX_WARNING_BYTES {
        "must have from 1 to 256 bytes"
    } else if warning.contains(is_unprintable) {
        "must have only printable characters"
    } else {
        return;
    };
    causes.push(Cause::invalid_value(format!("{path}.deprecationWarning"), &warning.into(), why));
}

fn check_scale(scale: &Value, path: &str, causes: &mut Vec<Cause>) {
    if scale.is_null() {
        return;
    }
    for (name, starts) in [
        ("specReplicasPath", &[".spec."][..]),
        ("statusReplicasPath", &[".status."]),
        ("labelSelectorPath", &[".spec.", ".status."]),
    ] {
        let field = format!("{path}.scale.{name}");
        match text(&scale[name]) {
            "" if name == "labelSelectorPath" => {}
            "" => causes.push(Cause::required(field, "")),
            stated if starts.iter().any(|start| stated.starts_with(start)) => {}
            _ => causes.push(Cause::invalid_value(
                field,
                &scale[name],
                format!("must start with {}", starts.join(" or ")),
            )),
        }
    }
}

fn check_column(column: &Value, path: &str, causes: &mut Vec<Cause>) {
    for (name, field) in [("name", "name"), ("type", "type"), ("jsonPath", "JSONPath")] {
        if text(&column[name]).is_empty() {
            causes.push(Cause::required(format!("{path}.{field}"), ""));
        }
    }
    for (name, choices) in [("type", &COLUMN_TYPES[..]), ("format", &COLUMN_FORMATS)] {
        let stated = text(&column[name]);
        if !stated.is_empty() && !choices.contains(&stated) {
            let why = format!("must be one of {}", choices.join(", "));
            causes.push(Cause::invalid_value(format!("{path}.{name}"), &column[name], why));
        }
    }
    if text(&column["jsonPath"]).starts_with(|first| first != '.') {
        causes.push(Cause::invalid_value(
            format!("{path}.JSONPath"),
            &column["jsonPath"],
            "must start with a dot",
        ));
    }
}

fn check_selectable_fields(version: &Value, path: &str, causes: &mut Vec<Cause>) {
    let mut seen = HashSet::new();
    for (index, selectable) in items(&version["selectableFields"]).iter().enumerate() {
        let field = format!("{path}[{index}].jsonPath");
        let stated = &selectable["jsonPath"];
        let mut schema = &version["schema"]["openAPIV3Schema"];
        for name in text(stated).split('.').skip(1) {
            schema = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
        }
        let is_scalar = matches!(text(&schema["type"]), "string" | "integer" | "boolean");
        if text(stated).is_empty() {
            causes.push(Cause::required(field, ""));
        } else if !is_scalar || !text(stated).starts_with('.') || text(stated).starts_with(".metadata.") {
            let why = "must lead to a string, an integer or a boolean of the schema, outside the metadata";
            causes.push(Cause::invalid_value(field, stated, why));
        } else if !seen.insert(text(stated)) {
            causes.push(Cause::duplicate(field, stated));
        }
    }
    if seen.len() > MAX_SELECTABLE_FIELDS {
        causes.push(Cause::too_many(path, seen.len(), MAX_SELECTABLE_FIELDS));
    }
}
