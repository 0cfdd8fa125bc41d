//! `format` of strings, as version 2 of cel-go's extension has it: numbers are printed for American readers.

use super::conversions::to_text;
use crate::cel::call::{Call, Declaration};
use crate::cel::meter::{Fault, Meter};
use crate::cel::value::{Outcome, Value};
use crate::format::go::quote::Quoted;

pub(super) const FUNCTIONS: &[Declaration] = &[(".format(string, list) string", format)];

fn format<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let mut rest = call.scan(0)?;
    let mut arguments = call.list(1).iter(call.meter);
    let mut out = String::new();
    while let Some((before, clause)) = rest.split_once('%') {
        out.push_str(before);
        if let Some(after) = clause.strip_prefix('%') {
            out.push('%');
            rest = after;
            continue;
        }
        let (precision, clause) = split_precision(clause)?;
        let mut characters = clause.chars();
        let verb = characters.next().ok_or(Fault::new("unexpected end of the format"))?;
        let argument = arguments.next().ok_or(Fault::new("the format has too few arguments"))??;
        call.meter.spend(50)?;
        let text = apply(verb, precision, &argument, call.meter)?;
        call.meter.hold(text.len())?;
        out.push_str(&text);
        rest = characters.as_str();
    }
    call.string(&(out + rest))
}

fn split_precision(clause: &str) -> Result<(usize, &str), Fault> {
    let Some(digits) = clause.strip_prefix('.') else { return Ok((6, clause)) };
    let rest = digits.trim_start_matches(|next: char| next.is_ascii_digit());
    let precision = digits[..digits.len() - rest.len()].parse::<u8>();
    Ok((precision.map_err(|_| Fault::new("invalid precision in the format"))?.into(), rest))
}

fn apply(verb: char, precision: usize, value: &Value<'_>, meter: &Meter) -> Result<String, Fault> {
    let hex = |bytes: &[u8]| {
        meter.spend(bytes.len() * 5)?;
        Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    };
    let integer = value.whole_number().filter(|_| !matches!(value, Value::Double(_)));
    let sign = if integer < Some(0) { "-" } else { "" };
    match (verb, value, integer.map(i128::unsigned_abs)) {
        ('s', Value::List(_) | Value::Map(_) | Value::Null | Value::Type(_), _) => literal(value, meter),
        ('s', ..) => to_text(value),
        ('d', _, Some(number)) => Ok(format!("{sign}{number}")),
        ('b', _, Some(number)) => Ok(format!("{sign}{number:b}")),
        ('o', _, Some(number)) => Ok(format!("{sign}{number:o}")),
        ('x', _, Some(number)) => Ok(format!("{sign}{number:x}")),
        ('b', Value::Bool(flag), _) => Ok(u8::from(*flag).to_string()),
        ('x', Value::String(text), _) => hex(text.as_bytes()),
        ('x', Value::Bytes(bytes), _) => hex(bytes),
        ('X', ..) => Ok(apply('x', precision, value, meter)?.to_ascii_uppercase()),
        ('f' | 'e', Value::Double(number), _) => Ok(double(verb, precision, *number)),
        ('f' | 'e', Value::String(word), _) if matches!(&**word, "NaN" | "Infinity" | "-Infinity") => {
            Ok(double(verb, precision, word.parse().unwrap_or(f64::NAN)))
        }
        _ => Err(Fault::new(format!("%{verb} cannot format {}", value.kind().name()))),
    }
}

fn double(verb: char, precision: usize, number: f64) -> String {
    let sign = if number < 0.0 { "-" } else { "" };
    let magnitude = number.abs();
    if !number.is_finite() {
        return if number.is_nan() { "NaN".to_owned() } else { format!("{sign}∞") };
    }
    if verb == 'e' {
        // Upstream passes the precision on as a width.
        let plain = format!("{magnitude:.6e}");
        let (digits, power) = plain.split_once('e').unwrap_or_default();
        let minus = if power.starts_with('-') { "⁻" } else { "" };
        let raise = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10)? as usize);
        let power: String =
            format!("{:0>2}", power.trim_start_matches('-')).chars().filter_map(raise).collect();
        return format!("{:>precision$}", format!("{sign}{digits}×10{minus}{power}"));
    }
    let mut text = format!("{magnitude:.precision$}");
    let whole_digits = text.find('.').unwrap_or(text.len());
    for position in (1..whole_digits).rev().skip(2).step_by(3) {
        text.insert(position, ',');
    }
    format!("{sign}{text}")
}

/// How a value is spelled inside a list or a map.
fn literal(value: &Value<'_>, meter: &Meter) -> Result<String, Fault> {
    let mut parts = Vec::new();
    let text = match value {
        Value::List(list) => {
            for element in list.iter(meter) {
                parts.push(literal(&element?, meter)?);
            }
            format!("[{}]", parts.join(", "))
        }
        Value::Map(map) => {
            for key in map.keys() {
                let value = map.member(&key, meter)?.unwrap_or(Value::Null);
                parts.push([scalar_literal(&key)?, literal(&value, meter)?].join(":"));
            }
            parts.sort();
            format!("{{{}}}", parts.join(", "))
        }
        _ => scalar_literal(value)?,
    };
    meter.hold(64 + text.len())?;
    meter.spend(text.len() / 2)?;
    Ok(text)
}

fn scalar_literal(value: &Value<'_>) -> Result<String, Fault> {
    Ok(match value {
        Value::Null => "null".to_owned(),
        Value::Type(kind) => kind.name().to_owned(),
        Value::String(text) => Quoted(text).to_string(),
        Value::Bytes(bytes) => format!("b{}", Quoted(&String::from_utf8_lossy(bytes))),
        Value::Double(number) if number.is_finite() => format!("{number:.6}"),
        Value::Double(_) => format!("\"{}\"", to_text(value)?),
        Value::Timestamp(_) => format!("timestamp(\"{}\")", to_text(value)?),
        Value::Duration(_) => format!("duration(\"{}\")", to_text(value)?),
        _ => to_text(value)?,
    })
}
