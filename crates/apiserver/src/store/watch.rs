//! The changes after a revision: from the storage for as long as a watcher is behind the cache's history.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use kubecodec::endpoint::{ResourceRequest, Subscription};
use kubecodec::{Broadcaster, Change, Event, Status};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;

use super::Store;
use super::cache::{Next, change_of, other_history};
use crate::storage::{self, Batch, Connection, Error};

/// A batch of this many bytes may be one part of a larger answer, whose next part comes within that time.
const LARGE_BATCH: usize = 256 << 10;
const NEXT_PART: Duration = Duration::from_millis(200);

struct Watcher {
    store: Arc<Store>,
    request: ResourceRequest,
    range: String,
    position: u64,
    losses: u64,
    behind: Option<BoxStream<'static, Result<Batch, Error>>>,
    /// For the events that were last read from the storage.
    reserved: Vec<OwnedSemaphorePermit>,
}

impl Store {
    pub(crate) fn changes_after(
        self: &Arc<Self>,
        request: &ResourceRequest,
        revision: u64,
    ) -> Result<impl Stream<Item = Event> + Send + use<>, Status> {
        let watcher = Watcher {
            store: self.clone(),
            request: request.clone(),
            range: self.layout.range(request.namespace())?,
            position: revision,
            losses: self.cache().losses(),
            behind: None,
            reserved: Vec::new(),
        };
        Ok(stream::unfold(Some(watcher), async |watcher| Some(watcher?.advance().await)).flatten())
    }
}

impl Watcher {
    /// The next run of events, and itself unless that is the last.
    async fn advance(mut self) -> (Subscription, Option<Self>) {
        self.reserved.clear();
        let mut changes = Vec::new();
        let outcome = match self.store.cache().next(&self.request, self.position, self.losses).await {
            Ok(Next::Live(rest)) => return (rest, None),
            Ok(Next::History(part, reached)) => {
                changes = part;
                self.position = reached;
                self.behind = None;
                Ok(())
            }
            Ok(Next::Storage) => self.catch_up(&mut changes).await,
            Err(status) => Err(status),
        };
        // With its broadcaster gone, it gives only what is added to it.
        let events = self.request.subscribe_to_changes(&Broadcaster::new()).with_history(changes);
        match outcome {
            Ok(()) => (events, Some(self)),
            Err(status) => (events.with_event(Event::error(&status)), None),
        }
    }

    async fn catch_up(&mut self, changes: &mut Vec<Change>) -> Result<(), Status> {
        let only_key = self.store.only_key(&self.request);
        for batch in self.read_storage().await? {
            for made in batch.changes() {
                if only_key.as_ref().is_none_or(|key| key == made.key()) {
                    changes.push(self.decode(made).await?);
                }
            }
            self.position = batch.revision();
        }
        Ok(())
    }

    /// All that the storage has ready, so that it need not hold that for a client that is slow.
    async fn read_storage(&mut self) -> Result<Vec<Batch>, Status> {
        let (cache, budget) = (self.store.cache(), &self.store.backend.watches);
        let batches =
            self.behind.get_or_insert_with(|| self.store.storage().watch(&self.range, self.position));
        let mut read = Vec::new();
        let mut total = 0;
        let mut next = batches.next().await;
        while let Some(batch) = next.take().transpose()? {
            // Only the cache can tell whether the storage is still the same.
            if batch.connection() == Connection::Regained && !cache.is_following() {
                return Err(other_history());
            }
            let bytes: usize = batch.changes().iter().map(storage::Change::size).sum();
            total += bytes;
            if total > budget.one_watcher {
                return Err(cache.refuse_from(self.position));
            }
            self.reserved.push(budget.reserve(bytes)?);
            read.push(batch);
            if bytes > LARGE_BATCH {
                next = timeout(NEXT_PART, batches.next()).await.unwrap_or_default();
            }
        }
        Ok(read)
    }

    async fn decode(&mut self, made: &storage::Change) -> Result<Change, Status> {
        let mut objects = [None, None];
        for (object, entry) in objects.iter_mut().zip([made.previous(), made.current()]) {
            if let Some(entry) = entry {
                *object = Some(self.store.served(entry).await);
            }
        }
        let [previous, current] = objects;
        change_of(made.revision(), previous, current)
    }
}
