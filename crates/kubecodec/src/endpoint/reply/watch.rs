//! The body of a watch.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use futures_core::Stream;
use futures_timer::Delay;
use kubecodec_negotiation::RequestHead;

use crate::encode::EventEncoder;
use crate::endpoint::fallback::CleanEnd;
use crate::endpoint::request::ListOptions;
use crate::endpoint::url::{ResourcePath, Verb};
use crate::error::Result;
use crate::object::status::Status;
use crate::object::{Event, EventType};
use crate::steps::{self, Pace};

/// Far enough off to be for ever, and near enough for an `Instant`.
const MAX_TIMEOUT: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    bookmarks: bool,
    /// Whether it starts with the objects and marks their end, and so stands in for a list.
    pub is_watch_list: bool,
    timeout: Option<Duration>,
    /// The legacy path of the one object that is watched.
    only: Option<Box<ResourcePath>>,
}

impl Options {
    pub(super) fn of(request: &impl RequestHead) -> Result<Self, Status> {
        let mut query = ListOptions::from_query(request.uri().query())?;
        let only = ResourcePath::parse(request.uri().path())
            .filter(|path| path.name().is_some() && path.verb(request.method(), None) == Some(Verb::Watch));
        if let Some(path) = &only {
            query = query.for_watch(path)?;
        }
        Ok(Self {
            bookmarks: query.allows_watch_bookmarks(),
            is_watch_list: query.send_initial_events() == Some(true) && query.allows_watch_bookmarks(),
            timeout: query.timeout().map(|timeout| timeout.min(MAX_TIMEOUT)),
            only: only.map(Box::new),
        })
    }

    /// Whether no `ADDED` event is passed over.
    pub(super) fn wants_every_object(&self) -> bool {
        self.only.is_none()
    }

    #[inline]
    fn wants(&self, event: &Event) -> bool {
        match event.event_type() {
            EventType::Bookmark => self.bookmarks,
            EventType::Error => true,
            _ => self.only.as_ref().is_none_or(|path| {
                let (name, namespace) = (event.object().name(), event.object().namespace());
                name.as_deref() == path.name() && namespace.zip(path.namespace()).is_none_or(|(a, b)| a == b)
            }),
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
        options: Options,
        timeout: Option<Delay>,
        clean_end: Option<Box<CleanEnd>>,
        // Only the timeout is awaited.
        is_ending: bool,
        second_piece: Option<Bytes>,
        ended: bool,
        pace: Pace,
    }
}

impl<S> Watch<S> {
    pub(super) fn new(
        events: S,
        encoder: EventEncoder,
        options: Options,
        clean_end: Option<Box<CleanEnd>>,
    ) -> Self {
        let (timeout, ended) = (options.timeout.map(Delay::new), options.timeout == Some(Duration::ZERO));
        let pace = Pace::default();
        Self {
            events,
            encoder,
            options,
            timeout,
            clean_end,
            is_ending: false,
            second_piece: None,
            ended,
            pace,
        }
    }

    /// The events that it has yet to take.
    pub(super) fn events(self: Pin<&mut Self>) -> Pin<&mut S> {
        self.project().events
    }

    /// Whether the next bytes would be those of the next event, which the caller may then send in its place.
    pub(super) fn is_ready_for_event(self: Pin<&mut Self>, context: &mut Context<'_>) -> bool {
        let this = self.project();
        let is_open = !*this.ended && !*this.is_ending && !has_passed(this.timeout, context);
        is_open && this.second_piece.is_none()
    }

    pub(super) fn note_sent_event(self: Pin<&mut Self>) {
        if let Some(clean_end) = self.project().clean_end {
            clean_end.has_sent_event = true;
        }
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
            ready!(this.pace.poll(context));
            let timed_out = has_passed(this.timeout, context);
            if *this.is_ending && !timed_out {
                return Poll::Pending;
            }
            let next = if timed_out { Poll::Ready(None) } else { this.events.as_mut().poll_next(context) };
            let Poll::Ready(next) = next else {
                this.pace.rest();
                return Poll::Pending;
            };
            let Some(event) = next else { break };
            // Others may have had it encoded already.
            this.pace.spend(steps::HANDLING + event.object().bytes().len() / 2);
            if !this.options.wants(&event) {
                continue;
            }
            *this.ended = event.event_type() == EventType::Error;
            let pieces = this.encoder.pieces(&event);
            if let Some(clean_end) = this.clean_end {
                if let Err(error) = &pieces
                    && !*this.ended
                    && let Some(delay) = clean_end.after(this.encoder.representation(), error)
                {
                    *this.timeout = Some(delay);
                    *this.is_ending = true;
                    continue;
                }
                clean_end.has_sent_event = true;
            }
            let pieces = pieces.or_else(|error| {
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

#[inline]
fn has_passed(timeout: &mut Option<Delay>, context: &mut Context<'_>) -> bool {
    timeout.as_mut().is_some_and(|delay| Pin::new(delay).poll(context).is_ready())
}
