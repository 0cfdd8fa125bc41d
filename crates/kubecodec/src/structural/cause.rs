//! The causes of a 422, spelled as kube-apiserver spells them, since clients match on them.

use std::collections::HashSet;
use std::fmt::Display;

use serde_json::Value;

use crate::budget;
use crate::format::go::number::format_g;
use crate::format::go::quote::Quoted;
use crate::format::json::tree;
use crate::object::status::{Cause, MAX_CAUSES_BYTES};

/// Otherwise a small body could get an answer hundreds of times its size.
const MAX_CAUSES: usize = 1000;
const STEPS_PER_CAUSE: usize = 50;
/// More would not fit a message.
const MAX_CHOICES: usize = 1000;

#[derive(Default)]
pub(super) struct Causes {
    list: Vec<Cause>,
    bytes: usize,
}

impl Causes {
    pub(super) fn push(&mut self, cause: Cause) {
        // Most of those that an alternative makes are thrown away, so their number alone bounds nothing.
        _ = budget::spend(STEPS_PER_CAUSE + cause.size() / 4);
        self.keep(cause);
    }

    pub(super) fn append(&mut self, other: Self) {
        other.list.into_iter().for_each(|cause| self.keep(cause));
    }

    fn keep(&mut self, cause: Cause) {
        if !self.is_full() {
            self.bytes += cause.size();
            self.list.push(cause);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.list.len() >= MAX_CAUSES || self.bytes >= MAX_CAUSES_BYTES
    }

    /// Without the repeats that come from two schemas with the same rule.
    pub(super) fn finish(mut self) -> Vec<Cause> {
        let mut seen = HashSet::new();
        self.list.retain(|cause| seen.insert(cause.to_string()));
        self.list
    }
}

pub(super) fn required(field: impl Display) -> Cause {
    Cause::new("FieldValueRequired", field.to_string(), "Required value")
}

pub(super) fn invalid(field: impl Display, value: &Value, detail: impl Display) -> Cause {
    Cause::invalid(field.to_string(), format_args!("{}: {detail}", shown(value)))
}

pub(super) fn wrong_type(field: String, found: &str, detail: impl Display) -> Cause {
    Cause::new("FieldValueTypeInvalid", field, format!("Invalid value: {}: {detail}", quoted(found)))
}

pub(super) fn duplicate(field: impl Display, value: &Value) -> Cause {
    Cause::new("FieldValueDuplicate", field.to_string(), format!("Duplicate value: {}", shown(value)))
}

pub(super) fn too_long(field: impl Display, max: i64) -> Cause {
    let message = format!("Too long: may not be more than {max} byte{}", plural(max));
    Cause::new("FieldValueTooLong", field.to_string(), message)
}

pub(super) fn too_many(field: String, count: usize, max: i64) -> Cause {
    Cause::new(
        "FieldValueTooMany",
        field,
        format!("Too many: {count}: must have at most {max} item{}", plural(max)),
    )
}

pub(super) fn not_supported(field: String, value: &Value, choices: &[Value]) -> Cause {
    let choices: Vec<_> = choices
        .iter()
        .take(MAX_CHOICES)
        .map(|choice| choice.as_str().map_or_else(|| quoted(&json(choice)), quoted))
        .collect();
    let message = format!("Unsupported value: {}: supported values: {}", shown(value), choices.join(", "));
    Cause::new("FieldValueNotSupported", field, message)
}

fn plural(count: i64) -> &'static str {
    if count == 1 { "" } else { "s" }
}

pub(super) fn shown(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => quoted(text),
        (_, Some(float)) if !value.is_i64() => format_g(float),
        _ => json(value),
    }
}

/// What Go's `json.Marshal` writes.
pub(super) fn json(value: &Value) -> String {
    let json = tree::to_vec(value);
    _ = budget::spend(json.len());
    String::from_utf8_lossy(&json).into_owned()
}

pub(super) fn quoted(text: &str) -> String {
    _ = budget::spend(text.len());
    Quoted(text).to_string()
}
