//! Scalars after `|` and `>`.

use super::Reader;

/// What becomes of the line breaks at the end.
#[derive(Clone, Copy)]
enum Chomping {
    Strip,
    Clip,
    Keep,
}

impl Reader<'_> {
    /// Declines one that has no text.
    #[inline(never)]
    pub(super) fn block_scalar(&mut self, parent: isize) -> Option<()> {
        let (bytes, is_folded) = (self.text.bytes(), self.text.byte(self.at) == b'>');
        let (chomping, step) = self.header()?;
        let mut line = self.text.line_feed(self.at) + 1;
        let indent = step.map_or_else(|| self.first_indent(line), |step| parent.max(0) as usize + step);
        if indent as isize <= parent {
            return None;
        }
        self.unfolded.clear();
        let (mut breaks, mut may_fold) = (0, false);
        loop {
            let start = self.text.skip_spaces(line).min(line + indent);
            if start >= bytes.len() {
                break;
            } else if !self.text.is_break(start) {
                if start < line + indent {
                    break;
                }
                let is_flush = is_folded && !matches!(bytes[start], b' ' | b'\t');
                if may_fold && is_flush {
                    self.fold(breaks)
                } else {
                    self.keep(breaks)
                }
                (breaks, may_fold) = (0, is_flush);
            }
            let end = self.text.line_feed(start);
            let text = bytes.get(start..end)?;
            self.unfolded.extend_from_slice(text.strip_suffix(b"\r").unwrap_or(text));
            (line, breaks) = (end + 1, breaks + usize::from(end < bytes.len()));
        }
        if self.unfolded.is_empty() {
            return None;
        }
        self.keep(match chomping {
            Chomping::Strip => 0,
            Chomping::Clip => breaks.min(1),
            Chomping::Keep => breaks,
        });
        self.find_content(line);
        self.write_unfolded()
    }

    /// Also gives the indentation, if that is stated.
    fn header(&mut self) -> Option<(Chomping, Option<usize>)> {
        let mut chomping = Chomping::Clip;
        let mut step = None;
        loop {
            self.at += 1;
            match (self.text.byte(self.at), chomping, step) {
                (b'-', Chomping::Clip, _) => chomping = Chomping::Strip,
                (b'+', Chomping::Clip, _) => chomping = Chomping::Keep,
                (digit @ b'1'..=b'9', _, None) => step = Some(usize::from(digit - b'0')),
                _ => return self.comment_end().map(|_| (chomping, step)),
            }
        }
    }

    /// The most spaces that a line starts with, up to the first that has text.
    fn first_indent(&self, mut line: usize) -> usize {
        let mut most = 0;
        loop {
            let start = self.text.skip_spaces(line);
            most = most.max(start - line);
            if !self.text.is_break(start) || start >= self.text.bytes().len() {
                return most;
            }
            line = self.text.line_feed(start) + 1;
        }
    }
}
