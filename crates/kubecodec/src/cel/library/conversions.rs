//! From one type to another.

use super::operators::{int, uint};
use super::time;
use crate::cel::call::Declaration;
use crate::cel::compare::as_double;
use crate::cel::meter::Fault;
use crate::cel::value::Value;
use crate::format::go::number::format_g;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("dyn(dyn) dyn", |call| Ok(call.arguments[0].clone())),
    ("type(dyn) type", |call| Ok(Value::Type(call.arguments[0].kind()))),
    ("bool(bool) bool", |call| Ok(Value::Bool(call.bool(0)))),
    ("bool(string) bool", |call| match call.text(0) {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(Value::Bool(true)),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(Value::Bool(false)),
        _ => Err(unconvertible("bool")),
    }),
    ("int(int|uint) int", |call| {
        int(call.arguments[0].whole_number().and_then(|number| number.try_into().ok()))
    }),
    ("int(double) int", |call| int((call.double(0).abs() < i64::MAX as f64).then(|| call.double(0) as i64))),
    ("int(string) int", |call| call.text(0).parse().map(Value::Int).map_err(|_| unconvertible("int"))),
    ("int(timestamp) int", |call| Ok(Value::Int(call.timestamp(0).seconds))),
    ("int(duration) int", |call| Ok(Value::Int(call.duration(0)))),
    ("uint(int|uint) uint", |call| {
        uint(call.arguments[0].whole_number().and_then(|number| number.try_into().ok()))
    }),
    ("uint(double) uint", |call| {
        uint((0.0..u64::MAX as f64).contains(&call.double(0)).then(|| call.double(0) as u64))
    }),
    ("uint(string) uint", |call| match call.text(0).parse() {
        Ok(number) if !call.text(0).starts_with('+') => Ok(Value::Uint(number)),
        _ => Err(unconvertible("uint")),
    }),
    ("double(int|uint|double) double", |call| {
        as_double(&call.arguments[0]).map(Value::Double).ok_or(Fault::NoOverload)
    }),
    ("double(string) double", |call| match call.text(0).parse::<f64>() {
        // Go refuses a number that is too large, though it takes the word for infinity.
        Ok(number) if number.is_finite() || !call.text(0).contains(char::is_numeric) => {
            Ok(Value::Double(number))
        }
        _ => Err(unconvertible("double")),
    }),
    ("bytes(bytes) bytes", |call| Ok(call.arguments[0].clone())),
    ("bytes(string) bytes", |call| {
        call.meter.hold(call.text(0).len())?;
        Ok(Value::Bytes(call.text(0).as_bytes().into()))
    }),
    ("string(string) string", |call| Ok(call.arguments[0].clone())),
    ("string(bool|int|uint|double|bytes|duration|timestamp|ip|cidr) string", |call| {
        call.meter.spend(20)?;
        call.string(&to_text(&call.arguments[0])?)
    }),
];

fn unconvertible(to: &str) -> Fault {
    Fault::new(format!("type conversion error from 'string' to '{to}'"))
}

pub(in crate::cel) fn to_text(value: &Value<'_>) -> Result<String, Fault> {
    Ok(match value {
        Value::String(text) => text.to_string(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Uint(number) => number.to_string(),
        Value::Double(f64::INFINITY) => "+Inf".to_owned(),
        Value::Double(f64::NEG_INFINITY) => "-Inf".to_owned(),
        Value::Double(number) => format_g(*number),
        Value::Bytes(bytes) => {
            str::from_utf8(bytes).map_err(|_| Fault::new("invalid UTF-8 in bytes"))?.to_owned()
        }
        Value::Duration(nanos) => {
            format!("{}s", (nanos / time::SECOND) as f64 + (nanos % time::SECOND) as f64 / 1e9)
        }
        Value::Timestamp(time) => time::to_text(*time)?,
        Value::Ip(address) => address.to_string(),
        Value::Cidr(address, bits) => format!("{address}/{bits}"),
        _ => return Err(Fault::NoOverload),
    })
}
