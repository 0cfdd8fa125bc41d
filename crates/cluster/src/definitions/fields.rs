//! Reads the JSON of a definition as Go does, where what is missing is empty.

use serde_json::Value;

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub(super) fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(elements) => elements.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

pub(super) fn definition_name(spec: &Value) -> String {
    format!("{}.{}", text(&spec["names"]["plural"]), text(&spec["group"]))
}

pub(super) fn group_of(definition_name: &str) -> &str {
    definition_name.split_once('.').map_or("", |(_, group)| group)
}
