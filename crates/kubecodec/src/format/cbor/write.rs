//! Compact JSON to CBOR.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecodec_schema::{MessageId, Schema, ValueType};

use super::SELF_DESCRIBE;
use super::shape::{Shape, Shapes};
use crate::error::{Error, Result};
use crate::format::json::compact;
use crate::format::json::reorder::{KeyOrder, Kind, Node, Span, Tape};
use crate::limits::Limits;

/// Appends `json` as one item, without the self-describe tag.
///
/// With a `shape`, fields that are `[]byte` or `float64` in Go are written as such.
pub(crate) fn write(
    json: &[u8],
    shape: Option<(&Schema, MessageId)>,
    limits: &Limits,
    out: &mut Vec<u8>,
) -> Result<()> {
    let tape = Tape::parse::<ShortestFirst>(json, limits)?;
    let shapes = shape.map(|(schema, message)| (Shapes::new(schema), message));
    let root = shapes.as_ref().map_or(Shape::Any, |(shapes, message)| shapes.root(*message));
    Writer { tape: &tape, shapes: shapes.map(|(shapes, _)| shapes), out, gap: 0 }.write(root)
}

/// The item `json` before and after the `count` elements of its member `key`, without the self-describe
/// tag. The member's value in `json` is ignored.
pub(crate) fn write_around(
    json: &[u8],
    key: &str,
    count: usize,
    limits: &Limits,
) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut tape = Tape::parse::<ShortestFirst>(json, limits)?;
    tape.open_gap(key)?;
    let mut head = Vec::new();
    let mut writer = Writer { tape: &tape, shapes: None, out: &mut head, gap: 0 };
    writer.write(Shape::Any)?;
    let gap = writer.gap;
    let tail = head.split_off(gap);
    write_head(Major::Array, count as u64, &mut head);
    Ok((head, tail))
}

/// Appends a watch event from its own tag up to the tag of its object.
pub(crate) fn write_event_head(event_type: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(&SELF_DESCRIBE);
    write_head(Major::Map, 2, out);
    for text in ["type", event_type, "object"] {
        write_bytes(text.as_bytes(), out);
    }
}

/// The order of the encoded keys, whose first bytes are their length.
struct ShortestFirst;

impl KeyOrder for ShortestFirst {
    fn less(a: &[u8], b: &[u8]) -> bool {
        (a.len(), a) < (b.len(), b)
    }

    #[inline]
    fn surely_less(a: &[u8], b: &[u8]) -> Option<bool> {
        if a.len() != b.len() {
            return Some(a.len() < b.len());
        }
        a.iter().zip(b).find(|(x, y)| x != y).map(|(x, y)| x < y)
    }

    #[inline]
    fn rank(_: [u8; 4], len: usize) -> u32 {
        len.try_into().unwrap_or(0)
    }
}

#[derive(Clone, Copy)]
enum Major {
    Unsigned = 0,
    Negative = 1,
    Bytes = 2,
    Array = 4,
    Map = 5,
    Tag = 6,
    Simple = 7,
}

struct Writer<'a> {
    tape: &'a Tape,
    shapes: Option<Shapes<'a>>,
    out: &'a mut Vec<u8>,
    gap: usize,
}

/// An open collection.
struct Level<'a> {
    next: Option<&'a Node>,
    kind: Kind,
    shape: Shape,
}

impl Writer<'_> {
    fn write(&mut self, mut shape: Shape) -> Result<()> {
        let tape = self.tape;
        let mut node = tape.root();
        let mut open = Vec::with_capacity(16);
        loop {
            self.value(node, shape)?;
            if matches!(node.kind, Kind::Array | Kind::Map) {
                open.push(Level { next: tape.first(node), kind: node.kind, shape });
            }
            while open.pop_if(|level| level.next.is_none()).is_some() {}
            let Some(level @ &mut Level { next: Some(next), .. }) = open.last_mut() else { return Ok(()) };
            node = next;
            level.next = tape.next(node);
            if level.kind == Kind::Map {
                self.string(node.key);
            }
            shape = match &self.shapes {
                Some(shapes) if level.shape != Shape::Any => {
                    shapes.child(level.shape, level.kind, tape.bytes(node.key))
                }
                _ => Shape::Any,
            };
        }
    }

    /// Writes a scalar, or the head of a collection.
    #[inline]
    fn value(&mut self, node: &Node, shape: Shape) -> Result<()> {
        match node.kind {
            Kind::Array => write_head(Major::Array, node.value.len() as u64, self.out),
            Kind::Map => write_head(Major::Map, node.value.len() as u64, self.out),
            Kind::Word if shape == Shape::One(ValueType::Bytes) => self.base64(node.value),
            Kind::Word | Kind::Text => self.string(node.value),
            Kind::Number => write_number(self.tape.bytes(node.value), shape, self.out)?,
            Kind::Literal => {
                let simple = match self.tape.bytes(node.value) {
                    b"false" => 20,
                    b"true" => 21,
                    _ => 22,
                };
                write_head(Major::Simple, simple, self.out);
            }
            Kind::Gap => self.gap = self.out.len(),
        }
        Ok(())
    }

    #[inline]
    fn string(&mut self, text: Span) {
        write_head(Major::Bytes, text.len() as u64, self.out);
        self.tape.copy(text, self.out);
    }

    /// Text that is not canonical base64 stays a string, so it reaches the reader as it would in JSON.
    fn base64(&mut self, text: Span) {
        let encoded = self.tape.bytes(text);
        let padding = encoded.iter().rev().take_while(|&&byte| byte == b'=').count();
        let start = self.out.len();
        write_head(Major::Tag, minicbor::data::IanaTag::ToBase64.tag().as_u64(), self.out);
        write_head(Major::Bytes, (encoded.len() / 4 * 3).saturating_sub(padding) as u64, self.out);
        if STANDARD.decode_vec(encoded, self.out).is_err() {
            self.out.truncate(start);
            self.string(text);
        }
    }
}

fn write_number(json: &[u8], shape: Shape, out: &mut Vec<u8>) -> Result<()> {
    let text = str::from_utf8(json).unwrap_or_default();
    let may_be_integer = shape != Shape::One(ValueType::Double) && text != "-0";
    match text.parse::<i64>() {
        Ok(value @ 0..) if may_be_integer => write_head(Major::Unsigned, value.cast_unsigned(), out),
        Ok(value) if may_be_integer => write_head(Major::Negative, !value.cast_unsigned(), out),
        _ => {
            let float = text.parse().ok().filter(|float: &f64| float.is_finite());
            let float = float.ok_or_else(|| Error::invalid("a number is too large for a 64-bit float"))?;
            match text.parse::<u64>() {
                // Beyond `i64` Go has only floats. Digits that no float prints as would be lost in one.
                Ok(value) if may_be_integer && !prints_as(float, json) => {
                    write_head(Major::Unsigned, value, out)
                }
                _ => write_float(float, out),
            }
        }
    }
    Ok(())
}

fn prints_as(float: f64, json: &[u8]) -> bool {
    let mut printed = Vec::new();
    compact::write_float(&mut printed, float);
    printed == json
}

/// Takes the narrowest width that is exact.
fn write_float(value: f64, out: &mut Vec<u8>) {
    let single = value as f32;
    let mut encoder = minicbor::Encoder::new(out);
    // Writing to a `Vec` cannot fail.
    let _ = if fits_half(value) {
        encoder.f16(single)
    } else if f64::from(single) == value {
        encoder.f32(single)
    } else {
        encoder.f64(value)
    };
}

/// A half is a multiple of 2^-24 with 11 significant bits, up to 65504.
fn fits_half(value: f64) -> bool {
    value.abs() <= 65504.0
        && (value * f64::from(1 << 24)).fract() == 0.0
        && value.to_bits().trailing_zeros() >= 52 - 10
}

fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write_head(Major::Bytes, bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

#[inline]
fn write_head(major: Major, argument: u64, out: &mut Vec<u8>) {
    let major = (major as u8) << 5;
    let size_log = match argument {
        0..24 => return out.push(major | argument as u8),
        24..=0xff => 0,
        0x100..=0xffff => 1,
        0x1_0000..=0xffff_ffff => 2,
        _ => 3,
    };
    out.push(major | (24 + size_log));
    out.extend_from_slice(&argument.to_be_bytes()[8 - (1 << size_log)..]);
}
