//! One limit in bytes for the queues of many broadcasters.

use std::collections::BinaryHeap;
use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use super::queue::Handle;
use crate::object::{Event, Status};

/// The bytes of objects that may wait in the queues of several [`Broadcaster`](crate::Broadcaster)s together.
/// An event counts once, however many wait for it. Past the limit the longest queues are ended, so a watcher
/// that keeps up is not. Clones share the limit.
///
/// ```
/// use kubecodec::endpoint::QueueBudget;
/// use kubecodec::{Broadcaster, Status};
///
/// let refusal = Status::too_many_requests("the watch has fallen behind", std::time::Duration::from_secs(1));
/// let budget = QueueBudget::new(256 << 20, &refusal);
/// let [pods, nodes] = [(); 2].map(|()| Broadcaster::new().with_budget(budget.clone()));
/// ```
#[derive(Clone)]
pub struct QueueBudget(Arc<Shared>);

struct Shared {
    limit: usize,
    used: Arc<AtomicUsize>,
    refusal: Event,
    queues: Mutex<Vec<Handle>>,
}

impl QueueBudget {
    /// A watcher that is ended for falling behind gets `refusal` as its last event.
    pub fn new(bytes: usize, refusal: &Status) -> Self {
        let refusal = Event::error(refusal);
        Self(Arc::new(Shared { limit: bytes, used: Arc::default(), refusal, queues: Mutex::default() }))
    }

    pub(super) fn refusal(&self) -> Event {
        self.0.refusal.clone()
    }

    pub(super) fn add(&self, queue: Handle) {
        let mut queues = self.0.queues.lock().unwrap_or_else(PoisonError::into_inner);
        if queues.len() == queues.capacity() {
            queues.retain(Handle::is_open);
            let left = queues.len();
            queues.reserve(left);
        }
        queues.push(queue);
    }

    pub(super) fn count(&self, event: &Event) {
        event.count_in(&self.0.used);
    }

    /// Frees a quarter more than it must, so that it seldom has to sort the queues.
    pub(super) fn make_room(&self) {
        let Shared { limit, used, queues, .. } = &*self.0;
        if used.load(Relaxed) <= *limit {
            return;
        }
        let queues = queues.lock().unwrap_or_else(PoisonError::into_inner);
        let mut longest: BinaryHeap<(usize, usize)> = queues.iter().map(Handle::bytes).zip(0..).collect();
        while used.load(Relaxed) > limit - limit / 4
            && let Some((_, index)) = longest.pop()
        {
            if queues[index].end_furthest_behind() {
                longest.push((queues[index].bytes(), index));
            }
        }
    }
}

impl fmt::Debug for QueueBudget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueueBudget").field("limit", &self.0.limit).field("used", &self.0.used).finish()
    }
}
