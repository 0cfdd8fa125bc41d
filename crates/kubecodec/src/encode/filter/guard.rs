//! Adds the write guard to a filtered object, where Go would have put the annotation.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::format::json::compact::{Cursor, Kind, Value};
use crate::format::protobuf::metadata::{ANNOTATIONS, METADATA};
use crate::format::protobuf::wire::{Field, Fields, write_bytes_field, write_header};
use crate::object::Object;

const KEY: &[u8] = Object::WRITE_GUARD.as_bytes();
const VALUE: &[u8] = b"true";

pub(super) fn add_to_json(json: &mut Vec<u8>) -> Result<()> {
    // Go's structs start with `kind` or `metadata`; custom resources and kubectl's files have sorted keys.
    let is_sorted = json.starts_with(br#"{"apiVersion""#);
    let metadata = object_at(json, 0, "metadata", |key| matches!(key, b"spec" | b"status"))?;
    let annotations = object_at(json, metadata, "annotations", |key| {
        is_sorted || matches!(key, b"ownerReferences" | b"finalizers" | b"managedFields")
    });
    let annotations = annotations.map_err(|error| error.in_field("metadata"))?;
    if let Err(place) = find(json, annotations, KEY, |key| key > KEY) {
        insert_member(json, place, &[b"\"", KEY, b"\":\"", VALUE, b"\""]);
    }
    Ok(())
}

/// Where the member `name` of the object at `parent` has its value, which is made an object if absent or null.
fn object_at(
    json: &mut Vec<u8>,
    parent: usize,
    name: &str,
    follows: impl Fn(&[u8]) -> bool,
) -> Result<usize> {
    let value = match find(json, parent, name.as_bytes(), follows) {
        Ok(value) => value,
        Err(place) => return Ok(insert_member(json, place, &[b"\"", name.as_bytes(), b"\":{}"]) - 2),
    };
    match Value::new(&json[value.clone()]).kind() {
        Kind::Object => {}
        Kind::Null => _ = json.splice(value.clone(), *b"{}"),
        other => {
            let cause = format!("expected an object to hold the write guard, found {}", other.described());
            return Err(Error::invalid(cause).in_field(name));
        }
    }
    Ok(value.start)
}

/// The value of the last member called `name` in the object at `start`. Failing that, the place for
/// one: at the first key that `follows` it, or else at the closing brace.
fn find(
    json: &[u8],
    start: usize,
    name: &[u8],
    follows: impl Fn(&[u8]) -> bool,
) -> Result<Range<usize>, usize> {
    let mut cursor = Cursor::new(json);
    cursor.seek(start + 1);
    let (mut found, mut place) = (None, None);
    while cursor.next_element() {
        let (key_start, key) = (cursor.position(), cursor.string().bytes());
        cursor.enter();
        let value_start = cursor.position();
        cursor.value();
        if *key == *name {
            found = Some(value_start..cursor.position());
        } else if place.is_none() && follows(&key) {
            place = Some(key_start);
        }
    }
    found.ok_or(place.unwrap_or(cursor.position() - 1))
}

/// Gives the offset at which the new member ends.
fn insert_member(json: &mut Vec<u8>, place: usize, parts: &[&[u8]]) -> usize {
    let (old_length, is_last) = (json.len(), json[place] == b'}');
    if is_last && json[place - 1] != b'{' {
        json.push(b',');
    }
    parts.iter().for_each(|part| json.extend_from_slice(part));
    let end = place + json.len() - old_length;
    if !is_last {
        json.push(b',');
    }
    json[place..].rotate_left(old_length - place);
    end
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
