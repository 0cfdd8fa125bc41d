//! Edits at a JSON pointer. What is absent or has another type stays as it is.

use serde_json::{Map, Value};

pub fn remove(value: &mut Value, pointer: &str, names: &[&str]) {
    if let Some(Value::Object(members)) = value.pointer_mut(pointer) {
        members.retain(|name, _| !names.contains(&name.as_str()));
    }
}

/// The map goes too, if that leaves it empty.
pub fn remove_entries(value: &mut Value, pointer: &str, names: &[&str]) {
    remove(value, pointer, names);
    if value.pointer(pointer).and_then(Value::as_object).is_some_and(Map::is_empty)
        && let Some((parent, name)) = pointer.rsplit_once('/')
    {
        remove(value, parent, &[name]);
    }
}

pub fn elements<'a>(value: &'a mut Value, pointer: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten()
}
