//! The rules that look at one value alone.

use std::cmp::Ordering;

use serde_json::Value;

use super::cause::{self, quoted, shown};
use super::node::{Bound, Node, Rules, Type};
use super::validate::At;
use crate::budget;
use crate::object::status::Cause;

pub(super) fn check_type(value: &Value, node: &Node, at: At<'_>) -> Option<Cause> {
    let allowed =
        if node.int_or_string { &[Type::Integer, Type::String] } else { node.value_type.as_slice() };
    let mismatch = |found: &str| {
        let names: Vec<_> = allowed.iter().map(|allowed| allowed.name()).collect();
        wrong_type(&names.join(","), found, at)
    };
    let Some(found) = Type::of(value) else {
        return (!allowed.is_empty() && !node.nullable).then(|| mismatch("null"));
    };
    let fits = |&allowed: &Type| match (allowed, found) {
        (Type::Number, Type::Integer) => true,
        (Type::Integer, Type::Number) => value.as_f64().is_some_and(is_whole),
        _ => allowed == found,
    };
    let is_numeric = allowed.contains(&Type::Integer) || allowed.contains(&Type::Number);
    match (&node.rules.format, found) {
        _ if allowed.iter().any(fits) => None,
        (None, _) => (!allowed.is_empty()).then(|| mismatch(found.name())),
        // With a format, upstream lets even an array pass for a string, and names Go's types.
        (Some(_), Type::String | Type::Array) => is_numeric.then(|| mismatch(found.name())),
        (Some(format), Type::Integer) => Some(wrong_type(format.name(), "int64", at)),
        (Some(format), Type::Number) => Some(wrong_type(format.name(), "float64", at)),
        (Some(format), _) => Some(wrong_type(format.name(), "", at)),
    }
}

fn wrong_type(expected: &str, found: &str, at: At<'_>) -> Cause {
    let detail = format_args!("{} in body must be of type {expected}: {}", at.place, quoted(found));
    Cause::wrong_type(at.field(), &found.into(), detail)
}

/// Whether a float holds an integer exactly, or is above one by no more than rounding explains.
fn is_whole(value: f64) -> bool {
    const MAX_EXACT: f64 = ((1_u64 << 53) - 1) as f64;
    let whole = value.trunc();
    value.abs() <= MAX_EXACT && (value == whole || (whole > 0.0 && (value - whole) / (value + whole) < 1e-9))
}

/// Of length and pattern, only the first failure is reported.
pub(super) fn check_string(text: &str, rules: &Rules, at: At<'_>) -> impl Iterator<Item = Cause> {
    let length = text.chars().count();
    let shape = if let Some(max) = rules.length.passed_max(length) {
        Some(Cause::too_long(at.field(), usize::try_from(max).unwrap_or(0)))
    } else if let Some(min) = rules.length.missed_min(length) {
        Some(at.invalid(&text.into(), format_args!("should be at least {min} chars long")))
    } else {
        let missed = rules.pattern.as_ref().filter(|pattern| !pattern.is_match(text));
        missed.map(|pattern| at.invalid(&text.into(), format_args!("should match '{}'", pattern.as_str())))
    };
    let format = rules.format.as_ref().filter(|format| !format.accepts(text));
    shape.into_iter().chain(format.map(|format| wrong_type(format.name(), text, at)))
}

/// For an integer, upstream drops the fraction of each limit.
pub(super) fn check_number(value: &Value, rules: &Rules, at: At<'_>) -> impl Iterator<Item = Cause> {
    let like_value = |limit: f64| if value.is_i64() { Value::from(limit as i64) } else { Value::from(limit) };
    let beyond = |bound: Option<Bound>, outside: Ordering, side: &str| {
        let Bound { limit, is_exclusive } = bound?;
        let limit = like_value(limit);
        let order = match value.as_i64() {
            Some(integer) => integer.cmp(&limit.as_i64()?),
            None => value.as_f64()?.partial_cmp(&limit.as_f64()?)?,
        };
        let or_equal = if is_exclusive { "" } else { "or equal to " };
        (order == outside || (is_exclusive && order.is_eq()))
            .then(|| at.invalid(value, format_args!("should be {side} than {or_equal}{}", shown(&limit))))
    };
    let multiple = rules.multiple_of.and_then(|factor| check_multiple(value, &like_value(factor), at));
    [
        multiple,
        beyond(rules.minimum, Ordering::Less, "greater"),
        beyond(rules.maximum, Ordering::Greater, "less"),
    ]
    .into_iter()
    .flatten()
}

fn check_multiple(value: &Value, factor: &Value, at: At<'_>) -> Option<Cause> {
    let divides = match (value.as_i64().zip(factor.as_i64()), value.as_f64()?, factor.as_f64()?) {
        (_, _, ..=0.0) => {
            let detail =
                format!("factor MultipleOf declared for {} must be positive: {}", at.place, shown(factor));
            return Some(cause::invalid(at.field(), factor, detail));
        }
        (Some((value, factor)), ..) => value % factor == 0,
        (_, value, factor @ ..1.0) => is_whole(1.0 / factor * value),
        (_, value, factor) => is_whole(value / factor),
    };
    (!divides).then(|| at.invalid(value, format_args!("should be a multiple of {}", shown(factor))))
}

/// Upstream converts a number to the type of each choice, and matches null with none.
pub(super) fn check_choice(value: &Value, rules: &Rules, at: At<'_>) -> Option<Cause> {
    let is_chosen = |choice: &Value| match (value.as_f64(), choice) {
        (Some(float), _) if choice.is_i64() => choice.as_i64() == value.as_i64().or(Some(float as i64)),
        (Some(float), Value::Number(choice)) => choice.as_f64() == Some(float),
        _ => !value.is_null() && value == choice,
    };
    let choices = &rules.choices;
    let is_allowed = match value {
        _ if choices.is_empty() => true,
        Value::String(text) => rules.texts.contains(text),
        _ => budget::spend(choices.len()).is_err() || choices.iter().any(is_chosen),
    };
    (!is_allowed).then(|| cause::not_supported(at.field(), value, choices))
}
