mod fast;

use kubecodec_schema::Schema;
use minicbor::Decoder;
use minicbor::data::Type;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::error::{Error, ErrorKind};
use crate::limits::Limits;
use crate::testing::{any_json, seeded};

fn hex(text: &str) -> Vec<u8> {
    let digits = text.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

fn written(json: &str) -> Vec<u8> {
    let mut out = Vec::new();
    write(json.as_bytes(), None, &Limits::new(), &mut out).unwrap();
    out
}

fn written_as(api_version: &str, kind: &str, value: &Value) -> Vec<u8> {
    let schema = Schema::builtin();
    let mut out = Vec::new();
    write(
        value.to_string().as_bytes(),
        Some((&schema, schema.kind(api_version, kind).unwrap())),
        &Limits::new(),
        &mut out,
    )
    .unwrap();
    out
}

fn to_json(bytes: &[u8]) -> Result<String, Error> {
    let mut out = Vec::new();
    assert_eq!(read(bytes, &Limits::new(), &mut out)?, bytes.len());
    Ok(String::from_utf8(out).unwrap())
}

/// The plain reader: a recursive walk with minicbor.
fn tree(decoder: &mut Decoder<'_>) -> Value {
    let text = |decoder: &mut Decoder<'_>| String::from_utf8(decoder.bytes().unwrap().to_vec()).unwrap();
    match decoder.datatype().unwrap() {
        Type::Map => (0..decoder.map().unwrap().unwrap()).map(|_| (text(decoder), tree(decoder))).collect(),
        Type::Array => (0..decoder.array().unwrap().unwrap()).map(|_| tree(decoder)).collect(),
        Type::Bytes => text(decoder).into(),
        Type::Bool => decoder.bool().unwrap().into(),
        Type::Null => decoder.null().map(|()| Value::Null).unwrap(),
        Type::F16 | Type::F32 | Type::F64 => decoder.f64().unwrap().into(),
        _ => decoder.i64().unwrap().into(),
    }
}

#[test]
fn keys_are_byte_strings_shortest_first_and_unique() {
    assert_eq!(written(r#"{"aa":"\n","b":0,"a":null,"b":[true]}"#), hex("a3 4161 f6 4162 81f5 426161 410a"));
}

#[test]
fn numbers_take_the_narrowest_form_and_come_back() {
    let cases = [
        ("23", "17"),
        ("24", "1818"),
        ("-257", "390100"),
        ("65536", "1a00010000"),
        ("-9223372036854775808", "3b7fffffffffffffff"),
        ("18446744073709551615", "1bffffffffffffffff"),
        ("9223372036854776000", "fa5f000000"),
        ("1.0", "f93c00"),
        ("-0.0", "f98000"),
        ("65505.0", "fa477fe100"),
        ("0.1", "fb3fb999999999999a"),
    ];
    for (json, cbor) in cases {
        assert_eq!(written(json), hex(cbor), "{json}");
        assert_eq!(to_json(&hex(cbor)).unwrap(), json);
    }
    assert_eq!(
        write(b"1e400", None, &Limits::new(), &mut Vec::new()).unwrap_err().kind(),
        ErrorKind::InvalidValue
    );
}

#[test]
fn every_finite_half_stays_a_half() {
    for bits in (0..=u16::MAX).filter(|bits| bits & 0x7c00 != 0x7c00) {
        let cbor = [&[0xf9][..], &bits.to_be_bytes()].concat();
        assert_eq!(written(&to_json(&cbor).unwrap()), cbor);
    }
}

#[test]
fn a_schema_turns_base64_into_tagged_bytes() {
    let secret = json!({"data": {"a": "/w==", "b": "", "c": "!"}, "type": "/w=="});
    let cbor = written_as("v1", "Secret", &secret);
    assert_eq!(cbor, hex("a2 4464617461 a3 4161 d641ff 4162 d640 4163 4121 4474797065 442f773d3d"));
    assert_eq!(to_json(&cbor).unwrap(), secret.to_string());
}

#[test]
fn a_schema_finds_floats_through_unions() {
    let crd = |maximum: Value| {
        let leaf = json!({"maximum": maximum, "maxItems": 1, "default": {"maximum": 1}});
        let root = json!({"items": [leaf], "additionalProperties": leaf, "not": {"items": leaf}});
        json!({"spec": {"versions": [{"schema": {"openAPIV3Schema": root}}]}})
    };
    let cbor = written_as("apiextensions.k8s.io/v1", "CustomResourceDefinition", &crd(json!(5)));
    assert_eq!(cbor, written(&crd(json!(5.0)).to_string()));
}

#[test]
fn an_event_is_a_map_of_type_and_object() {
    let mut event = Vec::new();
    write_event_head("ADDED", &mut event);
    assert!(event.starts_with(&SELF_DESCRIBE));
    event.extend(SELF_DESCRIBE.into_iter().chain([0xa0]));
    assert_eq!(to_json(&event).unwrap(), r#"{"object":{},"type":"ADDED"}"#);
}

#[test]
fn reads_forms_that_go_accepts_but_does_not_write() {
    let cases = [
        ("bf 6162 9f01ff 7f61616161ff 5f41c341a9ff ff", r#"{"aa":"é","b":[1]}"#),
        ("83 d541ff d641ff d741ff", r#"["_w","/w==","ff"]"#),
        ("82 c1183c d864613c", r#"["1970-01-01T00:01:00Z","\u003c"]"#),
    ];
    for (cbor, json) in cases {
        assert_eq!(to_json(&hex(cbor)).unwrap(), json);
        assert_eq!(Splitter::default().feed(&hex(cbor)).unwrap(), Some(hex(cbor).len()));
    }
}

#[test]
fn errors_have_a_kind_and_an_offset() {
    let cases = [
        ("81 41ff", ErrorKind::Syntax, 1),
        ("81 61ff", ErrorKind::Syntax, 1),
        ("81 ff", ErrorKind::Syntax, 1),
        ("81 1c", ErrorKind::Syntax, 1),
        ("bf 4161 ff", ErrorKind::Syntax, 3),
        ("a2 4161 00 6161 00", ErrorKind::InvalidValue, 4),
        ("a1 01 02", ErrorKind::InvalidValue, 1),
        ("81 f97e00", ErrorKind::InvalidValue, 1),
        ("81 f97c00", ErrorKind::InvalidValue, 1),
        ("81 f7", ErrorKind::InvalidValue, 1),
        ("81 c24101", ErrorKind::InvalidValue, 1),
        ("81 5bffffffffffffffff 00", ErrorKind::Truncated, 1),
        ("bbffffffffffffffff", ErrorKind::Truncated, 9),
    ];
    for (cbor, kind, offset) in cases {
        let error = to_json(&hex(cbor)).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (kind, Some(offset)), "{cbor}: {error}");
    }
}

#[test]
fn the_splitter_counts_offsets_across_chunks() {
    for bad in [0xff, 0x1c, 0x1f] {
        let mut splitter = Splitter::default();
        assert_eq!(splitter.feed(&hex("9f 82 00")).unwrap(), None);
        assert_eq!(splitter.feed(&[bad]).unwrap_err().offset(), Some(3));
    }
}

#[test]
fn nesting_stops_two_levels_past_the_limit_on_a_small_stack() {
    let run = || {
        let nested = |pairs| format!("{}1{}", r#"{"a":["#.repeat(pairs), "]}".repeat(pairs));
        let cbor = written(&nested(5_001));
        assert!(to_json(&cbor).unwrap() == nested(5_001));
        assert_eq!(Splitter::default().feed(&cbor).unwrap(), Some(cbor.len()));
        assert_eq!(to_json(&[&[0x81][..], &cbor].concat()).unwrap_err().kind(), ErrorKind::Limit);
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_hundred_thousand_keys_go_out_and_back() {
    let json = Value::from_iter((0..100_000).map(|n| (format!("k{n}"), n))).to_string();
    assert!(to_json(&written(&json)).unwrap() == json);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn every_value_reads_back_the_same(value in any_json()) {
        let cbor = written(&value.to_string());
        prop_assert_eq!(&tree(&mut Decoder::new(&cbor)), &value);
        prop_assert_eq!(&serde_json::from_str::<Value>(&to_json(&cbor).unwrap()).unwrap(), &value);
    }

    #[test]
    fn a_list_in_pieces_is_the_whole_list(items in prop::collection::vec(any_json(), 0..3)) {
        let list = |items: &[Value]| json!({"kind": "List", "items": items, "metadata": {}}).to_string();
        let (mut pieces, tail) = write_around(list(&[]).as_bytes(), "items", items.len(), &Limits::new()).unwrap();
        pieces.extend(items.iter().flat_map(|item| written(&item.to_string())).chain(tail));
        prop_assert_eq!(pieces, written(&list(&items)));
    }

    #[test]
    fn every_prefix_is_truncated(value in any_json(), cut: prop::sample::Index) {
        let cbor = [&SELF_DESCRIBE[..], &written(&value.to_string())].concat();
        prop_assert_eq!(to_json(&cbor[..cut.index(cbor.len())]).unwrap_err().kind(), ErrorKind::Truncated);
    }

    #[test]
    fn items_end_in_the_same_place_for_any_chunks(values in prop::collection::vec(any_json(), 1..4), size in 1..20usize) {
        let items = Vec::from_iter(values.iter().map(|value| [&SELF_DESCRIBE[..], &written(&value.to_string())].concat()));
        let (mut splitter, mut found, mut item) = (Splitter::default(), Vec::new(), Vec::new());
        for mut chunk in items.concat().chunks(size) {
            while let Some(end) = splitter.feed(chunk).unwrap() {
                item.extend_from_slice(&chunk[..end]);
                found.push(std::mem::take(&mut item));
                chunk = &chunk[end..];
            }
            item.extend_from_slice(chunk);
        }
        prop_assert_eq!(found, items);
    }

    #[test]
    fn damaged_input_gives_json_or_an_error(value in any_json(), place: prop::sample::Index, byte: u8) {
        let mut cbor = written(&value.to_string());
        *place.get_mut(&mut cbor) = byte;
        let mut json = Vec::new();
        match read(&cbor, &Limits::new(), &mut json) {
            Ok(used) => {
                prop_assert!(serde_json::from_slice::<Value>(&json).is_ok());
                prop_assert_eq!(Splitter::default().feed(&cbor).unwrap(), Some(used));
            }
            Err(error) => prop_assert!(error.offset().is_some() && json.is_empty()),
        }
    }
}
