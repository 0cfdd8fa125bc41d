//! A cluster that keeps its connections open and says nothing.

use http_body_util::BodyExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::support::{CHUNKED_JSON, Cluster, PODS, Proxy, Secure, chunk, in_time};

/// Each case sits out one of the proxy's deadlines, the longest of which takes 40 s. So they share one thread of
/// the test runner, and the module has a name that makes them start first.
#[tokio::test]
async fn nothing_waits_for_ever_on_a_silent_cluster() {
    tokio::join!(
        a_watch_of_a_frozen_cluster_ends(),
        a_silent_cluster_is_named(),
        a_list_that_stalls_is_aborted()
    );
}

async fn a_watch_of_a_frozen_cluster_ends() {
    let cluster = Secure::start().await;
    let proxy = cluster.proxy(&[]).await;
    let quiet = "/api/v1/secrets?watch=1&labelSelector=none";
    let watch = proxy.open("GET", quiet, &[], "").await;
    cluster.server.process.signal("STOP");
    assert_eq!(in_time(watch.collect()).await.unwrap().to_bytes(), "");
    cluster.server.process.signal("CONT");
    assert_eq!(proxy.open("GET", quiet, &[], "").await.status(), 200);
}

async fn a_silent_cluster_is_named() {
    // Nothing accepts, so a connection gets no further than TCP.
    let (silent, secure) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Secure::start().await);
    let url = |scheme| format!("{scheme}://{}", silent.local_addr().unwrap());
    for (proxy, code, said) in [
        (Proxy::forwarding(&url("http"), &["--request-timeout=1"]).await, 504, "the cluster did not answer"),
        (Proxy::forwarding(&url("https"), &secure.flags()[2..]).await, 503, "cannot reach the cluster"),
    ] {
        let response = proxy.get(PODS, &[]).await;
        assert_eq!(response.status(), code);
        assert!(String::from_utf8_lossy(response.body()).contains(said), "{response:?}");
    }
}

async fn a_list_that_stalls_is_aborted() {
    let cluster = Cluster::scripted(async |mut stream| {
        stream.write_all(&[CHUNKED_JSON, &chunk("{")].concat()).await?;
        stream.read_u8().await.map(drop)
    });
    let cluster = cluster.await;
    // The head has the same deadline as the silence after it, so that grows if the machine is too slow.
    for seconds in [2, 8, 32] {
        let proxy = Proxy::forwarding(&cluster.url, &[&format!("--request-timeout={seconds}")]).await;
        let response = proxy.open("GET", PODS, &[], "").await;
        if response.status() != 504 {
            assert_eq!(response.status(), 200);
            assert!(in_time(response.collect()).await.is_err());
            return;
        }
    }
    panic!("the head of the list never came");
}
