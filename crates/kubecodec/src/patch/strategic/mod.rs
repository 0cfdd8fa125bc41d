//! Strategic merge patch, as apimachinery's `strategicpatch` applies it to a Go struct.

mod fault;
mod list;
mod order;
mod shape;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use kubecodec_schema::{MessageId, Schema};
use serde_json::{Map, Value};

use self::fault::{bad_request, unmergeable};
use self::shape::Shape;
use super::json::drop_null_members;
use crate::format::json::tree::Location;
use crate::object::status::Status;

const PATCH: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const DELETE_FROM_LIST: &str = "$deleteFromPrimitiveList";
const SET_ORDER: &str = "$setElementOrder";

type Members = Map<String, Value>;

/// Applies `patch` to `live`, which is a `message`. It recurses, so the caller bounds the depth of both.
pub(crate) fn apply(live: Value, patch: Value, schema: &Schema, message: MessageId) -> Result<Value, Status> {
    let (Value::Object(mut live), Value::Object(patch)) = (live, patch) else {
        return Err(Status::bad_request("a strategic merge patch must be an object"));
    };
    Merger { schema, merged_again: 0 }.object(&mut live, patch, Shape::Struct(message), &Location::Root)?;
    Ok(Value::Object(live))
}

struct Merger<'a> {
    schema: &'a Schema,
    /// The bytes of the elements that a patch named more than once.
    merged_again: usize,
}

impl Merger<'_> {
    fn object(
        &mut self,
        live: &mut Members,
        mut patch: Members,
        shape: Shape,
        place: &Location<'_>,
    ) -> Result<(), Status> {
        if let Some(directive) = patch.remove(PATCH) {
            *live = match directive.as_str() {
                Some("replace") => patch,
                Some("delete") => Members::new(),
                _ => {
                    return Err(unmergeable(
                        place,
                        format_args!("an object cannot have {PATCH}: {directive}"),
                    ));
                }
            };
            return Ok(());
        }
        if let Some(retained) = patch.remove(RETAIN_KEYS) {
            retain_keys(live, &patch, &retained, place)?;
        }
        patch.sort_keys();
        let (orders, patch): (Members, Members) =
            patch.into_iter().partition(|(key, _)| key.starts_with(SET_ORDER));
        let (deletions, mut patch): (Members, Members) =
            patch.into_iter().partition(|(key, _)| key.starts_with(DELETE_FROM_LIST));
        for (key, order) in orders {
            let Value::Array(order) = order else {
                return Err(unmergeable(&place.field(&key), "expected an array"));
            };
            let name = target(&key, SET_ORDER, place)?;
            self.ordered_list(live, name, patch.remove(name), &order, shape, &place.field(name))?;
        }
        for (name, value) in patch {
            self.member(live, &name, value, Intent::Merge, shape, &place.field(&name))?;
        }
        // Upstream takes these in any order, so a value that is both added and deleted may stay or go.
        for (key, value) in deletions {
            let name = target(&key, DELETE_FROM_LIST, place)?;
            self.member(live, name, value, Intent::Delete, shape, &place.field(name))?;
        }
        Ok(())
    }

    fn member(
        &mut self,
        parent: &mut Members,
        name: &str,
        patch: Value,
        intent: Intent,
        shape: Shape,
        place: &Location<'_>,
    ) -> Result<(), Status> {
        match (parent.get_mut(name), patch) {
            (_, Value::Null) => _ = parent.remove(name),
            (Some(Value::Object(live)), Value::Object(patch)) => {
                let rule = shape.member(name, self.schema, place)?;
                if rule.replaces {
                    *live = patch;
                } else {
                    self.object(live, patch, rule.shape, place)?;
                }
            }
            (Some(Value::Array(live)), Value::Array(patch)) => {
                let rule = shape.list(name, self.schema, place)?;
                self.list(live, patch, rule, intent, place)?;
            }
            (live, patch)
                if intent == Intent::Delete
                    && !live.as_ref().is_some_and(|live| is_same_type(live, &patch)) => {}
            (_, mut patch) => {
                drop_null_members(&mut patch);
                if drop_directed(&mut patch) {
                    parent.insert(name.to_owned(), patch);
                } else {
                    parent.remove(name);
                }
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Intent {
    Merge,
    /// The value is that of `$deleteFromPrimitiveList`. Unless it lists scalars, upstream merges it anyway.
    Delete,
}

fn retain_keys(
    live: &mut Members,
    patch: &Members,
    retained: &Value,
    place: &Location<'_>,
) -> Result<(), Status> {
    let directive = place.field(RETAIN_KEYS);
    let retained = retained.as_array().ok_or_else(|| bad_request(&directive, "expected an array"))?;
    if retained.iter().any(|name| name.is_object() || name.is_array()) {
        return Err(unmergeable(&directive, "expected the names of fields"));
    }
    let retained: HashSet<_> = retained.iter().filter_map(Value::as_str).collect();
    let is_set = |(key, value): &(&String, &Value)| {
        !value.is_null() && !key.starts_with(DELETE_FROM_LIST) && !key.starts_with(SET_ORDER)
    };
    if let Some(name) =
        patch.iter().filter(is_set).map(|(key, _)| &**key).filter(|key| !retained.contains(key)).min()
    {
        return Err(bad_request(&directive, format_args!("it lacks {name:?}, which the patch sets")));
    }
    live.retain(|name, _| retained.contains(&**name));
    Ok(())
}

/// The field that a key such as `$setElementOrder/ports` is about.
fn target<'k>(key: &'k str, directive: &str, place: &Location<'_>) -> Result<&'k str, Status> {
    (key.strip_prefix(directive).and_then(|rest| rest.strip_prefix('/'))).ok_or_else(|| {
        bad_request(&place.field(key), format_args!("expected {directive}/ and the name of a list"))
    })
}

/// With nothing to merge into, every object that has `$patch` is left out. False if `value` is one.
fn drop_directed(value: &mut Value) -> bool {
    match value {
        Value::Object(members) if members.contains_key(PATCH) => return false,
        Value::Object(members) => members.retain(|_, member| drop_directed(member)),
        Value::Array(elements) => elements.retain_mut(drop_directed),
        _ => {}
    }
    true
}

/// Go has two types of number.
fn is_same_type(left: &Value, right: &Value) -> bool {
    std::mem::discriminant(left) == std::mem::discriminant(right) && left.is_i64() == right.is_i64()
}
