//! The body of every reply.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_core::Stream;
use http_body::{Frame, SizeHint};

use crate::encode::{Chunks, Slices};
use crate::error::{Error, Result};

/// An [`http_body::Body`] that encodes as it is polled. An error means that the body is incomplete,
/// and servers abort the response on it.
///
/// A long body pauses between short steps of work: it wakes its task and returns `Pending`.
///
/// ```
/// use http_body::Body as _;
///
/// assert_eq!(kubecodec::Body::from(bytes::Bytes::from("ok")).size_hint().exact(), Some(2));
/// ```
pub struct Body(Source);

enum Source {
    Chunks(Chunks),
    Stream(Pin<Box<dyn Stream<Item = Result<Bytes>> + Send>>),
}

impl Body {
    pub(crate) fn from_stream(stream: impl Stream<Item = Result<Bytes>> + Send + 'static) -> Self {
        Self(Source::Stream(Box::pin(stream)))
    }

    /// A body of unknown length, each chunk of which is sent as it comes. An error aborts the response.
    pub fn streamed<E: fmt::Display>(chunks: impl Stream<Item = Result<Bytes, E>> + Send + 'static) -> Self {
        Self::from_stream(Foreign(Box::pin(chunks)))
    }

    /// The same body with frames that lend the bytes that objects hold, which saves a list one copy.
    /// hyper takes it and writes it with `writev`. axum does not, since it wants `Bytes`.
    pub fn vectored(self) -> VectoredBody {
        VectoredBody(self)
    }

    fn remaining(&self) -> Option<usize> {
        match &self.0 {
            Source::Chunks(chunks) => chunks.remaining(),
            Source::Stream(_) => None,
        }
    }

    #[inline]
    fn poll_with<T: From<Bytes>>(
        &mut self,
        context: &mut Context<'_>,
        next: impl FnOnce(&mut Chunks, &Context<'_>) -> Poll<Option<Result<T>>>,
    ) -> Poll<Option<Result<Frame<T>>>> {
        match &mut self.0 {
            Source::Chunks(chunks) => next(chunks, context),
            // The task that polls a body may serve other requests too.
            Source::Stream(stream) => {
                match catch_unwind(AssertUnwindSafe(|| stream.as_mut().poll_next(context))) {
                    Ok(next) => next.map_ok(T::from),
                    Err(_) => {
                        *self = Self::default();
                        Poll::Ready(Some(Err(Error::truncated("the stream of the body panicked"))))
                    }
                }
            }
        }
        .map_ok(Frame::data)
    }
}

/// A stream with errors of its own.
struct Foreign<S>(Pin<Box<S>>);

impl<S: Stream<Item = Result<Bytes, E>>, E: fmt::Display> Stream for Foreign<S> {
    type Item = Result<Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.as_mut().poll_next(context).map_err(|error| Error::truncated(error.to_string()))
    }
}

impl Default for Body {
    fn default() -> Self {
        Bytes::new().into()
    }
}

impl From<Bytes> for Body {
    fn from(bytes: Bytes) -> Self {
        Chunks::whole(bytes).into()
    }
}

impl From<Chunks> for Body {
    fn from(chunks: Chunks) -> Self {
        Self(Source::Chunks(chunks))
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Error;

    #[inline]
    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>>>> {
        self.poll_with(context, Chunks::poll_next)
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

/// A [`Body`] whose frames are [`Slices`]. Made by [`Body::vectored`].
///
/// ```
/// let response = http::Response::from(kubecodec::Status::bad_request("no"));
/// let for_hyper: http::Response<kubecodec::endpoint::VectoredBody> = response.map(kubecodec::Body::vectored);
/// ```
#[derive(Debug)]
pub struct VectoredBody(Body);

impl http_body::Body for VectoredBody {
    type Data = Slices;
    type Error = Error;

    #[inline]
    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Slices>>>> {
        self.0.poll_with(context, Chunks::poll_next_slices)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
