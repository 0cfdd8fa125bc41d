//! A cluster that is down or dies, slow clients, large lists and shutdown.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpSocket;

use crate::support::{CHUNKED_JSON, Cluster, OMIT, PODS, Proxy, chunk, in_time};

const LARGE_LIST: usize = 90_000_000;
const HEAD: &str = r#"{"kind":"PodList","apiVersion":"v1","metadata":{},"items":["#;

fn item(managed_fields: bool) -> String {
    let mut pod = json!({"metadata": {"name": "web"}, "spec": {"note": "x".repeat(5000)}});
    if managed_fields {
        pod["metadata"]["managedFields"] = json!([{"manager": "m".repeat(4000)}]);
    }
    pod.to_string()
}

/// A cluster whose every answer is the large list, and how many items it has written in all.
async fn with_large_list() -> (Cluster, Arc<AtomicUsize>) {
    let written = Arc::new(AtomicUsize::new(0));
    let counter = written.clone();
    let cluster = Cluster::scripted(move |mut stream| {
        let counter = counter.clone();
        async move {
            stream.write_all(&[CHUNKED_JSON, &chunk(HEAD)].concat()).await?;
            let entry = chunk(item(true) + ",");
            for _ in 0..large_count() {
                stream.write_all(&entry).await?;
                counter.fetch_add(1, Ordering::Relaxed);
            }
            stream.write_all(&[chunk("{}]}"), chunk("")].concat()).await
        }
    });
    (cluster.await, written)
}

fn large_count() -> usize {
    LARGE_LIST.div_ceil(item(true).len())
}

async fn read_large_list(proxy: &Proxy) {
    let (mut body, mut length) = (proxy.open("GET", PODS, &[OMIT], "").await.into_body(), 0);
    while let Some(frame) = in_time(body.frame()).await {
        length += frame.unwrap().into_data().unwrap().len();
    }
    assert_eq!(length, HEAD.len() + large_count() * (item(false).len() + 1) + "{}]}\n".len());
}

#[tokio::test]
async fn a_cluster_that_is_down_gives_a_status() {
    // Bound but not listening, so that the port stays ours and refuses connections.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let proxy = Proxy::forwarding(&format!("http://{}", socket.local_addr().unwrap()), &[]).await;
    let response = proxy.get(PODS, &[]).await;
    let status: Value = serde_json::from_slice(response.body()).unwrap();
    assert_eq!(
        (response.status().as_u16(), &status["kind"], &status["code"]),
        (503, &json!("Status"), &json!(503))
    );
    assert_eq!(proxy.get("/kubecodec/healthz", &[]).await.status(), 200);
    assert_eq!(proxy.get("/kubecodec/readyz", &[]).await.status(), 503);
}

#[tokio::test]
async fn a_malformed_answer_is_a_bad_gateway() {
    let cluster = Cluster::with_json(b"<html>").await;
    assert_eq!(Proxy::forwarding(&cluster.url, &[]).await.get(PODS, &[OMIT]).await.status(), 502);
}

#[tokio::test]
async fn a_list_that_breaks_off_is_aborted() {
    // The connection is lost, or the body ends properly before the list does.
    for ending in ["", "0\r\n\r\n"] {
        let cluster = Cluster::scripted(move |mut stream| async move {
            let start = chunk(format!("{HEAD}{}", item(true)));
            stream.write_all(&[CHUNKED_JSON, &start, ending.as_bytes()].concat()).await
        })
        .await;
        let proxy = Proxy::forwarding(&cluster.url, &[]).await;
        let response = proxy.open("GET", PODS, &[OMIT], "").await;
        assert_eq!(response.status(), 200);
        assert!(in_time(response.into_body().collect()).await.is_err());
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_large_list_takes_little_memory_and_a_stalled_reader_holds_up_only_itself() {
    let (cluster, written) = with_large_list().await;
    let proxy = Proxy::forwarding(&cluster.url, &[]).await;
    let kibibytes = |field: &str| -> usize {
        let status = std::fs::read_to_string(format!("/proc/{}/status", proxy.process.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.trim().trim_end_matches(" kB").parse().unwrap()
    };
    let idle = kibibytes("VmRSS:");

    let stalled = proxy.open("GET", PODS, &[OMIT], "").await;
    read_large_list(&proxy).await;
    let for_stalled = written.load(Ordering::Relaxed) - large_count();
    assert!(for_stalled < large_count(), "the whole list was read for a client that reads nothing");
    drop(stalled);

    let extra = kibibytes("VmHWM:") - idle;
    println!(
        "{extra} KiB of extra memory; {for_stalled} of {} items read for the stalled client",
        large_count()
    );
    assert!(extra < 32 << 10, "{extra} KiB");
}

#[cfg(unix)]
#[tokio::test]
async fn events_come_at_once_and_shutdown_ends_the_watch_cleanly() {
    let event = |managed_fields| format!("{{\"type\":\"ADDED\",\"object\":{}}}\n", item(managed_fields));
    let cluster = Cluster::scripted(move |mut stream| async move {
        stream.write_all(&[CHUNKED_JSON, &chunk(event(true))].concat()).await?;
        stream.read_u8().await.map(drop)
    })
    .await;
    let mut proxy = Proxy::forwarding(&cluster.url, &["--trim-lists"]).await;
    let mut body = proxy.open("GET", "/api/v1/pods?watch=1", &[], "").await.into_body();
    let mut received = Vec::new();
    while !received.ends_with(b"\n") {
        received.extend(in_time(body.frame()).await.unwrap().unwrap().into_data().unwrap());
    }
    assert_eq!(received, event(false).as_bytes());

    proxy.process.signal("TERM");
    assert!(in_time(body.frame()).await.is_none());
    assert!(proxy.process.wait().await.success());
}

#[tokio::test]
async fn a_list_that_is_too_long_to_hold_gets_a_status_that_names_the_flag() {
    let list = format!("apiVersion: v1\nitems:\n{}kind: PodList\n", format!("- {}\n", item(true)).repeat(10));
    let cluster = Cluster::answering("content-type: application/yaml\r\n", list.as_bytes()).await;
    for (limit, code, said) in [("20Ki", 502, "(--max-held-list)"), ("60Ki", 200, "kind: PodList")] {
        let proxy = Proxy::forwarding(&cluster.url, &["--max-held-list", limit]).await;
        for _ in 0..2 {
            let answer = proxy.get(PODS, &[("accept", "application/yaml;omit=metadata.managedFields")]).await;
            assert_eq!(answer.status(), code);
            assert!(String::from_utf8_lossy(answer.body()).contains(said));
        }
    }
}
