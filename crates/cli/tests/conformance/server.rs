//! A small API server with Secrets and Widgets, into which a [`Fault`] is built.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{Method, Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use kubecodec::{
    Body, Codec, Event, Format, ListMeta, ListOptions, Object, Resource, ResourcePath, Shape, Status,
};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::fault::{AnyBody, Fault};

pub const PASSWORD: &str = "aHVudGVyMg==";

pub struct Server {
    pub url: String,
    store: Arc<Mutex<Store>>,
}

struct Store {
    fault: Fault,
    objects: Vec<Value>,
    requests: usize,
    writes: usize,
}

impl Server {
    /// The server ends with the test's runtime.
    pub async fn start(fault: Fault) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let store = Arc::new(Mutex::new(Store { fault, objects: samples(), requests: 0, writes: 0 }));
        let shared = store.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let store = shared.clone();
                let service = service_fn(move |request| respond(fault, store.clone(), request));
                tokio::spawn(
                    hyper::server::conn::http1::Builder::new()
                        .serve_connection(TokioIo::new(socket), service),
                );
            }
        });
        Self { url, store }
    }

    pub fn writes(&self) -> usize {
        self.store.lock().unwrap().writes
    }

    /// How many objects there are beyond the samples.
    pub fn created(&self) -> usize {
        self.store.lock().unwrap().objects.len() - samples().len()
    }
}

async fn respond(
    fault: Fault,
    store: Arc<Mutex<Store>>,
    request: Request<Incoming>,
) -> Result<Response<AnyBody>, Infallible> {
    let (head, body) = request.into_parts();
    let mut request = Request::from_parts(head, body.collect().await.unwrap().to_bytes());
    fault.spoil_request(&mut request);
    let response = store.lock().unwrap().answer(&request);
    let response = response.unwrap_or_else(|status| status.for_request(&request).into());
    Ok(fault.spoil_response(&request, response).await)
}

impl Store {
    fn answer(&mut self, request: &Request<Bytes>) -> Result<Response<Body>, Status> {
        self.misbehave(request)?;
        if request.uri().path().starts_with("/openapi") {
            return Err(Status::not_found("", "documents", "that"));
        }
        let Some(path) = ResourcePath::parse(request.uri().path()) else {
            return Ok(discovery(request.uri().path()));
        };
        let kind = if path.group().is_empty() { "Secret" } else { "Widget" };
        if self.fault == Fault::WritesBeforeNegotiating && request.method() == Method::POST {
            self.put(decode(request)?);
        }
        let shape = path.shape(request.method(), request.uri().query());
        let reply = Resource::builder(path.group(), "v1", kind).build().negotiate(request, shape)?;
        let matches = |object: &Value| {
            let metadata = &object["metadata"];
            object["kind"] == kind
                && path.namespace().is_none_or(|namespace| metadata["namespace"] == namespace)
                && path.name().is_none_or(|name| metadata["name"] == name)
        };
        let found: Vec<_> = self.objects.iter().filter(|object| matches(object)).map(to_object).collect();
        let is_watch_list =
            ListOptions::from_query(request.uri().query())?.send_initial_events() == Some(true);
        let end = is_watch_list.then(|| Event::initial_events_end("31"));
        Ok(match (request.method().as_str(), shape) {
            (_, Shape::List) => reply.list(ListMeta::new("31"), found),
            (_, Shape::Watch) => reply
                .watch(stream::iter(found.into_iter().map(Event::added).chain(end)).chain(stream::pending())),
            ("POST", _) => reply.created(&self.put(decode(request)?)),
            _ if found.is_empty() => return Err(Status::not_found(path.group(), path.resource(), "that")),
            ("PUT", _) => reply.object(&self.put(decode(request)?)),
            ("DELETE", _) => {
                self.objects.retain(|object| !matches(object));
                reply.object(&found[0])
            }
            _ => reply.object(&found[0]),
        })
    }

    /// The faults that need the store.
    fn misbehave(&mut self, request: &Request<Bytes>) -> Result<(), Status> {
        self.requests += 1;
        self.writes += usize::from(request.method() != Method::GET);
        match self.fault {
            Fault::ChangesOften if self.requests.is_multiple_of(7) => {
                self.objects[0]["metadata"]["resourceVersion"] = self.requests.to_string().into();
                self.objects[0]["type"] = format!("type-{}", self.requests).into();
            }
            Fault::OmitErasesTheStore if crate::fault::accept(request).contains("omit") => {
                for object in &mut self.objects {
                    object["metadata"].as_object_mut().unwrap().remove("managedFields");
                }
            }
            Fault::ThrottlesOnce if self.requests == 9 => {
                return Err(Status::too_many_requests("slow down", std::time::Duration::from_secs(1)));
            }
            Fault::RefusesDeletes if request.method() == Method::DELETE => {
                return Err(Status::internal("no"));
            }
            _ => {}
        }
        Ok(())
    }

    fn put(&mut self, mut object: Value) -> Object {
        object["metadata"]["managedFields"] = managed_fields();
        self.objects.retain(|other| other["metadata"]["name"] != object["metadata"]["name"]);
        to_object(self.objects.push_mut(object))
    }
}

fn decode(request: &Request<Bytes>) -> Result<Value, Status> {
    let format = Format::from_content_type(request.headers().get("content-type"))?;
    Ok(Codec::new().read_object(request.body().clone(), format).unwrap().to_serde().unwrap())
}

fn to_object(value: &Value) -> Object {
    Object::from_json(value.to_string()).unwrap()
}

fn managed_fields() -> Value {
    json!([{"manager": "maker", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": {"f:type": {}}}])
}

fn samples() -> Vec<Value> {
    let metadata = |name| json!({"name": name, "namespace": "shop", "resourceVersion": "7", "managedFields": managed_fields()});
    let secret = |name| json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata(name), "data": {"password": PASSWORD}, "type": "Opaque"});
    let widget = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata("gear"), "spec": {"lamp": "off", "size": 1.5}});
    vec![secret("first"), secret("second"), widget]
}

fn discovery(path: &str) -> Response<Body> {
    let verbs = ["create", "delete", "get", "list", "update", "watch"];
    let resources = |name, kind| json!({"kind": "APIResourceList", "resources": [{"name": name, "kind": kind, "namespaced": true, "verbs": verbs}]});
    let document = match path {
        "/api" => json!({"kind": "APIVersions", "versions": ["v1"]}),
        "/apis" => {
            json!({"kind": "APIGroupList", "groups": [{"name": "example.com", "preferredVersion": {"version": "v1"}}]})
        }
        "/api/v1" => resources("secrets", "Secret"),
        _ => resources("widgets", "Widget"),
    };
    let body = Body::from(Bytes::from(document.to_string()));
    Response::builder().header("content-type", "application/json").body(body).unwrap()
}
