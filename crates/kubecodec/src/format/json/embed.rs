//! Putting JSON from elsewhere into a document, as Go does with what a `MarshalJSON` method returns.

use memchr::{memchr, memchr3};

use super::compact;
use super::scan::scan;
use crate::error::Result;
use crate::format::scratch;
use crate::limits::Limits;

/// Checks that `text` is one JSON value, and appends it compact and HTML-escaped.
pub(crate) fn embed(text: &[u8], limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
    if text.starts_with(b"{") && scan(text, limits.nesting()).is_ok_and(|(_, length)| length == text.len()) {
        write_html_escaped(text, out);
        return Ok(());
    }
    scratch::with(|json| {
        compact(text, limits, json)?;
        write_html_escaped(json, out);
        Ok(())
    })
}

/// Appends valid JSON, which seldom has anything to escape.
#[inline]
pub(crate) fn write_html_escaped(json: &[u8], out: &mut Vec<u8>) {
    if memchr3(b'<', b'>', b'&', json).is_some() || memchr(0xe2, json).is_some() {
        escape_html(out, json);
    } else {
        out.extend_from_slice(json);
    }
}

/// Go's `json.HTMLEscape`. In valid JSON these characters occur only in strings.
fn escape_html(out: &mut Vec<u8>, mut json: &[u8]) {
    loop {
        let (replacement, rest): (&[u8], _) = match json {
            [] => return,
            [b'<', rest @ ..] => (br"\u003c", rest),
            [b'>', rest @ ..] => (br"\u003e", rest),
            [b'&', rest @ ..] => (br"\u0026", rest),
            [0xe2, 0x80, 0xa8, rest @ ..] => (br"\u2028", rest),
            [0xe2, 0x80, 0xa9, rest @ ..] => (br"\u2029", rest),
            [_, rest @ ..] => {
                json.split_at(1 + rest.iter().take_while(|byte| !b"<>&\xe2".contains(byte)).count())
            }
        };
        out.extend_from_slice(replacement);
        json = rest;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_json, damaged_json, seeded};

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn equals_the_plain_validator_and_replacement(
            text in prop_oneof![damaged_json(), any_json().prop_map(|value| value.to_string().into_bytes())],
            nesting in 0..8_usize,
        ) {
            let (limits, mut plain, mut embedded) = (Limits::new().with_nesting(nesting), Vec::new(), Vec::new());
            let is_valid = compact(&text, &limits, &mut plain).is_ok();
            prop_assert_eq!(embed(&text, &limits, &mut embedded).is_ok(), is_valid);
            if is_valid {
                let mut expected = String::from_utf8(plain).unwrap();
                for special in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
                    expected = expected.replace(special, &format!("\\u{:04x}", u32::from(special)));
                }
                prop_assert_eq!(embedded, expected.into_bytes());
            }
        }
    }
}
