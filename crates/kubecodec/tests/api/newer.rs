//! Built-in resources, and objects that are newer than the schema.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use http::{Request, Response};
use http_body_util::BodyExt;
use kubecodec::object::EventType;
use kubecodec::{Body, Codec, Event, Format, ListMeta, Object, Resource, Shape};
use serde_json::json;

use crate::support::*;

const EITHER: &str = "application/vnd.kubernetes.protobuf,*/*";

fn known() -> Object {
    config_map("known", json!({}))
}

fn newer() -> Object {
    Object::from_json(r#"{"metadata":{"name":"newer"},"invented":1}"#).unwrap()
}

/// Its source never ends.
fn watch(resource: &Resource, accept: &str, objects: Vec<Object>) -> Response<Body> {
    let events = stream::iter(objects).map(Event::added).chain(stream::pending());
    reply(resource, "/", accept, Shape::Watch).watch(events)
}

fn is_protobuf(response: &Response<Body>) -> bool {
    response.headers()["content-type"].as_bytes().starts_with(PROTOBUF.as_bytes())
}

async fn events(response: Response<Body>) -> Vec<EventType> {
    let mut reader = Codec::new().event_reader(Format::Protobuf).unwrap();
    reader.push(response.into_body().collect().await.unwrap().to_bytes());
    std::iter::from_fn(|| Some(reader.next_event().unwrap()?.event_type())).collect()
}

#[tokio::test]
async fn a_protobuf_watch_ends_cleanly_and_resumes_as_json() {
    let resource = config_maps();
    assert_eq!(events(watch(&resource, EITHER, vec![known(), newer(), known()])).await, [EventType::Added]);
    assert_eq!(watch(&resource.clone(), EITHER, vec![]).headers()["content-type"], "application/json");

    let metadata = format!("{PROTOBUF};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,*/*");
    assert!(is_protobuf(&watch(&resource, &metadata, vec![])));
    assert!(is_protobuf(&watch(&config_maps(), EITHER, vec![])));
    assert_eq!(events(watch(&resource, PROTOBUF, vec![newer()])).await, [EventType::Error]);
}

#[tokio::test]
async fn a_watch_without_an_event_lasts_a_second() {
    let started = Instant::now();
    assert_eq!(events(watch(&config_maps(), EITHER, vec![newer()])).await, []);
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[test]
fn a_list_tells_of_the_newer_object_before_any_watch() {
    let resource = config_maps();
    assert!(!is_protobuf(&reply(&resource, "/", EITHER, Shape::Object).object(&newer())));
    assert!(is_protobuf(&watch(&resource, EITHER, vec![])), "one answer may be to a dry run");
    let list = |objects: Vec<_>| reply(&resource, "/", EITHER, Shape::List).list(ListMeta::new("7"), objects);
    assert!(!is_protobuf(&list(vec![known(), newer()])));
    assert!(!is_protobuf(&watch(&resource, EITHER, vec![])));
    assert!(is_protobuf(&list(vec![known()])));
}

#[test]
fn a_built_in_kind_has_its_own_scope() {
    assert!(!Resource::builder("", "v1", "Node").build().is_namespaced());
    assert!(Resource::builder("example.com", "v1", "Node").build().is_namespaced());
}

#[test]
fn a_built_in_resource_selects_by_kube_apiservers_names() {
    let jobs = Resource::builtin("batch", "v1", "jobs").unwrap().build();
    let job = Object::from_json(r#"{"metadata":{"name":"a"},"status":{"succeeded":2}}"#).unwrap();
    let matches = |selector| {
        let request = Request::get(format!("/apis/batch/v1/jobs?fieldSelector={selector}")).body(()).unwrap();
        jobs.negotiate_request(&request).ok().map(|request| request.matches(&job))
    };
    let selectors = ["status.successful=2", "status.successful=0", "status.succeeded=2"];
    assert_eq!(selectors.map(matches), [Some(true), Some(false), None]);
}
