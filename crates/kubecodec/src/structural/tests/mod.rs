mod parsing;
mod pruning;
mod text;
mod validating;

use serde_json::{Value, json};

use super::Structural;

fn with_spec(spec: Value) -> Value {
    json!({"type": "object", "properties": {"spec": spec}})
}

fn structural(spec: Value) -> Structural {
    Structural::parse(&with_spec(spec)).unwrap()
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn keyed_list(item_properties: Value) -> Value {
    let items = json!({"type": "object", "required": ["name"], "properties": item_properties});
    json!({"type": "array", "items": items, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]})
}

fn embedded() -> Value {
    json!({"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true})
}
