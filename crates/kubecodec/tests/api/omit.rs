use kubecodec::{Codec, Format, ListMeta, Object, Shape};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

const FORMATS: [&str; 5] =
    ["application/json", "application/json;pretty=1", "application/yaml", PROTOBUF, "application/cbor"];

/// A Deployment, whose pod template has managedFields of its own that must stay.
fn any_deployment() -> impl Strategy<Value = Value> {
    let metadata = || {
        let entry = ("\\PC{1,9}", "\\PC{0,9}")
            .prop_map(|(manager, key)| json!({"manager": manager, "fieldsV1": {key: {}}}));
        let labels = prop::collection::btree_map("managedFields|\\PC{0,9}", any::<String>(), 0..3);
        (prop::option::of("[a-z]{1,150}"), labels, prop::collection::vec(entry, 0..4)).prop_map(
            |(name, labels, entries)| {
                let members = [
                    name.map(|name| ("name", json!(name))),
                    (!labels.is_empty()).then(|| ("labels", json!(labels))),
                    (!entries.is_empty()).then(|| ("managedFields", json!(entries))),
                ];
                members.into_iter().flatten().collect::<Value>()
            },
        )
    };
    (metadata(), metadata()).prop_map(|(metadata, template)| {
        json!({"kind": "Deployment", "apiVersion": "apps/v1", "metadata": metadata, "spec": {"template": {"metadata": template}}})
    })
}

fn deleted(mut object: Value) -> Value {
    object["metadata"].as_object_mut().unwrap().remove("managedFields");
    object
}

fn in_both_forms(value: &Value) -> [Object; 2] {
    let json = Object::from_serde(value).unwrap();
    [Object::from_protobuf(encode(&json, PROTOBUF)).unwrap(), json]
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn omit_equals_parse_delete_and_print_and_leaves_the_object_whole(value in any_deployment()) {
        let forms = in_both_forms(&value).into_iter().zip(in_both_forms(&value)).zip(in_both_forms(&deleted(value.clone())));
        for ((object, untouched), expected) in forms {
            for format in FORMATS {
                for view in ["", ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"] {
                    let accept = format!("{format}{view}");
                    prop_assert_eq!(encode(&object, &format!("{accept};{OMIT}")), encode(&expected, &accept));
                    prop_assert_eq!(encode(&object, &accept), encode(&untouched, &accept));
                }
            }
        }
        let cut = encode(&Object::from_serde(&value).unwrap(), &format!("application/json;{OMIT}"));
        prop_assert_eq!(serde_json::from_slice::<Value>(&cut).unwrap(), deleted(value));
    }

    #[test]
    fn a_streamed_list_equals_the_same_list_encoded_as_one_value(values in prop::collection::vec(any_deployment(), 0..4)) {
        let resource = kubecodec::Resource::builder("apps", "v1", "Deployment").build();
        let list = |values: &[Value], accept: &str| {
            let objects = values.iter().map(|value| Object::from_serde(value).unwrap());
            bytes(reply(&resource, "/", accept, Shape::List).list(ListMeta::new("7"), objects))
        };
        let trimmed: Vec<_> = values.iter().cloned().map(deleted).collect();
        let as_one_value = Object::from_json(list(&trimmed, "application/json")).unwrap();
        for format in FORMATS {
            let (streamed, whole) = (list(&values, &format!("{format};{OMIT}")), encode(&as_one_value, format));
            prop_assert_eq!(streamed, whole, "{}", format);
        }
    }
}

#[test]
fn every_copy_of_the_key_goes_and_nothing_else() {
    for (input, expected) in [
        (r#"{"metadata":{"managedFields":[]}}"#, r#"{"metadata":{}}"#),
        (
            r#"{"metadata":{"managedFields":1,"a":1e0,"m\u0061nagedFields":null,"managedFields":2}}"#,
            r#"{"metadata":{"a":1e0}}"#,
        ),
        (
            r#"{"metadata":{"managedFields":[1]},"b":"\/","metad\u0061ta":{"a":1,"managedFields":[2]}}"#,
            r#"{"metadata":{},"b":"\/","metad\u0061ta":{"a":1}}"#,
        ),
        (
            r#"{ "managedFields": [], "items": [{"metadata": {"managedFields": []}}] }"#,
            r#"{"managedFields":[],"items":[{"metadata":{"managedFields":[]}}]}"#,
        ),
        (
            r#"{"kind":"ListOptions","apiVersion":"a.b/v1","metadata":{"managedFields":[]}}"#,
            r#"{"kind":"ListOptions","apiVersion":"a.b/v1","metadata":{}}"#,
        ),
        (r#"{"metadata":null}"#, r#"{"metadata":null}"#),
        ("{}", "{}"),
    ] {
        let cut = encode(&Object::from_json(input).unwrap(), &format!("application/json;{OMIT}"));
        assert_eq!(cut, format!("{expected}\n"));
    }
}

#[test]
fn a_list_of_mixed_kinds_is_trimmed_through_protobuf() {
    let json = r#"{"kind":"List","apiVersion":"v1","metadata":{},"items":[{"kind":"Widget","apiVersion":"a.b/v1","metadata":{"managedFields":[{}]}}]}"#;
    let codec = Codec::new();
    let convert = |input: Vec<u8>, format, accept: &str| {
        joined(encoder(&codec, accept, Shape::List).list(&codec.read_list(input, format).unwrap()).unwrap())
    };
    let protobuf = convert(json.into(), Format::Json, PROTOBUF);
    let back = convert(protobuf, Format::Protobuf, &format!("application/json;{OMIT}"));
    assert_eq!(String::from_utf8(back).unwrap().trim_end(), json.replace(r#""managedFields":[{}]"#, ""));
}
