//! Filling in defaults.

use serde_json::Value;

use super::node::Node;
use crate::error::Result;
use crate::format::json::tree::size;
use crate::limits::Limits;

/// A default stands in for a property that is missing, and for a null that is not allowed. `added` counts
/// their bytes, since a long array of empty objects multiplies them.
pub(super) fn apply(value: &mut Value, node: &Node, limits: &Limits, added: &mut usize) -> Result<()> {
    let mut copy = |name: &str, default: &Value| {
        *added += name.len() + size(default);
        limits.check_object_size(*added).map(|()| default.clone())
    };
    if let (Value::Null, false, Some(default)) = (&*value, node.nullable, &node.default) {
        *value = copy("", default)?;
    }
    match (value, &node.items) {
        (Value::Object(members), _) => {
            for (name, property) in &node.properties {
                if let Some(default) = property.default.as_ref().filter(|_| !members.contains_key(name)) {
                    members.insert(name.clone(), copy(name, default)?);
                }
            }
            for (name, member) in members {
                if let Some(schema) = node.member(name) {
                    apply(member, schema, limits, added).map_err(|error| error.in_field(name))?;
                }
            }
        }
        (Value::Array(elements), Some(items)) => {
            for (index, element) in elements.iter_mut().enumerate() {
                apply(element, items, limits, added).map_err(|error| error.in_element(index))?;
            }
        }
        _ => {}
    }
    Ok(())
}
