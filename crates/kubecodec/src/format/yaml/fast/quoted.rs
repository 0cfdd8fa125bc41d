//! Scalars in single and double quotes.

use super::Reader;

impl Reader<'_> {
    /// The closing quote for the one at `at`, if there is no escape and no line break between them.
    #[inline(always)]
    pub(super) fn verbatim_end(&self, at: usize) -> Option<usize> {
        let quote = self.text.byte(at);
        let end = self.next_special(at + 1, quote);
        (self.text.byte(end) == quote && (quote == b'"' || self.text.byte(end + 1) != quote)).then_some(end)
    }

    #[inline(always)]
    fn next_special(&self, at: usize, quote: u8) -> usize {
        self.text.break_or(at, quote, if quote == b'"' { b'\\' } else { quote })
    }

    /// Stops right after the closing quote.
    #[inline(always)]
    pub(super) fn quoted(&mut self, parent: isize) -> Option<()> {
        let Some(end) = self.verbatim_end(self.at) else { return self.unquote(parent) };
        let start = std::mem::replace(&mut self.at, end + 1) + 1;
        self.json.string(self.text.bytes().get(start..)?, end - start)
    }

    #[inline(never)]
    fn unquote(&mut self, parent: isize) -> Option<()> {
        let quote = self.text.byte(self.at);
        self.at += 1;
        self.unfolded.clear();
        loop {
            let end = self.next_special(self.at, quote);
            let (run, is_break) = (self.text.bytes().get(self.at..end)?, self.text.is_break(end));
            self.unfolded.extend_from_slice(if is_break { run.trim_ascii_end() } else { run });
            self.at = end + 1;
            match self.text.byte(end) {
                _ if is_break => {
                    let breaks = self.continuation(end, parent)?;
                    self.fold(breaks);
                }
                b'\\' if self.text.is_break(self.at) => {
                    let breaks = self.continuation(self.at, parent)?;
                    self.keep(breaks - 1);
                }
                b'\\' => {
                    let character = self.escape()?;
                    self.unfolded.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                }
                b'\'' if self.text.byte(self.at) == b'\'' => {
                    self.unfolded.push(b'\'');
                    self.at += 1;
                }
                _ => return self.write_unfolded(),
            }
        }
    }

    /// Moves from the line break at `at` to the text that goes on, and counts the breaks.
    fn continuation(&mut self, mut at: usize, parent: isize) -> Option<usize> {
        let mut breaks = 0;
        while at < self.text.bytes().len() {
            let line = self.text.line_feed(at) + 1;
            (at, breaks) = (self.text.skip_spaces(line), breaks + 1);
            if !self.text.is_break(at) {
                self.at = at;
                return ((at - line) as isize > parent.max(0) && self.text.byte(at) != b'\t')
                    .then_some(breaks);
            }
        }
        None
    }

    /// Reads what follows a backslash.
    fn escape(&mut self) -> Option<char> {
        self.at += 1;
        let digits = match self.text.byte(self.at - 1) {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            letter => return escaped(letter),
        };
        self.at += digits;
        let mut digits = (self.at - digits..self.at).map(|at| char::from(self.text.byte(at)).to_digit(16));
        char::from_u32(digits.try_fold(0, |code, digit| Some(code << 4 | digit?))?)
    }
}

fn escaped(letter: u8) -> Option<char> {
    Some(match letter {
        b'n' => '\n',
        b'"' | b'\\' | b' ' | b'/' => char::from(letter),
        b't' => '\t',
        b'r' => '\r',
        b'0' => '\0',
        b'a' => '\x07',
        b'b' => '\x08',
        b'v' => '\x0b',
        b'f' => '\x0c',
        b'e' => '\x1b',
        b'N' => '\u{85}',
        b'_' => '\u{a0}',
        b'L' => '\u{2028}',
        b'P' => '\u{2029}',
        _ => return None,
    })
}
