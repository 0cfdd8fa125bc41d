//! The writes of one object wait for each other, so that those in one process neither race nor starve each other.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};

use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

use crate::lock;

/// By key in the storage, each queue with the number of writes that are in it. None is empty.
#[derive(Default)]
pub(crate) struct KeyLocks(Mutex<HashMap<String, CountedQueue>>);

type CountedQueue = (Arc<Queue<()>>, usize);

pub(super) struct KeyLock<'a> {
    locks: &'a KeyLocks,
    key: String,
    guard: Option<OwnedMutexGuard<()>>,
}

impl KeyLocks {
    pub(super) async fn lock(&self, key: String) -> KeyLock<'_> {
        let queue = {
            let mut queues = lock(&self.0);
            let (queue, count) = queues.entry(key.clone()).or_default();
            *count += 1;
            queue.clone()
        };
        // Made before the wait, so that a write that is given up leaves the queue too.
        let mut held = KeyLock { locks: self, key, guard: None };
        held.guard = Some(queue.lock_owned().await);
        held
    }
}

impl Drop for KeyLock<'_> {
    fn drop(&mut self) {
        if let Entry::Occupied(mut queue) = lock(&self.locks.0).entry(std::mem::take(&mut self.key)) {
            queue.get_mut().1 -= 1;
            if queue.get().1 == 0 {
                queue.remove();
            }
        }
    }
}
