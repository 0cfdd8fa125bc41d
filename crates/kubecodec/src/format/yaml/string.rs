//! Writes a string in each of the four styles, with go-yaml's escapes and folding.

use super::style::{Style, is_printable};
use crate::error::Result;
use crate::format::output::OutputLimit;

/// A space becomes a line break once the line holds more characters than this.
const WIDTH: usize = 80;

/// Where a string that may take several lines starts.
#[derive(Clone, Copy)]
pub(super) struct Position {
    /// The characters that the line already holds.
    pub(super) column: usize,
    /// The indentation of further lines.
    pub(super) indent: usize,
}

/// Appends `text` and ends the line.
pub(super) fn write_value(
    text: &str,
    style: Style,
    position: Position,
    limit: &OutputLimit,
    out: &mut Vec<u8>,
) -> Result<()> {
    let mut line = Line { out, limit, column: position.column, indent: position.indent, width: WIDTH };
    line.string(text, style)?;
    if !(style == Style::Literal && text.ends_with('\n')) {
        out.push(b'\n');
    }
    Ok(())
}

/// Appends a key that has no line break, without folding it.
pub(super) fn write_key(text: &str, style: Style, limit: &OutputLimit, out: &mut Vec<u8>) -> Result<()> {
    Line { out, limit, column: 0, indent: 0, width: usize::MAX }.string(text, style)
}

#[inline(always)]
pub(super) fn write_indent(indent: usize, out: &mut Vec<u8>) {
    const BLOCK: [u8; 16] = [b' '; 16];
    let end = out.len() + indent;
    // A copy of a fixed size is one move, where a fill is a call.
    out.extend_from_slice(&BLOCK);
    if indent <= BLOCK.len() { out.truncate(end) } else { out.resize(end, b' ') }
}

pub(super) fn count_characters(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

struct Line<'a> {
    out: &'a mut Vec<u8>,
    limit: &'a OutputLimit,
    column: usize,
    indent: usize,
    width: usize,
}

impl Line<'_> {
    fn string(&mut self, text: &str, style: Style) -> Result<()> {
        match style {
            Style::Plain => self.folded(text.as_bytes(), Style::Plain, Self::put)?,
            Style::SingleQuoted => {
                self.put(b"'");
                self.folded(text.as_bytes(), style, Self::put_doubling_quotes)?;
                self.put(b"'");
            }
            Style::DoubleQuoted => {
                self.put(b"\"");
                // go-yaml's `is_bom` looks at the start of the string, whichever character it is asked about.
                if text.starts_with('\u{feff}') {
                    text.chars().for_each(|c| self.put_escape(c));
                } else {
                    self.folded(text.as_bytes(), style, Self::put_escaping)?;
                }
                self.put(b"\"");
            }
            Style::Literal => self.literal(text)?,
        }
        Ok(())
    }

    /// Writes `text` through `put`, except for the spaces that become line breaks.
    fn folded(&mut self, text: &[u8], style: Style, put: impl Fn(&mut Self, &[u8])) -> Result<()> {
        if style == Style::Plain && self.column + text.len() <= self.width {
            put(self, text);
            return Ok(());
        }
        let mut written = 0;
        for at in memchr::memchr_iter(b' ', text) {
            if at == 0 || at + 1 == text.len() || text[at - 1] == b' ' {
                continue;
            }
            put(self, &text[written..at]);
            written = at;
            let before_space = text[at + 1] == b' ';
            if self.column > self.width && (!before_space || style == Style::DoubleQuoted) {
                self.out.push(b'\n');
                write_indent(self.indent, self.out);
                self.limit.check(self.out)?;
                self.column = self.indent;
                written += 1;
                if before_space {
                    self.put(b"\\");
                }
            }
        }
        put(self, &text[written..]);
        Ok(())
    }

    fn literal(&mut self, text: &str) -> Result<()> {
        self.out.push(b'|');
        if text.starts_with([' ', '\n']) {
            self.out.push(b'2');
        }
        match text.as_bytes() {
            [b'\n'] | [.., b'\n', b'\n'] => self.out.push(b'+'),
            [.., b'\n'] => {}
            _ => self.out.push(b'-'),
        }
        self.out.push(b'\n');
        for line in text.split_inclusive('\n') {
            if line != "\n" {
                write_indent(self.indent, self.out);
            }
            self.out.extend_from_slice(line.as_bytes());
            self.limit.check(self.out)?;
        }
        Ok(())
    }

    fn put(&mut self, text: &[u8]) {
        self.out.extend_from_slice(text);
        self.column += count_characters(text);
    }

    fn put_doubling_quotes(&mut self, text: &[u8]) {
        let mut written = 0;
        for at in memchr::memchr_iter(b'\'', text) {
            self.put(&text[written..=at]);
            written = at;
        }
        self.put(&text[written..]);
    }

    fn put_escaping(&mut self, text: &[u8]) {
        let text = String::from_utf8_lossy(text);
        let mut written = 0;
        for (at, c) in text.char_indices().filter(|&(_, c)| !is_printable(c) || c == '"' || c == '\\') {
            self.put(text[written..at].as_bytes());
            self.put_escape(c);
            written = at + c.len_utf8();
        }
        self.put(text[written..].as_bytes());
    }

    fn put_escape(&mut self, c: char) {
        let (letter, digits) = match c {
            '\0' => (b'0', 0),
            '\x07'..='\r' => (b"abtnvfr"[c as usize - 7], 0),
            '\x1b' => (b'e', 0),
            '"' | '\\' => (c as u8, 0),
            '\u{85}' => (b'N', 0),
            '\u{a0}' => (b'_', 0),
            '\u{2028}' => (b'L', 0),
            '\u{2029}' => (b'P', 0),
            ..='\u{ff}' => (b'x', 2),
            ..='\u{ffff}' => (b'u', 4),
            _ => (b'U', 8),
        };
        self.out.extend_from_slice(&[b'\\', letter]);
        self.out.extend(
            (0..digits).rev().map(|position| b"0123456789ABCDEF"[c as usize >> (4 * position) & 0xf]),
        );
        self.column += 2 + digits;
    }
}
