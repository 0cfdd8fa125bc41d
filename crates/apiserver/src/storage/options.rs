//! The options of each call to a storage.

use std::time::Duration;

use super::Hints;

/// The options of [`Storage::get`](super::Storage::get). There are none yet.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GetOptions {}

impl GetOptions {
    /// The present value.
    pub fn new() -> Self {
        Self {}
    }
}

/// The options of [`Storage::list`](super::Storage::list).
#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    revision: Option<u64>,
    start: Option<String>,
    limit: Option<usize>,
    hints: Hints,
}

impl ListOptions {
    /// All keys, at the latest revision.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lists the keys as they were at `revision`. 0 stands for the latest.
    #[must_use]
    pub fn with_revision(self, revision: u64) -> Self {
        Self { revision: (revision > 0).then_some(revision), ..self }
    }

    /// Leaves out the keys before `key`. It only ever narrows what the prefix selects.
    #[must_use]
    pub fn with_start(self, key: impl Into<String>) -> Self {
        Self { start: Some(key.into()), ..self }
    }

    /// Gives at most this many entries. 0 stands for all.
    #[must_use]
    pub fn with_limit(self, entries: usize) -> Self {
        Self { limit: (entries > 0).then_some(entries), ..self }
    }

    /// Lets the storage leave out the values that do not match. They do not count towards the limit.
    #[must_use]
    pub fn with_hints(self, hints: Hints) -> Self {
        Self { hints, ..self }
    }

    /// Which values are of use. The storage may give others too.
    pub fn hints(&self) -> &Hints {
        &self.hints
    }

    /// The revision to list at, which is never 0.
    pub fn revision(&self) -> Option<u64> {
        self.revision
    }

    /// The least key to give, which need not exist or have the prefix.
    pub fn start(&self) -> Option<&str> {
        self.start.as_deref()
    }

    /// The most entries to give, which is never 0.
    pub fn limit(&self) -> Option<usize> {
        self.limit
    }
}

/// The options of [`Storage::put`](super::Storage::put).
#[derive(Clone, Debug)]
pub struct PutOptions {
    expected: Option<u64>,
    time_to_live: Option<Duration>,
}

impl PutOptions {
    /// Creates a key.
    pub fn if_absent() -> Self {
        Self { expected: None, time_to_live: None }
    }

    /// Replaces the value that was written at `revision`.
    pub fn if_revision(revision: u64) -> Self {
        Self { expected: Some(revision), time_to_live: None }
    }

    /// Has the key removed once that long has passed, or a little later, unless it is written again before.
    #[must_use]
    pub fn with_time_to_live(self, time_to_live: Option<Duration>) -> Self {
        Self { time_to_live, ..self }
    }

    /// When to remove the key, as by a delete. With `None` it stays, whatever an earlier write asked for.
    pub fn time_to_live(&self) -> Option<Duration> {
        self.time_to_live
    }

    /// The revision that the key must have, or `None` if it must be absent.
    pub fn expected(&self) -> Option<u64> {
        self.expected
    }
}

/// The options of [`Storage::delete`](super::Storage::delete).
#[derive(Clone, Debug)]
pub struct DeleteOptions {
    expected: u64,
}

impl DeleteOptions {
    /// Removes the value that was written at `revision`.
    pub fn if_revision(revision: u64) -> Self {
        Self { expected: revision }
    }

    /// The revision that the key must have.
    pub fn expected(&self) -> u64 {
        self.expected
    }
}

/// The options of [`Storage::watch`](super::Storage::watch).
#[derive(Clone, Debug)]
pub struct WatchOptions {
    revision: u64,
    hints: Hints,
}

impl WatchOptions {
    /// Starts with the first change after `revision`.
    pub fn after(revision: u64) -> Self {
        Self { revision, hints: Hints::default() }
    }

    /// Lets the storage leave out a change if the value matches neither before nor after it.
    #[must_use]
    pub fn with_hints(self, hints: Hints) -> Self {
        Self { hints, ..self }
    }

    /// Which values are of use. The storage may give the changes of others too.
    pub fn hints(&self) -> &Hints {
        &self.hints
    }

    /// The last revision that the watcher already knows.
    pub fn revision(&self) -> u64 {
        self.revision
    }
}
