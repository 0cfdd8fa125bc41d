//! One JSON value that is no message, as a protobuf field.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use kubecodec_schema::ValueType;

use super::body::{close_field, open_field, write_short_header};
use crate::error::{Error, Result};
use crate::format::go::time::{self, Instant, Precision};
use crate::format::go::{digits_value, duration, quantity, split_sign};
use crate::format::json::compact::{Cursor, Kind, Str};
use crate::format::protobuf::wire::{write_bytes_field, write_header, write_varint, write_varint_field};
use crate::format::transcode::snippet::append;

const FIXED64: u64 = 1;

/// Go ignores the unused bits of the last character.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// Consumes the value at the cursor. `null` gives the zero value.
pub(super) fn write(
    out: &mut Vec<u8>,
    number: u32,
    value_type: ValueType,
    cursor: &mut Cursor<'_>,
) -> Result<()> {
    match (value_type, cursor.peek()) {
        (ValueType::String, Kind::String) => write_text(out, number, cursor.string()),
        (ValueType::Bool, Kind::Bool) => {
            let value = cursor.eat(b"true") || !cursor.eat(b"false");
            write_varint_field(out, number, value.into());
        }
        (ValueType::Int32, Kind::Number) => write_varint_field(out, number, int32(cursor)?),
        (ValueType::Int64, Kind::Number) => {
            let value = integer(cursor).ok_or_else(|| expected("a 64-bit integer"))?;
            write_varint_field(out, number, value as u64);
        }
        (ValueType::Double, Kind::Number) => {
            let value = cursor.value().as_f64().filter(|value| value.is_finite());
            write_double(out, number, value.ok_or_else(|| expected("a number that fits a 64-bit float"))?);
        }
        (ValueType::Duration, Kind::Null) => return Err(Kind::Null.instead_of("a duration")),
        (_, Kind::Null) => {
            cursor.value();
            write_zero(out, number, value_type);
        }
        _ => {
            let content = open_field(out, number);
            write_content(out, value_type, cursor)?;
            close_field(out, content, 0);
        }
    }
    Ok(())
}

fn write_content(out: &mut Vec<u8>, value_type: ValueType, cursor: &mut Cursor<'_>) -> Result<()> {
    match (value_type, cursor.peek()) {
        (ValueType::Time, Kind::String) => write_time(out, cursor.string(), Precision::Seconds)?,
        (ValueType::MicroTime, Kind::String) => write_time(out, cursor.string(), Precision::Microseconds)?,
        (ValueType::Quantity, Kind::String) => write_quantity(out, cursor.string().raw())?,
        (ValueType::Quantity, Kind::Number) => write_quantity(out, cursor.value().bytes())?,
        (ValueType::Duration, Kind::String) => {
            let nanos = duration::parse(&cursor.string().bytes());
            write_varint_field(out, 1, nanos.ok_or_else(|| expected("a duration such as 1h30m"))? as u64);
        }
        (ValueType::IntOrString, Kind::Number) => {
            write_varint_field(out, 1, 0);
            write_varint_field(out, 2, int32(cursor)?);
            write_header(out, 3, 0);
        }
        (ValueType::IntOrString, Kind::String) => {
            write_varint_field(out, 1, 1);
            write_varint_field(out, 2, 0);
            write_text(out, 3, cursor.string());
        }
        (ValueType::Bytes, Kind::String) => write_base64(out, cursor.string())?,
        (ValueType::Bytes, Kind::Array) => write_byte_array(out, cursor)?,
        (ValueType::Json, _) => write_bytes_field(out, 1, cursor.value().bytes()),
        (ValueType::TypedJson, _) => write_typed_json(out, Some(cursor.value().bytes())),
        (_, found) => return Err(found.instead_of(described(value_type))),
    }
    Ok(())
}

pub(super) fn write_zero(out: &mut Vec<u8>, number: u32, value_type: ValueType) {
    match value_type {
        ValueType::Bool | ValueType::Int32 | ValueType::Int64 => write_varint_field(out, number, 0),
        ValueType::Double => write_double(out, number, 0.0),
        ValueType::Duration => write_bytes_field(out, number, b"\x08\x00"),
        ValueType::Quantity => write_bytes_field(out, number, b"\x0a\x010"),
        ValueType::IntOrString => write_bytes_field(out, number, b"\x08\x00\x10\x00\x1a\x00"),
        ValueType::TypedJson => {
            let content = open_field(out, number);
            write_typed_json(out, None);
            close_field(out, content, 0);
        }
        _ => write_header(out, number, 0),
    }
}

/// Consumes the string at the cursor, which reads `json`.
#[inline(always)]
pub(super) fn copy_string(out: &mut Vec<u8>, number: u32, cursor: &mut Cursor<'_>, json: &[u8]) {
    let start = cursor.position() + 1;
    let text = cursor.string();
    match text.raw().len() {
        length @ ..0x80 if !text.has_escapes() => {
            write_short_header(out, number, length as u8);
            append(out, &json[start..], length);
        }
        _ => write_text(out, number, text),
    }
}

fn write_text(out: &mut Vec<u8>, number: u32, text: Str<'_>) {
    if text.has_escapes() {
        let content = open_field(out, number);
        text.unescape_into(out);
        close_field(out, content, 0);
    } else {
        write_bytes_field(out, number, text.raw());
    }
}

fn write_double(out: &mut Vec<u8>, number: u32, value: f64) {
    write_varint(out, u64::from(number) << 3 | FIXED64);
    out.extend_from_slice(&value.to_le_bytes());
}

/// Go takes no fraction or exponent here, not even `1.0`.
#[inline]
fn integer(cursor: &mut Cursor<'_>) -> Option<i64> {
    let (negative, digits) = split_sign(cursor.value().bytes());
    let magnitude = digits.iter().all(u8::is_ascii_digit).then(|| digits_value(digits))??;
    if negative { 0_i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
}

/// Protobuf extends the sign to 64 bits.
fn int32(cursor: &mut Cursor<'_>) -> Result<u64> {
    let value = integer(cursor).filter(|&value| i32::try_from(value).is_ok());
    value.map(|value| value as u64).ok_or_else(|| expected("a 32-bit integer"))
}

fn write_time(out: &mut Vec<u8>, text: Str<'_>, precision: Precision) -> Result<()> {
    let instant = time::parse(&text.bytes(), precision).ok_or_else(|| match precision {
        Precision::Seconds => expected("a time such as 2026-01-02T03:04:05Z"),
        Precision::Microseconds => expected("a time with six decimals, such as 2026-01-02T03:04:05.000000Z"),
    })?;
    if instant != Instant::ZERO {
        write_varint_field(out, 1, instant.seconds as u64);
        write_varint_field(out, 2, if precision == Precision::Seconds { 0 } else { instant.nanos.into() });
    }
    Ok(())
}

/// Go trims white space, but does not undo escapes.
fn write_quantity(out: &mut Vec<u8>, text: &[u8]) -> Result<()> {
    let content = open_field(out, 1);
    quantity::write_canonical(out, text)
        .or_else(|| quantity::write_canonical(out, str::from_utf8(text).ok()?.trim().as_bytes()))
        .ok_or_else(|| expected("a quantity such as 500m or 1Gi"))?;
    close_field(out, content, 0);
    Ok(())
}

fn write_base64(out: &mut Vec<u8>, text: Str<'_>) -> Result<()> {
    let mut encoded = text.bytes();
    if text.has_escapes() {
        encoded.to_mut().retain(|byte| !matches!(byte, b'\r' | b'\n'));
    }
    BASE64.decode_vec(encoded, out).map_err(|_| expected("padded base64"))
}

/// To Go, `[]byte` is also a slice like any other.
fn write_byte_array(out: &mut Vec<u8>, cursor: &mut Cursor<'_>) -> Result<()> {
    for (index, element) in cursor.value().elements().enumerate() {
        let value = if element.kind() == Kind::Null { Some(0) } else { element.as_i64() };
        let byte = value.and_then(|value| u8::try_from(value).ok());
        out.push(byte.ok_or_else(|| expected("an integer from 0 to 255").in_element(index))?);
    }
    Ok(())
}

/// `runtime.Unknown`: empty type fields, the text, no encoding, and the content type.
fn write_typed_json(out: &mut Vec<u8>, json: Option<&[u8]>) {
    write_bytes_field(out, 1, b"\x0a\x00\x12\x00");
    if let Some(json) = json {
        write_bytes_field(out, 2, json);
    }
    write_header(out, 3, 0);
    write_bytes_field(out, 4, if json.is_some() { b"application/json" } else { b"" });
}

fn described(value_type: ValueType) -> &'static str {
    match value_type {
        ValueType::Bool => "a boolean",
        ValueType::Int32 | ValueType::Int64 => "an integer",
        ValueType::Double => "a number",
        ValueType::Bytes => "a base64 string",
        ValueType::Time | ValueType::MicroTime => "a time",
        ValueType::Duration => "a duration",
        ValueType::Quantity => "a quantity",
        ValueType::IntOrString => "an integer or a string",
        _ => "a string",
    }
}

#[cold]
fn expected(what: &str) -> Error {
    Error::invalid(format!("expected {what}"))
}
