//! Between an object and a struct, with nothing lost or added on the way.

use kubecodec::Cause;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// What a conversion may change of the metadata, as a conversion webhook may.
const OPEN_METADATA: [&str; 2] = ["labels", "annotations"];

pub(super) fn to_struct<T: DeserializeOwned>(object: &Value) -> Result<T, Cause> {
    serde_path_to_error::deserialize(object).map_err(|error| {
        let is_root = error.path().iter().len() == 0;
        let (path, why) = (error.path().to_string(), error.inner().to_string());
        match why.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
            Some(name) if is_root => Cause::required(name, ""),
            Some(name) => Cause::required(format!("{path}.{name}"), ""),
            None => Cause::invalid(path, why),
        }
    })
}

/// A field that is `None` is left out. Nulls in maps and in free-form values are data, and stay.
pub(super) fn to_object<T: Serialize>(typed: &T, schema: &Value) -> Result<Value, Cause> {
    // Through text, where an `f32` keeps its shortest spelling.
    let text = serde_json::to_vec(typed).map_err(|error| Cause::internal("", error))?;
    let mut object: Value = serde_json::from_slice(&text).map_err(|error| Cause::internal("", error))?;
    if !object.is_object() {
        return Err(Cause::internal("", "the struct does not serialize as an object"));
    }
    drop_nulls(&mut object, schema);
    Ok(object)
}

fn drop_nulls(value: &mut Value, schema: &Value) {
    match value {
        Value::Object(members) => members.retain(|name, member| match schema["properties"].get(name) {
            Some(_) if member.is_null() => false,
            declared => {
                drop_nulls(member, declared.unwrap_or(&schema["additionalProperties"]));
                true
            }
        }),
        Value::Array(elements) => {
            elements.iter_mut().for_each(|element| drop_nulls(element, &schema["items"]))
        }
        _ => {}
    }
}

/// The path of some field that the schema does not declare, and that its struct would therefore drop.
pub(super) fn unknown_field(value: &Value, schema: &Value) -> Option<String> {
    let is_open = ["x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"]
        .iter()
        .any(|keyword| schema[keyword] == true);
    let in_member = |(name, member): (&String, &Value)| match schema["properties"]
        .get(name)
        .or(schema.get("additionalProperties"))
    {
        Some(declared) => unknown_field(member, declared).map(|below| format!(".{name}{below}")),
        None => (!is_open).then(|| format!(".{name}")),
    };
    match value {
        _ if !schema.is_object() => None,
        Value::Object(members) => members.iter().find_map(in_member),
        Value::Array(elements) => {
            elements.iter().find_map(|element| unknown_field(element, &schema["items"]))
        }
        _ => None,
    }
}

/// Gives a converted object the metadata of its source. If the conversion has carried the metadata over, its labels
/// and annotations count. If it has made new metadata, they are only added.
pub(super) fn keep_metadata(converted: &mut Value, source: &Value) {
    let (made, mut kept) = (converted["metadata"].take(), source["metadata"].clone());
    let is_carried_over = ["name", "namespace", "uid"].iter().all(|field| made[field] == kept[field]);
    if let Some(kept) = kept.as_object_mut() {
        for field in OPEN_METADATA {
            let earlier = kept.remove(field).filter(|_| !is_carried_over).unwrap_or_default();
            let mut entries = earlier.as_object().cloned().unwrap_or_default();
            entries.extend(made[field].as_object().cloned().unwrap_or_default());
            if !entries.is_empty() {
                kept.insert(field.into(), entries.into());
            }
        }
    }
    converted["metadata"] = kept;
}

/// Makes the change from `before` to `after` in `object`, and leaves the rest of it as it is spelt.
pub(super) fn replay(object: &mut Value, before: &Value, after: &Value) {
    match (object, before, after) {
        _ if before == after => {}
        (Value::Object(members), Value::Object(before), Value::Object(after)) => {
            members.retain(|name, _| after.contains_key(name) || !before.contains_key(name));
            for (name, new) in after.iter().filter(|&(name, new)| before.get(name) != Some(new)) {
                match (members.get_mut(name), before.get(name)) {
                    (Some(member), Some(old)) => replay(member, old, new),
                    _ => _ = members.insert(name.clone(), new.clone()),
                }
            }
        }
        (Value::Array(elements), Value::Array(before), Value::Array(after))
            if elements.len() == before.len() && before.len() == after.len() =>
        {
            for (element, (old, new)) in elements.iter_mut().zip(before.iter().zip(after)) {
                replay(element, old, new);
            }
        }
        (object, ..) => *object = after.clone(),
    }
}
