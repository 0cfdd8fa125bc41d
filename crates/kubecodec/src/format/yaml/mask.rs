//! Hides from the parser, which follows YAML 1.2, three things that go-yaml reads otherwise.
//!
//! | Text | go-yaml | YAML 1.2 |
//! |---|---|---|
//! | `[cat, -]` | The string `-` | An error |
//! | `[echo, done:]` | The string `done:` | A map |
//! | `"it\'s"` | An escaped `'` | An error |
//!
//! In go-yaml none of those characters is ever structure, so each can be swapped for a stand-in without
//! knowing its context, and swapped back in the scalar that holds it. Lines and columns stay the same.

use std::borrow::Cow;

// Noncharacters, which Unicode sets aside for such use.
const DASH: char = '\u{fdd0}';
const COLON: char = '\u{fdd1}';
const BACKSLASH: char = '\u{fdd2}';
/// Precedes what the text itself spells as one of these four.
const LITERAL: char = '\u{fdd3}';
const STAND_INS: [char; 4] = [DASH, COLON, BACKSLASH, LITERAL];
/// The first byte of each of them.
const LEAD: u8 = 0xef;

/// Whether text that is cut before this byte can be masked one part at a time.
pub(super) fn may_cut_before(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'"' | b'{' | b'[')
}

/// The text with stand-ins, or `None` if it needs none.
pub(super) fn mask(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut masked = String::new();
    let mut copied = 0;
    for (at, &byte) in bytes.iter().enumerate() {
        let (start, stand_in) = match byte {
            b',' | b']' | b'}' | b'\'' => (at.saturating_sub(1), stand_in(&bytes[..at], byte)),
            b'\\' | LEAD => (at, spells_stand_in(text, at).then_some(LITERAL)),
            _ => continue,
        };
        if let Some(stand_in) = stand_in {
            masked.push_str(&text[copied..start]);
            masked.push(stand_in);
            copied = at;
        }
    }
    (!masked.is_empty()).then(|| masked + &text[copied..])
}

/// Restores a scalar of masked text.
pub(super) fn unmask(scalar: Cow<'_, str>, is_double_quoted: bool) -> Cow<'_, str> {
    if scalar.is_ascii() || !scalar.contains(STAND_INS) {
        return scalar;
    }
    let mut restored = String::with_capacity(scalar.len());
    let mut rest = scalar.chars();
    while let Some(next) = rest.next() {
        restored.extend(match next {
            DASH => Some('-'),
            COLON => Some(':'),
            BACKSLASH => (!is_double_quoted).then_some('\\'),
            LITERAL => rest.next(),
            other => Some(other),
        });
    }
    restored.into()
}

/// What replaces the last byte of `before`.
fn stand_in(before: &[u8], next: u8) -> Option<char> {
    match before {
        _ if next == b'\'' => ends_in_escape(before).then_some(BACKSLASH),
        [.., b' ' | b'\t' | b'\n' | b'[' | b'{' | b',', b'-'] => Some(DASH),
        // After these the colon is not within a plain scalar.
        [.., b' ' | b'\t' | b'\n' | b'"' | b'\'' | b']' | b'}' | b'\\', b':'] => None,
        [.., b':'] => Some(COLON),
        _ => None,
    }
}

/// Whether a stand-in starts at `at`, or what may be an escape for one.
fn spells_stand_in(text: &str, at: usize) -> bool {
    let Some(digits) = text[at..].strip_prefix("\\u").or_else(|| text[at..].strip_prefix("\\U")) else {
        return text[at..].starts_with(STAND_INS);
    };
    digits.trim_start_matches('0').get(..3).is_some_and(|digits| digits.eq_ignore_ascii_case("fdd"))
        && !ends_in_escape(&text.as_bytes()[..at])
}

fn ends_in_escape(text: &[u8]) -> bool {
    text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}
