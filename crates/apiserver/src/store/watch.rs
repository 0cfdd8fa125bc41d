//! The changes after a revision: from the storage for as long as a watcher is behind the cache's history,
//! and always if there is no such history.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use kubecodec::endpoint::{At, ResourceRequest, Subscription};
use kubecodec::{Change, Event, Object, Status};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout, timeout_at};

use super::Store;
use super::cache::{BOOKMARK_INTERVAL, Cache, Next, change_of, no_events, other_history, too_far_behind};
use super::item::Item;
use super::scan::Scan;
use crate::storage::{self, Batch, Connection, Error, PAGE, WatchOptions};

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
    /// Without a cache, nobody else sends them.
    next_bookmark: Instant,
}

impl Store {
    /// An ADDED event for each object, and then the changes.
    pub(crate) async fn objects_and_changes(
        self: &Arc<Self>,
        request: &ResourceRequest,
        at: At,
    ) -> Result<BoxStream<'static, Event>, Status> {
        let rest = |store: &Arc<Self>, request: &ResourceRequest, revision: u64, objects: Vec<Object>| {
            let initial = request.initial_events(&revision.to_string(), objects);
            Ok::<_, Status>(initial.chain(store.changes_after(request, revision)?).boxed())
        };
        if self.has_cache() || self.only_key(request).is_some() {
            let page = request.all(&**self, at).await?;
            return rest(self, request, page.revision, page.objects);
        }
        // Each part is read once the client has taken the one before.
        let range = self.layout.range(request.namespace())?;
        let mut scan = Scan::new(&range, &range, at, self.hints(request));
        let first = self.added(request, &mut scan).await?;
        let state = Some((self.clone(), request.clone(), scan));
        let later = stream::unfold(state, move |state| async move {
            let (store, request, mut scan) = state?;
            let failed = |status| stream::iter([Event::error(&status)]).boxed();
            if scan.remaining == 0 {
                return Some((
                    rest(&store, &request, scan.revision, Vec::new()).unwrap_or_else(failed),
                    None,
                ));
            }
            Some(match store.added(&request, &mut scan).await {
                Ok(events) => (events.boxed(), Some((store, request, scan))),
                Err(status) => (failed(status), None),
            })
        });
        Ok(first.chain(later.flatten()).boxed())
    }

    async fn added(&self, request: &ResourceRequest, scan: &mut Scan) -> Result<Subscription, Status> {
        let items = scan.items(self, PAGE).await?;
        let objects: Result<Vec<_>, _> = Item::objects(&self.layout, &items).await.into_iter().collect();
        Ok(no_events(request).with_objects(objects?))
    }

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
            losses: self.cache_of_changes().map_or(0, Cache::losses),
            behind: None,
            reserved: Vec::new(),
            next_bookmark: Instant::now() + BOOKMARK_INTERVAL,
        };
        Ok(stream::unfold(Some(watcher), async |watcher| Some(watcher?.advance().await)).flatten())
    }
}

impl Watcher {
    /// The next run of events, and itself unless that is the last.
    async fn advance(mut self) -> (Subscription, Option<Self>) {
        self.reserved.clear();
        let mut changes = Vec::new();
        let next = match self.store.cache_of_changes() {
            Some(cache) => cache.next(&self.request, self.position, self.losses).await,
            None if Instant::now() >= self.next_bookmark => return (self.bookmark(), Some(self)),
            None => Ok(Next::Source),
        };
        let outcome = match next {
            Ok(Next::Live(rest)) => return (rest, None),
            Ok(Next::History(part, reached)) => {
                changes = part;
                self.position = reached;
                self.behind = None;
                Ok(())
            }
            Ok(Next::Source) => self.catch_up(&mut changes).await,
            Err(status) => Err(status),
        };
        let events = no_events(&self.request).with_history(changes);
        match outcome {
            Ok(()) => (events, Some(self)),
            Err(status) => (events.with_event(Event::error(&status)), None),
        }
    }

    fn bookmark(&mut self) -> Subscription {
        self.next_bookmark = Instant::now() + BOOKMARK_INTERVAL;
        self.store.storage().request_progress(&self.range);
        no_events(&self.request).with_event(Event::bookmark(&self.position.to_string()))
    }

    async fn catch_up(&mut self, changes: &mut Vec<Change>) -> Result<(), Status> {
        let only_key = self.store.only_key(&self.request);
        let batches = self.read_storage().await?;
        let is_watched = |made: &&storage::Change| only_key.as_ref().is_none_or(|key| key == made.key());
        let watched = Vec::from_iter(batches.iter().flat_map(Batch::changes).filter(is_watched));
        let mut items = Vec::new();
        for made in &watched {
            for entry in [made.previous(), made.current()].into_iter().flatten() {
                items.push(self.store.item(entry).await);
            }
        }
        let mut objects = Item::objects(&self.store.layout, &items).await.into_iter();
        for made in watched {
            let previous = made.previous().and_then(|_| objects.next());
            let current = made.current().and_then(|_| objects.next());
            changes.push(change_of(made.revision(), previous, current)?);
        }
        self.position = batches.last().map_or(self.position, Batch::revision);
        Ok(())
    }

    /// All that the storage has ready, so that it need not hold that for a client that is slow.
    async fn read_storage(&mut self) -> Result<Vec<Batch>, Status> {
        let (cache, budget) = (self.store.cache_of_changes(), &self.store.backend.watches);
        let batches = self.behind.get_or_insert_with(|| {
            let options = WatchOptions::after(self.position).with_hints(self.store.hints(&self.request));
            self.store.storage().watch(&self.range, options)
        });
        let mut read = Vec::new();
        let mut total = 0;
        let mut next = match cache {
            Some(_) => batches.next().await,
            None => timeout_at(self.next_bookmark, batches.next()).await.unwrap_or_default(),
        };
        while let Some(batch) = next.take().transpose()? {
            // Only the cache can tell whether the storage is still the same.
            if batch.connection() == Connection::Regained && !cache.is_some_and(Cache::is_following) {
                return Err(other_history());
            }
            let bytes: usize = batch.changes().iter().map(storage::Change::size).sum();
            total += bytes;
            if total > budget.one_watcher {
                return Err(match cache {
                    Some(cache) => cache.refuse_from(self.position),
                    None => too_far_behind(self.position),
                });
            }
            self.reserved.push(budget.reserve(bytes)?);
            read.push(batch);
            if bytes > LARGE_BATCH {
                next = timeout(NEXT_PART, batches.next()).await.unwrap_or_default();
            }
        }
        Ok(read)
    }
}
