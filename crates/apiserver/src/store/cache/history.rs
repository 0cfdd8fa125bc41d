//! The recent changes of each kind, within one limit for all kinds.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use kubecodec::Change;

use super::snapshot::Snapshot;
use crate::lock;

const KIND_CHANGES: usize = 10_000;
const KIND_BYTES: usize = 32 << 20;
/// About what a record holds beside its objects, most of it a path of its snapshot.
const RECORD_BYTES: usize = 2 << 10;

pub(crate) struct Histories {
    limit: usize,
    used: Arc<AtomicUsize>,
    all: Mutex<Vec<Weak<Mutex<History>>>>,
}

pub(super) struct History {
    /// Every change after `start`.
    records: VecDeque<Record>,
    start: u64,
    /// Records from both sides of a restart do not follow on from each other.
    pub restarts: u64,
    bytes: usize,
    /// A watcher from before this has missed too much to read it from the storage.
    pub horizon: u64,
    dropped_since_horizon: usize,
    used: Arc<AtomicUsize>,
}

pub(super) struct Record {
    pub revision: u64,
    pub bytes: usize,
    pub change: Change,
    /// For the later pages of lists.
    pub before: Snapshot,
}

impl Histories {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, used: Arc::default(), all: Mutex::default() }
    }

    /// It covers nothing until it is [restarted](History::restart).
    pub(super) fn add(&self) -> Arc<Mutex<History>> {
        let history = Arc::new(Mutex::new(History {
            records: VecDeque::new(),
            start: u64::MAX,
            restarts: 0,
            bytes: 0,
            horizon: 0,
            dropped_since_horizon: 0,
            used: self.used.clone(),
        }));
        let mut all = lock(&self.all);
        all.retain(|history| history.strong_count() > 0);
        all.push(Arc::downgrade(&history));
        history
    }

    /// The largest gives way, so that a busy kind cannot take the history of a quiet one.
    pub(super) fn make_room(&self) {
        while self.used.load(Relaxed) > self.limit {
            let largest =
                lock(&self.all).iter().filter_map(Weak::upgrade).max_by_key(|one| lock(one).weight());
            let Some(largest) = largest else { return };
            let mut largest = lock(&largest);
            for _ in 0..largest.records.len().div_ceil(8) {
                largest.drop_oldest();
            }
        }
    }
}

impl History {
    pub(super) fn restart(&mut self, start: u64) {
        self.used.fetch_sub(self.weight(), Relaxed);
        self.records = VecDeque::new();
        self.bytes = 0;
        self.start = start;
        self.restarts += 1;
    }

    pub(super) fn push(&mut self, record: Record) {
        self.used.fetch_add(record.bytes + RECORD_BYTES, Relaxed);
        self.bytes += record.bytes;
        self.records.push_back(record);
        while self.records.len() > KIND_CHANGES || self.bytes > KIND_BYTES {
            self.drop_oldest();
        }
    }

    /// `None` if some of them are no longer kept.
    pub(super) fn after(&self, revision: u64) -> Option<impl Iterator<Item = &Record>> {
        let first = self.records.partition_point(|record| record.revision <= revision);
        (revision >= self.start).then(|| self.records.range(first..))
    }

    fn weight(&self) -> usize {
        self.bytes + self.records.len() * RECORD_BYTES
    }

    fn drop_oldest(&mut self) {
        let Some(record) = self.records.pop_front() else { return };
        self.used.fetch_sub(record.bytes + RECORD_BYTES, Relaxed);
        self.bytes -= record.bytes;
        self.start = record.revision;
        self.dropped_since_horizon += record.bytes;
        if self.dropped_since_horizon > KIND_BYTES {
            self.horizon = self.start;
            self.dropped_since_horizon = 0;
        }
    }
}

impl Drop for History {
    fn drop(&mut self) {
        self.used.fetch_sub(self.weight(), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_kind_gives_way_and_a_quiet_one_keeps_its_history() {
        let histories = Histories::new(1 << 20);
        let (quiet, busy) = (histories.add(), histories.add());
        let change = Change::added(kubecodec::Object::from_json("{}").unwrap());
        for (history, changes) in [(&quiet, 10), (&busy, 1000)] {
            lock(history).restart(0);
            for revision in 1..=changes {
                lock(history).push(Record {
                    revision,
                    bytes: 10_000,
                    change: change.clone(),
                    before: Snapshot::default(),
                });
                histories.make_room();
                assert!(lock(&quiet).weight() + lock(&busy).weight() <= 1 << 20);
            }
        }
        assert_eq!(lock(&quiet).after(0).map(Iterator::count), Some(10));
        assert_eq!(lock(&busy).after(950).map(Iterator::count), Some(50));
        assert!(lock(&busy).after(0).is_none());
    }
}
