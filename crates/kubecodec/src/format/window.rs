//! Contiguous bytes over input that arrives in chunks. Only what spans two chunks is copied.

use std::collections::VecDeque;

use bytes::{Buf, Bytes};

/// The least that is copied across a seam, if it is at hand.
const BRIDGE: usize = 4 << 10;

#[derive(Default)]
pub(crate) struct Window {
    bytes: Bytes,
    /// Where `bytes` start in the input.
    offset: usize,
    chunks: VecDeque<Bytes>,
    /// How much of the first chunk is also at the end of `bytes`.
    copied: usize,
    /// The bytes in `chunks` that follow `bytes`.
    beyond: usize,
    has_ended: bool,
}

impl Window {
    pub(crate) fn push(&mut self, chunk: Bytes) {
        self.beyond += self.chunks.push_back_mut(chunk).len();
    }

    /// No more will be pushed.
    pub(crate) fn end(&mut self) {
        self.has_ended = true;
    }

    pub(crate) fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// All that has not been passed.
    pub(crate) fn into_chunks(mut self) -> Vec<Bytes> {
        self.chunks.front_mut().into_iter().for_each(|chunk| chunk.advance(self.copied));
        self.chunks.push_front(self.bytes);
        self.chunks.into()
    }

    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    /// Whether the window reaches to the end of the input.
    pub(crate) fn is_last(&self) -> bool {
        self.has_ended && self.beyond == 0
    }

    pub(crate) fn advance(&mut self, length: usize) {
        self.bytes.advance(length);
        self.offset += length;
        if self.copied > 0 && self.bytes.len() <= self.copied {
            let chunk = self.chunks.pop_front().unwrap_or_default();
            self.beyond -= chunk.len() - self.copied;
            self.bytes = chunk.slice(std::mem::take(&mut self.copied) - self.bytes.len()..);
        }
    }

    /// Takes back what was passed since the window was `earlier`. That is copied only if it has grown since.
    pub(crate) fn put_back(&mut self, earlier: Bytes, mut passed: Vec<Bytes>) {
        let length = passed.iter().map(Bytes::len).sum::<usize>();
        let is_same = length + passed.push_mut(std::mem::take(&mut self.bytes)).len() == earlier.len();
        self.bytes = if is_same { earlier } else { passed.concat().into() };
        self.offset -= length;
    }

    /// Doubles the window, so that reading it again and again stays linear, but copies it to no more than
    /// `most` bytes. False until that much was pushed.
    pub(crate) fn grow(&mut self, most: usize) -> bool {
        let room = most.saturating_sub(self.bytes.len());
        if !self.has_ended && self.beyond < self.bytes.len().min(room).max(1) {
            return false;
        }
        if self.bytes.is_empty() {
            self.bytes = self.chunks.pop_front().unwrap_or_default();
            self.beyond -= self.bytes.len();
            return true;
        }
        let length = self.bytes.len() + self.bytes.len().max(BRIDGE).min(room).min(self.beyond);
        let mut joined = Vec::with_capacity(length);
        joined.extend_from_slice(&self.bytes);
        while joined.len() < length
            && let Some(chunk) = self.chunks.front()
        {
            let end = chunk.len().min(self.copied + length - joined.len());
            joined.extend_from_slice(&chunk[self.copied..end]);
            self.copied = if end == chunk.len() { 0 } else { end };
            self.chunks.pop_front_if(|chunk| end == chunk.len());
        }
        self.beyond -= length - self.bytes.len();
        self.bytes = joined.into();
        true
    }
}
