//! Adds the write guard to a filtered object, where Go would have put the annotation.

use crate::error::Result;
use crate::format::json::edit::Editor;
use crate::format::protobuf::metadata::{ANNOTATIONS, METADATA};
use crate::format::protobuf::wire::{Field, Fields, write_bytes_field, write_header};
use crate::object::Object;

const KEY: &[u8] = Object::WRITE_GUARD.as_bytes();
const VALUE: &[u8] = b"true";

pub(super) fn add_to_json(json: &mut Vec<u8>) -> Result<()> {
    // Go's structs start with `kind` or `metadata`; custom resources and kubectl's files have sorted keys.
    let is_sorted = json.starts_with(br#"{"apiVersion""#);
    let metadata = Editor::new(json).enter("metadata", |key| matches!(key, b"spec" | b"status"))?;
    let annotations = metadata.enter("annotations", |key| {
        is_sorted || matches!(key, b"ownerReferences" | b"finalizers" | b"managedFields")
    });
    let annotations = annotations.map_err(|error| error.in_field("metadata"))?;
    annotations.set(Object::WRITE_GUARD, br#""true""#, |key| key > KEY);
    Ok(())
}

/// `message` is a resource whose metadata has been checked.
pub(super) fn add_to_message(message: &mut Vec<u8>) {
    let last = Fields::new(message).flatten().filter(|field| field.number == METADATA).last();
    let old = last.map_or(0..0, |field| field.start..field.end);
    let metadata = last.and_then(|field| field.bytes().ok()).unwrap_or_default();
    let fields = Fields::new(metadata).flatten();
    if fields.clone().any(|field| annotation_key(field) == Some(KEY)) {
        return;
    }
    let mut following =
        fields.filter(|&field| field.number > ANNOTATIONS || annotation_key(field) > Some(KEY));
    let (before, after) = metadata.split_at(following.next().map_or(metadata.len(), |field| field.start));

    let (mut entry, mut guard, mut new) = (Vec::new(), Vec::new(), Vec::new());
    write_bytes_field(&mut entry, 1, KEY);
    write_bytes_field(&mut entry, 2, VALUE);
    write_bytes_field(&mut guard, ANNOTATIONS, &entry);
    write_header(&mut new, METADATA, metadata.len() + guard.len());
    [before, &guard, after].iter().for_each(|part| new.extend_from_slice(part));
    message.splice(old, new);
}

fn annotation_key(field: Field<'_>) -> Option<&[u8]> {
    let entry = (field.number == ANNOTATIONS).then(|| field.bytes())?.ok()?;
    Fields::new(entry).flatten().filter(|part| part.number == 1).last()?.bytes().ok()
}
