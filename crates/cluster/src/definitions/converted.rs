//! What a conversion webhook may change of an object.

use kubecodec::Cause;
use kubecodec::patch::syntax::{label_key_faults, label_value_faults};
use serde_json::{Map, Value};

use crate::json::text;

/// Of all keys and values together.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

pub(super) fn check_type(original: &Value, converted: &Value, api_version: &str) -> Result<(), String> {
    for (what, expected, received) in [
        ("groupVersion", api_version, text(&converted["apiVersion"])),
        ("kind", text(&original["kind"]), text(&converted["kind"])),
    ] {
        if expected != received {
            return Err(format!("invalid {what} (expected {expected}, received {received})"));
        }
    }
    Ok(())
}

pub(super) fn check_identity(original: &Value, converted: &Value) -> Result<(), String> {
    for (what, field) in [("name", "name"), ("namespace", "namespace"), ("UID", "uid")] {
        let [before, after] = [original, converted].map(|object| text(&object["metadata"][field]));
        if before != after {
            return Err(format!("must have the same {what}: {before} != {after}"));
        }
    }
    Ok(())
}

/// Undoes every change to the metadata, but for those to labels and annotations.
pub(super) fn restore_metadata(mut original: Value, converted: &mut Value) -> Result<(), String> {
    let returned = converted.get_mut("metadata").ok_or("missing metadata in converted object")?;
    let returned = returned.as_object_mut().ok_or("invalid metadata in converted object: it is no object")?;
    let mut metadata = match original.get_mut("metadata").map(Value::take) {
        Some(Value::Object(metadata)) => metadata,
        _ => Map::new(),
    };
    for field in ["labels", "annotations"] {
        let before = metadata.remove(field);
        let Some(after) = returned.remove(field).filter(|after| !after.is_null()) else { continue };
        if before.as_ref() != Some(&after) {
            check_entries(field, &after)?;
        }
        metadata.insert(field.into(), after);
    }
    *returned = metadata;
    Ok(())
}

fn check_entries(field: &str, entries: &Value) -> Result<(), String> {
    let path = format!("metadata.{field}");
    let entries =
        entries.as_object().ok_or_else(|| format!("invalid {path} in converted object: it is no object"))?;
    let check = |checked: &str, faults: Vec<String>| match faults.first() {
        Some(fault) => Err(Cause::invalid_value(&path, &checked.into(), fault).to_string()),
        None => Ok(()),
    };
    let mut bytes = 0;
    for (key, value) in entries {
        let value =
            value.as_str().ok_or_else(|| format!("{path}[{key}] must be a string in converted object"))?;
        if field == "labels" {
            check(key, label_key_faults(key))?;
            check(value, label_value_faults(value))?;
        } else {
            check(key, label_key_faults(&key.to_lowercase()))?;
            bytes += key.len() + value.len();
        }
    }
    if bytes > MAX_ANNOTATION_BYTES {
        return Err(Cause::too_long(path, MAX_ANNOTATION_BYTES).to_string());
    }
    Ok(())
}
