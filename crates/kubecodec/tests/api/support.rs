use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use bytes::Bytes;
use http::{Request, Response};
use http_body::Body as _;
use kubecodec::encode::Chunks;
use kubecodec::{Body, Codec, Encoder, Error, Object, Offer, Reply, Resource, Shape};
use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

pub const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
pub const OMIT: &str = "omit=metadata.managedFields";

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

pub fn config_maps() -> Resource {
    Resource::builder("", "v1", "ConfigMap").build()
}

pub fn widgets() -> Resource {
    Resource::builder("example.com", "v1", "Widget").build()
}

pub fn config_map(name: &str, data: Value) -> Object {
    let metadata = json!({"name": name, "resourceVersion": "7", "managedFields": [{"manager": "kubectl"}]});
    Object::from_serde(&json!({"kind": "ConfigMap", "apiVersion": "v1", "metadata": metadata, "data": data}))
        .unwrap()
}

pub fn encoder(codec: &Codec, accept: &str, shape: Shape) -> Encoder {
    codec.encoder(Offer::new().negotiate_accept(accept, shape).unwrap().best().clone())
}

pub fn encode(object: &Object, accept: &str) -> Bytes {
    encoder(&Codec::new(), accept, Shape::Object).object(object).unwrap()
}

pub fn joined(chunks: Chunks) -> Vec<u8> {
    chunks.flat_map(Result::unwrap).collect()
}

pub fn reply(resource: &Resource, uri: &str, accept: &str, shape: Shape) -> Reply {
    resource.negotiate(&Request::get(uri).header("accept", accept).body(()).unwrap(), shape).unwrap()
}

/// Whether a task has been woken.
pub struct Woken(AtomicBool);

impl Woken {
    pub fn new() -> (Arc<Self>, Waker) {
        let woken = Arc::new(Self(false.into()));
        (woken.clone(), woken.into())
    }

    pub fn take(&self) -> bool {
        self.0.swap(false, Ordering::Relaxed)
    }
}

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// The frames that come without waiting, and whether the body ended after them.
pub fn frames(body: &mut Body) -> (Vec<Result<Bytes, Error>>, bool) {
    let (mut frames, (woken, waker)) = (Vec::new(), Woken::new());
    loop {
        match Pin::new(&mut *body).poll_frame(&mut Context::from_waker(&waker)) {
            Poll::Ready(Some(frame)) => frames.push(frame.map(|frame| frame.into_data().unwrap())),
            Poll::Pending if woken.take() => {}
            end => return (frames, end.is_ready()),
        }
    }
}

pub fn bytes(response: Response<Body>) -> Vec<u8> {
    frames(&mut response.into_body()).0.into_iter().flat_map(Result::unwrap).collect()
}

pub fn text(response: Response<Body>) -> String {
    String::from_utf8(bytes(response)).unwrap()
}

pub fn value(response: Response<Body>) -> Value {
    serde_json::from_slice(&bytes(response)).unwrap()
}
