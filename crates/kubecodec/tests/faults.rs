//! Faults that other API servers have shipped. Each test stands for a whole kind of them.

use bytes::Bytes;
use futures_util::FutureExt;
use http::request::Parts;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use kubecodec::{
    AllowedFilters, Body, Broadcaster, Change, Codec, Column, ColumnType, Columns, Event, Format, ListMeta,
    Object, Reply, Resource, ResourceBuilder, Shape, Status,
};
use serde_json::{Value, json};

const JSON: &str = "application/json";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";
const OMIT: &str = "omit=metadata.managedFields";
const WITH_INITIAL_EVENTS: &str =
    "watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";

/// A kind with no protobuf form.
fn widgets() -> ResourceBuilder {
    Resource::builder("example.com", "v1", "Widget")
}

fn config_maps() -> Resource {
    Resource::builder("", "v1", "ConfigMap").build()
}

fn widget(name: &str) -> Object {
    let metadata = json!({"name": name, "resourceVersion": "30", "managedFields": [{"manager": "me"}]});
    let widget =
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": {"size": 3}});
    Object::from_serde(&widget).unwrap()
}

fn head(method: &str, query: &str, headers: &[(&str, &str)]) -> Parts {
    let request = Request::builder().method(method).uri(format!("/?{query}"));
    let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
    request.body(()).unwrap().into_parts().0
}

fn get(resource: &Resource, query: &str, accept: &str, shape: Shape) -> Reply {
    resource.negotiate(&head("GET", query, &[("accept", accept)]), shape).unwrap()
}

/// What the body gives without waiting.
fn ready(response: &mut Response<Body>) -> Vec<u8> {
    let frames = std::iter::from_fn(|| response.frame().now_or_never().flatten());
    frames.flat_map(|frame| frame.unwrap().into_data().unwrap()).collect()
}

fn document(mut response: Response<Body>) -> (u16, Value) {
    assert_eq!(response.headers()["content-type"], JSON);
    (response.status().as_u16(), serde_json::from_slice(&ready(&mut response)).unwrap())
}

fn events(mut response: Response<Body>) -> Vec<Value> {
    assert_eq!(response.status(), 200);
    let text = String::from_utf8(ready(&mut response)).unwrap();
    assert!(text.ends_with('\n'), "{text}");
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The events of a watch that is still open, so all of them were flushed.
fn initial_events(reply: &Reply) -> Vec<Value> {
    let broadcaster = Broadcaster::new();
    let start = broadcaster.subscribe().with_objects([widget("cog"), widget("gear")]);
    events(reply.watch(start.with_event(Event::initial_events_end("31"))))
}

fn watch_one(reply: &Reply, object: Object) -> Response<Body> {
    let broadcaster = Broadcaster::new();
    let response = reply.watch(broadcaster.subscribe());
    broadcaster.publish(&Change::added(object));
    response
}

fn decode(resource: &Resource, method: &str, content_type: &str, body: impl Into<Bytes>) -> Object {
    let head = head(method, "fieldValidation=Strict", &[("content-type", content_type)]);
    resource.receive(&head, Full::new(body.into())).now_or_never().unwrap().unwrap().object().unwrap().0
}

#[test]
fn deleting_a_collection_without_protobuf_falls_back_to_json() {
    let head = head("DELETE", "", &[("accept", &format!("{PROTOBUF},{JSON}"))]);
    let reply = widgets().build().negotiate(&head, Shape::List).unwrap();
    let (code, list) = document(reply.list(ListMeta::new("31"), [widget("gear")]));
    assert_eq!((code, &list["kind"]), (200, &json!("WidgetList")));
}

#[test]
fn protobuf_alone_is_refused_for_a_kind_without_it() {
    let refusal = widgets().build().negotiate(&head("GET", "", &[("accept", PROTOBUF)]), Shape::Object);
    let mut response = Response::from(refusal.unwrap_err());
    assert_eq!(response.status(), 406);
    let format = Format::from_content_type(response.headers().get("content-type")).unwrap();
    let status = Codec::new().read_object(ready(&mut response), format).unwrap();
    let (_, status) = document(get(&widgets().build(), "", JSON, Shape::Object).object(&status));
    assert_eq!((&status["kind"], &status["reason"]), (&json!("Status"), &json!("NotAcceptable")));
}

#[test]
fn a_metadata_watch_sends_only_metadata() {
    let accept = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
    let events = events(watch_one(&get(&widgets().build(), "watch=1", accept, Shape::Watch), widget("gear")));
    let metadata = json!({"name": "gear", "resourceVersion": "30", "managedFields": [{"manager": "me"}]});
    let object =
        json!({"kind": "PartialObjectMetadata", "apiVersion": "meta.k8s.io/v1", "metadata": metadata});
    assert_eq!(events, [json!({"type": "ADDED", "object": object})]);
}

/// What `kubectl create configmap paint --from-literal=hue=teal` sends.
const PAINT: &[u8] = b"k8s\0\x0a\x0f\x0a\x02v1\x12\x09ConfigMap\x12\x24\
    \x0a\x15\x0a\x05paint\x12\0\x1a\0\x22\0\x2a\0\x32\0\x38\0\x42\0\x12\x0b\x0a\x03hue\x12\x04teal\x1a\0\x22\0";

#[test]
fn a_protobuf_body_is_decoded() {
    let paint = decode(&config_maps(), "POST", PROTOBUF, PAINT);
    let (code, paint) = document(get(&config_maps(), "", JSON, Shape::Object).created(&paint));
    assert_eq!((code, &paint["data"]), (201, &json!({"hue": "teal"})));
}

#[test]
fn only_the_object_of_a_protobuf_event_has_an_envelope() {
    let paint = decode(&config_maps(), "POST", PROTOBUF, PAINT);
    let frame = ready(&mut watch_one(&get(&config_maps(), "watch=1", PROTOBUF, Shape::Watch), paint));
    let length = PAINT.len() as u8;
    let start = [&[0, 0, 0, length + 11], &b"\x0a\x05ADDED"[..], &[0x12, length + 2, 0x0a, length]].concat();
    assert_eq!(frame, [&start, PAINT].concat());
}

#[test]
fn an_expired_version_is_an_error_event_under_200() {
    for accept in [JSON, TABLE] {
        let (broadcaster, expired) = (Broadcaster::new(), Event::error(&Status::expired("too old")));
        let reply = get(&widgets().build(), "watch=1&resourceVersion=1", accept, Shape::Watch);
        let status = json!({
            "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
            "message": "too old", "reason": "Expired", "code": 410,
        });
        let events = events(reply.watch(broadcaster.subscribe().with_event(expired)));
        assert_eq!(events, [json!({"type": "ERROR", "object": status})]);
    }
}

#[test]
fn initial_events_end_in_a_marked_bookmark() {
    let events = initial_events(&get(&widgets().build(), WITH_INITIAL_EVENTS, JSON, Shape::Watch));
    assert_eq!(Vec::from_iter(events.iter().map(|event| &event["type"])), ["ADDED", "ADDED", "BOOKMARK"]);
    let metadata = json!({"resourceVersion": "31", "annotations": {"k8s.io/initial-events-end": "true"}});
    assert_eq!(
        events[2]["object"],
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata})
    );
}

#[test]
fn the_marker_survives_tables_and_every_filter() {
    let widgets = widgets().filters(AllowedFilters::any()).build();
    for filter in [OMIT, "omit=metadata.annotations", "keep=spec.size", "manager=me"] {
        for include in ["Metadata", "Object", "None"] {
            let query = format!("{WITH_INITIAL_EVENTS}&includeObject={include}");
            let events = initial_events(&get(&widgets, &query, &format!("{TABLE};{filter}"), Shape::Watch));
            let annotations = &events[2]["object"]["rows"][0]["object"]["metadata"]["annotations"];
            assert_eq!(annotations, &json!({"k8s.io/initial-events-end": "true"}), "{filter}, {include}");
        }
    }
}

#[test]
fn curl_gets_an_indented_refusal_but_one_line_an_event() {
    let head = head("GET", "watch=1&pretty=true&allowWatchBookmarks=true", &[("user-agent", "curl/8")]);
    let reply = widgets().build().negotiate(&head, Shape::Watch).unwrap();
    let refuse = || reply.status(Status::forbidden("example.com", "widgets", "", "no rights"));
    assert!(ready(&mut refuse()).starts_with(b"{\n  \"kind\": \"Status\",\n"));
    let (code, status) = document(refuse());
    assert_eq!((code, &status["reason"]), (403, &json!("Forbidden")));
    assert_eq!(initial_events(&reply).len(), 3);
}

#[test]
fn too_many_cells_are_an_error_before_anything_is_sent() {
    let columns = [Column::new("Name", ColumnType::String), Column::new("Size", ColumnType::Integer)];
    let columns = Columns::from_printer(columns, |object| vec![object.name().into(); 3]);
    let widgets = widgets().columns(columns).build();
    let one = get(&widgets, "", TABLE, Shape::Object).object(&widget("gear"));
    let list = get(&widgets, "", TABLE, Shape::List).list(ListMeta::new("31"), [widget("gear")]);
    for (code, status) in [one, list].map(document) {
        assert_eq!((code, &status["kind"]), (500, &json!("Status")));
    }
}

#[test]
fn omit_holds_for_every_verb_and_view() {
    let (widgets, gear) = (widgets().build(), widget("gear"));
    for (view, query) in [(JSON, ""), (TABLE, ""), (TABLE, "includeObject=Object")] {
        for (accept, is_kept) in [(view.to_owned(), true), (format!("{view};{OMIT}"), false)] {
            let reply = |shape| get(&widgets, query, &accept, shape);
            for mut response in [
                reply(Shape::Object).object(&gear),
                reply(Shape::Object).created(&gear),
                reply(Shape::List).list(ListMeta::new("31"), [gear.clone()]),
                watch_one(&reply(Shape::Watch), gear.clone()),
            ] {
                let text = String::from_utf8(ready(&mut response)).unwrap();
                assert!(text.contains(r#""name":"gear""#), "{text}");
                assert_eq!(text.contains("managedFields"), is_kept, "{accept}: {text}");
            }
        }
    }
}

/// A server keeps the stored ownership if the key is absent, and erases it for `[]`.
#[test]
fn an_object_read_with_omit_is_written_back_without_the_key() {
    let (config_maps, metadata) = (config_maps(), json!({"name": "paint", "resourceVersion": "30"}));
    let mut stored = json!({"metadata": metadata});
    stored["metadata"]["managedFields"] = json!([{"manager": "me"}]);
    for media_type in Format::all().map(Format::media_type) {
        let read =
            ready(&mut get(&config_maps, "", &format!("{media_type};{OMIT}"), Shape::Object).value(&stored));
        let written = decode(&config_maps, "PUT", media_type, read);
        let (_, written) = document(get(&config_maps, "", JSON, Shape::Object).object(&written));
        assert_eq!(written["metadata"], metadata, "{media_type}");
    }
}

#[test]
fn yaml_quotes_strings_that_would_read_as_something_else() {
    let spec = json!({"spec": {"a": "off", "b": "42e7", "c": "N", "d": "0819", "e": "7:45"}});
    let yaml = ready(&mut get(&widgets().build(), "", "application/yaml", Shape::Object).value(&spec));
    let expected = "spec:\n  a: \"off\"\n  b: \"42e7\"\n  c: \"N\"\n  d: \"0819\"\n  e: \"7:45\"\n";
    assert!(yaml.ends_with(expected.as_bytes()), "{}", String::from_utf8_lossy(&yaml));
}
