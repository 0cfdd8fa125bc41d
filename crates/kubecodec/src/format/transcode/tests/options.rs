//! Unknown fields, and leaving out managedFields.

use super::*;
use crate::error::ErrorKind;

fn collecting(paths: &mut Vec<String>) -> Transcoder<'_> {
    Transcoder { schema: &SCHEMA, unknown: Unknown::Collect(paths), limits: Limits::new() }
}

#[test]
fn unknown_keys_are_refused_dropped_or_collected() {
    let json = r#"{"child":{"Text":[{}],"text":"a"},"text":"b","text":"c","metadata":{"kind":null}}"#;
    let error = strict().protobuf("Probe", json).unwrap_err();
    assert_eq!(
        (error.kind(), error.to_string().as_str()),
        (ErrorKind::UnknownField, "child.Text: unknown field")
    );

    let known = strict().protobuf("Probe", r#"{"metadata":{},"text":"c","child":{"text":"a"}}"#).unwrap();
    assert_eq!(Transcoder { unknown: Unknown::Drop, ..strict() }.protobuf("Probe", json).unwrap(), known);
    let mut paths = Vec::new();
    assert_eq!(collecting(&mut paths).protobuf("Probe", json).unwrap(), known);
    assert_eq!(paths, ["child.Text", "metadata.kind"]);
}

#[test]
fn a_key_that_only_resembles_a_known_one_is_unknown() {
    let schema = Schema::builtin();
    for name in schema[schema.message("core.v1.PodSpec").unwrap()].fields().iter().map(|field| field.name()) {
        for at in 0..=name.len() {
            let key = format!("{}_{}", &name[..at], name.get(at + 1..).unwrap_or_default());
            let error = strict().protobuf("core.v1.PodSpec", &format!(r#"{{"{key}":null,"volumes":[]}}"#));
            assert_eq!(error.unwrap_err().path(), Some(key));
        }
    }
}

#[test]
fn unknown_numbers_are_refused_or_collected() {
    let stray = varint(99, 1);
    let protobuf =
        [field(14, &stray), field(7, &stray), field(13, &stray), field(15, field(2, &stray))].concat();
    let error = strict().json("Probe", &field(14, &stray)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownField);
    assert_eq!(error.to_string(), "child.#99: unknown field at byte offset 2");

    let mut paths = Vec::new();
    let json = collecting(&mut paths).json("Probe", &protobuf).unwrap();
    assert_eq!(json, r#"{"time":"1970-01-01T00:00:00Z","counts":{"":0},"child":{},"inner":{"key":""}}"#);
    assert_eq!(paths, ["time.#99", "counts.#99", "child.#99", "inner.#99"]);
}

#[test]
fn an_unknown_number_that_holds_nothing_is_ignored() {
    let zeros = [varint(97, 0), field(98, ""), field(99, [field(1, ""), field(2, varint(1, 0))].concat())];
    assert_eq!(strict().json("Probe", &zeros.concat()).unwrap(), "{}");
    for content in [field(1, varint(1, 1)), b"text".to_vec(), vec![0]] {
        assert_eq!(strict().json("Probe", &field(99, content)).unwrap_err().kind(), ErrorKind::UnknownField);
    }
}

#[test]
fn collecting_stops_at_a_hundred() {
    let mut paths = Vec::new();
    collecting(&mut paths).json("Probe", &varint(99, 1).repeat(500)).unwrap();
    assert_eq!(paths.len(), 100);
}

#[test]
fn every_copy_of_the_roots_managed_fields_is_skipped_unread() {
    let deeper = r#""child":{"metadata":{"managedFields":[{"manager":"m"}]}}"#;
    let expected = format!(r#"{{"metadata":{{"name":"a"}},{deeper}}}"#);
    let kept = strict().protobuf("Probe", &expected).unwrap();

    let (piece, mut json) = (field(1, field(17, b"\xff")), Vec::new());
    let protobuf = [&piece[..], &kept, &piece].concat();
    strict().to_json_omitting(true, SCHEMA.message("Probe").unwrap(), &protobuf, &mut json).unwrap();
    assert_eq!(json, expected.as_bytes());
}

#[test]
fn metadata_can_be_the_root() {
    let json = r#"{"name":"a","managedFields":[{"manager":"m"}]}"#;
    assert_eq!(stored("meta.v1.ObjectMeta", json), json);
    let list_meta = strict().protobuf("meta.v1.ListMeta", r#"{"resourceVersion":"7"}"#).unwrap();
    assert_eq!(list_meta, b"\x0a\x00\x12\x017\x1a\x00");
}
