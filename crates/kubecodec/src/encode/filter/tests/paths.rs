use proptest::prelude::*;

use super::*;
use crate::error::ErrorKind;
use crate::format::protobuf::envelope;
use crate::format::protobuf::wire::write_bytes_field;
use crate::testing::{any_object_text, seeded};

const POD_HEAD: &str =
    r#"{"kind":"Pod","apiVersion":"v1","metadata":{"name":"web","uid":"u","resourceVersion":"7""#;

/// The pod's message under any kind, followed by `extra` as field 9.
fn message_of(kind: &str, extra: &[u8]) -> Object {
    let (mut message, mut body) = (as_protobuf(&object(POD)).bytes().to_vec(), Vec::new());
    write_bytes_field(&mut message, 9, extra);
    envelope::write_head(&mut body, "v1", kind, message.len());
    Object::from_protobuf([&body, &message, envelope::TAIL].concat()).unwrap()
}

fn holds(body: &[u8], text: &str) -> bool {
    memchr::memmem::find(body, text.as_bytes()).is_some()
}

#[test]
fn cut_fields_do_not_come_back_as_zeros() {
    for pod in [object(POD), as_protobuf(&object(POD))] {
        let rest = |parameters| text(&unguarded(), &pod, parameters).replace(POD_HEAD, "");
        assert_eq!(rest("keep=spec.nodeName"), r#"},"spec":{"nodeName":"n"}}"#);
        assert_eq!(
            rest("keep=spec.containers.args+status.podIP"),
            r#"},"spec":{"containers":[{}]},"status":{}}"#
        );
        assert_eq!(rest("keep=metadata.labels+status;omit=metadata.labels.a+status"), r#","labels":{}}}"#);
    }
}

#[test]
fn paths_pass_through_arrays_but_not_into_strings() {
    let json = r#"{"a":[[{"b":1,"c":2}],3,{"c":4}],"text":"{\"b\":1}"}"#;
    assert_eq!(filtered(json, "keep=a.b+text.b"), r#"{"a":[[{"b":1}],3,{}]}"#);
    assert_eq!(filtered(json, "omit=a.c+text.b+absent.x"), r#"{"a":[[{"b":1}],3,{}],"text":"{\"b\":1}"}"#);
}

#[test]
fn every_copy_of_a_key_goes_and_the_rest_keeps_its_spelling() {
    let json = r#"{"a":1,"s":{"x.y":1,"n":1.0e0},"\u0061":2,"s":{"x\u002ey":2,"\u006e":"\/"}}"#;
    assert_eq!(filtered(json, "omit=a+s.x%2Ey"), r#"{"s":{"n":1.0e0},"s":{"\u006e":"\/"}}"#);
}

#[test]
fn a_kind_without_a_schema_is_filtered_in_its_metadata_only() {
    let (codec, gadget) = (unguarded(), message_of("Gadget", b"extra"));
    let metadata = tree(text(&codec, &gadget, &format!("{METADATA};keep=metadata.labels")));
    assert_eq!(
        metadata["metadata"],
        tree(r#"{"name":"web","uid":"u","resourceVersion":"7","labels":{"a":"b"}}"#)
    );

    let body = encode(&codec, &gadget, &format!("{PROTOBUF};omit=metadata.labels")).unwrap();
    assert!(holds(&body, "Running") && holds(&body, "extra"));
    assert_eq!(Object::from_protobuf(body).unwrap().label("a"), None);

    for parameters in ["omit=status", "keep=spec", "manager=me"] {
        let error = encode(&codec, &gadget, &format!("{PROTOBUF};{parameters}")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains("Gadget"), "{error}");
    }
}

#[test]
fn an_unknown_protobuf_field_stays_wherever_it_could_be_wanted() {
    let (codec, pod) = (unguarded(), message_of("Pod", b"extra"));
    for (parameters, stays) in [("omit=status", true), ("keep=future", true), ("keep=spec", false)] {
        assert_eq!(
            holds(&encode(&codec, &pod, &format!("{PROTOBUF};{parameters}")).unwrap(), "extra"),
            stays
        );
        assert_eq!(encode(&codec, &pod, &format!("{JSON};{parameters}")).is_err(), stays);
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn jumping_over_managed_fields_equals_reading_them(json in any_object_text()) {
        for parameters in ["keep=metadata.labels+spec", "omit=spec+metadata.managedFields"] {
            let paths = super::super::Paths::new(asked(&format!("{JSON};{parameters}"), Shape::Object).filter());
            let mut read = Vec::new();
            super::super::json::write(paths.root(), json.as_bytes(), &[], &mut read);
            prop_assert_eq!(filtered(&json, parameters), String::from_utf8(read).unwrap());
        }
    }
}
