//! A host that is hard on the proxy: logs that go nowhere, few files, and clients that hold on to things.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::{Cluster, PODS, Proxy, Secure, command, in_time, until};

#[cfg(target_os = "linux")]
#[tokio::test]
async fn log_lines_that_cannot_be_written_are_dropped_and_counted() {
    let cluster = Cluster::with_json(b"{}").await;
    let long_path = format!("{PODS}/{}", "x".repeat(30_000));
    // The first write to a full disk fails. A pipe that nobody reads takes lines until it and the queue are full.
    let full_disk = std::fs::File::create("/dev/full").unwrap();
    for (stderr, requests) in [(full_disk.into(), 2), (Stdio::piped(), 200)] {
        let mut proxy = Proxy::spawn(command(&["--upstream", &cluster.url]), Some(stderr)).await;
        for _ in 0..requests {
            assert_eq!(proxy.open("POST", &long_path, &[], "{}").await.status(), 200);
        }
        until(async || proxy.metric("kubecodec_dropped_log_lines_total").await > 0).await;
        proxy.process.signal("TERM");
        assert!(proxy.process.wait().await.success());
    }
}

#[cfg(unix)]
#[tokio::test]
async fn watches_share_connections_and_outnumber_the_soft_limit_of_files() {
    let (cluster, mut shell) = (Secure::start().await, tokio::process::Command::new("sh"));
    shell.args(["-c", r#"ulimit -Sn 128 && exec "$0" proxy "$@""#, env!("CARGO_BIN_EXE_kubecodec")]);
    shell.args(cluster.flags()).kill_on_drop(true);
    let (proxy, mut watches) = (Proxy::spawn(shell, None).await, Vec::new());
    for _ in 0..250 {
        let watch = proxy.open("GET", "/api/v1/secrets?watch=1", &[("user-agent", "tool/1.0")], "").await;
        assert_eq!(watches.push_mut(watch).status(), 200);
    }
    let open =
        async || proxy.metric(r#"kubecodec_proxy_open_watches{client="tool",resource="secrets"}"#).await;
    assert_eq!(open().await, 250);
    // With the one that asks.
    assert_eq!(proxy.metric_at("/metrics", "kubecodec_connections").await, 4);
    drop(watches);
    until(async || open().await == 0).await;
}

/// A PUT that has sent this much of its body, and no more.
async fn unfinished(proxy: &Proxy, sent: usize) -> TcpStream {
    let mut stream = TcpStream::connect(&proxy.address).await.unwrap();
    let head = format!("PUT {PODS}/a HTTP/1.1\r\nhost: localhost\r\ncontent-length: 1000000\r\n\r\n");
    // A refusal can close the connection first.
    _ = stream.write_all(&[head.as_bytes(), &vec![b' '; sent]].concat()).await;
    stream
}

#[tokio::test]
async fn a_client_that_never_finishes_is_told_so() {
    let mut cluster = Cluster::with_json(b"{}").await;
    let (proxy, mut answer) =
        (Proxy::forwarding(&cluster.url, &["--request-timeout=1"]).await, String::new());
    in_time(unfinished(&proxy, 9).await.read_to_string(&mut answer)).await.unwrap();
    assert!(answer.contains(" 408 ") && answer.contains("the client did not send"), "{answer}");
    assert_eq!(cluster.request(), None);
}

#[tokio::test]
async fn large_bodies_share_a_bound_that_small_ones_do_not_meet() {
    let cluster = Cluster::with_json(b"{}").await;
    let proxy = Proxy::forwarding(&cluster.url, &["--max-request-body=1Mi", "--max-held-requests=1Mi"]).await;
    let put = async |length| proxy.open("PUT", &format!("{PODS}/a"), &[], &" ".repeat(length)).await.status();
    // Beside the first 64 KiB of each, two leave a few KiB. If the third comes too early, one of them is refused
    // in its place, so each try has its own two.
    until(async || {
        let _held = [unfinished(&proxy, 588_000).await, unfinished(&proxy, 588_000).await];
        tokio::time::sleep(Duration::from_millis(100)).await;
        assert_eq!(put(60_000).await, 200);
        put(70_000).await == 429
    })
    .await;
    until(async || put(70_000).await == 200).await;
}

#[tokio::test]
async fn bodies_that_take_long_to_check_hold_up_no_other_request() {
    let cluster = Cluster::with_json(b"{}").await;
    let mut one_thread = command(&["--upstream", &cluster.url]);
    one_thread.env("TOKIO_WORKER_THREADS", "1");
    let proxy = Proxy::spawn(one_thread, None).await;
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(format!("a:\n{}", "- a\n".repeat(700_000)).as_bytes()).unwrap();
    let (body, mut slow) = (encoder.finish().unwrap(), Vec::new());
    for _ in 0..8 {
        let head = format!(
            "PUT {PODS}/a HTTP/1.0\r\ncontent-type: application/yaml\r\ncontent-length: {}",
            body.len()
        );
        let stream = slow.push_mut(TcpStream::connect(&proxy.address).await.unwrap());
        stream.write_all(&[head.as_bytes(), b"\r\n\r\n", &body].concat()).await.unwrap();
    }
    // On the runtime's thread, each check would have ended before anything else was answered.
    until(async || proxy.metric("kubecodec_requests_in_flight").await > 4).await;
    assert_eq!(proxy.open("PATCH", &format!("{PODS}/b"), &[], "{}").await.status(), 200);
}
