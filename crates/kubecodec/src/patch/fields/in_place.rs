//! Changing a value at the paths of a set.

use serde_json::Value;

use crate::fieldset::path::PathElement;
use crate::fieldset::rules::{Form, Type};
use crate::fieldset::{FieldSet, Path};

/// Unlike [`remove`](super::remove), it leaves an emptied container empty, and not null.
pub(crate) fn remove_in_place(value_type: Type<'_>, value: &mut Value, unwanted: &FieldSet) {
    let stays = |part_type, step: &PathElement, part: &mut Value| match unwanted.children.get(step) {
        Some(unwanted) if unwanted.is_member => false,
        Some(unwanted) => {
            remove_in_place(part_type, part, unwanted);
            true
        }
        None => true,
    };
    match (value_type.form_of(value), value) {
        (Form::List(list), Value::Array(elements)) if !list.is_atomic() => {
            elements.retain_mut(|element| match list.step(element) {
                Ok(step) => stays(value_type.element(), &step, element),
                Err(_) => true,
            });
        }
        (Form::Map(map), Value::Object(members)) if !map.is_atomic => {
            members.retain(|name, member| {
                stays(value_type.member_or_atomic(name), &PathElement::field(name), member)
            });
        }
        _ => {}
    }
}

pub(crate) fn at_mut<'v>(
    mut value_type: Type<'_>,
    mut value: &'v mut Value,
    path: &Path,
) -> Option<&'v mut Value> {
    for step in &path.0 {
        (value_type, value) = match (value_type.form_of(value), step, value) {
            (_, PathElement::Field(name), Value::Object(members)) => {
                (value_type.member_or_atomic(name), members.get_mut(&**name)?)
            }
            (Form::List(list), _, Value::Array(elements)) => {
                let is_meant = |element: &&mut Value| list.step(element).is_ok_and(|own| own == *step);
                (value_type.element(), elements.iter_mut().find(is_meant)?)
            }
            _ => return None,
        };
    }
    Some(value)
}
