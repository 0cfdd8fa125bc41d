//! Holds every table to the schema, and every rule to values of any shape.

use std::sync::LazyLock;

use kubecodec::Warnings;
use kubecodec::schema::{Field, Layout, MessageId, Schema, ValueType};
use proptest::collection::vec;
use proptest::prelude::{ProptestConfig, prop_assert_eq, proptest};
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::Rule;
use super::report::MAX_CAUSES;
use crate::kinds;

static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::builtin);

fn field_of(message: MessageId, name: &str) -> Option<&'static Field> {
    let fields = SCHEMA[message].fields();
    fields.iter().find_map(|field| match (field.layout(), field.value_type()) {
        (Layout::Inline, ValueType::Message(inner)) => field_of(inner, name),
        _ => Some(field).filter(|field| field.name() == name),
    })
}

fn find_misfits(table: &[Rule], value_type: ValueType, path: &str, misfits: &mut Vec<String>) {
    let find = |name: &str| match value_type {
        ValueType::Message(message) => field_of(message, name),
        _ => None,
    };
    for rule in table {
        let sibling = rule.condition.and_then(|condition| condition.sibling.split('.').next());
        let named = rule.alternatives.iter().copied().chain(sibling).chain([rule.name]);
        for name in named.filter(|name| !name.is_empty() && find(name).is_none()) {
            misfits.push(format!("{path} has no field {name}"));
        }
        if rule.name.is_empty() {
            [rule.fields, rule.each].iter().for_each(|table| find_misfits(table, value_type, path, misfits));
        }
        let Some(field) = find(rule.name) else { continue };
        let path = format!("{path}.{}", rule.name);
        if rule.is_pointer != (field.layout() == Layout::Optional) {
            misfits.push(format!("{path} is a {}", if rule.is_pointer { "field" } else { "pointer" }));
        }
        let is_collection = matches!(field.layout(), Layout::Repeated | Layout::Map);
        let is_element_table = |table: &[Rule]| table.iter().any(|rule| !rule.name.is_empty());
        if is_collection && is_element_table(rule.fields) {
            misfits.push(format!("{path} needs each, and not fields"));
        }
        [rule.fields, rule.each]
            .iter()
            .for_each(|table| find_misfits(table, field.value_type(), &path, misfits));
    }
}

#[test]
fn each_line_names_a_field_of_the_schema_and_knows_whether_it_is_a_pointer() {
    let mut misfits = Vec::new();
    for kind in kinds() {
        let message = SCHEMA.kind(kind.api_version, kind.name).expect(kind.name);
        find_misfits(kind.table, ValueType::Message(message), kind.name, &mut misfits);
    }
    assert!(misfits.is_empty(), "{}", misfits.join("\n"));
}

/// Every field that the table names, down to `depth`, with `leaf` below that.
fn filled(table: &[Rule], depth: usize, leaf: &Value) -> Value {
    let mut members = serde_json::Map::new();
    for rule in table.iter().filter(|_| depth > 0) {
        if rule.name.is_empty() {
            members.extend(filled(rule.fields, depth, leaf).as_object().cloned().unwrap_or_default());
        } else if !rule.each.is_empty() {
            members.insert(rule.name.into(), json!([filled(rule.each, depth - 1, leaf), leaf]));
        } else if !rule.fields.is_empty() || !members.contains_key(rule.name) {
            members.insert(rule.name.into(), filled(rule.fields, depth - 1, leaf));
        }
    }
    if members.is_empty() { leaf.clone() } else { members.into() }
}

#[test]
fn any_shape_gets_a_bounded_answer_and_is_no_fault_once_it_is_stored() {
    let leaves =
        [json!(null), json!("é"), json!(i64::MIN), json!(i64::MAX), json!([[], 1]), json!({"a": {}})];
    for kind in kinds() {
        for (depth, leaf) in (0..10).flat_map(|depth| leaves.iter().map(move |leaf| (depth, leaf))) {
            let mut object = filled(kind.table, depth, leaf);
            kind.fill_defaults(&mut object);
            assert!(kind.validate(&object, None, "", &mut Warnings::new()).len() <= MAX_CAUSES);
            assert_eq!(kind.validate(&object, Some(&object), "", &mut Warnings::new()), []);
        }
    }
}

fn pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    let members = value.as_object().into_iter().flatten().map(|(name, member)| (name.clone(), member));
    let elements =
        (0..).zip(value.as_array().into_iter().flatten()).map(|(at, element)| (at.to_string(), element));
    members.chain(elements).for_each(|(step, part)| pointers(part, format!("{pointer}/{step}"), all));
    all.push(pointer);
}

#[test]
fn passing_over_what_has_not_changed_changes_no_answer() {
    let container = |name: &str, port: u16| {
        json!({
            "name": name, "image": "shop:1", "ports": [{"containerPort": port, "hostPort": port}],
            "env": [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}, {"name": "B"}],
            "volumeMounts": [{"name": "a", "mountPath": "/a"}], "resources": {"limits": {"cpu": "1"}},
            "livenessProbe": {"httpGet": {"port": port}},
        })
    };
    let mut valid = json!({"template": {"spec": {
        "containers": [container("a", 80), container("b", 81)], "volumes": [{"name": "a", "emptyDir": {}}],
        "dnsPolicy": "Default", "dnsConfig": {"searches": ["a"]}, "hostNetwork": false,
        "tolerations": [{"key": "a", "operator": "Equal", "value": "b"}],
    }}});
    let kind = kinds().find(|kind| kind.name == "PodTemplate").unwrap();
    kind.fill_defaults(&mut valid);
    assert_eq!(kind.validate(&valid, None, "", &mut Warnings::new()), []);
    let mut places = Vec::new();
    pointers(&valid, String::new(), &mut places);
    let values =
        json!([null, true, 80, -1, "a", "A", "?", "None", "Exists", [], {}]).as_array().unwrap().clone();
    let edits = || vec((select(places.clone()), select(values.clone())), 0..3);
    let edited = |object: &Value, edits: Vec<(String, Value)>| {
        let mut object = object.clone();
        for (place, value) in edits {
            object.pointer_mut(&place).into_iter().for_each(|part| *part = value.clone());
        }
        object
    };
    let config = ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(earlier in edits(), now in edits())| {
        let old = edited(&valid, earlier);
        let new = edited(&old, now);
        let [quick, plain] = [true, false].map(|skips| {
            let mut warnings = Warnings::new();
            (kind.validate_skipping(skips, &new, Some(&old), "", &mut warnings), warnings)
        });
        prop_assert_eq!(quick, plain);
    });
}
