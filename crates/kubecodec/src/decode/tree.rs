//! Decoding into the tree that a write changes, and making the bytes that are stored of it.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use kubecodec_negotiation::{Format, Representation};
use kubecodec_schema::MessageId;
use memchr::memmem::Finder;
use serde_json::{Value, json};

use super::go_types::Typed;
use super::splice::Converted;
use super::{Checked, Decoder, Warnings, entries, erases_managed_fields};
use crate::error::{Error, ErrorKind, Result};
use crate::fieldset::Entry;
use crate::fieldset::rules::{Form, Rules, Type};
use crate::format::json::compact::{self, Kind};
use crate::format::json::{self, Indexed, tree};
use crate::format::scratch;
use crate::object::{Content, Object};
use crate::structural::Structural;

/// The managedFields of an object that has none.
pub(crate) const NO_ENTRIES: &[u8] = b"null";

/// An object that a write is working on.
#[derive(Clone)]
pub(crate) struct Tree {
    pub value: Value,
    /// What it last was in Go's types, or what it was made from. Only what differs from that is converted.
    base: Option<Typed>,
    /// Set while nothing but its metadata can differ from the base.
    is_settled: bool,
    /// Set while nothing that defaults depend on can have changed since they were filled in.
    pub is_defaulted: bool,
}

/// One object, held in both forms.
pub(crate) struct Encoded {
    pub json: Object,
    /// Only of a Go type.
    pub protobuf: Option<Object>,
    /// Only if it is known without reading them.
    pub read_back: Option<ReadBack>,
}

/// What reading the bytes of an object would give.
pub(crate) struct ReadBack {
    pub value: Value,
    /// Like the tree, it lacks the managedFields.
    pub base: Typed,
    pub managed_fields: Bytes,
}

impl From<Value> for Tree {
    fn from(value: Value) -> Self {
        Self::from_base(value, None)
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
            let decoded = self.decode_with_entries(tree::parse(&sent)?.into(), &mut unknown)?;
            unknown.iter().for_each(|path| faults.push_field("unknown", path));
            return Ok(decoded);
        };
        let (json, mut entries) = split(&typed.json);
        let (mut value, mut is_settled) = (tree::parse(&json)?, true);
        if sent != typed.json {
            is_settled = !restore_empty(self.root(message), &mut value, compact::Value::new(&sent), false);
            if entries == NO_ENTRIES && erases_managed_fields(&sent) {
                entries = Bytes::from_static(b"[]");
            }
        }
        Ok((Tree { is_settled, ..Tree::from_base(value, Some(Typed { json, ..typed })) }, entries))
    }

    /// A stored object as it is without its managedFields, and their JSON. It gets the type that it lacks.
    pub(crate) fn stored(&self, object: &Object, unknown: &mut Vec<String>) -> Result<(Tree, Bytes)> {
        let is_protobuf = matches!(object.content(), Content::Protobuf { .. });
        let whole = if is_protobuf { &self.json_of_stored(object, unknown)? } else { object.bytes() };
        let (json, entries) = split(whole);
        let mut value = tree::parse(&json)?;
        let type_meta = object.type_meta().or(&self.type_meta);
        value["apiVersion"] = type_meta.api_version().into();
        value["kind"] = type_meta.kind().into();
        let is_base = is_protobuf && unknown.is_empty() && type_meta == self.type_meta;
        let base = is_base.then(|| Typed { json, protobuf: Some(object.bytes().clone()) });
        Ok((Tree::from_base(value, base), entries))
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
        object: Tree,
        unknown: &mut Vec<String>,
    ) -> Result<(Tree, Bytes)> {
        let is_erased = object.value["metadata"]["managedFields"].as_array().is_some_and(Vec::is_empty);
        let mut decoded = self.decode(object, unknown)?;
        let metadata = decoded.value.get_mut("metadata").and_then(Value::as_object_mut);
        let entries = match metadata.and_then(|metadata| metadata.remove("managedFields")) {
            Some(entries) => tree::to_vec(&entries).into(),
            None if is_erased && self.go_type().is_some() => Bytes::from_static(b"[]"),
            None => NO_ENTRIES.into(),
        };
        Ok((decoded, entries))
    }

    /// Checks the types that a decoder checks, and drops unknown fields.
    pub(crate) fn decode(&self, object: impl Into<Tree>, unknown: &mut Vec<String>) -> Result<Tree> {
        let mut decoded = self.decode_types(object, unknown)?;
        if let Some(structural) = &self.structural {
            unknown.extend(structural.prune(&mut decoded.value)?);
        }
        Ok(decoded)
    }

    /// The part of decoding that an apply gets too. Of a custom kind, only the metadata has a Go type.
    pub(crate) fn decode_types(&self, object: impl Into<Tree>, unknown: &mut Vec<String>) -> Result<Tree> {
        let object = object.into();
        if !object.value.is_object() {
            return Err(tree::kind(&object.value).instead_of("an object"));
        }
        if let Some(message) = self.go_type() {
            let Converted { typed, is_exact } = self.converted(message, &object, unknown)?;
            let (mut value, mut is_settled) = (object.value, true);
            if !is_exact {
                let sent = tree::to_vec(&value);
                value = tree::parse(&typed.json)?;
                is_settled =
                    !restore_empty(self.root(message), &mut value, compact::Value::new(&sent), false);
            }
            return Ok(Tree { is_settled, ..Tree::from_base(value, Some(typed)) });
        }
        let mut value = object.value;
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
        let Converted { typed, is_exact } = self.converted(message, &object, unknown)?;
        let value = if is_exact { object.value } else { tree::parse(&typed.json)? };
        Ok(Tree { value, base: Some(typed), is_settled: true, is_defaulted: object.is_defaulted && is_exact })
    }

    /// The object with these entries, with kube-apiserver's bytes.
    pub(crate) fn encode(&self, object: Tree, owners: &[&Entry]) -> Result<Encoded> {
        let (json, protobuf, read_back) = match self.go_type() {
            Some(message) => {
                let Converted { typed, is_exact } = self.converted(message, &object, &mut Vec::new())?;
                let (Typed { json, protobuf }, managed_fields) = entries::in_typed(&typed, owners)?;
                // A hook may have put managedFields into the tree, and `owners` have replaced them.
                let is_exact = is_exact && object.value["metadata"].get("managedFields").is_none();
                (
                    json,
                    protobuf,
                    is_exact.then_some(ReadBack { value: object.value, base: typed, managed_fields }),
                )
            }
            None => {
                let json = scratch::collect(|json| {
                    tree::write(&object.value, json);
                    entries::in_sorted(json, owners)
                });
                (json?, None, None)
            }
        };
        self.codec.limits.check_object_size(json.len())?;
        // What is stored must be readable by the next write, managedFields included.
        let limits = self.codec.limits.with_nesting(tree::MAX_DEPTH);
        let (json, _) = Indexed::read(&json, 0, &limits).map_err(|_| tree::too_deep())?;
        let protobuf = protobuf.map(|message| Object::from_message(message, self.type_meta.clone(), 0));
        Ok(Encoded {
            json: Object::from_indexed(json, &self.type_meta)?,
            protobuf: protobuf.transpose()?,
            read_back,
        })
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

    fn converted(&self, message: MessageId, object: &Tree, unknown: &mut Vec<String>) -> Result<Converted> {
        let Tree { value, base, is_settled, .. } = object;
        let may_differ = |name: &str| !is_settled || name == "metadata";
        if let Some(spliced) = base.as_ref().and_then(|base| self.spliced(message, base, value, may_differ)) {
            return Ok(spliced);
        }
        let typed = self.through_go_types(message, &tree::to_vec(value), unknown);
        let (typed, _) = typed.map_err(Error::without_offset)?;
        Ok(Converted { is_exact: tree::parses_as(&typed.json, value), typed })
    }

    fn root(&self, message: MessageId) -> Type<'_> {
        Rules::of_message(&self.codec.schema, message).root()
    }
}

impl Tree {
    /// `base` is of the same kind and version, and the more alike the two are, the less there is to convert.
    pub(crate) fn from_base(value: Value, base: Option<Typed>) -> Self {
        Self { value, base, is_settled: false, is_defaulted: false }
    }

    pub(crate) fn into_parts(self) -> (Value, Option<Typed>) {
        (self.value, self.base)
    }

    /// For whoever changes more than the fields of its metadata that the server sets.
    pub(crate) fn unsettle(&mut self) {
        (self.is_settled, self.is_defaulted) = (false, false);
    }
}

/// The JSON without managedFields, and theirs.
fn split(json: &Bytes) -> (Bytes, Bytes) {
    let Indexed { bytes, index } = Indexed::from_compact(json.clone());
    let cuts = index.managed_fields.ranges();
    let Some(last) = cuts.last() else { return (bytes, NO_ENTRIES.into()) };
    let mut rest = Vec::with_capacity(bytes.len() - last.len());
    json::write_except(&bytes, 0, [cuts, &[]], &mut rest);
    let metadata = index.metadata.map(|range| compact::Value::new(&bytes[range]));
    let entries = metadata.and_then(|metadata| metadata.get("managedFields"));
    (rest.into(), entries.map_or(NO_ENTRIES.into(), |entries| bytes.slice_ref(entries.bytes())))
}

/// Go's types tell an empty list or map from a missing one, which protobuf cannot. Upstream compares the
/// structs of an atomic value as Go values, so there `omitempty` hides nothing. Tells whether it restored any.
fn restore_empty(
    value_type: Type<'_>,
    decoded: &mut Value,
    sent: compact::Value<'_>,
    is_in_atomic: bool,
) -> bool {
    let empty = |sent: compact::Value<'_>| match sent.bytes() {
        b"[]" => Some(json!([])),
        b"{}" => Some(json!({})),
        _ => None,
    };
    let mut has_restored = false;
    match (value_type.form_of(decoded), decoded) {
        (_, decoded @ Value::Null) => {
            *decoded = empty(sent).unwrap_or_default();
            has_restored = !decoded.is_null();
        }
        (Form::List(list), Value::Array(decoded)) => {
            for (decoded, sent) in
                decoded.iter_mut().zip(sent.elements()).filter(|(_, sent)| may_have_empty(*sent))
            {
                has_restored |=
                    restore_empty(value_type.element(), decoded, sent, is_in_atomic || list.is_atomic());
            }
        }
        (Form::Map(map), Value::Object(decoded)) => {
            let is_in_atomic = is_in_atomic || map.is_atomic;
            for member in sent.members().filter(|member| may_have_empty(member.value)) {
                let name = member.key.text();
                if let Some(decoded) = decoded.get_mut(&*name) {
                    has_restored |= restore_empty(
                        value_type.member_or_atomic(&name),
                        decoded,
                        member.value,
                        is_in_atomic,
                    );
                } else if is_in_atomic
                    && value_type.declares(&name)
                    && let Some(empty) = empty(member.value)
                {
                    decoded.insert(name.into_owned(), empty);
                    has_restored = true;
                }
            }
        }
        _ => {}
    }
    has_restored
}

fn may_have_empty(sent: compact::Value<'_>) -> bool {
    static EMPTY: LazyLock<[Finder<'_>; 2]> = LazyLock::new(|| [b"{}", b"[]"].map(Finder::new));
    matches!(sent.kind(), Kind::Object | Kind::Array)
        && EMPTY.iter().any(|empty| empty.find(sent.bytes()).is_some())
}
