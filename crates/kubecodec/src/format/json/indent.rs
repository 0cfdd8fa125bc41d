//! Pretty JSON, as Go's `json.Indent` writes it with two spaces.

use crate::error::Result;
use crate::format::json::compact::Cursor;
use crate::format::output::OutputLimit;
use crate::limits::Limits;

/// Appends compact `json` indented, as if it stood `level` containers deep.
pub(crate) fn indent(json: &[u8], level: usize, limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
    Indenter { level, limit: OutputLimit::after(out, limits), out }.write(json)
}

/// The indented text before and after the items of `outline`, whose items belong at `gap`.
pub(crate) fn indent_around(outline: &[u8], gap: usize, limits: &Limits) -> Result<(Vec<u8>, Vec<u8>)> {
    let (mut head, mut tail) = (Vec::new(), Vec::new());
    indent(&outline[..gap], 0, limits, &mut head)?;
    indent(&outline[gap..], 2, limits, &mut tail)?;
    Ok((head, tail))
}

struct Indenter<'a> {
    level: usize,
    limit: OutputLimit,
    out: &'a mut Vec<u8>,
}

impl Indenter<'_> {
    fn write(&mut self, json: &[u8]) -> Result<()> {
        let mut cursor = Cursor::new(json);
        while let Some(&byte) = json.get(cursor.position()) {
            let next = json.get(cursor.position() + 1);
            match byte {
                b'{' | b'[' if !matches!(next, Some(b'}' | b']')) => {
                    self.out.push(byte);
                    self.level += 1;
                    self.new_line()?;
                }
                b'}' | b']' => {
                    self.level -= 1;
                    self.new_line()?;
                    self.out.push(byte);
                }
                b',' => {
                    self.out.push(byte);
                    self.new_line()?;
                }
                b':' => self.out.extend_from_slice(b": "),
                _ => {
                    self.out.extend_from_slice(cursor.value().bytes());
                    continue;
                }
            }
            cursor.enter();
        }
        Ok(())
    }

    fn new_line(&mut self) -> Result<()> {
        self.out.push(b'\n');
        self.out.resize(self.out.len() + 2 * self.level, b' ');
        self.limit.check(self.out)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::testing::{any_json, seeded};

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn equals_serde_jsons_pretty_form(value in any_json()) {
            let mut out = Vec::new();
            super::indent(value.to_string().as_bytes(), 0, &super::Limits::new(), &mut out)?;
            prop_assert_eq!(String::from_utf8(out).unwrap(), format!("{value:#}"));
        }
    }
}
