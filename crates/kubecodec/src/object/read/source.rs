//! The chunks of a file, inflated and in UTF-8.

use std::collections::VecDeque;
use std::io;
use std::iter::Fuse;

use bytes::Bytes;
use kubecodec_negotiation::Format;

use super::file::{is_cbor, most_inflated, opens_json};
use crate::error::{Error, ErrorKind, Result};
use crate::format::gzip::{self, Inflater};
use crate::format::protobuf::envelope::MAGIC;
use crate::format::text;
use crate::limits::Limits;

/// Within so many bytes, every binary format shows that it is no text.
const SNIFFED: usize = 32;
const MOST_BRACKETS: usize = 16 << 20;

pub(super) struct Source<I> {
    chunks: Fuse<I>,
    compressed: Option<Compressed>,
    /// What was looked at, and is given out first.
    ahead: VecDeque<Bytes>,
}

struct Compressed {
    input: Bytes,
    inflater: Inflater,
    /// How much more it may inflate to.
    left: usize,
    limits: Limits,
}

impl<I: Iterator<Item = io::Result<Bytes>>> Source<I> {
    pub(super) fn open(chunks: I, limits: Limits) -> Result<(Self, Format)> {
        let mut source = Self { chunks: chunks.fuse(), compressed: None, ahead: VecDeque::new() };
        let mut start = source.take(MAGIC.len())?;
        if gzip::is_gzip(&start) {
            // The ratio is that of the whole file.
            let input = source.rest_after(start)?;
            let left = most_inflated(input.len(), &limits);
            source.compressed = Some(Compressed { input, inflater: Inflater::default(), left, limits });
            start = source.take(MAGIC.len())?;
        }
        let format = if start.starts_with(MAGIC) || is_cbor(&start) {
            if is_cbor(source.ahead.push_back_mut(start)) { Format::Cbor } else { Format::Protobuf }
        } else {
            source.open_text(start)?
        };
        Ok((source, format))
    }

    fn open_text(&mut self, start: Bytes) -> Result<Format> {
        let start = if text::is_wide(&start) { self.rest_after(start)? } else { start };
        self.ahead.push_front(text::to_utf8(start)?);
        let mut text = self.take(SNIFFED)?;
        let is_json = loop {
            if let Some(is_json) = opens_json(&text) {
                break is_json;
            }
            let length = text.len();
            self.ahead.push_front(text);
            text = self.take(2 * length + 1)?;
            // Brackets alone are JSON that was cut short, or that is too deep.
            if text.len() == length || length > MOST_BRACKETS {
                break opens_json(&text).unwrap_or(!text.trim_ascii().is_empty());
            }
        };
        if !is_json
            && text.iter().take(SNIFFED).any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
        {
            let cause = "this is not JSON, YAML, protobuf or CBOR (text in UTF-16 needs a byte-order mark)";
            return Err(Error::syntax(cause));
        }
        self.ahead.push_front(text);
        Ok(if is_json { Format::Json } else { Format::Yaml })
    }

    pub(super) fn is_gzip(&self) -> bool {
        self.compressed.is_some()
    }

    pub(super) fn next(&mut self) -> Result<Option<Bytes>> {
        if let Some(chunk) = self.ahead.pop_front() {
            return Ok(Some(chunk));
        }
        match &mut self.compressed {
            Some(compressed) => compressed.next(),
            None => self
                .chunks
                .next()
                .transpose()
                .map_err(|error| Error::new(ErrorKind::Source, error.to_string())),
        }
    }

    /// At least `length` bytes, or all that are left. A single chunk is not copied.
    pub(super) fn take(&mut self, length: usize) -> Result<Bytes> {
        let first = self.next()?.unwrap_or_default();
        if first.len() >= length {
            return Ok(first);
        }
        let Some(second) = self.next()? else { return Ok(first) };
        let mut joined = [first, second].concat();
        while joined.len() < length
            && let Some(chunk) = self.next()?
        {
            joined.extend_from_slice(&chunk);
        }
        Ok(joined.into())
    }

    fn rest_after(&mut self, start: Bytes) -> Result<Bytes> {
        self.ahead.push_front(start);
        self.take(usize::MAX)
    }

    /// Damaged gzip inflates to nonsense, and is only found out at its end. That is then the error to give.
    pub(super) fn cause_of(&mut self, error: Error) -> Error {
        let Some(compressed) = &mut self.compressed else { return error };
        std::iter::from_fn(|| compressed.next().transpose()).find_map(Result::err).unwrap_or(error)
    }
}

impl Compressed {
    fn next(&mut self) -> Result<Option<Bytes>> {
        if self.input.is_empty() && !self.inflater.has_output() {
            return self.inflater.finish().map(|()| None);
        }
        let chunk = self.inflater.step(&mut self.input).and_then(|chunk| {
            self.left = self.left.checked_sub(chunk.len()).ok_or_else(|| self.limits.inflates_too_much())?;
            Ok(Some(chunk))
        });
        // Nothing follows an error.
        chunk.inspect_err(|_| (self.input, self.inflater) = Default::default())
    }
}
