use std::time::Duration;

use futures_util::stream;
use http_body_util::BodyExt;
use kubecodec::object::EventType;
use kubecodec::{Codec, Event, Format, Object, Resource, Shape, Status};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

fn watch(resource: &Resource, uri: &str, accept: &str, events: Vec<Event>) -> Vec<u8> {
    bytes(reply(resource, uri, accept, Shape::Watch).watch(stream::iter(events)))
}

fn lines(body: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(body).into_iter().map(Result::unwrap).collect()
}

fn paint() -> Object {
    config_map("paint", json!({"hue": "te}\"al"}))
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn events_read_back_from_chunks_of_any_size(size in 1..400usize, format in prop::sample::select(&[Format::Json, Format::Protobuf, Format::Cbor][..])) {
        let sent = vec![Event::added(paint()), Event::bookmark("8"), Event::deleted(paint()), Event::error(&Status::expired("old"))];
        let body = watch(&config_maps(), "/?allowWatchBookmarks=true", format.media_type(), sent.clone());
        let (mut reader, mut read) = (Codec::new().event_reader(format).unwrap(), Vec::new());
        for chunk in body.chunks(size) {
            reader.push(chunk.to_vec());
            read.extend(std::iter::from_fn(|| reader.next_event().unwrap()));
        }
        reader.finish().unwrap();
        let summary = |event: &Event| (event.event_type(), event.object().resource_version().map(String::from));
        prop_assert_eq!(read.iter().map(summary).collect::<Vec<_>>(), sent.iter().map(summary).collect::<Vec<_>>());

        let mut cut_short = Codec::new().event_reader(format).unwrap();
        cut_short.push(body[..size.min(50)].to_vec());
        prop_assert!(cut_short.next_event().unwrap().is_none() && cut_short.finish().is_err());
    }
}

#[test]
fn a_bookmark_is_an_empty_object_of_the_kind_and_is_sent_only_when_allowed() {
    let pods = Resource::builder("", "v1", "Pod").build();
    assert_eq!(watch(&pods, "/", "application/json", vec![Event::bookmark("8")]), b"");
    let object = |resource| {
        let body =
            watch(resource, "/?allowWatchBookmarks=true", "application/json", vec![Event::bookmark("8")]);
        String::from_utf8(body).unwrap().replace(r#"{"type":"BOOKMARK","object":"#, "")
    };
    assert_eq!(
        object(&pods).trim_end(),
        r#"{"kind":"Pod","apiVersion":"v1","metadata":{"resourceVersion":"8"},"spec":{"containers":null},"status":{}}}"#
    );
    assert_eq!(
        object(&widgets()).trim_end(),
        r#"{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"resourceVersion":"8"}}}"#
    );
}

#[test]
fn only_the_first_table_has_columns_and_an_error_stays_a_status() {
    let event = Event::added(paint());
    let events = vec![event.clone(), event.clone(), Event::error(&Status::expired("old")), event];
    let sent = lines(&watch(&config_maps(), "/", "application/json;as=Table;g=meta.k8s.io;v=v1", events));
    assert_eq!(
        sent.iter().map(|event| &event["object"]["kind"]).collect::<Vec<_>>(),
        ["Table", "Table", "Status"]
    );
    assert!(
        sent[0]["object"]["columnDefinitions"].is_array() && sent[1]["object"]["columnDefinitions"].is_null()
    );
}

#[test]
fn an_event_that_cannot_be_encoded_ends_the_watch_with_an_error_that_names_the_field() {
    let newer = Object::from_json(r#"{"newer":1}"#).unwrap();
    let body = watch(&config_maps(), "/", PROTOBUF, vec![Event::added(newer), Event::added(paint())]);
    let mut reader = Codec::new().read_watch_file(body).unwrap();
    let event = reader.next_event().unwrap().unwrap();
    assert_eq!(event.event_type(), EventType::Error);
    assert!(event.object().to_serde::<Value>().unwrap()["message"].as_str().unwrap().contains("newer"));
    assert!(reader.next_event().unwrap().is_none());
}

#[test]
fn another_type_of_the_same_event_shares_its_bytes() {
    for accept in ["application/json", PROTOBUF, "application/cbor"] {
        let mut events = encoder(&Codec::new(), accept, Shape::Watch).events().unwrap();
        let mut pieces = |event: &Event| events.encode(event).unwrap().collect::<Vec<_>>();
        let modified = Event::modified(paint());
        let (first, second) = (pieces(&modified), pieces(&modified.clone().with_type(EventType::Added)));
        assert_eq!(first[0].as_ptr_range().end, second[1].as_ptr_range().end);
        assert_eq!(second.concat(), pieces(&Event::added(paint())).concat());
    }
}

#[tokio::test]
async fn timeout_seconds_ends_a_silent_watch() {
    let response =
        reply(&widgets(), "/?timeoutSeconds=1", "application/json", Shape::Watch).watch(stream::pending());
    let body = tokio::time::timeout(Duration::from_secs(60), response.into_body().collect()).await;
    assert_eq!(body.unwrap().unwrap().to_bytes(), "");
}
