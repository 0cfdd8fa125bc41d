//! Brings the bytes of a decoded object up to date with its tree, by converting only the fields that differ.

use std::ops::Range;

use kubecodec_schema::{Field, Layout, MessageId, Schema, ValueType};
use serde_json::Value;

use super::Decoder;
use super::go_types::Typed;
use crate::error::Result;
use crate::format::json::compact::{self, write_string};
use crate::format::json::tree::{self, Change};
use crate::format::protobuf::wire::{self, content_of, fields_numbered, replace_fields, write_bytes_field};
use crate::format::transcode::{Transcoder, Unknown};
use crate::limits::Limits;

/// A struct that cannot be spliced is converted with the one around it, which may be so too. This bounds how
/// often that can happen to one field.
const MAX_LEVELS: usize = 16;

/// An object in Go's types.
pub(super) struct Converted {
    pub typed: Typed,
    /// Whether Go's types have left the tree as it is.
    pub is_exact: bool,
}

struct Splicer<'a> {
    schema: &'a Schema,
    limits: Limits,
    /// What replaces each range of the JSON, in order, and whether that is what the tree has there.
    edits: Vec<(Range<usize>, Vec<u8>, bool)>,
    /// The bytes of JSON that have been made.
    written: usize,
}

impl Decoder {
    /// What converting all of `value` would give, where `base` has it already but for the members of its root that are
    /// `compared`. `None` leaves it to that conversion, as every fault and every unknown field does.
    pub(super) fn spliced(
        &self,
        message: MessageId,
        base: &Typed,
        value: &Value,
        compared: impl Fn(&str) -> bool,
    ) -> Option<Converted> {
        let protobuf = base.protobuf.as_ref()?;
        let changes = tree::changes(&base.json, value, compared)?;
        if changes.is_empty() {
            return Some(Converted { typed: base.clone(), is_exact: true });
        }
        let Transcoder { schema, limits, .. } = self.transcoder(Unknown::Refuse);
        let mut splicer = Splicer { schema, limits, edits: Vec::new(), written: 0 };
        let protobuf = splicer.message(message, protobuf, &changes, 0).ok()??;
        let (mut json, mut copied) = (Vec::with_capacity(base.json.len() + 64), 0);
        for (range, replacement, _) in &splicer.edits {
            json.extend_from_slice(&base.json[copied..range.start]);
            json.extend_from_slice(replacement);
            copied = range.end;
        }
        json.extend_from_slice(&base.json[copied..]);
        self.codec.limits.check_object_size(json.len()).ok()?;
        Some(Converted {
            typed: Typed { json: json.into(), protobuf: Some(protobuf.into()) },
            is_exact: splicer.edits.iter().all(|&(.., is_exact)| is_exact),
        })
    }
}

/// Each method gives protobuf, or `None` if the struct gains or loses a member and so must be converted as a whole.
/// `level` is the number of containers around the struct.
impl Splicer<'_> {
    fn message(
        &mut self,
        id: MessageId,
        protobuf: &[u8],
        changes: &[Change<'_>],
        level: usize,
    ) -> Result<Option<Vec<u8>>> {
        let message = &self.schema[id];
        if message.is_union() || level > MAX_LEVELS {
            return Ok(None);
        }
        let (mut spliced, first_edit) = (None::<Vec<u8>>, self.edits.len());
        for change in changes {
            let protobuf = spliced.as_deref().unwrap_or(protobuf);
            // The members of an inlined message are not found, and are converted with their struct.
            let field = message.field_named(change.name).filter(|field| field.layout() != Layout::Inline);
            let replaced = match field {
                Some(field) => self.field(id, field, protobuf, change, level)?,
                None => None,
            };
            let Some((field, replaced)) = field.zip(replaced) else {
                self.edits.truncate(first_edit);
                return Ok(None);
            };
            spliced = Some(replace_fields(protobuf, field.number(), &replaced)?);
        }
        Ok(spliced)
    }

    fn field(
        &mut self,
        owner: MessageId,
        field: &Field,
        protobuf: &[u8],
        change: &Change<'_>,
        level: usize,
    ) -> Result<Option<Vec<u8>>> {
        let inner = match field.value_type() {
            ValueType::Message(inner) if field.layout() != Layout::Map && !change.within.is_empty() => inner,
            _ => return self.convert(owner, field, change, false, level),
        };
        let old = fields_numbered(protobuf, field.number())?;
        if field.layout() == Layout::Repeated {
            return self.elements(owner, field, inner, &old, &change.within, level);
        }
        let Some(content) = self.message(inner, &content_of(&old)?, &change.within, level + 1)? else {
            return self.convert(owner, field, change, false, level);
        };
        let mut replaced = Vec::with_capacity(content.len() + 8);
        write_bytes_field(&mut replaced, field.number(), &content);
        Ok(Some(replaced))
    }

    fn elements(
        &mut self,
        owner: MessageId,
        field: &Field,
        inner: MessageId,
        old: &[wire::Field<'_>],
        changes: &[Change<'_>],
        level: usize,
    ) -> Result<Option<Vec<u8>>> {
        let (mut replaced, mut changes) = (Vec::new(), changes.iter().peekable());
        for (index, element) in old.iter().enumerate() {
            let Some(change) = changes.next_if(|change| change.index == index) else {
                write_bytes_field(&mut replaced, field.number(), element.bytes()?);
                continue;
            };
            if let Some(content) = self.message(inner, element.bytes()?, &change.within, level + 2)? {
                write_bytes_field(&mut replaced, field.number(), &content);
            } else if let Some(converted) = self.convert(owner, field, change, true, level)? {
                replaced.extend(converted);
            } else {
                return Ok(None);
            }
        }
        Ok(changes.next().is_none().then_some(replaced))
    }

    /// Converts a struct that has only this member, or only this element of it.
    fn convert(
        &mut self,
        owner: MessageId,
        field: &Field,
        change: &Change<'_>,
        is_element: bool,
        level: usize,
    ) -> Result<Option<Vec<u8>>> {
        let mut json = vec![b'{'];
        write_string(&mut json, field.name().as_bytes());
        json.extend_from_slice(if is_element { b":[" } else { b":" });
        tree::write(change.value, &mut json);
        json.extend_from_slice(if is_element { b"]}" } else { b"}" });

        let limits = self.limits.with_nesting(self.limits.nesting().saturating_sub(level));
        let mut transcoder = Transcoder { schema: self.schema, unknown: Unknown::Refuse, limits };
        let mut protobuf = Vec::with_capacity(json.len() + 256);
        transcoder.to_protobuf(owner, &json, &mut protobuf)?;
        json.clear();
        transcoder.to_json(owner, &protobuf, &mut json)?;

        let member = compact::Value::new(&json).get(field.name());
        let typed = if is_element { member.and_then(|list| list.elements().next()) } else { member };
        let Some(typed) = typed.map(compact::Value::bytes) else { return Ok(None) };
        // Zero values can make each of many small elements hundreds of times as large.
        self.written += typed.len();
        limits.check_object_size(self.written)?;
        self.edits.push((change.range.clone(), typed.to_vec(), tree::parses_as(typed, change.value)));
        let fields = fields_numbered(&protobuf, field.number())?;
        Ok(Some(fields.iter().map(|field| &protobuf[field.start..field.end]).collect::<Vec<_>>().concat()))
    }
}

#[cfg(test)]
mod tests {
    use kubecodec_schema::Release;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::codec::Codec;
    use crate::object::TypeMeta;
    use crate::testing::seeded;

    fn stateful_set() -> Value {
        let probe = json!({"httpGet": {"path": "/a&b", "port": "http"}, "periodSeconds": 3});
        let container = |name: &str| {
            json!({
                "name": name, "image": "shop:1", "args": ["-v", "-w"], "stdin": true, "readinessProbe": probe,
                "ports": [{"containerPort": 80}, {"containerPort": 53, "protocol": "UDP"}],
                "resources": {"limits": {"cpu": "1", "memory": "1Gi"}},
            })
        };
        let volumes = json!([{"name": "a", "emptyDir": {"sizeLimit": "1Mi"}}, {"name": "b", "secret": {}}]);
        json!({
            "metadata": {"name": "web", "labels": {"a": "<"}, "creationTimestamp": "2026-01-02T03:04:05Z"},
            "spec": {
                "replicas": 2,
                "template": {"spec": {"containers": [container("a"), container("b")], "volumes": volumes}},
                "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": {"volumeName": "v"}}],
            },
            "status": {"replicas": 1, "conditions": [{"type": "Ready", "status": "True"}]},
        })
    }

    fn pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(name, member)| pointers(member, format!("{pointer}/{name}"), all));
            }
            Value::Array(elements) => {
                (0..)
                    .zip(elements)
                    .for_each(|(at, element)| pointers(element, format!("{pointer}/{at}"), all));
            }
            _ => {}
        }
        all.push(pointer);
    }

    fn edit(value: &mut Value, way: usize) {
        match (value, way) {
            (value, 0) => *value = Value::Null,
            (value, 1) => *value = json!("x"),
            (Value::String(text), _) => {
                *text = ["", "1000m", "2026-01-02T03:04:05.5Z", "7", &"é<".repeat(90), "b"][way - 2].into();
            }
            (Value::Number(number), _) => *number = [0, -7, 1 << 40, 300, 5, 1_i64][way - 2].into(),
            (Value::Bool(flag), _) => *flag = !*flag,
            (Value::Array(elements), 2) => elements.clear(),
            (Value::Array(elements), 3) => elements.push(json!({})),
            (Value::Array(elements), 4) => _ = elements.pop(),
            (Value::Array(elements), _) => elements.reverse(),
            (Value::Object(members), 2) => members.clear(),
            (Value::Object(members), 3 | 4) => _ = members.insert("name".into(), json!("new")),
            (Value::Object(members), _) => members.retain(|name, _| name.len() % 3 != way % 3),
            (value, _) => *value = json!({}),
        }
    }

    #[test]
    fn a_splice_gives_the_bytes_of_a_conversion() {
        check_splices(Schema::builtin(), 3000);
        Release::all().for_each(|release| check_splices(Schema::release(release), 1000));
    }

    fn check_splices(schema: Schema, cases: u32) {
        let decoder = Decoder::new(Codec::new().with_schema(schema), TypeMeta::new("apps/v1", "StatefulSet"));
        let message = decoder.message.unwrap();
        let convert = |value: &Value| {
            let mut unknown = Vec::new();
            let typed = decoder.through_go_types(message, &tree::to_vec(value), &mut unknown);
            typed.ok().map(|(typed, _)| typed).filter(|_| unknown.is_empty())
        };
        let base = convert(&stateful_set()).unwrap();
        let (original, mut places) = (tree::parse(&base.json).unwrap(), Vec::new());
        pointers(&original, String::new(), &mut places);
        let edits = prop::collection::vec((prop::sample::select(places), 0..8_usize), 0..4);
        proptest!(seeded(cases), |(edits in edits)| {
            let mut value = original.clone();
            for (place, way) in &edits {
                value.pointer_mut(place).into_iter().for_each(|part| edit(part, *way));
            }
            match (decoder.spliced(message, &base, &value, |_| true), convert(&value)) {
                (Some(Converted { typed, is_exact }), Some(plain)) => {
                    prop_assert_eq!(is_exact, tree::parse(&plain.json).unwrap() == value);
                    prop_assert_eq!((typed.json, typed.protobuf), (plain.json, plain.protobuf));
                }
                (Some(_), None) => prop_assert!(false, "{} has a fault that the splice missed", value),
                (None, Some(_)) => {
                    let is_of_root = |place: &str| matches!(place, "" | "/kind" | "/apiVersion");
                    prop_assert!(edits.iter().any(|(place, _)| is_of_root(place)), "declined {}", value);
                }
                (None, None) => {}
            }
        });
    }
}
