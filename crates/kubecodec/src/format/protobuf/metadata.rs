//! The fields of ObjectMeta: checking them, and looking them up without a schema.

use std::ops::Range;

use super::wire::{Field, Fields};
use crate::error::Result;

/// The field of every resource that holds its ObjectMeta.
pub(crate) const METADATA: u32 = 1;

pub(crate) const NAME: u32 = 1;
pub(crate) const NAMESPACE: u32 = 3;
pub(crate) const UID: u32 = 5;
pub(crate) const RESOURCE_VERSION: u32 = 6;
pub(crate) const GENERATION: u32 = 7;
pub(crate) const CREATION_TIMESTAMP: u32 = 8;
pub(crate) const DELETION_TIMESTAMP: u32 = 9;
pub(crate) const LABELS: u32 = 11;
pub(crate) const ANNOTATIONS: u32 = 12;
pub(crate) const FINALIZERS: u32 = 14;
pub(crate) const MANAGED_FIELDS: u32 = 17;

/// What a field holds. A message lists its fields by number, from 1.
#[derive(Clone, Copy)]
enum FieldType {
    Text,
    Varint,
    Bytes,
    Message(&'static [FieldType]),
    Anything,
}

use FieldType::{Anything, Bytes, Message, Text, Varint};

const TIME: FieldType = Message(&[Varint, Varint]);
const MAP_ENTRY: FieldType = Message(&[Text, Text]);
const OWNER_REFERENCE: FieldType = Message(&[Text, Anything, Text, Text, Text, Varint, Varint]);
const MANAGED_FIELDS_ENTRY: FieldType =
    Message(&[Text, Text, Text, TIME, Anything, Text, Message(&[Bytes]), Text]);
#[rustfmt::skip]
const OBJECT_META: &[FieldType] = &[
    Text, Text, Text, Text, Text, Text, Varint, TIME, TIME, Varint,
    MAP_ENTRY, MAP_ENTRY, OWNER_REFERENCE, Text, Anything, Anything, MANAGED_FIELDS_ENTRY,
];

/// Checks the wire types and the text of one field of ObjectMeta, and of all that it holds.
#[inline(always)]
pub(super) fn check_field(input: &[u8], field: &Field<'_>) -> Result<()> {
    check(input, field, OBJECT_META)
}

pub(crate) fn check_list_meta(input: &[u8], range: Range<usize>) -> Result<()> {
    check_message(input, range, &[Text, Text, Text, Varint]).map_err(|error| error.in_field("metadata"))
}

#[inline(always)]
fn check(input: &[u8], field: &Field<'_>, message: &[FieldType]) -> Result<()> {
    match message.get(field.number as usize - 1) {
        Some(Text) if field.bytes()?.is_ascii() => Ok(()),
        Some(Text) => field.text().map(drop),
        Some(Varint) => field.varint().map(drop),
        Some(Bytes) => field.bytes().map(drop),
        Some(Message(inner)) => check_message(input, field.content()?, inner),
        Some(Anything) | None => Ok(()),
    }
}

fn check_message(input: &[u8], range: Range<usize>, message: &[FieldType]) -> Result<()> {
    let mut rest = &input[range.clone()];
    // Nearly all fields are short ASCII strings, which need no general parser.
    while let [tag @ 8..0x80, length @ ..0x80, ref after @ ..] = *rest
        && tag & 7 == 2
        && let Some(Text) = message.get(usize::from(tag >> 3) - 1)
        && let Some((text, others)) = after.split_at_checked(length.into())
        && text.is_ascii()
    {
        rest = others;
    }
    for field in Fields::within(input, range.end - rest.len()..range.end) {
        check(input, &field?, message)?;
    }
    Ok(())
}

pub(crate) fn numbered(message: &[u8], number: u32) -> impl Iterator<Item = Field<'_>> {
    Fields::new(message).flatten().filter(move |field| field.number == number)
}

/// The fields with this number in all pieces of a checked resource's metadata.
pub(crate) fn fields(resource: &[u8], number: u32) -> impl Iterator<Item = Field<'_>> {
    numbered(resource, METADATA)
        .flat_map(|field| field.bytes())
        .flat_map(move |piece| numbered(piece, number))
}

/// The labels or the annotations of a checked resource.
pub(crate) fn entries(resource: &[u8], number: u32) -> impl Iterator<Item = (&str, &str)> {
    let part =
        |entry, number| numbered(entry, number).last().and_then(|part| part.text().ok()).unwrap_or_default();
    fields(resource, number)
        .flat_map(|entry| entry.bytes())
        .map(move |entry| (part(entry, 1), part(entry, 2)))
}

/// The value of `key` among the entries of labels or annotations. It reads no other's, which may be long.
pub(crate) fn map_value<'a>(entries: impl Iterator<Item = Field<'a>>, key: &str) -> Option<&'a str> {
    let part =
        |entry, number| numbered(entry, number).flat_map(|part| part.bytes()).last().unwrap_or_default();
    let entries = entries.flat_map(|entry| entry.bytes());
    std::str::from_utf8(part(entries.filter(|entry| part(entry, 1) == key.as_bytes()).last()?, 2)).ok()
}

/// The seconds of a timestamp in a checked resource's metadata, unless it is absent or Go's zero time.
pub(crate) fn seconds(resource: &[u8], number: u32) -> Option<i64> {
    let time = fields(resource, number).last()?.bytes().ok().filter(|time| !time.is_empty())?;
    Some(numbered(time, 1).flat_map(|seconds| seconds.varint()).last().unwrap_or(0) as i64)
}
