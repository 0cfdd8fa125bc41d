//! Lists of type set and map have no repeats.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;

use super::cause::{self, Causes};
use super::node::{ListType, Node};
use crate::format::json::tree::Identity;
use crate::format::json::tree::Location;

/// As upstream, it lets every repeat pass if the old object had one anywhere.
pub(super) fn validate(new: &Value, old: Option<&Value>, root: &Node, causes: &mut Causes) {
    let repeats = |object| {
        let mut causes = Causes::default();
        walk(object, root, &Location::Root, &mut causes);
        causes
    };
    let found = repeats(new);
    if !found.is_empty() && old.is_none_or(|old| repeats(old).is_empty()) {
        causes.append(found);
    }
}

fn walk(value: &Value, node: &Node, place: &Location<'_>, causes: &mut Causes) {
    match (value, node.list_type) {
        _ if causes.is_full() => return,
        (Value::Array(elements), Some(ListType::Set)) => {
            report_repeats(elements.iter().map(Cow::Borrowed), place, causes);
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
    let key_of = |element: &Value| {
        Cow::Owned(keys.iter().filter_map(|key| Some((key.as_str(), element.get(key)?.clone()))).collect())
    };
    report_repeats(elements.iter().map(key_of), place, causes);
}

/// Reports the second of each run of equal values, and no later one.
fn report_repeats<'a>(
    values: impl Iterator<Item = Cow<'a, Value>>,
    place: &Location<'_>,
    causes: &mut Causes,
) {
    let mut counts = HashMap::new();
    for (index, value) in values.enumerate() {
        let count = counts.entry(Identity::of(&value).ok_or_else(|| cause::json(&value))).or_insert(0_usize);
        *count += 1;
        if *count == 2 {
            causes.push(cause::duplicate(place.index(index), &value));
        }
    }
}
