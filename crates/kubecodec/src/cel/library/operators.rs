//! Arithmetic, comparison, membership and size.

use std::cmp::Ordering;

use crate::cel::call::{Call, Declaration};
use crate::cel::compare::{concatenate, equal, order};
use crate::cel::meter::Fault;
use crate::cel::value::{Outcome, Value};

macro_rules! comparisons {
    ($symbol:literal, $holds:expr; $($operands:literal),*) => {
        [$((concat!($symbol, "(", $operands, ") bool"), |call| compare(call, $holds))),*]
    };
    ($symbol:literal, $holds:expr) => {
        comparisons!($symbol, $holds; "int|uint|double, int|uint|double", "string, string", "bool, bool",
            "bytes, bytes", "duration, duration", "timestamp, timestamp")
    };
}

pub(super) const COMPARISONS: [[Declaration; 6]; 4] = [
    comparisons!("<", Ordering::is_lt),
    comparisons!("<=", Ordering::is_le),
    comparisons!(">", Ordering::is_gt),
    comparisons!(">=", Ordering::is_ge),
];

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("==(dyn, dyn) bool", |call| are_equal(call).map(Value::Bool)),
    ("!=(dyn, dyn) bool", |call| Ok(Value::Bool(!are_equal(call)?))),
    ("!(bool) bool", |call| Ok(Value::Bool(!call.bool(0)))),
    ("-(int) int", |call| int(call.int(0).checked_neg())),
    ("-(double) double", |call| Ok(Value::Double(-call.double(0)))),
    ("+(int, int) int", |call| int(call.int(0).checked_add(call.int(1)))),
    ("-(int, int) int", |call| int(call.int(0).checked_sub(call.int(1)))),
    ("*(int, int) int", |call| int(call.int(0).checked_mul(call.int(1)))),
    ("/(int, int) int", |call| int(call.int(0).checked_div(divisor(call.int(1), "division by zero")?))),
    ("%(int, int) int", |call| int(call.int(0).checked_rem(divisor(call.int(1), "modulus by zero")?))),
    ("+(uint, uint) uint", |call| uint(call.uint(0).checked_add(call.uint(1)))),
    ("-(uint, uint) uint", |call| uint(call.uint(0).checked_sub(call.uint(1)))),
    ("*(uint, uint) uint", |call| uint(call.uint(0).checked_mul(call.uint(1)))),
    ("/(uint, uint) uint", |call| Ok(Value::Uint(call.uint(0) / divisor(call.uint(1), "division by zero")?))),
    ("%(uint, uint) uint", |call| Ok(Value::Uint(call.uint(0) % divisor(call.uint(1), "modulus by zero")?))),
    ("+(double, double) double", |call| Ok(Value::Double(call.double(0) + call.double(1)))),
    ("-(double, double) double", |call| Ok(Value::Double(call.double(0) - call.double(1)))),
    ("*(double, double) double", |call| Ok(Value::Double(call.double(0) * call.double(1)))),
    ("/(double, double) double", |call| Ok(Value::Double(call.double(0) / call.double(1)))),
    ("+(string, string) string", |call| call.string(&[call.scan(0)?, call.scan(1)?].concat())),
    ("+(bytes, bytes) bytes", |call| {
        call.meter.hold(call.bytes(0).len() + call.bytes(1).len())?;
        Ok(Value::Bytes([call.bytes(0), call.bytes(1)].concat().into()))
    }),
    ("+(list, list) list", |call| concatenate(call.list(0), call.list(1), call.meter)),
    ("in(dyn, list|map) bool", is_in),
    ("size(string|bytes|list|map) int", size),
    (".size(string|bytes|list|map) int", size),
];

pub(super) fn int<'a>(number: Option<i64>) -> Outcome<'a> {
    number.map(Value::Int).ok_or(Fault::new("integer overflow"))
}

pub(super) fn uint<'a>(number: Option<u64>) -> Outcome<'a> {
    number.map(Value::Uint).ok_or(Fault::new("unsigned integer overflow"))
}

fn divisor<T: Default + PartialEq>(number: T, if_zero: &'static str) -> Result<T, Fault> {
    if number == T::default() { Err(Fault::new(if_zero)) } else { Ok(number) }
}

fn are_equal(call: Call<'_, '_>) -> Result<bool, Fault> {
    equal(&call.arguments[0], &call.arguments[1], call.meter)
}

fn compare<'a>(call: Call<'_, 'a>, holds: fn(Ordering) -> bool) -> Outcome<'a> {
    Ok(Value::Bool(holds(order(&call.arguments[0], &call.arguments[1], call.meter)?)))
}

fn is_in<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let wanted = &call.arguments[0];
    if let Value::Map(map) = &call.arguments[1] {
        return Ok(Value::Bool(map.get(wanted, call.meter)?.is_some()));
    }
    for element in call.list(1).iter(call.meter) {
        if equal(wanted, &element?, call.meter)? {
            return Ok(Value::Bool(true));
        }
    }
    Ok(Value::Bool(false))
}

fn size<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let size = match &call.arguments[0] {
        Value::String(text) => text.chars().count(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Map(map) => map.len(),
        _ => call.list(0).len(),
    };
    Ok(Value::Int(size as i64))
}
