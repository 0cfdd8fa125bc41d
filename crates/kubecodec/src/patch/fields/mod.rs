//! Values and sets of fields under a kind's [rules](crate::fieldset::rules), as in structured-merge-diff's
//! package `typed`. Everything but [`check`] takes values that have passed it.

mod check;
mod compare;
mod in_place;
mod merge;
mod restated;
mod sets;

pub(super) use check::{Repeats, check, has_keys_in_lists};
pub(super) use compare::{Difference, compare, compare_within};
pub(super) use in_place::{at_mut, remove_in_place};
pub(super) use merge::{merge, remove};
pub(super) use restated::member_has_fields;
use serde_json::Value;
pub(super) use sets::{divided_atomic, fields_of, with_struct_fields};

use crate::fieldset::path::PathElement;
use crate::fieldset::rules::List;

/// The elements of a list that is not atomic, each with the step to it. Any other value has none.
fn elements<'v>(list: &List, value: Option<&'v Value>) -> impl Iterator<Item = (PathElement, &'v Value)> {
    let elements = value.and_then(Value::as_array).into_iter().flatten();
    elements.filter_map(|element| Some((list.step(element).ok()?, element)))
}

/// Spares the walk through most of an object. Maps are always walked, so that the levels above a change do
/// not each compare all that is below them.
fn is_unchanged(old: &Value, new: &Value) -> bool {
    !old.is_object() && old == new
}

fn has_elements(value: Option<&Value>) -> bool {
    value.and_then(Value::as_array).is_some_and(|elements| !elements.is_empty())
}

fn has_members(value: Option<&Value>) -> bool {
    value.and_then(Value::as_object).is_some_and(|members| !members.is_empty())
}
