//! Moving a field, as conversions do.

use serde_json::Value;

/// Removes the field at `path`, and gives its value.
pub(crate) fn take(object: &mut Value, path: &[&str]) -> Option<Value> {
    match path {
        [] => None,
        [name] => object.as_object_mut()?.remove(*name),
        [parent, rest @ ..] => take(object.get_mut(parent)?, rest),
    }
}
