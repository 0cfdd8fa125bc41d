//! What a cluster leaves in its storage: Events, and values beside those of another server.

use std::time::Duration;

use http::Request;
use http_body_util::BodyExt;
use kubecodec::Object;
use kubecodec_apiserver::storage::{GetOptions, Memory, PutOptions, Storage};
use kubecodec_cluster::Cluster;
use serde_json::{Value, json};
use tokio::time::sleep;
use tower::ServiceExt;

const DEFAULT: &str = "/api/v1/namespaces/default";
const MINUTE: Duration = Duration::from_secs(60);

/// A PATCH is a merge patch.
async fn send(cluster: &Cluster, method: &str, path: &str, body: Value) -> http::Response<kubecodec::Body> {
    let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
    let request = Request::builder().method(method).uri(format!("{DEFAULT}/{path}"));
    let request = request.header("content-type", media_type).body(body.to_string());
    cluster.clone().oneshot(request.unwrap()).await.unwrap()
}

fn event(metadata: Value) -> Value {
    let subject = json!({"kind": "Pod", "namespace": "default", "name": "web"});
    json!({"apiVersion": "v1", "kind": "Event", "metadata": metadata, "involvedObject": subject})
}

#[tokio::test(start_paused = true)]
async fn an_event_goes_an_hour_after_its_last_write_unless_it_is_from_a_file() {
    let seed = |metadata| Object::from_serde(&event(metadata)).unwrap();
    let builder = Cluster::builder()
        .object(seed(json!({"name": "manifest"})), "a file")
        .object(seed(json!({"name": "dumped", "namespace": "default", "uid": "1"})), "a dump");
    let cluster = builder.start().await.unwrap();
    for name in ["once", "twice"] {
        assert_eq!(send(&cluster, "POST", "events", event(json!({"name": name}))).await.status(), 201);
    }
    let present = async || {
        let list = send(&cluster, "GET", "events", json!({})).await.into_body().collect().await.unwrap();
        let list: Value = serde_json::from_slice(&list.to_bytes()).unwrap();
        Vec::from_iter(list["items"].as_array().unwrap().iter().map(|item| item["metadata"]["name"].clone()))
    };
    sleep(59 * MINUTE).await;
    assert_eq!(send(&cluster, "PATCH", "events/twice", json!({"count": 2})).await.status(), 200);
    let watch = send(&cluster, "GET", "events?watch=1&timeoutSeconds=120", json!({})).await.into_body();
    let lines = String::from_utf8(watch.collect().await.unwrap().to_bytes().into()).unwrap();
    let last: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    assert_eq!([&last["type"], &last["object"]["metadata"]["name"]], ["DELETED", "once"]);
    assert_eq!(present().await, ["dumped", "manifest", "twice"]);
    sleep(59 * MINUTE).await;
    assert_eq!(present().await, ["dumped", "manifest"]);
}

#[tokio::test]
async fn a_shared_storage_gets_nothing_in_clear_that_its_owner_may_encrypt() {
    let (clear, encrypted) = ("k8s\0", "k8s:enc:aescbc:v1:first:…");
    let mut mostly_clear = vec![("secrets", clear); 40];
    mostly_clear.push(("secrets", encrypted));
    for (stored, resource, code) in [
        (vec![], "secrets", 403),
        (vec![("secrets", encrypted)], "secrets", 403),
        (mostly_clear, "secrets", 403),
        (vec![("secrets", clear); 40], "secrets", 201),
        (vec![], "serviceaccounts", 201),
        (vec![("serviceaccounts", encrypted)], "serviceaccounts", 403),
        (vec![("secrets", encrypted)], "serviceaccounts", 403),
        (vec![("secrets", encrypted), ("serviceaccounts", clear)], "serviceaccounts", 201),
    ] {
        let storage = Memory::new();
        drop(Cluster::builder().storage(storage.clone()).start().await.unwrap());
        for (index, (resource, value)) in stored.iter().enumerate() {
            let key = format!("/registry/{resource}/other/{index:02}");
            storage.put(&key, (*value).into(), PutOptions::if_absent()).await.unwrap();
        }
        let cluster = Cluster::builder().storage(storage.clone()).shared(true).start().await.unwrap();
        // The second answer rests on the first's scan.
        for name in ["a", "b"] {
            let response = send(&cluster, "POST", resource, json!({"metadata": {"name": name}})).await;
            assert_eq!(response.status(), code, "{resource} beside {stored:?}");
            let found = storage.get(&format!("/registry/{resource}/default/{name}"), GetOptions::new()).await;
            assert_eq!(found.unwrap().is_some(), code == 201);
        }
    }
}

#[tokio::test]
async fn a_new_kine_counts_as_empty() {
    let storage = Memory::new();
    storage.put("/registry/health", "{}".into(), PutOptions::if_absent()).await.unwrap();
    Cluster::builder().storage(storage.clone()).start().await.unwrap();
    assert!(storage.get("/registry/.kubecodec", GetOptions::new()).await.unwrap().is_some());
}
