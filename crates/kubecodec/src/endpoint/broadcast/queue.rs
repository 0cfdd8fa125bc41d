//! The bounded queue between the broadcaster and a group of watchers who all get the same events.
//!
//! An event costs the broadcaster one short lock for the whole group, and each watcher one. A general channel
//! would also lock to find itself empty, clone a waker for every event, and keep a full queue's events alive
//! after its receiver had been given up on.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Waker};

use crate::format::json::simd::set_bits;
use crate::object::Event;

/// The room that a queue starts with, and the most that it keeps once a backlog is gone.
const INITIAL_ROOM: usize = 4;
const IDLE_ROOM: usize = 128;

/// A bit for each receiver of a queue. They are few, so that threads seldom meet at its lock.
type Receivers = u32;

/// How much may wait for one watcher.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    pub events: usize,
    /// One event may wait whatever its size.
    pub bytes: usize,
}

/// The two sets change only under the lock.
struct Shared {
    state: Mutex<State>,
    /// Those who have events, or the end, to receive.
    with_news: AtomicU32,
    /// Those who get the events that are yet to be sent.
    open: AtomicU32,
}

#[derive(Default)]
struct State {
    /// Each event with those who have yet to receive it. Whoever waits for one waits for all after it, so
    /// those of the first are furthest behind.
    events: VecDeque<(Event, Receivers)>,
    /// How many events came before these. It may wrap.
    passed: usize,
    bytes: usize,
    /// The last event of a watcher that has fallen behind, and those who have yet to receive it.
    refusal: Option<Event>,
    refused: Receivers,
    /// On their way from the receivers to the sender, who keeps them and can then wake outside the lock.
    new_wakers: Vec<Option<Waker>>,
    with_new_waker: Receivers,
}

/// Dropping it ends the queue after the events that are in it.
pub(super) struct Sender {
    shared: Arc<Shared>,
    /// One for each receiver that it has had.
    wakers: Vec<Option<Waker>>,
    with_waker: Receivers,
}

pub(super) struct Receiver {
    shared: Arc<Shared>,
    registered: Option<Waker>,
    /// The number of its next event, as `State::passed` counts.
    next: usize,
    bit: Receivers,
}

/// Lets a budget end the receivers that are furthest behind.
pub(super) struct Handle(Weak<Shared>);

impl Shared {
    #[inline]
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends `receivers` at once, and frees the events that only they wait for.
    #[cold]
    fn abandon(&self, state: &mut State, receivers: Receivers) {
        self.open.store(self.open.load(Relaxed) & !receivers, Relaxed);
        state.refused |= receivers;
        for (_, waiting) in &mut state.events {
            *waiting &= !receivers;
        }
        while let Some((_, 0)) = state.events.front() {
            state.pop();
        }
    }
}

impl State {
    /// The event of this number, if it waits for `receiver`.
    #[inline]
    fn take(&mut self, number: usize, receiver: Receivers) -> Option<Event> {
        let (event, waiting) = self.events.get_mut(number.wrapping_sub(self.passed))?;
        if *waiting & receiver == 0 {
            return None;
        }
        *waiting &= !receiver;
        if *waiting == 0 { self.pop() } else { Some(event.clone()) }
    }

    fn pop(&mut self) -> Option<Event> {
        let (event, _) = self.events.pop_front()?;
        self.passed = self.passed.wrapping_add(1);
        self.bytes -= event.size();
        if self.events.is_empty() && self.events.capacity() > IDLE_ROOM {
            self.events.shrink_to(INITIAL_ROOM);
        }
        Some(event)
    }

    /// The number that the next event gets.
    #[inline]
    fn end(&self) -> usize {
        self.passed.wrapping_add(self.events.len())
    }
}

impl Handle {
    pub(super) fn is_open(&self) -> bool {
        self.0.strong_count() > 0
    }

    /// What waits for those who are furthest behind.
    pub(super) fn bytes(&self) -> usize {
        self.0.upgrade().map_or(0, |shared| shared.lock().bytes)
    }

    /// Ends them if more than one event waits, and tells whether it did. They have been woken already.
    pub(super) fn end_furthest_behind(&self) -> bool {
        let Some(shared) = self.0.upgrade() else { return false };
        let mut state = shared.lock();
        let is_behind = state.events.len() > 1;
        if is_behind {
            let (_, furthest) = state.events[0];
            shared.abandon(&mut state, furthest);
        }
        is_behind
    }
}

impl Sender {
    pub(super) fn new(refusal: Option<Event>) -> Self {
        let state = State { events: VecDeque::with_capacity(INITIAL_ROOM), refusal, ..State::default() };
        let shared = Shared { state: Mutex::new(state), with_news: 0.into(), open: 0.into() };
        Self { shared: Arc::new(shared), wakers: Vec::new(), with_waker: 0 }
    }

    pub(super) fn handle(&self) -> Handle {
        Handle(Arc::downgrade(&self.shared))
    }

    /// Whether it can take another receiver. The places of those who have left are not given out again.
    pub(super) fn has_room(&self) -> bool {
        self.wakers.len() < Receivers::BITS as usize
    }

    pub(super) fn take_no_more(&mut self) {
        self.wakers.resize(Receivers::BITS as usize, None);
    }

    /// A receiver of the events that are sent from now on. The queue must have room.
    pub(super) fn add_receiver(&mut self) -> Receiver {
        let bit = 1 << self.wakers.len();
        self.wakers.push(None);
        let mut state = self.shared.lock();
        state.new_wakers.push(None);
        self.shared.open.fetch_or(bit, Relaxed);
        Receiver { shared: self.shared.clone(), registered: None, next: state.end(), bit }
    }

    /// How many receivers are neither dropped nor ended.
    #[inline]
    pub(super) fn receivers(&self) -> usize {
        self.shared.open.load(Relaxed).count_ones() as usize
    }

    /// Lets go of the wakers of the others, which keep their tasks' memory, and tells whether any are left.
    #[inline]
    pub(super) fn forget_ended(&mut self) -> bool {
        let open = self.shared.open.load(Relaxed);
        for index in set_bits((self.with_waker & !open).into()) {
            self.wakers[index] = None;
        }
        self.with_waker &= open;
        open != 0
    }

    /// Ends those for whom too much would wait, and tells whether any receiver is left.
    pub(super) fn send(&mut self, event: Event, limit: Limit) -> bool {
        self.notify(|shared, state| {
            let open = shared.open.load(Relaxed);
            if open == 0 {
                return;
            }
            state.bytes += event.size();
            state.events.push_back((event, open));
            while state.events.len() > limit.events || (state.bytes > limit.bytes && state.events.len() > 1) {
                let (_, furthest) = state.events[0];
                shared.abandon(state, furthest);
            }
        });
        self.forget_ended()
    }

    #[inline]
    fn notify(&mut self, change: impl FnOnce(&Shared, &mut State)) {
        let mut state = self.shared.lock();
        let (open, woken) = (self.shared.open.load(Relaxed), self.shared.with_news.load(Relaxed));
        change(&self.shared, &mut state);
        self.shared.with_news.store(woken | open, Release);
        // A waker may own a receiver, which takes the lock when it is dropped. So the receiver drops the one that is
        // replaced, and `forget_ended` those of the ended.
        let renewed = std::mem::take(&mut state.with_new_waker) & open;
        self.with_waker |= renewed;
        for index in set_bits(renewed.into()) {
            std::mem::swap(&mut self.wakers[index], &mut state.new_wakers[index]);
        }
        drop(state);
        for index in set_bits((open & !woken).into()) {
            if let Some(waker) = &self.wakers[index] {
                waker.wake_by_ref();
            }
        }
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.notify(|shared, _| shared.open.store(0, Relaxed));
    }
}

impl Receiver {
    #[inline]
    pub(super) fn poll(&mut self, context: &Context<'_>) -> Poll<Option<Event>> {
        let is_registered = self.registered.as_ref().is_some_and(|waker| waker.will_wake(context.waker()));
        if is_registered && self.shared.with_news.load(Acquire) & self.bit == 0 {
            return Poll::Pending;
        }
        if !is_registered {
            self.register(context.waker());
        }
        let mut state = self.shared.lock();
        let event = state.take(self.next, self.bit);
        self.next = self.next.wrapping_add(usize::from(event.is_some()));
        if state.refused & self.bit != 0 {
            state.refused &= !self.bit;
            return Poll::Ready(state.refusal.clone());
        }
        if self.shared.open.load(Relaxed) & self.bit == 0 || self.next != state.end() {
            return Poll::Ready(event);
        }
        self.shared.with_news.store(self.shared.with_news.load(Relaxed) & !self.bit, Relaxed);
        event.map_or(Poll::Pending, |event| Poll::Ready(Some(event)))
    }

    #[cold]
    fn register(&mut self, waker: &Waker) {
        self.registered = Some(waker.clone());
        self.hand_over(Some(waker.clone()));
    }

    fn hand_over(&self, waker: Option<Waker>) {
        let mut state = self.shared.lock();
        state.with_new_waker |= self.bit;
        let replaced = std::mem::replace(&mut state.new_wakers[self.bit.trailing_zeros() as usize], waker);
        drop(state);
        drop(replaced);
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.shared.abandon(&mut self.shared.lock(), self.bit);
        self.hand_over(None);
    }
}
