//! A body that is encoded as it is read.

use std::fmt;
use std::future::poll_fn;
use std::iter::FusedIterator;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};

use super::list::{Entries, SharedGzip};
use super::runs::RunEntries;
use super::slices::{MIN_CHUNK, Output, Sink, Slices};
use crate::error::Result;
use crate::steps::{Pace, without_pauses};

const MAX_CHUNK: usize = 64 << 10;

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
    pending: Option<Box<Pending>>,
}

struct Pending {
    entries: Entries,
    next: usize,
    pace: Pace,
    /// The chunk that a pause has interrupted.
    begun: Option<Output>,
}

impl Chunks {
    pub(crate) fn whole(body: Bytes) -> Self {
        Self { ready: body, pending: None }
    }

    pub(super) fn new(entries: Entries) -> Self {
        let pending = Pending { entries, next: 0, pace: Pace::default(), begun: None };
        Self { ready: Bytes::new(), pending: Some(Box::new(pending)) }
    }

    /// The whole body from its start, compressed, if it is a list whose compression can be shared.
    pub(crate) fn take_shared_gzip(&mut self) -> Option<SharedGzip> {
        let key = self.pending.as_ref()?.entries.run_key()?;
        self.pending.take().map(|pending| SharedGzip::new(pending.entries, key, pending.pace))
    }

    /// Goes on with the steps of earlier work, instead of starting with a long one.
    pub(crate) fn at_pace(mut self, pace: Pace) -> Self {
        if let Some(pending) = &mut self.pending {
            pending.pace = pace;
        }
        self
    }

    /// How many bytes are left, once all of them are encoded.
    pub(crate) fn remaining(&self) -> Option<usize> {
        self.pending.is_none().then_some(self.ready.len())
    }

    /// Encodes at least `length` bytes if there are that many, and tells how many are ready.
    pub(crate) fn poll_ahead(&mut self, context: &Context<'_>, length: usize) -> Poll<Result<usize>> {
        if self.ready.len() < length && self.pending.is_some() {
            let out = ready!(self.poll_fill(context, || Output::contiguous(length + MIN_CHUNK), length))?;
            self.ready = out.buffer.into();
        }
        Poll::Ready(Ok(self.ready.len()))
    }

    /// [`next`](Iterator::next) in short steps.
    pub(crate) fn poll_next(&mut self, context: &Context<'_>) -> Poll<Option<Result<Bytes>>> {
        ready!(self.poll_ahead(context, MIN_CHUNK))?;
        let chunk = if self.ready.len() > MAX_CHUNK {
            self.ready.split_to(MAX_CHUNK)
        } else {
            std::mem::take(&mut self.ready)
        };
        Poll::Ready((!chunk.is_empty()).then_some(Ok(chunk)))
    }

    /// Lends the bytes that objects hold instead of copying them, for a vectored write.
    pub(crate) fn poll_next_slices(&mut self, context: &Context<'_>) -> Poll<Option<Result<Slices>>> {
        let slices =
            ready!(self.poll_fill(context, Output::vectored, MIN_CHUNK.midpoint(MAX_CHUNK)))?.into_slices();
        Poll::Ready(slices.has_remaining().then_some(Ok(slices)))
    }

    /// Moves what is ready to an output, and adds entries until it has `length` bytes.
    fn poll_fill(
        &mut self,
        context: &Context<'_>,
        new: impl FnOnce() -> Output,
        length: usize,
    ) -> Poll<Result<Output>> {
        let mut out = self.pending.as_mut().and_then(|pending| pending.begun.take()).unwrap_or_else(new);
        let ready = std::mem::take(&mut self.ready);
        out.share(&ready, 0..ready.len());
        let Some(mut pending) = self.pending.take() else { return Poll::Ready(Ok(out)) };
        let count = pending.entries.objects.len();
        if pending.next == 0 && out.len() == 0 {
            out.buffer.extend_from_slice(&pending.entries.head);
        }
        while (out.len() < length || pending.next == 0) && pending.next < count {
            if pending.pace.poll(context).is_pending() {
                pending.begun = Some(out);
                self.pending = Some(pending);
                return Poll::Pending;
            }
            if pending.next > 0 {
                out.buffer.extend_from_slice(pending.entries.separator());
            }
            pending.pace.spend(pending.entries.write(pending.next, &mut out)?);
            pending.next += 1;
        }
        if pending.next == count {
            out.buffer.extend_from_slice(&pending.entries.tail);
        } else {
            self.pending = Some(pending);
        }
        Poll::Ready(Ok(out))
    }
}

impl Iterator for Chunks {
    type Item = Result<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        without_pauses(poll_fn(|context| self.poll_next(context)))
    }
}

impl FusedIterator for Chunks {}

impl fmt::Debug for Chunks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunks").finish_non_exhaustive()
    }
}
