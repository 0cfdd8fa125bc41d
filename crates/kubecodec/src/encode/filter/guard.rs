//! The write guard: marks a filtered object, and finds the mark in a write.

use std::borrow::Cow;

use bytes::Bytes;
use kubecodec_negotiation::Format;

use super::protobuf::{MAP_KEY, MAP_VALUE};
use crate::codec::Codec;
use crate::error::Result;
use crate::format::json::compact::{Kind, Value};
use crate::format::json::edit::Editor;
use crate::format::protobuf::metadata::{ANNOTATIONS, METADATA, numbered};
use crate::format::protobuf::wire::{Field, Fields, write_bytes_field, write_header};
use crate::format::{Known, json};
use crate::object::{Cause, Content, Object, Status, TypeMeta};

const KEY: &[u8] = Object::WRITE_GUARD.as_bytes();
const VALUE: &[u8] = b"true";
/// The way from an object's root to the guard.
const PLACE: [&str; 3] = ["metadata", "annotations", Object::WRITE_GUARD];

impl Object {
    /// The key of the annotation that marks a filtered object. It is not a valid key, so that
    /// kube-apiserver refuses a write that carries it.
    pub const WRITE_GUARD: &str = "kubecodec/partial/do-not-write";

    /// Whether the object carries the [write guard](Self::WRITE_GUARD): a filter left fields out of it,
    /// and writing it back would delete them.
    ///
    /// ```
    /// let json = r#"{"metadata":{"annotations":{"kubecodec/partial/do-not-write":"true"}}}"#;
    /// assert!(kubecodec::Object::from_json(json)?.is_partial());
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    pub fn is_partial(&self) -> bool {
        if let Content::Protobuf { .. } = self.content() {
            return self.annotation(Self::WRITE_GUARD).is_some();
        }
        self.json_metadata().is_some_and(|metadata| has_guard(metadata, &PLACE[1..]))
    }
}

/// The answer to a write that carries the guard. `kind` may be a plural, where only the path is known.
pub(crate) fn refusal(group: &str, kind: &str, name: &str) -> Status {
    let field = format!("metadata.annotations[{}]", Object::WRITE_GUARD);
    let why = "the object was read through a field filter, so writing it back would delete the fields that were \
               left out; read it again without the filter";
    Status::invalid(group, kind, name, [Cause::forbidden(field, why)])
}

/// The same for an object of this type, or of any.
pub(crate) fn refusal_for(type_meta: Option<&TypeMeta>, name: &str) -> Status {
    match type_meta {
        Some(type_meta) => refusal(type_meta.group(), type_meta.kind(), name),
        None => refusal("", "object", name),
    }
}

/// Whether a write in any format names the guard, in any of its documents.
pub(crate) fn is_in_body(codec: &Codec, body: Bytes, format: Format) -> bool {
    let body = match Known::from(format) {
        // Go replaces what is not UTF-8 in JSON, and reads YAML in UTF-16. This copy is only searched.
        Known::Json | Known::Yaml => match encoding_rs::UTF_8.decode(&body).0 {
            Cow::Borrowed(text) => body.slice_ref(text.as_bytes()),
            Cow::Owned(text) => text.into(),
        },
        Known::Protobuf | Known::Cbor => body,
    };
    let search = |found: bool, document: &Bytes| {
        let mut compact = Vec::new();
        json::compact(document, &codec.limits, &mut compact)?;
        Ok(found || is_in_json(Value::new(&compact)))
    };
    let found = match Known::from(format) {
        Known::Protobuf => codec.read_object(body.clone(), format).map(|object| object.is_partial()),
        Known::Json | Known::Yaml | Known::Cbor => codec
            .json_documents(body.clone(), format)
            .and_then(|documents| documents.iter().try_fold(false, search)),
    };
    // The server may be able to read what we cannot: it never looks past the first YAML document.
    found.unwrap_or_else(|_| is_mentioned(&body))
}

/// Whether the key stands anywhere in `body`, however JSON, YAML or a JSON pointer escapes its slashes.
fn is_mentioned(body: &[u8]) -> bool {
    let slashes = ["/", r"\/", r"\u002f", r"\u002F", r"\x2f", r"\x2F", "~1"];
    let mut keys = slashes.into_iter().map(|slash| Object::WRITE_GUARD.replace('/', slash));
    keys.any(|key| memchr::memmem::find(body, key.as_bytes()).is_some())
}

/// Whether an object or a patch of any type names the guard. One that removes it counts too: no stored
/// object has the guard, so such a patch was computed from a filtered one.
pub(crate) fn is_in_json(body: Value<'_>) -> bool {
    match body.kind() {
        Kind::Array => body.elements().any(operation_has_guard),
        _ => has_guard(body, &PLACE),
    }
}

/// Go merges repeated keys, so every copy counts.
fn has_guard(value: Value<'_>, place: &[&str]) -> bool {
    let Some((name, rest)) = place.split_first() else { return true };
    value.members().any(|member| member.key.is(name) && has_guard(member.value, rest))
}

/// One operation of a JSON patch.
fn operation_has_guard(operation: Value<'_>) -> bool {
    let Some(pointer) = operation.get("path").and_then(|path| path.as_text()) else { return false };
    let mut place = &PLACE[..];
    for step in pointer.split('/').skip(1) {
        match place.split_first() {
            Some((name, rest)) if step.replace("~1", "/") == *name => place = rest,
            _ => return false,
        }
    }
    place.is_empty() || operation.get("value").is_some_and(|value| has_guard(value, place))
}

/// Puts the annotation where Go would have.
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
    let last = numbered(message, METADATA).last();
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
    write_bytes_field(&mut entry, MAP_KEY, KEY);
    write_bytes_field(&mut entry, MAP_VALUE, VALUE);
    write_bytes_field(&mut guard, ANNOTATIONS, &entry);
    write_header(&mut new, METADATA, metadata.len() + guard.len());
    [before, &guard, after].iter().for_each(|part| new.extend_from_slice(part));
    message.splice(old, new);
}

fn annotation_key(field: Field<'_>) -> Option<&[u8]> {
    let entry = (field.number == ANNOTATIONS).then(|| field.bytes())?.ok()?;
    numbered(entry, MAP_KEY).last()?.bytes().ok()
}
