//! Watches with initial events, for a client that accepts gzip.

use std::io::{Read, Write};
use std::task::Poll;

use futures_util::{Stream, StreamExt, stream};
use http::{Request, Response};
use kubecodec::{AllowedFilters, Body, Cache, Codec, Event, Object, Resource, Shape, Status};
use proptest::prelude::*;
use serde_json::json;

use crate::support::{PROTOBUF, bytes, config_map, config_maps, frames, seeded};

const INITIAL: &str = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
const JSON: &str = "application/json";
const ACCEPTS: [&str; 7] = [
    JSON,
    PROTOBUF,
    "application/cbor",
    "application/json;omit=metadata.managedFields",
    "application/json;omit=data.text",
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
    "application/json;as=Table;g=meta.k8s.io;v=v1",
];
const TENTH_OF_A_RUN: usize = 7300;

fn resource(cache: &Cache) -> Resource {
    let codec = Codec::new().with_cache(cache.clone());
    Resource::builder("", "v1", "ConfigMap").codec(codec).filters(AllowedFilters::any()).build()
}

fn object(number: usize, size: usize) -> Object {
    config_map(&format!("paint-{number}"), json!({"text": format!("{number:09} ").repeat(size / 10)}))
}

fn objects(count: usize) -> Vec<Object> {
    (0..count).map(|number| object(number, TENTH_OF_A_RUN)).collect()
}

fn added(objects: &[Object]) -> Vec<Event> {
    objects.iter().cloned().map(Event::added).collect()
}

fn initial(objects: &[Object]) -> Vec<Event> {
    [added(objects), vec![Event::initial_events_end("7")]].concat()
}

fn watch(
    resource: &Resource,
    query: &str,
    [accept, coding]: [&str; 2],
    events: impl Stream<Item = Event> + Send + 'static,
) -> Response<Body> {
    let request = Request::get(format!("/api/v1/configmaps?watch=true&{query}"));
    let request = request.header("accept", accept).header("accept-encoding", coding).body(()).unwrap();
    resource.negotiate(&request, Shape::Watch).unwrap().watch(events)
}

/// Reads one member, and fails unless that is the whole body.
fn inflate(body: &[u8]) -> Vec<u8> {
    let (mut decoder, mut plain) = (flate2::bufread::GzDecoder::new(body), Vec::new());
    decoder.read_to_end(&mut plain).unwrap();
    assert!(decoder.into_inner().is_empty());
    plain
}

/// The stream is pending once at each `None`.
fn is_same_with_gzip(resource: &Resource, accept: &str, events: &[Option<Event>]) -> bool {
    let [compressed, plain] = ["gzip", "identity"].map(|coding| {
        let mut events = Vec::from(events).into_iter();
        let events = stream::poll_fn(move |context| match events.next() {
            Some(None) => {
                context.waker().wake_by_ref();
                Poll::Pending
            }
            next => Poll::Ready(next.flatten()),
        });
        bytes(watch(resource, INITIAL, [accept, coding], events))
    });
    inflate(&compressed) == plain
}

/// The runs that a JSON watch reuses and makes. Its objects are only slices, which the cache does not count.
fn runs(resource: &Resource, objects: &[Object]) -> (u64, u64) {
    let cache = resource.codec().cache();
    let before = (cache.hits(), cache.misses());
    assert!(is_same_with_gzip(resource, JSON, &Vec::from_iter(added(objects).into_iter().map(Some))));
    (cache.hits() - before.0, cache.misses() - before.1)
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
        let response = watch(&config_maps(), query, ["*/*", coding], stream::empty());
        assert_eq!(response.headers().contains_key("content-encoding"), is_compressed, "{query} {coding}");
        assert_eq!(response.headers()["vary"] == "Accept, Accept-Encoding", is_compressed);
    }
}

#[test]
fn each_event_can_be_inflated_at_once() {
    let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
    let events = stream::poll_fn(move |context| receiver.poll_recv(context));
    let mut body = watch(&config_maps(), INITIAL, [JSON, "gzip"], events).into_body();
    let mut decoder = flate2::write::GzDecoder::new(Vec::new());
    for events in [
        vec![Event::added(object(0, 10))],
        added(&objects(25)),
        initial(&objects(25)),
        vec![Event::modified(object(0, 10))],
        vec![Event::added(object(1, 300_000)), Event::deleted(object(2, 70_000))],
    ] {
        assert!(frames(&mut body).0.is_empty());
        events.iter().for_each(|event| sender.send(event.clone()).unwrap());
        let sent = Vec::from_iter(frames(&mut body).0.into_iter().flat_map(Result::unwrap));
        assert!(sent.ends_with(&[0, 0, 0xff, 0xff]), "Go needs the mark of a flush");
        decoder.write_all(&sent).and_then(|()| decoder.flush()).unwrap();
        let plain = bytes(watch(&config_maps(), INITIAL, [JSON, "identity"], stream::iter(events)));
        assert!(std::mem::take(decoder.get_mut()) == plain);
    }
    drop(sender);
    let (last, has_ended) = frames(&mut body);
    last.into_iter().for_each(|frame| decoder.write_all(&frame.unwrap()).unwrap());
    assert!(has_ended && decoder.finish().unwrap().is_empty());
}

#[derive(Clone, Debug)]
enum Step {
    /// Some of the objects that all watches of a case share.
    Shared(usize, usize),
    New(usize),
    /// It has no protobuf form.
    Malformed,
    Pause,
    Bookmark,
    Retyped,
    Error,
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        12 => (0..40usize, 0..40usize).prop_map(|(start, count)| Step::Shared(start, count)),
        4 => prop_oneof![0..100usize, 0..200_000usize].prop_map(Step::New),
        4 => Just(Step::Pause),
        2 => Just(Step::Bookmark),
        1 => Just(Step::Malformed),
        1 => Just(Step::Retyped),
        1 => Just(Step::Error),
    ]
}

fn events_of(step: Step, shared: &[Object]) -> Vec<Option<Event>> {
    vec![Some(match step {
        Step::Shared(start, count) => {
            return shared.iter().skip(start).take(count).cloned().map(Event::added).map(Some).collect();
        }
        Step::Pause => return vec![None],
        Step::New(size) => Event::added(object(99, size)),
        Step::Malformed => Event::added(config_map("malformed", json!({"text": 7}))),
        Step::Bookmark => Event::initial_events_end("7"),
        Step::Retyped => Event::modified(shared[0].clone()),
        Step::Error => Event::error(&Status::bad_request("no")),
    })]
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_member_holds_the_plain_watch_whatever_comes_and_whenever(
        accepts in prop::array::uniform2(prop::sample::select(&ACCEPTS[..])),
        budget in prop::sample::select(&[64 << 20, 64 << 20, 3000, 0][..]),
        watches in prop::collection::vec(prop::collection::vec(any_step(), 0..6), 4),
    ) {
        let (resource, shared) = (resource(&Cache::new(budget)), objects(40));
        for (steps, accept) in watches.into_iter().zip(accepts.iter().cycle()) {
            let events = Vec::from_iter(steps.into_iter().flat_map(|step| events_of(step, &shared)));
            prop_assert!(is_same_with_gzip(&resource, accept, &events));
        }
    }
}

#[test]
fn initial_events_are_compressed_whether_they_can_be_shared_or_not() {
    for (budget, accept) in [(64 << 20, JSON), (0, JSON), (64 << 20, "application/json;omit=data.other")] {
        let [compressed, plain] = ["gzip", "identity"].map(|coding| {
            let events = stream::iter(initial(&objects(50)));
            bytes(watch(&resource(&Cache::new(budget)), INITIAL, [accept, coding], events)).len()
        });
        assert!(compressed < plain / 10, "{budget} {accept}");
    }
}

#[test]
fn watchers_share_their_runs_and_a_change_costs_only_its_own() {
    let cache = Cache::new(64 << 20);
    let (resource, mut objects) = (resource(&cache), objects(100));
    assert_eq!([runs(&resource, &objects), runs(&resource, &objects)], [(0, 10), (10, 0)]);
    objects[35] = object(100, TENTH_OF_A_RUN);
    assert_eq!(runs(&resource, &objects), (9, 1));
    drop(objects);
    assert_eq!(cache.bytes(), 0);
}

#[test]
fn a_watch_gets_no_runs_of_a_list() {
    let (resource, objects) = (resource(&Cache::new(64 << 20)), objects(30));
    let request = Request::get("/").header("accept-encoding", "gzip").body(()).unwrap();
    let reply = resource.negotiate(&request, Shape::List).unwrap();
    bytes(reply.list(kubecodec::ListMeta::new("7"), objects.clone()));
    assert_eq!(runs(&resource, &objects), (0, 3));
}

#[test]
fn watchers_on_several_threads_make_each_run_once() {
    let (cache, objects) = (Cache::new(64 << 20), objects(300));
    let resource = resource(&cache);
    let read = || bytes(watch(&resource, INITIAL, [JSON, "gzip"], stream::iter(added(&objects))));
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(read)));
    assert_eq!((cache.misses(), cache.hits()), (30, 90));
}

#[test]
fn initial_events_that_never_end_are_sent_in_batches() {
    let object = object(0, 100_000);
    let events = stream::repeat_with(move || Event::added(object.clone()));
    let body = watch(&config_maps(), INITIAL, [JSON, "gzip"], events).into_body();
    let mut chunks = http_body_util::BodyDataStream::new(body);
    assert!((0..1000).any(|_| futures_util::FutureExt::now_or_never(chunks.next()).is_some()));
}

#[test]
fn a_watch_of_one_object_sends_no_other() {
    let request =
        Request::get(format!("/api/v1/watch/namespaces/default/configmaps/paint-7?watch=true&{INITIAL}"));
    let request = request.header("accept-encoding", "gzip").body(()).unwrap();
    let reply = config_maps().negotiate(&request, Shape::Watch).unwrap();
    let text = String::from_utf8(inflate(&bytes(reply.watch(stream::iter(initial(&objects(30))))))).unwrap();
    assert!(text.lines().count() == 2 && text.contains("paint-7"), "{}", text.lines().count());
}
