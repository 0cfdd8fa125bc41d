//! What a storage answers with.

use std::fmt;

use bytes::Bytes;

/// A key with its value.
#[derive(Clone, PartialEq, Eq)]
pub struct Entry {
    key: String,
    value: Bytes,
    revision: u64,
}

impl Entry {
    /// `key` got `value` at `revision`.
    pub fn new(key: impl Into<String>, value: impl Into<Bytes>, revision: u64) -> Self {
        Self { key: key.into(), value: value.into(), revision }
    }

    /// The whole key.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The value.
    pub fn value(&self) -> &Bytes {
        &self.value
    }

    /// The revision at which the value was written.
    pub fn revision(&self) -> u64 {
        self.revision
    }
}

/// Shows no value, which may be secret.
impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entry({:?}, {} bytes, revision {})", self.key, self.value.len(), self.revision)
    }
}

/// The answer to a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    entries: Vec<Entry>,
    revision: u64,
    remaining: u64,
}

impl Page {
    /// `entries` as they were at `revision`, which `remaining` more keys follow.
    pub fn new(entries: Vec<Entry>, revision: u64, remaining: u64) -> Self {
        Self { entries, revision, remaining }
    }

    /// The entries, in the order of their keys.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The revision that was asked for, or else the storage's latest.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// How many keys the limit left out. For a list with [hints](super::Hints), any count above 0 will do, if there
    /// is at least one entry and more may follow.
    pub fn remaining(&self) -> u64 {
        self.remaining
    }
}

/// One write to one key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// A deletion has an empty value.
    entry: Entry,
    is_deletion: bool,
    previous: Option<Entry>,
}

impl Change {
    /// A key was set. Without `previous`, it was created.
    pub fn put(current: Entry, previous: Option<Entry>) -> Self {
        Self { entry: current, is_deletion: false, previous }
    }

    /// `previous` was removed at `revision`.
    pub fn delete(previous: Entry, revision: u64) -> Self {
        Self { entry: Entry::new(previous.key(), "", revision), is_deletion: true, previous: Some(previous) }
    }

    /// The whole key.
    pub fn key(&self) -> &str {
        self.entry.key()
    }

    /// The revision of the write.
    pub fn revision(&self) -> u64 {
        self.entry.revision()
    }

    /// The entry after the write, unless that removed it.
    pub fn current(&self) -> Option<&Entry> {
        (!self.is_deletion).then_some(&self.entry)
    }

    /// The entry before the write, unless that created it.
    pub fn previous(&self) -> Option<&Entry> {
        self.previous.as_ref()
    }

    /// The bytes of both values.
    pub(crate) fn size(&self) -> usize {
        self.entry.value.len() + self.previous.as_ref().map_or(0, |previous| previous.value.len())
    }
}

/// The next changes of a watch, and how far it has come. Without changes, it only reports progress.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    changes: Vec<Change>,
    revision: u64,
    connection: Connection,
}

/// What has become of a watch's connection. While it has none, the storage may be restored from a backup, or
/// another take its address, so a watch that goes on by itself must say so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Connection {
    /// It is as before.
    Kept,
    /// It broke. The next batch tells that it is back.
    Lost,
    /// It is back. The next changes follow on only if a list at this revision gives what the watcher has.
    Regained,
}

impl Batch {
    /// With `changes`, the watch has given all of its changes up to and including `revision`.
    pub fn new(changes: Vec<Change>, revision: u64) -> Self {
        Self { changes, revision, connection: Connection::Kept }
    }

    /// No changes, but news of the connection.
    pub fn of_connection(connection: Connection, revision: u64) -> Self {
        Self { changes: Vec::new(), revision, connection }
    }

    /// What has become of the connection.
    pub fn connection(&self) -> Connection {
        self.connection
    }

    /// The changes, oldest first.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Every later change has a greater revision than this. It never falls from one batch to the next.
    pub fn revision(&self) -> u64 {
        self.revision
    }
}
