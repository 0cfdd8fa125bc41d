use std::collections::BTreeSet;

use http::Method;
use http_body_util::BodyExt;
use kubecodec::{Codec, Format, Object, Representation};
use kubecodec_e2e::within_timeout;
use serde_json::{Value, json};

use super::fixture::{Workshop, gadget};
use crate::conformance::Checks;

const JSON: &str = "application/json";
const OMIT: &str = "application/json;omit=metadata.managedFields";

async fn call(workshop: &Workshop, method: Method, suffix: &str, accept: &str, body: &str) -> Value {
    let content_type = if method == Method::PATCH { "application/merge-patch+json" } else { JSON };
    let (path, headers) =
        (workshop.collection() + suffix, [("accept", accept), ("content-type", content_type)]);
    let response = workshop.cluster.raw().send(method, &path, &headers, body).await;
    assert!(response.status().is_success(), "{response:?}");
    serde_json::from_slice(response.body()).unwrap()
}

/// The first `count` events of a watch, which must come while it stays open.
async fn watch(workshop: &Workshop, query: &str, accept: &str, count: usize) -> Vec<Value> {
    let path = format!("{}?watch=1&{query}", workshop.collection());
    let mut body =
        workshop.cluster.raw().open(Method::GET, &path, &[("accept", accept)], "").await.into_body();
    let mut text = Vec::new();
    while text.iter().filter(|&&byte| byte == b'\n').count() < count {
        text.extend(within_timeout(&path, body.frame()).await.unwrap().unwrap().into_data().unwrap());
    }
    text.split(|&byte| byte == b'\n').take(count).map(|line| serde_json::from_slice(line).unwrap()).collect()
}

#[tokio::test]
async fn omit_holds_for_every_verb_and_changes_nothing_stored() {
    let workshop = Workshop::start().await;
    let send = async |method, suffix, body: &str| call(&workshop, method, suffix, OMIT, body).await;
    let check = async |object: &Value, managers: &[&str]| {
        assert_eq!(
            (&object["metadata"]["name"], object["metadata"].get("managedFields")),
            (&json!("gear"), None)
        );
        let stored = call(&workshop, Method::GET, "/gear", JSON, "").await;
        let entries = stored["metadata"]["managedFields"].as_array().unwrap();
        // Entries of one second are in the order of their managers.
        let stated = BTreeSet::from_iter(entries.iter().map(|entry| entry["manager"].as_str().unwrap()));
        assert_eq!(stated, managers.iter().copied().collect());
    };

    let mut gear = send(Method::POST, "?fieldManager=maker", &gadget("gear", 1).to_string()).await;
    check(&gear, &["maker"]).await;
    let unchanged = send(Method::PUT, "/gear?fieldManager=idler", &gear.to_string()).await;
    assert_eq!(unchanged, gear);
    check(&unchanged, &["maker"]).await;
    gear["spec"]["size"] = json!(2);
    check(&send(Method::PUT, "/gear?fieldManager=sizer", &gear.to_string()).await, &["maker", "sizer"]).await;

    let all = ["maker", "sizer", "painter"];
    check(&send(Method::PATCH, "/gear?fieldManager=painter", r#"{"spec":{"color":"red"}}"#).await, &all)
        .await;
    check(&send(Method::GET, "/gear", "").await, &all).await;
    check(&send(Method::GET, "", "").await["items"][0], &all).await;
    check(&watch(&workshop, "", OMIT, 1).await[0]["object"], &all).await;
    // With a finalizer, the object outlives its delete.
    send(Method::PATCH, "/gear?fieldManager=painter", r#"{"metadata":{"finalizers":["example.com/hold"]}}"#)
        .await;
    check(&send(Method::DELETE, "?fieldSelector=metadata.name%3Dgear", "").await["items"][0], &all).await;
    check(&send(Method::DELETE, "/gear", "").await, &all).await;
}

#[tokio::test]
async fn every_format_is_read_and_written() {
    let workshop = Workshop::start().await;
    let (raw, path) = (workshop.cluster.raw(), workshop.collection() + "/gear");
    let created = workshop.create(&gadget("gear", 1)).await;
    for format in Format::all() {
        let read = raw.get(&path, format.media_type()).await;
        assert_eq!(read.headers()["content-type"], format.media_type());
        let headers = [("content-type", format.media_type()), ("accept", JSON)];
        let written = raw
            .send(Method::PUT, &format!("{path}?fieldValidation=Strict"), &headers, read.into_body())
            .await;
        let written: Value = serde_json::from_slice(written.body()).unwrap();
        assert_eq!(
            written["metadata"]["resourceVersion"], created["metadata"]["resourceVersion"],
            "{format:?}"
        );
    }

    let options = json!({"kind": "DeleteOptions", "apiVersion": "v1", "preconditions": {"uid": "another"}});
    let encoder = Codec::new().encoder(Representation::new(Format::Protobuf));
    let options = encoder.object(&Object::from_serde(&options).unwrap()).unwrap();
    let headers = [("content-type", Format::Protobuf.media_type())];
    assert_eq!(raw.send(Method::DELETE, &path, &headers, options).await.status(), 409);
}

#[tokio::test]
async fn watches_start_from_objects_or_from_history() {
    let workshop = Workshop::start().await;
    let summary = async |query: &str, count| {
        let metadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
        let events = watch(&workshop, query, metadata, count).await;
        let types = Vec::from_iter(events.iter().map(|event| event["type"].as_str().unwrap()));
        (types.join(" "), events[count - 1]["object"].clone())
    };
    let version = |object: &Value| object["metadata"]["resourceVersion"].as_str().unwrap().to_owned();
    let created = version(&workshop.create(&gadget("gear", 1)).await);
    workshop.kubectl().run(&["label", "gadget/gear", "shelf=top"]).await;
    workshop.kubectl().run(&["label", "gadget/gear", "shelf=low", "--overwrite"]).await;
    let latest = workshop.field("gadget/gear", ".metadata.resourceVersion").await;

    let initial = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    let (types, marker) = summary(initial, 2).await;
    assert_eq!((&*types, version(&marker)), ("ADDED BOOKMARK", latest.clone()));
    assert_eq!(marker["metadata"]["annotations"]["k8s.io/initial-events-end"], "true");

    let (types, left) = summary(&format!("resourceVersion={created}&labelSelector=shelf%3Dtop"), 2).await;
    assert_eq!((&*types, version(&left)), ("ADDED DELETED", latest));
    assert_eq!(left["metadata"]["labels"]["shelf"], "top");

    let (types, status) = summary("resourceVersion=1", 1).await;
    assert_eq!((&*types, &status["code"]), ("ERROR", &json!(410)));
}

#[tokio::test]
async fn conformance_passes_with_writes() {
    let workshop = Workshop::start().await;
    workshop.create(&gadget("cog", 1)).await;
    workshop.create(&gadget("gear", 2)).await;
    let resource = "gadgets.workshop.example.com";
    let checks = Checks::run(|command| {
        command.args(["--allow-writes", "--resource", resource, "--namespace", workshop.namespace.name()]);
        command.arg("--kubeconfig").arg(workshop.cluster.kubeconfig())
    })
    .await;
    checks.expect(
        resource,
        "pass",
        &["encodings/list/protobuf", "omit/omit", "writes/create/cbor", "writes/omit/omit"],
    );
    checks.expect(resource, "pass", &["pages/continue", "watch/initial-events", "writes/apply/conflict"]);
    assert_eq!(workshop.field("gadgets", ".items[*].metadata.name").await, "cog gear");
}
