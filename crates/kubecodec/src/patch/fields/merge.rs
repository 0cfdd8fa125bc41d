//! Putting a configuration into an object, and taking fields out of one.

use std::collections::BTreeMap;
use std::mem::take;

use serde_json::{Map, Value};

use super::{elements, has_elements, has_members, is_unchanged};
use crate::fieldset::FieldSet;
use crate::fieldset::path::PathElement;
use crate::fieldset::rules::{Form, List, Type};

/// `live`, which is null if absent, with all that `applied` has. Null removes nothing from a container.
pub(crate) fn merge(value_type: Type<'_>, live: Value, applied: &Value) -> Value {
    match value_type.form_of(applied) {
        Form::Map(map) if !map.is_atomic && (has_members(Some(&live)) || has_members(Some(applied))) => {
            let mut members = if let Value::Object(members) = live { members } else { Map::new() };
            for (name, applied) in applied.as_object().into_iter().flatten() {
                let merged = |live| merge(value_type.member_or_atomic(name), live, applied);
                match members.get_mut(name) {
                    Some(member) if is_unchanged(member, applied) => {}
                    Some(member) => *member = merged(take(member)),
                    None => _ = members.insert(name.clone(), merged(Value::Null)),
                }
            }
            Value::Object(members)
        }
        Form::List(list)
            if !list.is_atomic() && (has_elements(Some(&live)) || has_elements(Some(applied))) =>
        {
            let live = if let Value::Array(elements) = live { elements } else { Vec::new() };
            Value::Array(merge_lists(value_type.element(), list, live, applied))
        }
        _ => applied.clone(),
    }
}

/// An element of the live list.
enum Slot {
    /// Only the live list has it.
    Kept(Value),
    /// The applied list has it at this position.
    Applied(usize),
}

/// The applied elements come in their own order, and the others stay near the ones that they followed.
fn merge_lists(element_type: Type<'_>, list: &List, live: Vec<Value>, applied: &Value) -> Vec<Value> {
    let (steps, applied): (Vec<_>, Vec<_>) = elements(list, Some(applied)).unzip();
    let positions: BTreeMap<PathElement, usize> = steps.into_iter().zip(0..).collect();
    // For each applied element, the live one. Of several, none is kept.
    let mut twins: Vec<Option<Value>> = vec![None; applied.len()];
    let to_slot = |element: Value| match list.step(&element).ok().and_then(|step| positions.get(&step)) {
        None => Slot::Kept(element),
        Some(&position) => {
            twins[position] = Some(if twins[position].is_some() { Value::Null } else { element });
            Slot::Applied(position)
        }
    };
    let mut slots = live.into_iter().map(to_slot).collect::<Vec<_>>().into_iter().peekable();
    let shared: Vec<_> = (0..applied.len()).filter(|&position| twins[position].is_some()).collect();

    let mut merged = Vec::new();
    for (position, applied) in applied.into_iter().enumerate() {
        // Up to the next element that both lists have, the live list goes first.
        let next_shared = shared.get(shared.partition_point(|&shared| shared < position)).copied();
        let goes_first = |slot: &Slot| match *slot {
            Slot::Kept(_) => true,
            Slot::Applied(at) => next_shared.is_some_and(|next| next != at),
        };
        while let Some(slot) = slots.next_if(goes_first) {
            merged.extend(slot.into_kept());
        }
        slots.next_if(|slot| matches!(*slot, Slot::Applied(at) if at <= position));
        let twin = twins[position].take().unwrap_or_default();
        merged.push(if twin == *applied { twin } else { merge(element_type, twin, applied) });
    }
    merged.extend(slots.filter_map(Slot::into_kept));
    merged
}

impl Slot {
    fn into_kept(self) -> Option<Value> {
        if let Self::Kept(element) = self { Some(element) } else { None }
    }
}

/// A copy of `value` without the members of `unwanted`. A container that is left empty becomes null.
pub(crate) fn remove(value_type: Type<'_>, value: &Value, unwanted: &FieldSet) -> Value {
    let rest = |part_type, step: &PathElement, part: &Value| match unwanted.children.get(step) {
        None => Some(part.clone()),
        Some(unwanted) => (!unwanted.is_member).then(|| remove(part_type, part, unwanted)),
    };
    let rest = match (value_type.form_of(value), value) {
        (Form::Scalar(_), _) => return value.clone(),
        (Form::List(list), _) if !list.is_atomic() => {
            let elements = elements(list, Some(value));
            Value::Array(
                elements.filter_map(|(step, element)| rest(value_type.element(), &step, element)).collect(),
            )
        }
        (Form::Map(map), Value::Object(members)) if !map.is_atomic => {
            let rest = |(name, member): (&String, _)| {
                Some((
                    name.clone(),
                    rest(value_type.member_or_atomic(name), &PathElement::field(name), member)?,
                ))
            };
            Value::Object(members.iter().filter_map(rest).collect())
        }
        _ => Value::Null,
    };
    if has_elements(Some(&rest)) || has_members(Some(&rest)) { rest } else { Value::Null }
}
