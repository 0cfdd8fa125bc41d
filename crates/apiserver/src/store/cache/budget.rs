//! How the caches and watchers of one server divide their shares of its memory.

use std::sync::Arc;
use std::time::Duration;

use kubecodec::endpoint::QueueBudget;
use kubecodec::{Broadcaster, Status};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::history::Histories;
use crate::budget::Budget;

/// Several of the largest batches that etcd sends.
const QUEUE_EVENTS: usize = 4096;
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// Queues get a quarter of the share for watches, and catching up another. The rest is for the encodings.
pub(crate) struct WatchBudget {
    pub(super) histories: Histories,
    queues: QueueBudget,
    /// A permit is a KiB.
    catching_up: Arc<Semaphore>,
    /// The bytes that one watcher may have in its queue, or read from the storage.
    pub one_watcher: usize,
}

impl WatchBudget {
    pub(crate) fn new(budget: Budget) -> Self {
        let (quarter, one_watcher) = (budget.watches() / 4, budget.watches() / 8);
        let why = format!(
            "the watch has fallen behind: the server's memory budget lets at most {QUEUE_EVENTS} events or \
             {one_watcher} bytes wait for one watcher, and {quarter} bytes for all"
        );
        Self {
            histories: Histories::new(budget.histories()),
            queues: QueueBudget::new(quarter, &Status::too_many_requests(why, RETRY_AFTER)),
            catching_up: Arc::new(Semaphore::new(quarter.div_ceil(1024))),
            one_watcher,
        }
    }

    pub(super) fn broadcaster(&self) -> Broadcaster {
        let broadcaster = Broadcaster::new().with_budget(self.queues.clone());
        broadcaster.with_queue_limit(QUEUE_EVENTS).with_queue_bytes(self.one_watcher)
    }

    /// For changes that a watcher has read from the storage.
    pub(crate) fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Status> {
        let permits = u32::try_from(bytes.div_ceil(1024)).unwrap_or(u32::MAX);
        self.catching_up.clone().try_acquire_many_owned(permits).map_err(|_| {
            let why = "watchers that are catching up have used their share of the server's memory budget";
            Status::too_many_requests(why, RETRY_AFTER)
        })
    }
}
