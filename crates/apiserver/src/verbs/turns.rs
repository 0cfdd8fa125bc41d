//! The writes of one object take turns, so that those in one process neither race nor starve each other.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};

use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

use crate::lock;

/// By key in the storage, each queue with the number of writes that are in it. None is empty.
#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<String, CountedQueue>>);

type CountedQueue = (Arc<Queue<()>>, usize);

pub(super) struct Turn<'a> {
    turns: &'a Turns,
    key: String,
    guard: Option<OwnedMutexGuard<()>>,
}

impl Turns {
    pub(super) async fn wait(&self, key: String) -> Turn<'_> {
        let queue = {
            let mut queues = lock(&self.0);
            let (queue, count) = queues.entry(key.clone()).or_default();
            *count += 1;
            queue.clone()
        };
        // Made before the wait, so that a write that is given up leaves the queue too.
        let mut turn = Turn { turns: self, key, guard: None };
        turn.guard = Some(queue.lock_owned().await);
        turn
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if let Entry::Occupied(mut queue) = lock(&self.turns.0).entry(std::mem::take(&mut self.key)) {
            queue.get_mut().1 -= 1;
            if queue.get().1 == 0 {
                queue.remove();
            }
        }
    }
}
