//! What holds for any configurations that have no empty map or list.

use kubecodec::fieldset::ManagedFields;
use kubecodec::{Codec, Filter, Format, Representation};
use proptest::collection::{btree_map, btree_set};
use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngAlgorithm, RngSeed};
use serde_json::{Value, json};

use crate::support::*;

/// Without nulls, and without the containers that then have nothing.
fn filled(value: Value) -> Value {
    let filled = match value {
        Value::Object(members) => members
            .into_iter()
            .map(|(name, member)| (name, filled(member)))
            .filter(|(_, member)| !member.is_null())
            .collect(),
        other => other,
    };
    if filled == json!({}) || filled == json!([]) { Value::Null } else { filled }
}

/// The spec of a kite. With different `share`s, two have no field in common.
fn spec(share: i64) -> impl Strategy<Value = Value> {
    let name = move || (0..4).prop_map(move |number| format!("n{share}{number}"));
    let word = || select(&["a", "b"][..]);
    let set = move || btree_set(name(), 0..4).prop_map(Vec::from_iter).prop_shuffle();
    let map = move || btree_map(name(), word(), 0..3);
    let line = (0..3_i64, maybe(select(&["left", "right"][..])), maybe(word()), set());
    let lines = proptest::collection::vec(line, 0..4).prop_map(move |mut lines| {
        let mut seen = std::collections::HashSet::new();
        lines.retain(|&(id, side, ..)| seen.insert((id, side.unwrap_or("left"))));
        let line = |(id, side, hue, knots)| {
            filled(json!({"id": share * 10 + id, "side": side, "hue": hue, "knots": knots}))
        };
        lines.into_iter().map(line).collect::<Vec<_>>()
    });
    let extra =
        btree_map(name(), prop_oneof![word().prop_map(Value::from), map().prop_map(|map| json!(map))], 0..3);
    let whole = (maybe(0..3), maybe(word()), set(), map());
    (whole, set(), map(), extra, lines).prop_map(move |(whole, tags, notes, extra, lines)| {
        let mut spec = json!({"tags": tags, "notes": notes, "extra": extra, "lines": lines});
        if share == 0 {
            let (size, hue, route, frame) = whole;
            (spec["size"], spec["sail"], spec["route"], spec["frame"]) =
                (json!(size), json!({"hue": hue}), json!(route), json!(frame));
        }
        filled(spec)
    })
}

/// The same content in a built-in kind.
fn deployment(spec: &Value) -> Value {
    let named = |names: &Value| -> Vec<_> {
        names.as_array().into_iter().flatten().map(|name| json!({"name": name})).collect()
    };
    let container = |line: &Value| {
        let (name, port) = (
            format!("{}{}", line["id"], line["side"].as_str().unwrap_or("left")),
            json!({"containerPort": line["id"]}),
        );
        filled(json!({"name": name, "image": line["hue"], "env": named(&line["knots"]), "ports": [port]}))
    };
    let containers: Vec<_> = spec["lines"].as_array().into_iter().flatten().map(container).collect();
    let pod =
        json!({"containers": containers, "nodeSelector": spec["frame"], "volumes": named(&spec["tags"])});
    filled(json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "web", "labels": spec["notes"], "finalizers": spec["tags"]},
        "spec": {"replicas": spec["size"], "template": {"spec": pod}},
    }))
}

struct Subject {
    resource: kubecodec::Resource,
    configuration: fn(&Value) -> Value,
}

/// Their encoders give apply configurations.
fn subjects() -> [Subject; 2] {
    let codec = Codec::new().with_apply_configuration(true).with_write_guard(false);
    let deployments =
        kubecodec::Resource::builtin("apps", "v1", "deployments").unwrap().codec(codec.clone()).build();
    [
        Subject {
            resource: kite_definition().builder("v1").unwrap().codec(codec).build(),
            configuration: |spec| filled(kite(spec.clone())),
        },
        Subject { resource: deployments, configuration: deployment },
    ]
}

impl Subject {
    fn after(&self, history: &[(&str, Value)]) -> Store {
        let mut store = Store::new(self.resource.writer());
        for (manager, spec) in history {
            store.write(apply(manager, &(self.configuration)(spec)).with_force(true));
        }
        store
    }
}

fn history() -> impl Strategy<Value = Vec<(&'static str, Value)>> {
    proptest::collection::vec((select(&["a", "b", "c"][..]), spec(0)), 1..5)
}

/// Without times and the generation, and with every list sorted.
fn unordered(value: Value) -> Value {
    match value {
        Value::Object(members) => {
            let members = members.into_iter().filter(|(name, _)| name != "time" && name != "generation");
            members.map(|(name, member)| (name, unordered(member))).collect()
        }
        Value::Array(elements) => {
            let mut elements: Vec<_> = elements.into_iter().map(unordered).collect();
            elements.sort_by_key(Value::to_string);
            elements.into()
        }
        scalar => scalar,
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_algorithm: RngAlgorithm::XorShift,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_second_apply_changes_nothing(history in history()) {
        for subject in subjects() {
            let (mut store, (manager, spec)) = (subject.after(&history), history.last().unwrap());
            let before = store.value();
            prop_assert!(!store.write(apply(manager, &(subject.configuration)(spec))));
            prop_assert_eq!(store.value(), before);
        }
    }

    #[test]
    fn managers_of_disjoint_fields_commute(earlier in (spec(0), spec(1)), first in spec(0), second in spec(1)) {
        for subject in subjects() {
            let start = [("a", earlier.0.clone()), ("b", earlier.1.clone())];
            let after = |order: [(&str, &Value); 2]| {
                let mut store = subject.after(&start);
                order.into_iter().for_each(|(manager, spec)| _ = store.write(apply(manager, &(subject.configuration)(spec))));
                unordered(store.value())
            };
            prop_assert_eq!(after([("a", &first), ("b", &second)]), after([("b", &second), ("a", &first)]));
        }
    }

    /// The view has every key of a list element, so the manager may come to own one that it had left out.
    #[test]
    fn a_managers_view_applies_without_change(history in history()) {
        for subject in subjects() {
            let store = subject.after(&history);
            for manager in store.managers() {
                let mut store = store.clone();
                let asked = Representation::new(Format::Json).with_filter(Filter::new().with_manager(&manager));
                let view = subject.resource.encoder(asked).object(store.live.as_ref().unwrap()).unwrap();
                let content = |store: &Store| {
                    let mut object = store.value();
                    object["metadata"]["managedFields"].take();
                    object
                };
                let owned = |store: &Store| {
                    let managed = ManagedFields::of(store.live.as_ref().unwrap()).unwrap();
                    managed.entries().iter().find(|entry| entry.manager() == manager).unwrap().fields().clone()
                };
                let (before, owned_before) = (content(&store), owned(&store));
                let is_changed = store.write(apply(&manager, &serde_json::from_slice(&view).unwrap()));
                prop_assert_eq!(content(&store), before, "{} applied {:?}", manager, view);
                prop_assert!(owned_before.difference(&owned(&store)).is_empty());
                let gained = Vec::from_iter(owned(&store).difference(&owned_before).paths().map(|path| path.to_string()));
                prop_assert!(gained.iter().all(|path| path.ends_with("].side") || path.ends_with("].protocol")), "{:?}", gained);
                prop_assert_eq!(is_changed, !gained.is_empty());
            }
        }
    }
}
