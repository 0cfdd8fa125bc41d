//! Compact JSON to a tree of values and back, for the one object that a write changes.

#[cfg(feature = "patch")]
mod canonical;
#[cfg(feature = "patch")]
mod changes;
#[cfg(feature = "patch")]
mod identity;
#[cfg(feature = "patch")]
mod location;
#[cfg(feature = "patch")]
mod measure;

use std::borrow::Cow;
use std::sync::LazyLock;

use serde_json::{Map, Value};
#[cfg(feature = "patch")]
pub(crate) use {
    canonical::{all_elements, all_members, is_canonical},
    changes::{Change, changes, parses_as},
    identity::Identity,
    location::Location,
    measure::{depth, memory, size},
};

use super::compact::{Cursor, Kind, Str, write_float, write_integer, write_string};
use super::edit::close;
use crate::budget;
use crate::error::{Error, ErrorKind, Result};

/// Whatever walks a tree recurses, dropping included. This many levels fit a thread's 2 MiB in a debug build.
pub(crate) const MAX_DEPTH: usize = 256;

/// A write changes a copy of each tree that it reads.
const COPIES: usize = 2;

/// Reads as Go does into `any`: the last of repeated keys counts, and a number is an `i64` or an `f64`.
/// A whole number is always the former, so values that mean the same are `==`.
pub(crate) fn parse(json: &[u8]) -> Result<Value> {
    parse_noting_repeats(json).map(|(value, _)| value)
}

/// Also tells whether any key was repeated.
pub(crate) fn parse_noting_repeats(json: &[u8]) -> Result<(Value, bool)> {
    // The texts, in the tree and its copy and as the JSON and protobuf that they become.
    budget::hold(json.len() * 8)?;
    let mut reader = Reader::new(json);
    Ok((reader.read(MAX_DEPTH)?, reader.has_met_repeat))
}

/// A map takes a whole node of a B-tree for its first member.
fn memory_of_map(members: usize) -> usize {
    if members == 0 { 0 } else { 528 + 160 * members }
}

fn memory_of_array(elements: usize) -> usize {
    if elements == 0 { 0 } else { 128 + 64 * elements }
}

pub(crate) fn too_deep() -> Error {
    Error::new(ErrorKind::Limit, format!("over the nesting limit for writes of {MAX_DEPTH} levels"))
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    /// The same JSON, unless it is not UTF-8. Checking that once is much quicker than for each short string.
    utf8: &'a str,
    has_met_repeat: bool,
    /// While it compares, the address of the tree's member for each key of the open objects.
    #[cfg(feature = "patch")]
    matched: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn new(json: &'a [u8]) -> Self {
        let utf8 = simdutf8::basic::from_utf8(json).unwrap_or_default();
        Self {
            cursor: Cursor::new(json),
            utf8,
            has_met_repeat: false,
            #[cfg(feature = "patch")]
            matched: Vec::new(),
        }
    }

    #[inline(always)]
    fn text(&self, string: Str<'a>) -> Cow<'a, str> {
        let start = string.raw().as_ptr().addr().wrapping_sub(self.utf8.as_ptr().addr());
        match self.utf8.get(start..start.wrapping_add(string.raw().len())) {
            Some(text) if !string.has_escapes() => text.into(),
            _ => string.text(),
        }
    }

    fn read(&mut self, levels_left: usize) -> Result<Value> {
        Ok(match self.cursor.peek() {
            Kind::Object | Kind::Array if levels_left == 0 => return Err(too_deep()),
            Kind::Object => {
                let mut members = Map::new();
                self.cursor.enter();
                while let Some(key) = self.cursor.next_key() {
                    let value = self.read(levels_left - 1).map_err(|error| error.in_field(key.text()))?;
                    self.has_met_repeat |= members.insert(self.text(key).into_owned(), value).is_some();
                }
                budget::hold(COPIES * memory_of_map(members.len()))?;
                Value::Object(members)
            }
            Kind::Array => {
                let mut elements = Vec::new();
                self.cursor.enter();
                while self.cursor.next_element() {
                    let index = elements.len();
                    elements.push(self.read(levels_left - 1).map_err(|error| error.in_element(index))?);
                }
                budget::hold(COPIES * memory_of_array(elements.len()))?;
                Value::Array(elements)
            }
            Kind::String => {
                let string = self.cursor.string();
                Value::String(self.text(string).into_owned())
            }
            Kind::Number => number(self.cursor.value())?,
            Kind::Bool | Kind::Null => self.cursor.value().as_bool().map_or(Value::Null, Value::Bool),
        })
    }
}

fn number(text: super::compact::Value<'_>) -> Result<Value> {
    /// From here on, a float does not hold every integer.
    const EXACT: f64 = (1_u64 << 53) as f64;
    if let Some(integer) = text.as_i64() {
        return Ok(integer.into());
    }
    match text.as_f64() {
        Some(float) if float.fract() == 0.0 && float.abs() < EXACT => Ok((float as i64).into()),
        Some(float) if float.is_finite() => Ok(float.into()),
        _ => Err(Error::invalid("the number is out of range")),
    }
}

/// Appends the JSON that Go writes for maps, whose keys are sorted.
pub(crate) fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Bool(value) => out.extend_from_slice(if *value { b"true" } else { b"false" }),
        Value::Number(number) => match number.as_i64() {
            Some(integer) => write_integer(out, integer),
            None => write_float(out, number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => write_string(out, text.as_bytes()),
        Value::Array(elements) => {
            out.push(b'[');
            for element in elements {
                write(element, out);
                out.push(b',');
            }
            close(out, b']');
        }
        Value::Object(members) => {
            out.push(b'{');
            for (key, value) in sorted(members) {
                write_string(out, key.as_bytes());
                out.push(b':');
                write(value, out);
                out.push(b',');
            }
            close(out, b'}');
        }
    }
}

pub(crate) fn to_vec(value: &Value) -> Vec<u8> {
    let mut json = Vec::new();
    write(value, &mut json);
    json
}

#[cfg(feature = "patch")]
pub(crate) fn kind(value: &Value) -> Kind {
    match value {
        Value::Null => Kind::Null,
        Value::Bool(_) => Kind::Bool,
        Value::Number(_) => Kind::Number,
        Value::String(_) => Kind::String,
        Value::Array(_) => Kind::Array,
        Value::Object(_) => Kind::Object,
    }
}

/// Another crate may have switched serde_json to the order of insertion.
pub(crate) fn sorted(members: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    static MAPS_SORT: LazyLock<bool> =
        LazyLock::new(|| Map::from_iter(["b", "a"].map(|key| (key.into(), Value::Null))).keys().is_sorted());
    let in_order = if *MAPS_SORT || members.keys().is_sorted() { members.len() } else { 0 };
    let mut others = if in_order == 0 { Vec::from_iter(members) } else { Vec::new() };
    others.sort_unstable_by_key(|&(key, _)| key);
    members.iter().take(in_order).chain(others)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_trip_gives_gos_bytes() {
        let json = br#"{"b":[1.0,1e2,0.5,1e21,9007199254740993,18446744073709551615],"a":1,"a":"<\ud83d"}"#;
        let expected =
            "{\"a\":\"\\u003c\u{fffd}\",\"b\":[1,100,0.5,1e+21,9007199254740993,18446744073709552000]}";
        assert_eq!(String::from_utf8(to_vec(&parse(json).unwrap())).unwrap(), expected);
    }

    #[test]
    fn names_what_a_tree_cannot_hold() {
        let nested = |depth| ["[".repeat(depth), "]".repeat(depth)].concat();
        assert!(parse(nested(MAX_DEPTH).as_bytes()).is_ok());
        assert_eq!(parse(nested(MAX_DEPTH + 1).as_bytes()).unwrap_err().kind(), ErrorKind::Limit);
        assert_eq!(parse(br#"{"a":[0,1e999]}"#).unwrap_err().path().unwrap(), "a[1]");
    }
}
