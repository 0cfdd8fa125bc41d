//! The limits on the size of an object and of a request body.

use kubecodec::{Format, Limits, Representation};

use crate::support::*;

const LIMIT: usize = 64 * KIB;

fn of_size(bytes: usize) -> String {
    let padded = |padding| revision(&format!(r#"{{"a":"{}"}}"#, "x".repeat(padding)));
    padded(bytes - padded(0).len())
}

#[test]
fn an_object_has_the_same_limit_everywhere() {
    let codec = codec(Limits::new().with_object_size(LIMIT));
    for (format, place) in every_place() {
        // Protobuf is measured as it is stored, which is a little shorter than the JSON.
        let slack = if format == Format::Protobuf { 128 } else { 0 };
        let fits = body(&of_size(LIMIT), format, place);
        let json = within(16 * LIMIT, || read(&codec, &fits, format, place));
        assert!(json.unwrap_or_else(|error| panic!("{format} {place:?}: {error}")).len() > LIMIT - 128);

        let over = body(&of_size(LIMIT + 1 + slack), format, place);
        let refused = within(16 * LIMIT, || read(&codec, &over, format, place));
        assert_names(refused, "object size limit of 65536 bytes", (format, place));
    }
}

#[test]
fn the_default_for_an_object_is_16_mib() {
    let read = |bytes| codec(Limits::new()).read_object(of_size(bytes), Format::Json);
    read(16 * MIB).unwrap();
    assert_names(read(16 * MIB + 1), "object size limit of 16777216 bytes", ());
}

#[test]
fn a_list_has_no_limit() {
    let items = vec![of_size(LIMIT / 2); 10].join(",");
    let json = format!(r#"{{"kind":"ControllerRevisionList","apiVersion":"apps/v1","items":[{items}]}}"#);
    let codec = codec(Limits::new().with_object_size(LIMIT));
    let list = codec.read_list(json, Format::Json).unwrap();
    for format in Format::all() {
        let body = write_list(&codec.encoder(Representation::new(format)), &list).unwrap();
        assert_eq!(codec.read_list(body, format).unwrap().items().len(), 10);
    }
}

#[test]
fn an_endless_event_is_not_held() {
    let codec = codec(Limits::new().with_object_size(LIMIT));
    for format in [Format::Json, Format::Protobuf, Format::Cbor] {
        let event = body(&of_size(32 * LIMIT), format, Place::Event);
        assert_names(
            within(4 * LIMIT, || read(&codec, &event, format, Place::Event)),
            "object size limit",
            format,
        );
    }
}

#[test]
fn a_request_body_is_limited_to_the_byte_with_or_without_gzip() {
    for format in Format::all() {
        let plain = body(&of_size(LIMIT), format, Place::Request);
        for (encoding, sent) in [("identity", plain.clone()), ("gzip", gzip(&plain).into())] {
            let send = |limit| {
                let codec = codec(Limits::new().with_request_body(limit));
                receive(&codec, format, &[("content-encoding", encoding)], sent.clone())
            };
            send(plain.len()).unwrap();
            let refused = send(plain.len() - 1);
            assert_eq!(refused.as_ref().unwrap_err().code(), 413);
            assert_names(refused, "request body limit", (format, encoding));
        }
    }
}

#[test]
fn the_default_for_a_request_body_is_3_mib() {
    let send = |bytes| receive(&codec(Limits::new()), Format::Json, &[], of_size(bytes).into());
    send(3 * MIB).unwrap();
    assert_names(send(3 * MIB + 1), "request body limit of 3145728 bytes", ());
}
