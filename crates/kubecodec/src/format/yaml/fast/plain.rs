//! Scalars without quotes.

use super::Reader;
use crate::format::yaml::resolve::resolve;

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn starts_plain(&self, at: usize) -> bool {
        match self.text.byte(at) {
            b'a'..=b'z' => true,
            b'-' | b'?' | b':' => self.text.byte(at + 1) > b' ',
            ..=b' ' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' => false,
            b'\'' | b'"' | b'%' | b'@' | b'`' => false,
            _ => true,
        }
    }

    /// Reads one that is not in brackets.
    #[inline(always)]
    pub(super) fn plain(&mut self, parent: isize) -> Option<()> {
        let start = self.at;
        if !self.starts_plain(start) {
            return None;
        }
        let end = self.plain_line()?;
        if self.column > parent { self.folded_plain(start, end, parent) } else { self.typed(start, end) }
    }

    /// Passes one line of it, and tells where its text ends.
    #[inline(always)]
    fn plain_line(&mut self) -> Option<usize> {
        let start = self.at;
        self.at = self.text.plain_end(start);
        let end = self.text.trim_spaces(start, self.at);
        self.end_line().map(|()| end)
    }

    #[inline(always)]
    pub(super) fn typed(&mut self, start: usize, end: usize) -> Option<()> {
        let (source, length) = (self.text.bytes().get(start..)?, end - start);
        match resolve(source.get(..length)?) {
            Some(typed) => self.json.scalar(|out| typed.write_json(out)).ok(),
            None => self.json.string(source, length),
        }
    }

    /// With white space in it, it can only be a string.
    #[inline(never)]
    fn folded_plain(&mut self, start: usize, mut end: usize, parent: isize) -> Option<()> {
        let bytes = self.text.bytes();
        self.unfolded.clear();
        self.unfolded.extend_from_slice(&bytes[start..end]);
        while self.column > parent {
            let (start, gap) = (self.at, &bytes[end..self.at]);
            if gap.contains(&b'#') {
                return None;
            }
            self.fold(gap.iter().filter(|&&byte| byte == b'\n').count());
            end = self.plain_line()?;
            self.unfolded.extend_from_slice(&bytes[start..end]);
        }
        self.write_unfolded()
    }

    /// One line break between two lines is a space, and each further one is kept.
    pub(super) fn fold(&mut self, breaks: usize) {
        match breaks {
            0 | 1 => self.unfolded.push(b' '),
            _ => self.keep(breaks - 1),
        }
    }

    pub(super) fn keep(&mut self, breaks: usize) {
        self.unfolded.extend(std::iter::repeat_n(b'\n', breaks));
    }

    pub(super) fn write_unfolded(&mut self) -> Option<()> {
        self.json.string(&self.unfolded, self.unfolded.len())
    }
}
