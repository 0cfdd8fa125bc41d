//! The plain validator: any JSON, token by token, with exact errors. It also drops whitespace.

use super::token::{self, Scanned, skip_space};
use crate::error::{Error, Result};
use crate::format::json::simd::find_escapable;
use crate::limits::Limits;

/// Checks that `text` is exactly one JSON value, and appends it without whitespace.
/// Key order, escapes and number spelling stay as they are.
pub(crate) fn compact(text: &[u8], limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
    expect_end(text, compact_value(text, 0, limits, out)?)
}

/// Fails if anything but whitespace follows `at`.
pub(crate) fn expect_end(text: &[u8], at: usize) -> Result<()> {
    match skip_space(text, at) {
        end if end == text.len() => Ok(()),
        extra => Err(unexpected(text, extra, "the end of the input")),
    }
}

/// Like [`compact`], for the value at or after `start`. Gives the offset at which it ends.
pub(crate) fn compact_value(text: &[u8], start: usize, limits: &Limits, out: &mut Vec<u8>) -> Result<usize> {
    Validator { text, at: start, copied: start, out }.run(limits, 0)
}

/// Like [`compact_value`], for a value that is one level down already.
pub(super) fn compact_member_value(
    text: &[u8],
    start: usize,
    limits: &Limits,
    out: &mut Vec<u8>,
) -> Result<usize> {
    Validator { text, at: start, copied: start, out }.run(limits, 1)
}

#[cold]
pub(crate) fn unexpected(text: &[u8], at: usize, expected: &str) -> Error {
    match text.get(at) {
        None => Error::truncated(format!("truncated JSON: expected {expected}")),
        Some(byte) => Error::syntax(format!("invalid JSON: expected {expected}, found `{}`", shown(*byte))),
    }
    .at_byte(at)
}

fn shown(byte: u8) -> String {
    if byte.is_ascii_graphic() { char::from(byte).to_string() } else { byte.escape_ascii().to_string() }
}

struct Validator<'a> {
    text: &'a [u8],
    at: usize,
    /// Text before this offset is in `out`, or was whitespace.
    copied: usize,
    out: &'a mut Vec<u8>,
}

impl Validator<'_> {
    fn run(mut self, limits: &Limits, depth: usize) -> Result<usize> {
        let mut closers = Vec::new();
        loop {
            match self.peek() {
                Some(opener @ (b'{' | b'[')) => {
                    if depth + closers.len() >= limits.nesting() {
                        return Err(limits.too_deep().at_byte(self.at));
                    }
                    self.at += 1;
                    let closer = if opener == b'{' { b'}' } else { b']' };
                    if !self.eat(closer) {
                        closers.push(closer);
                        self.key_if_in_object(closer)?;
                        continue;
                    }
                }
                Some(b'"') => self.string()?,
                _ => self.advance(token::scalar(self.text, self.at), "a value")?,
            }
            if !self.next_value(&mut closers)? {
                self.copy();
                return Ok(self.at);
            }
        }
    }

    /// After a value, closes containers until one goes on with a comma. False if none does.
    fn next_value(&mut self, closers: &mut Vec<u8>) -> Result<bool> {
        while let Some(&closer) = closers.last() {
            if self.eat(b',') {
                self.key_if_in_object(closer)?;
                return Ok(true);
            }
            if !self.eat(closer) {
                return Err(self.unexpected(if closer == b'}' { "`,` or `}`" } else { "`,` or `]`" }));
            }
            closers.pop();
        }
        Ok(false)
    }

    fn key_if_in_object(&mut self, closer: u8) -> Result<()> {
        if closer == b']' {
            return Ok(());
        }
        if self.peek() != Some(b'"') {
            return Err(self.unexpected("a key in double quotes"));
        }
        self.string()?;
        if self.eat(b':') { Ok(()) } else { Err(self.unexpected("`:`")) }
    }

    fn string(&mut self) -> Result<()> {
        self.at += 1;
        loop {
            self.at += find_escapable(&self.text[self.at..]);
            match self.text.get(self.at) {
                Some(b'"') => break,
                Some(b'\\') => self.advance(token::escape(self.text, self.at + 1), "an escape")?,
                Some(0x80..) => self.non_ascii()?,
                Some(0x20..) => self.at += 1,
                Some(_) | None => return Err(self.unexpected("more text or a closing `\"`")),
            }
        }
        self.at += 1;
        Ok(())
    }

    fn non_ascii(&mut self) -> Result<()> {
        let rest = &self.text[self.at..];
        let length = rest.iter().take_while(|byte| !byte.is_ascii()).count();
        match std::str::from_utf8(&rest[..length]) {
            // A character that the end of the input cuts short is truncation, which the caller finds next.
            Err(error) if length < rest.len() || error.error_len().is_some() => {
                Err(Error::syntax("invalid UTF-8 in a JSON string").at_byte(self.at + error.valid_up_to()))
            }
            _ => {
                self.at += length;
                Ok(())
            }
        }
    }

    fn advance(&mut self, scanned: Scanned, expected: &str) -> Result<()> {
        self.at = scanned.map_err(|at| unexpected(self.text, at, expected))?;
        Ok(())
    }

    /// The next byte that is not whitespace.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        let next = skip_space(self.text, self.at);
        if next != self.at {
            self.copy();
            (self.at, self.copied) = (next, next);
        }
        self.text.get(next).copied()
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn copy(&mut self) {
        self.out.extend_from_slice(&self.text[self.copied..self.at]);
    }

    fn unexpected(&self, expected: &str) -> Error {
        unexpected(self.text, self.at, expected)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::error::ErrorKind;
    use crate::testing::{any_json, damaged_json, seeded};

    fn compacted(text: &[u8]) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        compact(text, &Limits::new(), &mut out).map(|()| out)
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn drops_whitespace_and_nothing_else(value in any_json()) {
            let pretty = format!(" {value:#}\r\n");
            prop_assert_eq!(compacted(pretty.as_bytes()).unwrap(), value.to_string().into_bytes());
        }

        #[test]
        fn accepts_what_serde_json_accepts(text in damaged_json()) {
            let expected = std::str::from_utf8(&text)
                .is_ok_and(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok());
            prop_assert_eq!(compacted(&text).is_ok(), expected);
        }
    }

    #[test]
    fn every_prefix_is_truncated_at_its_end() {
        let text = r#"{"é\u00e9": [-1.5e+3, true, null, {}]}"#.as_bytes();
        for end in 0..text.len() {
            let error = compacted(&text[..end]).unwrap_err();
            assert_eq!((error.kind(), error.offset()), (ErrorKind::Truncated, Some(end)));
        }
    }

    #[test]
    fn errors_name_the_cause_and_the_offset() {
        let message = |text: &[u8]| compacted(text).unwrap_err().to_string();
        assert_eq!(message(b"[1,]"), "invalid JSON: expected a value, found `]` at byte offset 3");
        assert_eq!(message(b"\"a\xff\""), "invalid UTF-8 in a JSON string at byte offset 2");
        assert_eq!(
            message(&[b'['; 10_001]),
            "over the nesting limit of 10000 levels (Limits::with_nesting) at byte offset 10000"
        );
    }
}
