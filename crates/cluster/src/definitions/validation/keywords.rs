//! The keywords that a schema may have, and those that must go together.

use std::collections::HashSet;

use kubecodec::Cause;
use serde_json::Value;

use super::node::{EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS, MAP_TYPE, Node, PRESERVE, RULES, is_full};
use crate::json::{self, text};

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED: [&str; 6] =
    ["id", "additionalItems", "patternProperties", "definitions", "dependencies", "$ref"];
/// A write to the status is validated by the schema of that field alone, which these would escape.
const NOT_BESIDE_STATUS: [&str; 16] = [
    "$schema",
    "nullable",
    "default",
    "enum",
    "maxProperties",
    "minProperties",
    "allOf",
    "oneOf",
    "anyOf",
    "not",
    "additionalProperties",
    EMBEDDED,
    INT_OR_STRING,
    MAP_KEYS,
    LIST_TYPE,
    MAP_TYPE,
];

/// Tells whether the schema is sound enough for its structure to be checked.
pub(super) fn check(schema: &Value, path: &str, has_status: bool, causes: &mut Vec<Cause>) -> bool {
    let root = Node::root(schema, path);
    let before = causes.len();
    if has_status {
        if root.has("type") && schema["type"] != "object" {
            causes.push(root.get("type").invalid("must be object, for the status subresource"));
        } else if let Some(keyword) =
            NOT_BESIDE_STATUS.iter().chain(&UNSUPPORTED).find(|keyword| root.has(keyword))
        {
            causes.push(
                root.invalid(format_args!("with the status subresource, the root may not have {keyword}")),
            );
        }
    }
    if root.has("nullable") {
        causes.push(root.get("nullable").forbidden("not allowed at the root"));
    }
    let mut walk = Walk { causes, is_sound: true };
    walk.visit(&root, Within::default());
    let is_sound = walk.is_sound;
    if !is_sound && causes.len() == before {
        causes.push(root.invalid("$schema is not supported"));
    }
    is_sound
}

struct Walk<'a> {
    causes: &'a mut Vec<Cause>,
    is_sound: bool,
}

#[derive(Clone, Copy, Default)]
struct Within {
    /// The `apiVersion`, `kind` or `metadata` of a resource.
    standard_field: bool,
    forbids_defaults: bool,
}

impl Walk<'_> {
    fn visit(&mut self, node: &Node<'_>, within: Within) {
        if is_full(self.causes) {
            return;
        }
        self.check_support(node, within);
        check_markers(node, self.causes);
        check_rules(node, self.causes);
        if let Some(values) = node.child("additionalProperties") {
            let forbids_defaults = within.forbids_defaults || within.standard_field;
            self.visit(&values, Within { forbids_defaults, ..within });
        }
        for (name, property) in node.properties() {
            let mut within = within;
            if (node.is_root() || node.has(EMBEDDED)) && matches!(name, "apiVersion" | "kind" | "metadata") {
                within.standard_field = true;
                within.forbids_defaults |= node.is_root();
            }
            self.visit(&property, within);
        }
        for child in node.constraints().chain(node.child("items")) {
            self.visit(&child, within);
        }
    }

    fn check_support(&mut self, node: &Node<'_>, within: Within) {
        let schema = node.schema;
        if node.has("type") && !TYPES.contains(&text(&schema["type"])) {
            self.causes.push(Cause::unsupported(node.get("type").to_string(), &schema["type"], TYPES));
        }
        let is_tuple = !json::items(&schema["items"]).is_empty();
        let restricts_others = node.has("additionalProperties") && schema["additionalProperties"] != true;
        for (is_wrong, keyword, why) in [
            (
                node.has("default") && within.forbids_defaults,
                "default",
                "not allowed in the metadata or the type",
            ),
            (schema["type"] == "null", "type", "use nullable instead"),
            (is_tuple, "items", "must be one schema, not a list"),
            (
                node.has(EMBEDDED) && within.standard_field,
                EMBEDDED,
                "not allowed in the metadata or the type",
            ),
            (node.has("uniqueItems"), "uniqueItems", "use x-kubernetes-list-type instead"),
            (
                restricts_others && node.has("properties"),
                "additionalProperties",
                "not allowed beside properties",
            ),
        ] {
            if is_wrong {
                self.causes.push(node.get(keyword).forbidden(why));
            }
        }
        for keyword in UNSUPPORTED.iter().filter(|keyword| node.has(keyword)) {
            self.causes.push(node.get(keyword).forbidden("Kubernetes does not support this"));
            self.is_sound = false;
        }
        if schema[PRESERVE] == false {
            self.causes.push(node.get(PRESERVE).invalid("must be true, or left out"));
        }
        if is_tuple || schema[PRESERVE] == false || node.has("$schema") {
            self.is_sound = false;
        }
    }
}

/// The expressions are compiled once all else is right.
fn check_rules(node: &Node<'_>, causes: &mut Vec<Cause>) {
    const REASONS: [&str; 4] =
        ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
    for rule in node.listed(RULES) {
        if is_full(causes) {
            return;
        }
        if text(&rule.schema["rule"]).trim().is_empty() {
            causes.push(rule.get("rule").required("a rule needs an expression"));
        }
        let reason = rule.get("reason");
        if reason.schema.as_str().is_some_and(|stated| !REASONS.contains(&stated)) {
            causes.push(Cause::unsupported(reason.to_string(), reason.schema, REASONS));
        }
    }
}

/// Those that say how lists and maps are merged.
fn check_markers(node: &Node<'_>, causes: &mut Vec<Cause>) {
    let schema = node.schema;
    for (marker, needed, choices) in
        [(MAP_TYPE, "object", &["atomic", "granular"][..]), (LIST_TYPE, "array", &["atomic", "set", "map"])]
    {
        if node.has(marker) && schema["type"] != needed {
            causes.push(node.get("type").missing_or_invalid(&format!("must be {needed}, for {marker}")));
        }
        if node.has(marker) && !choices.contains(&text(&schema[marker])) {
            causes.push(Cause::unsupported(node.get(marker).to_string(), &schema[marker], choices));
        }
    }
    if node.has(MAP_KEYS) && schema[LIST_TYPE] != "map" {
        causes.push(node.get(LIST_TYPE).missing_or_invalid("must be map, for a list with keys"));
    }
    let items = node.get("items");
    match (text(&schema[LIST_TYPE]), text(&items.schema["type"])) {
        ("map", _) => check_keyed_list(node, causes),
        ("set", "array") if items.has(LIST_TYPE) && items.schema[LIST_TYPE] != "atomic" => {
            causes.push(items.get(LIST_TYPE).invalid("must be atomic in a set"));
        }
        ("set", "object") if items.schema[MAP_TYPE] != "atomic" => {
            causes.push(items.get(MAP_TYPE).invalid("must be atomic in a set"));
        }
        _ => {}
    }
    if matches!(text(&schema[LIST_TYPE]), "map" | "set") && items.has("nullable") {
        causes.push(items.get("nullable").forbidden("not allowed in a list of type set or map"));
    }
}

fn check_keyed_list(list: &Node<'_>, causes: &mut Vec<Cause>) {
    let (keys, items) = (list.get(MAP_KEYS), list.get("items"));
    if !list.has(MAP_KEYS) {
        causes.push(keys.required("a list of type map needs keys"));
    }
    if !items.schema.is_object() {
        return causes.push(items.missing_or_invalid("a list of type map needs one schema for its items"));
    }
    if items.schema["type"] != "object" {
        return causes.push(items.get("type").invalid("must be object in a list of type map"));
    }
    let required: HashSet<_> = json::items(&items.schema["required"]).iter().map(text).collect();
    let mut seen = HashSet::new();
    for name in json::items(keys.schema).iter().map(text) {
        if is_full(causes) {
            return;
        }
        if !seen.insert(name) {
            causes.push(keys.invalid(format_args!("{name:?} is repeated")));
        }
        let key = items.property(name);
        if key.schema.is_null() {
            causes.push(keys.invalid(format_args!("{name:?} is not a property of the items")));
            continue;
        }
        if matches!(text(&key.schema["type"]), "array" | "object") {
            causes.push(key.get("type").invalid("a key of a list must be a scalar"));
        }
        if !required.contains(name) && !key.has("default") {
            causes.push(key.get("default").required("a key of a list must be required or have a default"));
        }
        if key.has("nullable") {
            causes.push(key.get("nullable").forbidden("a key of a list cannot be null"));
        }
    }
}
