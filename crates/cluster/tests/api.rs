//! A cluster, driven in memory as a tower service.

use std::time::Duration;

use http::Request;
use http_body_util::BodyExt;
use kubecodec::{Object, Resource};
use kubecodec_apiserver::storage::{ListOptions, Memory, PutOptions, Storage};
use kubecodec_cluster::{Builder, Cluster, Error};
use serde_json::{Value, json};
use tower::ServiceExt;

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const WIDGETS: &str = "/apis/example.com/v1/namespaces/shop/widgets";

fn definition() -> Value {
    let schema = json!({"type": "object", "properties": {"size": {"type": "integer", "minimum": 1}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

fn widget(size: i32) -> Value {
    let metadata = json!({"name": "gear", "namespace": "shop"});
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "size": size})
}

fn seeded(objects: &[Value]) -> Builder {
    let mut builder = Cluster::builder();
    for (index, object) in objects.iter().enumerate() {
        builder = builder.object(Object::from_serde(object).unwrap(), format!("seed {index}"));
    }
    builder
}

async fn send(cluster: &Cluster, method: &str, path: &str, body: &Value) -> (u16, Value) {
    let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
    let request = Request::builder().method(method).uri(path).header("content-type", media_type);
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let (head, body) = cluster.clone().oneshot(request.body(body).unwrap()).await.unwrap().into_parts();
    (head.status.as_u16(), serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap())
}

async fn get(cluster: &Cluster, path: &str) -> (u16, Value) {
    send(cluster, "GET", path, &Value::Null).await
}

/// Paused time moves on only when no task has anything left to do.
async fn settle() {
    tokio::time::sleep(Duration::from_secs(5)).await;
}

#[tokio::test]
async fn seeds_may_come_before_their_definition_and_without_their_namespace() {
    let secret = |metadata| json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata});
    let dumped = secret(json!({"name": "dumped", "namespace": "shop", "uid": "kept"}));
    let stray = secret(json!({"name": "stray", "uid": "replaced"}));
    let cluster = seeded(&[widget(2), dumped, stray, definition()]).start().await.unwrap();
    assert_eq!(get(&cluster, WIDGETS).await.1["items"][0]["size"], 2);
    assert_eq!(get(&cluster, "/api/v1/namespaces/shop/secrets/dumped").await.1["metadata"]["uid"], "kept");
    assert_eq!(get(&cluster, "/api/v1/namespaces/default/secrets/stray").await.0, 200);
}

#[tokio::test]
async fn a_seed_that_is_refused_is_named_by_its_origin() {
    let invalid = seeded(&[definition(), widget(0)]).start().await.unwrap_err().to_string();
    assert!(invalid.starts_with("seed 1: ") && invalid.contains("size"), "{invalid}");
    let unknown = seeded(&[widget(1)]).start().await.unwrap_err().to_string();
    assert_eq!(unknown, r#"seed 0: no "Widget" of "example.com/v1" is stored here"#);
    let described = seeded(&[widget(1)]).custom_kind(Resource::builder("example.com", "v1", "Widget"));
    assert_eq!(get(&described.start().await.unwrap(), WIDGETS).await.1["items"][0]["size"], 1);
}

#[tokio::test(start_paused = true)]
async fn a_definition_is_served_at_once_and_soon_by_other_replicas() {
    let storage = Memory::new();
    let first = Cluster::builder().storage(storage.clone()).start().await.unwrap();
    let second = Cluster::builder().storage(storage).start().await.unwrap();
    assert_eq!(send(&first, "POST", DEFINITIONS, &definition()).await.0, 201);
    assert_eq!(get(&first, WIDGETS).await.0, 200);
    settle().await;
    assert_eq!(get(&second, WIDGETS).await.0, 200);
}

#[tokio::test(start_paused = true)]
async fn a_namespace_and_a_definition_wait_for_the_finalizers_of_their_objects() {
    for owner in ["/api/v1/namespaces/shop".to_owned(), format!("{DEFINITIONS}/widgets.example.com")] {
        let mut held = widget(1);
        held["metadata"]["finalizers"] = json!(["example.com/hold"]);
        let cluster = seeded(&[definition(), held]).start().await.unwrap();
        assert_eq!(send(&cluster, "DELETE", &owner, &Value::Null).await.0, 200);
        settle().await;
        assert_eq!(get(&cluster, &owner).await.0, 200, "{owner}");

        let release = json!({"metadata": {"finalizers": null}});
        assert_eq!(send(&cluster, "PATCH", &format!("{WIDGETS}/gear"), &release).await.0, 200);
        settle().await;
        assert_eq!(get(&cluster, &owner).await.0, 404, "{owner}");
    }
}

#[tokio::test(start_paused = true)]
async fn another_servers_storage_is_refused_or_left_as_it_is() {
    let storage = Memory::new();
    storage.put("/registry/theirs", "1".into(), PutOptions::if_absent()).await.unwrap();
    let builder = || seeded(&[definition(), widget(1)]).storage(storage.clone());
    assert!(matches!(builder().start().await, Err(Error::ForeignKeys(prefix)) if prefix == "/registry/"));

    for (builder, refusal) in [(builder().shared(true), 404), (builder().writable(false), 405)] {
        let cluster = builder.start().await.unwrap();
        assert_eq!(get(&cluster, WIDGETS).await.1["items"], json!([]));
        assert_eq!(send(&cluster, "POST", WIDGETS, &widget(1)).await.0, refusal);
        settle().await;
        assert_eq!(storage.list("/", ListOptions::new()).await.unwrap().entries().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn the_tasks_end_with_the_last_clone() {
    let tasks = || tokio::runtime::Handle::current().metrics().num_alive_tasks();
    let cluster = seeded(&[definition(), widget(1)]).start().await.unwrap();
    let clone = cluster.clone();
    drop(cluster);
    assert_eq!(send(&clone, "DELETE", "/api/v1/namespaces/shop", &Value::Null).await.0, 200);
    settle().await;
    assert_eq!(get(&clone, "/api/v1/namespaces/shop").await.0, 404);
    drop(clone);
    settle().await;
    assert_eq!(tasks(), 0);
}

#[tokio::test]
async fn a_time_outside_the_years_of_four_digits_stays_readable_and_writable() {
    let cluster = seeded(&[definition(), widget(1)]).start().await.unwrap();
    for (name, time, in_utc) in [
        ("late", "9999-12-31T23:59:59-23:59", "10000-01-01T23:58:59Z"),
        ("early", "0000-01-01T00:00:00+01:00", "-0001-12-31T23:00:00Z"),
    ] {
        let entry = |version| {
            let fields = json!({"f:metadata": {"f:finalizers": {}}});
            json!({"manager": "m", "operation": "Update", "apiVersion": version, "time": time, "fieldsType": "FieldsV1", "fieldsV1": fields})
        };
        for (path, version) in [("/api/v1/namespaces/shop/events", "v1"), (WIDGETS, "example.com/v1")] {
            let metadata =
                json!({"name": name, "creationTimestamp": time, "managedFields": [entry(version)]});
            let sent = json!({"metadata": metadata, "firstTimestamp": time, "involvedObject": {"namespace": "shop"}});
            let (code, created) = send(&cluster, "POST", path, &sent).await;
            assert_eq!(code, 201, "{created}");
            assert!(created["metadata"]["managedFields"].to_string().contains(in_utc), "{created}");
            let (one, held) =
                (format!("{path}/{name}"), json!({"metadata": {"finalizers": ["example.com/a"]}}));
            for (method, body) in [("PUT", &created), ("PATCH", &held), ("DELETE", &Value::Null)] {
                let (code, answer) = send(&cluster, method, &one, body).await;
                assert_eq!(code, 200, "{method}: {answer}");
            }
            assert_eq!(get(&cluster, path).await.0, 200);
        }
        let (_, event) =
            get(&cluster, &format!("/apis/events.k8s.io/v1/namespaces/shop/events/{name}")).await;
        assert_eq!(event["deprecatedFirstTimestamp"], in_utc);
    }
    for time in [
        "010000-01-01T00:00:00Z",
        "10000-01-01T00:00:00+01:00",
        "10001-02-29T00:00:00Z",
        "99999999999999-01-01T00:00:00Z",
    ] {
        let event = json!({"metadata": {"name": "a"}, "firstTimestamp": time});
        assert_eq!(send(&cluster, "POST", "/api/v1/namespaces/shop/events", &event).await.0, 400, "{time}");
    }
}

#[tokio::test]
async fn a_malformed_annotation_of_an_autoscaler_is_invalid() {
    let cluster = Cluster::builder().start().await.unwrap();
    let path = |version| format!("/apis/autoscaling/{version}/namespaces/default/horizontalpodautoscalers");
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "shop"});
    let spec = json!({"scaleTargetRef": target, "maxReplicas": 2});
    let valid = json!({"metadata": {"name": "a"}, "spec": spec});
    assert_eq!(send(&cluster, "POST", &path("v2"), &valid).await.0, 201);
    for text in
        ["{", "[]", "null", r#"{"metrics":3}"#, r#"{"behavior":{"scaleUp":[]}}"#, r#"{"conditions":[{},{}]}"#]
    {
        let sent = |name| json!({"metadata": {"name": name, "annotations": {"kubecodec/autoscaling-v2": text}}, "spec": spec});
        for version in ["v1", "v2"] {
            for (method, path, name) in [("POST", path(version), "b"), ("PATCH", path(version) + "/a", "a")] {
                let (code, answer) = send(&cluster, method, &path, &sent(name)).await;
                assert_eq!(code, 422, "{method} {version} {text}: {answer}");
            }
        }
    }
}
