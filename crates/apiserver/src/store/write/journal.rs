//! Notes that are stored before the writes that they are about. Their keys are a stored format: see `docs/storage.md`.

use kubecodec::{Object, Resource, Status};

use super::prepare::{Action, Job, Prepared};
use crate::storage::{DeleteOptions, Entry, Error, ErrorKind, PutOptions};
use crate::store::{Backend, Store};

/// Chooses the writes that get a note.
pub(crate) type Annotate = fn(&PendingWrite<'_>) -> Option<Note>;

/// What [a journal](crate::ApiServer::keep_journal) stores before a write.
#[derive(Debug)]
pub struct Note {
    name: String,
    value: String,
}

impl Note {
    /// If the journal has a note of this name, that one stays.
    pub fn new(name: String, value: String) -> Self {
        Self { name, value }
    }
}

/// A write that has passed every check, and is about to be stored.
pub struct PendingWrite<'a> {
    job: &'a Job,
    prepared: &'a Prepared,
    live: Option<&'a Entry>,
}

impl PendingWrite<'_> {
    /// The version of the kind that is written.
    pub fn resource(&self) -> &Resource {
        self.job.store.layout.resource()
    }

    /// The object's key in the storage.
    pub fn key(&self) -> &str {
        &self.prepared.key
    }

    /// What the key holds, unless the write creates it. If that changes first, the write is not made.
    pub fn replaced(&self) -> Option<&Entry> {
        self.live
    }

    /// The new object, or the last state of one that is removed.
    pub fn object(&self) -> &Object {
        &self.prepared.answer
    }

    /// Whether it is a delete, which may only mark the object.
    pub fn is_delete(&self) -> bool {
        self.job.is_delete()
    }

    /// Whether the object goes, by a delete or with its last finalizer.
    pub fn removes(&self) -> bool {
        matches!(self.prepared.action, Action::Remove(_))
    }

    /// Whether the storage is left as it is.
    pub fn changes_nothing(&self) -> bool {
        matches!(self.prepared.action, Action::Nothing)
    }
}

impl std::fmt::Debug for PendingWrite<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("PendingWrite").field(&self.key()).finish()
    }
}

impl Backend {
    /// No kind has keys that start with a dot.
    pub(crate) fn journal_prefix(&self) -> String {
        format!("{}/.journal/", self.key_prefix)
    }
}

/// The key and the revision of a note that one write has stored.
pub(super) struct StoredNote(String, u64);

impl Store {
    pub(super) fn note_of(&self, job: &Job, prepared: &Prepared, live: Option<&Entry>) -> Option<Note> {
        let annotate = self.backend.journal.get().filter(|_| !job.target.is_dry_run)?;
        annotate(&PendingWrite { job, prepared, live })
    }

    pub(super) async fn store_note(&self, note: Note, action: &Action) -> Result<Option<StoredNote>, Status> {
        let key = self.backend.journal_prefix() + &note.name;
        match self.storage().put(&key, note.value.into(), PutOptions::if_absent()).await {
            Ok(revision) => Ok(Some(StoredNote(key, revision))),
            Err(error) if error.kind() == ErrorKind::Conflict => Ok(None),
            // Removing objects is how clients make room.
            Err(error) if error.kind() == ErrorKind::Full && matches!(action, Action::Remove(_)) => {
                tracing::warn!("the storage is full, so an object is removed with no note in the journal");
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Takes back the note of a write that has failed, unless that write may have been made.
    pub(super) async fn withdraw_note(&self, StoredNote(key, revision): StoredNote, failure: &Error) {
        if matches!(failure.kind(), ErrorKind::Conflict | ErrorKind::TooLarge | ErrorKind::Full) {
            // The journal's reader removes what is left.
            _ = self.storage().delete(&key, DeleteOptions::if_revision(revision)).await;
        }
    }
}
