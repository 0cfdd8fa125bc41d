use std::io::{self, Write};

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use http::request::Parts;
use http_body::Frame;
use http_body_util::{Full, StreamBody};
use kubecodec_negotiation::PatchType;
use serde_json::{Value, json};

use kubecodec_negotiation::{Format, Representation};

use super::*;
use crate::codec::Codec;
use crate::endpoint::resource::Resource;
use crate::limits::Limits;
use crate::object::Object;
use crate::object::status::Status;

const JSON: &str = "application/json";
const GUARDED: &str = r#"{"metadata":{"annotations":{"kubecodec/partial/do-not-write":"true"}}}"#;

fn widgets() -> Resource {
    Resource::builder("example.com", "v1", "Widget").build()
}

fn built_in(kind: &str) -> Resource {
    Resource::builder("", "v1", kind).build()
}

fn head(method: &str, query: &str, headers: &[(&str, &str)]) -> Parts {
    let request = http::Request::builder().method(method).uri(format!("/?{query}"));
    let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
    request.body(()).unwrap().into_parts().0
}

fn receive<'a>(resource: &'a Resource, head: &'a Parts, body: &[u8]) -> Result<RequestBody<'a>, Status> {
    resource.receive(head, Full::new(Bytes::copy_from_slice(body))).now_or_never().unwrap()
}

fn post(
    resource: &Resource,
    query: &str,
    media_type: &str,
    body: &[u8],
) -> Result<(String, Vec<String>), Status> {
    let head = head("POST", query, &[("content-type", media_type)]);
    let (object, warnings) = receive(resource, &head, body)?.object()?;
    Ok((String::from_utf8(object.bytes().to_vec()).unwrap(), warnings.iter().map(String::from).collect()))
}

fn encoded(json: &str, format: Format) -> Bytes {
    Codec::new()
        .encoder(Representation::new(format))
        .object(&Object::from_json(json.to_owned()).unwrap())
        .unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Status>, code: u16, text: &str) {
    let status = result.unwrap_err();
    assert!(status.code() == code && status.message().contains(text), "{status:?}");
}

#[test]
fn every_format_gives_the_same_object() {
    let expected =
        json!({"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"paint"},"data":{"hue":"teal"}});
    for format in Format::all() {
        let body = encoded(&expected.to_string(), format);
        let (json, warnings) = post(&built_in("ConfigMap"), "", format.media_type(), &body).unwrap();
        assert_eq!((serde_json::from_str::<Value>(&json).unwrap(), warnings), (expected.clone(), vec![]));
        assert_refused(post(&built_in("Secret"), "", format.media_type(), &body), 400, "ConfigMap");
    }
}

#[test]
fn a_missing_type_is_filled_in_and_another_is_refused() {
    for body in ["{}", r#"{"kind":"Widget"}"#, r#"{"kind":null,"apiVersion":""}"#] {
        let (json, _) = post(&widgets(), "", "", body.as_bytes()).unwrap();
        assert_eq!(json, r#"{"apiVersion":"example.com/v1","kind":"Widget"}"#);
    }
    assert_refused(post(&widgets(), "", JSON, br#"{"apiVersion":"example.com/v2"}"#), 400, "example.com/v2");
    for body in ["", "[]", "{", "{}{}"] {
        assert_refused(post(&widgets(), "", JSON, body.as_bytes()), 400, "cannot be decoded");
    }
}

#[test]
fn protobuf_needs_a_kind_with_that_form() {
    let protobuf = Format::Protobuf.media_type();
    assert_refused(post(&widgets(), "", protobuf, b"anything"), 415, "include: application/json");
    assert_refused(post(&widgets(), "", "text/plain", b"{}"), 415, "text/plain");

    let (codec, head) = (Codec::new(), head("POST", "", &[("content-type", protobuf)]));
    let decode = |body| codec.receive(&head, Full::new(body)).now_or_never().unwrap()?.object();
    assert_refused(decode(Bytes::from_static(b"k8s\0\x0a\x07\x0a\x02v1\x12\x01X\x12\0")), 415, "\"X\"");
    let pod = decode(encoded(r#"{"kind":"Pod","apiVersion":"v1"}"#, Format::Protobuf)).unwrap().0;
    assert_eq!((pod.kind(), pod.stored_format()), (Some("Pod"), Format::Json));
}

#[test]
fn protobuf_is_checked_in_full() {
    let pod = |message: &[u8]| {
        let body = [b"k8s\0\x12", &[message.len() as u8][..], message].concat();
        post(&built_in("Pod"), "", Format::Protobuf.media_type(), &body)
    };
    assert_refused(pod(b"\x12\x02\x12\x7f"), 400, "spec");
    assert_eq!(pod(b"\x12\x03\x98\x06\x01").unwrap().1, [r#"unknown field "spec.#99""#]);
}

#[test]
fn field_validation_decides_about_unknown_fields() {
    let body = br#"{"x":1,"metadata":{"managedFields":[]},"spec":{"containers":[{"y":{},"livenessProbe":{"exec":{},"z":1}}]}}"#;
    let kept = r#"{"kind":"Pod","apiVersion":"v1","metadata":{"managedFields":[]},"spec":{"containers":[{"name":"","resources":{},"livenessProbe":{"exec":{}}}]},"status":{}}"#;
    let paths = ["x", "spec.containers[0].y", "spec.containers[0].livenessProbe.z"];
    let warnings = paths.map(|path| format!("unknown field {path:?}")).to_vec();
    let pod = |query| post(&built_in("Pod"), query, JSON, body);
    assert_eq!(pod("").unwrap(), (kept.into(), warnings.clone()));
    assert_eq!(pod("fieldValidation=Ignore").unwrap(), (kept.into(), vec![]));
    assert_refused(pod("fieldValidation=Strict"), 400, &warnings.join(", "));
    assert_refused(pod("fieldValidation=Loose"), 422, "fieldValidation");
}

#[test]
fn unions_are_checked_and_raw_values_are_not() {
    let definitions = Resource::builder("apiextensions.k8s.io", "v1", "CustomResourceDefinition").build();
    let schema =
        json!({"default":{"free":1},"items":[{"a":1}],"additionalProperties":{"b":1,"type":"string"}});
    let body = json!({"spec":{"versions":[{"schema":{"openAPIV3Schema":schema}}]}}).to_string();
    let (json, warnings) = post(&definitions, "", JSON, body.as_bytes()).unwrap();
    assert_eq!(warnings.len(), 2, "{warnings:?}");
    assert!(json.contains(r#"{"default":{"free":1},"items":[{}],"additionalProperties":{"type":"string"}}"#));
}

#[test]
fn repeated_keys_are_reported_and_resolved_as_in_go() {
    let body = br#"{"data":{"a":"1"},"d\u0061ta":{"b":"2"}}"#;
    let (merged, warnings) = post(&built_in("ConfigMap"), "", JSON, body).unwrap();
    assert!(merged.ends_with(r#""data":{"a":"1","b":"2"}}"#), "{merged}");
    assert_eq!(warnings, [r#"duplicate field "data""#]);
    assert!(post(&widgets(), "", JSON, body).unwrap().0.ends_with(r#""Widget","d\u0061ta":{"b":"2"}}"#));
    let yaml = post(&widgets(), "fieldValidation=Strict", "application/yaml", b"spec: {a: 1, a: 2}");
    assert_refused(yaml, 400, r#"duplicate field "spec.a""#);
}

#[test]
fn a_wrong_type_is_refused_with_its_path() {
    let body = br#"{"spec":{"containers":[{"image":3}]}}"#;
    assert_refused(
        post(&built_in("Pod"), "", JSON, body),
        400,
        "spec.containers[0].image: expected a string",
    );
    assert_refused(post(&widgets(), "", JSON, br#"{"metadata":{"name":3}}"#), 400, "metadata.name");
    assert_refused(post(&widgets(), "", JSON, br#"{"metadata":[]}"#), 400, "metadata");
}

#[test]
fn a_serde_type_says_which_fields_are_known() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Widget {
        parts: Option<Vec<Part>>,
    }
    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Part {
        size: u8,
    }
    let (widgets, head) = (widgets(), head("PUT", "", &[]));
    let decode = |body: &str| receive(&widgets, &head, body.as_bytes())?.value::<Widget>();
    let (widget, warnings) = decode(r#"{"parts":[{"size":1,"size":2,"hue":0}]}"#).unwrap();
    assert_eq!(widget, Widget { parts: Some(vec![Part { size: 2 }]) });
    let expected = [r#"duplicate field "parts[0].size""#, r#"unknown field "parts[0].hue""#];
    assert_eq!(warnings.iter().collect::<Vec<_>>(), expected);
    assert_refused(decode(r#"{"parts":[{"size":300}]}"#), 400, "parts[0].size: invalid value");
}

#[test]
fn warnings_are_few_short_and_safe() {
    let key = |number| format!("{number}\r\nSet-Cookie: \"\\\u{7f}{}", "é".repeat(500));
    let body = Value::from_iter((0..1000).map(|number| (key(number), 1))).to_string();
    let (pods, head) = (built_in("Pod"), head("POST", "", &[]));
    let (object, warnings) = receive(&pods, &head, body.as_bytes()).unwrap().object().unwrap();
    assert_eq!(
        object.bytes(),
        r#"{"kind":"Pod","apiVersion":"v1","metadata":{},"spec":{"containers":null},"status":{}}"#
    );
    let response = warnings.attach(http::Response::new(()));
    let headers: Vec<_> =
        response.headers().values().map(|value| str::from_utf8(value.as_bytes()).unwrap()).collect();
    assert_eq!((headers.len(), headers[24]), (25, r#"299 - "further warnings were left out""#));
    assert!(headers[0].starts_with(r#"299 - "unknown field \"0\\r\\nSet-Cookie: \\\"\\\\\\x7fé"#));
    assert!(headers.iter().all(|header| header.len() < 300 && header.ends_with('"')));
}

#[test]
fn nesting_is_read_up_to_the_limit() {
    let nested = |levels| format!("{}1{}", r#"{"a":1,"a":"#.repeat(levels), "}".repeat(levels));
    let (json, _) = post(&widgets(), "", JSON, nested(10_000).as_bytes()).unwrap();
    assert_eq!(json.matches(r#""a""#).count(), 10_000);
    assert_refused(post(&widgets(), "", JSON, nested(10_001).as_bytes()), 400, "nesting limit");
}

#[test]
fn the_limit_holds_before_and_after_gzip() {
    let codec = Codec::new().with_limits(Limits::new().with_request_body(100));
    let read = |headers: &[_], chunks: Vec<io::Result<Vec<u8>>>| {
        let frames = chunks.into_iter().map(|chunk| chunk.map(|chunk| Frame::data(Bytes::from(chunk))));
        let head = head("POST", "", headers);
        let body = codec.receive(&head, StreamBody::new(stream::iter(frames))).now_or_never().unwrap();
        body.map(|body| body.bytes().len())
    };
    let gzip = |length| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(&vec![0; length]).unwrap();
        vec![encoder.finish()]
    };
    let (broken, gzipped) = (|| Err(io::Error::other("reset")), [("content-encoding", "GZIP")]);
    assert_eq!(read(&[], vec![Ok(vec![0; 50]), Ok(vec![0; 50])]).unwrap(), 100);
    assert_refused(read(&[], vec![Ok(vec![0; 50]), Ok(vec![0; 51]), broken()]), 413, "limit of 100 bytes");
    assert_refused(read(&[("content-length", "101")], vec![broken()]), 413, "limit of 100 bytes");
    assert_refused(read(&[], vec![broken()]), 400, "reset");
    assert_eq!(read(&gzipped, gzip(100)).unwrap(), 100);
    assert_refused(read(&gzipped, gzip(101)), 413, "limit of 100 bytes");
    assert_refused(read(&gzipped, vec![Ok(b"plain text, not gzip".into())]), 400, "gzip");
    for coding in ["br", "gzip, gzip"] {
        assert_refused(read(&[("content-encoding", coding)], gzip(1)), 415, "Content-Encoding");
    }
}

#[test]
fn errors_come_in_the_accepted_format() {
    let (widgets, head) = (widgets(), head("POST", "", &[("accept", "application/yaml")]));
    let body = receive(&widgets, &head, b"{").unwrap();
    let too_large = receive(&widgets, &head, &vec![0; 4 << 20]).err();
    for status in [body.object().err(), body.patch(&[]).err(), body.delete_options().err(), too_large] {
        assert_eq!(http::Response::from(status.unwrap()).headers()["content-type"], "application/yaml");
    }
}

fn patch(patch_type: PatchType, body: &[u8]) -> Result<Bytes, Status> {
    let accepted = [PatchType::Json, PatchType::Merge, PatchType::ApplyYaml, PatchType::ApplyCbor];
    let head = head("PATCH", "fieldManager=me", &[("content-type", patch_type.media_type())]);
    Ok(receive(&widgets(), &head, body)?.patch(&accepted)?.json().clone())
}

#[test]
fn patches_become_json() {
    assert_eq!(patch(PatchType::Json, b"[ ]").unwrap(), "[]");
    assert_eq!(patch(PatchType::Merge, br#"{"a":1, "a":null}"#).unwrap(), r#"{"a":null}"#);
    let applied = r#"{"apiVersion":"example.com/v1","kind":"Widget"}"#;
    assert_eq!(patch(PatchType::ApplyYaml, &encoded(applied, Format::Yaml)).unwrap(), applied);
    let cbor = patch(PatchType::ApplyCbor, &encoded(applied, Format::Cbor)).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&cbor).unwrap(), applied.parse::<Value>().unwrap());
    assert_refused(patch(PatchType::Strategic, b"{}"), 415, "include: application/json-patch+json");
    assert_refused(patch(PatchType::Json, b"{}"), 400, "expected an array");
    assert_refused(patch(PatchType::ApplyYaml, b"kind: Pod"), 400, "Pod");
}

#[test]
fn the_write_guard_is_refused_wherever_it_comes() {
    let typed = GUARDED.replacen('{', r#"{"kind":"Pod","apiVersion":"v1","#, 1);
    for format in Format::all() {
        assert_refused(
            post(&built_in("Pod"), "", format.media_type(), &encoded(&typed, format)),
            422,
            "filter",
        );
    }
    assert_refused(patch(PatchType::Merge, GUARDED.as_bytes()), 422, "filter");
    assert_refused(patch(PatchType::ApplyYaml, GUARDED.as_bytes()), 422, "filter");
    let guarded: Value = serde_json::from_str(GUARDED).unwrap();
    for path in
        ["", "/metadata", "/metadata/annotations", "/metadata/annotations/kubecodec~1partial~1do-not-write"]
    {
        let addition = json!([{"op": "add", "path": path, "value": guarded.pointer(path)}]).to_string();
        assert_refused(patch(PatchType::Json, addition.as_bytes()), 422, "filter");
        let removal = json!([{"op": "remove", "path": path}]).to_string();
        assert_eq!(patch(PatchType::Json, removal.as_bytes()).is_err(), path.ends_with("do-not-write"));
    }
    assert!(patch(PatchType::Merge, format!(r#"{{"spec":{GUARDED}}}"#).as_bytes()).is_ok());
}

fn delete(query: &str, media_type: &str, body: &[u8]) -> Result<DeleteOptions, Status> {
    receive(&widgets(), &head("DELETE", query, &[("content-type", media_type)]), body)?.delete_options()
}

#[test]
fn delete_options_come_from_the_body_or_the_query() {
    let expected =
        delete("gracePeriodSeconds=5&uid=u&resourceVersion=7&orphanDependents=1&dryRun=All", "x", b"")
            .unwrap();
    assert_eq!((expected.required_uid(), expected.required_resource_version()), (Some("u"), Some("7")));
    assert_eq!(expected.grace_period(), Some(std::time::Duration::from_secs(5)));
    assert_eq!(
        (expected.propagation_policy(), expected.is_dry_run()),
        (Some(PropagationPolicy::Orphan), true)
    );
    let json = r#"{"kind":"DeleteOptions","apiVersion":"example.com/v1","gracePeriodSeconds":5,
        "preconditions":{"uid":"u","resourceVersion":"7"},"propagationPolicy":"Orphan","dryRun":["All"]}"#;
    for format in Format::all() {
        assert_eq!(delete("uid=other", format.media_type(), &encoded(json, format)).unwrap(), expected);
    }
    assert!(delete("dryRun=All", JSON, b"{}").unwrap().is_dry_run());
}

#[test]
fn bad_delete_options_are_refused() {
    assert_refused(delete("", JSON, br#"{"kind":"Pod"}"#), 400, "Pod");
    assert_refused(delete("", JSON, br#"{"dryRun":"All"}"#), 400, "dryRun");
    assert_refused(delete("", JSON, br#"{"dryRun":"All","metadata":{}}"#), 400, "dryRun");
    assert_refused(delete("", JSON, br#"{"dryRun":["Some"]}"#), 422, "dryRun");
    assert_refused(DeleteOptions::from_serde(&json!({"dryRun": "All"})), 400, "dryRun");
    assert_refused(
        DeleteOptions::from_serde(&json!({"preconditions": {"uid": 7}})),
        400,
        "preconditions.uid",
    );
    assert_refused(delete("propagationPolicy=Soon", JSON, b""), 422, "propagationPolicy");
    assert_refused(delete("propagationPolicy=Orphan&orphanDependents=1", JSON, b""), 422, "orphanDependents");
}
