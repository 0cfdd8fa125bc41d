//! Follows the storage and holds the `Object`s, so that lists and watches share their encodings.

mod budget;
mod contents;
mod follower;
mod history;
mod snapshot;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

pub(crate) use budget::WatchBudget;
pub(crate) use contents::{Contents, Next, Phase, State, no_events};
use follower::Follower;
pub(super) use follower::{BOOKMARK_INTERVAL, change_of, other_history};
use kubecodec::endpoint::{At, ResourceRequest};
use kubecodec::{Change, Status};
pub(crate) use snapshot::{Items, Query, Snapshot};
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::item::Item;
use super::layout::Layout;
use crate::lock;
use crate::storage::{Entry, Error, ListOptions, SharedStorage};

/// A read waits this often, this long each, for the cache to catch up. Then it goes to the storage.
const PROGRESS_REQUESTS: usize = 30;
const PROGRESS_WAIT: Duration = Duration::from_millis(100);

pub(super) struct Cache {
    follower: Arc<Follower>,
    task: AbortHandle,
}

impl Cache {
    pub(super) fn start(storage: SharedStorage, layout: Layout, budget: Arc<WatchBudget>) -> Self {
        let follower = Arc::new(Follower::new(storage, layout, budget));
        Self { task: tokio::spawn(follower.clone().run()).abort_handle(), follower }
    }

    /// The item of an entry, if the cache has it.
    pub(super) fn known(&self, entry: &Entry) -> Option<Arc<Item>> {
        self.follower.known(entry)
    }

    /// `None` if only the storage can answer.
    pub(super) async fn items(&self, query: Query<'_>, at: At) -> Result<Option<Items>, Error> {
        let Follower { storage, contents, is_suspect, .. } = &*self.follower;
        let least = match at {
            At::Exactly(revision) => return self.items_at(query, revision).await,
            At::NotBefore(revision) => revision,
            At::Latest => {
                let known = contents.phase.borrow().state().map_or(0, |state| state.position);
                let latest = storage.revision().await?;
                if latest < known {
                    is_suspect.notify_one();
                    return Ok(None);
                }
                latest
            }
        };
        self.wait_for(least).await;
        for (field, _) in query.fields {
            contents.index(field).await;
        }
        // Whoever takes any version is served while the storage is out of reach, too.
        let is_fresh = |state: &State| least == 0 || (state.position >= least && !state.is_in_doubt);
        Ok(contents.state().filter(is_fresh).map(|state| state.snapshot.select(query, state.position)))
    }

    async fn items_at(&self, query: Query<'_>, revision: u64) -> Result<Option<Items>, Error> {
        let Follower { storage, layout, contents: Contents { phase, history, .. }, .. } = &*self.follower;
        let snapshot = phase.borrow().state().and_then(|state| {
            let history = lock(history);
            let snapshot = history.after(revision)?.next().map_or(&state.snapshot, |record| &record.before);
            (revision <= state.position && !state.is_in_doubt).then(|| snapshot.clone())
        });
        let Some(snapshot) = snapshot else { return Ok(None) };
        // The storage says which revisions have expired. No name has a %, so it reads nothing for that.
        storage.list(&format!("{}%", layout.prefix()), ListOptions::new().with_revision(revision)).await?;
        Ok(Some(snapshot.select(query, revision)))
    }

    async fn wait_for(&self, revision: u64) {
        let Follower { storage, layout, contents, .. } = &*self.follower;
        let is_over =
            |phase: &Phase| phase.state().is_none_or(|state| state.position >= revision || state.is_in_doubt);
        let mut phase = contents.phase.subscribe();
        _ = phase.wait_for(|phase| !matches!(phase, Phase::FirstLoad)).await;
        for _ in 0..PROGRESS_REQUESTS {
            if is_over(&phase.borrow()) {
                return;
            }
            if !storage.request_progress(layout.prefix()) {
                return;
            }
            _ = timeout(PROGRESS_WAIT, phase.wait_for(is_over)).await;
        }
    }

    /// Changes whenever the history starts afresh.
    pub(super) fn restarts(&self) -> u64 {
        self.follower.contents.restarts()
    }

    /// The changes after one revision up to another, if it has them all and still has the same `restarts`.
    pub(super) fn changes(&self, after: u64, until: u64, restarts: u64) -> Option<Vec<Change>> {
        self.follower.contents.changes(after, until, restarts)
    }

    /// How often the storage has turned out to have another history.
    pub(super) fn losses(&self) -> u64 {
        self.follower.losses.load(SeqCst)
    }

    pub(super) fn is_following(&self) -> bool {
        self.follower.contents.phase.borrow().state().is_some()
    }

    /// Waits until the cache has come as far as `revision`. `losses` is from when the watch began.
    pub(super) async fn next(
        &self,
        request: &ResourceRequest,
        revision: u64,
        losses: u64,
    ) -> Result<Next, Status> {
        let Follower { storage, contents, lost_at, .. } = &*self.follower;
        if losses > 0 && !(lost_at.load(SeqCst)..=storage.revision().await?).contains(&revision) {
            return Err(other_history());
        }
        let is_ready = |phase: &Phase| match phase {
            _ if self.losses() != losses => true,
            Phase::FirstLoad => false,
            Phase::Following(state) => state.position >= revision && !state.is_in_doubt,
            Phase::Broken => true,
        };
        _ = contents.phase.subscribe().wait_for(is_ready).await;
        let watchers = contents.watchers.lock().await;
        if self.losses() != losses {
            return Err(other_history());
        }
        match contents.next(&watchers, request, revision) {
            Next::Source if revision < lock(&contents.history).horizon => Err(too_far_behind(revision)),
            next => Ok(next),
        }
    }

    /// A watcher from `revision` had too much to read. Others from there are refused before they try.
    pub(super) fn refuse_from(&self, revision: u64) -> Status {
        let mut history = lock(&self.follower.contents.history);
        history.horizon = history.horizon.max(revision.saturating_add(1));
        too_far_behind(revision)
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub(super) fn too_far_behind(revision: u64) -> Status {
    Status::expired(format!(
        "too old resource version: the changes since {revision} are more than the server's memory budget lets a \
         watcher catch up on"
    ))
}
