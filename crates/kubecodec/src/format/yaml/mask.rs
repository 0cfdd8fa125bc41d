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
const STAND_INS: [char; 3] = [DASH, COLON, BACKSLASH];

/// The text with stand-ins, or `None` if it needs none or might hold such characters itself.
pub(super) fn mask(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut masked = String::new();
    let mut copied = 0;
    for next in (1..bytes.len()).filter(|&at| matches!(bytes[at], b',' | b']' | b'}' | b'\'')) {
        if let Some(stand_in) = stand_in(&bytes[..next], bytes[next]) {
            masked.push_str(&text[copied..next - 1]);
            masked.push(stand_in);
            copied = next;
        }
    }
    (copied > 0 && !may_hold_stand_ins(text)).then(|| masked + &text[copied..])
}

/// Restores a scalar of masked text.
pub(super) fn unmask(scalar: Cow<'_, str>, is_double_quoted: bool) -> Cow<'_, str> {
    if !scalar.contains(STAND_INS) {
        return scalar;
    }
    let restore = |c| match c {
        DASH => Some('-'),
        COLON => Some(':'),
        BACKSLASH => (!is_double_quoted).then_some('\\'),
        other => Some(other),
    };
    scalar.chars().filter_map(restore).collect()
}

/// What replaces the last byte of `before`.
fn stand_in(before: &[u8], next: u8) -> Option<char> {
    match before {
        _ if next == b'\'' => {
            let backslashes = before.iter().rev().take_while(|&&byte| byte == b'\\').count();
            (backslashes % 2 == 1).then_some(BACKSLASH)
        }
        [.., b' ' | b'\t' | b'\n' | b'[' | b'{' | b',', b'-'] => Some(DASH),
        // After these the colon is not within a plain scalar.
        [.., b' ' | b'\t' | b'\n' | b'"' | b'\'' | b']' | b'}' | b'\\', b':'] => None,
        [.., b':'] => Some(COLON),
        _ => None,
    }
}

fn may_hold_stand_ins(text: &str) -> bool {
    let is_escape = |at: usize| {
        let digits = text.get(at + 2..).unwrap_or_default().trim_start_matches('0');
        digits.get(..3).is_some_and(|digits| digits.eq_ignore_ascii_case("fdd"))
    };
    text.contains(STAND_INS) || memchr::memchr_iter(b'\\', text.as_bytes()).any(is_escape)
}
