//! FieldsV1: a manager gets the identity and what it claims, and nothing else. The input is the object, as JSON.

use kubecodec::{Filter, Object};
use serde_json::Value;

use crate::filter::{IDENTITY, filtered, keep};
use crate::tree;

pub fn check(input: &[u8]) {
    let (Ok(object), Some(value)) = (Object::from_json(input.to_vec()), tree::parse(input)) else { return };
    let entries = value["metadata"]["managedFields"].as_array().into_iter().flatten();
    for manager in entries.clone().filter_map(|entry| entry["manager"].as_str()).take(2) {
        let Some((owned, whole)) = filtered(&object, Filter::new().with_manager(manager)) else { continue };
        assert!(tree::is_within(&owned, &whole), "{owned}");
        assert!(tree::is_within(&keep(&whole, &IDENTITY), &owned), "no identity in {owned}");

        let own = entries.clone().filter(|entry| entry["manager"] == manager);
        for name in owned.as_object().unwrap().keys() {
            let is_claimed = own.clone().any(|entry| entry["fieldsV1"].get(format!("f:{name}")).is_some());
            assert!(is_claimed || IDENTITY.iter().any(|path| path[0] == name), "{name} in {owned}");
        }
        for entry in own.filter(|entry| entry["apiVersion"] == whole["apiVersion"]) {
            assert_has_claimed(&owned, &whole, &entry["fieldsV1"]);
        }
    }
}

/// Every scalar that `fields` reaches by names and list keys is in `owned`.
fn assert_has_claimed(owned: &Value, whole: &Value, fields: &Value) {
    for (step, below) in fields.as_object().into_iter().flatten() {
        let Some(value) = find(whole, step) else { continue };
        let found = find(owned, step).unwrap_or(&Value::Null);
        if value.is_object() || value.is_array() {
            assert_has_claimed(found, value, below);
        } else if below.as_object().is_some_and(|below| below.is_empty()) {
            assert_eq!(found, value, "{step} in {owned}");
        }
    }
}

/// Of list keys, only the commonest kind: a name that one element has, and that is the whole key.
fn find<'a>(parent: &'a Value, step: &str) -> Option<&'a Value> {
    if let Some(name) = step.strip_prefix("f:") {
        return parent.get(name);
    }
    let key = tree::parse(step.strip_prefix("k:")?.as_bytes())?;
    let name = key["name"].as_str().filter(|name| !name.is_empty() && key.as_object().unwrap().len() == 1)?;
    let mut named = parent.as_array()?.iter().filter(|element| element["name"] == name);
    named.next().filter(|_| named.next().is_none())
}
