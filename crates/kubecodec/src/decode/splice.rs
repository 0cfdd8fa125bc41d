//! Puts what the server sets into the bytes of a decoded object, in place of converting it all again.

use serde_json::{Map, Value};

use super::go_types::Typed;
use crate::error::Result;
use crate::fieldset::Entry;
use crate::format::go::time::{self, Instant, Precision};
use crate::format::json::compact::{self, write_integer, write_string};
use crate::format::json::edit::{Editor, close};
use crate::format::json::tree;
use crate::format::protobuf::metadata::{CREATION_TIMESTAMP, GENERATION, MANAGED_FIELDS, METADATA};
use crate::format::protobuf::wire::{Fields, with_field, write_bytes_field, write_varint_field};

/// The texts with which ObjectMeta starts, in JSON and by their numbers alike.
const TEXTS: [&str; 6] = ["name", "generateName", "namespace", "selfLink", "uid", "resourceVersion"];

fn is_identity(name: &str) -> bool {
    TEXTS.contains(&name) || matches!(name, "generation" | "creationTimestamp")
}

/// Whether the two differ in nothing but managedFields and the identity, which is the metadata up to
/// `creationTimestamp`, and `value` has that as Go would write it.
pub(super) fn is_same(typed: &Typed, value: &Value) -> bool {
    let Some((members, metadata)) = value.as_object().zip(value["metadata"].as_object()) else {
        return false;
    };
    let has_same = |old: compact::Value<'_>, new: &Map<String, Value>, is_left_out: &dyn Fn(&str) -> bool| {
        let mut count = 0;
        let are_equal = old.members().filter(|member| !is_left_out(&member.key.text())).all(|member| {
            count += 1;
            new.get(&*member.key.text()).is_some_and(|new| tree::parses_as(member.value.bytes(), new))
        });
        are_equal && count == new.keys().filter(|name| !is_left_out(name)).count()
    };
    let old = compact::Value::new(&typed.json);
    write_identity(metadata, &mut Vec::new(), &mut Vec::new()).is_some()
        && has_same(old, members, &|name| name == "metadata")
        && old
            .get("metadata")
            .is_some_and(|old| has_same(old, metadata, &|name| is_identity(name) || name == "managedFields"))
}

/// `typed` with the identity of `value`, and without managedFields. `None` if Go would write that otherwise.
pub(super) fn with_identity(typed: &Typed, value: &Value) -> Option<Typed> {
    let mut json = Vec::with_capacity(typed.json.len() + 128);
    let mut identity = Vec::new();
    json.push(b'{');
    for member in compact::Value::new(&typed.json).members() {
        if member.key.is("metadata") {
            json.extend_from_slice(br#""metadata":{"#);
            write_identity(value["metadata"].as_object()?, &mut json, &mut identity)?;
            for other in member.value.members() {
                if !is_identity(&other.key.text()) && !other.key.is("managedFields") {
                    json.extend_from_slice(other.text);
                    json.push(b',');
                }
            }
            close(&mut json, b'}');
        } else {
            json.extend_from_slice(member.text);
        }
        json.push(b',');
    }
    close(&mut json, b'}');

    let protobuf = with_field(typed.protobuf.as_ref()?, METADATA, |old| {
        for field in Fields::new(old) {
            let field = field?;
            if field.number > CREATION_TIMESTAMP && field.number != MANAGED_FIELDS {
                identity.extend_from_slice(&old[field.start..field.end]);
            }
        }
        Ok(identity)
    });
    Some(Typed { json: json.into(), protobuf: Some(protobuf.ok()?.into()) })
}

/// `None` for a value that Go would refuse or write otherwise.
fn write_identity(metadata: &Map<String, Value>, json: &mut Vec<u8>, protobuf: &mut Vec<u8>) -> Option<()> {
    for (name, number) in TEXTS.into_iter().zip(1..) {
        let text = match metadata.get(name) {
            Some(text) => text.as_str().filter(|text| !text.is_empty())?,
            None => "",
        };
        write_bytes_field(protobuf, number, text.as_bytes());
        if !text.is_empty() {
            write_text_member(name, text, json);
        }
    }

    let generation = match metadata.get("generation") {
        Some(generation) => generation.as_i64().filter(|&generation| generation != 0)?,
        None => 0,
    };
    write_varint_field(protobuf, GENERATION, generation as u64);
    if generation != 0 {
        json.extend_from_slice(br#""generation":"#);
        write_integer(json, generation);
        json.push(b',');
    }

    let created = metadata.get("creationTimestamp")?.as_str()?;
    let seconds = time::parse(created.as_bytes(), Precision::Seconds)?.seconds;
    if seconds == Instant::ZERO.seconds || time::format(seconds) != created {
        return None;
    }
    write_time(protobuf, CREATION_TIMESTAMP, seconds);
    write_text_member("creationTimestamp", created, json);
    Some(())
}

/// `typed` with these entries as its managedFields, which are the last field of ObjectMeta.
pub(super) fn with_entries(typed: &Typed, entries: &[&Entry]) -> Result<Typed> {
    let (mut listed, mut messages) = (vec![b'['], Vec::new());
    for entry in entries {
        let fields = entry.fields.to_json();
        entry.write_json(&fields, &mut listed);
        listed.push(b',');
        write_bytes_field(&mut messages, MANAGED_FIELDS, &entry_message(entry, &fields));
    }
    close(&mut listed, b']');

    let mut json = Vec::with_capacity(typed.json.len() + listed.len() + 32);
    json.extend_from_slice(&typed.json);
    let metadata = Editor::new(&mut json).enter("metadata", |_| false)?;
    match entries {
        [] => metadata.remove("managedFields"),
        _ => metadata.set("managedFields", &listed, |_| false),
    }
    let replace_entries = |old: &[u8]| {
        let first_entry = Fields::new(old).flatten().find(|field| field.number == MANAGED_FIELDS);
        Ok([&old[..first_entry.map_or(old.len(), |field| field.start)], &messages].concat())
    };
    let protobuf = typed.protobuf.as_ref().map(|message| with_field(message, METADATA, replace_entries));
    Ok(Typed { json: json.into_boxed_slice().into(), protobuf: protobuf.transpose()?.map(Into::into) })
}

/// A ManagedFieldsEntry.
fn entry_message(entry: &Entry, fields: &str) -> Vec<u8> {
    let mut message = Vec::with_capacity(fields.len() + 128);
    write_bytes_field(&mut message, 1, entry.manager.as_bytes());
    write_bytes_field(&mut message, 2, entry.operation.name().as_bytes());
    write_bytes_field(&mut message, 3, entry.api_version.as_bytes());
    if let Some(seconds) = entry.time {
        write_time(&mut message, 4, seconds);
    }
    write_bytes_field(&mut message, 6, b"FieldsV1");
    let mut raw = Vec::with_capacity(fields.len() + 8);
    write_bytes_field(&mut raw, 1, fields.as_bytes());
    write_bytes_field(&mut message, 7, &raw);
    write_bytes_field(&mut message, 8, entry.subresource.as_bytes());
    message
}

fn write_time(out: &mut Vec<u8>, number: u32, seconds: i64) {
    let mut time = Vec::new();
    write_varint_field(&mut time, 1, seconds as u64);
    write_varint_field(&mut time, 2, 0);
    write_bytes_field(out, number, &time);
}

fn write_text_member(name: &str, text: &str, json: &mut Vec<u8>) {
    write_string(json, name.as_bytes());
    json.push(b':');
    write_string(json, text.as_bytes());
    json.push(b',');
}

#[cfg(test)]
mod tests {
    use kubecodec_schema::Schema;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::codec::Codec;
    use crate::decode::Decoder;
    use crate::fieldset::{FieldSet, Operation, Path};
    use crate::object::TypeMeta;
    use crate::testing::seeded;

    const TIME: &str = "2026-01-02T03:04:05Z";

    fn converted(release: &str, json: &[u8]) -> Typed {
        let codec = Codec::new().with_schema(Schema::release(release.parse().unwrap()));
        let decoder = Decoder::new(codec, TypeMeta::new("apps/v1", "Deployment"));
        decoder.through_go_types(decoder.message.unwrap(), json, &mut Vec::new()).unwrap()
    }

    fn deployment(release: &str) -> Typed {
        let metadata = json!({"name": "web", "labels": {"a": "<"}, "managedFields": [{"manager": "old"}]});
        converted(release, &tree::to_vec(&json!({"metadata": metadata, "spec": {"replicas": 2}})))
    }

    fn any_entry() -> impl Strategy<Value = Entry> {
        let text = "[a-c<&\"é\u{2028}]{0,3}";
        let time = prop::option::of(0..1_i64 << 32);
        (text, any::<bool>(), time, prop::collection::vec::<&str>(text, 0..3), text).prop_map(
            |(manager, is_apply, time, names, subresource)| Entry {
                manager,
                operation: if is_apply { Operation::Apply } else { Operation::Update },
                api_version: "apps/v1".into(),
                time,
                fields: names
                    .iter()
                    .map(|name: &String| Path::new().field("spec").field(name))
                    .collect::<FieldSet>(),
                subresource,
            },
        )
    }

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn a_splice_gives_the_bytes_of_a_conversion(
            release in prop::sample::select(&["1.33", "1.34"][..]),
            changes in prop::collection::vec(
                (
                    prop::sample::select(
                        [&TEXTS[..], &["generation", "creationTimestamp", "labels", "finalizers"]].concat()
                    ),
                    prop::sample::select(vec![
                        json!("a<b"), json!("x"), json!(""), json!(null), json!(0), json!(-7), json!({}),
                        json!("2026-01-02T03:04:05.5Z"), json!("0001-01-01T00:00:00Z"), json!(TIME),
                    ]),
                ),
                0..3,
            ),
            replicas in 2..4_i64,
            entries in prop::collection::vec(any_entry(), 0..3),
        ) {
            let typed = deployment(release);
            let mut value = tree::parse(&typed.json).unwrap();
            value["metadata"].as_object_mut().unwrap().remove("managedFields");
            value["metadata"]["creationTimestamp"] = TIME.into();
            value["spec"]["replicas"] = json!(replicas);
            for (name, change) in &changes {
                value["metadata"][name] = change.clone();
            }
            let Some(spliced) = with_identity(&typed, &value).filter(|_| is_same(&typed, &value)) else {
                prop_assert!(replicas != 2 || !changes.is_empty());
                return Ok(());
            };
            prop_assert!(tree::parses_as(&spliced.json, &value));

            let entries = Vec::from_iter(&entries);
            let spliced = with_entries(&spliced, &entries).unwrap();
            // Go stores FieldsV1 as its writer escapes it, and escapes more on the way to JSON.
            let mut whole = tree::to_vec(&value);
            let mut listed = vec![b'['];
            for entry in entries {
                let mut json = Vec::new();
                entry.write_json("{}", &mut json);
                let mut json = tree::to_vec(&tree::parse(&json).unwrap());
                Editor::new(&mut json).set("fieldsV1", entry.fields.to_json().as_bytes(), |_| false);
                listed.extend([&json[..], b","].concat());
            }
            close(&mut listed, b']');
            Editor::new(&mut whole).enter("metadata", |_| false).unwrap().set("managedFields", &listed, |_| false);
            let plain = converted(release, &whole);
            prop_assert_eq!((spliced.json, spliced.protobuf), (plain.json, plain.protobuf));
        }
    }
}
