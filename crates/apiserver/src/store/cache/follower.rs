//! Keeps a cache in step with the storage, and finds out when the storage has another history.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use kubecodec::{Broadcaster, Change, Event, Object, Status};
use tokio::sync::{Notify, watch};
use tokio::task::coop::consume_budget;
use tokio::task::yield_now;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};

use super::budget::WatchBudget;
use super::history::{History, Record};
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
    pub budget: Arc<WatchBudget>,
    /// Readers borrow it only to clone a snapshot, so they never wait for a fan-out.
    pub phase: watch::Sender<Phase>,
    pub history: Arc<Mutex<History>>,
    /// Held by whoever changes the snapshot, and by a watcher while it joins.
    pub watchers: tokio::sync::Mutex<Broadcaster>,
    /// A reader has seen something that does not fit the cache.
    pub is_suspect: Notify,
    /// How often the storage turned out to have another history, and its revision when it last did.
    pub losses: AtomicU64,
    pub lost_at: AtomicU64,
}

pub(super) enum Phase {
    FirstLoad,
    Following(State),
    /// Until it has loaded again, everyone reads the storage.
    Broken,
}

#[derive(Clone)]
pub(super) struct State {
    pub snapshot: Snapshot,
    pub position: u64,
    /// The storage may have been replaced, and has not been compared yet.
    pub is_in_doubt: bool,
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

impl Phase {
    pub(super) fn state(&self) -> Option<&State> {
        if let Self::Following(state) = self { Some(state) } else { None }
    }
}

impl Follower {
    pub(super) fn new(storage: SharedStorage, layout: Layout, budget: Arc<WatchBudget>) -> Self {
        Self {
            phase: watch::Sender::new(Phase::FirstLoad),
            history: budget.histories.add(),
            watchers: budget.broadcaster().into(),
            is_suspect: Notify::new(),
            losses: AtomicU64::new(0),
            lost_at: AtomicU64::new(0),
            storage,
            layout,
            budget,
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

    pub(super) fn state(&self) -> Option<State> {
        self.phase.borrow().state().cloned()
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut State)) {
        self.phase.send_modify(|phase| {
            if let Phase::Following(state) = phase {
                change(state);
            }
        });
    }

    async fn give_up(&self, failure: Failure) {
        let prefix = self.layout.prefix();
        let mut watchers = self.watchers.lock().await;
        match failure {
            Failure::OtherHistory(cause) => {
                tracing::error!(
                    cause,
                    prefix,
                    "the storage was restored or replaced, so watchers must list again"
                );
                self.update(|state| state.is_in_doubt = true);
                self.lost_at.store(self.storage.revision().await.unwrap_or(0), SeqCst);
                self.losses.fetch_add(1, SeqCst);
                lock(&self.history).horizon = 0;
                watchers.announce(&Event::error(&other_history()));
            }
            Failure::Storage(_) if matches!(*self.phase.borrow(), Phase::Broken) => {}
            Failure::Storage(error) => {
                tracing::warn!(%error, prefix, "a watch cache must load again");
                // Nothing is left to prove that the watchers could go on.
                let why = format!("the watch cache has lost its place in the storage: {error}");
                watchers.announce(&Event::error(&Status::expired(why)));
            }
        }
        self.phase.send_replace(Phase::Broken);
        lock(&self.history).restart(u64::MAX);
        *watchers = self.budget.broadcaster();
    }

    async fn follow(&self) -> Result<Infallible, Failure> {
        let state = self.load().await?;
        let mut batches = self.storage.watch(self.layout.prefix(), WatchOptions::after(state.position));
        lock(&self.history).restart(state.position);
        self.phase.send_replace(Phase::Following(state));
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
                    self.update(|state| {
                        state.position = batch.revision();
                        state.is_in_doubt = batch.connection() != Connection::Kept;
                    });
                    if batch.connection() == Connection::Regained {
                        self.verify().await?;
                    }
                }
                () = self.is_suspect.notified(), if is_connected => self.verify().await?,
                _ = bookmarks.tick() => {
                    if let Some(state) = self.state() {
                        self.watchers.lock().await.announce(&Event::bookmark(&state.position.to_string()));
                    }
                    self.storage.request_progress(self.layout.prefix());
                }
            }
        }
    }

    async fn load(&self) -> Result<State, Error> {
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
                None => return Ok(State { snapshot, position: page.revision(), is_in_doubt: false }),
            }
        }
    }

    /// If the storage had the same values at the cache's position, its later changes follow on from the cache.
    async fn verify(&self) -> Result<(), Failure> {
        self.update(|state| state.is_in_doubt = true);
        let Some(State { snapshot, position, .. }) = self.state() else { return Ok(()) };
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
        self.update(|state| state.is_in_doubt = false);
        Ok(())
    }

    /// The changes of one revision, which readers must see all at once.
    async fn apply(&self, changes: &[storage::Change]) -> Result<(), Failure> {
        let mut watchers = self.watchers.lock().await;
        let Some(State { mut snapshot, .. }) = self.state() else { return Ok(()) };
        let (before, revision) = (snapshot.clone(), changes[0].revision());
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
            *watchers = self.budget.broadcaster();
            lock(&self.history).restart(revision);
        }
        for (made, change) in changes.iter().zip(events.clone()) {
            lock(&self.history).push(Record { revision, bytes: made.size(), change, before: before.clone() });
        }
        self.budget.histories.make_room();
        self.update(|state| {
            state.snapshot = snapshot;
            state.position = revision;
        });
        events.iter().for_each(|change| watchers.publish(change));
        drop(watchers);
        if changes.iter().any(|made| made.size() > LARGE_CHANGE) {
            yield_now().await;
        }
        Ok(())
    }

    /// The item of an entry, if the cache has it.
    pub(super) fn known(&self, entry: &Entry) -> Option<Arc<Item>> {
        let item = self.phase.borrow().state()?.snapshot.items.get(entry.key())?.clone();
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
