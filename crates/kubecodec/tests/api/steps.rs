//! Long answers pause, and hold little while they do.

use std::pin::pin;
use std::task::{Context, Poll};

use futures_util::stream;
use http::{Request, Response};
use http_body_util::BodyExt;
use kubecodec::{
    AllowedFilters, Body, Broadcaster, Cache, Codec, Event, ListMeta, Object, Resource, Shape, Status,
};
use serde_json::json;

use crate::support::*;

const FORMATS: [&str; 4] = ["application/json", "application/yaml", "application/cbor", PROTOBUF];

fn resource(cache: &Cache) -> Resource {
    let codec = Codec::new().with_cache(cache.clone());
    Resource::builder("", "v1", "ConfigMap").codec(codec).filters(AllowedFilters::any()).build()
}

fn objects(count: usize, size: usize) -> Vec<Object> {
    (0..count).map(|index| config_map(&index.to_string(), json!({"text": "a".repeat(size)}))).collect()
}

/// Polls as a runtime would, and calls `paused` whenever the future hands the thread back.
fn run<T>(future: impl Future<Output = T> + Send, mut paused: impl FnMut()) -> T {
    let (mut future, (woken, waker)) = (pin!(future), Woken::new());
    loop {
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return result;
        }
        assert!(woken.take(), "it would never be polled again");
        paused();
    }
}

fn pauses<T>(future: impl Future<Output = T> + Send) -> (T, usize) {
    let mut count = 0;
    (run(future, || count += 1), count)
}

async fn whole(response: Response<Body>) -> Vec<u8> {
    assert_eq!(response.status(), 200);
    response.into_body().collect().await.unwrap().to_bytes().into()
}

#[test]
fn no_poll_converts_more_than_a_few_hundred_kib() {
    let objects = objects(400, 10_000);
    for accept in &FORMATS[1..] {
        for coding in ["identity", "gzip"] {
            let cache = Cache::new(0);
            let request = Request::get("/").header("accept", *accept).header("accept-encoding", coding);
            let reply = resource(&cache).negotiate(&request.body(()).unwrap(), Shape::List).unwrap();
            let (mut made, mut most) = (0, 0);
            let mut count = || most = most.max(cache.misses() - std::mem::replace(&mut made, cache.misses()));
            let list = async { whole(reply.list_async(ListMeta::new("7"), objects.clone()).await).await };
            let body = run(list, &mut count);
            count();
            assert!(made >= 400 && most <= 60, "{accept} {coding}: {most} of {made}");
            assert!(body == bytes(reply.list(ListMeta::new("7"), objects.clone())));
        }
    }
}

#[test]
fn lists_pause_by_what_they_read_however_little_they_write() {
    let objects = objects(400, 10_000);
    for accept in ["application/json;keep=metadata.name", "application/json;as=Table;g=meta.k8s.io;v=v1"] {
        let reply = reply(&resource(&Cache::new(0)), "/", accept, Shape::List);
        let (_, count) =
            pauses(async { whole(reply.list_async(ListMeta::new("7"), objects.clone()).await).await });
        assert!(count > 50, "{accept}: {count}");
    }
}

#[test]
fn a_list_that_is_only_copied_pauses_too_but_a_short_one_never() {
    let (reply, object) = (reply(&config_maps(), "/", FORMATS[0], Shape::List), objects(1, 10_000).remove(0));
    let count = |items| pauses(whole(reply.list(ListMeta::new("7"), vec![object.clone(); items]))).1;
    assert!(count(100) == 0 && count(2000) > 20);
}

#[test]
fn taking_checking_and_selecting_objects_pauses() {
    let (resource, objects) = (config_maps(), vec![config_map("paint", json!({})); 100_000]);
    let (reply, meta) = (reply(&resource, "/", FORMATS[0], Shape::List), || ListMeta::new("7"));
    assert!(pauses(reply.list_async(meta(), objects.clone())).1 > 100);
    assert!(
        pauses(reply.list_stream(meta(), stream::iter(objects.iter().cloned().map(Ok::<_, Status>)))).1 > 100
    );
    assert!(
        pauses(
            reply.document_async(&kubecodec::object::Document::List(resource.list(meta(), objects.clone())))
        )
        .1 > 50
    );

    for (path, code) in [
        ("configmaps?labelSelector=hue", 200),
        ("namespaces/shop/configmaps/other", 404),
        ("configmaps?labelSelector=hue&watch", 200),
    ] {
        let request = Request::get(format!("/api/v1/{path}")).body(()).unwrap();
        let request = resource.negotiate_request(&request).unwrap();
        // Dropping the broadcaster ends the watch.
        let response = request.respond_from_async("7", objects.clone(), &Broadcaster::new());
        let (_, count) = pauses(async {
            let response = response.await;
            assert_eq!(response.status(), code);
            response.into_body().collect().await.unwrap()
        });
        assert!(count > 1000, "{path}: {count}");
    }
}

#[test]
fn a_watch_that_always_has_events_pauses() {
    let events = stream::iter(objects(400, 10_000).into_iter().map(Event::added));
    let (body, count) = pauses(whole(reply(&config_maps(), "/", FORMATS[0], Shape::Watch).watch(events)));
    assert!(body.iter().filter(|&&byte| byte == b'\n').count() == 400 && count > 20, "{count}");
}

#[test]
fn a_stream_gives_the_same_list_and_its_error_is_the_answer() {
    let objects = objects(3, 1);
    for accept in FORMATS {
        let reply = reply(&config_maps(), "/", accept, Shape::List);
        let list = |last: Option<Status>| {
            let rows = objects.iter().cloned().map(Ok).chain(last.map(Err));
            pauses(reply.list_stream(ListMeta::new("7"), stream::iter(rows))).0
        };
        assert_eq!(bytes(list(None)), bytes(reply.list(ListMeta::new("7"), objects.clone())));
        assert_eq!(list(Some(Status::expired("compacted"))).status(), 410);
    }
}

#[test]
fn protobuf_is_the_same_whether_it_was_kept_held_or_made_twice() {
    let objects = objects(100, 100_000);
    let list = |budget| {
        let cache = Cache::new(budget);
        let reply = reply(&resource(&cache), "/", PROTOBUF, Shape::List);
        (bytes(reply.list(ListMeta::new("7"), objects.clone())), cache.misses())
    };
    let [(kept, once), (half, some_twice), (none, most_twice)] = [20 << 20, 5 << 20, 0].map(list);
    assert!(kept == half && kept == none);
    assert_eq!((once, some_twice, most_twice), (100, 148, 169));
}
