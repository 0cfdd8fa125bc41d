//! A copy of an object with another resourceVersion.

use std::cmp::Ordering;

use crate::error::Result;
use crate::format::json::compact::write_string;
use crate::format::json::edit::Editor;
use crate::format::protobuf::metadata::{METADATA, RESOURCE_VERSION};
use crate::format::protobuf::wire::{Fields, write_bytes_field};
use crate::object::{Content, Object};

pub(super) fn with_resource_version(object: &Object, version: &str) -> Result<Object> {
    let (bytes, type_meta) = (object.bytes(), object.type_meta());
    if let Content::Protobuf { .. } = object.content() {
        let message = with_field(bytes, METADATA, |metadata| {
            with_field(metadata, RESOURCE_VERSION, |_| Ok(version.into()))
        })?;
        return Object::from_message(message.into(), type_meta.clone(), 0);
    }
    let mut text = Vec::new();
    write_string(&mut text, version.as_bytes());
    let mut json = bytes.to_vec();
    Editor::new(&mut json).enter("metadata", |_| false)?.set("resourceVersion", &text, |_| false);
    Object::from_compact(json, type_meta)
}

/// Replaces all pieces of a field with what `change` makes of them, after the fields with lower numbers.
fn with_field(message: &[u8], number: u32, change: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let (mut lower, mut content, mut higher) = (Vec::new(), Vec::new(), Vec::new());
    for field in Fields::new(message) {
        let field = field?;
        match field.number.cmp(&number) {
            Ordering::Less => lower.extend_from_slice(&message[field.start..field.end]),
            Ordering::Equal => content.extend_from_slice(field.bytes()?),
            Ordering::Greater => higher.extend_from_slice(&message[field.start..field.end]),
        }
    }
    write_bytes_field(&mut lower, number, &change(&content)?);
    Ok([lower, higher].concat())
}
