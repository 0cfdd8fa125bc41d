//! What built-in kinds get from the cluster around them: plugins, addresses, garbage collection, and the subresources of pods.

mod access;
mod garbage;
mod namespaces;
mod plugins;
mod pods;
mod policies;
mod services;
mod webhooks;

use std::time::Duration;

use http::Request;
use http_body_util::BodyExt;
use kubecodec::Object;
use kubecodec_cluster::{Builder, Cluster};
use serde_json::{Value, json};

/// A path without a slash in front is in the namespace `default` of the core group. A PATCH is a merge patch.
async fn send(cluster: &Cluster, method: &str, path: &str, body: Value) -> (u16, Value) {
    let root = if path.starts_with('/') { "" } else { "/api/v1/namespaces/default/" };
    let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
    let request = Request::builder().method(method).uri(format!("{root}{path}"));
    let request = request.header("content-type", media_type).body(body.to_string()).unwrap();
    let (head, body) = cluster.respond(request).await.into_parts();
    (head.status.as_u16(), serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap())
}

async fn succeed(cluster: &Cluster, method: &str, path: &str, body: Value) -> Value {
    let (code, answer) = send(cluster, method, path, body).await;
    assert!(code < 300, "{method} {path}: {answer}");
    answer
}

async fn get(cluster: &Cluster, path: &str) -> Value {
    succeed(cluster, "GET", path, Value::Null).await
}

async fn exists(cluster: &Cluster, path: &str) -> bool {
    let (code, answer) = send(cluster, "GET", path, Value::Null).await;
    assert!(matches!(code, 200 | 404), "GET {path}: {answer}");
    code == 200
}

/// `fields` are added at the top.
fn object(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = api_version.into();
    fields["kind"] = kind.into();
    fields["metadata"]["name"] = name.into();
    fields
}

fn pod(name: &str, mut spec: Value) -> Value {
    if spec["containers"].is_null() {
        spec["containers"] = json!([{"name": "app", "image": "app:1"}]);
    }
    object("v1", "Pod", name, json!({"metadata": {"labels": {"app": "shop"}}, "spec": spec}))
}

fn seeded(objects: &[Value]) -> Builder {
    let mut builder = Cluster::builder();
    for object in objects {
        builder = builder.object(Object::from_serde(object).unwrap(), object["metadata"]["name"].to_string());
    }
    builder
}

/// Paused time moves on only when no task has anything left to do.
async fn wait(seconds: u64) {
    tokio::time::sleep(Duration::from_secs(seconds)).await;
}

#[tokio::test]
async fn a_put_creates_a_runtime_class_and_a_dry_run_may_state_a_version() {
    let cluster = Cluster::builder().start().await.unwrap();
    let class = object("node.k8s.io/v1", "RuntimeClass", "jail", json!({"handler": "jail"}));
    assert_eq!(send(&cluster, "PUT", "/apis/node.k8s.io/v1/runtimeclasses/jail", class).await.0, 201);
    let map = json!({"metadata": {"name": "copy", "resourceVersion": "7"}});
    assert_eq!(send(&cluster, "POST", "configmaps?dryRun=All", map.clone()).await.0, 201);
    assert_eq!(send(&cluster, "POST", "configmaps", map).await.0, 500);
}

#[tokio::test]
async fn an_approval_changes_only_the_conditions() {
    const PATH: &str = "/apis/certificates.k8s.io/v1/certificatesigningrequests/client";
    let spec = json!({"signerName": "example.com/ca", "request": "eA==", "usages": ["client auth"]});
    let fields = json!({"metadata": {"uid": "1"}, "spec": spec});
    let request = object("certificates.k8s.io/v1", "CertificateSigningRequest", "client", fields);
    let cluster = seeded(&[request]).start().await.unwrap();
    let status = json!({"certificate": "eA==", "conditions": [{"type": "Approved", "status": "True"}]});
    let patch = json!({"spec": {"signerName": "example.com/other"}, "status": status});
    let approved = succeed(&cluster, "PATCH", &format!("{PATH}/approval"), patch).await;
    assert_eq!(approved["status"]["conditions"][0]["type"], "Approved");
    assert_eq!([&approved["spec"], &approved["status"]["certificate"]], [&spec, &Value::Null]);
}

#[tokio::test]
async fn a_certificate_request_names_its_caller() {
    // The frame of a PEM block, with nothing in it.
    const REQUEST: &str =
        "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==";
    let cluster = Cluster::builder().start().await.unwrap();
    let spec = json!({
        "signerName": "example.com/ca", "request": REQUEST, "usages": ["client auth"],
        "username": "admin", "uid": "0", "groups": ["system:masters"], "extra": {"scopes": ["all"]},
    });
    let request =
        object("certificates.k8s.io/v1", "CertificateSigningRequest", "client", json!({"spec": spec}));
    let created =
        succeed(&cluster, "POST", "/apis/certificates.k8s.io/v1/certificatesigningrequests", request).await;
    let caller = ["username", "uid", "groups", "extra"].map(|name| &created["spec"][name]);
    assert_eq!(
        json!(caller),
        json!(["system:anonymous", null, ["system:unauthenticated", "system:masters"], null])
    );
}
