//! Whatever breaks, a client can go on from where it was.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use http_body_util::BodyExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpSocket;

use crate::support::{CHUNKED_JSON, Cluster, OMIT, PODS, Proxy, Secure, chunk, in_time};

const WATCH: &str = "/api/v1/secrets?watch=1&resourceVersion=5";
const EVENT: &str = "{\"type\":\"ADDED\",\"object\":{\"metadata\":{\"name\":\"a\"}}}\n";

#[tokio::test]
async fn while_the_cluster_is_down_a_watch_is_told_to_come_back() {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let proxy = Proxy::forwarding(&format!("http://{}", socket.local_addr().unwrap()), &[]).await;
    let response = proxy.get(WATCH, &[]).await;
    assert_eq!((response.status().as_u16(), response.headers()["retry-after"].to_str().unwrap()), (429, "1"));
}

#[tokio::test]
async fn a_watch_that_breaks_ends_cleanly_and_not_within_a_second() {
    for (sent, expected) in [(format!("{EVENT}{{\"type\":"), EVENT), ("{".into(), "")] {
        let start = [CHUNKED_JSON, &chunk(sent)].concat();
        let cluster = Cluster::scripted(move |mut stream| {
            let start = start.clone();
            async move { stream.write_all(&start).await }
        });
        let (proxy, start) = (Proxy::forwarding(&cluster.await.url, &[]).await, Instant::now());
        assert_eq!(proxy.get(WATCH, &[OMIT]).await.body(), expected);
        assert!(start.elapsed() > Duration::from_secs(1));
    }
}

#[tokio::test]
async fn the_clusters_own_error_passes_on_and_a_malformed_event_aborts() {
    let gone = concat!(r#"{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","code":410}}"#, "\n");
    let proxy = Proxy::forwarding(&Cluster::with_json(gone.as_bytes()).await.url, &[]).await;
    assert_eq!(proxy.get(WATCH, &[OMIT]).await.body(), gone);
    let proxy = Proxy::forwarding(&Cluster::with_json(b"{]\n").await.url, &[]).await;
    assert!(in_time(proxy.open("GET", WATCH, &[OMIT], "").await.collect()).await.is_err());
}

#[cfg(unix)]
#[tokio::test]
async fn shutdown_ends_young_binary_watches_cleanly_after_a_second() {
    let cluster = Secure::start().await;
    let (proxy, start) = (cluster.proxy(&[]).await, Instant::now());
    let mut watches = Vec::new();
    for accept in ["application/vnd.kubernetes.protobuf", "application/cbor"] {
        watches.push(proxy.open("GET", "/api/v1/secrets?watch=1", &[("accept", accept)], "").await);
        watches.last_mut().unwrap().frame().await.unwrap().unwrap();
    }
    proxy.process.signal("TERM");
    for watch in watches {
        in_time(watch.collect()).await.unwrap();
        assert!(start.elapsed() > Duration::from_secs(1));
    }
}

#[tokio::test]
async fn only_a_read_is_sent_again_when_its_connection_closes() {
    for (method, code, connections) in [("GET", 200, 2), ("DELETE", 503, 1)] {
        let count = Arc::new(AtomicUsize::new(0));
        let counter = count.clone();
        let cluster = Cluster::scripted(move |mut stream| {
            counter.fetch_add(1, Relaxed);
            async move {
                stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").await?;
                stream.read_u8().await.map(drop)
            }
        });
        let proxy = Proxy::forwarding(&cluster.await.url, &[]).await;
        proxy.get(PODS, &[]).await;
        assert_eq!(proxy.open(method, PODS, &[], "").await.status(), code);
        assert_eq!(count.load(Relaxed), connections);
    }
}

#[tokio::test]
async fn an_answer_that_is_not_http_is_a_bad_gateway() {
    let cluster =
        Cluster::scripted(async |mut stream| stream.write_all(b"SSH-2.0-other\r\n\r\n").await).await;
    let proxy = Proxy::forwarding(&cluster.url, &[]).await;
    for path in [PODS, WATCH] {
        assert_eq!(proxy.get(path, &[]).await.status(), 502);
    }
}
