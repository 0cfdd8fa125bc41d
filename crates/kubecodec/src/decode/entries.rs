//! Puts managedFields into the bytes of a decoded object.

use bytes::Bytes;

use super::NO_ENTRIES;
use super::go_types::Typed;
use crate::error::Result;
use crate::fieldset::Entry;
use crate::fieldset::entry::KeyOrder;
use crate::format::json::edit::Editor;
use crate::format::protobuf::metadata::{MANAGED_FIELDS, METADATA};
use crate::format::protobuf::wire::{replace_fields, with_field, write_bytes_field, write_varint_field};

const NAME: &str = "managedFields";

/// `typed` with these entries as its managedFields, which are the last field of ObjectMeta. Also gives their JSON.
pub(super) fn in_typed(typed: &Typed, entries: &[&Entry]) -> Result<(Typed, Bytes)> {
    let listed = Entry::all_to_json(entries, KeyOrder::Struct);
    let mut json = Vec::with_capacity(typed.json.len() + listed.len() + 32);
    json.extend_from_slice(&typed.json);
    let metadata = Editor::new(&mut json).enter("metadata", |_| false)?;
    match entries {
        [] => metadata.remove(NAME),
        _ => metadata.set(NAME, &listed, |_| false),
    }
    let mut messages = Vec::with_capacity(listed.len());
    entries.iter().for_each(|entry| write_bytes_field(&mut messages, MANAGED_FIELDS, &entry_message(entry)));
    let replace = |metadata: &[u8]| replace_fields(metadata, MANAGED_FIELDS, &messages);
    let protobuf = typed.protobuf.as_ref().map(|message| with_field(message, METADATA, replace));
    let whole =
        Typed { json: json.into_boxed_slice().into(), protobuf: protobuf.transpose()?.map(Into::into) };
    Ok((whole, if entries.is_empty() { NO_ENTRIES.into() } else { listed.into() }))
}

/// The same for the JSON of a custom resource, whose keys are sorted.
pub(super) fn in_sorted(json: &mut Vec<u8>, entries: &[&Entry]) -> Result<()> {
    if !entries.is_empty() {
        let metadata = Editor::new(json).enter("metadata", |key| key > b"metadata".as_slice())?;
        metadata.set(NAME, &Entry::all_to_json(entries, KeyOrder::Sorted), |key| key > NAME.as_bytes());
    }
    Ok(())
}

/// A ManagedFieldsEntry.
fn entry_message(entry: &Entry) -> Vec<u8> {
    let fields = entry.fields.json();
    let mut message = Vec::with_capacity(fields.len() + 128);
    write_bytes_field(&mut message, 1, entry.manager.as_bytes());
    write_bytes_field(&mut message, 2, entry.operation.name().as_bytes());
    write_bytes_field(&mut message, 3, entry.api_version.as_bytes());
    if let Some(seconds) = entry.time {
        let mut time = Vec::new();
        write_varint_field(&mut time, 1, seconds as u64);
        write_varint_field(&mut time, 2, 0);
        write_bytes_field(&mut message, 4, &time);
    }
    write_bytes_field(&mut message, 6, b"FieldsV1");
    let mut raw = Vec::with_capacity(fields.len() + 8);
    write_bytes_field(&mut raw, 1, fields.as_bytes());
    write_bytes_field(&mut message, 7, &raw);
    write_bytes_field(&mut message, 8, entry.subresource.as_bytes());
    message
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::codec::Codec;
    use crate::decode::Decoder;
    use crate::fieldset::{FieldSet, Operation, Path};
    use crate::format::json::edit::close;
    use crate::format::json::tree;
    use crate::object::TypeMeta;
    use crate::testing::seeded;

    fn converted(json: &[u8]) -> Typed {
        let decoder = Decoder::new(Codec::new(), TypeMeta::new("apps/v1", "Deployment"));
        decoder.through_go_types(decoder.message.unwrap(), json, &mut Vec::new()).unwrap().0
    }

    fn any_entries() -> impl Strategy<Value = Vec<Entry>> {
        let text = "[a-c<&\"é\u{2028}]{0,3}";
        let time = prop::option::of(0..1_i64 << 32);
        let entry = (text, any::<bool>(), time, prop::collection::vec::<&str>(text, 0..3), text).prop_map(
            |(manager, is_apply, time, names, subresource)| {
                let path = |(name, port): (&String, _)| Path::new().field(name).key([("port", port)]);
                Entry {
                    manager,
                    operation: if is_apply { Operation::Apply } else { Operation::Update },
                    api_version: "apps/v1".into(),
                    time,
                    fields: names.iter().cycle().zip([9, 10, 80, 443]).map(path).collect::<FieldSet>().into(),
                    subresource,
                }
            },
        );
        prop::collection::vec(entry, 0..3)
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn entries_get_the_bytes_of_a_conversion(entries in any_entries()) {
            let metadata = json!({"name": "web", "managedFields": [{"manager": "old"}]});
            let mut whole = tree::to_vec(&json!({"metadata": metadata, "spec": {"replicas": 2}}));
            let (spliced, _) = in_typed(&converted(&whole), &Vec::from_iter(&entries)).unwrap();

            // Go stores FieldsV1 as its writer escapes it, and escapes more on the way to JSON.
            let mut listed = vec![b'['];
            for entry in &entries {
                let mut json = tree::to_vec(&tree::parse(&Entry::all_to_json(&[entry], KeyOrder::Struct)).unwrap()[0]);
                Editor::new(&mut json).set("fieldsV1", entry.fields.to_json().as_bytes(), |_| false);
                listed.extend([&json[..], b","].concat());
            }
            close(&mut listed, b']');
            Editor::new(&mut whole).enter("metadata", |_| false).unwrap().set(NAME, &listed, |_| false);
            let plain = converted(&whole);
            prop_assert_eq!((spliced.json, spliced.protobuf), (plain.json, plain.protobuf));
        }

        #[test]
        fn sorted_entries_get_the_bytes_of_a_tree(entries in any_entries()) {
            let entries = Vec::from_iter(&entries);
            let mut value = json!({"kind": "Widget", "metadata": {"labels": {}, "name": "gear"}, "spec": 1});
            let mut spliced = tree::to_vec(&value);
            in_sorted(&mut spliced, &entries).unwrap();
            if !entries.is_empty() {
                value["metadata"][NAME] = tree::parse(&Entry::all_to_json(&entries, KeyOrder::Struct)).unwrap();
            }
            prop_assert_eq!(spliced, tree::to_vec(&value));
        }
    }
}
