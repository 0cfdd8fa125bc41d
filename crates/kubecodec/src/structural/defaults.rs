//! Filling in defaults.

use serde_json::Value;

use super::node::Node;
use crate::budget;
use crate::error::Result;
use crate::format::json::tree::{memory, size};
use crate::limits::Limits;

/// It may be the first member of its map.
const BYTES_PER_DEFAULT: usize = 700;

/// A default stands in for a property that is missing, and for a null that is not allowed. `added` counts
/// their bytes, since a long array of empty objects multiplies them.
pub(super) fn apply(value: &mut Value, node: &Node, limits: &Limits, added: &mut usize) -> Result<()> {
    if !node.holds.defaults {
        return Ok(());
    }
    let mut copy = |name: &str, default: &Value| {
        *added += name.len() + size(default);
        limits.check_object_size(*added)?;
        budget::hold(name.len() + BYTES_PER_DEFAULT + memory(default)).map(|()| default.clone())
    };
    if let (Value::Null, false, Some(default)) = (&*value, node.nullable, &node.default) {
        *value = copy("", default)?;
    }
    match (value, &node.items) {
        (Value::Object(members), _) => {
            for (name, default) in &node.property_defaults {
                if !members.contains_key(name) {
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
