//! JSON strings, read and written as Go's `encoding/json` does.

use std::borrow::Cow;

use crate::format::json::simd::find_escapable;

/// The text between a string's quotes, escapes still in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Str<'a> {
    raw: &'a [u8],
    escaped: bool,
}

impl<'a> Str<'a> {
    #[inline]
    pub(super) fn new(raw: &'a [u8], escaped: bool) -> Self {
        Self { raw, escaped }
    }

    #[inline]
    pub(crate) fn raw(self) -> &'a [u8] {
        self.raw
    }

    #[inline]
    pub(crate) fn has_escapes(self) -> bool {
        self.escaped
    }

    /// Whether the string reads as `text`.
    #[inline]
    pub(crate) fn is(self, text: &str) -> bool {
        *self.bytes() == *text.as_bytes()
    }

    /// The UTF-8 that the string stands for.
    #[inline]
    pub(crate) fn bytes(self) -> Cow<'a, [u8]> {
        if !self.escaped {
            return Cow::Borrowed(self.raw);
        }
        let mut out = Vec::with_capacity(self.raw.len());
        self.unescape_into(&mut out);
        Cow::Owned(out)
    }

    pub(crate) fn text(self) -> Cow<'a, str> {
        match self.bytes() {
            Cow::Borrowed(bytes) if let Ok(text) = str::from_utf8(bytes) => text.into(),
            bytes => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
        }
    }

    /// Appends the UTF-8 that the string stands for. A lone surrogate becomes U+FFFD, as in Go.
    #[inline]
    pub(crate) fn unescape_into(self, out: &mut Vec<u8>) {
        if self.escaped { unescape(self.raw, out) } else { out.extend_from_slice(self.raw) }
    }
}

fn unescape(mut rest: &[u8], out: &mut Vec<u8>) {
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        out.extend_from_slice(&rest[..backslash]);
        let (character, length) = match rest[backslash + 1] {
            b'b' => ('\x08', 2),
            b'f' => ('\x0c', 2),
            b'n' => ('\n', 2),
            b'r' => ('\r', 2),
            b't' => ('\t', 2),
            b'u' => unicode_escape(&rest[backslash..]),
            other => (char::from(other), 2),
        };
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        rest = &rest[backslash + length..];
    }
    out.extend_from_slice(rest);
}

/// The character of a `\uXXXX` escape, or of a surrogate pair of them, and the bytes that it takes.
fn unicode_escape(text: &[u8]) -> (char, usize) {
    let units = text.as_chunks::<6>().0.iter().take(2).map_while(|escape| {
        let digits = escape.strip_prefix(br"\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    });
    let character = char::decode_utf16(units).next().and_then(Result::ok).unwrap_or('\u{fffd}');
    (character, 6 * character.len_utf16())
}

/// Appends UTF-8 `text` in quotes, with Go's escapes: those of JSON, and `<`, `>`, `&`, U+2028, U+2029.
#[inline]
pub(crate) fn write_string(out: &mut Vec<u8>, text: &[u8]) {
    out.reserve(text.len() + 2);
    out.push(b'"');
    if find_escapable(text) == text.len() {
        out.extend_from_slice(text);
    } else {
        write_escaped(out, text);
    }
    out.push(b'"');
}

fn write_escaped(out: &mut Vec<u8>, mut rest: &[u8]) {
    const HEX: &[u8; 16] = b"0123456789abcdef";
    loop {
        let (plain, special) = rest.split_at(find_escapable(rest));
        out.extend_from_slice(plain);
        let mut length = 1;
        match *special {
            [] => return,
            [byte @ (b'"' | b'\\'), ..] => out.extend_from_slice(&[b'\\', byte]),
            [0x08, ..] => out.extend_from_slice(br"\b"),
            [0x0c, ..] => out.extend_from_slice(br"\f"),
            [b'\n', ..] => out.extend_from_slice(br"\n"),
            [b'\r', ..] => out.extend_from_slice(br"\r"),
            [b'\t', ..] => out.extend_from_slice(br"\t"),
            [0xe2, 0x80, last @ (0xa8 | 0xa9), ..] => {
                out.extend_from_slice(if last == 0xa8 { br"\u2028" } else { br"\u2029" });
                length = 3;
            }
            [0x80..=0xff, ref others @ ..] => {
                length += others.iter().take_while(|&&byte| byte >= 0x80 && byte != 0xe2).count();
                out.extend_from_slice(&special[..length]);
            }
            [byte, ..] => {
                out.extend_from_slice(br"\u00");
                out.extend_from_slice(&[HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]);
            }
        }
        rest = &special[length..];
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::format::json::compact::Value;
    use crate::testing::{any_text, seeded};

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn writes_serde_jsons_escapes_and_the_html_ones(text in any_text()) {
            let mut expected = serde_json::to_string(&text).unwrap();
            for special in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
                expected = expected.replace(special, &format!("\\u{:04x}", u32::from(special)));
            }
            let mut written = Vec::new();
            write_string(&mut written, text.as_bytes());
            prop_assert_eq!(String::from_utf8_lossy(&written), expected);
            prop_assert_eq!(Value::new(&written).as_text().unwrap(), text);
        }
    }

    #[test]
    fn pairs_surrogates_and_replaces_lone_ones() {
        let text = Value::new(br#""\ud83d\ude00 \ud83d\u0041 \ude00\/""#).as_text().unwrap();
        assert_eq!(text, "😀 \u{fffd}A \u{fffd}/");
    }
}
