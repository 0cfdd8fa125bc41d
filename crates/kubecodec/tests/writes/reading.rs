//! Reading a stored object without a tree gives the bytes that the tree would.

use kubecodec::Object;
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::patch::Writer;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

const STORED: &str = concat!(
    r#"{"apiVersion":"example.com/v1","kind":"Kite","metadata":{"labels":{"a":"b"},"managedFields":["#,
    r#"{"apiVersion":"example.com/v1","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{".":{},"f:lines":{"#,
    r#""k:{\"id\":1}":{".":{},"f:id":{}},"v:\"x\"":{}}}},"manager":"a","operation":"Apply"},"#,
    r#"{"apiVersion":"example.com/v1","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{}},"manager":"b","#,
    r#""operation":"Update","time":"2025-01-01T00:00:00Z"}],"name":"red","uid":"1","resourceVersion":"7"},"#,
    r#""spec":{"any":{"a":{},"b":[1]},"extra":{"a":null,"b":[{"c":0.5}],"z":{"id":1}},"inner":{"#,
    r#""apiVersion":"v1","kind":"Pod","metadata":{"name":"p"}},"lines":[{"id":1,"side":"é\u003c"}],"#,
    r#""maybe":null,"notes":{"a":{"id":-2,"side":"x"}},"size":1}}"#,
);
const VALUES: &[&str] = &[
    "null",
    "{}",
    "[]",
    "[{}]",
    "[null]",
    "1.0",
    "-0",
    "1e3",
    "1e-7",
    "99999999999999999999",
    "2",
    "true",
    r#""<""#,
    r#""\/""#,
    r#""x""#,
    r#""Update""#,
    r#"{"a":1}"#,
    r#"{".":{}}"#,
    r#"{"b":1,"a":1}"#,
    r#"{"name":5}"#,
];
const KEYS: &[&str] = &[
    "a",
    "zz",
    ".",
    "id",
    "side",
    "size",
    "kind",
    "metadata",
    "managedFields",
    "fieldsV1",
    r"\u0061",
    "f:a",
    "x:y",
    "i:01",
    "i:1",
    "k:1",
    "v:1.0",
    "v:1e-7",
    r#"k:{\"b\":1,\"a\":2}"#,
    r#"v:\"\\u003c\""#,
    "v: 1",
];

fn writers() -> [Writer; 2] {
    let line = json!({"type": "object", "properties": {
        "id": {"type": "integer"}, "side": {"type": "string", "default": "left"},
    }});
    let spec = json!({"type": "object", "properties": {
        "any": {"type": "object", "additionalProperties": true},
        "extra": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"z": {"type": "object", "properties": {"id": {"type": "integer"}}}}},
        "inner": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-embedded-resource": true},
        "lines": {"type": "array", "items": line},
        "maybe": {"type": "string", "nullable": true, "default": "x"},
        "notes": {"type": "object", "additionalProperties": line},
        "size": {"type": "integer", "default": 3},
    }});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let versions = ["v1", "v2"]
        .map(|name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema}));
    let names = json!({"kind": "Kite", "plural": "kites"});
    let spec = json!({"group": "example.com", "scope": "Cluster", "names": names, "versions": versions});
    let definition = CustomResourceDefinition::from_serde(&json!({"spec": spec})).unwrap();
    let writers = ["v1", "v2"].map(|version| definition.builder(version).unwrap().build().writer());
    writers.clone().map(|writer| writer.with_versions(writers.clone()))
}

/// Replaces the key or the value of a member, adds one before it, or removes it.
fn changed(json: &str, place: Index, how: u8, key: &str, value: &str) -> Option<String> {
    let colon = *place.get(&Vec::from_iter(json.match_indices("\":").map(|(at, _)| at + 1)));
    let start = json[..colon - 1].rfind('"')?;
    let mut old = serde_json::Deserializer::from_str(&json[colon + 1..]).into_iter::<serde_json::Value>();
    old.next()?.ok()?;
    let end = colon + 1 + old.byte_offset();
    Some(match how {
        0 => format!("{}\"{key}\"{}", &json[..start], &json[colon..]),
        1 => format!("{}{value}{}", &json[..=colon], &json[end..]),
        2 => format!("{}\"{key}\":{value},{}", &json[..start], &json[start..]),
        _ => format!("{}{}", &json[..start], json[end..].trim_start_matches(',')).replace(",}", "}"),
    })
}

#[test]
fn a_read_without_a_tree_is_as_one_with() {
    let writers = writers();
    let stored = Object::from_json(STORED).unwrap();
    assert!(writers.iter().all(|writer| writer.read_unchanged(&stored).is_some()));
    let config = ProptestConfig {
        cases: 6000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(place: Index, how in 0..4_u8, key in select(KEYS), value in select(VALUES), version in 0..2_usize)| {
        let stored = changed(STORED, place, how, key, value).and_then(|json| Object::from_json(json).ok());
        if let Some(stored) = stored && let Some(quick) = writers[version].read_unchanged(&stored) {
            // A function for defaults needs the tree.
            let plain = writers[version].clone().with_defaults(|_| {}).read(&stored).unwrap();
            prop_assert_eq!(quick.to_json().unwrap(), plain.to_json().unwrap());
        }
    });
}
