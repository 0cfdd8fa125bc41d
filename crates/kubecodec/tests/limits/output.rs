use http_body_util::BodyExt;
use kubecodec::{Cache, Column, ColumnType, Columns, Format, Limits, ListMeta, Object, Resource, Shape};

use crate::support::*;

const NAMED: &str = "output size limit of 262144 bytes (Limits::with_output_size)";

fn limited() -> kubecodec::Codec {
    codec(Limits::new().with_output_size(256 * KIB))
}

/// `inner` at a depth of 2,000 maps.
fn deep(inner: &str) -> Object {
    let (open, close) = (r#"{"a":"#.repeat(2000), "}".repeat(2000));
    Object::from_json(format!(r#"{{"kind":"Widget","spec":{open}{inner}{close}}}"#)).unwrap()
}

#[test]
fn indentation_stops_at_the_limit() {
    let codec = codec(Limits::new().with_output_size(16 * MIB));
    let many = |part: &str| part.repeat(50_000);
    for (inner, format) in [
        (format!("[{}0]", many("0,")), Format::Json),
        (format!("[{}0]", many("0,")), Format::Yaml),
        (format!(r#""{}a""#, many("a ")), Format::Yaml),
        (format!(r#""{}a""#, many(r"a\n")), Format::Yaml),
        (format!(r#"{{"{}a":0}}"#, many(r"\t ")), Format::Yaml),
    ] {
        let (object, encoder) = (deep(&inner), encoder(&codec, format, "pretty=1", Shape::Object).unwrap());
        assert_names(
            within(40 * MIB, || encoder.object(&object)),
            "output size limit",
            (format, &inner[..9]),
        );
    }
}

#[test]
fn zero_values_stop_at_the_limit() {
    let convert = |object: &Object, format| {
        let encoder = encoder(&limited(), format, "", Shape::Object).unwrap();
        assert_names(within(8 * MIB, || encoder.object(object)), NAMED, format);
    };
    for empty in ["{}", "null"] {
        let containers = vec![empty; 500_000].join(",");
        let json = format!(r#"{{"kind":"Pod","apiVersion":"v1","spec":{{"containers":[{containers}]}}}}"#);
        convert(&Object::from_json(json).unwrap(), Format::Protobuf);
    }
    // A pod whose spec is 2^17 empty containers.
    let head = b"k8s\0\x0a\x09\x0a\x02v1\x12\x03Pod\x12\x84\x80\x10\x12\x80\x80\x10";
    let pod =
        lenient().read_object([&head[..], &b"\x12\x00".repeat(1 << 17)].concat(), Format::Protobuf).unwrap();
    [Format::Json, Format::Yaml, Format::Cbor].into_iter().for_each(|format| convert(&pod, format));
}

#[test]
fn the_limit_is_exact_cached_or_not_and_is_each_items_own() {
    let json = format!(r#"{{"kind":"ConfigMap","apiVersion":"v1","data":{{"a":"{}"}}}}"#, "b".repeat(1000));
    let object = Object::from_json(json).unwrap();
    let list =
        Resource::builder("", "v1", "ConfigMap").build().list(ListMeta::new("7"), vec![object.clone(); 9]);
    for cache in [Cache::new(0), Cache::new(MIB)] {
        for format in [Format::Json, Format::Yaml, Format::Cbor, Format::Protobuf] {
            let encoder = |limit| {
                let codec = codec(Limits::new().with_output_size(limit)).with_cache(cache.clone());
                encoder(&codec, format, "", Shape::Object).unwrap()
            };
            let length = encoder(usize::MAX).object(&object).unwrap().len();
            assert!(encoder(length).object(&object).is_ok() && write_list(&encoder(1100), &list).is_ok());
            assert_names(encoder(length - 1).object(&object), "output size limit", format);
            assert_names(write_list(&encoder(1000), &list), "items[0]: over the output size limit", format);
        }
    }
}

#[tokio::test]
async fn a_server_answers_with_a_status_or_aborts_that_body() {
    let columns =
        Columns::from_paths(vec![(Column::new("Text", ColumnType::String), ".text"); 1000]).unwrap();
    let widgets = Resource::builder("example.com", "v1", "Widget").codec(limited()).columns(columns).build();
    let reply = |accept, shape| {
        widgets.negotiate(&http::Request::get("/").header("accept", accept).body(()).unwrap(), shape).unwrap()
    };
    let long = Object::from_json(format!(r#"{{"text":"{}"}}"#, "a".repeat(100_000))).unwrap();
    for (accept, object) in
        [("application/yaml", &deep("0")), ("application/json;as=Table;g=meta.k8s.io;v=v1", &long)]
    {
        let response = within(4 * MIB, || reply(accept, Shape::Object).object(object));
        assert_eq!(response.status(), 500);
        let body = response.into_body().collect().await.unwrap().to_bytes();
        assert!(String::from_utf8_lossy(&body).contains("Limits::with_output_size"));
    }
    assert_eq!(reply("application/yaml,application/json", Shape::Object).object(&deep("0")).status(), 200);

    let response =
        reply("application/yaml", Shape::List).list_async(ListMeta::new("7"), [long, deep("0")]).await;
    assert_eq!(response.status(), 200);
    assert_names(response.into_body().collect().await, NAMED, ());
}
