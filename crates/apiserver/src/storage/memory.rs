//! A storage in this process's memory.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use tokio::sync::Notify;
use tokio::task::AbortHandle;

use super::{
    Batch, Change, DeleteOptions, Entry, Error, GetOptions, ListOptions, Page, PutOptions, Storage, Watch,
    WatchOptions,
};
use crate::lock;
use crate::ranked::RankedMap;

const HISTORY_CHANGES: usize = 100_000;
const HISTORY_BYTES: usize = 64 << 20;
const BATCH_CHANGES: usize = 256;
/// How many lists can go on to their next page without undoing the changes since they began.
const SNAPSHOTS: usize = 16;

/// A storage in this process's memory, which is gone when the process ends. Clones share the data.
///
/// It keeps the last 100,000 changes, or as many as replaced 64 MiB of values. Later pages of a list, and
/// watches, can go back that far.
#[derive(Clone)]
pub struct Memory(Arc<Mutex<State>>);

struct State {
    entries: RankedMap<Entry>,
    /// The most recently used comes last.
    snapshots: Vec<Snapshot>,
    revision: u64,
    /// One change for each of the latest revisions.
    history: VecDeque<Change>,
    history_bytes: usize,
    history_limit: usize,
    watchers: Vec<Weak<Watcher>>,
    /// For each key with a time to live.
    expiries: HashMap<String, Expiry>,
}

/// The task that removes a key when its time is up. Dropping it saves the key.
struct Expiry(AbortHandle);

impl Drop for Expiry {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// The keys that start with `prefix`, as they were at `revision`.
struct Snapshot {
    prefix: String,
    revision: u64,
    entries: RankedMap<Entry>,
}

struct Watcher {
    prefix: String,
    wake: Notify,
    /// Every change to its keys up to here has been given. Only changed under the storage's lock.
    position: Mutex<u64>,
}

impl Memory {
    /// An empty storage. Its first revision is the time in microseconds, so a client that remembers a revision
    /// from before a restart is told that it has expired.
    pub fn new() -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self(Arc::new(Mutex::new(State {
            entries: RankedMap::default(),
            snapshots: Vec::new(),
            revision: (now.as_micros() as u64).max(1),
            history: VecDeque::new(),
            history_bytes: 0,
            history_limit: HISTORY_CHANGES,
            watchers: Vec::new(),
            expiries: HashMap::new(),
        })))
    }

    /// Sets how many changes are kept, which is at least one.
    #[must_use]
    pub fn with_history_limit(self, changes: usize) -> Self {
        lock(&self.0).history_limit = changes;
        self
    }

    fn expire(&self, entry: &Entry, time_to_live: Duration) -> Expiry {
        let state = Arc::downgrade(&self.0);
        let (key, revision) = (entry.key().to_owned(), entry.revision());
        let time_is_up = tokio::time::sleep(time_to_live);
        let task = tokio::spawn(async move {
            time_is_up.await;
            if let Some(state) = state.upgrade() {
                // A conflict means that a write came just in time.
                _ = lock(&state).remove(&key, revision);
            }
        });
        Expiry(task.abort_handle())
    }
}

impl State {
    fn check(&self, key: &str, expected: Option<u64>) -> Result<(), Error> {
        let present = self.entries.get(key);
        if present.map(Entry::revision) != expected {
            return Err(Error::conflict(key).with_present(present.cloned()));
        }
        Ok(())
    }

    fn remove(&mut self, key: &str, expected: u64) -> Result<u64, Error> {
        self.check(key, Some(expected))?;
        self.expiries.remove(key);
        let previous = self.entries.remove(key).ok_or_else(|| Error::conflict(key))?;
        Ok(self.record(Change::delete(previous, self.revision + 1)))
    }

    /// The earliest revision whose state can be rebuilt.
    fn oldest(&self) -> u64 {
        self.revision - self.history.len() as u64
    }

    fn changes_after(&self, revision: u64) -> Result<impl DoubleEndedIterator<Item = &Change>, Error> {
        let known = revision.min(self.revision).checked_sub(self.oldest());
        Ok(self.history.range(known.ok_or_else(|| Error::compacted(revision))? as usize..))
    }

    /// Only those that start with `prefix` are sure to be as they were.
    fn entries_at(&mut self, prefix: &str, revision: u64) -> Result<RankedMap<Entry>, Error> {
        if revision == self.revision {
            return Ok(self.entries.clone());
        }
        let is_wanted = |snapshot: &mut Snapshot| snapshot.revision == revision && snapshot.prefix == prefix;
        let kept = self.snapshots.extract_if(.., is_wanted).next();
        let entries = match kept {
            Some(snapshot) => snapshot.entries,
            None => self.undo(prefix, revision)?,
        };
        if self.snapshots.len() == SNAPSHOTS {
            self.snapshots.remove(0);
        }
        self.snapshots.push(Snapshot { prefix: prefix.to_owned(), revision, entries: entries.clone() });
        Ok(entries)
    }

    fn undo(&self, prefix: &str, revision: u64) -> Result<RankedMap<Entry>, Error> {
        let mut entries = self.entries.clone();
        for change in self.changes_after(revision)?.rev().filter(|change| change.key().starts_with(prefix)) {
            match change.previous() {
                Some(previous) => entries.insert(change.key(), previous.clone()),
                None => entries.remove(change.key()),
            };
        }
        Ok(entries)
    }

    fn record(&mut self, change: Change) -> u64 {
        let (before, after) = (self.revision, change.revision());
        self.watchers.retain(|watcher| {
            let Some(watcher) = watcher.upgrade() else { return false };
            let mut position = lock(&watcher.position);
            if change.key().starts_with(&watcher.prefix) {
                watcher.wake.notify_one();
            } else if *position == before {
                // Writes to other keys must not push a quiet watch out of the history.
                *position = after;
            }
            true
        });
        self.revision = after;
        self.history_bytes += replaced_bytes(&change);
        self.history.push_back(change);
        while self.history.len() > 1
            && (self.history.len() > self.history_limit || self.history_bytes > HISTORY_BYTES)
        {
            self.history_bytes -= self.history.pop_front().as_ref().map_or(0, replaced_bytes);
        }
        let oldest = self.oldest();
        self.snapshots.retain(|snapshot| snapshot.revision >= oldest);
        after
    }
}

impl Storage for Memory {
    type Watch = MemoryWatch;

    async fn get(&self, key: &str, _: GetOptions) -> Result<Option<Entry>, Error> {
        Ok(lock(&self.0).entries.get(key).cloned())
    }

    async fn list(&self, prefix: &str, options: ListOptions) -> Result<Page, Error> {
        let mut state = lock(&self.0);
        let revision = options.revision().unwrap_or(state.revision);
        if revision > state.revision {
            return Err(Error::future(revision));
        }
        let all = state.entries_at(prefix, revision)?;
        drop(state);
        let mut found = all.range(prefix, options.start().unwrap_or_default());
        let entries = found.by_ref().take(options.limit().unwrap_or(usize::MAX)).cloned().collect();
        Ok(Page::new(entries, revision, found.len() as u64))
    }

    async fn put(&self, key: &str, value: Bytes, options: PutOptions) -> Result<u64, Error> {
        let mut state = lock(&self.0);
        state.check(key, options.expected())?;
        let entry = Entry::new(key, value, state.revision + 1);
        match options.time_to_live() {
            Some(time_to_live) => state.expiries.insert(key.to_owned(), self.expire(&entry, time_to_live)),
            None => state.expiries.remove(key),
        };
        let previous = state.entries.insert(key.to_owned(), entry.clone());
        Ok(state.record(Change::put(entry, previous)))
    }

    async fn delete(&self, key: &str, options: DeleteOptions) -> Result<u64, Error> {
        lock(&self.0).remove(key, options.expected())
    }

    async fn compact(&self, revision: u64) -> Result<bool, Error> {
        let mut state = lock(&self.0);
        while let Some(dropped) = state.history.pop_front_if(|change| change.revision() <= revision) {
            state.history_bytes -= replaced_bytes(&dropped);
        }
        Ok(true)
    }

    fn watch(&self, prefix: &str, options: WatchOptions) -> MemoryWatch {
        let position = Mutex::new(options.revision());
        let watcher = Arc::new(Watcher { prefix: prefix.to_owned(), wake: Notify::new(), position });
        let mut state = lock(&self.0);
        state.watchers.retain(|watcher| watcher.strong_count() > 0);
        state.watchers.push(Arc::downgrade(&watcher));
        MemoryWatch { storage: self.clone(), watcher, reported: options.revision() }
    }

    fn request_progress(&self, prefix: &str) -> bool {
        let state = lock(&self.0);
        let watchers = state.watchers.iter().filter_map(Weak::upgrade);
        watchers.filter(|watcher| watcher.prefix == prefix).for_each(|watcher| watcher.wake.notify_one());
        true
    }
}

/// A watch of a [`Memory`].
pub struct MemoryWatch {
    storage: Memory,
    watcher: Arc<Watcher>,
    reported: u64,
}

impl MemoryWatch {
    fn read(&self) -> Result<Batch, Error> {
        let state = lock(&self.storage.0);
        let mut position = lock(&self.watcher.position);
        let changes = state.changes_after(*position)?;
        let changes = changes.filter(|change| change.key().starts_with(&self.watcher.prefix));
        let changes: Vec<_> = changes.take(BATCH_CHANGES).cloned().collect();
        *position = changes.get(BATCH_CHANGES - 1).map_or(state.revision.max(*position), Change::revision);
        Ok(Batch::new(changes, *position))
    }
}

impl Watch for MemoryWatch {
    async fn next(&mut self) -> Result<Batch, Error> {
        loop {
            let batch = self.read()?;
            if batch.revision() > self.reported {
                self.reported = batch.revision();
                return Ok(batch);
            }
            self.watcher.wake.notified().await;
        }
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").field("revision", &lock(&self.0).revision).finish_non_exhaustive()
    }
}

impl fmt::Debug for MemoryWatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryWatch").field("prefix", &self.watcher.prefix).finish_non_exhaustive()
    }
}

fn replaced_bytes(change: &Change) -> usize {
    change.previous().map_or(0, |previous| previous.value().len())
}
