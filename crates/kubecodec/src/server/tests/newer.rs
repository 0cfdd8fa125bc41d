//! Objects that are newer than the schema.

use std::time::{Duration, Instant};

use super::*;

const KNOWN: &str = r#"{"kind":"Pod","apiVersion":"v1","metadata":{"name":"a"}}"#;
const NEWER: &str = r#"{"kind":"Pod","apiVersion":"v1","metadata":{"name":"a"},"spec":{"invented":1}}"#;
const EITHER: &str = "application/vnd.kubernetes.protobuf,application/json";

/// Whether the answer is protobuf, and its body.
async fn ask(layer: &CodecLayer, path: &str, accept: &str, answer: String) -> (bool, Bytes) {
    let service =
        tower::service_fn(move |_| std::future::ready(Ok::<_, Infallible>(whole(JSON, answer.clone()))));
    let request = request(Method::GET, path, &[("accept", accept)], Bytes::new());
    let response = layer.layer(service).oneshot(request).await.unwrap();
    let is_protobuf = response.headers()["content-type"].as_bytes().starts_with(PROTOBUF.as_bytes());
    (is_protobuf, response.into_body().collect().await.unwrap().to_bytes())
}

fn events(objects: &[&str]) -> String {
    objects.iter().map(|object| format!("{{\"type\":\"ADDED\",\"object\":{object}}}\n")).collect()
}

#[tokio::test]
async fn a_watch_ends_before_the_newer_object_and_resumes_as_json() {
    let newer_kind = KNOWN.replace("Pod", "PodFuture");
    for (path, newer) in [("/api/v1/pods?watch=1", NEWER), ("/api/v1/podfutures?watch=1", &newer_kind)] {
        let layer = CodecLayer::new();
        let first = ask(&layer, path, EITHER, events(&[KNOWN])).await;
        assert_eq!(ask(&layer, path, EITHER, events(&[KNOWN, newer, KNOWN])).await, first);
        assert_eq!(ask(&layer, path, EITHER, events(&[newer])).await, (false, events(&[newer]).into()));
        assert_eq!(ask(&layer, "/api/v1/nodes?watch=1", EITHER, events(&[KNOWN])).await, first);
        let (is_protobuf, body) = ask(&layer, path, PROTOBUF, events(&[newer])).await;
        assert!(is_protobuf && body.windows(5).any(|text| text == b"ERROR"));
    }
}

#[tokio::test]
async fn a_watch_without_an_event_lasts_a_second() {
    let started = Instant::now();
    assert_eq!(
        ask(&CodecLayer::new(), "/api/v1/pods?watch=1", EITHER, events(&[NEWER])).await,
        (true, Bytes::new())
    );
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_list_tells_of_the_newer_object_in_every_namespace() {
    let (layer, list) =
        (CodecLayer::new(), format!(r#"{{"kind":"PodList","apiVersion":"v1","items":[{NEWER}]}}"#));
    assert!(!ask(&layer, "/api/v1/namespaces/a/pods", EITHER, list).await.0);
    assert!(!ask(&layer, "/api/v1/pods?watch=1", EITHER, events(&[KNOWN])).await.0);
}
