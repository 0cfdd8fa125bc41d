//! What a watch cache holds, whoever fills it: the objects, their recent changes, and the watchers.

use std::sync::{Arc, Mutex};

use kubecodec::endpoint::{ResourceRequest, Subscription};
use kubecodec::{Broadcaster, Change, Event, Resource, Status};
use tokio::sync::watch;

use super::budget::WatchBudget;
use super::history::{History, Record};
use super::snapshot::Snapshot;
use crate::lock;

/// A watcher takes this many bytes of the history at a time, so that one that stalls keeps little of it alive.
const HISTORY_PART: usize = 256 << 10;

pub(crate) struct Contents {
    pub resource: Resource,
    budget: Arc<WatchBudget>,
    /// Readers borrow it only to clone a snapshot, so they never wait for a fan-out.
    pub phase: watch::Sender<Phase>,
    pub(super) history: Arc<Mutex<History>>,
    /// Held by whoever changes the snapshot, and by a watcher while it joins.
    pub watchers: tokio::sync::Mutex<Broadcaster>,
}

pub(crate) enum Phase {
    FirstLoad,
    Following(State),
    /// It holds nothing, and its readers must go to its source.
    Broken,
}

#[derive(Clone)]
pub(crate) struct State {
    pub snapshot: Snapshot,
    pub position: u64,
    /// The source may have been replaced, and has not been compared yet.
    pub is_in_doubt: bool,
}

/// Where a watcher gets its next changes.
pub(crate) enum Next {
    /// All that are left, and those to come.
    Live(Subscription),
    /// Those up to this revision.
    History(Vec<Change>, u64),
    /// The cache does not have them.
    Source,
}

impl Phase {
    pub(crate) fn state(&self) -> Option<&State> {
        if let Self::Following(state) = self { Some(state) } else { None }
    }
}

impl Contents {
    pub(crate) fn new(resource: Resource, budget: Arc<WatchBudget>) -> Self {
        Self {
            phase: watch::Sender::new(Phase::FirstLoad),
            history: budget.histories.add(),
            watchers: budget.broadcaster().into(),
            resource,
            budget,
        }
    }

    pub(crate) fn state(&self) -> Option<State> {
        self.phase.borrow().state().cloned()
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut State)) {
        self.phase.send_modify(|phase| {
            if let Phase::Following(state) = phase {
                change(state);
            }
        });
    }

    pub(crate) fn start(&self, snapshot: Snapshot, position: u64) {
        lock(&self.history).restart(position);
        self.phase.send_replace(Phase::Following(State { snapshot, position, is_in_doubt: false }));
    }

    /// Lets go of the objects and the history.
    pub(crate) fn clear(&self) {
        self.phase.send_replace(Phase::Broken);
        lock(&self.history).restart(u64::MAX);
    }

    /// Their watches end once they have had what waits for them.
    pub(crate) fn dismiss(&self, watchers: &mut Broadcaster, error: Option<&Status>) {
        if let Some(error) = error {
            watchers.announce(&Event::error(error));
        }
        *watchers = self.budget.broadcaster();
    }

    /// Shows readers the changes of one revision all at once. Each comes with its size in bytes.
    pub(crate) fn commit(
        &self,
        watchers: &Broadcaster,
        snapshot: Snapshot,
        revision: u64,
        changes: &[(Change, usize)],
    ) {
        let Some(State { snapshot: before, .. }) = self.state() else { return };
        for (change, bytes) in changes.iter().cloned() {
            lock(&self.history).push(Record { revision, bytes, change, before: before.clone() });
        }
        self.budget.histories.make_room();
        self.update(|state| {
            state.snapshot = snapshot;
            state.position = revision;
        });
        changes.iter().for_each(|(change, _)| watchers.publish(change));
    }

    pub(crate) async fn send_bookmark(&self) {
        let watchers = self.watchers.lock().await;
        if let Some(state) = self.state() {
            watchers.announce(&Event::bookmark(&state.position.to_string()));
        }
    }

    /// The first list that asks for a field's value makes its index, which then follows the changes.
    pub(crate) async fn index(&self, field: &str) {
        let without_index = || self.state().filter(|state| !state.snapshot.has_index(field));
        if without_index().is_none() {
            return;
        }
        let _no_changes = self.watchers.lock().await;
        if let Some(State { mut snapshot, .. }) = without_index() {
            snapshot.add_index(&self.resource, field).await;
            self.update(|state| state.snapshot = snapshot);
        }
    }

    /// Changes whenever the history starts afresh.
    pub(crate) fn restarts(&self) -> u64 {
        lock(&self.history).restarts
    }

    pub(crate) fn has_changes_after(&self, revision: u64) -> bool {
        lock(&self.history).after(revision).is_some()
    }

    /// The changes after one revision up to another, if it has them all and still has the same `restarts`.
    pub(crate) fn changes(&self, after: u64, until: u64, restarts: u64) -> Option<Vec<Change>> {
        let history = lock(&self.history);
        let records = history.after(after).filter(|_| history.restarts == restarts && after <= until)?;
        let records = records.take_while(|record| record.revision <= until);
        Some(records.map(|record| record.change.clone()).collect())
    }

    pub(crate) fn next(&self, watchers: &Broadcaster, request: &ResourceRequest, revision: u64) -> Next {
        let is_reached = self.phase.borrow().state().is_some_and(|state| state.position >= revision);
        let history = lock(&self.history);
        let Some(records) = history.after(revision).filter(|_| is_reached) else { return Next::Source };
        let mut changes = Vec::new();
        let (mut reached, mut bytes) = (revision, 0);
        for record in records {
            if bytes > HISTORY_PART && record.revision > reached {
                return Next::History(changes, reached);
            }
            changes.push(record.change.clone());
            bytes += record.bytes;
            reached = record.revision;
        }
        Next::Live(request.subscribe_to_changes(watchers).with_history(changes))
    }
}

/// With its broadcaster gone, it gives only what is added to it.
pub(crate) fn no_events(request: &ResourceRequest) -> Subscription {
    request.subscribe_to_changes(&Broadcaster::new())
}
