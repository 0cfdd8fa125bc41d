//! A body that is encoded as it is read.

use std::fmt;
use std::iter::FusedIterator;

use bytes::Bytes;

use crate::error::Result;

const MIN_CHUNK: usize = 32 << 10;
const MAX_CHUNK: usize = 64 << 10;

/// Appends the entry with this index.
type WriteEntry = Box<dyn FnMut(usize, &mut Vec<u8>) -> Result<()> + Send + Sync>;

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
        write_entry: impl FnMut(usize, &mut Vec<u8>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let pending = Pending { head, indices: 0..count, write_entry: Box::new(write_entry), tail };
        Self { ready: Bytes::new(), pending: Some(pending) }
    }

    /// How many bytes are left, once all of them are encoded.
    pub(crate) fn remaining(&self) -> Option<usize> {
        self.pending.is_none().then_some(self.ready.len())
    }

    fn refill(&mut self) -> Result<()> {
        let Some(mut pending) = self.pending.take() else { return Ok(()) };
        let mut buffer = Vec::with_capacity(MAX_CHUNK);
        buffer.extend_from_slice(&std::mem::take(&mut self.ready));
        buffer.extend_from_slice(&std::mem::take(&mut pending.head));
        while buffer.len() < MIN_CHUNK
            && let Some(index) = pending.indices.next()
        {
            (pending.write_entry)(index, &mut buffer)?;
        }
        if pending.indices.is_empty() {
            buffer.extend_from_slice(&pending.tail);
        } else {
            self.pending = Some(pending);
        }
        self.ready = buffer.into();
        Ok(())
    }
}

impl Iterator for Chunks {
    type Item = Result<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.len() < MIN_CHUNK
            && let Err(error) = self.refill()
        {
            return Some(Err(error));
        }
        match self.ready.len() {
            0 => None,
            ..=MAX_CHUNK => Some(Ok(std::mem::take(&mut self.ready))),
            _ => Some(Ok(self.ready.split_to(MAX_CHUNK))),
        }
    }
}

impl FusedIterator for Chunks {}

impl fmt::Debug for Chunks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunks").finish_non_exhaustive()
    }
}
