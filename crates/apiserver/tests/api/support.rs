//! A server with one kind, and requests to it.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use http::Request;
use http_body_util::{BodyExt, Full};
use kubecodec::Body;
use kubecodec_apiserver::listen::Listener;
use kubecodec_apiserver::storage::{Memory, Storage};
use kubecodec_apiserver::{ApiServer, Kind};
use serde_json::{Value, json};

pub const GEARS: &str = "/apis/example.com/v1/namespaces/shop/gears";
pub const V2: &str = "/apis/example.com/v2/namespaces/shop/gears";
pub const INITIAL_EVENTS: &str =
    "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
pub const MERGE: &str = "application/merge-patch+json";
pub const APPLY: &str = "application/apply-patch+yaml";
/// Only there so that a fault fails a test instead of hanging it.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn definition(versions: &[&str]) -> Value {
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = |&name: &&str| {
        json!({
            "name": name, "served": true, "storage": name == versions[0],
            "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": open, "status": open}}},
            "subresources": {"status": {}, "scale": {"specReplicasPath": ".spec.teeth", "statusReplicasPath": ".status.teeth"}},
        })
    };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "gears.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"plural": "gears", "kind": "Gear"},
            "versions": Vec::from_iter(versions.iter().map(version)),
        },
    })
}

pub fn gears() -> Kind {
    Kind::from_crd(&definition(&["v1"])).unwrap()
}

pub fn gear(name: &str) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Gear", "metadata": {"name": name}, "spec": {"teeth": 8}})
}

pub fn version(object: &Value) -> &str {
    object["metadata"]["resourceVersion"].as_str().unwrap_or_else(|| panic!("{object}"))
}

pub fn names(list: &Value) -> Vec<&str> {
    let items = list["items"].as_array().unwrap_or_else(|| panic!("{list}"));
    items.iter().map(|item| item["metadata"]["name"].as_str().unwrap()).collect()
}

#[derive(Clone)]
pub struct Client(pub ApiServer);

impl Client {
    pub fn new() -> Self {
        Self::over(Memory::new(), gears())
    }

    pub fn over(storage: impl Storage, kind: Kind) -> Self {
        Self(ApiServer::builder(storage).kind(kind).without_authentication().build())
    }

    /// Serves until the test ends.
    pub fn serve(&self, listener: Listener) -> SocketAddr {
        let (server, address) = (self.0.clone(), listener.address());
        tokio::spawn(async move { server.serve(listener).await });
        address
    }

    async fn open(&self, method: &str, path: &str, content_type: &str, body: &Value) -> http::Response<Body> {
        let uri = if path.starts_with("/api") { path.to_owned() } else { format!("{GEARS}{path}") };
        let body = if body.is_null() { Bytes::new() } else { body.to_string().into() };
        let request = Request::builder().method(method).uri(uri).header("content-type", content_type);
        self.0.respond(request.body(Full::new(body)).unwrap()).await
    }

    /// `path` goes on from [`GEARS`], unless it starts with `/api`.
    pub async fn send_as(&self, method: &str, path: &str, content_type: &str, body: &Value) -> (u16, Value) {
        let (head, body) = self.open(method, path, content_type, body).await.into_parts();
        (head.status.as_u16(), serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap())
    }

    /// A PATCH is a merge patch.
    pub async fn send(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        self.send_as(method, path, if method == "PATCH" { MERGE } else { "application/json" }, body).await
    }

    pub async fn expect(&self, code: u16, method: &str, path: &str, body: &Value) -> Value {
        let (got, answer) = self.send(method, path, body).await;
        assert_eq!(got, code, "{method} {path}: {answer}");
        answer
    }

    pub async fn get(&self, path: &str) -> Value {
        self.expect(200, "GET", path, &Value::Null).await
    }

    pub async fn fail(&self, code: u16, path: &str) -> Value {
        self.expect(code, "GET", path, &Value::Null).await
    }

    pub async fn create(&self, name: &str) -> Value {
        self.expect(201, "POST", "", &gear(name)).await
    }

    pub async fn patch(&self, path: &str, patch: Value) -> Value {
        self.expect(200, "PATCH", path, &patch).await
    }

    pub async fn delete(&self, path: &str) -> Value {
        self.expect(200, "DELETE", path, &Value::Null).await
    }

    pub async fn watch(&self, query: &str) -> Events {
        self.watch_at("", query).await
    }

    pub async fn watch_at(&self, path: &str, query: &str) -> Events {
        let response = self.open("GET", &format!("{path}?watch=1&{query}"), "", &Value::Null).await;
        assert_eq!(response.status(), 200);
        Events { body: response.into_body(), text: Vec::new() }
    }
}

pub struct Events {
    body: Body,
    text: Vec<u8>,
}

impl Events {
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            if let Some(end) = self.text.iter().position(|&byte| byte == b'\n') {
                return Some(serde_json::from_slice(self.text.drain(..=end).as_slice()).unwrap());
            }
            let frame = tokio::time::timeout(3 * PATIENCE, self.body.frame()).await.expect("an event")?;
            self.text.extend(frame.unwrap().into_data().unwrap());
        }
    }

    /// Each is a type and a name.
    pub async fn expect(&mut self, expected: &[&str]) {
        for expected in expected {
            let event = self.next().await.expect(expected);
            let [event_type, name] =
                [&event["type"], &event["object"]["metadata"]["name"]].map(Value::as_str);
            assert_eq!(&format!("{} {}", event_type.unwrap(), name.unwrap_or("-")), expected, "{event}");
        }
    }
}
