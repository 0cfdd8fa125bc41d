//! Generators that the property tests share.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, RngSeed};
use serde_json::Value;

/// The same cases on every run. The default generator would take most of a debug build's time.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_algorithm: RngAlgorithm::XorShift,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Text that is rich in what JSON has to escape or could mistake for structure.
pub(crate) fn any_text() -> impl Strategy<Value = String> {
    let character = prop_oneof![
        6 => prop::char::range('a', 'z'),
        3 => prop::sample::select(&['"', '\\', '{', '}', '[', ']', ':', ',', ' ', '\n', '<', '&', '\u{2028}'][..]),
        1 => any::<char>(),
    ];
    prop_oneof![4 => 0..8usize, 1 => 0..90usize]
        .prop_flat_map(move |length| prop::collection::vec(character.clone(), length))
        .prop_map(String::from_iter)
}

pub(crate) fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => (-1e9..1e9).prop_map(Value::from),
        4 => any_text().prop_map(Value::from),
    ];
    leaf.prop_recursive(5, 60, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((any_text(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

/// A compact object, [`damaged`].
pub(crate) fn damaged_json() -> impl Strategy<Value = Vec<u8>> {
    let object = |(first, second)| serde_json::json!({"a": first, "b": second}).to_string().into_bytes();
    damaged((any_json(), any_json()).prop_map(object))
}

/// JSON with up to two bytes replaced, added or removed.
pub(crate) fn damaged(json: impl Strategy<Value = Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![9 => prop::sample::select(&b"\"\\{}[]:, 0-.eEtu\n"[..]), 1 => any::<u8>()];
    let edits = prop::collection::vec((any::<prop::sample::Index>(), 0..3, byte), 0..3);
    (json, edits).prop_map(|(mut text, edits)| {
        for (place, action, byte) in edits {
            let at = place.index(text.len());
            match action {
                0 => text[at] = byte,
                1 => text.insert(at, byte),
                _ => _ = text.remove(at),
            }
        }
        text
    })
}

/// An object with runs of any whitespace, some longer than a block, wherever JSON allows it.
pub(crate) fn spaced_object() -> impl Strategy<Value = Vec<u8>> {
    let run = |lengths| prop::collection::vec(prop::sample::select(&b"   \t\r\n"[..]), lengths);
    let runs = prop::collection::vec(prop_oneof![8 => run(0..4), 1 => run(0..150)], 1..8);
    (any_object_text(), runs).prop_map(|(object, runs)| {
        let (mut text, mut runs) = (Vec::new(), runs.iter().cycle());
        let (mut in_string, mut escaping) = (false, false);
        for byte in object.into_bytes() {
            let is_punctuation = !in_string && b"{}[]:,".contains(&byte);
            in_string ^= byte == b'"' && !escaping;
            escaping = byte == b'\\' && !escaping;
            text.extend(runs.next().filter(|_| is_punctuation && !text.is_empty()).into_iter().flatten());
            text.push(byte);
            text.extend(runs.next().filter(|_| is_punctuation).into_iter().flatten());
        }
        text
    })
}

/// A compact object with the keys that the index looks for: in any order, repeated, escaped, and as decoys.
pub(crate) fn any_object_text() -> impl Strategy<Value = String> {
    fn object(member: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
        prop::collection::vec(member, 0..5).prop_map(|members| format!("{{{}}}", members.join(",")))
    }
    fn member(
        keys: &'static [&'static str],
        value: impl Strategy<Value = String>,
    ) -> impl Strategy<Value = String> {
        (prop::sample::select(keys), value).prop_map(|(key, value)| format!(r#""{key}":{value}"#))
    }
    let decoy = r#"{"metadata":{"managedFields":[{}]},"managedFields":[]}"#;
    let value =
        || prop_oneof![4 => any_json().prop_map(|value| value.to_string()), 1 => Just(decoy.to_owned())];
    let metadata = object(prop_oneof![
        12 => member(&["name", "managedFields", "managedFields", "managedFieldsX", "labels", "kind"], value()),
        1 => member(&[r"m\u0061nagedFields"], value()),
    ])
    .boxed();
    object(prop_oneof![
        8 => member(&["metadata"], metadata.clone()),
        1 => member(&[r"metadat\u0061"], metadata),
        6 => member(&["kind", "apiVersion"], Just(r#""Widget""#.to_owned())),
        8 => member(&["spec", "managedFields", "items", "kinds"], value()),
    ])
}
