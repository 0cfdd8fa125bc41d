//! What a server's decoder does to the objects and patches that it is sent.
//!
//! Types are checked, values get Go's spelling, and unknown and repeated fields are dropped. Those fields are
//! added to `faults`, about which `fieldValidation` then decides.

#[cfg(feature = "patch")]
mod entries;
mod fields;
mod go_types;
pub(crate) mod patch;
mod refusal;
mod serde_types;
#[cfg(feature = "patch")]
mod splice;
#[cfg(feature = "patch")]
mod tree;
mod validation;
mod warnings;

#[cfg(feature = "patch")]
use std::sync::Arc;

use bytes::Bytes;
use fields::{Expected, inspect};
pub(crate) use go_types::Typed;
use kubecodec_negotiation::Format;
use kubecodec_schema::{MessageId, ValueType};
pub(crate) use refusal::{malformed, undecodable, unknown_format};
pub(crate) use serde_types::deserialize;
#[cfg(feature = "patch")]
pub(crate) use tree::{Encoded, NO_ENTRIES, ReadBack, Tree};
pub use validation::FieldValidation;
pub use warnings::Warnings;

use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::format::json::compact::Value;
use crate::format::json::edit::{Editor, close_with_members};
use crate::format::yaml;
use crate::object::read::only;
use crate::object::{Content, Layout, Object, Status, TypeMeta};
#[cfg(feature = "patch")]
use crate::structural::Structural;

/// Decodes the objects of one version of a kind.
#[derive(Clone, Debug)]
pub(crate) struct Decoder {
    pub codec: Codec,
    pub type_meta: TypeMeta,
    message: Option<MessageId>,
    #[cfg(feature = "patch")]
    pub structural: Option<Arc<Structural>>,
}

/// Which members an object of a kind in the schema has once it is decoded. Their values are Go's either way.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Members {
    /// Those that Go would write, zero values included.
    Stored,
    /// Those that the client sent, so that a serde type applies its own defaults.
    Sent,
}

/// A body whose types are right.
struct Checked {
    /// As the client spelt it, without unknown fields and with the last of repeated ones.
    sent: Bytes,
    has_duplicates: bool,
    /// Only of a kind in the schema.
    typed: Option<Typed>,
}

/// The one object in a body of any format. It is still in protobuf if it came so.
pub(crate) fn parse(
    codec: &Codec,
    bytes: &Bytes,
    format: Format,
    faults: &mut Warnings,
) -> Result<Object, Status> {
    if format != Format::Yaml {
        return codec.read_object(bytes.clone(), format).map_err(malformed);
    }
    let mut duplicates = Vec::new();
    let documents = yaml::as_text(bytes)
        .and_then(|text| yaml::read_reporting(text, &codec.limits.for_body(), &mut duplicates));
    let json = documents.and_then(only).map_err(|error| {
        if error.has_cause_of(&codec.limits.body_too_large()) {
            return Status::request_entity_too_large(format!(
                "with its aliases expanded, the body is {error}"
            ));
        }
        malformed(error)
    })?;
    duplicates.iter().for_each(|path| faults.push_field("duplicate", path));
    codec
        .read_object(json.into_boxed_slice(), Format::Json)
        .map_err(|error| malformed(error.without_offset()))
}

impl Decoder {
    pub(crate) fn new(codec: Codec, type_meta: TypeMeta) -> Self {
        // A custom resource may share its name with one of the options kinds, which have no metadata.
        let is_custom_options = type_meta.kind().ends_with("Options") && type_meta.has_object_meta();
        let message = codec.find_message(&type_meta);
        Self {
            message: message.filter(|&id| codec.schema[id].has_object_meta() || !is_custom_options),
            codec,
            type_meta,
            #[cfg(feature = "patch")]
            structural: None,
        }
    }

    /// An object may leave out its type, but not state another.
    pub(crate) fn check_type(&self, body: &Object) -> Result<(), Status> {
        let (stated, expected) = (body.type_meta().or(&self.type_meta), &self.type_meta);
        if stated == *expected {
            return Ok(());
        }
        #[cfg(feature = "patch")]
        if self.structural.is_some() {
            return Err(refusal::of_custom_type(&stated, expected, &body.name().unwrap_or_default()));
        }
        Err(undecodable(&stated, expected, format_args!("expected {expected}, found {stated}")))
    }

    /// For a body of the right type.
    pub(crate) fn refusal(&self, error: Error) -> Status {
        undecodable(&self.type_meta, &self.type_meta, error)
    }

    /// The object as JSON that states its type. Only a structural schema makes this build a tree.
    pub(crate) fn object(&self, body: &Object, members: Members, faults: &mut Warnings) -> Result<Object> {
        let Checked { sent, has_duplicates, typed } = self.check(body, faults)?;
        let json = match typed {
            // Go merges what a repeated key holds into the struct, and so has the transcoder.
            Some(typed) if members == Members::Sent && !has_duplicates => {
                serde_types::respelt(&sent, &typed.json)
            }
            Some(typed) if erases_managed_fields(&sent) => with_empty_managed_fields(&typed.json)?,
            Some(typed) => typed.json,
            None => {
                self.check_metadata(body)?;
                sent
            }
        };
        let object = self.stating_type(Object::from_compact(json, &self.type_meta)?)?;
        #[cfg(feature = "patch")]
        if let Some(structural) = &self.structural {
            return self.pruned_and_defaulted(&object, structural, faults);
        }
        Ok(object)
    }

    fn check(&self, body: &Object, faults: &mut Warnings) -> Result<Checked> {
        if let Content::Protobuf { origin, .. } = body.content() {
            let mut unknown = Vec::new();
            let message = self.codec.message(&self.type_meta)?;
            let json = self.json_of_protobuf(message, body.bytes(), &mut unknown);
            let json = json.map_err(|error| error.shifted(*origin))?;
            unknown.iter().for_each(|path| faults.push_field("unknown", path));
            let typed = Typed { json: json.clone(), protobuf: None };
            return Ok(Checked { sent: json, has_duplicates: false, typed: Some(typed) });
        }
        let mut unknown = Vec::new();
        let typed = self.message.map(|message| self.through_go_types(message, body.bytes(), &mut unknown));
        let (typed, may_repeat) = typed.transpose()?.unzip();
        if may_repeat == Some(false) && unknown.is_empty() {
            return Ok(Checked { sent: body.bytes().clone(), has_duplicates: false, typed });
        }
        // The inspection finds the unknown fields too, in the body's order and among the repeated ones.
        let expected = match (self.message, self.object_meta()) {
            (Some(message), _) => Expected::One(ValueType::Message(message)),
            (None, Some(object_meta)) => Expected::WithMetadata(object_meta),
            (None, None) => Expected::Anything,
        };
        let findings = inspect(body.bytes(), expected, &self.codec.schema, faults);
        Ok(Checked {
            has_duplicates: findings.has_duplicates,
            sent: findings.prune(body.bytes().clone()),
            typed,
        })
    }

    /// Of a custom kind, only the metadata has a Go type.
    fn check_metadata(&self, body: &Object) -> Result<()> {
        match body.json_metadata().filter(|metadata| metadata.bytes() != b"null") {
            Some(metadata) => self.typed_metadata(metadata.bytes(), &mut Vec::new()).map(drop),
            None => Ok(()),
        }
    }

    fn stating_type(&self, object: Object) -> Result<Object> {
        let Content::Json { index, states_type: false } = object.content() else { return Ok(object) };
        let layout = if self.message.is_some() { Layout::BuiltIn } else { Layout::Custom };
        let mut json = Vec::new();
        object.type_meta().open_json(layout, &mut json);
        close_with_members(object.bytes(), [index.type_fields.ranges(), &[]], &mut json);
        Object::from_compact(json.into_boxed_slice(), &TypeMeta::default())
    }
}

/// `"managedFields":[]` asks for them to be erased, which the server must still be able to see.
fn erases_managed_fields(sent: &[u8]) -> bool {
    managed_fields_in(sent).is_some_and(|entries| entries.bytes() == b"[]")
}

fn managed_fields_in(json: &[u8]) -> Option<Value<'_>> {
    Value::new(json).get("metadata")?.get("managedFields")
}

fn with_empty_managed_fields(json: &[u8]) -> Result<Bytes> {
    let mut json = json.to_vec();
    Editor::new(&mut json).enter("metadata", |_| false)?.set("managedFields", b"[]", |_| false);
    Ok(json.into_boxed_slice().into())
}
