//! Merge rules against OpenAPI v3.

use std::collections::BTreeMap;

use kubecodec::schema::{Field, Layout, Message, Release, Schema, ValueType};
use kubecodec_e2e::Raw;
use serde_json::{Map, Value, json};

use crate::requests::get;

pub async fn differences(raw: &Raw, release: Release) -> Vec<String> {
    let mut published = Map::new();
    for path in get(raw, "/openapi/v3").await["paths"].as_object().unwrap().keys() {
        if let Value::Object(schemas) =
            get(raw, &format!("/openapi/v3/{path}")).await["components"]["schemas"].take()
        {
            published.extend(schemas);
        }
    }
    let (schema, mut differences, mut compared) = (Schema::release(release), Vec::new(), 0);
    for (name, definition) in published.iter().filter(|(_, definition)| definition["properties"].is_object())
    {
        let Some(message) = schema.messages().iter().find(|message| definition_name(message) == *name) else {
            differences.push(format!("{name} is not in the table"));
            continue;
        };
        let (ours, theirs) = (ours(&schema, message), theirs(definition, message));
        compared += ours.len();
        for key in ours.keys().chain(theirs.keys()).filter(|&key| ours.get(key) != theirs.get(key)) {
            differences.push(format!(
                "{name} {key}: {:?}, but the server has {:?}",
                ours.get(key),
                theirs.get(key)
            ));
        }
    }
    assert!(compared > 3000, "only {compared} fields were compared");
    // It is never in protobuf.
    differences.retain(|line| !line.starts_with("io.k8s.apimachinery.pkg.version.Info "));
    differences
}

fn definition_name(message: &Message) -> String {
    let package = message.go_package().unwrap().replace("k8s.io", "io.k8s").replace('/', ".");
    format!("{package}.{}", message.name().rsplit('.').next().unwrap())
}

/// By JSON name, with the message's own map type under the empty one.
fn ours(schema: &Schema, message: &Message) -> BTreeMap<String, Value> {
    let mut facts = BTreeMap::new();
    for field in message.fields() {
        match (field.layout(), field.value_type()) {
            (Layout::Inline, ValueType::Message(id)) => facts.extend(ours(schema, &schema[id])),
            _ => _ = facts.insert(field.name().to_owned(), rules(field)),
        }
    }
    facts.insert(String::new(), json!(message.map_type().map(word)));
    facts
}

fn rules(field: &Field) -> Value {
    let strategies =
        field.patch_strategies().iter().map(word).reduce(|first, next| format!("{first},{next}"));
    let keys: Vec<_> = field.list_map_keys().collect();
    json!([
        field.is_required(),
        field.default_json().map(|text| serde_json::from_str::<Value>(text).unwrap()),
        strategies,
        field.patch_merge_key(),
        field.list_type().map(word),
        (!keys.is_empty()).then_some(keys),
        field.map_type().map(word),
    ])
}

fn word(variant: impl std::fmt::Debug) -> String {
    let name = format!("{variant:?}");
    name[..1].to_lowercase() + &name[1..]
}

fn theirs(definition: &Value, message: &Message) -> BTreeMap<String, Value> {
    let mut facts = BTreeMap::from([(String::new(), definition["x-kubernetes-map-type"].clone())]);
    for (name, property) in definition["properties"].as_object().unwrap() {
        if message.has_type_fields() && ["kind", "apiVersion"].contains(&&**name) {
            continue;
        }
        let is_required = definition["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let default = Some(&property["default"]).filter(|&default| *default != json!({}));
        let extensions = ["patch-strategy", "patch-merge-key", "list-type", "list-map-keys", "map-type"];
        let extensions = extensions.map(|key| property[format!("x-kubernetes-{key}")].clone());
        facts.insert(
            name.clone(),
            [json!(is_required), json!(default)].into_iter().chain(extensions).collect(),
        );
    }
    facts
}
