//! YAML that arrives in chunks, one list entry or document at a time.
//!
//! The fast reader goes first. From a document or an entry that it declines, the general reader reads as
//! far as the next document.

use bytes::Bytes;

use super::fast::{self, Continuation, List, ParsedLines};
use super::general::GeneralReader;
use crate::error::Result;
use crate::format::pieces::{Piece, ReadPieces};
use crate::format::text::count_line_ends;
use crate::format::window::Window;
use crate::limits::Limits;

const MARKER: &str = "---";

pub(crate) struct PieceReader {
    window: Window,
    limits: Limits,
    state: State,
    general: GeneralReader,
    /// Those before the window, while the fast reader has it.
    lines: usize,
    pushed: usize,
    has_ended: bool,
    /// The window must grow before it is read again.
    is_short: bool,
    /// The rest of a document whose last entry was just given out.
    waiting: Option<Piece>,
}

enum State {
    Fast(Option<List>),
    /// The general reader is given text. A directive belongs to the document after the next marker.
    Feeding {
        has_directive: bool,
    },
    /// It has all the text up to the next document.
    Fed,
}

impl PieceReader {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            window: Window::default(),
            limits,
            state: State::Fast(None),
            general: GeneralReader::new(limits),
            lines: 0,
            pushed: 0,
            has_ended: false,
            is_short: true,
            waiting: None,
        }
    }

    fn next_fast(&mut self) -> Option<Piece> {
        let most = self.limits.object_size();
        while let State::Fast(list) = &mut self.state
            && (!self.is_short || self.window.grow(most.saturating_add(1)))
        {
            let bytes = self.window.bytes();
            if bytes.is_empty() && self.window.is_last() {
                break;
            }
            let (step, has_seen_end) =
                fast::step(&bytes[..bytes.len().min(most)], list.as_ref(), &self.limits);
            let needs_more = has_seen_end && (bytes.len() > most || !self.window.is_last());
            self.is_short = needs_more && bytes.len() <= most;
            if let Some(ParsedLines { length, piece, then }) = step.filter(|_| !needs_more) {
                self.lines += count_line_ends(&bytes[..length]);
                self.window.advance(length);
                match then {
                    Continuation::Same => {}
                    Continuation::Entries(opened) => *list = Some(opened),
                    Continuation::Document(rest) => (*list, self.waiting) = (None, Some(rest)),
                }
                return Some(piece);
            } else if !self.is_short {
                // The general reader sees a list without the entries that were given out.
                let head = list.as_ref().map_or(&[][..], List::head);
                self.general.restart(head, self.window.offset(), self.lines);
                self.state = State::Feeding { has_directive: false };
                return Some(Piece::Nothing);
            }
        }
        None
    }

    /// Hands on what has arrived of the current document.
    fn feed(&mut self) {
        while let State::Feeding { has_directive } = &mut self.state {
            let (bytes, is_last) = (self.window.bytes(), self.window.is_last());
            let marker = find_marker(bytes);
            let undecided = if is_last { 0 } else { "\n".len() + MARKER.len() };
            let text = bytes.slice(..marker.unwrap_or(bytes.len().saturating_sub(undecided)));
            *has_directive |= may_have_directive(&text);
            let length = text.len();
            self.general.feed(text);
            self.window.advance(length);
            if marker.map_or(is_last, |_| !std::mem::take(has_directive)) {
                // It is a different error for a scalar to meet a marker than to meet the end.
                self.general.feed(marker.map_or("", |_| MARKER).into());
                self.general.end();
                self.state = State::Fed;
            } else if length == 0 && !self.window.grow(usize::MAX) {
                break;
            }
        }
    }

    fn next_general(&mut self) -> Result<Option<Piece>> {
        self.feed();
        if !matches!(self.state, State::Fed) {
            return self.general.next();
        }
        // Aliases are allowed in proportion to the input, of which this much is always seen ahead.
        if !self.has_ended && self.pushed - self.window.offset() < self.general.lookahead() {
            return Ok(None);
        }
        Ok(Some(self.general.next()?.unwrap_or_else(|| {
            (self.state, self.lines) = (State::Fast(None), self.general.lines_before_document());
            Piece::Nothing
        })))
    }
}

/// The start of the first line, other than the very first, that starts a document.
fn find_marker(text: &[u8]) -> Option<usize> {
    let stands_alone = |at: &usize| matches!(text.get(at + MARKER.len()), Some(b' ' | b'\t' | b'\r' | b'\n'));
    memchr::memmem::find_iter(text, b"\n---").map(|at| at + 1).find(stands_alone)
}

/// Whether a `%` may start a line, perhaps after a byte-order mark.
fn may_have_directive(text: &[u8]) -> bool {
    memchr::memchr_iter(b'%', text).any(|at| matches!(text[..at], [] | [.., b'\n' | b'\r' | 0xbf]))
}

impl ReadPieces for PieceReader {
    fn push(&mut self, chunk: Bytes) {
        self.pushed += chunk.len();
        self.general.add_input(chunk.len());
        self.window.push(chunk);
    }

    fn end(&mut self) {
        self.has_ended = true;
        self.window.end();
    }

    fn next(&mut self) -> Result<Option<Piece>> {
        match self.state {
            State::Fast(_) => Ok(self.waiting.take().or_else(|| self.next_fast())),
            State::Feeding { .. } | State::Fed => self.next_general(),
        }
    }
}
