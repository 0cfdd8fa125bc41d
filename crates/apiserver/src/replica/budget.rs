//! The memory that replicas share.

use std::fmt;
use std::sync::{Arc, Mutex};

use kubecodec::{Cache, Object};

use super::Error;
use crate::lock;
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
    used: Arc<Mutex<Used>>,
    watches: Arc<WatchBudget>,
    encodings: Cache,
}

#[derive(Default)]
struct Used {
    all: usize,
    /// The part that loaders have. A load that will not fit must not push a replica out on its way.
    loading: usize,
}

/// What the objects of one replica take.
pub(super) struct Share {
    budget: Budget,
    bytes: Mutex<usize>,
    is_loading: bool,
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
    pub(super) fn for_loader(budget: &Budget) -> Self {
        Self { budget: budget.clone(), bytes: Mutex::new(0), is_loading: true }
    }

    pub(super) fn finish_loading(&mut self) {
        let bytes = self.bytes();
        lock(&self.budget.used).loading -= bytes;
        self.is_loading = false;
    }

    pub(super) fn bytes(&self) -> usize {
        *lock(&self.bytes)
    }

    /// Counts one object in place of another.
    pub(super) fn exchange(&self, old: Option<&Object>, new: Option<&Object>) -> Result<(), Error> {
        let [old, new] =
            [old, new].map(|object| object.map_or(0, |object| object.stored_len() + OBJECT_OVERHEAD));
        let mut used = lock(&self.budget.used);
        let counted = if self.is_loading { used.all } else { used.all - used.loading };
        if new > old && counted + new - old > self.budget.for_objects {
            return Err(Error::OverBudget);
        }
        self.count(&mut used, old, new);
        Ok(())
    }

    pub(super) fn give_back(&self) {
        let mut used = lock(&self.budget.used);
        self.count(&mut used, self.bytes(), 0);
    }

    fn count(&self, used: &mut Used, old: usize, new: usize) {
        let mut bytes = lock(&self.bytes);
        *bytes = *bytes + new - old;
        used.all = used.all + new - old;
        if self.is_loading {
            used.loading = used.loading + new - old;
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.give_back();
    }
}
