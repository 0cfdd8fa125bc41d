//! One change, handed to every watcher.

mod change;
mod queue;
mod subscription;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

pub use change::Change;
use change::{Events, Predicate};
use queue::Sender;
pub use subscription::Subscription;

use crate::object::{Event, Object};

const DEFAULT_QUEUE_LIMIT: usize = 1000;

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
    queue_limit: usize,
}

#[derive(Default)]
struct Registry {
    watchers: Vec<Watcher>,
    is_closed: bool,
}

struct Watcher {
    queue: Sender,
    predicate: Option<Predicate>,
}

impl Broadcaster {
    /// A broadcaster with no watchers, and a queue limit of 1,000 events.
    pub fn new() -> Self {
        Self { registry: Mutex::default(), queue_limit: DEFAULT_QUEUE_LIMIT }
    }

    /// Sets how many published events may wait for one watcher. One more ends its watch, and frees them.
    #[must_use]
    pub fn with_queue_limit(self, events: usize) -> Self {
        Self { queue_limit: events, ..self }
    }

    /// Watches every change that is published from now on.
    pub fn subscribe(&self) -> Subscription {
        self.register(None)
    }

    /// Watches the objects that `selects` is true of. An object that comes to match is `ADDED`, and one that
    /// ceases to is `DELETED`.
    ///
    /// The predicate runs inside [`publish`](Self::publish), so it must be quick and must not call the
    /// broadcaster.
    pub fn subscribe_where(&self, selects: impl Fn(&Object) -> bool + Send + Sync + 'static) -> Subscription {
        self.register(Some(Arc::new(selects)))
    }

    /// Queues the change for each watcher that it concerns.
    pub fn publish(&self, change: &Change) {
        let mut events = Events::new(change);
        self.lock().watchers.retain_mut(|watcher| match events.seen_through(watcher.predicate.as_ref()) {
            Some(event) => watcher.queue.send(event, self.queue_limit),
            None => watcher.queue.is_open(),
        });
    }

    /// Queues `event` as it is for every watcher, whatever its predicate: a [bookmark](Event::bookmark), an
    /// [error](Event::error), or an event that comes ready-made from another server.
    pub fn announce(&self, event: &Event) {
        self.lock().watchers.retain_mut(|watcher| watcher.queue.send(event.clone(), self.queue_limit));
    }

    /// Ends every watch, present and future, once it has delivered what is queued.
    pub fn close(&self) {
        *self.lock() = Registry { watchers: Vec::new(), is_closed: true };
    }

    /// How many subscriptions are neither dropped nor ended.
    pub fn watchers(&self) -> usize {
        self.lock().forget_dropped()
    }

    fn register(&self, predicate: Option<Predicate>) -> Subscription {
        let (queue, receiver) = queue::channel();
        let mut registry = self.lock();
        if registry.watchers.len() == registry.watchers.capacity() {
            // Watchers may come and go while nothing is published. The spare room spreads the cost.
            let remaining = registry.forget_dropped();
            registry.watchers.reserve(remaining);
        }
        if !registry.is_closed {
            registry.watchers.push(Watcher { queue, predicate: predicate.clone() });
        }
        Subscription::new(receiver, predicate)
    }

    fn lock(&self) -> MutexGuard<'_, Registry> {
        self.registry.lock().unwrap_or_else(|poisoned| {
            // A predicate panicked, so the watchers after it have missed a change.
            let mut registry = poisoned.into_inner();
            registry.watchers.clear();
            self.registry.clear_poison();
            registry
        })
    }
}

impl Registry {
    fn forget_dropped(&mut self) -> usize {
        self.watchers.retain(|watcher| watcher.queue.is_open());
        self.watchers.len()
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
