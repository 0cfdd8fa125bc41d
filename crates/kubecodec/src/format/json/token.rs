//! The grammar of JSON's scalars and escapes, for the plain and the vector validator alike.

/// Where a token ends, or the offset of the first byte that cannot belong to it.
pub(super) type Scanned = Result<usize, usize>;

pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// The first offset from `at` that does not hold whitespace.
#[inline]
pub(crate) fn skip_space(text: &[u8], mut at: usize) -> usize {
    while text.get(at).copied().is_some_and(is_space) {
        at += 1;
    }
    at
}

/// A number, `true`, `false` or `null`.
#[inline(always)]
pub(super) fn scalar(text: &[u8], at: usize) -> Scanned {
    match text.get(at) {
        Some(b't') => word(text, at, b"true"),
        Some(b'f') => word(text, at, b"false"),
        Some(b'n') => word(text, at, b"null"),
        _ => number(text, at),
    }
}

#[inline(always)]
fn word(text: &[u8], at: usize, word: &[u8]) -> Scanned {
    if text[at..].starts_with(word) {
        return Ok(at + word.len());
    }
    Err(at + text[at..].iter().zip(word).take_while(|(found, wanted)| found == wanted).count())
}

#[inline(always)]
fn number(text: &[u8], mut at: usize) -> Scanned {
    at += usize::from(text.get(at) == Some(&b'-'));
    at = if text.get(at) == Some(&b'0') { at + 1 } else { digits(text, at)? };
    if text.get(at) == Some(&b'.') {
        at = digits(text, at + 1)?;
    }
    if matches!(text.get(at), Some(b'e' | b'E')) {
        at = digits(text, at + 1 + usize::from(matches!(text.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}

#[inline(always)]
fn digits(text: &[u8], at: usize) -> Scanned {
    match text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
        0 => Err(at),
        count => Ok(at + count),
    }
}

/// What follows a backslash.
#[inline(always)]
pub(super) fn escape(text: &[u8], at: usize) -> Scanned {
    match text.get(at) {
        Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => Ok(at + 1),
        Some(b'u') => match text[at + 1..].iter().take(4).take_while(|byte| byte.is_ascii_hexdigit()).count()
        {
            4 => Ok(at + 5),
            fewer => Err(at + 1 + fewer),
        },
        _ => Err(at),
    }
}
