//! Between objects and trees, by way of what a server's decoder would do to them.

use bytes::Bytes;
use kubecodec_schema::MessageId;
use serde_json::{Value, json};

use super::{Description, Kind, failure};
use crate::error::{Error, Result};
use crate::fieldset::rules::{Form, Identity, Type};
use crate::format::json::edit::close_with_members;
use crate::format::json::{self, Indexed, compact, tree};
use crate::format::scratch;
use crate::format::transcode::{Transcoder, Unknown};
use crate::object::{Layout, Object, Status};
use crate::patch::ownership::{Entries, NO_ENTRIES};

/// What the passes of one write through a decoder have found.
#[derive(Default)]
pub(crate) struct Decoding {
    /// The paths of the fields that were dropped.
    pub unknown: Vec<String>,
    /// The JSON of the last object that came through unchanged, and so need not pass again.
    unchanged: Option<Vec<u8>>,
}

impl Kind {
    /// The object as it is, apart from type fields that it lacks.
    pub(crate) fn tree_of(&self, object: &Object) -> Result<Value> {
        self.typed_tree(&self.codec.to_json(object)?, object)
    }

    /// The same without managedFields, and their JSON.
    pub(crate) fn tree_and_entries(&self, object: &Object) -> Result<(Value, Bytes)> {
        let Indexed { bytes, index } = Indexed::from_compact(self.codec.to_json(object)?);
        let entries =
            compact::Value::new(&bytes).get("metadata").and_then(|metadata| metadata.get("managedFields"));
        let value = scratch::with(|rest| {
            json::write_except(&bytes, 0, [index.managed_fields.ranges(), &[]], rest);
            self.typed_tree(rest, object)
        })?;
        Ok((value, entries.map_or(NO_ENTRIES.into(), |entries| bytes.slice_ref(entries.bytes()))))
    }

    fn typed_tree(&self, json: &[u8], object: &Object) -> Result<Value> {
        let (mut value, type_meta) = (tree::parse(json)?, object.type_meta().or(&self.type_meta));
        value["apiVersion"] = type_meta.api_version().into();
        value["kind"] = type_meta.kind().into();
        Ok(value)
    }

    /// What a create starts from, which has Go's zero values.
    pub(crate) fn empty(&self) -> Result<Value, Status> {
        let empty = json!({"apiVersion": self.api_version(), "kind": self.type_meta.kind()});
        self.decode(empty, &mut Decoding::default()).map_err(|error| failure("the empty object", error))
    }

    /// Checks the types that a decoder checks, and drops unknown fields.
    pub(crate) fn decode(&self, value: Value, decoding: &mut Decoding) -> Result<Value> {
        let mut value = self.through_go_types(value, decoding)?;
        if let Description::Structural(structural) = &self.description {
            decoding.unknown.extend(structural.prune(&mut value)?);
        }
        Ok(value)
    }

    /// The part of decoding that an apply gets too. Of a custom kind, only the metadata has a Go type.
    pub(crate) fn through_go_types(&self, mut value: Value, decoding: &mut Decoding) -> Result<Value> {
        if !value.is_object() {
            return Err(tree::kind(&value).instead_of("an object"));
        }
        if let Description::Message(message) = self.description {
            let Some(mut decoded) = self.changed_by_protobuf(message, &value, decoding)? else {
                return Ok(value);
            };
            restore_empty(self.root(), &mut decoded, &value);
            return Ok(decoded);
        }
        if let (Some(metadata), Some(message)) =
            (value.get_mut("metadata"), self.codec.schema.message("meta.v1.ObjectMeta"))
        {
            let unknown = &mut decoding.unknown;
            let (json, known) =
                (if metadata.is_null() { b"{}".into() } else { tree::to_vec(metadata) }, unknown.len());
            *metadata = tree::parse(
                &self.round_trip(message, &json, unknown).map_err(|error| error.in_field("metadata"))?,
            )?;
            unknown[known..].iter_mut().for_each(|path| path.insert_str(0, "metadata."));
        }
        value["apiVersion"] = self.api_version().into();
        value["kind"] = self.type_meta.kind().into();
        Ok(value)
    }

    /// What is read back after `value` was stored. Protobuf has no empty list.
    pub(crate) fn as_stored(&self, value: Value, decoding: &mut Decoding) -> Result<Value> {
        let Description::Message(message) = self.description else { return self.decode(value, decoding) };
        Ok(self.changed_by_protobuf(message, &value, decoding)?.unwrap_or(value))
    }

    /// What the way to protobuf and back makes of `value`, unless that is `value` itself, as it mostly is.
    fn changed_by_protobuf(
        &self,
        message: MessageId,
        value: &Value,
        decoding: &mut Decoding,
    ) -> Result<Option<Value>> {
        if decoding.unchanged.as_ref().is_some_and(|json| tree::parses_as(json, value)) {
            return Ok(None);
        }
        let json = self.with_type(&self.round_trip(message, &tree::to_vec(value), &mut decoding.unknown)?);
        if !tree::parses_as(&json, value) {
            return tree::parse(&json).map(Some);
        }
        decoding.unchanged = Some(json);
        Ok(None)
    }

    fn with_type(&self, untyped: &[u8]) -> Vec<u8> {
        let mut json = Vec::with_capacity(untyped.len() + 128);
        self.type_meta.open_json(Layout::BuiltIn, &mut json);
        close_with_members(untyped, [&[], &[]], &mut json);
        json
    }

    fn round_trip(&self, message: MessageId, json: &[u8], unknown: &mut Vec<String>) -> Result<Vec<u8>> {
        let (mut protobuf, mut out) =
            (Vec::with_capacity(json.len()), Vec::with_capacity(json.len() * 9 / 8));
        let mut transcoder = Transcoder { unknown: Unknown::Collect(unknown), ..self.codec.transcoder() };
        transcoder.to_protobuf(message, json, &mut protobuf).map_err(Error::without_offset)?;
        transcoder.to_json(message, &protobuf, &mut out).map_err(Error::without_offset)?;
        Ok(out)
    }

    /// The defaults that the description has. Of a message those are the list keys' alone.
    pub(crate) fn apply_defaults(&self, value: &mut Value) -> Result<()> {
        match &self.description {
            Description::Message(_) => default_keys(self.root(), value),
            Description::Structural(structural) => structural.apply_defaults(value, &self.codec.limits)?,
            Description::None => {}
        }
        Ok(())
    }

    /// The object, with the bytes that kube-apiserver would answer with.
    pub(crate) fn encode(&self, mut value: Value, entries: &Entries) -> Result<Object> {
        let managed_fields = entries.to_json();
        let mut json = Vec::new();
        if let Description::Message(message) = self.description {
            // FieldsV1 is spliced in as text, since its order is not a map's.
            let metadata = value.as_object_mut().and_then(|members| members.remove("metadata"));
            let mut whole = br#"{"metadata":"#.to_vec();
            tree::write(&metadata.unwrap_or_else(|| json!({})), &mut whole);
            if let Some(managed_fields) = managed_fields {
                append_members(&mut whole, &[br#"{"managedFields":"#, &managed_fields[..], b"}"].concat());
            }
            whole.push(b'}');
            append_members(&mut whole, &tree::to_vec(&value));
            json = self.with_type(&self.round_trip(message, &whole, &mut Vec::new())?);
        } else {
            if let Some(managed_fields) = managed_fields {
                value["metadata"]["managedFields"] = tree::parse(&managed_fields)?;
            }
            tree::write(&value, &mut json);
        }
        self.codec.limits.check_object_size(json.len())?;
        // What is stored must be readable by the next write, managedFields included.
        let limits = self.codec.limits.with_nesting(tree::MAX_DEPTH);
        let (json, _) =
            Indexed::read(&json.into_boxed_slice().into(), 0, &limits).map_err(|_| tree::too_deep())?;
        Object::from_indexed(json, &self.type_meta)
    }
}

/// Adds the members of the object `more`, which has some, to the object with which `json` ends.
fn append_members(json: &mut Vec<u8>, more: &[u8]) {
    json.pop();
    if json.last() != Some(&b'{') {
        json.push(b',');
    }
    json.extend_from_slice(&more[1..]);
}

/// Go's types tell an empty list or map from a missing one, which protobuf cannot. An empty managedFields
/// has a meaning too, though JSON would leave it out.
fn restore_empty(root: Type<'_>, decoded: &mut Value, sent: &Value) {
    if sent["metadata"]["managedFields"].as_array().is_some_and(Vec::is_empty) {
        decoded["metadata"]["managedFields"] = json!([]);
    }
    restore_within(root, decoded, sent, false);
}

/// Upstream compares the structs of an atomic value as Go values, so there `omitempty` hides nothing.
fn restore_within(value_type: Type<'_>, decoded: &mut Value, sent: &Value, is_in_atomic: bool) {
    match (value_type.form_of(decoded), decoded, sent) {
        (_, decoded @ Value::Null, Value::Array(_) | Value::Object(_)) => *decoded = sent.clone(),
        (Form::List(list), Value::Array(decoded), Value::Array(sent)) => {
            for (decoded, sent) in decoded.iter_mut().zip(sent) {
                restore_within(value_type.element(), decoded, sent, is_in_atomic || list.is_atomic());
            }
        }
        (Form::Map(map), Value::Object(decoded), Value::Object(sent)) => {
            let is_in_atomic = is_in_atomic || map.is_atomic;
            for (name, sent) in sent {
                if let Some(decoded) = decoded.get_mut(name) {
                    restore_within(value_type.member_or_atomic(name), decoded, sent, is_in_atomic);
                } else if is_in_atomic && value_type.declares(name) && (sent.is_array() || sent.is_object()) {
                    decoded.insert(name.clone(), sent.clone());
                }
            }
        }
        _ => {}
    }
}

/// Gives list elements the key fields by which they are owned, such as a port's `protocol`.
fn default_keys(value_type: Type<'_>, value: &mut Value) {
    match (value_type.form_of(value), value) {
        (Form::Map(_), Value::Object(members)) => {
            members
                .iter_mut()
                .filter(|(_, member)| member.is_object() || member.is_array())
                .for_each(|(name, member)| default_keys(value_type.member_or_atomic(name), member));
        }
        (Form::List(list), Value::Array(elements)) => {
            let keys = if let Identity::Keys(keys) = &list.identity { &keys[..] } else { &[] };
            // Go leaves out a zero.
            let defaults = keys.iter().filter_map(|(name, default)| Some((name, default.as_ref()?)));
            let defaults =
                defaults.filter(|(_, default)| **default != "" && **default != 0 && **default != false);
            for element in elements {
                for (name, default) in defaults.clone() {
                    element
                        .as_object_mut()
                        .map(|members| members.entry(name).or_insert_with(|| default.clone()));
                }
                default_keys(value_type.element(), element);
            }
        }
        _ => {}
    }
}
