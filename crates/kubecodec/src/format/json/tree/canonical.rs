//! Whether compact JSON is already what a tree of it would be written as.

use std::borrow::Cow;

use super::{number, to_vec};
use crate::format::json::compact::{Cursor, Kind, Str, Value, write_string};
use crate::format::json::simd::find_escapable;

/// Consumes the value at the cursor if it is so, and nests no deeper than `levels_left`.
pub(crate) fn is_canonical(cursor: &mut Cursor<'_>, levels_left: usize) -> bool {
    match cursor.peek() {
        Kind::Object | Kind::Array if levels_left == 0 => false,
        Kind::Object => all_members(cursor, |_, cursor| is_canonical(cursor, levels_left - 1)),
        Kind::Array => all_elements(cursor, |cursor| is_canonical(cursor, levels_left - 1)),
        Kind::String => has_gos_escapes(cursor.string()),
        Kind::Number => match cursor.value().bytes() {
            [b'0'] => true,
            [b'1'..=b'9', rest @ ..] if rest.len() < 18 && rest.iter().all(u8::is_ascii_digit) => true,
            text => number(Value::new(text)).is_ok_and(|number| to_vec(&number) == text),
        },
        Kind::Bool | Kind::Null => {
            cursor.value();
            true
        }
    }
}

/// Whether the keys of the object at the cursor ascend, and `passes` each member, whose value it consumes.
pub(crate) fn all_members<'a>(
    cursor: &mut Cursor<'a>,
    mut passes: impl FnMut(&[u8], &mut Cursor<'a>) -> bool,
) -> bool {
    let mut last: Option<Cow<'_, [u8]>> = None;
    cursor.enter();
    while let Some(key) = cursor.next_key() {
        let name = key.bytes();
        if !has_gos_escapes(key) || last.is_some_and(|last| last >= name) || !passes(&name, cursor) {
            return false;
        }
        last = Some(name);
    }
    true
}

/// Whether each element of the array at the cursor `passes`, which consumes it.
pub(crate) fn all_elements<'a>(
    cursor: &mut Cursor<'a>,
    mut passes: impl FnMut(&mut Cursor<'a>) -> bool,
) -> bool {
    cursor.enter();
    while cursor.next_element() {
        if !passes(cursor) {
            return false;
        }
    }
    true
}

#[inline]
fn has_gos_escapes(string: Str<'_>) -> bool {
    let raw = string.raw();
    if find_escapable(raw) == raw.len() {
        return true;
    }
    let mut written = Vec::new();
    write_string(&mut written, string.text().as_bytes());
    written[1..written.len() - 1] == *raw
}
