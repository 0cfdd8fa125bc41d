//! The journal, for work that must follow a write even after a crash.

use std::fmt;
use std::sync::Arc;

use tokio::sync::watch;

use super::ApiServer;
use crate::storage::SharedStorage;
use crate::store::{Backend, Note, PendingWrite};

/// Where the notes of [`ApiServer::keep_journal`] are, beside the objects that they are about.
#[derive(Clone)]
pub struct Journal(Arc<Backend>);

impl ApiServer {
    /// From now on, shows each write to `annotate`, and stores the note that this gives before the write itself. A note
    /// therefore does not prove that its write was made. The caller reads the notes, and removes them.
    ///
    /// Dry runs and [imports](Self::import) get no note, nor does a removal from a full storage. `None` if the server
    /// has a journal already.
    pub fn keep_journal(&self, annotate: fn(&PendingWrite<'_>) -> Option<Note>) -> Option<Journal> {
        self.0.backend.journal.set(annotate).ok()?;
        Some(Journal(self.0.backend.clone()))
    }

    /// Is marked as changed after each [`insert`](Self::insert) and [`remove`](Self::remove).
    pub fn kind_changes(&self) -> watch::Receiver<()> {
        self.0.backend.kind_changes.subscribe()
    }
}

impl Journal {
    /// The server's storage.
    pub fn storage(&self) -> &SharedStorage {
        &self.0.storage
    }

    /// What the keys of the notes start with. They sort before those of all objects.
    pub fn prefix(&self) -> String {
        self.0.journal_prefix()
    }

    /// What all of the server's keys start with.
    pub fn server_prefix(&self) -> String {
        format!("{}/", self.0.key_prefix)
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Journal").field(&self.prefix()).finish()
    }
}
