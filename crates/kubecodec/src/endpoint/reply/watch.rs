//! The body of a watch.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use futures_core::Stream;
use futures_timer::Delay;

use crate::encode::EventEncoder;
use crate::endpoint::request::ListOptions;
use crate::error::Result;
use crate::object::status::Status;
use crate::object::{Event, EventType};

/// Far enough off to be for ever, and near enough for an `Instant`.
const MAX_TIMEOUT: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Options {
    bookmarks: bool,
    timeout: Option<Duration>,
}

impl Options {
    pub(super) fn new(query: &ListOptions) -> Self {
        let timeout = query.timeout().filter(|timeout| !timeout.is_zero());
        Self {
            bookmarks: query.allows_watch_bookmarks(),
            timeout: timeout.map(|timeout| timeout.min(MAX_TIMEOUT)),
        }
    }
}

pin_project_lite::pin_project! {
    /// Hands each event's shared bytes on as they are. The server gathers what is ready into one
    /// vectored write and flushes when this is pending, so copying them into a buffer would only cost.
    pub(super) struct Watch<S> {
        #[pin]
        events: S,
        encoder: EventEncoder,
        bookmarks: bool,
        timeout: Option<Delay>,
        second_piece: Option<Bytes>,
        ended: bool,
    }
}

impl<S> Watch<S> {
    pub(super) fn new(events: S, encoder: EventEncoder, options: Options) -> Self {
        let timeout = options.timeout.map(Delay::new);
        Self { events, encoder, bookmarks: options.bookmarks, timeout, second_piece: None, ended: false }
    }
}

impl<S: Stream<Item = Event>> Stream for Watch<S> {
    type Item = Result<Bytes>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let mut this = self.project();
        if let Some(piece) = this.second_piece.take() {
            return Poll::Ready(Some(Ok(piece)));
        }
        while !*this.ended {
            let timed_out =
                this.timeout.as_mut().is_some_and(|delay| Pin::new(delay).poll(context).is_ready());
            let next = if timed_out { None } else { ready!(this.events.as_mut().poll_next(context)) };
            let Some(event) = next else { break };
            if event.event_type() == EventType::Bookmark && !*this.bookmarks && !event.ends_initial_events() {
                continue;
            }
            *this.ended = event.event_type() == EventType::Error;
            let pieces = this.encoder.pieces(&event).or_else(|error| {
                *this.ended = true;
                this.encoder.pieces(&Event::error(&Status::internal(error)))
            });
            return Poll::Ready(Some(pieces.map(|(first, second)| {
                *this.second_piece = second;
                first
            })));
        }
        *this.ended = true;
        Poll::Ready(None)
    }
}
