//! The schema of a CRD as it is published, after apiextensions' `openapi/builder` and `openapi/v2`.

use serde_json::{Map, Value, json};

use super::definitions::{Definitions, OPEN};
use super::dialect::Dialect;
use super::keywords::{KEYWORDS, Type};
use super::messages::set_if_any;

const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const EXTENSIONS: [(&str, Type); 7] = [
    (OPEN, Type::Flag),
    (EMBEDDED, Type::Flag),
    (INT_OR_STRING, Type::Flag),
    ("x-kubernetes-list-type", Type::Text),
    ("x-kubernetes-list-map-keys", Type::Texts),
    ("x-kubernetes-map-type", Type::Text),
    ("x-kubernetes-validations", Type::Anys),
];

impl Definitions<'_> {
    pub(super) fn describe_structural(&mut self, written: &Value) -> Value {
        // kubectl reads v2 to validate, and refuses unknown fields wherever some are listed.
        let mut root = json!({"type": "object"});
        if self.dialect == Dialect::V3 || written[OPEN] != true {
            root = self.node(written);
            self.add_common_fields(&mut root, "ObjectMeta");
        }
        self.add_selectable_fields(&mut root);
        root
    }

    /// kube-apiserver states them only for the kind and the list kind of a CRD.
    pub(super) fn add_selectable_fields(&self, definition: &mut Value) {
        let mut names = self.resource.selectable_fields();
        names.retain(|name| self.resource.structural().is_some() && !name.starts_with("metadata."));
        let fields = names.iter().map(|name| json!({"fieldPath": name})).collect();
        set_if_any(definition, "x-kubernetes-selectable-fields", fields);
    }

    /// Only known keywords with the right types pass, since clients reject a whole document for one that is not.
    fn node(&mut self, written: &Value) -> Value {
        let plain = KEYWORDS.iter().map(|&(name, _, value_type)| (name, value_type)).chain(EXTENSIONS);
        let mut node = Value::Object(Map::new());
        copy(plain.chain([("type", Type::Text)]), written, &mut node);
        if let Some(properties) = written["properties"].as_object() {
            for (name, property) in properties {
                node["properties"][name] = self.node(property);
            }
        }
        for name in ["items", "additionalProperties"] {
            match &written[name] {
                schema @ Value::Object(_) => node[name] = self.node(schema),
                flag @ Value::Bool(_) => node[name] = flag.clone(),
                _ => {}
            }
        }
        match self.dialect {
            Dialect::V2 => loosen(written, &mut node),
            Dialect::V3 => self.add_what_v2_lacks(written, &mut node),
        }
        let is_loose = self.dialect == Dialect::V2 && node.get("type").is_none();
        if written[EMBEDDED] == true && !is_loose {
            self.add_common_fields(&mut node, "ObjectMeta");
            let mut required = node["required"].as_array().cloned().unwrap_or_default();
            required.extend(["kind", "apiVersion"].map(Value::from));
            node["required"] = distinct(&required).into();
        }
        node
    }

    fn add_what_v2_lacks(&mut self, written: &Value, node: &mut Value) {
        copy([("nullable", Type::Flag), ("default", Type::Any)], written, node);
        for name in ["allOf", "anyOf", "oneOf"] {
            let alternatives = written[name].as_array().into_iter().flatten();
            set_if_any(node, name, alternatives.map(|alternative| self.node(alternative)).collect());
        }
        if written["not"].is_object() {
            node["not"] = self.node(&written["not"]);
        }
        // For readers that do not know the extension.
        let either = json!([{"type": "integer"}, {"type": "string"}]);
        if written[INT_OR_STRING] == true && node.get("anyOf").is_none() {
            node["anyOf"] = either;
        } else if written[INT_OR_STRING] == true && node.get("anyOf") != Some(&either) {
            let others = node["allOf"].as_array().cloned().unwrap_or_default();
            node["allOf"] = distinct(&[vec![json!({"anyOf": either})], others].concat()).into();
        }
    }
}

/// v2 cannot say that null or unknown fields are allowed, so such a node is left without a type.
fn loosen(written: &Value, node: &mut Value) {
    let Value::Object(keywords) = node else { return };
    let is_nullable = |schema: &Value| schema["nullable"] == true;
    if is_nullable(written) || written[OPEN] == true {
        let is_container = written["type"] == "object" || written["type"] == "array";
        keywords.retain(|name, _| match name.as_str() {
            "items" | "properties" => false,
            "type" => !is_container && !is_nullable(written),
            _ => true,
        });
    }
    // kubectl takes a null for a missing field.
    if let Some(Value::Array(mut required)) = keywords.remove("required") {
        required.retain(|name| !is_nullable(&written["properties"][name.as_str().unwrap_or_default()]));
        if !is_nullable(&written["additionalProperties"]) {
            set_if_any(node, "required", required);
        }
    }
}

/// Leaves out what is empty or false, as Go does.
fn copy(keywords: impl IntoIterator<Item = (&'static str, Type)>, from: &Value, to: &mut Value) {
    for (name, value_type) in keywords {
        match (value_type, &from[name]) {
            (Type::Texts | Type::Anys, Value::Array(elements)) => set_if_any(to, name, distinct(elements)),
            (Type::Text, Value::String(text)) if !text.is_empty() => to[name] = text.as_str().into(),
            (Type::Flag, value @ Value::Bool(true))
            | (Type::Count | Type::Number, value @ Value::Number(_)) => {
                to[name] = value.clone();
            }
            (Type::Any, value) if !value.is_null() => to[name] = value.clone(),
            _ => {}
        }
    }
}

/// OpenAPI allows no repeats in `required` and `enum`.
fn distinct(elements: &[Value]) -> Vec<Value> {
    let mut seen = std::collections::HashSet::new();
    elements.iter().filter(|&element| seen.insert(element)).cloned().collect()
}
