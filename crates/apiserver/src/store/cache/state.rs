//! What a cache holds.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;
use std::sync::Arc;

use kubecodec::endpoint::{ResourceRequest, Subscription};
use kubecodec::{Broadcaster, Change, Event, Object, Status};

use crate::storage::{self, Entry};

const HISTORY_CHANGES: usize = 10_000;
const HISTORY_BYTES: usize = 32 << 20;
/// Several of the largest batches that etcd sends.
const QUEUE_LIMIT: usize = 4096;

pub(crate) struct Item {
    pub key: Arc<str>,
    revision: u64,
    /// A value that cannot be read fails only the requests that reach it.
    pub object: Result<Object, Status>,
}

pub(crate) struct Items {
    pub items: Vec<Arc<Item>>,
    pub revision: u64,
    pub remaining: u64,
}

pub(super) struct State {
    items: BTreeMap<Arc<str>, Arc<Item>>,
    /// The items are as at every revision from `changed_at` to `position`.
    changed_at: u64,
    pub position: u64,
    /// Every change after `history_start`, each with its revision and size.
    history: VecDeque<(u64, usize, Change)>,
    history_start: u64,
    history_bytes: usize,
    watchers: Broadcaster,
}

impl Item {
    pub(crate) fn new(entry: &Entry, object: Result<Object, Status>) -> Self {
        Self { key: entry.key().into(), revision: entry.revision(), object }
    }
}

impl State {
    pub(super) fn new(items: Vec<Item>, revision: u64) -> Self {
        Self {
            items: items.into_iter().map(|item| (item.key.clone(), Arc::new(item))).collect(),
            changed_at: revision,
            position: revision,
            history: VecDeque::new(),
            history_start: revision,
            history_bytes: 0,
            watchers: Broadcaster::new().with_queue_limit(QUEUE_LIMIT),
        }
    }

    pub(super) fn known(&self, entry: &Entry) -> Option<Result<Object, Status>> {
        self.items
            .get(entry.key())
            .filter(|item| item.revision == entry.revision())
            .map(|item| item.object.clone())
    }

    /// `None` if the items at `revision` may have been others.
    pub(super) fn items(
        &self,
        prefix: &str,
        start: &str,
        revision: u64,
        wanted: Option<usize>,
    ) -> Option<Items> {
        (self.changed_at..=self.position).contains(&revision).then(|| {
            let after = self.items.range::<str, _>((Bound::Included(start), Bound::Unbounded));
            let mut within = after.take_while(|(key, _)| key.starts_with(prefix)).map(|(_, item)| item);
            let items = within.by_ref().take(wanted.unwrap_or(usize::MAX)).cloned().collect();
            Items { items, revision, remaining: within.count() as u64 }
        })
    }

    /// `None` if the history does not cover `revision`.
    pub(super) fn subscribe(&self, request: &ResourceRequest, revision: u64) -> Option<Subscription> {
        (self.history_start..=self.position).contains(&revision).then(|| {
            let missed = self.history.range(self.history.partition_point(|(made, ..)| *made <= revision)..);
            request
                .subscribe_to_changes(&self.watchers)
                .with_history(missed.map(|(.., change)| change.clone()))
        })
    }

    pub(super) fn send_bookmark(&self) {
        self.watchers.announce(&Event::bookmark(&self.position.to_string()));
    }

    /// `item` is what the key holds afterwards.
    pub(super) fn apply(
        &mut self,
        made: &storage::Change,
        change: Result<Change, Status>,
        item: Option<Item>,
    ) {
        match item {
            Some(item) => self.items.insert(item.key.clone(), Arc::new(item)),
            None => self.items.remove(made.key()),
        };
        self.changed_at = made.revision();
        match change {
            Ok(change) => {
                self.watchers.publish(&change);
                let size =
                    made.current().into_iter().chain(made.previous()).map(|entry| entry.value().len()).sum();
                self.history.push_back((made.revision(), size, change));
                self.history_bytes += size;
            }
            // The watchers come back through the storage, where only those whom it concerns meet the error.
            Err(_) => {
                self.watchers = Broadcaster::new().with_queue_limit(QUEUE_LIMIT);
                (self.history, self.history_bytes, self.history_start) =
                    (VecDeque::new(), 0, made.revision());
            }
        }
        while (self.history.len() > HISTORY_CHANGES || self.history_bytes > HISTORY_BYTES)
            && let Some((revision, size, _)) = self.history.pop_front()
        {
            (self.history_start, self.history_bytes) = (revision, self.history_bytes - size);
        }
    }
}
