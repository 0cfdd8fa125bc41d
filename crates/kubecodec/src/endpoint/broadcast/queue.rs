//! The bounded queue between the broadcaster and one watcher.
//!
//! An event costs each side one short lock. A general channel would also lock to find itself empty, clone a
//! waker for every event, and keep a full queue's events alive after its receiver had been given up on.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Waker};

use crate::object::Event;

/// The room that a queue starts with, and the most that it keeps once a backlog is gone.
const INITIAL_ROOM: usize = 4;
const IDLE_ROOM: usize = 128;

/// How much may wait for one watcher.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    pub events: usize,
    /// An empty queue takes an event of any size.
    pub bytes: usize,
}

struct Shared {
    state: Mutex<State>,
    /// Whether there are events, or the end, to be received. Like `is_ended`, it changes under the lock.
    has_news: AtomicBool,
    is_ended: AtomicBool,
}

struct State {
    events: VecDeque<Event>,
    bytes: usize,
    /// The last event of a watcher that has fallen behind.
    refusal: Option<Event>,
    /// On its way from the receiver to the sender, who keeps it and can then wake outside the lock.
    new_waker: Option<Waker>,
}

/// Dropping it ends the queue after the events that are in it.
pub(super) struct Sender {
    shared: Arc<Shared>,
    waker: Option<Waker>,
}

pub(super) struct Receiver {
    shared: Arc<Shared>,
    registered: Option<Waker>,
}

/// Lets a budget end the queue.
pub(super) struct Handle(Weak<Shared>);

pub(super) fn channel(refusal: Option<Event>) -> (Sender, Receiver) {
    let events = VecDeque::with_capacity(INITIAL_ROOM);
    let state = Mutex::new(State { events, bytes: 0, refusal, new_waker: None });
    let shared = Arc::new(Shared { state, has_news: false.into(), is_ended: false.into() });
    (Sender { shared: shared.clone(), waker: None }, Receiver { shared, registered: None })
}

impl Shared {
    #[inline]
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cold]
    fn abandon(&self, state: &mut State) {
        state.events = VecDeque::from_iter(state.refusal.take());
        state.bytes = state.events.iter().map(Event::size).sum();
        self.is_ended.store(true, Relaxed);
    }
}

impl Handle {
    pub(super) fn is_open(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.upgrade().map_or(0, |shared| shared.lock().bytes)
    }

    /// A watcher for whom events wait has been woken already.
    pub(super) fn end_if_behind(&self) {
        let Some(shared) = self.0.upgrade() else { return };
        let mut state = shared.lock();
        if state.events.len() > 1 {
            shared.abandon(&mut state);
        }
    }
}

impl Sender {
    pub(super) fn handle(&self) -> Handle {
        Handle(Arc::downgrade(&self.shared))
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        !self.shared.is_ended.load(Relaxed)
    }

    /// Whether the queue is still open. If it was full, it is emptied and ended.
    #[inline]
    pub(super) fn send(&mut self, event: Event, limit: Limit) -> bool {
        self.notify(|shared, state| {
            if shared.is_ended.load(Relaxed) {
                return;
            }
            let bytes = state.bytes + event.size();
            if state.events.len() < limit.events && (bytes <= limit.bytes || state.events.is_empty()) {
                state.bytes = bytes;
                state.events.push_back(event);
            } else {
                shared.abandon(state);
            }
        });
        self.is_open()
    }

    #[inline]
    fn notify(&mut self, change: impl FnOnce(&Shared, &mut State)) {
        let mut state = self.shared.lock();
        change(&self.shared, &mut state);
        let was_woken = self.shared.has_news.load(Relaxed);
        self.shared.has_news.store(true, Release);
        let new_waker = state.new_waker.take();
        drop(state);
        if new_waker.is_some() {
            self.waker = new_waker;
        }
        if let (false, Some(waker)) = (was_woken, &self.waker) {
            waker.wake_by_ref();
        }
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.notify(|shared, _| shared.is_ended.store(true, Relaxed));
    }
}

impl Receiver {
    #[inline]
    pub(super) fn poll(&mut self, context: &Context<'_>) -> Poll<Option<Event>> {
        let is_registered = self.registered.as_ref().is_some_and(|waker| waker.will_wake(context.waker()));
        if is_registered && !self.shared.has_news.load(Acquire) {
            return Poll::Pending;
        }
        let mut state = self.shared.lock();
        let event = state.events.pop_front();
        state.bytes -= event.as_ref().map_or(0, Event::size);
        if self.shared.is_ended.load(Relaxed) || !state.events.is_empty() {
            return Poll::Ready(event);
        }
        self.shared.has_news.store(false, Relaxed);
        if state.events.capacity() > IDLE_ROOM {
            state.events.shrink_to(INITIAL_ROOM);
        }
        if !is_registered {
            state.new_waker = Some(self.registered.insert(context.waker().clone()).clone());
        }
        event.map_or(Poll::Pending, |event| Poll::Ready(Some(event)))
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.shared.abandon(&mut self.shared.lock());
    }
}
