//! Input that is very deep or very wide.

use super::*;
use crate::error::ErrorKind;
use crate::format::protobuf::wire::{field_length, write_header};

fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

fn nested(levels: usize, open: &str, core: &str, close: &str) -> String {
    [open.repeat(levels - 1), core.to_owned(), close.repeat(levels - 1)].concat()
}

/// `core` inside `count` fields of this number.
fn wrapped(count: usize, number: u32, core: &[u8]) -> Vec<u8> {
    let lengths = std::iter::successors(Some(core.len()), |&length| Some(field_length(number, length)));
    let mut out = Vec::new();
    for length in lengths.take(count).collect::<Vec<_>>().into_iter().rev() {
        write_header(&mut out, number, length);
    }
    [&out, core].concat()
}

#[test]
fn ten_thousand_levels_convert_in_any_order_of_keys() {
    on_a_small_stack(|| {
        let core = format!(r#"{{"description":"{}"}}"#, "x".repeat(2 << 20));
        let ordered = nested(10_000, r#"{"id":"a","not":"#, &core, "}");
        let protobuf = strict().protobuf(JSON_SCHEMA, &ordered).unwrap();
        assert!(strict().json(JSON_SCHEMA, &protobuf).unwrap() == ordered);
        for open in [r#"{"not":"#, r#"{"id":"repeated","not":"#] {
            assert!(
                strict().protobuf(JSON_SCHEMA, &nested(10_000, open, &core, r#","id":"a"}"#)).unwrap()
                    == protobuf
            );
        }
    });
}

#[test]
fn deep_maps_arrays_and_unions_convert() {
    on_a_small_stack(|| {
        let json =
            nested(2000, r#"{"items":[{"properties":{"a":"#, "{}", r#","b":{"additionalProperties":{}}}}]}"#);
        assert!(stored(JSON_SCHEMA, &json) == json);
    });
}

#[test]
fn protobuf_past_the_nesting_limit_is_refused() {
    on_a_small_stack(|| {
        let embedded = field(12, field(1, "[[]]"));
        for (core, levels) in [(Vec::new(), 1), (varint(4, 1), 2), (embedded, 3)] {
            assert!(strict().json("Probe", &wrapped(10_000 - levels, 14, &core)).is_ok());
            let error = strict().json("Probe", &wrapped(10_001 - levels, 14, &core)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Limit);
            assert!(error.to_string().contains("nesting limit of 10000"));
        }
        assert_eq!(strict().json("Probe", &wrapped(100_000, 99, b"")).unwrap(), "{}");
    });
}

#[test]
fn a_map_of_a_hundred_thousand_keys_is_sorted() {
    let json = |keys: Vec<u32>| {
        let entries: Vec<_> = keys.iter().map(|key| format!(r#""{key:06}":0"#)).collect();
        format!(r#"{{"counts":{{{}}}}}"#, entries.join(","))
    };
    let sorted = json((0..100_000).collect());
    let scattered: Vec<_> = (0..100_000).map(|index| index * 7919 % 100_000).collect();
    let protobuf: Vec<_> =
        scattered.iter().flat_map(|key| field(13, field(1, format!("{key:06}")))).collect();
    assert!(strict().json("Probe", &protobuf).unwrap() == sorted);
    assert!(stored("Probe", &json(scattered)) == sorted);
}

#[test]
fn a_quantity_of_a_million_digits_is_rounded() {
    let json = format!(r#"{{"quantity":"0.{}Ki"}}"#, "9".repeat(1_000_000));
    assert_eq!(stored("Probe", &json), r#"{"quantity":"1Ki"}"#);
}
