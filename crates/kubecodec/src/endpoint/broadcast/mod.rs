//! One change, handed to every watcher.

mod budget;
mod change;
mod queue;
mod registry;
mod subscription;
#[cfg(test)]
mod tests;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use budget::QueueBudget;
pub use change::Change;
use change::{Events, Predicate};
use queue::{Limit, Sender};
use registry::Registry;
pub(crate) use registry::{Field, Scope};
pub use subscription::Subscription;

use crate::object::{Event, Object};

const DEFAULT_QUEUE_LIMIT: Limit = Limit { events: 1000, bytes: 64 << 20 };

/// Hands each change to any number of watchers, who share its encoded bytes. It needs no async runtime, and
/// never waits for a watcher: one that falls behind is ended, never skipped ahead.
///
/// Publish and subscribe while you hold the lock that orders your store's writes. Then a watch that starts
/// with the store's objects or history has neither a gap nor a repeat. Dropping it [closes](Self::close) it.
///
/// ```
/// use kubecodec::{Broadcaster, Change, Object, Resource, Shape};
///
/// let widgets = Resource::builder("example.com", "v1", "Widget").build();
/// let broadcaster = Broadcaster::new();
///
/// let reply = widgets.negotiate(&http::Request::new(()), Shape::Watch)?;
/// let response = reply.watch(broadcaster.subscribe());
///
/// broadcaster.publish(&Change::added(Object::from_json(r#"{"metadata":{"name":"gear"}}"#)?));
/// assert_eq!(broadcaster.watchers(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Broadcaster {
    registry: Mutex<Registry>,
    queue_limit: Limit,
    budget: Option<QueueBudget>,
}

impl Broadcaster {
    /// A broadcaster with no watchers, and a queue limit of 1,000 events or 64 MiB.
    pub fn new() -> Self {
        Self { registry: Mutex::default(), queue_limit: DEFAULT_QUEUE_LIMIT, budget: None }
    }

    /// Sets how many published events may wait for one watcher. One more ends its watch, and frees them.
    #[must_use]
    pub fn with_queue_limit(self, events: usize) -> Self {
        Self { queue_limit: Limit { events, ..self.queue_limit }, ..self }
    }

    /// Sets the same in bytes of their objects. One event may always wait, however large it is.
    #[must_use]
    pub fn with_queue_bytes(self, bytes: usize) -> Self {
        Self { queue_limit: Limit { bytes, ..self.queue_limit }, ..self }
    }

    /// Also counts the changes that wait against a limit that other broadcasters may share.
    #[must_use]
    pub fn with_budget(self, budget: QueueBudget) -> Self {
        self.lock().stop_sharing();
        Self { budget: Some(budget), ..self }
    }

    /// Watches every change that is published from now on.
    pub fn subscribe(&self) -> Subscription {
        self.register(None)
    }

    /// Watches the objects that `selects` is true of. An object that comes to match is `ADDED`, and one that
    /// ceases to is `DELETED`.
    ///
    /// The predicate runs for every change, inside [`publish`](Self::publish) but outside the broadcaster's
    /// lock. [`ResourceRequest::subscribe`](crate::endpoint::ResourceRequest::subscribe) does better: an index
    /// finds its watchers by namespace, and by name or one exact field or label, and other changes cost them nothing.
    pub fn subscribe_where(&self, selects: impl Fn(&Object) -> bool + Send + Sync + 'static) -> Subscription {
        self.subscribe_within(Scope::default(), selects)
    }

    /// `selects` must be false outside `scope`.
    pub(crate) fn subscribe_within(
        &self,
        scope: Scope,
        selects: impl Fn(&Object) -> bool + Send + Sync + 'static,
    ) -> Subscription {
        self.register(Some((scope, Arc::new(selects))))
    }

    /// Queues the change for each watcher that it concerns.
    pub fn publish(&self, change: &Change) {
        let mut events = Events::new(change);
        let candidates = self.lock().candidates(change);
        let mut selected = Vec::with_capacity(candidates.len());
        let select = || {
            let seen = |(id, selects): &_| Some((*id, events.seen_through(Some(selects))?));
            selected.extend(candidates.iter().filter_map(seen));
        };
        catch_unwind(AssertUnwindSafe(select)).unwrap_or_else(|panic| {
            // Nobody gets this change, and nobody may skip it.
            self.lock().end_all();
            resume_unwind(panic)
        });
        // All in one go, so that changes that race reach every watcher in the same order.
        let mut registry = self.lock();
        registry.send_to_unselective(|| events.unselected(), self.queue_limit);
        selected.into_iter().for_each(|(id, event)| registry.send_to(id, event, self.queue_limit));
        drop(registry);
        if let Some(budget) = &self.budget {
            events.count_in(budget);
            drop(events);
            budget.make_room();
        }
    }

    /// Queues `event` as it is for every watcher, whatever its predicate: a [bookmark](Event::bookmark), an
    /// [error](Event::error), or an event that comes ready-made from another server.
    pub fn announce(&self, event: &Event) {
        self.lock().send_to_all(event, self.queue_limit);
    }

    /// Ends every watch, present and future, once it has delivered what is queued.
    pub fn close(&self) {
        self.lock().close();
    }

    /// How many subscriptions are neither dropped nor ended.
    pub fn watchers(&self) -> usize {
        self.lock().forget_dropped()
    }

    fn register(&self, selection: Option<(Scope, Predicate)>) -> Subscription {
        let new_queue = || {
            let queue = Sender::new(self.budget.as_ref().map(QueueBudget::refusal));
            if let Some(budget) = &self.budget {
                budget.add(queue.handle());
            }
            queue
        };
        let predicate = selection.as_ref().map(|(_, predicate)| predicate.clone());
        let receiver = self.lock().add(new_queue, selection);
        Subscription::new(receiver, predicate)
    }

    fn lock(&self) -> MutexGuard<'_, Registry> {
        self.registry.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for Broadcaster {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Broadcaster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Broadcaster").field("queue_limit", &self.queue_limit).finish_non_exhaustive()
    }
}
