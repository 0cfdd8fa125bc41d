//! One pass over compact JSON.

use super::skip::container_end;
use super::{Str, Value};
use crate::error::Error;
use crate::format::json::simd::find_quote_or_backslash;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Object,
    Array,
    String,
    Number,
    Bool,
    Null,
}

impl Kind {
    #[inline]
    pub(super) fn of(first_byte: u8) -> Self {
        match first_byte {
            b'"' => Self::String,
            b'{' => Self::Object,
            b'[' => Self::Array,
            b't' | b'f' => Self::Bool,
            b'n' => Self::Null,
            _ => Self::Number,
        }
    }

    #[cold]
    pub(crate) fn instead_of(self, expected: &str) -> Error {
        Error::invalid(format!("expected {expected}, found {}", self.described()))
    }

    pub(crate) fn described(self) -> &'static str {
        match self {
            Self::Object => "an object",
            Self::Array => "an array",
            Self::String => "a string",
            Self::Number => "a number",
            Self::Bool => "a boolean",
            Self::Null => "null",
        }
    }
}

/// A pull reader. At a value, [`enter`](Self::enter) it or consume it with
/// [`string`](Self::string) or [`value`](Self::value); inside a container, go on with
/// [`next_key`](Self::next_key) or [`next_element`](Self::next_element).
#[derive(Clone, Debug)]
pub(crate) struct Cursor<'a> {
    json: &'a [u8],
    position: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(json: &'a [u8]) -> Self {
        Self { json, position: 0 }
    }

    #[inline]
    pub(crate) fn position(&self) -> usize {
        self.position
    }

    /// Goes back or forth to a position at which this cursor has been.
    #[inline]
    pub(crate) fn seek(&mut self, position: usize) {
        self.position = position;
    }

    /// The kind of the value at the cursor.
    #[inline]
    pub(crate) fn peek(&self) -> Kind {
        Kind::of(self.json[self.position])
    }

    /// Steps into the object or array at the cursor.
    #[inline]
    pub(crate) fn enter(&mut self) {
        self.position += 1;
    }

    /// Moves to the next member's value and gives its key, or leaves the object.
    #[inline(always)]
    pub(crate) fn next_key(&mut self) -> Option<Str<'a>> {
        self.next_element().then(|| {
            let key = self.string();
            self.position += 1;
            key
        })
    }

    /// Moves to the next element (in an object, to the next key), or leaves the container.
    #[inline(always)]
    pub(crate) fn next_element(&mut self) -> bool {
        let byte = self.json[self.position];
        let closes = byte | 0x20 == b'}';
        self.position += usize::from(closes | (byte == b','));
        !closes
    }

    /// Consumes `expected` if the text at the cursor starts with it.
    #[inline(always)]
    pub(crate) fn eat(&mut self, expected: &[u8]) -> bool {
        let found = self.json[self.position..].starts_with(expected);
        if found {
            self.position += expected.len();
        }
        found
    }

    /// Consumes the string at the cursor.
    #[inline(always)]
    pub(crate) fn string(&mut self) -> Str<'a> {
        let start = self.position + 1;
        let mut end = start + find_quote_or_backslash(&self.json[start..]);
        let escaped = self.json[end] == b'\\';
        if escaped {
            end = end_of_escaped_string(self.json, end);
        }
        self.position = end + 1;
        Str::new(&self.json[start..end], escaped)
    }

    /// Consumes the value at the cursor, whatever it is, without looking into it.
    #[inline(always)]
    pub(crate) fn value(&mut self) -> Value<'a> {
        let start = self.position;
        let rest = &self.json[start..];
        match self.peek() {
            Kind::String => _ = self.string(),
            Kind::Object | Kind::Array => self.position += container_end(rest),
            Kind::Number | Kind::Bool | Kind::Null => {
                self.position +=
                    rest.iter().position(|byte| matches!(byte, b',' | b'}' | b']')).unwrap_or(rest.len());
            }
        }
        Value::new(&self.json[start..self.position])
    }
}

fn end_of_escaped_string(json: &[u8], mut at: usize) -> usize {
    while json[at] == b'\\' {
        at += 2;
        at += find_quote_or_backslash(&json[at..]);
    }
    at
}
