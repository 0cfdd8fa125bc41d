//! Values that may be absent. `or`, `orValue`, `optMap` and `optFlatMap` are syntax, since they are lazy.

use crate::cel::call::{Call, Declaration};
use crate::cel::meter::Fault;
use crate::cel::value::{Outcome, VALUE_BYTES, Value};
use crate::format::go::time::Instant;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("optional.none() optional", |_| Value::optional(None)),
    ("optional.of(dyn) optional:first", |call| wrap(call, Some(call.arguments[0].clone()))),
    ("optional.ofNonZeroValue(dyn) optional:first", |call| {
        wrap(call, Some(call.arguments[0].clone()).filter(|value| !is_zero(value)))
    }),
    (".hasValue(optional) bool", |call| Ok(Value::Bool(call.optional(0).is_some()))),
    (".value(optional) content", |call| {
        call.optional(0).cloned().ok_or(Fault::new("optional.none() dereference"))
    }),
    (".first(list) optional:content", |call| wrap(call, call.list(0).iter(call.meter).next().transpose()?)),
    (".last(list) optional:content", |call| {
        wrap(call, call.list(0).iter(call.meter).next_back().transpose()?)
    }),
    ("optional.unwrap(list) list", unwrap),
    (".unwrapOpt(list) list", unwrap),
];

fn wrap<'a>(call: Call<'_, 'a>, content: Option<Value<'a>>) -> Outcome<'a> {
    call.meter.hold(2 * VALUE_BYTES)?;
    Value::optional(content)
}

fn is_zero(value: &Value<'_>) -> bool {
    match value {
        Value::Null | Value::Bool(false) | Value::Duration(0) => true,
        Value::String(text) => text.is_empty(),
        Value::Bytes(bytes) => bytes.is_empty(),
        Value::List(list) => list.len() == 0,
        Value::Map(map) => map.len() == 0,
        Value::Timestamp(time) => time.seconds == Instant::ZERO.seconds && time.nanos == 0,
        _ => value.whole_number() == Some(0),
    }
}

fn unwrap<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let mut present = Vec::new();
    for element in call.list(0).to_vec(call.meter)? {
        let Value::Optional(held) = element else { return Err(Fault::NoOverload) };
        present.extend(held.map(|held| held.content.clone()));
    }
    Value::list(present)
}
