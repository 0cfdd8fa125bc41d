//! A body in any format to checked JSON. What `fieldValidation` decides about is added to `faults`.

use std::collections::HashMap;

use bytes::Bytes;
use kubecodec_negotiation::Format;
use kubecodec_schema::{MessageId, ValueType};
use serde::de::DeserializeOwned;
use serde_ignored::Path;

use super::Warnings;
use super::fields::{Expected, inspect};
use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::format::json::compact::{Kind, Value, write_string};
use crate::format::json::edit::{Editor, close, close_with_members};
#[cfg(feature = "patch")]
use crate::format::json::tree;
use crate::format::transcode::{Transcoder, Unknown};
use crate::format::{scratch, yaml};
use crate::object::read::only;
use crate::object::{Content, Layout, Object, TypeMeta};
#[cfg(feature = "patch")]
use crate::structural::Structural;

/// serde_json reads no deeper.
const MAX_SERDE_DEPTH: usize = 128;

/// The object, still in protobuf if it came so.
pub(super) fn parse(codec: &Codec, bytes: &Bytes, format: Format, faults: &mut Warnings) -> Result<Object> {
    if format != Format::Yaml {
        return codec.read_object(bytes.clone(), format);
    }
    let mut duplicates = Vec::new();
    let documents = yaml::read_reporting(yaml::as_text(bytes)?, &codec.limits, &mut duplicates)?;
    duplicates.iter().for_each(|path| faults.push_field("duplicate", path));
    codec.read_object(only(documents)?.into_boxed_slice(), Format::Json).map_err(Error::without_offset)
}

/// Which members an object of a kind in the schema has once it is decoded. Their values are Go's either way.
#[derive(Clone, Copy)]
pub(super) enum Members {
    /// Those that Go would write, zero values included.
    Stored,
    /// Those that the client sent, so that a serde type applies its own defaults.
    Sent,
}

/// The object as JSON that states `type_meta`, has the schema's types, and has no unknown or repeated field.
pub(super) fn checked(
    codec: &Codec,
    object: &Object,
    type_meta: &TypeMeta,
    members: Members,
    faults: &mut Warnings,
) -> Result<Object> {
    // A custom resource may share its name with one of the options kinds, which have no metadata.
    let message = (codec.find_message(type_meta))
        .filter(|&id| codec.schema[id].has_object_meta() || !is_custom_options(type_meta));
    let json = match (object.content(), message) {
        (Content::Protobuf { origin, .. }, _) => {
            from_protobuf(codec, codec.message(type_meta)?, object.bytes(), faults)
                .map_err(|error| error.shifted(*origin))?
        }
        (_, Some(message)) => described(codec, message, object.bytes(), members, faults)?,
        (_, None) => undescribed(codec, object, faults)?,
    };
    let layout = if message.is_some() { Layout::BuiltIn } else { Layout::Custom };
    with_type(Object::from_compact(json, type_meta)?, layout)
}

fn is_custom_options(type_meta: &TypeMeta) -> bool {
    type_meta.kind().ends_with("Options") && type_meta.has_object_meta()
}

fn lenient(codec: &Codec) -> Transcoder<'_> {
    Transcoder { unknown: Unknown::Drop, ..codec.transcoder() }
}

fn from_protobuf(codec: &Codec, message: MessageId, bytes: &[u8], faults: &mut Warnings) -> Result<Bytes> {
    let (mut json, mut unknown) = (Vec::new(), Vec::new());
    Transcoder { unknown: Unknown::Collect(&mut unknown), ..lenient(codec) }
        .to_json(message, bytes, &mut json)?;
    unknown.iter().for_each(|path| faults.push_field("unknown", path));
    codec.limits.check_object_size(json.len())?;
    Ok(json.into_boxed_slice().into())
}

fn described(
    codec: &Codec,
    message: MessageId,
    json: &Bytes,
    members: Members,
    faults: &mut Warnings,
) -> Result<Bytes> {
    // Going through protobuf checks the type of every value, and does to it what Go's structs do.
    let protobuf = scratch::collect(|out| lenient(codec).to_protobuf(message, json, out))?;
    let findings = inspect(json, Expected::One(ValueType::Message(message)), &codec.schema, faults);
    let stored = from_protobuf(codec, message, &protobuf, faults)?;
    match members {
        // Go merges what a repeated key holds into the struct, and so has the transcoder.
        Members::Sent if !findings.has_duplicates => {
            let (sent, mut out) = (findings.prune(json.clone()), Vec::new());
            write_respelt(Value::new(&sent), Value::new(&stored), MAX_SERDE_DEPTH, &mut out);
            Ok(out.into())
        }
        _ => keep_reset(json, stored),
    }
}

/// `"managedFields":[]` asks for them to be erased, which the server must still be able to see.
fn keep_reset(sent: &[u8], stored: Bytes) -> Result<Bytes> {
    let managed_fields = Value::new(sent).get("metadata").and_then(|metadata| metadata.get("managedFields"));
    if managed_fields.is_none_or(|value| value.bytes() != b"[]") {
        return Ok(stored);
    }
    let mut json = stored.to_vec();
    Editor::new(&mut json).enter("metadata", |_| false)?.set("managedFields", b"[]", |_| false);
    Ok(json.into_boxed_slice().into())
}

/// Writes the members of `sent`, each with its value in `stored` if it has one there.
fn write_respelt(sent: Value<'_>, stored: Value<'_>, depth: usize, out: &mut Vec<u8>) {
    match (sent.kind(), stored.kind()) {
        _ if depth == 0 || sent.bytes() == stored.bytes() => out.extend_from_slice(sent.bytes()),
        (Kind::Object, Kind::Object) => {
            let stored: HashMap<_, _> =
                stored.members().map(|member| (member.key.bytes(), member.value)).collect();
            out.push(b'{');
            for member in sent.members() {
                let (key, value) = (member.key.bytes(), member.value);
                write_string(out, &key);
                out.push(b':');
                write_respelt(value, stored.get(&key).copied().unwrap_or(value), depth - 1, out);
                out.push(b',');
            }
            close(out, b'}');
        }
        (Kind::Array, Kind::Array) => {
            out.push(b'[');
            for (sent, stored) in sent.elements().zip(stored.elements()) {
                write_respelt(sent, stored, depth - 1, out);
                out.push(b',');
            }
            close(out, b']');
        }
        (_, Kind::Null) | (Kind::Null, Kind::Object) => out.extend_from_slice(sent.bytes()),
        _ => out.extend_from_slice(stored.bytes()),
    }
}

/// Like kube-apiserver for a custom resource, checks the metadata, and lets the last of repeated keys win.
fn undescribed(codec: &Codec, object: &Object, faults: &mut Warnings) -> Result<Bytes> {
    let object_meta =
        codec.schema.message("meta.v1.ObjectMeta").filter(|_| !object.type_meta().names_a_list());
    if let (Some(message), Some(metadata)) = (object_meta, object.json_metadata())
        && metadata.bytes() != b"null"
    {
        scratch::with(|protobuf| lenient(codec).to_protobuf(message, metadata.bytes(), protobuf))
            .map_err(|error| error.in_field("metadata"))?;
    }
    let expected = object_meta.map_or(Expected::Anything, Expected::WithMetadata);
    Ok(inspect(object.bytes(), expected, &codec.schema, faults).prune(object.bytes().clone()))
}

fn with_type(object: Object, layout: Layout) -> Result<Object> {
    let Content::Json { index, states_type: false } = object.content() else { return Ok(object) };
    let mut json = Vec::new();
    object.type_meta().open_json(layout, &mut json);
    close_with_members(object.bytes(), [index.type_fields.ranges(), &[]], &mut json);
    Object::from_compact(json.into_boxed_slice(), &TypeMeta::default())
}

/// A type need not have fields for `kind` and `apiVersion`, which have been checked already.
pub(super) fn deserialize<T: DeserializeOwned>(json: &[u8], faults: &mut Warnings) -> Result<T> {
    let mut report = |path: Path<'_>| match &path {
        Path::Map { parent: Path::Root, key } if key == "kind" || key == "apiVersion" => {}
        _ if faults.is_full() => {}
        _ => faults.push_field("unknown", &dotted(&path)),
    };
    let mut reader = serde_json::Deserializer::from_slice(json);
    serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut reader, &mut report))
        .map_err(Error::from_serde)
}

/// Recurses no deeper than serde_json, which stops at 128 levels.
fn dotted(path: &Path<'_>) -> String {
    match path {
        Path::Root => String::new(),
        Path::Seq { parent, index } => format!("{}[{index}]", dotted(parent)),
        Path::Map { parent, key } => match dotted(parent) {
            start if start.is_empty() => key.clone(),
            start => format!("{start}.{key}"),
        },
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => {
            dotted(parent)
        }
    }
}

/// A custom resource without the fields that its schema lacks, and with its defaults.
#[cfg(feature = "patch")]
pub(super) fn pruned_and_defaulted(
    codec: &Codec,
    object: &Object,
    schema: &Structural,
    faults: &mut Warnings,
) -> Result<Object> {
    let mut value = tree::parse(object.bytes())?;
    schema.prune(&mut value)?.iter().for_each(|path| faults.push_field("unknown", path));
    schema.apply_defaults(&mut value, &codec.limits)?;
    let json = tree::to_vec(&value);
    codec.limits.check_object_size(json.len())?;
    Object::from_compact(json.into_boxed_slice(), object.type_meta())
}
