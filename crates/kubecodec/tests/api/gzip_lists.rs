//! Lists share their compression: the same bytes as without gzip, and a change costs only its run.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use flate2::bufread::GzDecoder;
use http::{Request, Response};
use http_body_util::BodyExt;
use kubecodec::object::Layout;
use kubecodec::{
    AllowedFilters, Body, Cache, Codec, Column, ColumnType, Columns, Format, Limits, ListMeta, Object,
    Resource, ResourceBuilder, Shape,
};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use crate::support::*;

const TENTH_OF_A_RUN: usize = 7300;
const JSON: &str = "application/json";
const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";
const ACCEPTS: [&str; 10] = [
    JSON,
    "application/json;pretty=1",
    "application/json;omit=metadata.managedFields",
    "application/json;omit=data.edition",
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
    TABLE,
    "application/yaml",
    "application/cbor",
    PROTOBUF,
    "application/vnd.kubernetes.protobuf;omit=metadata.managedFields",
];

fn builder(cache: &Cache) -> ResourceBuilder {
    let codec = Codec::new().with_cache(cache.clone());
    Resource::builder("", "v1", "ConfigMap").codec(codec).filters(AllowedFilters::any())
}

/// Its bulk is in the metadata, so that every view is long.
fn object(number: usize, edition: usize, size: usize) -> Object {
    let metadata = json!({
        "name": format!("paint-{number}"),
        "labels": {"third": (number % 3).to_string()},
        "annotations": {"text": format!("{number:04}-{edition:03}-é").repeat(size / 11)},
        "managedFields": [{"manager": "kubectl"}],
    });
    let data = json!({"edition": edition.to_string()});
    Object::from_serde(&json!({"kind": "ConfigMap", "apiVersion": "v1", "metadata": metadata, "data": data}))
        .unwrap()
}

fn objects(count: usize) -> Vec<Object> {
    (0..count).map(|number| object(number, 0, TENTH_OF_A_RUN)).collect()
}

fn respond(
    resource: &Resource,
    query: &str,
    [accept, coding]: [&str; 2],
    objects: &[Object],
) -> Response<Body> {
    let request = Request::get(format!("/api/v1/configmaps?{query}"));
    let request = request.header("accept", accept).header("accept-encoding", coding).body(()).unwrap();
    let request = resource.negotiate_request(&request).unwrap();
    let selected = objects.iter().filter(|object| request.matches(object));
    request.reply().list(ListMeta::new("7"), selected.cloned())
}

/// Reads one member, and fails unless that is the whole body.
fn inflate(response: Response<Body>) -> Vec<u8> {
    assert_eq!(response.status(), 200);
    if !response.headers().contains_key("content-encoding") {
        return bytes(response);
    }
    let (body, mut plain) = (bytes(response), Vec::new());
    let mut decoder = GzDecoder::new(&body[..]);
    decoder.read_to_end(&mut plain).unwrap();
    assert!(decoder.into_inner().is_empty());
    plain
}

fn is_same_with_gzip(resource: &Resource, query: &str, accept: &str, objects: &[Object]) -> bool {
    let [shared, plain] =
        ["gzip", "identity"].map(|coding| respond(resource, query, [accept, coding], objects));
    inflate(shared) == bytes(plain)
}

/// The runs that a JSON list reuses and makes. Its items are only slices, which the cache does not count.
fn runs(resource: &Resource, objects: &[Object]) -> (u64, u64) {
    let cache = resource.codec().cache();
    let before = (cache.hits(), cache.misses());
    assert!(is_same_with_gzip(resource, "", JSON, objects));
    (cache.hits() - before.0, cache.misses() - before.1)
}

#[derive(Clone, Debug)]
enum Change {
    Replace(Index, usize),
    Insert(Index, usize),
    Remove(Index),
    Swap(Index, Index),
    StoreAsProtobuf(Index),
}

fn any_change() -> impl Strategy<Value = Change> {
    let (place, size) =
        (any::<Index>, || prop_oneof![4 => 0..100usize, 8 => 0..30_000usize, 1 => Just(200_000)]);
    prop_oneof![
        (place(), size()).prop_map(|(place, size)| Change::Replace(place, size)),
        (place(), size()).prop_map(|(place, size)| Change::Insert(place, size)),
        place().prop_map(Change::Remove),
        (place(), place()).prop_map(|(first, second)| Change::Swap(first, second)),
        place().prop_map(Change::StoreAsProtobuf),
    ]
}

fn apply(change: Change, edition: usize, objects: &mut Vec<Object>) {
    let count = objects.len();
    match change {
        Change::Replace(at, size) => objects[at.index(count)] = object(at.index(count), edition, size),
        Change::Insert(at, size) => objects.insert(at.index(count + 1), object(count, edition, size)),
        Change::Remove(at) => _ = objects.remove(at.index(count)),
        Change::Swap(first, second) => objects.swap(first.index(count), second.index(count)),
        Change::StoreAsProtobuf(at) => {
            let object = at.get_mut(objects);
            *object = Codec::new().read_object(encode(object, PROTOBUF), Format::Protobuf).unwrap();
        }
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn the_body_is_the_plain_one_whatever_changes_and_whatever_is_selected(
        accepts in prop::array::uniform2(prop::sample::select(&ACCEPTS[..])),
        budget in prop::sample::select(&[64 << 20, 64 << 20, 10_000][..]),
        steps in prop::collection::vec(
            (prop::collection::vec(any_change(), 0..3), 0..2usize, 0..5usize, 0..9usize),
            6,
        ),
    ) {
        let (resource, mut objects) = (builder(&Cache::new(budget)).build(), objects(45));
        for (edition, (changes, accept, third, skipped)) in steps.into_iter().enumerate() {
            changes.into_iter().for_each(|change| apply(change, edition + 1, &mut objects));
            let query = if third < 2 { format!("labelSelector=third!%3D{third}") } else { String::new() };
            let page = &objects[skipped / 3..objects.len() - skipped % 3];
            prop_assert!(is_same_with_gzip(&resource, &query, accepts[accept], page));
        }
    }
}

#[test]
fn no_representation_layout_or_limit_gets_the_runs_of_another() {
    let (cache, objects) = (Cache::new(64 << 20), objects(25));
    for resource in [builder(&cache).build(), builder(&cache).layout(Layout::Custom).build()] {
        for accept in ACCEPTS {
            assert!(is_same_with_gzip(&resource, "", accept, &objects), "{accept}");
        }
        assert!(is_same_with_gzip(&resource, "includeObject=Object", TABLE, &objects));
    }
    let objects = [objects, vec![object(25, 0, 30_000)]].concat();
    runs(&builder(&cache).build(), &objects);
    let strict = Codec::new().with_cache(cache.clone()).with_limits(Limits::new().with_output_size(20_000));
    let mut body = respond(&builder(&cache).codec(strict).build(), "", [JSON, "gzip"], &objects).into_body();
    let (frames, has_ended) = frames(&mut body);
    let error = frames.last().unwrap().as_ref().unwrap_err().to_string();
    assert!(has_ended && error.contains("items[25]"), "{error}");
}

#[test]
fn a_change_costs_only_its_run() {
    let (resource, mut objects) = (builder(&Cache::new(64 << 20)).build(), objects(100));
    assert_eq!([runs(&resource, &objects), runs(&resource, &objects)], [(0, 10), (10, 0)]);
    objects[35] = object(35, 1, TENTH_OF_A_RUN);
    assert_eq!(runs(&resource, &objects), (9, 1));
    objects[40] = object(40, 1, TENTH_OF_A_RUN);
    assert_eq!(runs(&resource, &objects), (9, 1));
    objects.insert(3, object(100, 0, TENTH_OF_A_RUN));
    assert_eq!(runs(&resource, &objects), (9, 1));
    objects.remove(55);
    assert_eq!(runs(&resource, &objects), (9, 1));
    assert_eq!(runs(&resource, &objects[24..65]), (3, 2));
    assert_eq!(runs(&resource, &objects), (10, 0));
}

#[test]
fn a_list_that_grows_one_by_one_keeps_long_runs() {
    let (resource, mut objects) = (builder(&Cache::new(64 << 20)).build(), objects(20));
    for number in 20..60 {
        objects.insert([0, 10, number][number % 3], object(number, 0, TENTH_OF_A_RUN));
        assert!(runs(&resource, &objects).1 <= 2, "{number}");
    }
    assert!(runs(&resource, &objects).0 <= 60 / 5);
}

#[test]
fn a_tables_runs_follow_its_cells() {
    let (cache, clock, objects) = (Cache::new(64 << 20), Arc::new(AtomicI64::new(0)), objects(30));
    let read_clock = clock.clone();
    let columns = Columns::from_printer([Column::new("Age", ColumnType::Integer)], move |object| {
        let is_young = object.name().as_deref() == Some("paint-25");
        vec![if is_young { read_clock.load(Ordering::Relaxed) } else { 0 }.into()]
    });
    let resource = builder(&cache).columns(columns).build();
    let made = || {
        let before = cache.misses();
        assert!(is_same_with_gzip(&resource, "includeObject=Object", TABLE, &objects));
        cache.misses() - before
    };
    assert_eq!([made(), made()], [3, 0]);
    let held = cache.bytes();
    clock.store(1, Ordering::Relaxed);
    assert_eq!([made(), made()], [1, 0]);
    assert!(cache.bytes() < held + 100);
}

#[test]
fn runs_stay_within_the_budget_and_go_with_their_objects() {
    let (cache, mut objects) = (Cache::new(64 << 20), objects(40));
    let resource = builder(&cache).build();
    assert!(is_same_with_gzip(&resource, "", "application/json;omit=data.edition", &objects));
    assert_eq!(cache.bytes(), 0);
    runs(&resource, &objects);
    let (held, mut history) = (cache.bytes(), Vec::new());
    for edition in 1..10 {
        history.push(std::mem::replace(&mut objects[5], object(5, edition, TENTH_OF_A_RUN)));
        runs(&resource, &objects);
    }
    assert!(cache.bytes() < held * 7 / 4);
    cache.set_budget(held / 2);
    assert!(runs(&resource, &objects).1 >= 2 && cache.bytes() <= held / 2);
    drop(objects);
    assert_eq!(cache.bytes(), 0);
}

#[tokio::test]
async fn lists_that_run_side_by_side_make_each_run_once() {
    let (cache, objects) = (Cache::new(64 << 20), objects(300));
    let resource = builder(&cache).build();
    let request = Request::get("/").header("accept-encoding", "gzip").body(()).unwrap();
    let reply = resource.negotiate(&request, Shape::List).unwrap();
    let lists = (0..4).map(|_| reply.list(ListMeta::new("7"), objects.clone()).into_body().collect());
    futures_util::future::try_join_all(lists).await.unwrap();
    assert_eq!((cache.misses(), cache.hits()), (30, 90));
}
