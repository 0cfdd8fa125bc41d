//! `kubecodec serve --writable` and `--etcd`, with real clients and a real etcd.

mod clients;
mod controllers;
mod conversion;
mod definitions;
mod etcd;
mod garbage;
mod gzip;
mod messages;
mod policies;
mod rbac;
mod replicas;
mod shared;
mod verdicts;
mod webhooks;
mod workloads;

use http::Method;
use kubecodec_e2e::{Raw, Server, kubecodec};
use serde_json::{Value, json};

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

pub async fn start(flags: &[&str]) -> Server {
    Server::start(kubecodec().args(["serve", "--writable", "--listen=0"]).args(flags)).await
}

/// With all that the controller manager expects kube-apiserver to have defaulted.
fn deployment(replicas: u32, image: &str) -> Value {
    let labels = json!({"app": "web"});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
        "spec": {
            "replicas": replicas, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600,
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}},
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {"restartPolicy": "Always", "containers": [{"name": "web", "image": image}]},
            },
        },
    })
}

/// A PATCH is a merge patch.
async fn send(raw: &Raw, method: Method, path: &str, body: &Value) -> (u16, Value) {
    let media_type =
        if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let response = raw.send(method, path, &[("content-type", media_type)], body).await;
    (response.status().as_u16(), serde_json::from_slice(response.body()).unwrap())
}

async fn succeed(raw: &Raw, method: Method, path: &str, body: &Value) -> Value {
    let (code, answer) = send(raw, method, path, body).await;
    assert!(code < 300, "{path}: {answer}");
    answer
}

async fn get(raw: &Raw, path: &str) -> Value {
    succeed(raw, Method::GET, path, &Value::Null).await
}
