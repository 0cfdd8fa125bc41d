//! Characters for the parser, from chunks that are pushed while the parser owns its input.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::mask::{mask, may_cut_before};
use super::read::as_text;
use crate::error::{Error, Result};
use crate::limits::Limits;

/// How much is checked and masked at once.
pub(super) const PART: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Feed {
    state: Mutex<State>,
    /// The bytes in `chunks`, which are asked for before every event.
    queued: AtomicUsize,
}

#[derive(Default)]
struct State {
    chunks: VecDeque<Bytes>,
    has_ended: bool,
    failure: Option<Error>,
}

impl Feed {
    pub(super) fn push(&self, chunk: Bytes) {
        self.queued.fetch_add(chunk.len(), Relaxed);
        self.state().chunks.push_back(chunk);
    }

    pub(super) fn end(&self) {
        self.state().has_ended = true;
    }

    pub(super) fn queued(&self) -> usize {
        self.queued.load(Relaxed)
    }

    /// Fails if the characters stopped before the input did, so that the parser saw a false end.
    pub(super) fn check(&self) -> Result<()> {
        match &self.state().failure {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Characters {
    feed: Arc<Feed>,
    limits: Limits,
    /// Masked text, and the place in it.
    text: String,
    at: usize,
    /// What follows `text`, and where that starts in the input.
    rest: Vec<u8>,
    offset: usize,
}

impl Characters {
    /// For text that starts at `offset` in the input.
    pub(super) fn new(feed: Arc<Feed>, limits: Limits, offset: usize) -> Self {
        Self { feed, limits, text: String::new(), at: 0, rest: Vec::new(), offset }
    }

    #[cold]
    fn refill(&mut self) {
        (self.text, self.at) = (String::new(), 0);
        match self.next_part() {
            Ok(text) => self.text = text,
            Err(error) => self.feed.state().failure = Some(error),
        }
    }

    /// Empty at the end of the input.
    fn next_part(&mut self) -> Result<String> {
        let mut state = self.feed.state();
        let length = loop {
            let Some(chunk) = state.chunks.front_mut() else {
                if state.has_ended {
                    break self.rest.len();
                }
                // The parser was only started with more than an object's worth at hand.
                return Err(self.limits.object_too_large().at_byte(self.offset));
            };
            let (part, before) = (chunk.split_to(chunk.len().min(PART)), self.rest.len());
            state.chunks.pop_front_if(|chunk| chunk.is_empty());
            self.feed.queued.fetch_sub(part.len(), Relaxed);
            self.rest.extend_from_slice(&part);
            match part.iter().rposition(|&byte| may_cut_before(byte)) {
                Some(cut) if before + cut > 0 => break before + cut,
                _ => {}
            }
        };
        let text = as_text(&self.rest[..length]).map_err(|error| error.shifted(self.offset))?;
        let masked = mask(text).unwrap_or_else(|| text.to_owned());
        self.rest.drain(..length);
        self.offset += length;
        Ok(masked)
    }
}

impl Iterator for Characters {
    type Item = char;

    #[inline]
    fn next(&mut self) -> Option<char> {
        if self.at == self.text.len() {
            self.refill();
        }
        let next = match *self.text.as_bytes().get(self.at)? {
            byte @ ..0x80 => char::from(byte),
            _ => self.text[self.at..].chars().next()?,
        };
        self.at += next.len_utf8();
        Some(next)
    }
}
