//! The body that the transformer and the layers hand on.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};

use super::BoxError;

/// A body that passed a [`Transformer`](crate::Transformer) or a layer, rewritten or not.
///
/// An error means that it is incomplete. It is the source's own error if that failed, so that callers can
/// still tell a lost connection, and otherwise an [`Error`](crate::Error).
///
/// ```
/// use http_body::Body as _;
///
/// assert_eq!(kubecodec::TransformedBody::new("ok".to_owned()).size_hint().exact(), Some(2));
/// ```
pub struct TransformedBody(Pin<Box<dyn Body<Data = Bytes, Error = BoxError> + Send>>);

impl TransformedBody {
    /// Passes `body` on unchanged, trailers included.
    pub fn new<B>(body: B) -> Self
    where
        B: Body<Data = Bytes> + Send + 'static,
        B::Error: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        Self(Box::pin(BoxedErrors { body }))
    }
}

impl From<Bytes> for TransformedBody {
    fn from(bytes: Bytes) -> Self {
        Self::new(crate::endpoint::reply::Body::from(bytes))
    }
}

impl Body for TransformedBody {
    type Data = Bytes;
    type Error = Box<dyn std::error::Error + Send + Sync>;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        self.0.as_mut().poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

impl fmt::Debug for TransformedBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TransformedBody").finish_non_exhaustive()
    }
}

pin_project_lite::pin_project! {
    struct BoxedErrors<B> {
        #[pin]
        body: B,
    }
}

impl<B: Body<Data = Bytes, Error: Into<BoxError>>> Body for BoxedErrors<B> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        self.project().body.poll_frame(context).map_err(Into::into)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
