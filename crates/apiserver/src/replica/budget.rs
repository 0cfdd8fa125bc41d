//! The memory that replicas share.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use kubecodec::{Cache, Object};

use super::Error;
use crate::store::cache::WatchBudget;

/// About what an object takes beside its bytes: its key, its parsed metadata, and its places in the indexes.
const OBJECT_OVERHEAD: usize = 768;

/// The bytes that some replicas may hold together. Clones share them.
///
/// Half is for the objects, and a quarter for their [encodings](Self::encodings). The rest is for the recent changes
/// and the events that wait for watchers. The default is 2 GiB, or half of the process's limit if that is less.
#[derive(Clone)]
pub struct Budget {
    for_objects: usize,
    used: Arc<AtomicUsize>,
    watches: Arc<WatchBudget>,
    encodings: Cache,
}

/// What the objects of one replica take.
pub(super) struct Share {
    budget: Budget,
    bytes: AtomicUsize,
}

impl Budget {
    /// A budget of so many bytes.
    pub fn new(bytes: usize) -> Self {
        Self {
            for_objects: bytes / 2,
            used: Arc::default(),
            watches: Arc::new(WatchBudget::new(crate::budget::Budget(bytes))),
            encodings: Cache::new(bytes / 4),
        }
    }

    /// For the codec of each replica's resource.
    pub fn encodings(&self) -> Cache {
        self.encodings.clone()
    }

    /// The bytes that all objects may take.
    pub fn for_objects(&self) -> usize {
        self.for_objects
    }

    pub(super) fn watches(&self) -> Arc<WatchBudget> {
        self.watches.clone()
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(crate::budget::Budget::default().0)
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Budget").field("for_objects", &self.for_objects).finish_non_exhaustive()
    }
}

impl Share {
    pub(super) fn of(budget: &Budget) -> Self {
        Self { budget: budget.clone(), bytes: AtomicUsize::new(0) }
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Counts one object in place of another.
    pub(super) fn exchange(&self, old: Option<&Object>, new: Option<&Object>) -> Result<(), Error> {
        let [old, new] =
            [old, new].map(|object| object.map_or(0, |object| object.stored_len() + OBJECT_OVERHEAD));
        let Budget { used, for_objects, .. } = &self.budget;
        let exchanged = |used| Some(used + new - old).filter(|used| used <= for_objects);
        used.fetch_update(Relaxed, Relaxed, exchanged).map_err(|_| Error::OverBudget)?;
        self.bytes.fetch_add(new, Relaxed);
        self.bytes.fetch_sub(old, Relaxed);
        Ok(())
    }

    pub(super) fn give_back(&self) {
        self.budget.used.fetch_sub(self.bytes.swap(0, Relaxed), Relaxed);
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.give_back();
    }
}
