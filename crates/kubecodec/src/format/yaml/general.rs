//! Any YAML that arrives in chunks, through the parser's events.

use std::sync::Arc;

use bytes::Bytes;
use granit_parser::{BufferedInput, Event, Parser};

use super::build::Builder;
use super::feed::{Characters, Feed, PART};
use super::read::{at, options, syntax_error};
use crate::error::Result;
use crate::format::pieces::Piece;
use crate::format::text::count_line_ends;
use crate::limits::Limits;

/// Reads stretches of one input. The limits on aliases hold for all of them together.
pub(super) struct GeneralReader {
    builder: Builder<'static>,
    limits: Limits,
    stretch: Option<Box<Stretch>>,
}

struct Stretch {
    parser: Parser<'static, BufferedInput<Characters>>,
    feed: Arc<Feed>,
    has_ended: bool,
    /// The lines of the input that the parser has not seen.
    skipped: usize,
    /// The line in which the latest document starts, as the parser counts.
    document_line: usize,
    /// Whether it starts with a list that is known to be open.
    is_in_list: bool,
}

impl GeneralReader {
    pub(super) fn new(limits: Limits) -> Self {
        Self { builder: Builder::in_pieces(limits), limits, stretch: None }
    }

    /// Goes on at `offset`, after so many `lines`. If a list is open there, `head` is the text before its entries.
    pub(super) fn restart(&mut self, head: &[u8], offset: usize, lines: usize) {
        let feed = Arc::<Feed>::default();
        let characters = Characters::new(feed.clone(), self.limits, offset - head.len());
        self.stretch = Some(Box::new(Stretch {
            parser: Parser::new_from_iter_with_options(characters, options(&self.limits)),
            feed,
            has_ended: false,
            skipped: lines - count_line_ends(head),
            document_line: 1,
            is_in_list: !head.is_empty(),
        }));
        self.feed(Bytes::copy_from_slice(head));
    }

    /// More input allows more aliases, whoever reads it.
    pub(super) fn add_input(&mut self, bytes: usize) {
        self.builder.add_input(bytes);
    }

    pub(super) fn feed(&mut self, text: Bytes) {
        if let Some(stretch) = self.stretch.as_ref().filter(|_| !text.is_empty()) {
            stretch.feed.push(text);
        }
    }

    /// The stretch has no more text.
    pub(super) fn end(&mut self) {
        if let Some(stretch) = &mut self.stretch {
            stretch.feed.end();
            stretch.has_ended = true;
        }
    }

    /// The parser cannot wait in the middle of a scalar, so it runs only while the longest one is at hand.
    pub(super) fn lookahead(&self) -> usize {
        self.limits.object_size().saturating_add(4 * PART)
    }

    /// The lines of the input before the latest document.
    pub(super) fn lines_before_document(&self) -> usize {
        self.stretch.as_ref().map_or(0, |stretch| stretch.skipped + stretch.document_line - 1)
    }

    /// `None` until more is fed, and at the end of the stretch.
    pub(super) fn next(&mut self) -> Result<Option<Piece>> {
        let lookahead = self.lookahead();
        let Some(stretch) = &mut self.stretch else { return Ok(None) };
        let piece = stretch.parse(&mut self.builder, &self.limits, lookahead);
        stretch.feed.check().and(piece.map_err(|error| error.below(stretch.skipped)))
    }
}

impl Stretch {
    fn parse(
        &mut self,
        builder: &mut Builder<'static>,
        limits: &Limits,
        lookahead: usize,
    ) -> Result<Option<Piece>> {
        while self.has_ended || self.feed.queued() >= lookahead {
            let Some(event) = self.parser.next() else { break };
            let (event, span) = event.map_err(|error| syntax_error(&error, limits))?;
            if matches!(event, Event::DocumentStart { .. }) {
                self.document_line = span.start.line();
            }
            match builder.event(event).map_err(|error| at(error, &span.start))? {
                Some(Piece::Opened(_)) if std::mem::take(&mut self.is_in_list) => {}
                Some(piece) => return Ok(Some(piece)),
                None => {}
            }
        }
        Ok(None)
    }
}
