//! One protobuf value that is no message, as JSON.

use base64::Engine;
use kubecodec_schema::ValueType;

use super::routes::Wire::{Delimited, Varint};
use super::scan::{Item, Source};
use crate::error::{Error, Result};
use crate::format::go::time::{self, Instant, Precision};
use crate::format::go::{duration, quantity};
use crate::format::json::compact::{write_float, write_integer, write_string};
use crate::format::json::simd::find_escapable;
use crate::format::transcode::snippet::{WINDOW, append_window};
use crate::limits::Limits;

/// The JSON of a plain field that protobuf lacks.
pub(super) fn zero(value_type: ValueType) -> &'static [u8] {
    match value_type {
        ValueType::Bool => b"false",
        ValueType::Int32 | ValueType::Int64 | ValueType::Double | ValueType::IntOrString => b"0",
        ValueType::String => br#""""#,
        ValueType::Duration => br#""0s""#,
        ValueType::Quantity => br#""0""#,
        _ => b"null",
    }
}

/// Whether `omitempty` leaves out the value that was written as `json`.
#[inline]
pub(super) fn is_empty(json: &[u8]) -> bool {
    json.len() <= 5 && matches!(json, b"false" | b"0" | b"-0" | br#""""# | b"null")
}

/// Writes the value that came in `parts`: the last of them, or their merger if it is a message in protobuf.
/// `limits` gives the levels that are left for embedded JSON.
pub(super) fn write(
    out: &mut Vec<u8>,
    source: &mut Source<'_>,
    value_type: ValueType,
    parts: &[Item],
    limits: impl FnOnce() -> Limits,
) -> Result<()> {
    let (input, last) = (source.input, parts[parts.len() - 1]);
    match value_type {
        ValueType::Bool => out.extend_from_slice(if last.value == 0 { b"false" } else { b"true" }),
        ValueType::Int32 => write_integer(out, last.value as i32),
        ValueType::Int64 => write_integer(out, last.value as i64),
        ValueType::Double => write_double(out, last)?,
        ValueType::Bytes => quoted(out, |out| write_base64(out, &input[last.range()]))?,
        ValueType::Time => write_time(out, source, last, Precision::Seconds)?,
        ValueType::MicroTime => write_time(out, source, last, Precision::Microseconds)?,
        ValueType::Duration => {
            let [nanos] = source.read_small(parts, [Varint])?;
            quoted(out, |out| duration::write(out, nanos.unwrap_or_default().value as i64));
        }
        ValueType::Quantity => match source.read_small(parts, [Delimited])? {
            [Some(text)] => quoted(out, |out| quantity::write_canonical(out, &input[text.range()]))
                .ok_or_else(|| {
                    Error::invalid("expected a quantity such as 500m or 1Gi").at_byte(text.range().start)
                })?,
            [None] => out.extend_from_slice(zero(value_type)),
        },
        ValueType::IntOrString => write_int_or_string(out, source, parts)?,
        ValueType::Json => {
            let [json] = source.read_small(parts, [Delimited])?;
            write_json(out, input, json.unwrap_or_default(), &limits())?;
        }
        ValueType::TypedJson => {
            let [_type_fields, json, _encoding, _content_type] = source.read_small(parts, [Delimited; 4])?;
            write_json(out, input, json.unwrap_or_default(), &limits())?;
        }
        _ => write_text(out, input, last)?,
    }
    Ok(())
}

#[inline]
fn quoted<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    out.push(b'"');
    let result = write(out);
    out.push(b'"');
    result
}

#[inline(always)]
pub(super) fn write_text(out: &mut Vec<u8>, input: &[u8], item: Item) -> Result<()> {
    out.push(b'"');
    finish_text(out, input, item)
}

/// Writes a string whose opening quote is already there.
#[inline(always)]
pub(super) fn finish_text(out: &mut Vec<u8>, input: &[u8], item: Item) -> Result<()> {
    let (start, length) = (item.range().start, item.value as usize);
    match input[start..].first_chunk::<WINDOW>() {
        Some(window) if length <= WINDOW && find_escapable(window) >= length => {
            append_window(out, window, length)
        }
        _ => return finish_any_text(out, &input[item.range()], start),
    }
    out.push(b'"');
    Ok(())
}

fn finish_any_text(out: &mut Vec<u8>, text: &[u8], offset: usize) -> Result<()> {
    if find_escapable(text) == text.len() {
        out.extend_from_slice(text);
        out.push(b'"');
        return Ok(());
    }
    simdutf8::compat::from_utf8(text).map_err(|error| {
        Error::syntax("invalid UTF-8 in a protobuf string").at_byte(offset + error.valid_up_to())
    })?;
    out.pop();
    write_string(out, text);
    Ok(())
}

fn write_double(out: &mut Vec<u8>, item: Item) -> Result<()> {
    let value = f64::from_bits(item.value);
    if !value.is_finite() {
        return Err(
            Error::invalid(format!("JSON has no {value}")).at_byte(item.end as usize - size_of::<f64>())
        );
    }
    write_float(out, value);
    Ok(())
}

fn write_base64(out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
    let start = out.len();
    out.resize(start + bytes.len().div_ceil(3) * 4, 0);
    let written = base64::engine::general_purpose::STANDARD.encode_slice(bytes, &mut out[start..]);
    written.map(drop).map_err(|error| Error::invalid(error.to_string()))
}

/// Unlike other messages, a later time replaces an earlier one.
fn write_time(out: &mut Vec<u8>, source: &mut Source<'_>, item: Item, precision: Precision) -> Result<()> {
    let [seconds, nanos] =
        source.read_small(&[item], [Varint; 2])?.map(|found| found.unwrap_or_default().value);
    let nanos = if precision == Precision::Seconds { 0 } else { nanos as i32 };
    let instant = Instant::with_micros(seconds as i64, nanos);
    if item.value == 0 || instant == Instant::ZERO {
        out.extend_from_slice(b"null");
    } else {
        quoted(out, |out| time::write(out, instant, precision));
    }
    Ok(())
}

fn write_int_or_string(out: &mut Vec<u8>, source: &mut Source<'_>, parts: &[Item]) -> Result<()> {
    let [choice, int, string] =
        source.read_small(parts, [Varint, Varint, Delimited])?.map(Option::unwrap_or_default);
    match choice.value {
        0 => write_integer(out, int.value as i32),
        1 => write_text(out, source.input, string)?,
        other => {
            let cause = format!("expected type 0 (an integer) or 1 (a string), found {other}");
            return Err(Error::invalid(cause).at_byte(parts[0].range().start));
        }
    }
    Ok(())
}

fn write_json(out: &mut Vec<u8>, input: &[u8], item: Item, limits: &Limits) -> Result<()> {
    let text = if item.value == 0 { b"null" } else { &input[item.range()] };
    crate::format::json::embed(text, limits, out).map_err(|error| error.shifted(item.range().start))
}
