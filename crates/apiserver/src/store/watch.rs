//! The changes after a revision: from the storage for as long as a watcher is behind the cache's history.

use std::sync::Arc;

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use kubecodec::endpoint::{ResourceRequest, Subscription};
use kubecodec::{Broadcaster, Event, Status};
use tokio::task::coop::consume_budget;

use super::Store;
use crate::storage::{Batch, Error};

struct Watcher {
    store: Arc<Store>,
    request: ResourceRequest,
    range: String,
    position: u64,
    behind: Option<BoxStream<'static, Result<Batch, Error>>>,
}

impl Store {
    pub(crate) fn changes_after(
        self: &Arc<Self>,
        request: &ResourceRequest,
        revision: u64,
    ) -> Result<impl Stream<Item = Event> + Send + use<>, Status> {
        let (store, range) = (self.clone(), self.layout.range(request.namespace())?);
        let watcher = Watcher { store, request: request.clone(), range, position: revision, behind: None };
        Ok(stream::unfold(Some(watcher), async |watcher| watcher?.advance().await).flatten())
    }
}

impl Watcher {
    /// The next run of events, and itself unless that is the last.
    async fn advance(mut self) -> Option<(Subscription, Option<Self>)> {
        let cache = self.store.cache();
        if let Some(rest) = cache.subscribe(&self.request, self.position).await {
            return Some((rest, None));
        }
        let batches =
            self.behind.get_or_insert_with(|| self.store.storage().watch(&self.range, self.position));
        let batch = batches.next().await?;
        // With its broadcaster gone, it gives only what is added to it.
        let mut events = self.request.subscribe_to_changes(&Broadcaster::new());
        let batch = match batch {
            Ok(batch) => batch,
            Err(error) => return Some((events.with_event(Event::error(&error.into())), None)),
        };
        for change in batch.changes() {
            consume_budget().await;
            match cache.decode_change(change) {
                Ok(change) => events = events.with_history([change]),
                Err(status) => return Some((events.with_event(Event::error(&status)), None)),
            }
        }
        self.position = batch.revision();
        Some((events, Some(self)))
    }
}
