//! Resource quantities, with exact arithmetic.

use std::cmp::Ordering;

use crate::cel::call::{Call, Declaration};
use crate::cel::meter::Fault;
use crate::cel::types::Kind;
use crate::cel::value::{Outcome, Value};
use crate::format::go::quantity::{Amount, NANO, parse};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("isQuantity(string) bool", |call| Ok(Value::Bool(parse(call.scan(0)?.as_bytes()).is_some()))),
    ("quantity(string) quantity", |call| {
        value(call, parse(call.scan(0)?.as_bytes()).ok_or(Fault::new("the string is not a quantity"))?)
    }),
    ("sign(quantity) int", |call| Ok(Value::Int(sign(call.opaque(0)?)))),
    (".compareTo(quantity, quantity) int", |call| Ok(Value::Int(compare(call)? as i64))),
    (".isLessThan(quantity, quantity) bool", |call| Ok(Value::Bool(compare(call)?.is_lt()))),
    (".isGreaterThan(quantity, quantity) bool", |call| Ok(Value::Bool(compare(call)?.is_gt()))),
    (".isInteger(quantity) bool", |call| Ok(Value::Bool(as_integer(call.opaque(0)?).is_some()))),
    (".asInteger(quantity) int", |call| {
        as_integer(call.opaque(0)?).map(Value::Int).ok_or(Fault::new("cannot convert value to integer"))
    }),
    (".asApproximateFloat(quantity) double", |call| Ok(Value::Double(approximate(call.opaque(0)?)))),
    (".add(quantity, quantity|int) quantity", |call| add(call, false)),
    (".sub(quantity, quantity|int) quantity", |call| add(call, true)),
];

fn value<'a>(call: Call<'_, 'a>, amount: Amount) -> Outcome<'a> {
    call.meter.hold(256 + 2 * amount.digits.len())?;
    Ok(Value::opaque(Kind::Quantity, scientific(&amount, 0), amount))
}

/// In units of ten to the `scale`.
fn scientific(amount: &Amount, scale: i64) -> String {
    let (digits, exponent) = (String::from_utf8_lossy(&amount.digits), amount.exponent - scale);
    match sign(amount) {
        0 => "0".to_owned(),
        1 => format!("{digits}e{exponent}"),
        _ => format!("-{digits}e{exponent}"),
    }
}

/// Go multiplies the units that it holds by their size, so `700m` is a little more than 0.7.
fn approximate(amount: &Amount) -> f64 {
    let scale = amount.scale.unwrap_or(NANO);
    let float = |text: String| text.parse().unwrap_or(f64::NAN);
    float(scientific(amount, scale)) * float(format!("1e{scale}"))
}

fn sign(amount: &Amount) -> i64 {
    i64::from(!amount.digits.is_empty()) * if amount.is_negative { -1 } else { 1 }
}

/// It orders amounts that are not zero.
fn magnitude(amount: &Amount) -> (i64, &[u8]) {
    (amount.digits.len() as i64 + amount.exponent, &amount.digits)
}

fn compare(call: Call<'_, '_>) -> Result<Ordering, Fault> {
    let (left, right) = (call.opaque(0)?, call.opaque(1)?);
    Ok(match (sign(left), sign(right)) {
        (1, 1) => magnitude(left).cmp(&magnitude(right)),
        (-1, -1) => magnitude(right).cmp(&magnitude(left)),
        (left, right) => left.cmp(&right),
    })
}

/// In units of ten to the `scale`.
fn units(amount: &Amount, scale: i64) -> Option<i64> {
    if amount.digits.is_empty() {
        return Some(0);
    }
    let digits: i128 = str::from_utf8(&amount.digits).ok()?.parse().ok()?;
    let factor = 10_i128.checked_pow((amount.exponent - scale).try_into().ok()?)?;
    (digits.checked_mul(factor)? * i128::from(sign(amount))).try_into().ok()
}

/// As in Go, it goes by how the amount is held, so `1000m` is no integer.
fn as_integer(amount: &Amount) -> Option<i64> {
    if amount.scale? >= 0 { units(amount, 0) } else { None }
}

fn add<'a>(call: Call<'_, 'a>, subtracts: bool) -> Outcome<'a> {
    let left: &Amount = call.opaque(0)?;
    let mut right = match call.arguments[1] {
        Value::Int(number) => {
            let digits = number.unsigned_abs().to_string().into_bytes();
            Amount::new(number < 0, digits, 0, Some(0))
        }
        _ => call.opaque::<Amount>(1)?.clone(),
    };
    right.is_negative ^= subtracts;
    let scales = left.scale.zip(right.scale);
    let mut sum = match (sign(left), sign(&right)) {
        (_, 0) => Amount { scale: scales.map(|(left, _)| left), ..left.clone() },
        (0, _) => Amount { scale: scales.map(|(_, right)| right), ..right },
        _ => Amount { scale: scales.map(|(left, right)| left.min(right)), ..add_digits(call, left, &right)? },
    };
    sum.scale = sum.scale.filter(|&scale| units(&sum, scale).is_some());
    value(call, sum)
}

fn add_digits(call: Call<'_, '_>, left: &Amount, right: &Amount) -> Result<Amount, Fault> {
    let (large, small) = if magnitude(left) >= magnitude(right) { (left, right) } else { (right, left) };
    let lowest = left.exponent.min(right.exponent);
    let length = (magnitude(large).0 + 1 - lowest) as usize;
    call.meter.hold(length)?;
    call.meter.spend(length)?;
    let digit = |amount: &Amount, power: i64| {
        let index = usize::try_from(magnitude(amount).0 - 1 - power).ok();
        index.and_then(|index| amount.digits.get(index)).map_or(0, |digit| i64::from(digit - b'0'))
    };
    let mut digits = vec![0; length];
    let mut carry = 0;
    for (place, power) in digits.iter_mut().rev().zip(lowest..) {
        carry += digit(large, power) + digit(small, power) * sign(large) * sign(small);
        *place = b'0' + carry.rem_euclid(10) as u8;
        carry = carry.div_euclid(10);
    }
    Ok(Amount::new(large.is_negative, digits, lowest, None))
}
