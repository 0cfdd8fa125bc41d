//! Changes to one field of an object.

use serde_json::Value;

/// Sets a field that is absent or empty.
pub(crate) fn fill(field: &mut Value, default: impl Into<Value>) {
    if field.is_null() || field == "" {
        *field = default.into();
    }
}

/// Removes the field at `path`, and gives its value.
pub(crate) fn take(object: &mut Value, path: &[&str]) -> Option<Value> {
    match path {
        [] => None,
        [name] => object.as_object_mut()?.remove(*name),
        [parent, rest @ ..] => take(object.get_mut(parent)?, rest),
    }
}
