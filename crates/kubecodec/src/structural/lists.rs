//! Lists of type set and map have no repeats.

use std::collections::HashMap;
use std::hash::Hash;

use serde_json::Value;

use super::cause::{self, Causes};
use super::keys::Keyed;
use super::node::{ListType, Node};
use crate::format::json::tree::{Identity, Location};

/// As upstream, it lets every repeat pass if the old object had one anywhere.
pub(super) fn validate(new: &Value, old: Option<&Value>, root: &Node, causes: &mut Causes) {
    let faults = |object| {
        let mut causes = Causes::default();
        walk(object, root, &Location::Root, &mut causes);
        causes
    };
    let found = faults(new);
    if !found.is_empty() && old.is_none_or(|old| faults(old).is_empty()) {
        causes.append(found);
    }
}

fn walk(value: &Value, node: &Node, place: &Location<'_>, causes: &mut Causes) {
    match (value, node.list_type) {
        _ if !node.holds.unique_lists || causes.is_full() => return,
        (Value::Array(elements), Some(ListType::Set)) => {
            let identify = |element| Identity::of(element).ok_or_else(|| cause::json(element));
            for index in repeats(elements, identify) {
                causes.push(cause::duplicate(place.index(index), &elements[index]));
            }
        }
        (Value::Array(elements), Some(ListType::Map)) => {
            check_keys(elements, &node.list_map_keys, place, causes)
        }
        _ => {}
    }
    node.visit_children(value, place, |child, node, place| walk(child, node, place, causes));
}

fn check_keys(elements: &[Value], keys: &[String], place: &Location<'_>, causes: &mut Causes) {
    if let Some(index) = elements.iter().position(|element| !element.is_object() && !element.is_null()) {
        let rule = "must be an object for an array of list-type map";
        return causes.push(cause::invalid(place.index(index), &elements[index], rule));
    }
    let keyed = |element| Keyed { element, keys };
    for index in repeats(elements, keyed) {
        causes.push(cause::duplicate(place.index(index), &keyed(&elements[index]).shown()));
    }
}

/// The index of the second of each run of equal elements, and of no later one.
fn repeats<'a, K: Eq + Hash>(elements: &'a [Value], identify: impl Fn(&'a Value) -> K) -> Vec<usize> {
    if elements.len() < 2 {
        return Vec::new();
    }
    let mut counts = HashMap::with_capacity(elements.len());
    let mut is_second = |element| {
        let count = counts.entry(identify(element)).or_insert(0_usize);
        *count += 1;
        *count == 2
    };
    (0..elements.len()).filter(|&index| is_second(&elements[index])).collect()
}
