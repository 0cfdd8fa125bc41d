//! Protobuf that Go accepts but does not write, and protobuf that it refuses.

use super::*;

fn probe(fields: &[Vec<u8>]) -> Result<String> {
    strict().json("Probe", &fields.concat())
}

#[test]
fn the_last_value_wins_even_if_it_is_zero() {
    let name = |name| field(1, field(1, name));
    assert_eq!(probe(&[name("a"), name("")]).unwrap(), r#"{"metadata":{}}"#);
    assert_eq!(
        probe(&[name(""), field(2, "x"), name("b"), field(2, "")]).unwrap(),
        r#"{"metadata":{"name":"b"},"text":""}"#
    );
    assert_eq!(probe(&[field(6, "a"), field(6, "")]).unwrap(), "{}");
}

#[test]
fn special_types_merge_except_for_times() {
    let port = [field(11, field(3, "http")), field(11, varint(1, 1))];
    assert_eq!(probe(&port).unwrap(), r#"{"port":"http"}"#);
    assert_eq!(probe(&[field(10, field(1, "0.1")), field(10, "")]).unwrap(), r#"{"quantity":"100m"}"#);
    let time = [field(7, varint(1, 60)), field(7, varint(2, 5))];
    assert_eq!(probe(&time).unwrap(), r#"{"time":"1970-01-01T00:00:00Z"}"#);
}

#[test]
fn empty_special_types_are_their_zeros() {
    let fields: Vec<_> = (7..=12).map(|number| field(number, "")).collect();
    let expected = r#"{"time":null,"micro":null,"duration":"0s","quantity":"0","port":0,"json":null}"#;
    assert_eq!(probe(&fields).unwrap(), expected);
}

#[test]
fn numbers_may_be_packed() {
    let fields = [field(4, b"\x01\x80\x01"), varint(4, -3), field(4, ""), field(5, 1.5_f64.to_le_bytes())];
    assert_eq!(probe(&fields).unwrap(), r#"{"int64s":[1,128,-3],"doubles":[1.5]}"#);
}

#[test]
fn map_entries_are_sorted_and_may_lack_parts() {
    let entry = |key, value| field(13, [varint(2, value), field(1, key)].concat());
    let fields = [entry("b", 1), field(13, field(1, "a")), entry("b", 2), field(13, varint(2, 3))];
    assert_eq!(probe(&fields).unwrap(), r#"{"counts":{"":3,"a":0,"b":2}}"#);
}

#[test]
fn empty_bytes_differ_from_absent_ones() {
    let data = |protobuf: &[u8]| strict().json("core.v1.RangeAllocation", protobuf).unwrap();
    assert_eq!(data(b""), r#"{"metadata":{},"range":"","data":null}"#);
    assert_eq!(data(&field(3, "")), r#"{"metadata":{},"range":"","data":""}"#);
}

#[test]
fn embedded_json_is_compacted_and_escaped() {
    let json = field(12, field(1, "{ \"<é>\" : [1.0, \"& \u{2028}\u{2029}€\"] }\n"));
    assert_eq!(probe(&[json]).unwrap(), r#"{"json":{"\u003cé\u003e":[1.0,"\u0026 \u2028\u2029€"]}}"#);
}

#[test]
fn a_fault_is_an_error_with_its_path_and_offset() {
    for (protobuf, path, offset) in [
        (field(14, field(2, b"a\xff")), "child.text", 5),
        (field(1, [field(14, "a"), field(14, b"\xc3")].concat()), "metadata.finalizers[1]", 7),
        (field(13, field(1, b"\xff")), "counts.\u{fffd}", 4),
        (field(14, varint(2, 1)), "child.text", 2),
        (field(3, "1"), "int32", 0),
        (field(4, b"\x80"), "int64s", 2),
        (field(5, "1234567"), "doubles", 2),
        (field(5, f64::NAN.to_le_bytes()), "doubles[0]", 2),
        (field(10, field(1, "\"")), "quantity", 4),
        (field(11, varint(1, 2)), "port", 2),
        (field(12, field(1, "{},\"text\":\"forged\"")), "json", 6),
        (field(14, b"\x12\x05a"), "child", 2),
        (field(14, b"\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), "child", 2),
        ([field(13, b"\x0a\x03a"), field(2, "after")].concat(), "counts", 2),
        (field(7, b"\x08"), "time", 3),
        (field(14, b"\x00\x00"), "child", 2),
    ] {
        let error = probe(&[protobuf]).unwrap_err();
        assert_eq!((error.path().as_deref(), error.offset()), (Some(path), Some(offset)), "{error}");
    }
}
