use std::sync::Barrier;

use kubecodec::{Cache, Codec, ListMeta, Object, Resource, Shape};
use serde_json::json;

use crate::support::*;

fn with_budget(budget: usize) -> (Codec, Cache) {
    let cache = Cache::new(budget);
    (Codec::new().with_cache(cache.clone()), cache)
}

#[test]
fn sixty_four_threads_that_ask_for_four_sets_cause_four_encodings() {
    let (codec, cache) = with_budget(16 << 20);
    let object = config_map("paint", (0..5000).map(|key| (key.to_string(), "teal")).collect());
    let accepts = [
        "application/cbor".into(),
        format!("application/json;pretty=1;{OMIT}"),
        "application/yaml".into(),
        format!("{PROTOBUF};{OMIT}"),
    ];
    let encoders = accepts.map(|accept| encoder(&codec, &accept, Shape::Object));
    let start = Barrier::new(64);
    let ask = || {
        start.wait();
        encoders.each_ref().map(|encoder| encoder.object(&object.clone()).unwrap().as_ptr().addr())
    };
    let addresses: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..64).map(|_| scope.spawn(ask)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!((cache.misses(), cache.hits()), (4, 64 * 4 - 4));
    assert!(addresses.iter().all(|shared| *shared == addresses[0]));
}

#[test]
fn spelling_and_parameter_order_make_no_new_key() {
    let ((codec, cache), object) = (with_budget(1 << 20), config_map("paint", json!({})));
    for parameters in
        [OMIT, "drop=metadata.managedFields;q=0.3", "pretty=1;managedFields=omit", "x=y; managedFields=omit"]
    {
        encoder(&codec, &format!("application/yaml;{parameters}"), Shape::Object).object(&object).unwrap();
    }
    assert_eq!((cache.misses(), cache.hits()), (1, 3));
}

#[test]
fn a_spent_budget_does_not_stop_encoding_and_drops_give_it_back() {
    let (codec, cache) = with_budget(4000);
    let yaml = encoder(&codec, "application/yaml", Shape::Object);
    let objects: Vec<_> =
        (0..100).map(|index| config_map(&index.to_string(), json!({"hue": "teal"}))).collect();
    for object in objects.iter().chain(&objects) {
        assert_eq!(
            yaml.object(object).unwrap(),
            encode(&config_map(&object.name().unwrap(), json!({"hue": "teal"})), "application/yaml")
        );
    }
    assert!((3000..=4000).contains(&cache.bytes()) && (1..100).contains(&cache.hits()), "{cache:?}");
    drop(objects);
    assert_eq!(cache.bytes(), 0);
}

#[test]
fn lists_share_their_items_and_keep_nothing_for_cuts_or_cells() {
    let (codec, cache) = with_budget(1 << 20);
    let resource = Resource::builder("", "v1", "ConfigMap").codec(codec).build();
    let objects = [config_map("a", json!({})), config_map("b", json!({}))];
    let list = |uri, accept: &str| {
        bytes(reply(&resource, uri, accept, Shape::List).list(ListMeta::new("7"), objects.clone()))
    };
    list("/", &format!("application/json;{OMIT}"));
    list("/?includeObject=None", "application/json;as=Table;g=meta.k8s.io;v=v1");
    assert_eq!(cache.bytes(), 0);
    assert_eq!(list("/", PROTOBUF), list("/", PROTOBUF));
    assert_eq!((cache.misses(), cache.hits()), (2, 2));
}

#[test]
fn resources_that_lend_different_types_do_not_share() {
    let object = Object::from_json(r#"{"spec":{}}"#).unwrap();
    for version in ["v1", "v2"] {
        let resource = Resource::builder("example.com", version, "Widget").build();
        let body = text(reply(&resource, "/", "application/yaml", Shape::Object).object(&object));
        assert_eq!(body, format!("apiVersion: example.com/{version}\nkind: Widget\nspec: {{}}\n"));
    }
}

#[test]
fn a_get_in_the_stored_format_keeps_nothing() {
    let ((codec, cache), json) = (with_budget(1 << 20), config_map("paint", json!({})));
    let protobuf = codec.read_object(encode(&json, PROTOBUF), kubecodec::Format::Protobuf).unwrap();
    for (object, accept) in [(&json, "application/json"), (&protobuf, PROTOBUF)] {
        for accept in [accept.to_owned(), format!("{accept};{OMIT}")] {
            encoder(&codec, &accept, Shape::Object).object(object).unwrap();
        }
    }
    assert_eq!((cache.bytes(), cache.misses()), (0, 0));
}

fn many(count: usize) -> Vec<Object> {
    (0..count).map(|index| config_map(&format!("{index:04}"), json!({"text": "a ".repeat(500)}))).collect()
}

/// Lists the objects in pages, and tells how many were hits.
fn hits(codec: &Codec, objects: &[Object], accept: &str, page: usize) -> u64 {
    let resource = Resource::builder("", "v1", "ConfigMap").codec(codec.clone()).build();
    let before = codec.cache().hits();
    for page in objects.chunks(page) {
        bytes(reply(&resource, "/", accept, Shape::List).list(ListMeta::new("7"), page.to_vec()));
        assert!(codec.cache().bytes() <= codec.cache().budget());
    }
    codec.cache().hits() - before
}

/// The budget that a list of `many(count)` takes.
fn size(count: usize, accept: &str) -> usize {
    let ((codec, cache), objects) = (with_budget(usize::MAX), many(count));
    hits(&codec, &objects, accept, count);
    cache.bytes()
}

#[test]
fn a_form_in_use_wins_the_budget_back_by_its_third_list() {
    for page in [200, 30, 1] {
        let ((codec, cache), objects) = (with_budget(size(200, PROTOBUF)), many(200));
        hits(&codec, &objects, "application/yaml", page);
        assert_eq!([(); 3].map(|()| hits(&codec, &objects, PROTOBUF, page))[2], 200);
        assert!(cache.evictions() > 150);

        // So do other objects in the same form, though not for being listed once.
        let others = many(200);
        hits(&codec, &others, PROTOBUF, page);
        assert_eq!(hits(&codec, &objects, PROTOBUF, page), 200);
        assert_eq!([(); 3].map(|()| hits(&codec, &others, PROTOBUF, page))[2], 200);
        drop((objects, others));
        assert_eq!(cache.bytes(), 0);
    }
}

#[test]
fn a_list_over_the_budget_keeps_the_part_that_fits() {
    for (accept, page) in
        [(PROTOBUF, 220), ("application/yaml", 220), (PROTOBUF, 30), ("application/cbor", 1)]
    {
        let ((codec, cache), objects) = (with_budget(size(200, accept)), many(220));
        assert_eq!([(); 4].map(|()| hits(&codec, &objects, accept, page)), [0, 200, 200, 200]);
        assert_eq!(cache.evictions(), 0);
    }
}

#[test]
fn lists_side_by_side_do_not_evict_each_others_items() {
    let ((codec, cache), objects) = (with_budget(size(100, "application/yaml")), many(300));
    let list = config_maps().list(ListMeta::new("7"), objects);
    let chunks = || encoder(&codec, "application/yaml", Shape::List).list(&list).unwrap();
    assert!(chunks().zip(chunks()).all(|(first, second)| first.unwrap() == second.unwrap()));
    assert_eq!((cache.hits(), cache.evictions()), (100, 0));
}

#[test]
fn a_lower_budget_evicts_the_least_recently_used() {
    let ((codec, cache), objects) = (with_budget(1 << 20), many(100));
    hits(&codec, &objects, PROTOBUF, 100);
    hits(&codec, &objects[..40], PROTOBUF, 100);
    cache.set_budget(size(40, PROTOBUF));
    assert_eq!((cache.evictions(), hits(&codec, &objects[..40], PROTOBUF, 100)), (60, 40));
}

#[test]
fn threads_that_evict_and_drop_leave_no_byte_behind() {
    let ((codec, cache), shared) = (with_budget(30_000), many(40));
    std::thread::scope(|scope| {
        for accept in [PROTOBUF, "application/yaml", "application/cbor", PROTOBUF] {
            let (codec, shared) = (&codec, &shared);
            scope.spawn(move || {
                for _ in 0..20 {
                    let own = many(5);
                    for objects in [shared, &own, &own] {
                        hits(codec, objects, accept, 7);
                    }
                }
            });
        }
    });
    drop(shared);
    assert!(cache.bytes() == 0 && cache.evictions() > 0, "{cache:?}");
}
