//! Whether a value can be divided into fields.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value;

use crate::fieldset::path::{Path, PathElement};
use crate::fieldset::rules::{Form, List, Scalar, Type};
use crate::format::json::tree;

/// Whether two elements of a list may have one key. Updates can store such lists; an apply cannot send one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repeats {
    Allowed,
    Refused,
}

pub(crate) struct Misfit {
    /// From the inside out.
    steps: Vec<PathElement>,
    cause: String,
}

impl Misfit {
    fn new(cause: impl Into<String>) -> Self {
        Self { steps: Vec::new(), cause: cause.into() }
    }

    fn within(mut self, step: PathElement) -> Self {
        self.steps.push(step);
        self
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", Path(self.steps.iter().rev().cloned().collect()), self.cause)
    }
}

/// Null fits every type.
pub(crate) fn check(value_type: Type<'_>, value: &Value, repeats: Repeats) -> Result<(), Misfit> {
    let expected = match (value_type.form_of(value), value) {
        (_, Value::Null)
        | (Form::Scalar(Scalar::Number | Scalar::Any), Value::Number(_))
        | (Form::Scalar(Scalar::String | Scalar::Any), Value::String(_))
        | (Form::Scalar(Scalar::Bool | Scalar::Any), Value::Bool(_)) => return Ok(()),
        (Form::List(list), Value::Array(elements)) => return check_list(value_type, list, elements, repeats),
        (Form::Map(_), Value::Object(members)) => {
            return tree::sorted(members).try_for_each(|(name, member)| {
                let member_type =
                    value_type.member(name).ok_or_else(|| Misfit::new("field not declared in schema"));
                member_type
                    .and_then(|member_type| check(member_type, member, repeats))
                    .map_err(|misfit| misfit.within(PathElement::field(name)))
            });
        }
        (Form::Scalar(Scalar::Number), _) => "a number",
        (Form::Scalar(Scalar::String), _) => "a string",
        (Form::Scalar(Scalar::Bool), _) => "a boolean",
        (Form::Scalar(Scalar::Any), _) => "a string, a number or a boolean",
        (Form::List(_), _) => "an array",
        (Form::Map(_), _) => "an object",
    };
    Err(Misfit::new(format!("expected {expected}, found {}", tree::kind(value).described())))
}

/// True only if a value that has been through Go's types passes [`check`] with repeats. Those types leave nothing to
/// find in a scalar.
pub(crate) fn has_keys_in_lists(value_type: Type<'_>, value: &Value) -> bool {
    let is_container = |part: &Value| part.is_object() || part.is_array();
    match (value_type.form_of(value), value) {
        (Form::Map(_), Value::Object(members)) => {
            members.iter().filter(|(_, member)| is_container(member)).all(|(name, member)| {
                value_type.member(name).is_some_and(|member_type| has_keys_in_lists(member_type, member))
            })
        }
        (Form::List(list), Value::Array(elements)) => elements.iter().all(|element| {
            (list.is_atomic() || list.has_key(element) || list.step(element).is_ok())
                && has_keys_in_lists(value_type.element(), element)
        }),
        _ => !is_container(value),
    }
}

fn check_list(list_type: Type<'_>, list: &List, elements: &[Value], repeats: Repeats) -> Result<(), Misfit> {
    let mut seen = BTreeSet::new();
    for (index, element) in (0..).zip(elements) {
        let step = || match list.is_atomic() {
            true => Ok(PathElement::Index(index)),
            false => list.step(element).map_err(|cause| Misfit::new(cause).within(PathElement::Index(index))),
        };
        // Only a fault or a search for repeats needs the step.
        let is_needed = !list.is_atomic() && (repeats == Repeats::Refused || !list.has_key(element));
        let needed = is_needed.then(step).transpose()?;
        if let Err(misfit) = check(list_type.element(), element, repeats) {
            return Err(misfit.within(step()?));
        }
        if repeats == Repeats::Refused
            && let Some(step) = needed.and_then(|step| seen.replace(step))
        {
            return Err(Misfit::new(format!("duplicate entries for key {step}")));
        }
    }
    Ok(())
}
