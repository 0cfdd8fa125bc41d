//! Maps and sequences that are laid out by indentation. `parent` is the column of the one around a node.

use super::{OUTSIDE, Reader};
use crate::format::pieces::EntriesKey;
use crate::format::yaml::resolve::resolve;

/// The general reader wants the colon within 1,024 characters, and masking may add some.
const LONGEST_KEY: usize = 500;

/// A key that is a string as it stands in the text.
pub(super) struct Key {
    start: usize,
    length: usize,
    /// Just past the colon.
    end: usize,
    /// Whether it follows a `?`, as go-yaml writes keys of over 128 bytes.
    is_explicit: bool,
}

impl Reader<'_> {
    /// Reads a node that starts in `column`, with nothing but dashes before it.
    pub(super) fn node(&mut self, parent: isize, column: isize) -> Option<()> {
        if self.is_at_dash() {
            return self.sequence(column);
        }
        let Some(mut key) = self.key(column) else {
            return if parent == OUTSIDE && self.text.byte(self.at) != b'[' {
                None
            } else {
                self.leaf(parent)
            };
        };
        let map = self.json.open_map()?;
        loop {
            self.member(key, column)?;
            if self.column != column {
                return self.json.close_map(map);
            }
            key = self.key(column)?;
        }
    }

    fn sequence(&mut self, column: isize) -> Option<()> {
        self.json.open_array()?;
        loop {
            self.element(column)?;
            if !self.is_at_element(column) {
                self.json.close_array();
                return Some(());
            }
        }
    }

    #[inline(always)]
    fn is_at_dash(&self) -> bool {
        self.text.byte(self.at) == b'-' && self.text.is_blank(self.at + 1)
    }

    #[inline(always)]
    pub(super) fn is_at_element(&self, column: isize) -> bool {
        self.column == column && self.is_at_dash()
    }

    /// Reads from a dash on.
    #[inline]
    pub(super) fn element(&mut self, column: isize) -> Option<()> {
        self.at += 1;
        match self.rest_of_line()? {
            Some(spaces) => self.node(column, column + 1 + spaces),
            None => self.node_below(column),
        }
    }

    #[inline(always)]
    pub(super) fn member(&mut self, key: Key, column: isize) -> Option<()> {
        self.write_key(&key)?;
        match self.rest_of_line()? {
            Some(spaces) if key.is_explicit => self.node(column, column + 1 + spaces),
            Some(_) => self.leaf(column),
            None if self.is_at_element(column) => self.sequence(column),
            None => self.node_below(column),
        }
    }

    /// Moves to the next content after a dash or a colon. If that is in the same line, tells how far it was.
    #[inline(always)]
    fn rest_of_line(&mut self) -> Option<Option<isize>> {
        if self.text.byte(self.at) == b' ' {
            let (before, next) = (self.at, self.at + 1);
            let start = if self.text.byte(next) == b' ' { self.text.skip_spaces(next) } else { next };
            if !matches!(self.text.byte(start), b'\n' | b'\r' | b'#') {
                self.at = start;
                return Some(Some((start - before) as isize));
            }
        }
        self.end_line().map(|()| None)
    }

    #[inline(always)]
    fn node_below(&mut self, parent: isize) -> Option<()> {
        if self.column > parent {
            return self.node(parent, self.column);
        }
        self.json.literal("null");
        Some(())
    }

    /// Reads a scalar, or a collection in flow style.
    #[inline(always)]
    fn leaf(&mut self, parent: isize) -> Option<()> {
        match self.text.byte(self.at) {
            b'{' if self.text.byte(self.at + 1) == b'}' => {
                self.at += 2;
                let map = self.json.open_map()?;
                self.json.close_map(map)?;
            }
            b'{' | b'[' | b'"' | b'\'' => self.flow_node(parent)?,
            b'|' | b'>' => return self.block_scalar(parent),
            _ => return self.plain(parent),
        }
        self.end_line()
    }

    /// The key that starts here, in `column`.
    #[inline(always)]
    pub(super) fn key(&self, column: isize) -> Option<Key> {
        if self.text.byte(self.at) == b'?' {
            return self.explicit_key(column);
        }
        let key = self.key_before_colon(|at| self.text.plain_end(at))?;
        self.text.is_blank(key.end).then_some(key)
    }

    #[inline(always)]
    pub(super) fn key_before_colon(&self, plain_end: impl Fn(usize) -> usize) -> Option<Key> {
        let key = self.name(self.at, plain_end)?;
        (self.text.byte(key.end - 1) == b':' && key.end - self.at <= LONGEST_KEY).then_some(key)
    }

    #[cold]
    fn explicit_key(&self, column: isize) -> Option<Key> {
        let key = self.name(self.at + 2, |at| self.text.plain_end(at))?;
        let line = self.text.line_feed(key.end - 1) + 1;
        let colon = self.text.skip_spaces(line);
        let is_key = self.text.byte(self.at + 1) == b' '
            && self.text.is_break(key.end - 1)
            && (colon - line) as isize == column
            && self.text.byte(colon) == b':'
            && self.text.is_blank(colon + 1);
        is_key.then_some(Key { end: colon + 1, is_explicit: true, ..key })
    }

    /// A key at `at`, whatever is in the place of its colon.
    #[inline(always)]
    fn name(&self, at: usize, plain_end: impl Fn(usize) -> usize) -> Option<Key> {
        if matches!(self.text.byte(at), b'"' | b'\'') {
            let end = self.verbatim_end(at)?;
            return Some(Key { start: at + 1, length: end - at - 1, end: end + 2, is_explicit: false });
        } else if !self.starts_plain(at) {
            return None;
        }
        let end = plain_end(at);
        let name = self.text.bytes().get(at..self.text.trim_spaces(at, end))?;
        let is_string = name != b"<<" && resolve(name).is_none();
        is_string.then_some(Key { start: at, length: name.len(), end: end + 1, is_explicit: false })
    }

    /// Also moves past its colon.
    #[inline(always)]
    pub(super) fn write_key(&mut self, key: &Key) -> Option<()> {
        self.at = key.end;
        self.json.key(self.text.bytes().get(key.start..)?, key.length)
    }

    pub(super) fn entries_key(&self, key: &Key) -> Option<EntriesKey> {
        EntriesKey::named(str::from_utf8(self.text.bytes().get(key.start..key.start + key.length)?).ok()?)
    }
}
