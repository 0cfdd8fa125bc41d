//! The patterns and defaults of a structural schema. Each is tried in a definition of its own.

use std::time::SystemTime;

use kubecodec::patch::Write;
use kubecodec::{Cause, Error, Object, Resource, Status};
use serde_json::{Value, json};

use super::node::{LIST_TYPE, MAP_KEYS, Node, RULES, is_full};

pub(super) fn check(schema: &Value, path: &str, causes: &mut Vec<Cause>) {
    let root = Node::root(schema, path);
    let before = causes.len();
    check_patterns(&root, causes);
    if causes.len() == before {
        check_defaults(&root, causes);
    }
}

fn check_patterns(node: &Node<'_>, causes: &mut Vec<Cause>) {
    if is_full(causes) {
        return;
    }
    let pattern = node.get("pattern");
    if node.has("pattern")
        && let Err(error) = resource_with(json!({"type": "string", "pattern": pattern.schema}))
    {
        let error = error.to_string();
        causes.push(pattern.invalid(error.split_once(".pattern: ").map_or(&*error, |(_, why)| why)));
    }
    let properties = node.properties().map(|(_, property)| property);
    for child in properties
        .chain(node.child("items"))
        .chain(node.child("additionalProperties"))
        .chain(node.constraints())
    {
        check_patterns(&child, causes);
    }
}

/// Upstream checks no default under `additionalProperties`.
fn check_defaults(node: &Node<'_>, causes: &mut Vec<Cause>) {
    if is_full(causes) {
        return;
    }
    if node.has("default") {
        let default = node.get("default");
        match write(node.schema, default.schema) {
            Ok(kept) if has_lost_fields(default.schema, &kept) => {
                causes.push(default.invalid("has unknown fields"))
            }
            Ok(_) => {}
            Err(refusal) => {
                let moved = |cause: &Cause| {
                    Cause::new(
                        cause.reason(),
                        format!("{node}.{}", cause.field().replacen("default[", "default.[", 1)),
                        cause.message(),
                    )
                };
                causes.extend(refusal.causes().iter().map(moved));
            }
        }
    }
    for child in node.properties().map(|(_, property)| property).chain(node.child("items")) {
        check_defaults(&child, causes);
    }
}

/// What is left of `value` once it is written to a field with this schema.
fn write(schema: &Value, value: &Value) -> Result<Value, Status> {
    let mut schema = schema.clone();
    keep_value_checks(&mut schema);
    let resource = resource_with(schema).map_err(Status::internal)?;
    let object =
        json!({"apiVersion": "example.com/v1", "kind": "Trial", "metadata": {"name": "a"}, "default": value});
    let write = Write::create(Object::from_serde(&object).map_err(Status::internal)?);
    let written = resource.writer().write(None, &write, SystemTime::UNIX_EPOCH)?;
    Ok(written.object().field(&["default"]).map_err(Status::internal)?.unwrap_or_default())
}

/// A default is checked as it stands, without the defaults inside it.
fn keep_value_checks(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    keywords.retain(|keyword, _| !matches!(keyword.as_str(), "default" | LIST_TYPE | MAP_KEYS | RULES));
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(keep_value_checks),
            ("items" | "additionalProperties", child) => keep_value_checks(child),
            _ => {}
        }
    }
}

fn has_lost_fields(sent: &Value, kept: &Value) -> bool {
    match sent {
        Value::Object(members) => members
            .iter()
            .filter(|(name, _)| *name != "metadata")
            .any(|(name, member)| kept.get(name).is_none_or(|kept| has_lost_fields(member, kept))),
        Value::Array(elements) => {
            elements.iter().enumerate().any(|(index, element)| has_lost_fields(element, &kept[index]))
        }
        _ => false,
    }
}

/// A kind with one field, named `default`.
fn resource_with(schema: Value) -> Result<Resource, Error> {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"default": schema}}});
    let mut versions = Resource::from_crd(&json!({"spec": {
        "group": "example.com", "scope": "Cluster", "names": {"kind": "Trial", "plural": "trials"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    }}))?;
    Ok(versions.remove(0))
}
