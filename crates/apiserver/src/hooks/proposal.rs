//! What a hook that may await is given.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use kubecodec::patch::Proposed;
use kubecodec::{Cause, Status};
use serde_json::Value;

use super::claims::Claims;
use super::{Review, WriteContext};
use crate::{ApiServer, User};

pub(crate) type Mutate = Arc<dyn Fn(&mut Proposal) -> BoxFuture<'_, Result<(), Status>> + Send + Sync>;

/// The write that a hook of [`Kind::mutate`](crate::Kind::mutate) is asked about. Its objects are in the version
/// of the request, have their defaults, and have no managedFields. The new one has not been validated.
pub struct Proposal {
    pub(crate) proposed: Proposed,
    pub(crate) write: WriteContext,
    /// A dry run has none.
    pub(crate) claims: Option<Claims>,
    pub(crate) refusal: Option<Status>,
}

impl Proposal {
    /// The new object.
    pub fn object(&self) -> &Value {
        self.proposed.object()
    }

    /// The new object, which is then decoded and defaulted again.
    pub fn object_mut(&mut self) -> &mut Value {
        self.proposed.object_mut()
    }

    /// The stored object, or `None` if the write creates one.
    pub fn old(&self) -> Option<&Value> {
        self.proposed.old()
    }

    /// Who writes.
    pub fn user(&self) -> &User {
        &self.write.user
    }

    /// The server, for its other objects. A write to this same object would wait for the hook for ever.
    ///
    /// # Errors
    /// 503 if it has been dropped since.
    pub fn server(&self) -> Result<ApiServer, Status> {
        self.write.server.get()
    }

    /// The subresource that is written. The hook gets the whole object all the same.
    pub fn subresource(&self) -> Option<&str> {
        self.write.subresource.as_deref()
    }

    /// Whether the request names the object, so that access was checked for that name. A POST does not.
    pub fn is_named_in_path(&self) -> bool {
        self.write.is_named_in_path
    }

    /// Whether nothing will be stored.
    pub fn is_dry_run(&self) -> bool {
        self.claims.is_none()
    }

    /// The object's namespace, if its kind has them.
    pub fn namespace(&self) -> Option<&str> {
        self.object()["metadata"]["namespace"].as_str()
    }

    /// Takes a name for as long as this write lasts, and says whether it could: another write, by any replica,
    /// may have it. A dry run takes nothing, and always could.
    ///
    /// To keep a value unique among objects, claim it and only then look whether a stored object has it. The claim
    /// of a server that has died lapses after two minutes.
    ///
    /// # Errors
    /// Those of the storage.
    pub async fn claim(&self, name: &str) -> Result<bool, Status> {
        match &self.claims {
            Some(claims) => claims.take(name).await,
            None => Ok(true),
        }
    }

    /// Refuses the write, but lets the faults that validation finds go first. The first such refusal counts.
    pub fn refuse_if_valid(&mut self, refusal: Status) {
        self.refusal.get_or_insert(refusal);
    }

    /// 422 for this object.
    pub fn invalid(&self, causes: impl IntoIterator<Item = Cause>) -> Status {
        self.write.resource.invalid(self.name(), causes)
    }

    /// 403 for this object.
    pub fn forbidden(&self, why: impl fmt::Display) -> Status {
        self.write.resource.forbidden(self.name(), why)
    }

    pub(crate) fn review<T>(&self, old: Option<T>) -> Review<T> {
        Review { old, name: self.name().to_owned(), write: self.write.clone() }
    }

    pub(crate) fn name(&self) -> &str {
        let metadata = &self.object()["metadata"];
        metadata["name"].as_str().or(metadata["generateName"].as_str()).unwrap_or_default()
    }
}

/// Shows no content, which may be secret.
impl fmt::Debug for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proposal").field("name", &self.name()).finish_non_exhaustive()
    }
}
