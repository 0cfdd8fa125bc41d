//! The body of every reply.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_core::Stream;
use http_body::{Frame, SizeHint};

use crate::error::{Error, Result};

/// An [`http_body::Body`] that encodes as it is polled. An error means that the body is incomplete,
/// and servers abort the response on it.
///
/// ```
/// use http_body::Body as _;
///
/// assert_eq!(kubecodec::Body::from(bytes::Bytes::from("ok")).size_hint().exact(), Some(2));
/// ```
#[derive(Default)]
pub struct Body {
    source: Source,
    remaining: Option<usize>,
}

enum Source {
    Whole(Bytes),
    Chunks(Box<dyn Iterator<Item = Result<Bytes>> + Send>),
    Stream(Pin<Box<dyn Stream<Item = Result<Bytes>> + Send>>),
}

impl Default for Source {
    fn default() -> Self {
        Self::Whole(Bytes::new())
    }
}

impl Body {
    pub(crate) fn from_chunks(
        chunks: impl Iterator<Item = Result<Bytes>> + Send + 'static,
        length: Option<usize>,
    ) -> Self {
        Self { source: Source::Chunks(Box::new(chunks)), remaining: length }
    }

    pub(crate) fn from_stream(stream: impl Stream<Item = Result<Bytes>> + Send + 'static) -> Self {
        Self { source: Source::Stream(Box::pin(stream)), remaining: None }
    }

    fn remaining(&self) -> Option<usize> {
        match &self.source {
            Source::Whole(bytes) => Some(bytes.len()),
            _ => self.remaining,
        }
    }
}

impl From<Bytes> for Body {
    fn from(bytes: Bytes) -> Self {
        Self { source: Source::Whole(bytes), remaining: None }
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Error;

    #[inline]
    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>>>> {
        let next = match &mut self.source {
            Source::Whole(bytes) => (!bytes.is_empty()).then(|| Ok(std::mem::take(bytes))),
            Source::Chunks(chunks) => chunks.next(),
            Source::Stream(stream) => std::task::ready!(stream.as_mut().poll_next(context)),
        };
        if let (Some(remaining), Some(Ok(chunk))) = (&mut self.remaining, &next) {
            *remaining = remaining.saturating_sub(chunk.len());
        }
        Poll::Ready(next.map(|chunk| chunk.map(Frame::data)))
    }

    fn is_end_stream(&self) -> bool {
        self.remaining() == Some(0)
    }

    fn size_hint(&self) -> SizeHint {
        self.remaining().map_or_else(SizeHint::new, |length| SizeHint::with_exact(length as u64))
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").field("remaining", &self.remaining()).finish_non_exhaustive()
    }
}
