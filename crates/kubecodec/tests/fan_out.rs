//! What one more watcher costs. A binary of its own, because counting replaces the global allocator.

use std::collections::HashSet;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use allocation_counter::measure;
use bytes::Bytes;
use http_body::Body as _;
use kubecodec::endpoint::Subscription;
use kubecodec::{Body, Broadcaster, Cache, Change, Codec, Object, Resource, Shape};

/// Each set of modifiers, in two spellings.
const ACCEPTS: [[&str; 2]; 6] = [
    ["application/json", "*/*"],
    ["application/json;omit=metadata.managedFields", "application/json; managedFields=omit"],
    ["application/vnd.kubernetes.protobuf", "application/vnd.kubernetes.protobuf;stream=watch"],
    ["application/cbor;drop=metadata.managedFields", "application/cbor;omit=metadata.managedFields"],
    ["application/json;as=Table;g=meta.k8s.io;v=v1", "application/json;v=v1;g=meta.k8s.io;as=Table"],
    [
        "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
        "application/json;g=meta.k8s.io;as=PartialObjectMetadata;v=v1",
    ],
];

/// With no budget for the cache, so that all sharing is the event's own.
fn config_maps() -> Resource {
    Resource::builder("", "v1", "ConfigMap").codec(Codec::new().with_cache(Cache::new(0))).build()
}

fn watch(resource: &Resource, accept: &str, events: Subscription) -> Body {
    let request = http::Request::builder().header("accept", accept).body(()).unwrap();
    resource.negotiate(&request, Shape::Watch).unwrap().watch(events).into_body()
}

fn repaint() -> Change {
    let paint = |version, hue| {
        let metadata = serde_json::json!({
            "name": "paint", "resourceVersion": version, "labels": {"hue": hue}, "managedFields": [{"manager": "me"}],
        });
        Object::from_serde(&serde_json::json!({"metadata": metadata})).unwrap()
    };
    Change::modified(paint("1", "teal"), paint("2", "red"))
}

/// One watcher for each spelling of each set of modifiers, and for each type of event that [`repaint`] is.
fn watchers(resource: &Resource, broadcaster: &Broadcaster) -> Vec<Body> {
    let with_hue =
        |hue| broadcaster.subscribe_where(move |object| object.label("hue").as_deref() == Some(hue));
    let subscriptions = || [broadcaster.subscribe(), with_hue("red"), with_hue("teal")];
    let accepts = ACCEPTS.as_flattened().iter();
    accepts.flat_map(|accept| subscriptions().map(|events| watch(resource, accept, events))).collect()
}

/// The last piece of what is ready, which holds an event's object.
fn drain(body: &mut Body) -> Option<Bytes> {
    let mut last = None;
    while let Poll::Ready(frame) = Pin::new(&mut *body).poll_frame(&mut Context::from_waker(Waker::noop())) {
        last = frame.unwrap().unwrap().into_data().ok();
    }
    last
}

#[test]
fn an_event_is_encoded_once_for_each_set_of_modifiers() {
    let (resource, broadcaster) = (config_maps(), Broadcaster::new());
    let mut bodies: Vec<_> = (0..10).flat_map(|_| watchers(&resource, &broadcaster)).collect();
    broadcaster.publish(&repaint());
    let pieces: Vec<_> = bodies.iter_mut().map(|body| drain(body).unwrap()).collect();
    let buffers: HashSet<_> = pieces.iter().map(|piece| piece.as_ptr_range().end).collect();
    // ADDED and MODIFIED share the new content, and DELETED has the previous one.
    assert_eq!(buffers.len(), ACCEPTS.len() * 2);
}

#[test]
fn one_more_watcher_allocates_nothing() {
    let resource = config_maps();
    let allocations = |copies| {
        let (broadcaster, change) = (Broadcaster::new(), repaint());
        let mut bodies: Vec<_> = (0..copies).flat_map(|_| watchers(&resource, &broadcaster)).collect();
        let deliver = || {
            for _ in 0..10 {
                broadcaster.publish(&change);
                assert!(bodies.iter_mut().all(|body| drain(body).is_some()));
            }
        };
        measure(deliver).count_total
    };
    // The first use sets up tables and scratch buffers.
    assert!(allocations(1) > 0);
    assert_eq!(allocations(100), allocations(1));
}

#[test]
fn an_idle_watcher_is_small_even_after_a_backlog() {
    const WATCHERS: usize = 100;
    let (resource, broadcaster, change) = (config_maps(), Broadcaster::new(), repaint());
    let mut bodies = Vec::new();
    let held = measure(|| {
        bodies.extend((0..WATCHERS).map(|_| watch(&resource, "application/json", broadcaster.subscribe())));
        (0..1000).for_each(|_| broadcaster.publish(&change));
        assert!(bodies.iter_mut().all(|body| drain(body).is_some()));
    });
    let each = held.bytes_current / WATCHERS as i64;
    assert!(each < 1024, "{each} bytes");
}
