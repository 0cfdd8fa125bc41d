//! Reading and changing the tree of an object that has been through its Go type. What is missing is empty.

use serde_json::Value;

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_default()
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn strings(list: &Value) -> Vec<String> {
    items(list).iter().map(|item| text(item).to_owned()).collect()
}

pub(crate) fn items_mut<'a>(parent: &'a mut Value, name: &str) -> &'a mut [Value] {
    parent.get_mut(name).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

pub(crate) fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

pub(crate) fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        _ => *list = Value::Array(vec![item]),
    }
}

/// Null removes the field.
pub(crate) fn set(parent: &mut Value, name: &str, value: Value) {
    if !value.is_null() {
        parent[name] = value;
    } else if let Some(members) = parent.as_object_mut() {
        members.remove(name);
    }
}

pub(crate) fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub(crate) fn is_deleted(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// The present time. Decoding drops its fraction of a second.
pub(crate) fn now() -> Value {
    jiff::Timestamp::now().to_string().into()
}
