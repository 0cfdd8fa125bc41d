//! A list as one gzip member, joined from shared [`Runs`].

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_core::Stream;

use super::Entries;
use crate::encode::MIN_CHUNK;
use crate::encode::runs::{RunEntries, Runs};
use crate::error::Result;
use crate::format::gzip::Joiner;
use crate::object::RunKey;
use crate::steps::Pace;

/// The chunks of the body. After an error there are no more, so a failed body has no gzip trailer.
pub(crate) struct SharedGzip {
    /// Gone once the body has ended or failed.
    runs: Option<Runs>,
    member: Joiner,
    separator: &'static [u8],
    has_entries: bool,
    tail: Vec<u8>,
}

impl SharedGzip {
    pub(in crate::encode) fn new(mut entries: Entries, key: RunKey, pace: Pace) -> Self {
        let mut member = Joiner::new();
        member.push_stored(&entries.head);
        let (separator, tail) = (entries.separator(), std::mem::take(&mut entries.tail));
        Self { runs: Some(Runs::new(entries, key.into(), pace)), member, separator, has_entries: false, tail }
    }
}

impl Stream for SharedGzip {
    type Item = Result<Bytes>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        let Some(runs) = &mut this.runs else { return Poll::Ready(None) };
        while this.member.ready() < MIN_CHUNK {
            match ready!(runs.poll_next(context)) {
                Some(Ok(run)) => {
                    if this.has_entries {
                        this.member.push_stored(this.separator);
                    }
                    this.member.push(&run.content.blocks);
                    this.has_entries = true;
                }
                Some(Err(error)) => {
                    this.runs = None;
                    return Poll::Ready(Some(Err(error)));
                }
                None => {
                    this.runs = None;
                    this.member.push_stored(&this.tail);
                    this.member.finish();
                    break;
                }
            }
        }
        Poll::Ready(Some(Ok(this.member.take())))
    }
}
