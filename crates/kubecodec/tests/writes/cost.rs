//! No write costs more than its budget, and no refusal is large.

use std::time::SystemTime;

use kubecodec::negotiation::PatchType;
use kubecodec::patch::{Budget, Write, Writer};
use kubecodec::{Object, Resource, Status};
use serde_json::{Map, Value, json};

use crate::support::*;

fn writer_for(spec: Value) -> Writer {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": schema});
    let names = json!({"kind": "Kite", "plural": "kites"});
    let definition =
        json!({"spec": {"group": "example.com", "scope": "Cluster", "names": names, "versions": [version]}});
    Resource::from_crd(&definition).unwrap()[0].writer()
}

fn list_of(items: Value) -> Writer {
    writer_for(json!({"type": "array", "items": items}))
}

fn create(spec: impl Into<Value>) -> Write {
    Write::create(object(&kite(spec.into())))
}

fn within(budget: Budget, writer: &Writer, live: Option<&Object>, write: Write) -> Result<Object, Status> {
    Ok(writer.write(live, &write.with_budget(budget), SystemTime::now())?.object().clone())
}

#[test]
fn work_that_multiplies_ends_at_the_budget() {
    let numbers = Vec::from_iter(0..1000);
    let alternatives = Vec::from_iter(numbers.iter().map(|limit| json!({"maximum": limit})));
    let inserts = json!(vec![json!({"op": "add", "path": "/spec/0", "value": 0}); 1000]).to_string();
    let long = object(&kite(vec![0; 10_000].into()));
    for (items, live, write) in [
        (json!({"type": "integer", "enum": numbers}), None, create(vec![999; 2000])),
        (json!({"type": "integer", "anyOf": alternatives}), None, create(vec![999; 2000])),
        (json!({"type": "string", "pattern": "[ab]{999}c"}), None, create(vec!["a".repeat(100_000)])),
        (json!({"type": "integer"}), Some(&long), Write::patch(PatchType::Json, inserts)),
    ] {
        let refusal = within(Budget::new().with_steps(1_000_000), &list_of(items), live, write).unwrap_err();
        assert_eq!(refusal.code(), 413);
        assert!(refusal.message().contains("1000000 steps"), "{refusal}");
    }
}

#[test]
fn a_long_enum_of_texts_and_many_properties_cost_nothing_for_each_value() {
    let names = Vec::from_iter((0..2000).map(|index| format!("n{index}")));
    let properties = Map::from_iter(names.iter().map(|name| (name.clone(), json!({"type": "string"}))));
    for (items, element) in [
        (json!({"type": "string", "enum": names}), json!("n1999")),
        (json!({"type": "object", "properties": properties}), json!({})),
    ] {
        within(Budget::new().with_steps(100_000), &list_of(items), None, create(vec![element; 2000]))
            .unwrap();
    }
}

#[test]
fn an_abandoned_write_stops_at_its_next_step() {
    let budget = Budget::new();
    let abandoned = budget.clone();
    let writer = list_of(json!({"type": "integer"})).with_admission(move |_, _| {
        abandoned.abandon();
        Ok(())
    });
    assert_eq!(within(budget.clone(), &writer, None, create(vec![1])).unwrap_err().code(), 503);
    assert!(!budget.is_spent());
}

#[test]
fn the_budget_counts_more_memory_than_a_write_takes() {
    let open = writer_for(json!({"x-kubernetes-preserve-unknown-fields": true}));
    let defaulted =
        list_of(json!({"type": "object", "properties": {"a": {"type": "integer", "default": 0}}}));
    let nested = (0..50).fold(json!(0), |inner, _| json!({"": inner}));
    let keyed =
        |value: &Value, count| Value::from_iter((0..count).map(|index| (format!("k{index}"), value.clone())));
    for (writer, spec) in [
        (&open, json!(vec![json!({"a": 0}); 3000])),
        (&open, json!(vec![json!([0]); 3000])),
        (&open, keyed(&nested, 100)),
        (&open, keyed(&json!(0), 3000)),
        (&open, json!("x".repeat(300_000))),
        (&defaulted, json!(vec![json!({}); 3000])),
    ] {
        let whole = kite(spec);
        let live = within(Budget::new(), writer, None, apply("me", &whole)).unwrap();
        for (live, write) in [
            (None, Write::create(object(&whole))),
            (Some(&live), merge("you", json!({"metadata": {"labels": {"a": "b"}}}))),
            (Some(&live), apply("me", &whole)),
            (Some(&live), apply("me", &kite(json!([])))),
        ] {
            let budget = Budget::new();
            let described = format!("{write:?} of {:.60}", whole["spec"].to_string());
            let taken =
                allocation_counter::measure(|| _ = within(budget.clone(), writer, live, write)).bytes_max;
            assert!(taken <= budget.memory_used() as u64, "{described}: {taken} > {}", budget.memory_used());
        }
    }
}

#[test]
fn a_refusal_is_bounded_however_long_its_paths() {
    let key = "k".repeat(100_000);
    let lists =
        json!({"type": "object", "additionalProperties": {"type": "array", "items": {"type": "string"}}});
    let invalid = within(Budget::new(), &writer_for(lists), None, create(json!({&key: vec![1; 500]})));

    let open = writer_for(json!({"x-kubernetes-preserve-unknown-fields": true}));
    let spec =
        |value: i32| kite(json!({&key: Value::from_iter((0..500).map(|index| (index.to_string(), value)))}));
    let live = within(Budget::new(), &open, None, apply("me", &spec(1))).unwrap();
    let conflict = within(Budget::new(), &open, Some(&live), apply("you", &spec(2))).unwrap_err();
    assert!(conflict.message().starts_with("Apply failed with 500 conflicts"));

    for (refusal, code) in [(invalid.unwrap_err(), 422), (conflict, 409)] {
        let causes: usize = refusal.causes().iter().map(|cause| cause.to_string().len()).sum();
        assert_eq!(refusal.code(), code);
        assert!(refusal.message().len() + causes < 3 << 20);
    }
}

#[tokio::test]
async fn yaml_aliases_count_against_the_limit_of_the_body() {
    let levels = (1..7)
        .map(|level| format!("l{level}: &l{level} [{}]\n", vec![format!("*l{}", level - 1); 10].join(",")));
    let yaml = format!("l0: &l0 abc\n{}", String::from_iter(levels));
    let (head, body) =
        http::Request::post("/").header("content-type", "application/yaml").body(yaml).unwrap().into_parts();
    let refusal = kites()[0].receive(&head, body).await.unwrap().write().unwrap_err();
    assert_eq!(refusal.code(), 413);
    assert!(refusal.message().contains("request body limit"), "{refusal}");
}
