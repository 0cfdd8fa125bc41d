//! Filters on a cluster that is newer than the schema.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kubecodec::schema::{FieldSpec, Schema};
use kubecodec::{Codec, Event, Format, ListMeta, Object, Representation, Resource};
use tokio::io::AsyncWriteExt;

use crate::support::{Cluster, PODS, Proxy};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const POD: &str = r#"{"kind":"Pod","apiVersion":"v1","metadata":{"name":"a"},"spec":{"invented":"new"}}"#;

fn either(filter: &str) -> String {
    format!("{PROTOBUF};{filter},application/json;{filter}")
}

/// Answers in protobuf the first time, and after that in JSON.
async fn newer_cluster(body: fn(&Resource, Format, Object) -> Vec<u8>) -> Cluster {
    let schema = Schema::builder().fields("core.v1.PodSpec", [FieldSpec::new(900, "invented", "string")]);
    let pods =
        Resource::builder("", "v1", "Pod").codec(Codec::new().with_schema(schema.build().unwrap())).build();
    let count = Arc::new(AtomicUsize::new(0));
    Cluster::scripted(move |mut stream| {
        let format = if count.fetch_add(1, Ordering::Relaxed) == 0 { Format::Protobuf } else { Format::Json };
        let head =
            format!("HTTP/1.1 200 OK\r\ncontent-type: {}\r\nconnection: close\r\n\r\n", format.media_type());
        let response = [head.into_bytes(), body(&pods, format, Object::from_json(POD).unwrap())].concat();
        async move { stream.write_all(&response).await }
    })
    .await
}

fn asked_for_protobuf(cluster: &mut Cluster) -> Vec<bool> {
    std::iter::from_fn(|| cluster.request()).map(|head| head.contains(PROTOBUF)).collect()
}

#[tokio::test]
async fn a_list_that_cannot_be_filtered_is_read_again_as_json() {
    let mut cluster = newer_cluster(|pods, format, pod| {
        let list = pods.list(ListMeta::new("7"), [pod]);
        pods.encoder(Representation::new(format)).list(&list).unwrap().flat_map(Result::unwrap).collect()
    })
    .await;
    let proxy = Proxy::forwarding(&cluster.url, &["--allow-filters"]).await;
    for asked in [&[true, false][..], &[false]] {
        let response = proxy.get(PODS, &[("accept", &either("manager=me"))]).await;
        let text = str::from_utf8(response.body()).unwrap();
        assert!(
            response.status() == 200 && text.contains(r#""name":"a""#) && !text.contains("invented"),
            "{text}"
        );
        assert_eq!(asked_for_protobuf(&mut cluster), asked);
    }
    proxy.get(PODS, &[("accept", &either("omit=status"))]).await;
    assert_eq!(asked_for_protobuf(&mut cluster), [true]);
}

#[tokio::test]
async fn a_watch_that_cannot_be_filtered_ends_cleanly() {
    let mut cluster = newer_cluster(|pods, format, pod| {
        let mut encoder = pods.encoder(Representation::new(format)).events().unwrap();
        encoder.encode(&Event::added(pod)).unwrap().flatten().collect()
    })
    .await;
    let proxy = Proxy::forwarding(&cluster.url, &["--allow-filters"]).await;
    let watch = async || proxy.get("/api/v1/pods?watch=true", &[("accept", &either("manager=me"))]).await;
    assert_eq!(watch().await.body(), "");
    assert!(watch().await.body().starts_with(br#"{"type":"ADDED""#));
    assert_eq!(asked_for_protobuf(&mut cluster), [true, false]);
}

#[tokio::test]
async fn protobuf_is_not_asked_for_where_it_is_known_to_fail() {
    let mut cluster = Cluster::with_json(POD.as_bytes()).await;
    let proxy = Proxy::forwarding(&cluster.url, &["--allow-filters"]).await;
    let (pod, newer_kind) = ("/api/v1/namespaces/a/pods/a", "/apis/apps/v1/futures/a");
    for (method, path, filter, is_protobuf) in [
        ("GET", pod, "omit=spec.volumes.secret+metadata.labels.a", true),
        ("GET", pod, "omit=spec.invented", false),
        ("GET", "/apis/apps/v1/namespaces/a/deployments/a/scale", "keep=status.selector", true),
        ("GET", newer_kind, "omit=metadata.labels", true),
        ("GET", newer_kind, "omit=status", false),
        ("GET", newer_kind, "manager=me", false),
        ("DELETE", pod, "manager=me", false),
    ] {
        assert_eq!(proxy.open(method, path, &[("accept", &either(filter))], "").await.status(), 200);
        assert_eq!(asked_for_protobuf(&mut cluster), [is_protobuf], "{method} {path} {filter}");
    }
}
