//! A body that is encoded as it is read.

use std::fmt;
use std::iter::FusedIterator;

use bytes::{Buf, Bytes};

use super::slices::{Output, Sink, Slices};
use crate::error::Result;

pub(crate) const MIN_CHUNK: usize = 32 << 10;
const MAX_CHUNK: usize = 64 << 10;

/// Appends the entry with this index.
type WriteEntry = Box<dyn FnMut(usize, &mut Output) -> Result<()> + Send + Sync>;

/// The bytes of a body, 32 to 64 KiB at a time, each encoded when it is asked for.
///
/// After an error there is nothing more: the body is incomplete, and must not be passed off as whole.
///
/// ```
/// use kubecodec::{Codec, Format, Representation};
///
/// let codec = Codec::new();
/// let list = codec.read_list(r#"{"kind":"PodList","items":[{}]}"#, Format::Json)?;
/// let mut body = Vec::new();
/// for chunk in codec.encoder(Representation::new(Format::Yaml)).list(&list)? {
///     body.extend_from_slice(&chunk?);
/// }
/// assert_eq!(body, b"items:\n- {}\nkind: PodList\n");
/// # Ok::<(), kubecodec::Error>(())
/// ```
pub struct Chunks {
    /// Encoded, and not yet handed out.
    ready: Bytes,
    pending: Option<Pending>,
}

struct Pending {
    head: Vec<u8>,
    indices: std::ops::Range<usize>,
    write_entry: WriteEntry,
    tail: Vec<u8>,
}

impl Chunks {
    pub(crate) fn whole(body: Bytes) -> Self {
        Self { ready: body, pending: None }
    }

    pub(super) fn new(
        (head, tail): (Vec<u8>, Vec<u8>),
        count: usize,
        write_entry: impl FnMut(usize, &mut Output) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let pending = Pending { head, indices: 0..count, write_entry: Box::new(write_entry), tail };
        Self { ready: Bytes::new(), pending: Some(pending) }
    }

    /// How many bytes are left, once all of them are encoded.
    pub(crate) fn remaining(&self) -> Option<usize> {
        self.pending.is_none().then_some(self.ready.len())
    }

    /// Encodes at least `length` bytes now if there are that many, and tells how many are ready.
    pub(crate) fn encode_ahead(&mut self, length: usize) -> Result<usize> {
        if self.ready.len() < length && self.pending.is_some() {
            self.ready = self.fill(Output::contiguous(length + MIN_CHUNK), length)?.buffer.into();
        }
        Ok(self.ready.len())
    }

    /// Like [`next`](Iterator::next), but lends the bytes that objects hold instead of copying them.
    /// Use it where the chunk goes to a vectored write.
    pub fn next_slices(&mut self) -> Option<Result<Slices>> {
        let slices = self.fill(Output::vectored(), MIN_CHUNK.midpoint(MAX_CHUNK)).map(Output::into_slices);
        slices.map(|slices| slices.has_remaining().then_some(slices)).transpose()
    }

    /// Moves what is ready to `out`, and adds entries until it has `length` bytes.
    fn fill(&mut self, mut out: Output, length: usize) -> Result<Output> {
        let ready = std::mem::take(&mut self.ready);
        out.share(&ready, 0..ready.len());
        let Some(mut pending) = self.pending.take() else { return Ok(out) };
        out.buffer.extend_from_slice(&std::mem::take(&mut pending.head));
        while out.len() < length
            && let Some(index) = pending.indices.next()
        {
            (pending.write_entry)(index, &mut out)?;
        }
        if pending.indices.is_empty() {
            out.buffer.extend_from_slice(&pending.tail);
        } else {
            self.pending = Some(pending);
        }
        Ok(out)
    }
}

impl Iterator for Chunks {
    type Item = Result<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Err(error) = self.encode_ahead(MIN_CHUNK) {
            return Some(Err(error));
        }
        let chunk = if self.ready.len() > MAX_CHUNK {
            self.ready.split_to(MAX_CHUNK)
        } else {
            std::mem::take(&mut self.ready)
        };
        (!chunk.is_empty()).then_some(Ok(chunk))
    }
}

impl FusedIterator for Chunks {}

impl fmt::Debug for Chunks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunks").finish_non_exhaustive()
    }
}
