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
        "application/json".into(),
        format!("application/json;{OMIT}"),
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
fn a_spent_budget_stops_keeping_but_not_encoding_and_drops_give_it_back() {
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
