//! Inflates gzip of any number of members, a bounded step at a time.

use bytes::{Buf, Bytes};
use flate2::{Decompress, FlushDecompress, Status};

use crate::error::{Error, Result};

const STEP: usize = 64 << 10;
const WINDOW_BITS: u8 = 15;

#[derive(Default)]
pub(super) struct Inflater {
    /// `None` between members.
    member: Option<Decompress>,
    /// The last step filled its buffer, so there may be more output without more input.
    is_full: bool,
    consumed: usize,
}

impl Inflater {
    pub(super) fn has_output(&self) -> bool {
        self.is_full
    }

    /// How many compressed bytes have been read.
    pub(super) fn consumed(&self) -> usize {
        self.consumed
    }

    /// Inflates from the start of `input`, up to the end of a member at most.
    pub(super) fn step(&mut self, input: &mut Bytes) -> Result<Bytes> {
        let member = self.member.get_or_insert_with(|| Decompress::new_gzip(WINDOW_BITS));
        let (before, mut out) = (member.total_in(), Vec::with_capacity(STEP));
        let status = member
            .decompress_vec(input, &mut out, FlushDecompress::None)
            .map_err(|error| Error::syntax(format!("invalid gzip data: {error}")))?;
        let read = (member.total_in() - before) as usize;
        input.advance(read);
        self.consumed += read;
        self.is_full = status != Status::StreamEnd && out.len() == out.capacity();
        if status == Status::StreamEnd {
            self.member = None;
        }
        // Whoever keeps a few bytes must not keep a whole step with them.
        Ok(out.into_boxed_slice().into())
    }

    pub(super) fn finish(&self) -> Result<()> {
        match self.member {
            Some(_) => Err(Error::truncated("the gzip data ends early").at_byte(self.consumed)),
            None => Ok(()),
        }
    }
}
