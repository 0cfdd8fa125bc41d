//! What a plain scalar means in go-yaml v2's dialect of YAML 1.1.

use std::borrow::Cow;

use super::timestamp::is_timestamp;

/// A plain scalar that is not a string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Typed {
    Null,
    Bool(bool),
    /// Within `i64` or `u64`.
    Integer(i128),
    Float(f64),
}

/// The value of a plain scalar, or `None` for a string. Timestamps stay strings.
#[inline]
pub(super) fn resolve(text: &[u8]) -> Option<Typed> {
    match text {
        // Most text is turned away here, without a call. The point is a key in every managedFields.
        [b'A'..=0xff, _, _, _, _, _, ..] | [b'.'] => None,
        _ => resolve_closely(text),
    }
}

fn resolve_closely(text: &[u8]) -> Option<Typed> {
    match text {
        [b'0'..=b'9', ..] => number(text),
        [b'+' | b'-', ..] => keyword(text).or_else(|| number(text)),
        [b'.', ..] if underscores_separate_digits(text) => keyword(text).or_else(|| number(text)),
        _ => keyword(text),
    }
}

/// Whether a string needs quotes so as not to be taken for another type.
pub(super) fn looks_typed(text: &[u8]) -> bool {
    is_timestamp(text) || resolve(text).is_some() || is_base_60(text)
}

fn keyword(text: &[u8]) -> Option<Typed> {
    Some(match text {
        b"" | b"~" | b"null" | b"Null" | b"NULL" => Typed::Null,
        b"y" | b"Y" | b"yes" | b"Yes" | b"YES" | b"on" | b"On" | b"ON" => Typed::Bool(true),
        b"n" | b"N" | b"no" | b"No" | b"NO" | b"off" | b"Off" | b"OFF" => Typed::Bool(false),
        b"true" | b"True" | b"TRUE" => Typed::Bool(true),
        b"false" | b"False" | b"FALSE" => Typed::Bool(false),
        b".nan" | b".NaN" | b".NAN" => Typed::Float(f64::NAN),
        b".inf" | b".Inf" | b".INF" | b"+.inf" | b"+.Inf" | b"+.INF" => Typed::Float(f64::INFINITY),
        b"-.inf" | b"-.Inf" | b"-.INF" => Typed::Float(f64::NEG_INFINITY),
        _ => return None,
    })
}

fn number(text: &[u8]) -> Option<Typed> {
    if !may_be_number(text) {
        return None;
    }
    let mut text = Cow::Borrowed(str::from_utf8(text).ok()?);
    if text.contains('_') {
        text = text.replace('_', "").into();
    }
    integer(&text)
        .map(Typed::Integer)
        .or_else(|| text.parse().ok().filter(|x: &f64| x.is_finite()).map(Typed::Float))
}

/// Turns most addresses, versions, quantities and hashes away before any parsing.
fn may_be_number(text: &[u8]) -> bool {
    let mut has_point = false;
    for (at, byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' | b'_' | b'+' | b'-' | b'e' | b'E' => {}
            b'.' if !has_point => has_point = true,
            _ => return b"xXoObB".contains(byte) && text[..at].iter().all(|byte| b"0_+-".contains(byte)),
        }
    }
    true
}

/// Go's `ParseInt` and `ParseUint` with base 0.
fn integer(text: &str) -> Option<i128> {
    // go-yaml tries binary a second time, and then allows a sign after the prefix.
    if let [b'0', b'b', b'+' | b'-', ..] = text.as_bytes() {
        return i64::from_str_radix(&text[2..], 2).ok().map(i128::from);
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (unsigned.len() == text.len() || i64::try_from(value).is_ok()).then_some(value)
}

/// A scalar that starts with a point goes to Go's `ParseFloat` with its underscores.
fn underscores_separate_digits(text: &[u8]) -> bool {
    !text.ends_with(b"_")
        && text
            .windows(3)
            .all(|three| three[1] != b'_' || three[0].is_ascii_digit() && three[2].is_ascii_digit())
}

/// `1:30` and the like: go-yaml reads them as strings, but quotes them for the sake of other parsers.
fn is_base_60(text: &[u8]) -> bool {
    let digits = |part: &[u8]| part.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'_'));
    let text = text.strip_prefix(b"+").or(text.strip_prefix(b"-")).unwrap_or(text);
    let leading = text.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'_')).count();
    let ([b'0'..=b'9', ..], [b':', rest @ ..]) = text.split_at(leading) else { return false };
    let mut halves = rest.splitn(2, |&byte| byte == b'.');
    let mut sixtieths = halves.next().unwrap_or_default().split(|&byte| byte == b':');
    sixtieths.all(|part| matches!(part, [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9'])) && halves.all(digits)
}
