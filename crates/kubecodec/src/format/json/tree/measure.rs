//! How large a tree is.

use serde_json::Value;

/// The bytes of its compact JSON, not counting escapes.
pub(crate) fn size(value: &Value) -> usize {
    match value {
        Value::Null | Value::Bool(true) => 4,
        Value::Bool(false) => 5,
        Value::Number(number) => number.to_string().len(),
        Value::String(text) => text.len() + 2,
        Value::Array(elements) => 1 + elements.len().max(1) + elements.iter().map(size).sum::<usize>(),
        Value::Object(members) => {
            let content = members.iter().map(|(name, member)| name.len() + 3 + size(member));
            1 + members.len().max(1) + content.sum::<usize>()
        }
    }
}

/// About how many bytes a copy of it takes.
pub(crate) fn memory(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(elements) => {
            super::memory_of_array(elements.len()) + elements.iter().map(memory).sum::<usize>()
        }
        Value::Object(members) => {
            let content = members.iter().map(|(name, member)| name.len() + memory(member));
            super::memory_of_map(members.len()) + content.sum::<usize>()
        }
        _ => 0,
    }
}

/// Its levels of maps and arrays.
pub(crate) fn depth(value: &Value) -> usize {
    match value {
        Value::Array(elements) => 1 + elements.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
