//! Follows the storage and holds the `Object`s, so that lists and watches share their encodings.

mod state;

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use kubecodec::endpoint::{At, ResourceRequest, Subscription};
use kubecodec::{Change, Object, Status};
use state::State;
pub(super) use state::{Item, Items};
use tokio::sync::{Notify, watch};
use tokio::task::AbortHandle;
use tokio::task::coop::consume_budget;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep, timeout};

use super::layout::Layout;
use crate::storage::{self, Batch, Entry, Error, ErrorKind, ListOptions, PAGE, SharedStorage};

const BOOKMARK_INTERVAL: Duration = Duration::from_secs(60);
const RELOAD_PAUSE: Duration = Duration::from_secs(1);
/// A read waits this often, this long each, for the cache to catch up. Then it goes to the storage.
const PROGRESS_REQUESTS: usize = 30;
const PROGRESS_WAIT: Duration = Duration::from_millis(100);

pub(super) struct Cache {
    shared: Arc<Shared>,
    task: AbortHandle,
}

struct Shared {
    storage: SharedStorage,
    layout: Layout,
    phase: watch::Sender<Phase>,
    is_wrong: Notify,
}

enum Phase {
    FirstLoad,
    Following(Box<State>),
    /// Until it has loaded again, everyone reads the storage.
    Broken,
}

impl Phase {
    fn state(&self) -> Option<&State> {
        if let Self::Following(state) = self { Some(state) } else { None }
    }

    /// Whether waiting for `revision` is over, one way or the other.
    fn is_settled(&self, revision: u64) -> bool {
        self.state().map_or(matches!(self, Self::Broken), |state| state.position >= revision)
    }
}

impl Cache {
    pub(super) fn start(storage: SharedStorage, layout: Layout) -> Self {
        let phase = watch::Sender::new(Phase::FirstLoad);
        let shared = Arc::new(Shared { storage, layout, phase, is_wrong: Notify::new() });
        Self { task: tokio::spawn(shared.clone().run()).abort_handle(), shared }
    }

    /// The object of an entry, if the cache has it.
    pub(super) fn known(&self, entry: &Entry) -> Option<Result<Object, Status>> {
        self.shared.known(entry)
    }

    pub(super) fn decode_change(&self, change: &storage::Change) -> Result<Change, Status> {
        self.shared.decode_change(change, change.current().map(|entry| self.shared.decode(entry)))
    }

    /// `None` if only the storage can answer.
    pub(super) async fn items(
        &self,
        prefix: &str,
        start: &str,
        at: At,
        wanted: Option<usize>,
    ) -> Result<Option<Items>, Error> {
        let mut phase = self.shared.phase.subscribe();
        let least = match at {
            At::Exactly(revision) => {
                return Ok(phase
                    .borrow()
                    .state()
                    .and_then(|state| state.items(prefix, start, revision, wanted)));
            }
            At::NotBefore(revision) => revision,
            At::Latest => {
                let known = phase.borrow().state().map_or(0, |state| state.position);
                let latest = self.shared.storage.revision().await?;
                // The storage was restored from a backup.
                if latest < known {
                    self.shared.is_wrong.notify_one();
                    return Ok(None);
                }
                latest
            }
        };
        _ = phase.wait_for(|phase| phase.is_settled(0)).await;
        for _ in 0..PROGRESS_REQUESTS {
            let is_settled = phase.borrow().is_settled(least);
            if is_settled || !self.shared.storage.request_progress(self.shared.layout.prefix()) {
                break;
            }
            _ = timeout(PROGRESS_WAIT, phase.wait_for(|phase| phase.is_settled(least))).await;
        }
        let phase = phase.borrow();
        let fresh = phase.state().filter(|state| state.position >= least);
        Ok(fresh.and_then(|state| state.items(prefix, start, state.position, wanted)))
    }

    /// Waits until the cache has come as far as `revision`. `None` if it lacks the changes since then.
    pub(super) async fn subscribe(&self, request: &ResourceRequest, revision: u64) -> Option<Subscription> {
        let mut phase = self.shared.phase.subscribe();
        phase.wait_for(|phase| phase.is_settled(revision)).await.ok()?.state()?.subscribe(request, revision)
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Shared {
    async fn run(self: Arc<Self>) {
        loop {
            let failure = |why| Err(Error::new(ErrorKind::Other, why));
            let Err(error) = tokio::select! {
                ended = AssertUnwindSafe(self.follow()).catch_unwind() => ended.unwrap_or(failure("a hook panicked")),
                () = self.is_wrong.notified() => failure("the storage's revision has fallen"),
            };
            if !matches!(self.phase.send_replace(Phase::Broken), Phase::Broken) {
                tracing::warn!(%error, prefix = self.layout.prefix(), "a watch cache must load again");
            }
            sleep(RELOAD_PAUSE).await;
        }
    }

    async fn follow(&self) -> Result<Infallible, Error> {
        let state = self.load().await?;
        let mut batches = self.storage.watch(self.layout.prefix(), state.position);
        self.phase.send_replace(Phase::Following(Box::new(state)));
        let mut bookmarks = interval_at(Instant::now() + BOOKMARK_INTERVAL, BOOKMARK_INTERVAL);
        bookmarks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                Some(batch) = batches.next() => self.apply(&batch?).await,
                _ = bookmarks.tick() => {
                    self.phase.borrow().state().inspect(|state| state.send_bookmark());
                    self.storage.request_progress(self.layout.prefix());
                }
            }
        }
    }

    async fn load(&self) -> Result<State, Error> {
        let (mut items, mut options) = (Vec::new(), ListOptions::new().with_limit(PAGE));
        loop {
            let page = self.storage.list(self.layout.prefix(), options.clone()).await?;
            for entry in page.entries() {
                consume_budget().await;
                items.push(Item::new(entry, self.layout.decode(entry)));
            }
            let Some(last) = page.entries().last().filter(|_| page.remaining() > 0) else {
                return Ok(State::new(items, page.revision()));
            };
            options = options.with_revision(page.revision()).with_start(format!("{}\0", last.key()));
        }
    }

    /// All at once, since several changes can have one revision.
    async fn apply(&self, batch: &Batch) {
        let mut decoded = Vec::new();
        for made in batch.changes() {
            consume_budget().await;
            let item = made.current().map(|entry| Item::new(entry, self.layout.decode(entry)));
            decoded.push((
                made,
                self.decode_change(made, item.as_ref().map(|item| item.object.clone())),
                item,
            ));
        }
        self.phase.send_modify(|phase| {
            if let Phase::Following(state) = phase {
                decoded.into_iter().for_each(|(made, change, item)| state.apply(made, change, item));
                state.position = batch.revision();
            }
        });
    }

    fn known(&self, entry: &Entry) -> Option<Result<Object, Status>> {
        self.phase.borrow().state()?.known(entry)
    }

    fn decode(&self, entry: &Entry) -> Result<Object, Status> {
        self.known(entry).unwrap_or_else(|| self.layout.decode(entry))
    }

    fn decode_change(
        &self,
        made: &storage::Change,
        current: Option<Result<Object, Status>>,
    ) -> Result<Change, Status> {
        match (made.previous().map(|entry| self.decode(entry)).transpose()?, current.transpose()?) {
            (None, Some(current)) => Ok(Change::added(current)),
            (Some(previous), Some(current)) => Ok(Change::modified(previous, current)),
            (Some(previous), None) => {
                Change::deleted_at(&previous, &made.revision().to_string()).map_err(Status::internal)
            }
            (None, None) => Err(Status::internal("a change has no value")),
        }
    }
}
