//! What makes a schema structural: every field has one type, which no alternative can change.

use kubecodec::Cause;
use serde_json::{Value, json};

use super::node::{EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS, MAP_TYPE, Node, PRESERVE, RULES, is_full};
use crate::definitions::fields::is_empty;
use crate::json::entries;

const NOT_IN_CONSTRAINTS: [&str; 13] = [
    "type",
    "additionalProperties",
    "default",
    "title",
    "description",
    "nullable",
    PRESERVE,
    EMBEDDED,
    INT_OR_STRING,
    MAP_KEYS,
    LIST_TYPE,
    MAP_TYPE,
    RULES,
];

pub(super) fn check(schema: &Value, path: &str, causes: &mut Vec<Cause>) {
    let root = Node::root(schema, path);
    check_field(&root, causes);
    if root.has("type") && schema["type"] != "object" {
        causes.push(root.get("type").invalid("must be object at the root"));
    }
    let default = root.get("default");
    for name in ["apiVersion", "kind"] {
        if default.schema.is_object() && !default.has(name) {
            causes.push(default.get(name).required("a default at the root is a whole resource"));
        }
    }
    let metadata = root.property("metadata");
    let is_allowed = |(keyword, value): (&String, &Value)| match keyword.as_str() {
        "type" | "default" | "example" | "externalDocs" => true,
        "properties" => entries(value).all(|(name, _)| name == "name" || name == "generateName"),
        _ => is_empty(value),
    };
    if !entries(metadata.schema).all(is_allowed) {
        causes.push(metadata.forbidden("of the metadata, only name and generateName may have a schema"));
    }
    // Upstream asks this of the root's constraints only.
    for constraint in root.constraints() {
        check_is_declared(&constraint, &root, causes);
    }
}

fn check_field(node: &Node<'_>, causes: &mut Vec<Cause>) {
    if is_full(causes) {
        return;
    }
    let stated = node.get("type");
    if node.has(EMBEDDED) && stated.schema != "object" {
        causes.push(stated.missing_or_invalid("must be object in an embedded resource"));
    } else if !node.has("type") && !node.has(INT_OR_STRING) && !node.has(PRESERVE) {
        causes.push(stated.required("unless unknown fields are preserved or it is an int-or-string"));
    }
    if stated.schema == "array" && node.child("items").is_none() {
        causes.push(node.get("items").required("an array needs this"));
    }
    for keyword in [PRESERVE, EMBEDDED] {
        if node.has(INT_OR_STRING) && node.has(keyword) {
            causes.push(node.get(keyword).invalid("not allowed in an int-or-string"));
        }
    }
    if node.is_root() || node.has(EMBEDDED) {
        check_resource(node, causes);
    }
    check_constraints(node, true, causes);
    let properties = node.properties().map(|(_, property)| property);
    for child in properties.chain(node.child("items")).chain(node.child("additionalProperties")) {
        check_field(&child, causes);
    }
}

fn check_resource(node: &Node<'_>, causes: &mut Vec<Cause>) {
    if node.has("additionalProperties") {
        causes.push(node.get("additionalProperties").forbidden("not allowed in a resource"));
    }
    for (name, expected) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
        let property = node.property(name);
        if !property.schema.is_null() && property.schema["type"] != expected {
            causes.push(property.get("type").invalid(format_args!("must be {expected}")));
        }
    }
    if node.has(EMBEDDED) && !node.has(PRESERVE) && !node.has("properties") {
        causes.push(
            node.get("properties")
                .required("an embedded resource needs these, or must preserve unknown fields"),
        );
    }
}

/// The usual spelling of int-or-string may have types: in a field's `anyOf`, or in that of its first `allOf`.
fn check_constraints(node: &Node<'_>, is_field: bool, causes: &mut Vec<Cause>) {
    let names_types =
        |node: &Node<'_>| node.schema["anyOf"] == json!([{"type": "integer"}, {"type": "string"}]);
    if !(is_field && names_types(node)) {
        for alternative in node.listed("anyOf") {
            check_constraint(&alternative, causes);
        }
    }
    for (index, part) in node.listed("allOf").enumerate() {
        if is_field && index == 0 && names_types(&part) {
            let mut rest = part.schema.clone();
            rest["anyOf"] = Value::Null;
            check_constraint(&Node::root(&rest, &part.to_string()), causes);
        } else {
            check_constraint(&part, causes);
        }
    }
    for other in node.listed("oneOf").chain(node.child("not")) {
        check_constraint(&other, causes);
    }
}

fn check_constraint(node: &Node<'_>, causes: &mut Vec<Cause>) {
    const WHY: &str = "not allowed inside allOf, anyOf, oneOf or not";
    if is_full(causes) {
        return;
    }
    for keyword in NOT_IN_CONSTRAINTS {
        if node.has(keyword) && (keyword == "default" || node.schema[keyword] != false) {
            causes.push(node.get(keyword).forbidden(WHY));
        }
    }
    if !node.property("metadata").schema.is_null() {
        causes.push(node.property("metadata").forbidden(WHY));
    }
    check_constraints(node, false, causes);
    for child in node.properties().map(|(_, property)| property).chain(node.child("items")) {
        check_constraint(&child, causes);
    }
}

/// Whatever a constraint speaks of must be a field outside of it too.
fn check_is_declared(constraint: &Node<'_>, field: &Node<'_>, causes: &mut Vec<Cause>) {
    if is_full(causes) {
        return;
    }
    if !field.schema.is_object() {
        return causes.push(field.required(&format!("because {constraint} constrains it")));
    }
    for inner in constraint.constraints() {
        check_is_declared(&inner, field, causes);
    }
    if let Some(items) = constraint.child("items") {
        check_is_declared(&items, &field.get("items"), causes);
    }
    for (name, property) in constraint.properties() {
        check_is_declared(&property, &field.property(name), causes);
    }
}
