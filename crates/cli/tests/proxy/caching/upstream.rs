//! A cluster on loopback, with switches for its faults.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use http::{Request, Response};
use http_body::Frame;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use hyper::body::Incoming;
use kubecodec::stream::TransformedBody;
use kubecodec_apiserver::listen::Listener;
use kubecodec_cluster::Cluster;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{parsed, revision};

#[derive(Clone)]
pub struct Upstream {
    pub url: String,
    cluster: Arc<Mutex<Cluster>>,
    requests: Arc<Mutex<Vec<String>>>,
    switches: Arc<watch::Sender<Switches>>,
}

#[derive(Default)]
pub struct Switches {
    /// Requests whose target has this text are not answered, nor are their answers continued.
    pub frozen: Option<&'static str>,
    /// The next watch from a revision is answered with this event alone.
    pub next_watch: Option<Value>,
    /// The same for every watch of three seconds, which is how kube-apiserver is asked for a bookmark.
    pub short_watches: Option<Value>,
    /// Each step breaks the open watches off.
    pub cuts: usize,
}

impl Upstream {
    pub async fn start() -> Self {
        Self::of(Cluster::builder().start().await.unwrap()).await
    }

    pub async fn of(cluster: Cluster) -> Self {
        let listener = Listener::bind("127.0.0.1:0").await.unwrap();
        let (url, cluster) = (listener.url(), Arc::new(Mutex::new(cluster)));
        let upstream = Self { url, cluster, requests: Arc::default(), switches: Arc::default() };
        let served = upstream.clone();
        let service =
            tower::service_fn(move |request| served.clone().answer(request).map(Ok::<_, Infallible>));
        tokio::spawn(listener.serve(service));
        upstream
    }

    pub fn switch(&self, change: impl FnOnce(&mut Switches)) {
        self.switches.send_modify(change);
    }

    /// As when etcd is restored.
    pub fn replace_with(&self, other: &Self) {
        *self.cluster.lock().unwrap() = other.cluster();
        self.switch(|switches| switches.cuts += 1);
    }

    /// How many requests from the proxy have had `text` in their target.
    pub fn count(&self, text: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|target| target.contains(text)).count()
    }

    pub async fn get(&self, path: &str, accept: &str) -> Response<Bytes> {
        self.send(Request::get(path).header("accept", accept).body(String::new()).unwrap()).await
    }

    /// Gives the cluster's revision afterwards.
    pub async fn write(&self, method: &str, path: &str, body: Value) -> u64 {
        let format = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = Request::builder().method(method).uri(path).header("content-type", format);
        let response = self.send(request.body(body.to_string()).unwrap()).await;
        assert!(response.status().is_success(), "{:?}", response.body());
        revision(&parsed(&self.get("/api/v1/namespaces?limit=1", "application/json").await))
    }

    pub async fn delete(&self, path: &str) -> u64 {
        self.write("DELETE", path, json!({})).await
    }

    fn cluster(&self) -> Cluster {
        self.cluster.lock().unwrap().clone()
    }

    async fn send(&self, request: Request<String>) -> Response<Bytes> {
        let (head, body) = self.cluster().respond(request).await.into_parts();
        Response::from_parts(head, body.collect().await.unwrap().to_bytes())
    }

    async fn answer(self, request: Request<Incoming>) -> Response<TransformedBody> {
        let target = request.uri().to_string();
        self.requests.lock().unwrap().push(target.clone());
        self.thawed(&target).await;
        let (mut switches, cuts) = (self.switches.subscribe(), self.switches.borrow().cuts);
        let response = match self.scripted_event(&target) {
            Some(event) => {
                let frames =
                    stream::iter([Ok::<_, Infallible>(Frame::data(Bytes::from(format!("{event}\n"))))]);
                let body = TransformedBody::new(StreamBody::new(frames.chain(stream::pending())));
                Response::builder().header("content-type", "application/json").body(body).unwrap()
            }
            None => self.cluster().respond(request).await.map(TransformedBody::new),
        };
        if !target.contains("watch=true") {
            return response;
        }
        let cut = async move { _ = switches.wait_for(|switches| switches.cuts > cuts).await };
        response.map(|body| {
            let frames = BodyStream::new(body).then(move |frame| {
                let (upstream, target) = (self.clone(), target.clone());
                async move { upstream.thawed(&target).map(|()| frame).await }
            });
            TransformedBody::new(StreamBody::new(frames.take_until(cut)))
        })
    }

    fn scripted_event(&self, target: &str) -> Option<Value> {
        let mut event = None;
        if target.contains("timeoutSeconds=3&") {
            event = self.switches.borrow().short_watches.clone();
        } else if target.contains("watch=true") && !target.contains("sendInitialEvents") {
            self.switch(|switches| event = switches.next_watch.take());
        }
        event
    }

    async fn thawed(&self, target: &str) {
        let is_thawed = |switches: &Switches| switches.frozen.is_none_or(|text| !target.contains(text));
        _ = self.switches.subscribe().wait_for(is_thawed).await;
    }
}
