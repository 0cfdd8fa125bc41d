//! The last stage: the bytes that are stored.

use std::fmt;

use serde_json::Value;

use super::strategy::{Attempt, Draft};
use super::unstorable;
use crate::budget::Meter;
use crate::decode::{Encoded, Warnings};
use crate::object::{Object, Status};
use crate::patch::ownership::Entries;

/// A valid object, as it will be stored. Made by [`Proposed::validate`](super::Proposed::validate). Neither of
/// its objects has managedFields.
pub struct Validated {
    pub(super) draft: Draft,
    pub(super) meter: Meter,
}

impl Validated {
    /// The live object in the writer's version, or `None` if the write creates one.
    pub fn old(&self) -> Option<&Value> {
        self.draft.live.as_ref().map(|live| &live.value)
    }

    /// The new object, for validating admission.
    pub fn object(&self) -> &Value {
        &self.draft.new.value
    }

    /// Makes the object to store, which is the last [stage](crate::patch).
    ///
    /// # Errors
    /// 413 if it is too large or too deep.
    pub fn encode(self) -> Result<Written, Status> {
        let (written, _) = self.meter.run(|| self.draft.encode())?;
        Ok(written)
    }
}

impl Draft {
    fn encode(self) -> Result<Written, Status> {
        let Self { attempt: Attempt { writer, warnings, .. }, live, new, entries } = self;
        // A write that changes nothing else changes no time either.
        let unchanged = live.as_ref().filter(|live| live.value == new.value);
        let unchanged = unchanged.and_then(|live| Entries::read(&live.managed_fields).ok());
        let unchanged = unchanged.filter(|stored| stored.equals_but_for_times(&entries));
        let is_changed = unchanged.is_none();
        let (entries, is_defaulted) = (unchanged.unwrap_or(entries), new.is_defaulted);
        let Encoded { json, protobuf, read_back } =
            writer.kind.decoder.encode(new, &entries.in_order()).map_err(unstorable)?;
        if is_defaulted && let (Some(protobuf), Some(read_back)) = (&protobuf, read_back) {
            writer.recent.keep(protobuf.clone(), read_back);
        }
        Ok(match live.filter(|live| writer.must_keep_unknown(live)) {
            Some(live) => {
                let object = live.stored.with_metadata_of(&json).map_err(unstorable)?;
                Written { object, protobuf: None, known_part: Some(json), is_changed, warnings }
            }
            None => Written { object: json, protobuf, known_part: None, is_changed, warnings },
        })
    }
}

/// Shows no content, which may be secret.
impl fmt::Debug for Validated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Validated").field("options", &self.draft.attempt.options).finish_non_exhaustive()
    }
}

/// What a [`Write`](crate::patch::Write) led to.
#[derive(Clone, Debug)]
pub struct Written {
    object: Object,
    protobuf: Option<Object>,
    known_part: Option<Object>,
    is_changed: bool,
    warnings: Warnings,
}

impl Written {
    /// The object to store, as JSON, whichever subresource was written.
    ///
    /// It has the live object's `resourceVersion`. A new one has none, and unless it was given an
    /// [identity](super::Proposed::with_identity) it has no `uid`, and no name if it came with `generateName`.
    pub fn object(&self) -> &Object {
        &self.object
    }

    /// The same object held as protobuf, if the write had it so anyway, as it has a built-in kind.
    pub fn protobuf(&self) -> Option<&Object> {
        self.protobuf.as_ref()
    }

    /// If the write [kept fields](super::Writer::with_pruning) that the schema lacks, the object without them.
    /// [`object`](Self::object) is then in the version and the format of the live object.
    pub fn known_part(&self) -> Option<&Object> {
        self.known_part.as_ref()
    }

    /// Whether it differs from the live object. If not, there is nothing to store and no event to send.
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// What the client should be told, such as the unknown fields that were dropped.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter()
    }
}

/// The warnings of a write, to attach to its response.
impl From<&Written> for Warnings {
    fn from(written: &Written) -> Self {
        written.warnings.clone()
    }
}
