//! A length that lies reserves no memory.

use bytes::Bytes;
use kubecodec::{Format, Limits};

use crate::support::*;

const CAP: usize = 256 * KIB;

/// Overwrites each position of a valid body in turn with each lie.
fn check(format: Format, lies: &[&[u8]]) {
    let codec = codec(Limits::new());
    for (_, place) in every_place().filter(|&(of, _)| of == format) {
        let honest = body(&revision(r#"{"a":[1,"b"]}"#), format, place);
        read(&codec, &honest, format, place).unwrap();
        for lie in lies {
            let refusals = (0..honest.len()).filter(|&at| {
                let body = Bytes::from([&honest[..at], lie, &honest[at + 1..]].concat());
                within(CAP, || read(&codec, &body, format, place)).is_err()
            });
            assert!(refusals.count() > honest.len() / 2, "{place:?} {lie:x?}");
        }
    }
}

#[test]
fn in_protobuf() {
    check(
        Format::Protobuf,
        &[b"\xff\xff\xff\x03", b"\xff\xff\xff\xff\x0f", b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"],
    );
}

#[test]
fn in_cbor() {
    for major in [0x40, 0x60, 0x80, 0xa0] {
        let longest = [&[major | 27][..], &[0xff; 8]].concat();
        check(Format::Cbor, &[&[major | 26, 0, 0x7f, 0xff, 0xff], &longest]);
    }
}

#[test]
fn in_a_protobuf_frame() {
    let codec = codec(Limits::new());
    for (length, cause) in
        [(16 << 20, "cut short"), (17 << 20, "object size limit"), (u32::MAX, "object size limit")]
    {
        let frame = Bytes::from([&length.to_be_bytes()[..], b"\x0a\x05ADDED"].concat());
        assert_names(within(CAP, || read(&codec, &frame, Format::Protobuf, Place::Event)), cause, length);
    }
}

#[test]
fn in_content_length() {
    let codec = codec(Limits::new());
    let send = |length| receive(&codec, Format::Json, &[("content-length", length)], revision("{}").into());
    within(CAP, || send("3145728")).unwrap();
    assert_names(within(CAP, || send("3145729")), "request body limit", ());
}
