//! Decoding into the tree that a write changes, and making the bytes that are stored of it.

use std::sync::Arc;

use bytes::Bytes;
use kubecodec_negotiation::{Format, Representation};
use kubecodec_schema::MessageId;
use serde_json::{Value, json};

use super::go_types::Typed;
use super::{Checked, Decoder, Warnings, erases_managed_fields, managed_fields_in, splice};
use crate::error::{Error, ErrorKind, Result};
use crate::fieldset::Entry;
use crate::fieldset::rules::{Form, Rules, Type};
use crate::format::json::{self, Indexed, compact, tree};
use crate::format::scratch;
use crate::object::{Content, Object};
use crate::structural::Structural;

/// The managedFields of an object that has none.
pub(crate) const NO_ENTRIES: &[u8] = b"null";

/// An object that a write is working on.
#[derive(Clone)]
pub(crate) struct Tree {
    pub value: Value,
    /// What it last was in Go's types. While the value stays so, it need not be converted again.
    typed: Option<Typed>,
    /// Set while nothing but its identity can have changed since it was found to be so.
    is_settled: bool,
}

/// One object, held in both forms.
pub(crate) struct Encoded {
    pub json: Object,
    /// Only of a Go type.
    pub protobuf: Option<Object>,
}

impl From<Value> for Tree {
    fn from(value: Value) -> Self {
        Self { value, typed: None, is_settled: false }
    }
}

/// Where a method takes `unknown`, it adds the paths of the fields that it drops.
impl Decoder {
    pub(crate) fn with_structural(self, structural: Option<Arc<Structural>>) -> Self {
        Self { structural, ..self }
    }

    /// The message, if objects pass through Go's types. A structural schema goes before it.
    pub(crate) fn go_type(&self) -> Option<MessageId> {
        self.message.filter(|&id| self.structural.is_none() && self.codec.schema[id].has_object_meta())
    }

    /// The object of a create or an update without its managedFields, and their JSON.
    pub(crate) fn body(&self, body: &Object, faults: &mut Warnings) -> Result<(Tree, Bytes)> {
        let Checked { sent, typed, .. } = self.check(body, faults)?;
        let Some((message, typed)) = self.go_type().zip(typed) else {
            let mut unknown = Vec::new();
            let decoded = self.decode_with_entries(tree::parse(&sent)?, &mut unknown)?;
            unknown.iter().for_each(|path| faults.push_field("unknown", path));
            return Ok(decoded);
        };
        let (mut value, mut entries) = split(&typed.json)?;
        if sent != typed.json {
            restore_empty(self.root(message), &mut value, compact::Value::new(&sent), false);
            if erases_managed_fields(&sent) {
                entries = Bytes::from_static(b"[]");
            }
        }
        Ok((Tree { value, typed: Some(typed), is_settled: false }, entries))
    }

    /// A stored object as it is without its managedFields, and their JSON. It gets the type that it lacks.
    pub(crate) fn stored(&self, object: &Object, unknown: &mut Vec<String>) -> Result<(Value, Bytes)> {
        let json = match object.content() {
            Content::Protobuf { .. } => self.json_of_stored(object, unknown)?,
            _ => object.bytes().clone(),
        };
        let (mut value, entries) = split(&json)?;
        let type_meta = object.type_meta().or(&self.type_meta);
        value["apiVersion"] = type_meta.api_version().into();
        value["kind"] = type_meta.kind().into();
        Ok((value, entries))
    }

    /// Takes the JSON that readers have left in the cache, if they have.
    fn json_of_stored(&self, object: &Object, unknown: &mut Vec<String>) -> Result<Bytes> {
        let strict = self.codec.clone().with_drop_unknown_fields(false);
        match strict.encoder(Representation::new(Format::Json)).shared_json(object) {
            Err(error) if error.kind() == ErrorKind::UnknownField => {
                let message = self.codec.message(&object.type_meta().or(&self.type_meta))?;
                self.json_of_protobuf(message, object.bytes(), unknown)
            }
            json => json,
        }
    }

    /// As [`decode`](Self::decode), and takes the managedFields out as JSON.
    pub(crate) fn decode_with_entries(
        &self,
        value: Value,
        unknown: &mut Vec<String>,
    ) -> Result<(Tree, Bytes)> {
        let is_erased = value["metadata"]["managedFields"].as_array().is_some_and(Vec::is_empty);
        let mut decoded = self.decode(value, unknown)?;
        let metadata = decoded.value.get_mut("metadata").and_then(Value::as_object_mut);
        let entries = match metadata.and_then(|metadata| metadata.remove("managedFields")) {
            Some(entries) => tree::to_vec(&entries).into(),
            None if is_erased && self.go_type().is_some() => Bytes::from_static(b"[]"),
            None => NO_ENTRIES.into(),
        };
        Ok((decoded, entries))
    }

    /// Checks the types that a decoder checks, and drops unknown fields.
    pub(crate) fn decode(&self, value: Value, unknown: &mut Vec<String>) -> Result<Tree> {
        let mut decoded = self.decode_types(value, unknown)?;
        if let Some(structural) = &self.structural {
            unknown.extend(structural.prune(&mut decoded.value)?);
        }
        Ok(decoded)
    }

    /// The part of decoding that an apply gets too. Of a custom kind, only the metadata has a Go type.
    pub(crate) fn decode_types(&self, mut value: Value, unknown: &mut Vec<String>) -> Result<Tree> {
        if !value.is_object() {
            return Err(tree::kind(&value).instead_of("an object"));
        }
        if let Some(message) = self.go_type() {
            let sent = tree::to_vec(&value);
            let typed = self.through_go_types(message, &sent, unknown).map_err(Error::without_offset)?;
            if !tree::parses_as(&typed.json, &value) {
                value = tree::parse(&typed.json)?;
                restore_empty(self.root(message), &mut value, compact::Value::new(&sent), false);
            }
            return Ok(Tree { value, typed: Some(typed), is_settled: false });
        }
        if let Some(metadata) = value.get_mut("metadata") {
            let sent = if metadata.is_null() { b"{}".into() } else { tree::to_vec(metadata) };
            *metadata = tree::parse(&self.typed_metadata(&sent, unknown)?)?;
        }
        value["apiVersion"] = self.type_meta.api_version().into();
        value["kind"] = self.type_meta.kind().into();
        Ok(value.into())
    }

    /// What would be read back if the object were stored now. Protobuf has no empty list.
    pub(crate) fn as_stored(&self, object: Tree, unknown: &mut Vec<String>) -> Result<Tree> {
        let Some(message) = self.go_type() else { return self.decode(object.value, unknown) };
        if object.is_settled
            || object.typed.as_ref().is_some_and(|typed| splice::is_same(typed, &object.value))
        {
            return Ok(Tree { is_settled: true, ..object });
        }
        let typed = self.converted(message, &object.value, unknown)?;
        let is_unchanged = tree::parses_as(&typed.json, &object.value);
        let value = if is_unchanged { object.value } else { tree::parse(&typed.json)? };
        Ok(Tree { value, typed: Some(typed), is_settled: true })
    }

    /// The object with these entries, with kube-apiserver's bytes.
    pub(crate) fn encode(&self, object: Tree, entries: &[&Entry]) -> Result<Encoded> {
        let (json, protobuf) = match self.go_type() {
            Some(message) => {
                let typed = match object.spliced() {
                    Some(typed) => typed,
                    None => self.converted(message, &object.value, &mut Vec::new())?,
                };
                let Typed { json, protobuf } = splice::with_entries(&typed, entries)?;
                (json, protobuf)
            }
            None => {
                let mut value = object.value;
                if !entries.is_empty() {
                    value["metadata"]["managedFields"] = tree::parse(&Entry::all_to_json(entries))?;
                }
                (tree::to_vec(&value).into_boxed_slice().into(), None)
            }
        };
        self.codec.limits.check_object_size(json.len())?;
        // What is stored must be readable by the next write, managedFields included.
        let limits = self.codec.limits.with_nesting(tree::MAX_DEPTH);
        let (json, _) = Indexed::read(&json, 0, &limits).map_err(|_| tree::too_deep())?;
        let protobuf = protobuf.map(|message| Object::from_message(message, self.type_meta.clone(), 0));
        Ok(Encoded { json: Object::from_indexed(json, &self.type_meta)?, protobuf: protobuf.transpose()? })
    }

    /// A custom resource without the fields that its schema lacks, and with its defaults.
    pub(super) fn pruned_and_defaulted(
        &self,
        object: &Object,
        schema: &Structural,
        faults: &mut Warnings,
    ) -> Result<Object> {
        let mut value = tree::parse(object.bytes())?;
        schema.prune(&mut value)?.iter().for_each(|path| faults.push_field("unknown", path));
        schema.apply_defaults(&mut value, &self.codec.limits)?;
        let json = tree::to_vec(&value);
        self.codec.limits.check_object_size(json.len())?;
        Object::from_compact(json.into_boxed_slice(), object.type_meta())
    }

    /// What a create starts from, which has Go's zero values.
    pub(crate) fn empty(&self) -> Result<Value> {
        let empty = json!({"apiVersion": self.type_meta.api_version(), "kind": self.type_meta.kind()});
        Ok(self.decode(empty, &mut Vec::new())?.value)
    }

    fn converted(&self, message: MessageId, value: &Value, unknown: &mut Vec<String>) -> Result<Typed> {
        self.through_go_types(message, &tree::to_vec(value), unknown).map_err(Error::without_offset)
    }

    fn root(&self, message: MessageId) -> Type<'_> {
        Rules::of_message(&self.codec.schema, message).root()
    }
}

impl Tree {
    /// For whoever changes more than its identity, once it has been made [as stored](Decoder::as_stored).
    pub(crate) fn unsettle(&mut self) {
        self.is_settled = false;
    }

    /// The value in Go's types, if it has changed no more than a splice can follow.
    fn spliced(&self) -> Option<Typed> {
        let typed =
            self.typed.as_ref().filter(|typed| self.is_settled || splice::is_same(typed, &self.value))?;
        splice::with_identity(typed, &self.value)
    }
}

/// The tree without managedFields, and their JSON.
fn split(json: &Bytes) -> Result<(Value, Bytes)> {
    let Indexed { bytes, index } = Indexed::from_compact(json.clone());
    let value = scratch::with(|rest| {
        json::write_except(&bytes, 0, [index.managed_fields.ranges(), &[]], rest);
        tree::parse(rest)
    })?;
    let entries = managed_fields_in(&bytes).map(|entries| bytes.slice_ref(entries.bytes()));
    Ok((value, entries.unwrap_or(NO_ENTRIES.into())))
}

/// Go's types tell an empty list or map from a missing one, which protobuf cannot. Upstream compares the
/// structs of an atomic value as Go values, so there `omitempty` hides nothing.
fn restore_empty(value_type: Type<'_>, decoded: &mut Value, sent: compact::Value<'_>, is_in_atomic: bool) {
    let empty = |sent: compact::Value<'_>| match sent.bytes() {
        b"[]" => Some(json!([])),
        b"{}" => Some(json!({})),
        _ => None,
    };
    match (value_type.form_of(decoded), decoded) {
        (_, decoded @ Value::Null) => *decoded = empty(sent).unwrap_or_default(),
        (Form::List(list), Value::Array(decoded)) => {
            for (decoded, sent) in decoded.iter_mut().zip(sent.elements()) {
                restore_empty(value_type.element(), decoded, sent, is_in_atomic || list.is_atomic());
            }
        }
        (Form::Map(map), Value::Object(decoded)) => {
            let is_in_atomic = is_in_atomic || map.is_atomic;
            for member in sent.members() {
                let name = member.key.text();
                if let Some(decoded) = decoded.get_mut(&*name) {
                    restore_empty(value_type.member_or_atomic(&name), decoded, member.value, is_in_atomic);
                } else if is_in_atomic
                    && value_type.declares(&name)
                    && let Some(empty) = empty(member.value)
                {
                    decoded.insert(name.into_owned(), empty);
                }
            }
        }
        _ => {}
    }
}
