//! A kind with each sort of value, and what becomes of rules on it.

use serde_json::{Value, json};

/// Each verdict with its rule.
pub fn verdicts() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("verdicts.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(' '))
}

pub fn schema(rules: Value) -> Value {
    let mut schema: Value = serde_json::from_str(include_str!("schema.json")).unwrap();
    schema["x-kubernetes-validations"] = rules;
    json!({"type": "object", "properties": {"spec": schema}})
}

pub fn spec() -> Value {
    serde_json::from_str(include_str!("spec.json")).unwrap()
}

pub fn definition(group: &str, schema: &Value) -> Value {
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("bells.{group}")},
        "spec": {"group": group, "scope": "Cluster", "names": {"kind": "Bell", "plural": "bells"}, "versions": [version]},
    })
}

pub fn bell(group: &str, spec: &Value) -> Value {
    json!({"apiVersion": format!("{group}/v1"), "kind": "Bell", "metadata": {"name": "brass"}, "spec": spec})
}
