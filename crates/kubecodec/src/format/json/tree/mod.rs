//! Compact JSON to a tree of values and back, for the one object that a write changes.

#[cfg(feature = "patch")]
mod canonical;
#[cfg(feature = "patch")]
mod identity;
#[cfg(feature = "patch")]
mod location;
#[cfg(feature = "patch")]
mod measure;

use serde_json::{Map, Value};
#[cfg(feature = "patch")]
pub(crate) use {
    canonical::{all_elements, all_members, is_canonical},
    identity::Identity,
    location::Location,
    measure::{depth, memory, size},
};

use super::compact::{Cursor, Kind, write_float, write_integer, write_string};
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
    // The texts, in the tree and its copy and as the JSON and protobuf that they become.
    budget::hold(json.len() * 8)?;
    read(&mut Cursor::new(json), MAX_DEPTH)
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

fn read(cursor: &mut Cursor<'_>, levels_left: usize) -> Result<Value> {
    Ok(match cursor.peek() {
        Kind::Object | Kind::Array if levels_left == 0 => return Err(too_deep()),
        Kind::Object => {
            let mut members = Map::new();
            cursor.enter();
            while let Some(key) = cursor.next_key() {
                let value = read(cursor, levels_left - 1).map_err(|error| error.in_field(key.text()))?;
                members.insert(key.text().into_owned(), value);
            }
            budget::hold(COPIES * memory_of_map(members.len()))?;
            Value::Object(members)
        }
        Kind::Array => {
            let mut elements = Vec::new();
            cursor.enter();
            while cursor.next_element() {
                let index = elements.len();
                elements.push(read(cursor, levels_left - 1).map_err(|error| error.in_element(index))?);
            }
            budget::hold(COPIES * memory_of_array(elements.len()))?;
            Value::Array(elements)
        }
        Kind::String => Value::String(cursor.string().text().into_owned()),
        Kind::Number => number(cursor.value())?,
        Kind::Bool | Kind::Null => cursor.value().as_bool().map_or(Value::Null, Value::Bool),
    })
}

/// Whether [`parse`] would give `value`, found without building a tree. `json` must not repeat a key.
#[cfg(feature = "patch")]
pub(crate) fn parses_as(json: &[u8], value: &Value) -> bool {
    matches(&mut Cursor::new(json), value, MAX_DEPTH)
}

#[cfg(feature = "patch")]
fn matches(cursor: &mut Cursor<'_>, value: &Value, levels_left: usize) -> bool {
    match (cursor.peek(), value) {
        (Kind::Object, Value::Object(members)) if levels_left > 0 => {
            cursor.enter();
            let all_match = (0..members.len()).all(|_| {
                let member = cursor.next_key().and_then(|key| members.get(&*key.text()));
                member.is_some_and(|member| matches(cursor, member, levels_left - 1))
            });
            all_match && cursor.next_key().is_none()
        }
        (Kind::Array, Value::Array(elements)) if levels_left > 0 => {
            cursor.enter();
            elements.iter().all(|element| cursor.next_element() && matches(cursor, element, levels_left - 1))
                && !cursor.next_element()
        }
        (Kind::String, Value::String(text)) => *cursor.string().bytes() == *text.as_bytes(),
        (Kind::Object | Kind::Array | Kind::String, _) => false,
        _ => read(cursor, 0).is_ok_and(|scalar| scalar == *value),
    }
}

fn number(text: super::compact::Value<'_>) -> Result<Value> {
    /// From here on, a float does not hold every integer.
    const EXACT: f64 = (1_u64 << 53) as f64;
    match (text.as_i64(), text.as_f64()) {
        (Some(integer), _) => Ok(integer.into()),
        (None, Some(float)) if float.fract() == 0.0 && float.abs() < EXACT => Ok((float as i64).into()),
        (None, Some(float)) if float.is_finite() => Ok(float.into()),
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
    let in_order = if members.keys().is_sorted() { members.len() } else { 0 };
    let mut others = if in_order == 0 { Vec::from_iter(members) } else { Vec::new() };
    others.sort_unstable_by_key(|&(key, _)| key);
    members.iter().take(in_order).chain(others)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(feature = "patch")]
    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(1000))]

        #[test]
        fn comparing_in_place_is_as_parsing_and_comparing(
            value in crate::testing::any_json(),
            (place, byte) in (proptest::prelude::any::<proptest::sample::Index>(), b'0'..=b'z'),
        ) {
            let (mut json, mut compact) = (to_vec(&value), Vec::new());
            let value = parse(&json).unwrap();
            assert!(parses_as(&json, &value));
            for longer in [serde_json::json!([value, 1]), serde_json::json!({"a": value, "b": 1})] {
                let shorter = [serde_json::json!([value]), serde_json::json!({"a": value})];
                assert!(shorter.iter().all(|shorter| {
                    !parses_as(&to_vec(shorter), &longer) && !parses_as(&to_vec(&longer), shorter)
                }));
            }
            *place.get_mut(&mut json) = byte;
            if crate::format::json::compact(&json, &crate::limits::Limits::new(), &mut compact).is_ok() {
                assert_eq!(parses_as(&compact, &value), parse(&compact).is_ok_and(|other| other == value));
            }
        }
    }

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
