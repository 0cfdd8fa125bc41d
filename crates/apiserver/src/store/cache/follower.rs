//! Keeps a cache in step with the storage, and finds out when the storage has another history.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use kubecodec::{Change, Object, Status};
use tokio::sync::Notify;
use tokio::task::coop::consume_budget;
use tokio::task::yield_now;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};

use super::budget::WatchBudget;
use super::contents::{Contents, Phase, State};
use super::snapshot::Snapshot;
use crate::lock;
use crate::storage::{
    self, Connection, Entry, Error, ErrorKind, ListOptions, PAGE, Page, SharedStorage, WatchOptions,
};
use crate::store::item::Item;
use crate::store::layout::Layout;

pub(crate) const BOOKMARK_INTERVAL: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// After a change of this many bytes the watchers get their turn, so that a burst does not fill their queues.
const LARGE_CHANGE: usize = 16 << 10;

pub(super) struct Follower {
    pub storage: SharedStorage,
    pub layout: Layout,
    pub contents: Contents,
    /// A reader has seen something that does not fit the cache.
    pub is_suspect: Notify,
    /// How often the storage turned out to have another history, and its revision when it last did.
    pub losses: AtomicU64,
    pub lost_at: AtomicU64,
}

enum Failure {
    Storage(Error),
    OtherHistory(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Storage(error)
    }
}

impl Follower {
    pub(super) fn new(storage: SharedStorage, layout: Layout, budget: Arc<WatchBudget>) -> Self {
        Self {
            contents: Contents::new(layout.resource().clone(), budget),
            is_suspect: Notify::new(),
            losses: AtomicU64::new(0),
            lost_at: AtomicU64::new(0),
            storage,
            layout,
        }
    }

    pub(super) async fn run(self: Arc<Self>) {
        loop {
            let ended = AssertUnwindSafe(self.follow()).catch_unwind().await;
            let Err(failure) = ended.unwrap_or(Err(Error::new(ErrorKind::Other, "a hook panicked").into()));
            self.give_up(failure).await;
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn give_up(&self, failure: Failure) {
        let prefix = self.layout.prefix();
        let mut watchers = self.contents.watchers.lock().await;
        let error = match failure {
            Failure::OtherHistory(cause) => {
                tracing::error!(
                    cause,
                    prefix,
                    "the storage was restored or replaced, so watchers must list again"
                );
                self.contents.update(|state| state.is_in_doubt = true);
                self.lost_at.store(self.storage.revision().await.unwrap_or(0), SeqCst);
                self.losses.fetch_add(1, SeqCst);
                lock(&self.contents.history).horizon = 0;
                Some(other_history())
            }
            Failure::Storage(_) if matches!(*self.contents.phase.borrow(), Phase::Broken) => None,
            Failure::Storage(error) => {
                tracing::warn!(%error, prefix, "a watch cache must load again");
                // Nothing is left to prove that the watchers could go on.
                let why = format!("the watch cache has lost its place in the storage: {error}");
                Some(Status::expired(why))
            }
        };
        self.contents.clear();
        self.contents.dismiss(&mut watchers, error.as_ref());
    }

    async fn follow(&self) -> Result<Infallible, Failure> {
        let (snapshot, position) = self.load().await?;
        let mut batches = self.storage.watch(self.layout.prefix(), WatchOptions::after(position));
        self.contents.start(snapshot, position);
        let mut bookmarks = interval_at(Instant::now() + BOOKMARK_INTERVAL, BOOKMARK_INTERVAL);
        bookmarks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut is_connected = true;
        loop {
            tokio::select! {
                Some(batch) = batches.next() => {
                    let batch = batch?;
                    for changes in batch.changes().chunk_by(|a, b| a.revision() == b.revision()) {
                        self.apply(changes).await?;
                    }
                    is_connected = batch.connection() != Connection::Lost;
                    self.contents.update(|state| {
                        state.position = batch.revision();
                        state.is_in_doubt = batch.connection() != Connection::Kept;
                    });
                    if batch.connection() == Connection::Regained {
                        self.verify().await?;
                    }
                }
                () = self.is_suspect.notified(), if is_connected => self.verify().await?,
                _ = bookmarks.tick() => {
                    self.contents.send_bookmark().await;
                    self.storage.request_progress(self.layout.prefix());
                }
            }
        }
    }

    async fn load(&self) -> Result<(Snapshot, u64), Error> {
        let mut snapshot = Snapshot::default();
        let mut options = ListOptions::new().with_limit(PAGE);
        loop {
            let page = self.storage.list(self.layout.prefix(), options).await?;
            for entry in page.entries() {
                let item = Item::read(&self.layout, entry).await;
                snapshot.set(self.layout.resource(), entry.key(), Some(item));
            }
            match next_page(&page) {
                Some(next) => options = next,
                None => return Ok((snapshot, page.revision())),
            }
        }
    }

    /// If the storage had the same values at the cache's position, its later changes follow on from the cache.
    async fn verify(&self) -> Result<(), Failure> {
        self.contents.update(|state| state.is_in_doubt = true);
        let Some(State { snapshot, position, .. }) = self.contents.state() else { return Ok(()) };
        let mut items = snapshot.items.range("", "");
        let mut next = Some(ListOptions::new().with_limit(PAGE).with_revision(position));
        while let Some(options) = &next {
            let page = match self.storage.list(self.layout.prefix(), options.clone()).await {
                Ok(page) => page,
                Err(error) if matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::Timeout) => {
                    sleep(RETRY_PAUSE).await;
                    continue;
                }
                Err(error) if error.kind() == ErrorKind::FutureRevision => {
                    return Err(Failure::OtherHistory(format!("its revision has fallen below {position}")));
                }
                Err(error) => return Err(error.into()),
            };
            for entry in page.entries() {
                consume_budget().await;
                if !items.next().is_some_and(|item| item.is_of(entry)) {
                    return Err(differs_at(entry.key()));
                }
            }
            next = next_page(&page);
        }
        if let Some(item) = items.next() {
            return Err(differs_at(&item.key));
        }
        self.contents.update(|state| state.is_in_doubt = false);
        Ok(())
    }

    /// The changes of one revision, which readers must see all at once.
    async fn apply(&self, changes: &[storage::Change]) -> Result<(), Failure> {
        let mut watchers = self.contents.watchers.lock().await;
        let Some(State { mut snapshot, .. }) = self.contents.state() else { return Ok(()) };
        let revision = changes[0].revision();
        let mut events = Vec::new();
        for made in changes {
            let previous = match (snapshot.items.get(made.key()), made.previous()) {
                (Some(item), Some(entry)) if item.is_of(entry) => Some(item.object.clone()),
                (None, None) => None,
                _ => return Err(differs_at(made.key())),
            };
            let item = match made.current() {
                Some(entry) => Some(Item::read(&self.layout, entry).await),
                None => None,
            };
            events.push(change_of(revision, previous, item.as_ref().map(|item| item.object.clone())));
            snapshot.set(self.layout.resource(), made.key(), item);
        }
        let events = events.into_iter().collect::<Result<Vec<_>, _>>().unwrap_or_default();
        if events.is_empty() {
            // The watchers come back through the storage, where only those whom it concerns meet the error.
            self.contents.dismiss(&mut watchers, None);
            lock(&self.contents.history).restart(revision);
        }
        let sized = Vec::from_iter(events.into_iter().zip(changes.iter().map(storage::Change::size)));
        self.contents.commit(&watchers, snapshot, revision, &sized);
        drop(watchers);
        if changes.iter().any(|made| made.size() > LARGE_CHANGE) {
            yield_now().await;
        }
        Ok(())
    }

    /// The item of an entry, if the cache has it.
    pub(super) fn known(&self, entry: &Entry) -> Option<Arc<Item>> {
        let item = self.contents.phase.borrow().state()?.snapshot.items.get(entry.key())?.clone();
        if item.is_of(entry) {
            return Some(item);
        }
        if item.revision == entry.revision() {
            self.is_suspect.notify_one();
        }
        None
    }
}

pub(crate) fn change_of(
    revision: u64,
    previous: Option<Result<Object, Status>>,
    current: Option<Result<Object, Status>>,
) -> Result<Change, Status> {
    match (previous.transpose()?, current.transpose()?) {
        (None, Some(current)) => Ok(Change::added(current)),
        (Some(previous), Some(current)) => Ok(Change::modified(previous, current)),
        (Some(previous), None) => {
            Change::deleted_at(&previous, &revision.to_string()).map_err(Status::internal)
        }
        (None, None) => Err(Status::internal("a change has no value")),
    }
}

pub(crate) fn other_history() -> Status {
    Status::expired("the storage may have been restored or replaced since this resource version")
}

fn differs_at(key: &str) -> Failure {
    Failure::OtherHistory(format!("the key {key:?} is not as the cache has it"))
}

fn next_page(page: &Page) -> Option<ListOptions> {
    let last = page.entries().last().filter(|_| page.remaining() > 0)?;
    Some(
        ListOptions::new()
            .with_limit(PAGE)
            .with_revision(page.revision())
            .with_start(format!("{}\0", last.key())),
    )
}
