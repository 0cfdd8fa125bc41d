//! The cluster, and requests to a server that asks it.

use std::future::pending;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use http::{Request, Response};
use http_body_util::BodyExt;
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::{Body, Object, Resource, ResourceBuilder, Status};
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Kind};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tower::BoxError;

use crate::watched::{self, Answer, Watched};

pub const GEARS: &str = "/apis/example.com/v1/namespaces/shop/gears";

/// Only there so that a fault fails a test instead of hanging it.
pub async fn in_time<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), future).await.expect("timed out")
}

/// A token is `valid:USER`, or `valid:USER:GROUP`. `reader` may get and list, `editor` may do all but create
/// and delete unsafely, and others anything.
/// Of the namespaces, `shop` is active and `closing` is being deleted.
#[derive(Clone)]
pub struct Cluster(Arc<State>);

#[derive(Default)]
pub struct State {
    pub watched: Watched,
    pub is_down: AtomicBool,
    /// Told of each review of the token `slow`, which never ends.
    pub hangs: Notify,
    requests: Mutex<Vec<(String, Value)>>,
}

impl Default for Cluster {
    fn default() -> Self {
        let state = State::default();
        state.watched.put("namespaces", json!({"metadata": {"name": "shop"}}));
        state.watched.put("namespaces", closing("closing"));
        Self(Arc::new(state))
    }
}

pub fn closing(namespace: &str) -> Value {
    json!({"metadata": {"name": namespace, "deletionTimestamp": "2026-01-02T03:04:05Z"}})
}

impl std::ops::Deref for Cluster {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl Cluster {
    pub fn server(&self, kind: Kind) -> ApiServer {
        ApiServer::builder(Memory::new()).kind(kind).delegate_to(self.client()).build()
    }

    pub fn client(&self) -> kube::Client {
        keep_logs();
        let cluster = self.clone();
        let service = tower::service_fn(move |request| cluster.clone().answer(request));
        kube::Client::new(service, "default")
    }

    /// The `spec` of each request so far whose path ends in `last_segment`.
    pub fn requests_to(&self, last_segment: &str) -> Vec<Value> {
        let requests = self.requests.lock().unwrap();
        requests.iter().filter(|(name, _)| name == last_segment).map(|(_, spec)| spec.clone()).collect()
    }

    async fn answer(self, request: Request<kube::client::Body>) -> Result<Answer, BoxError> {
        if self.is_down.load(Relaxed) {
            return Err("connection refused".into());
        }
        let uri = request.uri().clone();
        let name = uri.path().rsplit('/').next().unwrap().to_owned();
        let sent = request.into_body().collect().await?.to_bytes();
        let spec = serde_json::from_slice::<Value>(&sent).unwrap_or_default()["spec"].clone();
        self.requests.lock().unwrap().push((name.clone(), spec.clone()));
        let answer = match &*name {
            "tokenreviews" => match Vec::from_iter(spec["token"].as_str().unwrap().splitn(3, ':'))[..] {
                ["valid", user, ref groups @ ..] => {
                    json!({"status": {"authenticated": true, "user": {"username": user, "groups": groups}}})
                }
                ["slow", ..] => {
                    self.hangs.notify_one();
                    pending().await
                }
                _ => json!({"status": {"error": "the token has expired"}}),
            },
            "subjectaccessreviews" => {
                let verb = &spec["resourceAttributes"]["verb"];
                let allowed = match spec["user"].as_str().unwrap() {
                    "reader" => verb == "get" || verb == "list",
                    "editor" => verb != "create" && verb != "unsafe-delete-ignore-read-errors",
                    _ => true,
                };
                json!({"status": {"allowed": allowed, "reason": "by the rules"}})
            }
            _ if uri.query().is_some() => return Ok(self.watched.list_or_watch(&name, &uri)),
            _ => return Ok(self.watched.get("namespaces", &name)),
        };
        Ok(watched::answer(200, answer))
    }
}

/// A gear has three teeth or more.
pub fn gears() -> ResourceBuilder {
    let schema = json!({"type": "object", "properties": {"teeth": {"type": "integer", "minimum": 3}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "gears.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"plural": "gears", "kind": "Gear"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    });
    CustomResourceDefinition::from_serde(&crd).unwrap().builder("v1").unwrap()
}

pub fn gear(name: &str, teeth: u32) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Gear", "metadata": {"name": name}, "teeth": teeth})
}

/// Answers with the user and the headers that a handler sees.
pub fn mirror() -> Kind {
    Kind::custom(Resource::builder("example.com", "v1", "Gear"), async |call| {
        let (user, headers) = (call.user(), call.head().headers.iter());
        let headers = Value::from_iter(headers.map(|(name, value)| (name.as_str(), value.to_str().unwrap())));
        let seen = json!({"user": user.name(), "groups": user.groups(), "scopes": user.extra("scopes"), "headers": headers});
        Ok(call.reply().object(&Object::from_serde(&seen).map_err(Status::internal)?))
    })
}

pub fn request(token: &str, method: &str, path: &str) -> http::request::Builder {
    Request::builder().method(method).uri(path).header("authorization", format!("Bearer {token}"))
}

pub async fn send(server: &ApiServer, request: http::request::Builder, body: &str) -> (u16, Value) {
    let response: Response<Body> = server.respond(request.body(body.to_owned()).unwrap()).await;
    read(response).await
}

pub async fn read(response: Response<impl http_body::Body<Error: std::fmt::Debug>>) -> (u16, Value) {
    let (head, body) = response.into_parts();
    let body = body.collect().await.unwrap().to_bytes();
    (head.status.as_u16(), serde_json::from_slice(&body).unwrap_or_default())
}

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Hands each write to the function.
pub struct Lines<F>(pub F);

impl<F: FnMut(&[u8]) -> io::Result<()>> Write for Lines<F> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0(line).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn keep_logs() {
    static STARTED: Once = Once::new();
    let writer = || Lines(|line: &[u8]| LOG.lock().unwrap().write_all(line));
    STARTED.call_once(|| tracing_subscriber::fmt().with_writer(writer).init());
}

/// By any test of this program.
pub fn is_logged(text: &str) -> bool {
    String::from_utf8_lossy(&LOG.lock().unwrap()).contains(text)
}
