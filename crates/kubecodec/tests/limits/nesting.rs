//! 10,000 levels work on a 2 MiB stack, and 10,001 are refused.

use kubecodec::{Codec, Format, Limits, Shape};

use crate::support::*;

const LIMIT: usize = 10_000;
const ARRAYS: (&str, &str) = ("[", "]");
const MAPS: (&str, &str) = (r#"{"a":"#, "}");

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 * MIB).spawn(test).unwrap().join().unwrap();
}

/// An object of `levels` levels, itself included.
fn deep(levels: usize, (open, close): (&str, &str)) -> String {
    revision(&format!(r#"{{"a":{}1{}}}"#, open.repeat(levels - 2), close.repeat(levels - 2)))
}

/// The same, in messages that protobuf nests too.
fn deep_schema(levels: usize, innermost: &str) -> String {
    let schema = format!("{}{innermost}{}", r#"{"not":"#.repeat(levels - 6), "}".repeat(levels - 6));
    let spec = format!(r#"{{"versions":[{{"schema":{{"openAPIV3Schema":{schema}}}}}]}}"#);
    format!(r#"{{"kind":"CustomResourceDefinition","apiVersion":"apiextensions.k8s.io/v1","spec":{spec}}}"#)
}

fn check_every_place(object: fn(usize) -> String) {
    on_small_stack(move || {
        let codec = codec(Limits::new());
        for (format, place) in every_place() {
            let (fits, over) = (body(&object(LIMIT), format, place), body(&object(LIMIT + 1), format, place));
            let json = within(16 * MIB, || read(&codec, &fits, format, place));
            assert!(json.unwrap_or_else(|error| panic!("{format} {place:?}: {error}")).len() > 2 * LIMIT);
            let refused = within(16 * MIB, || read(&codec, &over, format, place));
            assert_names(refused, "nesting limit of 10000 levels", (format, place));
        }
    });
}

#[test]
fn arrays() {
    check_every_place(|levels| deep(levels, ARRAYS));
}

#[test]
fn maps() {
    check_every_place(|levels| deep(levels, MAPS));
}

#[test]
fn messages() {
    check_every_place(|levels| deep_schema(levels, "{}"));
}

#[test]
fn far_deeper_input_costs_no_more() {
    on_small_stack(|| {
        let flood = |head: &[u8], level: &[u8]| [head, &level.repeat(MIB)].concat();
        for (format, input) in [
            (Format::Json, flood(br#"{"a":"#, b"[")),
            (Format::Yaml, flood(b"a: ", b"[")),
            (Format::Yaml, flood(b"a:\n", b"- ")),
            (Format::Cbor, flood(b"\xa1\x61a", b"\x81")),
        ] {
            let refused = within(16 * MIB, || codec(Limits::new()).read_object(input, format));
            assert_names(refused, "nesting limit", format);
        }
    });
}

/// Writes the object alone and in a list, from each stored form, in every view and filter.
fn check_every_representation(json: &str, format: Format, codec: &Codec) {
    let parameters = [
        "",
        "pretty=1",
        "omit=metadata.managedFields",
        "omit=data.a.a.b+spec.versions.name",
        "keep=data.a.a+spec.versions.schema",
        "manager=me",
        "as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
        "as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
        "as=Table;g=meta.k8s.io;v=v1",
    ];
    for stored in [Format::Json, Format::Protobuf] {
        let object = codec.read_object(body(json, stored, Place::Object), stored).unwrap();
        let list = codec.read_list(body(json, stored, Place::Item), stored).unwrap();
        for parameters in parameters {
            if let Some(encoder) = encoder(codec, format, parameters, Shape::Object) {
                assert!(!encoder.object(&object).unwrap().is_empty());
            }
            if let Some(encoder) = encoder(codec, format, parameters, Shape::List) {
                assert!(!write_list(&encoder, &list).unwrap().is_empty());
            }
        }
    }
}

#[test]
fn every_representation_of_a_deep_object() {
    on_small_stack(|| {
        for format in Format::all() {
            // Indentation is quadratic by nature. Nested arrays escape it in YAML, so maps need not repeat it.
            let objects = match format {
                Format::Json | Format::Yaml => vec![deep(LIMIT, ARRAYS)],
                _ => vec![deep(LIMIT, MAPS), deep_schema(LIMIT, "{}")],
            };
            objects.iter().for_each(|json| check_every_representation(json, format, &codec(Limits::new())));
        }
    });
}

#[test]
fn a_manager_may_own_a_deep_field() {
    on_small_stack(|| {
        let nested = |open: &str| format!("{}{{}}{}", open.repeat(LIMIT - 6), "}".repeat(LIMIT - 6));
        let entry = format!(r#"{{"manager":"me","fieldsV1":{{"f:spec":{}}}}}"#, nested(r#"{"f:a":"#));
        let spec = nested(MAPS.0);
        let json = format!(r#"{{"metadata":{{"managedFields":[{entry}]}},"spec":{spec}}}"#);
        let codec = codec(Limits::new());
        let object = codec.read_object(json, Format::Json).unwrap();
        let owned =
            |format| encoder(&codec, format, "manager=me", Shape::Object).unwrap().object(&object).unwrap();
        assert!(str::from_utf8(&owned(Format::Json)).unwrap().contains(&spec));
        assert!(owned(Format::Yaml).len() > LIMIT * LIMIT / 2);
    });
}

#[test]
fn an_error_far_down_is_short() {
    on_small_stack(|| {
        let codec = codec(Limits::new());
        let json = deep_schema(LIMIT, &format!(r#"{{"{}":1}}"#, "é".repeat(100_000)));
        let object = codec.read_object(json, Format::Json).unwrap();
        let refused = encoder(&codec, Format::Protobuf, "", Shape::Object).unwrap().object(&object);
        assert_names(refused, "spec.versions[0].schema.openAPIV3Schema.not", ());
    });
}
