use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use http::Request;
use kubecodec_apiserver::Kind;
use kubecodec_apiserver::listen::Listener;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Notify;

use crate::cluster::*;

#[tokio::test]
async fn the_cluster_says_who_calls_and_whether_they_may() {
    let cluster = Cluster::default();
    let server = cluster.server(Kind::new(gears()));
    for (request, code) in [
        (Request::get("/readyz"), 200),
        (Request::get("/apis"), 401),
        (Request::get(GEARS).header("x-remote-user", "admin"), 401),
        (request("old-secret", "GET", GEARS), 401),
        (request("valid:reader", "DELETE", GEARS), 403),
        (request("valid:admin", "DELETE", GEARS).header("impersonate-user", "reader"), 403),
        (request("valid:reader", "GET", GEARS).header("impersonate-user", "admin"), 403),
        (request("valid:reader", "GET", &format!("{GEARS}?fieldSelector=metadata.name%3Da")), 200),
    ] {
        let case = format!("{request:?}");
        assert_eq!(send(&server, request, "").await.0, code, "{case}");
    }
    let asked = cluster.requests_to("subjectaccessreviews").pop().unwrap();
    assert_eq!(asked["groups"], json!(["system:authenticated"]));
    let expected = json!({
        "verb": "list", "group": "example.com", "version": "v1", "resource": "gears", "subresource": "",
        "namespace": "shop", "name": "a", "fieldSelector": {"rawSelector": "metadata.name=a"},
    });
    assert_eq!(asked["resourceAttributes"], expected);
    for cause in [
        "no bearer token",
        "the token has expired",
        "cannot deletecollection",
        "cannot impersonate",
        "no Peer extension",
    ] {
        assert!(is_logged(cause), "{cause}");
    }
    assert!(!is_logged("old-secret"));
}

#[tokio::test]
async fn an_unsafe_delete_needs_a_verb_of_its_own() {
    let server = Cluster::default().server(Kind::new(gears()));
    let unsafely = "?ignoreStoreReadErrorWithClusterBreakingPotential=true";
    for (token, query, code) in
        [("valid:editor", "", 404), ("valid:editor", unsafely, 403), ("valid:admin", unsafely, 404)]
    {
        let delete = request(token, "DELETE", &format!("{GEARS}/a{query}"));
        assert_eq!(send(&server, delete, "").await.0, code, "{token}{query}");
    }
}

#[tokio::test(start_paused = true)]
async fn answers_last_ten_seconds_and_a_cluster_that_is_down_admits_nobody_new() {
    let cluster = Cluster::default();
    let server = cluster.server(Kind::new(gears()));
    let code = async |token, path| send(&server, request(token, "GET", path), "").await.0;
    for path in [GEARS, GEARS, "/apis/example.com/v1/gears"] {
        assert_eq!(code("valid:reader", path).await, 200);
    }
    assert_eq!(
        [cluster.requests_to("tokenreviews").len(), cluster.requests_to("subjectaccessreviews").len()],
        [1, 2]
    );

    cluster.is_down.store(true, Relaxed);
    assert_eq!([code("valid:reader", GEARS).await, code("valid:admin", GEARS).await], [200, 503]);
    cluster.watched.end_watches();
    tokio::time::sleep(Duration::from_secs(10)).await;
    assert_eq!(
        [code("valid:reader", GEARS).await, code("", "/readyz").await, code("", "/livez").await],
        [503, 503, 200]
    );

    cluster.is_down.store(false, Relaxed);
    assert_eq!([code("valid:admin", GEARS).await, code("slow", GEARS).await], [200, 503]);
}

#[tokio::test]
async fn strangers_take_no_place_and_discovery_and_masters_need_none() {
    let (cluster, arrived) = (Cluster::default(), Arc::new(Notify::new()));
    let arrival = arrived.clone();
    let server = cluster.server(Kind::computed(gears(), move |call| {
        let arrival = arrival.clone();
        async move {
            if call.request().path().name() == Some("stuck") {
                arrival.notify_one();
                pending::<()>().await;
            }
            Ok(Vec::new())
        }
    }));
    let listener = Listener::bind("127.0.0.1:0").await.unwrap().with_max_in_flight(1, 1);
    let address = listener.address();
    tokio::spawn(async move { server.serve(listener).await });
    let code = move |token: &str, path: &str| {
        let head = format!("GET {path} HTTP/1.0\r\nAuthorization: Bearer {token}\r\n\r\n");
        async move {
            let (mut stream, mut text) = (TcpStream::connect(address).await.unwrap(), String::new());
            stream.write_all(head.as_bytes()).await.unwrap();
            in_time(stream.read_to_string(&mut text)).await.unwrap();
            text[9..12].to_owned()
        }
    };

    tokio::spawn(code("slow", GEARS));
    in_time(cluster.hangs.notified()).await;
    assert_eq!(code("valid:reader", GEARS).await, "200");

    tokio::spawn(code("valid:reader", &format!("{GEARS}/stuck")));
    in_time(arrived.notified()).await;
    for (token, path, expected) in [
        ("valid:reader", GEARS, "429"),
        ("valid:admin", "/apis/example.com/v1", "200"),
        ("valid:admin:system:masters", GEARS, "200"),
        ("forged", GEARS, "401"),
    ] {
        assert_eq!(code(token, path).await, expected, "{token} {path}");
    }
}
