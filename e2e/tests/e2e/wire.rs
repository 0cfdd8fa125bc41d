//! `Reply` writes kube-apiserver's bytes.

use std::io::Read;

use bytes::Bytes;
use futures_util::future::join_all;
use futures_util::stream;
use http::{Method, Response, StatusCode};
use kubecodec::object::{EventType, Reason};
use kubecodec::{Cause, Codec, Columns, Event, Format, ListMeta, Object, Resource, Shape, Status};
use kubecodec_e2e::{Cluster, Raw, eventually, within_timeout};
use serde_json::{Value, json};

use crate::compare::{assert_same, collect, events, request, value};
use crate::fixtures::{self, GROUP, NAMESPACE, populated};

const JSON: &str = "application/json";
const GZIP_THRESHOLD: usize = 128 * 1024;

/// A resource with objects among the fixtures.
struct Subject {
    resource: Resource,
    path: String,
    /// Whether our columns are the server's, which has printers of its own for most built-in kinds.
    same_columns: bool,
}

fn subjects() -> [Subject; 4] {
    let columns = Columns::from_printer_columns(fixtures::gauge_columns().to_string().as_bytes()).unwrap();
    let subject = |resource: Resource, plural, same_columns| {
        let root = if resource.group().is_empty() { "api" } else { "apis" };
        let path = format!("/{root}/{}/namespaces/{NAMESPACE}/{plural}", resource.api_version());
        Subject { resource, path, same_columns }
    };
    [
        subject(Resource::builder("", "v1", "Secret").build(), "secrets", false),
        subject(Resource::builder("batch", "v1", "CronJob").build(), "cronjobs", false),
        subject(Resource::builder("", "v1", "LimitRange").build(), "limitranges", true),
        subject(Resource::builder(GROUP, "v1", "Gauge").columns(columns).build(), "gauges", true),
    ]
}

impl Subject {
    /// Accept and a query, for each format and view that the server has in this shape.
    fn variants(&self, shape: Shape) -> Vec<(String, &'static str)> {
        let mut variants = Vec::new();
        for format in Format::all().filter(|&format| shape != Shape::Watch || format != Format::Yaml) {
            if format != Format::Protobuf || self.resource.group() != GROUP {
                variants.push((format.media_type().to_owned(), ""));
            }
            for version in ["v1", "v1beta1"] {
                let view = |name| format!("{};as={name};g=meta.k8s.io;v={version}", format.media_type());
                let metadata =
                    if shape == Shape::List { "PartialObjectMetadataList" } else { "PartialObjectMetadata" };
                variants.push((view(metadata), ""));
                if self.same_columns && matches!(format, Format::Json | Format::Yaml) {
                    variants.extend(
                        ["", "includeObject=Object", "includeObject=None"]
                            .map(|query| (view("Table"), query)),
                    );
                }
            }
        }
        variants
    }

    /// Opens a watch in every variant, and compares it with ours for the same changes and bookmarks.
    async fn compare_watches(
        &self,
        raw: &Raw,
        query: &str,
        once_open: impl Future<Output = ()>,
        bookmark: fn(&str) -> Event,
    ) {
        let path = format!("{}?watch=true&allowWatchBookmarks=true&timeoutSeconds=10&{query}", self.path);
        let watches = join_all(self.variants(Shape::Watch).into_iter().map(async |(accept, query)| {
            let path = format!("{path}&{query}");
            (raw.open(Method::GET, &path, &[("accept", &accept)], "").await, path, accept)
        }))
        .await;
        once_open.await;
        let watches = join_all(watches.into_iter().map(async |(response, path, accept)| {
            let (head, body) = response.into_parts();
            let body = within_timeout(&path, body.collect_bytes()).await.unwrap();
            (Response::from_parts(head, body), path, accept)
        }))
        .await;
        let plain = events(watches[0].0.body(), Format::Json);
        for (theirs, path, accept) in &watches {
            let what = format!("{path} as {accept}");
            let reply = self.resource.negotiate(&request(path, accept), Shape::Watch).unwrap();
            // Each watch gets its bookmarks at a moment of its own.
            let mut changes = plain.iter().filter(|event| event.event_type() != EventType::Bookmark);
            let seen = events(theirs.body(), reply.representation().format());
            assert!(seen.iter().any(|event| event.event_type() == EventType::Bookmark), "{what}: {theirs:?}");
            let sent = seen.iter().map(|event| match event.event_type() {
                EventType::Bookmark => bookmark(resource_version(&event.object().to_serde().unwrap())),
                _ => changes.next().unwrap().clone(),
            });
            let ours = collect(reply.watch(stream::iter(sent.collect::<Vec<_>>()))).await;
            assert_same(&ours, theirs, &what);
        }
    }
}

fn resource_version(object: &Value) -> &str {
    object["metadata"]["resourceVersion"].as_str().unwrap()
}

#[tokio::test]
async fn bookmarks() {
    let raw = populated().await.raw();
    join_all(subjects().iter().map(async |subject| {
        // The server sends a bookmark only for a version that is newer than what the watch began with.
        let list = value(raw.get(&subject.path, JSON).await.body(), Format::Json);
        let since = format!("resourceVersion={}", resource_version(&list));
        let path = format!("{}/{}", subject.path, list["items"][0]["metadata"]["name"].as_str().unwrap());
        let patch = json!({"metadata": {"annotations": {"since": since}}}).to_string();
        let change = async {
            let patched = raw
                .send(Method::PATCH, &path, &[("content-type", "application/merge-patch+json")], patch)
                .await;
            assert_eq!(patched.status(), StatusCode::OK);
        };
        subject.compare_watches(&raw, &since, change, Event::bookmark).await;
    }))
    .await;
}

#[tokio::test]
async fn the_end_of_initial_events() {
    // The watch cache cannot send initial events with this etcd, and without it there are no other bookmarks.
    let cluster = Cluster::start(&["--watch-cache=false", "--feature-gates=WatchList=true"]).await;
    fixtures::populate(&cluster).await;
    let raw = cluster.raw();
    let query = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan";
    join_all(
        subjects()
            .iter()
            .map(|subject| subject.compare_watches(&raw, query, async {}, Event::initial_events_end)),
    )
    .await;
}

#[tokio::test]
async fn pages() {
    let raw = populated().await.raw();
    let mut counted_pages = 0;
    for subject in subjects() {
        let first = value(raw.get(&format!("{}?limit=1", subject.path), JSON).await.body(), Format::Json);
        let mut page =
            format!("limit=1&resourceVersionMatch=Exact&resourceVersion={}", resource_version(&first));
        loop {
            let path = format!("{}?{page}", subject.path);
            let plain = raw.get(&path, JSON).await.into_body();
            let list = value(&plain, Format::Json);
            let token = list["metadata"]["continue"].as_str().filter(|token| !token.is_empty());
            let mut meta = ListMeta::new(resource_version(&list));
            if let Some(token) = token {
                let remaining = list["metadata"]["remainingItemCount"].as_i64().unwrap();
                meta = meta.with_continue(token).with_remaining_item_count(remaining);
                counted_pages += 1;
            }
            let items = Codec::new().read_list(plain, Format::Json).unwrap();
            for (accept, query) in
                subject.variants(Shape::List).into_iter().chain([(JSON.to_owned(), "pretty=true")])
            {
                let path = format!("{path}&{query}");
                let reply = subject.resource.negotiate(&request(&path, &accept), Shape::List).unwrap();
                let ours = collect(reply.list(meta.clone(), items.items().to_vec())).await;
                assert_same(&ours, &raw.get(&path, &accept).await, &format!("{path} as {accept}"));
            }
            let Some(token) = token else { break };
            page = format!("limit=1&continue={token}");
        }
    }
    assert!(counted_pages > 2);
}

/// Our Status with the server's words, which are not ours to match.
fn status_like(theirs: &Value, reason: Reason) -> Status {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (code, details) = (theirs["code"].as_u64().unwrap() as u16, &theirs["details"]);
    let status = Status::new(code.try_into().unwrap(), reason, text(&theirs["message"]));
    if details.is_null() {
        return status;
    }
    let causes = details["causes"].as_array().into_iter().flatten();
    status
        .with_object(&text(&details["group"]), &text(&details["kind"]), &text(&details["name"]))
        .with_causes(
            causes.map(|cause| {
                Cause::new(text(&cause["reason"]), text(&cause["field"]), text(&cause["message"]))
            }),
        )
}

#[tokio::test]
async fn failures() {
    let raw = populated().await.raw();
    let [secrets, cron_jobs, ..] = subjects();
    let cases = [
        (Reason::NotFound, Method::GET, format!("{}/missing", cron_jobs.path), ""),
        (Reason::BadRequest, Method::GET, format!("{}?fieldSelector=%3Cx%3E%3D1", secrets.path), ""),
        (Reason::AlreadyExists, Method::POST, secrets.path.clone(), r#"{"metadata":{"name":"no-keys"}}"#),
        (Reason::Invalid, Method::POST, cron_jobs.path.clone(), r#"{"metadata":{"name":"<é>"}}"#),
    ];
    let table = "application/json;as=Table;g=meta.k8s.io;v=v1";
    let others = [format!("{JSON};pretty=1"), table.to_owned(), format!("{table},application/yaml")];
    let accepts = Format::all().map(|format| format.media_type().to_owned()).chain(others);
    for accept in accepts {
        let accept = accept.as_str();
        for (reason, method, path, body) in &cases {
            let send = async |accept| raw.send(method.clone(), path, &[("accept", accept)], *body).await;
            let status = status_like(&value(send(JSON).await.body(), Format::Json), *reason);
            let reply = secrets.resource.negotiate(&request(path, accept), Shape::Object).unwrap();
            assert_same(
                &collect(reply.status(status)).await,
                &send(accept).await,
                &format!("{reason:?} as {accept}"),
            );
        }
    }
}

#[tokio::test]
async fn the_success_of_a_delete() {
    let cluster = Cluster::connect().await;
    let (namespace, raw) = (cluster.namespace("wire").await, cluster.raw());
    let resource = Resource::builder("", "v1", "ConfigMap").build();
    let collection = format!("/api/v1/namespaces/{}/configmaps", namespace.name());
    let path = format!("{collection}/brief");
    for format in Format::all() {
        for view in ["", ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"] {
            let accept = format!("{}{view}", format.media_type());
            let created = raw.send(Method::POST, &collection, &[], r#"{"metadata":{"name":"brief"}}"#).await;
            let created = Object::from_json(created.into_body()).unwrap();
            let status = Status::success("", "configmaps", "brief").with_uid(created.uid().unwrap());
            let reply = resource.negotiate(&request(&path, &accept), Shape::Object).unwrap();
            let theirs = raw.send(Method::DELETE, &path, &[("accept", &accept)], "").await;
            assert_same(&collect(reply.status(status)).await, &theirs, &accept);
        }
    }
}

#[tokio::test]
async fn an_expired_watch() {
    let raw = populated().await.raw();
    let [.., gauges] = subjects();
    let path = format!("{}?watch=true&resourceVersion=1&timeoutSeconds=5", gauges.path);
    let plain = events(raw.get(&path, JSON).await.body(), Format::Json);
    let error = Event::error(&status_like(&plain[0].object().to_serde().unwrap(), Reason::Expired));
    for (accept, query) in gauges.variants(Shape::Watch) {
        let path = format!("{path}&{query}");
        let reply = gauges.resource.negotiate(&request(&path, &accept), Shape::Watch).unwrap();
        let ours = collect(reply.watch(stream::iter([error.clone()]))).await;
        assert_same(&ours, &raw.get(&path, &accept).await, &accept);
    }
}

fn inflate(response: Response<Bytes>) -> (bool, Response<Bytes>) {
    if response.headers().get("content-encoding").is_none_or(|encoding| encoding != "gzip") {
        return (false, response);
    }
    let mut body = Vec::new();
    flate2::read::GzDecoder::new(&response.body()[..]).read_to_end(&mut body).unwrap();
    (true, response.map(|_| body.into()))
}

/// Pads the ConfigMap at `path` until its body has `size` bytes in this format.
async fn pad(raw: &Raw, path: &str, format: Format, size: usize) {
    let mut padding = size;
    eventually("a body of the right size", async || {
        let patch = json!({"data": {"padding": "x".repeat(padding)}}).to_string();
        let headers = [("content-type", "application/merge-patch+json"), ("accept", format.media_type())];
        let got = raw.send(Method::PATCH, path, &headers, patch).await.body().len();
        padding = padding + size - got;
        if got == size { Ok(()) } else { Err(got) }
    })
    .await;
}

#[tokio::test]
async fn gzip_starts_at_the_same_size() {
    let cluster = Cluster::connect().await;
    let (namespace, raw) = (cluster.namespace("wire").await, cluster.raw());
    namespace.kubectl().run(&["create", "configmap", "padded"]).await;
    let resource = Resource::builder("", "v1", "ConfigMap").build();
    let path = format!("/api/v1/namespaces/{}/configmaps/padded", namespace.name());
    for format in Format::all() {
        for size in [GZIP_THRESHOLD, GZIP_THRESHOLD + 1] {
            pad(&raw, &path, format, size).await;
            let object = Object::from_json(raw.get(&path, JSON).await.into_body()).unwrap();
            let mut request = request(&path, format.media_type());
            request.headers_mut().insert("accept-encoding", "gzip".parse().unwrap());
            let ours =
                inflate(collect(resource.negotiate(&request, Shape::Object).unwrap().object(&object)).await);
            let headers = [("accept", format.media_type()), ("accept-encoding", "gzip")];
            let theirs = inflate(raw.send(Method::GET, &path, &headers, "").await);

            let what = format!("{size} bytes of {format}");
            assert_eq!([ours.0, theirs.0], [size > GZIP_THRESHOLD; 2], "{what}");
            assert_same(&ours.1, &theirs.1, &what);
        }
    }
}
