//! Finding what an update left as it was, so that a schema can tighten without locking old objects.

use std::collections::HashMap;

use serde_json::Value;

use super::keys::Keyed;
use super::node::Node;
use crate::budget;

/// The elements of a list before the update. Only a list of type map can tell which is which.
pub(super) struct OldElements<'a> {
    keys: &'a [String],
    by_key: HashMap<Keyed<'a>, &'a Value>,
}

impl<'a> OldElements<'a> {
    pub(super) fn new(old: Option<&'a Value>, list: &'a Node) -> Self {
        let keys = &list.list_map_keys[..];
        let elements = old.and_then(Value::as_array).filter(|_| !keys.is_empty()).into_iter().flatten();
        let elements = elements.map(|element| Keyed { element, keys }).filter(|keyed| keyed.is_complete());
        // Backwards, so that the first with each key stays.
        let by_key = elements.rev().map(|keyed| (keyed, keyed.element)).collect();
        Self { keys, by_key }
    }

    pub(super) fn find(&self, element: &Value) -> Option<&'a Value> {
        self.by_key.get(&Keyed { element, keys: self.keys }).copied()
    }
}

/// The order of a list of type map does not count. An object with a member that has no schema always counts
/// as changed, and so does every resource, for its metadata.
pub(super) fn is_unchanged(new: &Value, old: &Value, node: &Node) -> bool {
    if budget::spend(5).is_err() {
        return false;
    }
    match (new, old, &node.items) {
        (Value::Object(new), Value::Object(old), _) => {
            new.len() == old.len()
                && new.iter().all(|(name, new)| {
                    old.get(name)
                        .zip(node.member(name))
                        .is_some_and(|(old, node)| is_unchanged(new, old, node))
                })
        }
        (Value::Array(elements), Value::Array(before), Some(items)) if !node.list_map_keys.is_empty() => {
            let old = OldElements::new(Some(old), node);
            elements.len() == before.len()
                && elements.iter().all(|new| old.find(new).is_some_and(|old| is_unchanged(new, old, items)))
        }
        _ => new == old,
    }
}
