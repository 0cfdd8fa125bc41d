//! YAML that arrives in chunks, one list entry or document at a time.

use std::sync::Arc;

use bytes::Bytes;
use granit_parser::{BufferedInput, Parser};

use super::build::Builder;
use super::feed::{Characters, Feed, PART};
use super::read::{at, options, syntax_error};
use crate::error::Result;
use crate::format::pieces::{Piece, ReadPieces};
use crate::limits::Limits;

pub(crate) struct PieceReader {
    parser: Parser<'static, BufferedInput<Characters>>,
    feed: Arc<Feed>,
    builder: Builder<'static>,
    limits: Limits,
    /// The parser cannot wait in the middle of a scalar, so it runs only while the longest one is at hand.
    needed: usize,
}

impl PieceReader {
    pub(crate) fn new(limits: Limits) -> Self {
        let feed = Arc::<Feed>::default();
        let characters = Characters::new(feed.clone(), limits);
        Self {
            parser: Parser::new_from_iter_with_options(characters, options(&limits)),
            feed,
            builder: Builder::in_pieces(limits),
            limits,
            needed: limits.object_size().saturating_add(4 * PART),
        }
    }

    fn parse(&mut self) -> Result<Option<Piece>> {
        while self.feed.queued() >= self.needed {
            let Some(event) = self.parser.next() else { break };
            let (event, span) = event.map_err(|error| syntax_error(&error, &self.limits))?;
            if let Some(piece) = self.builder.event(event).map_err(|error| at(error, &span.start))? {
                return Ok(Some(piece));
            }
        }
        Ok(None)
    }
}

impl ReadPieces for PieceReader {
    fn push(&mut self, chunk: Bytes) {
        self.builder.add_input(chunk.len());
        self.feed.push(chunk);
    }

    fn end(&mut self) {
        self.feed.end();
        self.needed = 0;
    }

    fn next(&mut self) -> Result<Option<Piece>> {
        let piece = self.parse();
        self.feed.check().and(piece)
    }
}
