//! Text as Go quotes it in messages.

use std::fmt::{self, Write};

/// Displays as Go's `%q`.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            let code = u32::from(character);
            match character {
                '"' | '\\' => write!(f, "\\{character}"),
                ' '..='~' => f.write_char(character),
                '\x07'..='\r' => write!(f, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
                ..='\x7f' => write!(f, "\\x{code:02x}"),
                _ if is_printable(character) => f.write_char(character),
                ..='\u{ffff}' => write!(f, "\\u{code:04x}"),
                _ => write!(f, "\\U{code:08x}"),
            }?;
        }
        f.write_char('"')
    }
}

/// Go's `unicode.IsPrint`. Past the start of a string, `escape_debug` escapes the same categories.
pub(crate) fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~') || format!(" {character}").escape_debug().count() == 2
}
