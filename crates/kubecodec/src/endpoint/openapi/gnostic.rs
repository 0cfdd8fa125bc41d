//! OpenAPI v2 in the protobuf messages of gnostic's `OpenAPIv2.proto`, which is the form that client-go reads.
//! It covers the members that our own documents have. Each function writes the content of one message.

use serde_json::Value;

use super::keywords::{KEYWORDS, Type};
use super::settings::Settings;
use crate::format::json::tree;
use crate::format::protobuf::wire::{write_bytes_field, write_varint, write_varint_field};
use crate::format::yaml;
use crate::limits::Limits;

/// `paths` and `definitions` come from [`write_path`] and [`write_named_schema`].
pub(super) fn document(settings: &Settings, paths: &[u8], definitions: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    write_bytes_field(&mut out, 1, b"2.0");
    nested(&mut out, 2, |info| {
        write_bytes_field(info, 1, settings.title.as_bytes());
        write_bytes_field(info, 2, settings.version.as_bytes());
    });
    write_bytes_field(&mut out, 8, paths);
    write_bytes_field(&mut out, 9, definitions);
    out
}

/// An entry of `Paths`.
pub(super) fn write_path(out: &mut Vec<u8>, path: &str, item: &Value) {
    named(out, 2, path, |out| {
        for (method, number) in [("get", 2), ("put", 3), ("post", 4), ("delete", 5), ("patch", 8)] {
            if let Some(found) = item.get(method) {
                nested(out, number, |out| operation(out, found));
            }
        }
        parameters(out, 9, item);
    });
}

/// An entry of `Definitions` or `Properties`.
pub(super) fn write_named_schema(out: &mut Vec<u8>, name: &str, found: &Value) {
    named(out, 1, name, |out| schema(out, found));
}

fn operation(out: &mut Vec<u8>, operation: &Value) {
    for (name, number) in [("tags", 1), ("operationId", 5), ("produces", 6), ("consumes", 7)] {
        texts(out, number, &operation[name]);
    }
    parameters(out, 8, operation);
    nested(out, 9, |out| {
        for (code, response) in members(&operation["responses"]) {
            named(out, 1, code, |value| {
                nested(value, 1, |out| {
                    texts(out, 1, &response["description"]);
                    nested(out, 2, |item| nested(item, 1, |out| schema(out, &response["schema"])));
                });
            });
        }
    });
    extensions(out, 13, operation);
}

fn parameters(out: &mut Vec<u8>, number: u32, owner: &Value) {
    for found in owner["parameters"].as_array().into_iter().flatten() {
        nested(out, number, |item| nested(item, 1, |out| parameter(out, found)));
    }
}

fn parameter(out: &mut Vec<u8>, parameter: &Value) {
    if parameter["in"] == "body" {
        return nested(out, 1, |out| {
            texts(out, 2, &parameter["name"]);
            texts(out, 3, &parameter["in"]);
            flag(out, 4, &parameter["required"]);
            nested(out, 5, |out| schema(out, &parameter["schema"]));
        });
    }
    let (place, type_number) = if parameter["in"] == "path" { (4, 5) } else { (3, 6) };
    nested(out, 2, |non_body| {
        nested(non_body, place, |out| {
            flag(out, 1, &parameter["required"]);
            for (name, number) in [("in", 2), ("name", 4), ("type", type_number)] {
                texts(out, number, &parameter[name]);
            }
        });
    });
}

fn schema(out: &mut Vec<u8>, node: &Value) {
    for (name, number, value_type) in KEYWORDS {
        let Some(value) = node.get(name) else { continue };
        match value_type {
            Type::Text | Type::Texts => texts(out, number, value),
            Type::Flag => flag(out, number, value),
            Type::Count => write_varint_field(out, number, value.as_i64().unwrap_or_default() as u64),
            Type::Number => {
                const FIXED_64: u64 = 1;
                write_varint(out, u64::from(number) << 3 | FIXED_64);
                out.extend(value.as_f64().unwrap_or_default().to_le_bytes());
            }
            Type::Any => nested(out, number, |out| any(out, value)),
            Type::Anys => {
                for element in value.as_array().into_iter().flatten() {
                    nested(out, number, |out| any(out, element));
                }
            }
        }
    }
    match &node["additionalProperties"] {
        Value::Null => {}
        &Value::Bool(allowed) => nested(out, 21, |item| write_varint_field(item, 2, allowed.into())),
        values => nested(out, 21, |item| nested(item, 1, |out| schema(out, values))),
    }
    if let Some(name) = node.get("type") {
        nested(out, 22, |item| texts(item, 1, name));
    }
    if let Some(items) = node.get("items") {
        nested(out, 23, |item| nested(item, 1, |out| schema(out, items)));
    }
    if let Some(properties) = node.get("properties") {
        nested(out, 25, |out| {
            members(properties).for_each(|(name, found)| write_named_schema(out, name, found))
        });
    }
    extensions(out, 31, node);
}

fn extensions(out: &mut Vec<u8>, number: u32, owner: &Value) {
    for (name, value) in members(owner).filter(|(name, _)| name.starts_with("x-")) {
        named(out, number, name, |out| any(out, value));
    }
}

/// gnostic holds any value as YAML text. One whose YAML is past the output limit goes as JSON, which is YAML too.
fn any(out: &mut Vec<u8>, value: &Value) {
    let json = tree::to_vec(value);
    let mut text = Vec::new();
    let written = yaml::write_document(&json, &Limits::default(), &mut text);
    write_bytes_field(out, 2, if written.is_ok() { &text } else { &json });
}

/// A string, or each string of an array.
fn texts(out: &mut Vec<u8>, number: u32, value: &Value) {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().filter_map(Value::as_str).for_each(|text| write_bytes_field(out, number, text.as_bytes()));
}

fn flag(out: &mut Vec<u8>, number: u32, value: &Value) {
    if *value == true {
        write_varint_field(out, number, 1);
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flat_map(tree::sorted)
}

/// gnostic's maps are lists of a name and a value.
fn named(out: &mut Vec<u8>, number: u32, name: &str, write: impl FnOnce(&mut Vec<u8>)) {
    nested(out, number, |entry| {
        write_bytes_field(entry, 1, name.as_bytes());
        nested(entry, 2, write);
    });
}

fn nested(out: &mut Vec<u8>, number: u32, write: impl FnOnce(&mut Vec<u8>)) {
    let mut content = Vec::new();
    write(&mut content);
    write_bytes_field(out, number, &content);
}
