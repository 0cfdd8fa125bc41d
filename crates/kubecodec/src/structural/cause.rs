//! The causes of a 422, spelled as kube-apiserver spells them, since clients match on them.

use std::collections::HashSet;
use std::fmt::Display;

use serde_json::Value;

use crate::format::go::number::format_g;
use crate::format::go::quote::Quoted;
use crate::format::json::tree;
use crate::object::status::Cause;

/// Otherwise a small body could get an answer hundreds of times its size.
const MAX_CAUSES: usize = 1000;

#[derive(Default)]
pub(super) struct Causes(Vec<Cause>);

impl Causes {
    pub(super) fn push(&mut self, cause: Cause) {
        if !self.is_full() {
            self.0.push(cause);
        }
    }

    pub(super) fn append(&mut self, other: Self) {
        other.0.into_iter().for_each(|cause| self.push(cause));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.0.len() >= MAX_CAUSES
    }

    /// Without the repeats that come from two schemas with the same rule.
    pub(super) fn finish(mut self) -> Vec<Cause> {
        let mut seen = HashSet::new();
        self.0.retain(|cause| seen.insert(cause.to_string()));
        self.0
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
    let choices: Vec<_> =
        choices.iter().map(|choice| choice.as_str().map_or_else(|| quoted(&json(choice)), quoted)).collect();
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
    String::from_utf8_lossy(&tree::to_vec(value)).into_owned()
}

pub(super) fn quoted(text: &str) -> String {
    Quoted(text).to_string()
}
