//! The body that the transformer and the layers hand on.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_core::Stream;
use http_body::{Body, Frame, SizeHint};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};

use super::BoxError;

/// A body that passed a [`Transformer`](crate::Transformer) or a layer, rewritten or not.
///
/// An error means that it is incomplete. It is the source's own error if that failed, so that callers can
/// still tell a lost connection, and otherwise an [`Error`](crate::Error).
///
/// ```
/// use http_body::Body as _;
///
/// assert_eq!(kubecodec::stream::TransformedBody::new("ok".to_owned()).size_hint().exact(), Some(2));
/// ```
#[derive(Debug)]
pub struct TransformedBody(UnsyncBoxBody<Bytes, BoxError>);

impl TransformedBody {
    /// Passes `body` on unchanged, trailers included.
    pub fn new<B>(body: B) -> Self
    where
        B: Body<Data = Bytes> + Send + 'static,
        B::Error: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        Self(body.map_err(Into::into).boxed_unsync())
    }

    pub(super) fn from_stream(chunks: impl Stream<Item = Result<Bytes, BoxError>> + Send + 'static) -> Self {
        Self::new(Chunked { chunks })
    }
}

pin_project_lite::pin_project! {
    struct Chunked<S> {
        #[pin]
        chunks: S,
    }
}

impl<S: Stream<Item = Result<Bytes, BoxError>>> Body for Chunked<S> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        self.project().chunks.poll_next(context).map_ok(Frame::data)
    }
}

impl From<Bytes> for TransformedBody {
    fn from(bytes: Bytes) -> Self {
        Self::new(Full::new(bytes))
    }
}

impl Body for TransformedBody {
    type Data = Bytes;
    type Error = Box<dyn std::error::Error + Send + Sync>;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        Pin::new(&mut self.0).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
