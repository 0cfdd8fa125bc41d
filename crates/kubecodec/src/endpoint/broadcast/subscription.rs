//! One watcher's events.

use std::collections::VecDeque;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::Stream;

use super::change::{Change, Events, Predicate};
use super::queue::Receiver;
use crate::object::{Event, Object};
use crate::steps::{self, Pace};

/// One watcher's events, for [`Reply::watch`](crate::Reply::watch). Made by a
/// [`Broadcaster`](crate::Broadcaster).
///
/// What its `with_` methods add comes first, in the order of the calls, and does not count towards the
/// queue limit. Then comes what has been published since it was made.
///
/// ```
/// use kubecodec::{Broadcaster, Event, Object};
///
/// let (broadcaster, stored) = (Broadcaster::new(), vec![Object::from_json("{}")?]);
/// // The start of a watch with `sendInitialEvents`, at revision 31.
/// let events = broadcaster
///     .subscribe_where(|object| object.label("hue").as_deref() == Some("teal"))
///     .with_objects(stored)
///     .with_event(Event::initial_events_end("31"));
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[must_use]
pub struct Subscription {
    /// Boxed, so that a watch that is under way takes few lines of the processor's cache.
    opening: Box<Opening>,
    is_opening: bool,
    queue: Receiver,
}

/// What comes before the published events.
#[derive(Default)]
struct Opening {
    start: VecDeque<Start>,
    predicate: Option<Predicate>,
    pace: Pace,
}

/// Changes are selected and become events only when their turn comes, away from the store's lock.
enum Start {
    Change(Change),
    Event(Event),
}

impl Subscription {
    pub(super) fn new(queue: Receiver, predicate: Option<Predicate>) -> Self {
        Self { opening: Box::new(Opening { predicate, ..Opening::default() }), is_opening: false, queue }
    }

    /// Starts with an `ADDED` for each of the objects that the watcher selects.
    pub fn with_objects(self, objects: impl IntoIterator<Item = Object>) -> Self {
        self.with_history(objects.into_iter().map(Change::added))
    }

    /// Starts with earlier changes, as this watcher would have seen them.
    pub fn with_history(mut self, changes: impl IntoIterator<Item = Change>) -> Self {
        self.is_opening = true;
        self.opening.start.extend(changes.into_iter().map(Start::Change));
        self
    }

    /// Starts with an event as it is, such as [`Event::initial_events_end`] or an [`Event::error`].
    pub fn with_event(mut self, event: Event) -> Self {
        self.is_opening = true;
        self.opening.start.push_back(Start::Event(event));
        self
    }

    #[cold]
    fn poll_start(&mut self, context: &Context<'_>) -> Poll<Option<Event>> {
        let Opening { start, predicate, pace } = &mut *self.opening;
        let mut event = None;
        while event.is_none() && !start.is_empty() {
            ready!(pace.poll(context));
            event = start.pop_front().and_then(|start| match start {
                Start::Change(change) => Events::new(&change).seen_through(predicate.as_ref()),
                Start::Event(event) => Some(event),
            });
            // Whoever gets an event can pause, but cannot know of those that were passed over.
            pace.spend(if event.is_none() { steps::SELECTING } else { 0 });
        }
        if start.is_empty() {
            *start = VecDeque::new();
            self.is_opening = false;
        }
        Poll::Ready(event)
    }
}

impl Stream for Subscription {
    type Item = Event;

    #[inline]
    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Event>> {
        if self.is_opening
            && let Some(event) = ready!(self.poll_start(context))
        {
            return Poll::Ready(Some(event));
        }
        self.queue.poll(context)
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}
