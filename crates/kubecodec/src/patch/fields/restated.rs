//! Holding a value to the fields that it had last time, which is quicker than finding them again.

use serde_json::{Map, Value};

use super::sets::is_owned_itself;
use super::{Repeats, check};
use crate::fieldset::FieldSet;
use crate::fieldset::path::PathElement;
use crate::fieldset::rules::{Form, List, Type};
use crate::format::json::tree;

/// True only if the member passes [`check`] without repeats, and [`fields_of`](super::fields_of) its object has `set`
/// under its name.
pub(crate) fn member_has_fields(object_type: Type<'_>, name: &str, member: &Value, set: &FieldSet) -> bool {
    let Some(member_type) = object_type.member(name) else { return false };
    has_fields(member_type, member, set, || is_owned_itself(object_type, name, member))
}

fn has_fields(
    value_type: Type<'_>,
    value: &Value,
    set: &FieldSet,
    is_owned_itself: impl FnOnce() -> bool,
) -> bool {
    let has_same_parts = match (value_type.form_of(value), value) {
        (Form::List(list), Value::Array(elements)) if !list.is_atomic() => {
            elements_have_fields(value_type.element(), list, elements, set)
        }
        (Form::Map(map), Value::Object(members)) if !map.is_atomic => {
            members_have_fields(value_type, members, set)
        }
        // A null is a leaf even in the place of a container, since it is owned itself.
        _ => return set.children.is_empty() && check(value_type, value, Repeats::Refused).is_ok(),
    };
    has_same_parts && set.is_member == is_owned_itself()
}

fn members_have_fields(object_type: Type<'_>, members: &Map<String, Value>, set: &FieldSet) -> bool {
    members.len() == set.children.len()
        && tree::sorted(members).zip(&set.children).all(|((name, member), (step, child))| {
            matches!(step, PathElement::Field(known) if known == name)
                && member_has_fields(object_type, name, member, child)
        })
}

fn elements_have_fields(element_type: Type<'_>, list: &List, elements: &[Value], set: &FieldSet) -> bool {
    if elements.len() != set.children.len() {
        return false;
    }
    let mut keyed = Vec::with_capacity(elements.len());
    for element in elements {
        let Ok(step) = list.step(element) else { return false };
        keyed.push((step, element));
    }
    keyed.sort_unstable_by(|left, right| left.0.cmp(&right.0));
    keyed.iter().zip(&set.children).all(|((step, element), (known, child))| {
        step == known && has_fields(element_type, element, child, || true)
    })
}
