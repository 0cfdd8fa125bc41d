//! Reads the JSON of a definition as Go does, where what is missing is empty.

use serde_json::Value;

use crate::json::text;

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
