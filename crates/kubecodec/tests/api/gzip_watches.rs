//! Watches with initial events, for a client that accepts gzip.

use std::io::Read;

use flate2::read::{GzDecoder, MultiGzDecoder};
use futures_util::{FutureExt, Stream, StreamExt, stream};
use http::{Request, Response};
use http_body_util::BodyExt;
use kubecodec::{Body, Event, Shape};
use serde_json::json;

use crate::support::{PROTOBUF, config_map, config_maps};

const INITIAL: &str = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";

fn watch(
    query: &str,
    [accept, coding]: [&str; 2],
    events: impl Stream<Item = Event> + Send + 'static,
) -> Response<Body> {
    let request = Request::get(format!("/api/v1/configmaps?watch=true&{query}"));
    let request = request.header("accept", accept).header("accept-encoding", coding).body(()).unwrap();
    config_maps().negotiate(&request, Shape::Watch).unwrap().watch(events)
}

#[test]
fn only_a_watch_that_ends_its_initial_events_is_compressed() {
    for (query, coding, is_compressed) in [
        (INITIAL, "gzip", true),
        ("allowWatchBookmarks=true", "gzip", true),
        (INITIAL, "identity", false),
        ("", "gzip", false),
        ("allowWatchBookmarks=true&resourceVersion=7", "gzip", false),
    ] {
        let response = watch(query, ["*/*", coding], stream::empty());
        assert_eq!(response.headers().contains_key("content-encoding"), is_compressed, "{query} {coding}");
        assert_eq!(response.headers()["vary"] == "Accept, Accept-Encoding", is_compressed);
    }
}

#[test]
fn each_event_comes_at_once_in_a_member_of_its_own() {
    let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
    let events = stream::poll_fn(move |context| receiver.poll_recv(context));
    let mut body = watch(INITIAL, ["*/*", "gzip"], events).into_body();
    for name in ["first", "second"] {
        assert!(body.frame().now_or_never().is_none());
        sender.send(Event::added(config_map(name, json!({})))).unwrap();
        let member = body.frame().now_or_never().unwrap().unwrap().unwrap().into_data().unwrap();
        let mut line = String::new();
        GzDecoder::new(&member[..]).read_to_string(&mut line).unwrap();
        assert!(line.contains(name) && line.ends_with("}\n"), "{line}");
        assert!(member.windows(4).any(|bytes| bytes == [0, 0, 0xff, 0xff]), "Go needs the mark of a flush");
    }
    drop(sender);
    assert!(body.frame().now_or_never().unwrap().is_none());
}

#[tokio::test]
async fn the_members_add_up_to_the_plain_watch() {
    let events = || {
        let sized = |n: usize| config_map(&format!("n{n}"), json!({"a": "ab".repeat(n * n * 50)}));
        let end = stream::iter([Event::initial_events_end("7")]);
        stream::iter(0..50).map(move |n| Event::added(sized(n))).chain(end)
    };
    for accept in ["application/json", PROTOBUF, "application/cbor"] {
        let read =
            async |coding| watch(INITIAL, [accept, coding], events()).collect().await.unwrap().to_bytes();
        let (plain, compressed, mut inflated) = (read("identity").await, read("gzip").await, Vec::new());
        MultiGzDecoder::new(&compressed[..]).read_to_end(&mut inflated).unwrap();
        assert!(inflated == plain && compressed.len() < plain.len() / 10, "{accept}");
    }
}
