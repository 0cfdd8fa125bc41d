//! The cache's answers beside the cluster's own, byte for byte.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use http::{Method, Response};
use http_body_util::BodyExt;
use kubecodec::{Codec, Format};
use kubecodec_e2e::{CachingProxy, Cluster, Raw, Server, eventually, within_timeout};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::sleep;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use super::{INITIAL_EVENTS, from_cache, start_cluster, streams_lists, version};
use crate::compare::{answer_difference, assert_same};
use crate::fixtures::{self, NAMESPACE};

const JSON: &str = "application/json";
const NAME: &str = "watched";
const SELECTED: &str = "labelSelector=coat+in+(teal,lacquer)";
/// The label's value after the last change. It reads the same in every format and view.
const LAST_COAT: &str = "lacquer";
const MODIFIERS: [&str; 4] =
    ["", ";managedFields=v1", ";omit=metadata.managedFields", ";keep=metadata.labels"];
/// Ages in a Table, and the versions of lists and bookmarks, can move on between two requests.
const ATTEMPTS: u32 = 6;

struct Subject {
    group_version: &'static str,
    resource: &'static str,
    kind: &'static str,
    /// One that only this kind has, if it has any.
    field_selector: &'static str,
    /// What an object needs beside its type and its metadata.
    content: Value,
}

fn subjects() -> Vec<Subject> {
    let pod = json!({"containers": [{"name": "main", "image": "none"}]});
    let labels = json!({"app": "web"});
    let template = json!({"metadata": {"labels": labels}, "spec": pod});
    let deployment = json!({"spec": {"selector": {"matchLabels": labels}, "template": template}});
    let subjects = [
        ("v1", "configmaps", "ConfigMap", "metadata.name%3Dawkward", json!({"data": {"a": "<é>"}})),
        ("v1", "secrets", "Secret", "type%3DOpaque", json!({"data": {"a": "AP8="}})),
        ("v1", "pods", "Pod", "spec.nodeName%3D,status.phase!%3DFailed", json!({"spec": pod})),
        ("v1", "nodes", "Node", "spec.unschedulable%3Dtrue", json!({})),
        ("apps/v1", "deployments", "Deployment", "metadata.namespace%3Dfixtures", deployment),
        (
            "goldens.example.com/v1",
            "gauges",
            "Gauge",
            "metadata.name!%3Dwatched",
            json!({"spec": {"a": 1.5}}),
        ),
    ];
    let subject = |(group_version, resource, kind, field_selector, content)| Subject {
        group_version,
        resource,
        kind,
        field_selector,
        content,
    };
    subjects.map(subject).into()
}

impl Subject {
    /// As `--cache` and the metrics have it.
    fn name(&self) -> String {
        match self.group_version.split_once('/') {
            Some((group, _)) => format!("{}.{group}", self.resource),
            None => self.resource.to_owned(),
        }
    }

    fn everywhere(&self) -> String {
        self.path("")
    }

    fn collection(&self) -> String {
        if self.kind == "Node" { self.everywhere() } else { self.path(&format!("namespaces/{NAMESPACE}/")) }
    }

    fn path(&self, scope: &str) -> String {
        let root = if self.group_version == "v1" { "api" } else { "apis" };
        format!("/{root}/{}/{scope}{}", self.group_version, self.resource)
    }

    /// Each format with each view. `metadata` is the kind of the view that has only that.
    fn accepts(&self, formats: &[Format], metadata: &str) -> Vec<String> {
        let view = |format: Format, kind| format!("{};as={kind};g=meta.k8s.io;v=v1", format.media_type());
        let mut accepts = vec![view(Format::Json, "Table")];
        for &format in formats {
            accepts.push(view(format, metadata));
            if format != Format::Protobuf || self.kind != "Gauge" {
                accepts.push(format.media_type().to_owned());
            }
        }
        accepts
    }

    async fn write(&self, raw: &Raw, method: Method, coat: &str) -> Value {
        let mut object = self.content.clone();
        object["apiVersion"] = self.group_version.into();
        object["kind"] = self.kind.into();
        object["metadata"] = json!({"name": NAME, "labels": {"coat": coat}});
        let path = format!("{}/{NAME}?fieldManager=test", self.collection());
        let body = if method == Method::DELETE { String::new() } else { object.to_string() };
        let response =
            raw.send(method, &path, &[("content-type", "application/apply-patch+yaml")], body).await;
        assert!(response.status().is_success(), "{response:?}");
        serde_json::from_slice(response.body()).unwrap()
    }

    /// Takes an object into [`SELECTED`] and out, deletes it and makes it again, and waits until the proxies
    /// have all that. Gives the version before.
    async fn change(&self, cluster: &Cluster, proxies: [&CachingProxy; 2]) -> u64 {
        let raw = cluster.raw();
        let before = version(&self.write(&raw, Method::PATCH, "grey").await);
        self.write(&raw, Method::PATCH, "teal").await;
        self.write(&raw, Method::PATCH, "plum").await;
        self.write(&raw, Method::DELETE, "").await;
        self.write(&raw, Method::PATCH, "plum").await;
        let after = version(&self.write(&raw, Method::PATCH, LAST_COAT).await);
        for proxy in proxies {
            eventually("the changes", async || {
                let cached = self.cached_version(&proxy.raw_as(&cluster.token())).await;
                (cached >= after).then_some(()).ok_or(cached)
            })
            .await;
        }
        before
    }

    async fn cached_version(&self, proxy: &Raw) -> u64 {
        let list = proxy.get(&format!("{}?resourceVersion=0&{SELECTED}", self.collection()), JSON).await;
        version(&serde_json::from_slice(list.body()).unwrap())
    }
}

/// A caching proxy, and a server that must give the same answers.
struct Pair<'a> {
    proxy: &'a CachingProxy,
    ours: Raw,
    theirs: Raw,
    differences: Vec<String>,
}

impl Pair<'_> {
    /// Notes it if in each attempt the cache leaves one of its `requests` to the cluster, or the answers differ.
    async fn compare(
        &mut self,
        verb: &str,
        requests: u64,
        what: String,
        answers: impl AsyncFn(&Raw, &Raw) -> [Response<Bytes>; 2],
    ) {
        let mut difference = None;
        for attempt in 0..ATTEMPTS {
            let hits = self.proxy.hits(verb).await;
            let [ours, theirs] = answers(&self.ours, &self.theirs).await;
            assert_eq!(theirs.status(), 200, "{what}: {theirs:?}");
            let is_hit = self.proxy.hits(verb).await == hits + requests;
            difference = if is_hit { answer_difference(&ours, &theirs) } else { Some("passed on".into()) };
            if difference.is_none() {
                return;
            }
            sleep(Duration::from_millis(100) * attempt.pow(2)).await;
        }
        self.differences.extend(difference.map(|difference| format!("{what}: {difference}")));
    }

    async fn list(&mut self, subject: &Subject, url: &str, accept: &str) {
        self.compare("list", 2, format!("{url} as {accept}"), async |ours, theirs| {
            let cached = subject.cached_version(ours).await;
            let exact = format!("{url}&resourceVersionMatch=Exact&resourceVersion={cached}");
            [ours.get(&format!("{url}&resourceVersion=0"), accept).await, theirs.get(&exact, accept).await]
        })
        .await;
    }

    async fn watch(&mut self, url: &str, accept: &str, last: &str) {
        self.compare("watch", 1, format!("{url} as {accept}"), async |ours, theirs| {
            [first_events(ours, url, accept, last).await, first_events(theirs, url, accept, last).await]
        })
        .await;
    }
}

/// The answer to a watch, up to the end of the event that has the text `last`.
async fn first_events(raw: &Raw, url: &str, accept: &str, last: &str) -> Response<Bytes> {
    let (head, mut body) = raw.open(Method::GET, url, &[("accept", accept)], "").await.into_parts();
    let (what, mut bytes) = (format!("{url} as {accept}"), Vec::new());
    assert_eq!(head.status, 200, "{what}: {:?}", body.collect_bytes().await);
    let format = Format::from_media_type(accept.split(';').next().unwrap()).unwrap();
    while !(String::from_utf8_lossy(&bytes).contains(last) && ends_with_an_event(&bytes, format)) {
        let frame = within_timeout(&what, body.frame()).await;
        let frame = frame.unwrap_or_else(|| panic!("{what} ended: {}", bytes.escape_ascii()));
        bytes.extend_from_slice(frame.unwrap().data_ref().unwrap());
    }
    Response::from_parts(head, bytes.into())
}

fn ends_with_an_event(bytes: &[u8], format: Format) -> bool {
    let mut reader = Codec::new().event_reader(format).unwrap();
    reader.push(Bytes::copy_from_slice(bytes));
    while reader.next_event().unwrap().is_some() {}
    reader.finish().is_ok()
}

async fn socket_messages(server: &Server, url: &str, accept: &str, count: usize) -> Vec<Message> {
    let mut request = format!("ws://{}{url}", server.address()).into_client_request().unwrap();
    // kube-apiserver wants an origin.
    request.headers_mut().insert("origin", server.url().parse().unwrap());
    request.headers_mut().insert("accept", accept.parse().unwrap());
    let stream = TcpStream::connect(server.address()).await.unwrap();
    let (socket, _) = within_timeout(url, tokio_tungstenite::client_async(request, stream)).await.unwrap();
    within_timeout(url, socket.take(count).try_collect()).await.unwrap()
}

async fn compare_lists(pair: &mut Pair<'_>, subject: &Subject) {
    let (collection, formats) = (subject.collection(), Vec::from_iter(Format::all()));
    for accept in subject.accepts(&formats, "PartialObjectMetadataList") {
        for query in ["", "labelSelector=coat%3Dnone"] {
            pair.list(subject, &format!("{collection}?{query}"), &accept).await;
        }
    }
    let fields = format!("fieldSelector={}", subject.field_selector);
    for query in ["", "pretty=true", SELECTED, "labelSelector=coat+notin+(lacquer),!absent", &fields] {
        pair.list(subject, &format!("{}?{query}", subject.everywhere()), JSON).await;
    }
    for include in ["None", "Object"] {
        let url = format!("{collection}?includeObject={include}");
        pair.list(subject, &url, "application/json;as=Table;g=meta.k8s.io;v=v1").await;
    }
}

async fn compare_watches(pair: &mut Pair<'_>, subject: &Subject, before: u64, streams_lists: bool) {
    let watch = format!("{}?watch=true", subject.collection());
    for accept in subject.accepts(&[Format::Json, Format::Protobuf, Format::Cbor], "PartialObjectMetadata") {
        pair.watch(&format!("{watch}&resourceVersion={before}"), &accept, LAST_COAT).await;
        pair.watch(&format!("{watch}&resourceVersion={before}&{SELECTED}"), &accept, LAST_COAT).await;
        pair.watch(&format!("{watch}&resourceVersion=0&{SELECTED}"), &accept, LAST_COAT).await;
        // In the empty object of a Deployment's bookmark, kube-apiserver's conversion leaves `replicas: 0`.
        if streams_lists && (subject.kind != "Deployment" || accept.contains(";as=")) {
            pair.watch(
                &format!("{watch}&{SELECTED}&{INITIAL_EVENTS}&allowWatchBookmarks=true"),
                &accept,
                "k8s.io/initial-events-end",
            )
            .await;
        }
    }
    let url = format!("{watch}&{INITIAL_EVENTS}&allowWatchBookmarks=true");
    if streams_lists {
        let response = pair.ours.open(Method::GET, &url, &[("accept-encoding", "gzip")], "").await;
        assert_eq!(response.headers()["content-encoding"], "gzip", "{url}");
    } else {
        assert_same(&pair.ours.get(&url, JSON).await, &pair.theirs.get(&url, JSON).await, &url);
    }
}

#[tokio::test]
async fn the_cache_answers_as_the_cluster_does() {
    let cluster = start_cluster().await;
    fixtures::populate(&cluster).await;
    let streams_lists = streams_lists(&cluster).await;
    let flags = ["--trim-lists", "--allow-filters"];
    let cached = &Vec::from_iter(subjects().iter().map(Subject::name)).join(",");
    let plain = CachingProxy::forwarding(&cluster, cached, &[]).await.ready().await;
    let trimming = CachingProxy::lending(&cluster, cached, &flags).await.ready().await;
    // The cluster has no modifiers, so there the reference is a proxy without a cache.
    let uncached = crate::proxy::lending(&cluster, &flags).await;
    let pair =
        |proxy, theirs| Pair { proxy, ours: proxy.raw_as(&cluster.token()), theirs, differences: Vec::new() };
    let (mut whole, mut trimmed) =
        (pair(&plain, cluster.raw()), pair(&trimming, Raw::from_url(uncached.url())));

    for subject in subjects() {
        let before = subject.change(&cluster, [&plain, &trimming]).await;
        compare_lists(&mut whole, &subject).await;
        compare_watches(&mut whole, &subject, before, streams_lists).await;

        let watch = format!("{}?watch=true&resourceVersion={before}", subject.collection());
        let formats =
            if subject.kind == "Gauge" { &[Format::Json][..] } else { &[Format::Json, Format::Protobuf] };
        for format in formats.iter().map(|format| format.media_type()) {
            for modifier in MODIFIERS {
                let accept = format!("{format}{modifier}");
                trimmed.list(&subject, &format!("{}?", subject.collection()), &accept).await;
                trimmed.watch(&watch, &accept, LAST_COAT).await;
            }
            let read = async || socket_messages(&trimming.server, &watch, format, 5).await;
            let ours = from_cache(&trimming, &subject.name(), "watch", read).await;
            assert_eq!(ours, socket_messages(&uncached, &watch, format, 5).await, "{watch} as {format}");
        }
    }
    let differences = [whole.differences, trimmed.differences].concat();
    assert!(differences.is_empty(), "{}\n{}", differences.join("\n"), plain.metrics().await);
}
