//! A watch as a series of gzip members, as in kube-apiserver 1.37's `perFlushGzipWriter`.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_core::Stream;

use crate::error::{Error, Result};
use crate::format::gzip;
use crate::steps::Pace;

/// The most that goes into one member. deflate looks back a quarter as far, so more would gain little.
const MEMBER: usize = 128 << 10;

pin_project_lite::pin_project! {
    /// Each member holds what is ready, so no event waits for another, and an idle watch has no compressor.
    pub(crate) struct GzipMembers<S, E> {
        #[pin]
        pieces: S,
        // What did not fit into the last member.
        rest: Bytes,
        // It follows what came before it.
        error: Option<E>,
        ended: bool,
        pace: Pace,
    }
}

impl<S, E> GzipMembers<S, E> {
    pub(crate) fn new(pieces: S) -> Self {
        Self { pieces, rest: Bytes::new(), error: None, ended: false, pace: Pace::default() }
    }
}

impl<S: Stream<Item = Result<Bytes, E>>, E: From<Error>> Stream for GzipMembers<S, E> {
    type Item = Result<Bytes, E>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let mut this = self.project();
        ready!(this.pace.poll(context));
        let mut plain = Vec::new();
        while plain.len() < MEMBER && !*this.ended {
            if !this.rest.is_empty() {
                plain.extend_from_slice(&this.rest.split_to(this.rest.len().min(MEMBER - plain.len())));
                continue;
            }
            match this.pieces.as_mut().poll_next(context) {
                Poll::Ready(Some(Ok(piece))) => *this.rest = piece,
                Poll::Ready(end) => (*this.ended, *this.error) = (true, end.and_then(Result::err)),
                Poll::Pending if plain.is_empty() => {
                    this.pace.rest();
                    return Poll::Pending;
                }
                Poll::Pending => break,
            }
        }
        if plain.is_empty() {
            return Poll::Ready(this.error.take().map(Err));
        }
        this.pace.spend(plain.len() / 2);
        Poll::Ready(Some(gzip::member(&plain).map_err(E::from)))
    }
}
