use std::time::Duration;

use futures_util::StreamExt;
use kubecodec_apiserver::ApiServer;
use kubecodec_apiserver::listen::Listener;
use kubecodec_apiserver::storage::Memory;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::Instant;

use crate::support::*;

#[tokio::test]
async fn history_joins_live_changes_with_no_gap_or_repeat() {
    let client = Client::new();
    let start = format!("resourceVersion={}", version(&client.create("a").await));
    client.create("b").await;
    // The first watch starts the cache, so its history comes from the storage, and the later one's from both.
    let mut first = client.watch(&start).await;
    first.expect(&["ADDED b"]).await;
    client.patch("/a", json!({"spec": {"teeth": 9}})).await;
    let mut second = client.watch(&start).await;
    client.expect(201, "POST", "/apis/example.com/v1/namespaces/other/gears", &gear("x")).await;
    client.delete("/b").await;
    client.create("c").await;
    first.expect(&["MODIFIED a", "DELETED b", "ADDED c"]).await;
    second.expect(&["ADDED b", "MODIFIED a", "DELETED b", "ADDED c"]).await;
}

#[tokio::test]
async fn initial_events_end_with_a_bookmark() {
    let client = Client::new();
    let latest = client.create("a").await;
    let mut watch = client.watch(INITIAL_EVENTS).await;
    watch.expect(&["ADDED a"]).await;
    let end = &watch.next().await.unwrap()["object"];
    assert_eq!(version(end), version(&latest));
    assert_eq!(end["metadata"]["annotations"]["k8s.io/initial-events-end"], "true");
    client.create("b").await;
    watch.expect(&["ADDED b"]).await;
}

#[tokio::test]
async fn an_object_enters_and_leaves_a_selection() {
    let client = Client::new();
    client.create("a").await;
    let mut watch = client.watch("labelSelector=shelf%3Dtop").await;
    for shelf in ["low", "top", "low"] {
        client.patch("/a", json!({"metadata": {"labels": {"shelf": shelf}}})).await;
    }
    watch.expect(&["ADDED a", "DELETED a"]).await;
}

#[tokio::test]
async fn a_version_from_before_the_history_is_gone() {
    let client = Client::over(Memory::new().with_history_limit(1), gears());
    let old = client.create("a").await;
    for name in ["b", "c", "d"] {
        client.create(name).await;
    }
    let mut watch = client.watch(&format!("resourceVersion={}", version(&old))).await;
    assert_eq!(watch.next().await.unwrap()["object"]["code"], 410);
    assert_eq!(watch.next().await, None);
}

#[tokio::test(start_paused = true)]
async fn a_quiet_watch_gets_bookmarks_and_ends_at_the_default_timeout() {
    let (builder, least) = (ApiServer::builder(Memory::new()), Duration::from_secs(61));
    let client = Client(builder.kind(gears()).watch_timeout(least).without_authentication().build());
    let (mut asked, start) = (client.watch("allowWatchBookmarks=true").await, Instant::now());
    let mut plain = client.watch("").await;
    asked.expect(&["BOOKMARK -"]).await;
    assert_eq!(plain.next().await, None);
    assert!((least..=3 * least).contains(&start.elapsed()));
}

#[tokio::test]
async fn a_websocket_has_one_event_in_each_message() {
    let client = Client::new();
    let address = client.serve(Listener::bind("127.0.0.1:0").await.unwrap());
    client.create("a").await;
    let (url, stream) =
        (format!("ws://{address}{GEARS}?watch=1"), TcpStream::connect(address).await.unwrap());
    let (mut socket, _) = tokio_tungstenite::client_async(url, stream).await.unwrap();
    client.delete("/a").await;
    for expected in ["ADDED", "DELETED"] {
        let message = tokio::time::timeout(PATIENCE, socket.next()).await.unwrap().unwrap().unwrap();
        assert_eq!(serde_json::from_str::<Value>(message.to_text().unwrap()).unwrap()["type"], expected);
    }
}
