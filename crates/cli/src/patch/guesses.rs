//! Where a write to a custom kind depends on what we were not told, by the evidence of the live managedFields.

use anyhow::Result;
use kubecodec::Object;
use serde_json::{Map, Value};

/// One field of an object, and what each entry of its managedFields has there.
struct Field<'a> {
    value: &'a Value,
    owned: Vec<&'a Value>,
}

impl<'a> Field<'a> {
    fn root(object: &'a Value) -> Self {
        Self { value: object, owned: entries(object).map(|entry| &entry["fieldsV1"]).collect() }
    }

    fn member(&self, name: &str) -> Self {
        let key = format!("f:{name}");
        Self { value: &self.value[name], owned: self.owned.iter().filter_map(|set| set.get(&key)).collect() }
    }

    fn is_owned_in_parts(&self) -> bool {
        self.owned.iter().any(|set| set.as_object().is_some_and(|parts| parts.keys().any(|key| key != ".")))
    }

    /// A write may reorder the entries.
    fn is_same(&self, other: &Self) -> bool {
        self.value == other.value
            && self.owned.len() == other.owned.len()
            && self.owned.iter().all(|set| other.owned.contains(set))
    }
}

fn entries(object: &Value) -> impl Iterator<Item = &Value> {
    object["metadata"]["managedFields"].as_array().into_iter().flatten()
}

/// Without a schema, lists are taken as atomic and maps as granular. Describes a field of `live` for which that
/// is wrong or unfounded, and whose value or owners differ in `written`.
pub fn wrong_shape(live: &Object, written: &Object, is_apply: bool) -> Result<Option<String>> {
    let live: Value = live.to_serde()?;
    let written: Value = written.to_serde()?;
    // Every kind has the same rules for its metadata.
    let mut content = live.clone();
    content["metadata"].take();
    Ok(in_members(&Field { value: &content, ..Field::root(&live) }, &Field::root(&written), is_apply))
}

fn in_members(old: &Field, new: &Field, is_apply: bool) -> Option<String> {
    old.value.as_object()?.keys().find_map(|name| {
        let (old, new) = (old.member(name), new.member(name));
        let (is_owned, has_parts) = (!old.owned.is_empty(), old.is_owned_in_parts());
        let (differs, shape) = match old.value {
            Value::Array(_) if has_parts => (!old.is_same(&new), "is a keyed list or a set"),
            Value::Array(elements) if is_apply && !is_owned && !elements.is_empty() => {
                (old.value != new.value, "may be a keyed list or a set")
            }
            Value::Object(members) if is_owned && !has_parts && !members.is_empty() => {
                (!old.is_same(&new), "is owned as a whole, like an atomic map")
            }
            _ => return in_members(&old, &new, is_apply).map(|rest| format!(".{name}{rest}")),
        };
        differs.then(|| format!(".{name} {shape}"))
    })
}

/// A version in which a manager owns fields that `live` does not have, so that only a webhook can place them.
pub fn differing_version(live: &Object) -> Result<Option<String>> {
    let live: Value = live.to_serde()?;
    let mut others = entries(&live).filter(|entry| entry["apiVersion"] != live["apiVersion"]);
    let found = others.find(|entry| !has_all(&live, &entry["fieldsV1"]));
    Ok(found.and_then(|entry| entry["apiVersion"].as_str()).map(Into::into))
}

fn has_all(value: &Value, set: &Value) -> bool {
    set.as_object().into_iter().flat_map(Map::iter).all(|(key, inner)| match key.split_once(':') {
        Some(("f", name)) => value.get(name).is_some_and(|member| has_all(member, inner)),
        Some(("k", _)) => {
            value.as_array().is_some_and(|all| all.iter().any(|element| has_all(element, inner)))
        }
        _ => true,
    })
}
