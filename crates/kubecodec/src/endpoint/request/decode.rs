//! A body in any format to checked JSON. What `fieldValidation` decides about is added to `faults`.

use bytes::Bytes;
use kubecodec_negotiation::Format;
use kubecodec_schema::{MessageId, ValueType};
use serde::de::DeserializeOwned;
use serde_ignored::Path;

use super::Warnings;
use super::fields::{Expected, inspect};
use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::format::json::edit::close_with_members;
use crate::format::transcode::{Transcoder, Unknown};
use crate::format::{scratch, yaml};
use crate::object::read::only;
use crate::object::{Content, Layout, Object, TypeMeta};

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

/// The object as JSON that states `type_meta`, has the schema's types, and has no unknown or repeated field.
pub(super) fn checked(
    codec: &Codec,
    object: &Object,
    type_meta: &TypeMeta,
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
        (_, Some(message)) => described(codec, message, object.bytes(), faults)?,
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

fn described(codec: &Codec, message: MessageId, json: &Bytes, faults: &mut Warnings) -> Result<Bytes> {
    scratch::with(|protobuf| {
        // Converting checks the type of every value.
        lenient(codec).to_protobuf(message, json, protobuf)?;
        let findings = inspect(json, Expected::One(ValueType::Message(message)), &codec.schema, faults);
        if findings.has_duplicates {
            // Go merges what a repeated key holds into the struct, and so has the transcoder.
            return from_protobuf(codec, message, protobuf, faults);
        }
        Ok(findings.prune(json.clone()))
    })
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
        .map_err(placed)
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

fn placed(error: serde_path_to_error::Error<serde_json::Error>) -> Error {
    use serde_path_to_error::Segment;

    // The position is one in converted text, which the client has never seen.
    let text = error.inner().to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    error.path().iter().rev().fold(Error::invalid(cause.to_owned()), |error, segment| match segment {
        Segment::Seq { index } => error.in_element(*index),
        Segment::Map { key } | Segment::Enum { variant: key } => error.in_field(key),
        Segment::Unknown => error,
    })
}
