use kubecodec::patch::{Write, Writer};
use kubecodec::{Resource, Status};
use serde_json::{Value, json};

use crate::support::*;

/// What `v1` calls `size`, `v2` calls `span`.
fn converting(version: usize) -> Writer {
    let convert = |mut object: Value, to: &str| {
        let (old, new) = if to == "example.com/v2" { ("size", "span") } else { ("span", "size") };
        if let Some(Value::Object(spec)) = object.get_mut("spec")
            && let Some(value) = spec.remove(old)
        {
            spec.insert(new.into(), value);
        }
        Ok(object)
    };
    kites()[version].writer().with_versions(kites().iter().map(Resource::writer)).with_conversion(convert)
}

fn in_v2(spec: Value) -> Value {
    let mut kite = kite(spec);
    kite["apiVersion"] = "example.com/v2".into();
    kite
}

#[test]
fn entries_of_other_versions_conflict_and_prune_through_the_conversion() {
    let mut store = Store::new(converting(0));
    store.write(apply("old", &kite(json!({"size": 1, "tags": ["a"]}))));
    store.writer = converting(1);
    store.assert_refuses(apply("new", &in_v2(json!({"span": 2}))), 409, r#""old": .spec.size"#);

    store.write(apply("new", &in_v2(json!({"span": 1}))));
    store.write(apply("old", &in_v2(json!({"tags": ["b"]}))));
    assert_eq!(store.value()["spec"], json!({"span": 1, "tags": ["b"]}));

    store.writer = converting(0);
    store.write(apply("new", &kite(json!({"tags": ["c"]}))));
    assert_eq!(store.value()["spec"], json!({"tags": ["b", "c"]}));
}

#[test]
fn a_failed_conversion_is_the_answer() {
    let mut store = Store::new(converting(0));
    store.write(apply("old", &kite(json!({"size": 1}))));
    store.writer = converting(1).with_conversion(|_, _| Err(Status::service_unavailable("no converter")));
    store.assert_refuses(apply("new", &in_v2(json!({}))), 503, "no converter");
}

#[test]
fn versions_that_were_not_named_keep_their_entries() {
    let mut store = Store::new(converting(1));
    store.write(apply("new", &in_v2(json!({"tags": ["a"], "route": ["a"]}))));
    store.writer = converting(0);
    store.write(merge("me", json!({})));
    store.writer = kites()[0].writer();
    store.assert_refuses(apply("old", &kite(json!({"route": ["b"]}))), 409, r#""new": .spec.route"#);
}

#[test]
fn an_update_owns_defaults_and_nobody_owns_what_admission_sets() {
    let writer = kites()[0].writer().with_defaults(|kite| {
        if kite["spec"]["size"].is_null() {
            kite["spec"]["size"] = 5.into();
        }
    });
    let writer = writer.with_admission(|kite, old| {
        kite["spec"]["span"] = 7.into();
        let shrinks = old.is_some_and(|old| kite["spec"]["size"].as_i64() < old["spec"]["size"].as_i64());
        if shrinks { Err(Status::bad_request("kites only grow")) } else { Ok(()) }
    });
    let tagged = kite(json!({"tags": ["a"]}));
    for (write, owns_size) in [(Write::create(object(&tagged)), true), (apply("me", &tagged), false)] {
        let mut store = Store::new(writer.clone());
        store.write(write);
        assert_eq!(store.value()["spec"], json!({"size": 5, "span": 7, "tags": ["a"]}));
        let owned = &store.value()["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"];
        assert_eq!((owned["f:size"].is_object(), owned["f:span"].is_object()), (owns_size, false));
        store.assert_refuses(merge("me", json!({"spec": {"size": 4}})), 400, "only grow");
    }
}
