//! The percent-encoding that lets any name travel in a header token.

use std::fmt::{self, Write};

use crate::syntax::is_token_byte;

/// Writes `name`, escaping `%`, the `reserved` bytes and whatever a token cannot hold.
pub(crate) fn encode(out: &mut impl Write, name: &str, reserved: &[u8]) -> fmt::Result {
    name.bytes().try_for_each(|byte| {
        if is_token_byte(byte) && byte != b'%' && !reserved.contains(&byte) {
            out.write_char(char::from(byte))
        } else {
            write!(out, "%{byte:02X}")
        }
    })
}

/// Undoes [`encode`]. The error continues a sentence that starts with the text.
pub(crate) fn decode(text: &[u8]) -> Result<String, &'static str> {
    let mut decoded = Vec::with_capacity(text.len());
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte != b'%' {
            decoded.push(byte);
            continue;
        }
        let mut digit = || bytes.next().and_then(|digit| char::from(digit).to_digit(16));
        let (high, low) = digit().zip(digit()).ok_or("has a % without two hexadecimal digits after it")?;
        decoded.push((high * 16 + low) as u8);
    }
    String::from_utf8(decoded).map_err(|_| "is not UTF-8 once decoded")
}
