use kubecodec::object::Document;
use kubecodec::{Codec, ErrorKind, Format, Object};
use serde_json::json;

use crate::support::*;

#[test]
fn metadata_reads_the_same_from_both_forms() {
    let metadata = json!({"name": "a\"é", "uid": "u", "labels": {"app": "web", "empty": ""}, "annotations": {"a/b": "c"}});
    let json =
        Object::from_serde(&json!({"kind": "Secret", "apiVersion": "v1", "metadata": metadata})).unwrap();
    for object in [Object::from_protobuf(encode(&json, PROTOBUF)).unwrap(), json] {
        let found = [
            object.name(),
            object.namespace(),
            object.uid(),
            object.label("app"),
            object.label("empty"),
            object.label("a/b"),
            object.annotation("a/b"),
        ];
        assert_eq!(
            found.each_ref().map(Option::as_deref),
            [Some("a\"é"), None, Some("u"), Some("web"), Some(""), None, Some("c")]
        );
        assert_eq!(object.to_serde::<serde_json::Value>().unwrap()["metadata"], metadata);
    }
}

#[test]
fn the_shape_of_a_file_comes_from_its_kind_and_its_items() {
    for (json, is_list) in [
        (r#"{"items":[{}],"kind":"WidgetList"}"#, true),
        (r#"{"kind":"PodList","items":null}"#, true),
        (r#"{"kind":"AllowList","apiVersion":"a.b/v1","spec":{}}"#, false),
        (r#"{"kind":"Basket","items":[{},1]}"#, false),
        (r#"{"kind":"Basket","items":"none","items":[]}"#, false),
        (r#"{"kind":"Table","apiVersion":"a.b/v1","rows":[{}]}"#, false),
        (r#"{"kind":"Table","apiVersion":"meta.k8s.io/v1","rows":[{}]}"#, true),
    ] {
        let (_, documents) = Codec::new().read_file(json).unwrap();
        assert_eq!(matches!(documents[..], [Document::List(_)]), is_list, "{json}");
    }
}

#[test]
fn a_fault_in_a_list_names_the_item_and_the_offset() {
    for (json, expected) in [
        (
            r#"{"kind":"PodList","items":[{},{"a":@}]}"#,
            "items[1]: invalid JSON: expected a value, found `@` at byte offset 35",
        ),
        (
            r#"{"kind":"PodList","items":[{},7]}"#,
            "items[1]: expected an object, found a number at byte offset 30",
        ),
        (r#"{"kind":"PodList","items":[{"kind":1}]}"#, "items[0].kind: expected a string, found a number"),
        (r#"{"kind":"PodList","items":[],"items":[]}"#, "the key `items` is repeated at byte offset 29"),
    ] {
        assert_eq!(Codec::new().read_file(json).unwrap_err().to_string(), expected);
    }
}

#[test]
fn no_prefix_of_a_body_passes_for_the_whole() {
    let object = config_map("paint", json!({"hue": "teal"}));
    // What follows the value is a newline in JSON, and two empty fields in protobuf.
    for (format, optional_tail) in [(Format::Json, 1), (Format::Protobuf, 4), (Format::Cbor, 0)] {
        let body = encode(&object, format.media_type());
        for end in 0..body.len() - optional_tail {
            assert!(Codec::new().read_object(body.slice(..end), format).is_err(), "{format} up to {end}");
        }
    }
}

#[test]
fn json_is_checked_in_the_parts_that_are_omitted() {
    let error = Object::from_json(&b"{\"metadata\":{\"managedFields\":[\"\xc3\"]}}"[..]).unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ErrorKind::Syntax, Some(31)));
}

#[cfg(feature = "prost014")]
#[test]
fn a_prost_message_is_served_as_it_is_and_through_the_schema() {
    #[derive(prost::Message)]
    struct Metadata {
        #[prost(string, tag = "1")]
        name: String,
    }
    #[derive(prost::Message)]
    struct ConfigMap {
        #[prost(message, required, tag = "1")]
        metadata: Metadata,
    }
    let object =
        Object::from_prost("v1", "ConfigMap", &ConfigMap { metadata: Metadata { name: "a".into() } })
            .unwrap();
    assert!(encode(&object, PROTOBUF).ends_with(b"\x12\x05\x0a\x03\x0a\x01a\x1a\x00\x22\x00"));
    assert_eq!(
        encode(&object, "application/yaml"),
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
    );
}
