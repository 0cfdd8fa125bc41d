//! The YAML that programs and most people write, straight to JSON.
//!
//! It reads block and flow collections, and scalars in all five styles. It declines anchors, tags, merges,
//! directives, keys that are repeated or not strings as they stand, tabs between tokens, and every error.
//! The general reader then takes over, and is the oracle for all that is accepted here.

mod block;
mod block_scalar;
mod flow;
mod plain;
mod quoted;
mod text;

use text::{Text, is_printable};

use crate::format::pieces::{ByKey, EntriesKey, Piece};
use crate::format::scratch;
use crate::format::sorted::{OpenMap, SortedJson};
use crate::limits::Limits;

/// The column of a document's end, and of the parent of its root.
const OUTSIDE: isize = -1;

/// The JSON of each document that is not blank.
pub(super) fn read_whole(mut text: &[u8], limits: &Limits) -> Option<Vec<Vec<u8>>> {
    scratch::with(|buffer| {
        let mut documents = Vec::new();
        while !text.is_empty() {
            let mut reader = Reader::new(text, buffer, limits);
            reader.document(false)?;
            documents.extend(Some(reader.json.written().to_vec()).filter(|json| !json.is_empty()));
            text = &text[reader.passed()?..];
        }
        Some(documents)
    })
}

/// A list whose entries are being read.
pub(super) struct List {
    /// The document up to the first entry's dash.
    start: Vec<u8>,
    key: EntriesKey,
    /// That of the dashes.
    column: usize,
}

impl List {
    /// The lines before the first entry.
    pub(super) fn head(&self) -> &[u8] {
        &self.start[..self.start.len() - self.column - 1]
    }
}

/// What whole lines at the start of some text hold.
pub(super) struct ParsedLines {
    pub length: usize,
    pub piece: Piece,
    pub then: Continuation,
}

pub(super) enum Continuation {
    Same,
    Entries(List),
    /// That was the last entry, and this is the rest of its document.
    Document(Piece),
}

/// Reads the next entry of `list`, or else the next document as far as its entries. Also tells whether the
/// end of `text` was looked at, in which case more text may change the result.
pub(super) fn step(text: &[u8], list: Option<&List>, limits: &Limits) -> (Option<ParsedLines>, bool) {
    scratch::with(|buffer| {
        let mut reader = Reader::new(text, buffer, limits);
        let step = match list {
            Some(list) => reader.entry_step(list),
            None => reader.document_step(),
        };
        (step, reader.text.has_shown_end())
    })
}

/// After a node in block style, it stands at the first character of the next line that has content.
struct Reader<'a> {
    text: Text<'a>,
    at: usize,
    /// The indentation of that line.
    column: isize,
    json: SortedJson<'a>,
    /// For a scalar that does not stand in the text as it is.
    unfolded: Vec<u8>,
    limits: &'a Limits,
}

/// A root map that has been read as far as its entries.
struct Root {
    map: OpenMap,
    column: isize,
    key: EntriesKey,
}

impl<'a> Reader<'a> {
    fn new(text: &'a [u8], buffer: &'a mut Vec<u8>, limits: &'a Limits) -> Self {
        // An entry starts two levels down, and the general reader allows just two more.
        let json = SortedJson::new(buffer, limits.nesting());
        Self { text: Text::new(text), at: 0, column: OUTSIDE, json, unfolded: Vec::new(), limits }
    }

    fn document_step(&mut self) -> Option<ParsedLines> {
        let root = self.document(true)?;
        let (length, json) = (self.passed()?, self.within_limit()?);
        let (piece, then) = match root {
            Some(Root { key, .. }) => {
                let start = self.text.bytes()[..=self.at].to_vec();
                (Piece::Opened(key), Continuation::Entries(List { start, key, column: self.at - length }))
            }
            None if json.is_empty() => (Piece::Nothing, Continuation::Same),
            None => {
                (Piece::Document { outline: json.to_vec(), has_gap: ByKey::default() }, Continuation::Same)
            }
        };
        Some(ParsedLines { length, piece, then })
    }

    /// An entry is only given out once what follows it is known to be no part of it.
    fn entry_step(&mut self, list: &List) -> Option<ParsedLines> {
        let column = list.column as isize;
        self.at = list.column;
        self.element(column)?;
        let piece = Piece::Entry(list.key, self.within_limit()?.to_vec().into());
        let then = if self.is_at_element(column) {
            Continuation::Same
        } else {
            Continuation::Document(self.outline(list)?)
        };
        Some(ParsedLines { length: self.passed()?, piece, then })
    }

    /// Reads the start of `list` once more, and goes on with what follows its entries.
    fn outline(&mut self, list: &List) -> Option<Piece> {
        scratch::with(|buffer| {
            let mut reader = Reader::new(&list.start, buffer, self.limits);
            let Root { map, column, key } = reader.document(true)??;
            (reader.text, reader.at, reader.column) = (Text::new(self.text.bytes()), self.at, self.column);
            let second = reader.root_members(map, column);
            self.text.note_end(reader.text.has_shown_end());
            if second?.is_some() || !reader.is_at_next_document() {
                return None;
            }
            (self.at, self.column) = (reader.at, reader.column);
            let mut has_gap = ByKey::default();
            has_gap[key] = true;
            Some(Piece::Document { outline: reader.within_limit()?.to_vec(), has_gap })
        })
    }

    /// Reads up to the next document, or if it `splits`, up to the first entry of a list.
    fn document(&mut self, splits: bool) -> Option<Option<Root>> {
        self.find_content(0);
        if self.text.is_marker(self.at, b'-') && self.column == OUTSIDE {
            self.at += 3;
            let start = self.text.skip_spaces(self.at);
            if self.text.byte(start) == b'{' {
                self.at = start;
            } else {
                self.end_line()?;
            }
        }
        match self.text.byte(self.at) {
            b'{' => self.flow_map(OUTSIDE, splits).and_then(|()| self.end_line())?,
            _ if self.column == OUTSIDE => {}
            _ if splits && self.key(self.column).is_some() => {
                let map = self.json.open_map()?;
                if let Some(root) = self.root_members(map, self.column)? {
                    return Some(Some(root));
                }
            }
            _ => self.node(OUTSIDE, self.column)?,
        }
        self.is_at_next_document().then_some(None)
    }

    /// Stops at the first entry, if there is one.
    fn root_members(&mut self, map: OpenMap, column: isize) -> Option<Option<Root>> {
        while self.column == column {
            let key = self.key(column)?;
            let Some(entries) = self.entries_key(&key) else {
                self.member(key, column)?;
                continue;
            };
            self.write_key(&key)?;
            self.end_line()?;
            self.json.literal("[]");
            let has_entries = self.column >= column && self.is_at_element(self.column);
            return has_entries.then_some(Some(Root { map, column, key: entries }));
        }
        self.json.close_map(map).map(|()| None)
    }

    fn is_at_next_document(&self) -> bool {
        self.column == OUTSIDE && !self.text.is_marker(self.at, b'.')
    }

    /// The length of the lines that were read, unless they have a character that needs a closer look.
    fn passed(&self) -> Option<usize> {
        let length = self.at - self.column.max(0) as usize;
        is_printable(&self.text.bytes()[..length]).then_some(length)
    }

    /// The general reader counts no more than the bytes of the JSON.
    fn within_limit(&self) -> Option<&[u8]> {
        Some(self.json.written()).filter(|json| json.len() <= self.limits.object_size())
    }

    /// Passes the rest of a line that has nothing but a comment left, and finds the next content.
    #[inline(always)]
    fn end_line(&mut self) -> Option<()> {
        let end = if self.text.byte(self.at) == b'\n' { self.at } else { self.comment_end()? };
        self.find_content(end + 1);
        Some(())
    }

    /// The end of the line, if it has nothing but a comment left.
    fn comment_end(&self) -> Option<usize> {
        let start = self.text.skip_spaces(self.at);
        let is_empty = self.text.is_break(start) || (start > self.at && self.text.byte(start) == b'#');
        is_empty.then(|| self.text.line_feed(start))
    }

    /// Passes blank lines and comments, from the start of a line.
    #[inline(always)]
    fn find_content(&mut self, mut line: usize) {
        loop {
            let at = self.text.skip_spaces(line);
            if !matches!(self.text.byte(at), b'\n' | b'\r' | b'#') {
                let is_marker =
                    at == line && (self.text.is_marker(at, b'-') || self.text.is_marker(at, b'.'));
                (self.at, self.column) = (at, if is_marker { OUTSIDE } else { (at - line) as isize });
                return;
            } else if at >= self.text.bytes().len() {
                (self.at, self.column) = (self.text.bytes().len(), OUTSIDE);
                return;
            }
            line = self.text.line_feed(at) + 1;
        }
    }
}
