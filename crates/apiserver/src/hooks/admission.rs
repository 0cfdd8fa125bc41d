//! What a hook is told of a write.

use std::fmt;
use std::sync::Arc;

use kubecodec::{Cause, Resource, Status};
use serde_json::Value;

use crate::access::User;

pub(crate) type Admit = Arc<dyn Fn(&mut Value, &Admission<'_>) -> Result<(), Status> + Send + Sync>;

/// The write that a hook of [`Kind::admit`](crate::Kind::admit) or
/// [`Kind::admit_delete`](crate::Kind::admit_delete) is asked about.
pub struct Admission<'a> {
    pub(crate) resource: &'a Resource,
    pub(crate) name: &'a str,
    pub(crate) old: Option<&'a Value>,
    pub(crate) user: &'a User,
    pub(crate) subresource: Option<&'a str>,
    pub(crate) is_dry_run: bool,
}

impl<'a> Admission<'a> {
    /// The stored object, or `None` if the write creates one.
    pub fn old(&self) -> Option<&'a Value> {
        self.old
    }

    /// Who writes.
    pub fn user(&self) -> &'a User {
        self.user
    }

    /// The subresource that is written, such as `status`. The hook gets the whole object all the same.
    pub fn subresource(&self) -> Option<&'a str> {
        self.subresource
    }

    /// Whether nothing will be stored, so that the hook must have no effects elsewhere.
    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// 422 for this object.
    pub fn invalid(&self, causes: impl IntoIterator<Item = Cause>) -> Status {
        self.resource.invalid(self.name, causes)
    }

    /// 403 for this object.
    pub fn forbidden(&self, why: impl fmt::Display) -> Status {
        self.resource.forbidden(self.name, why)
    }

    /// Access was checked, and the key is chosen, for the object as it was before.
    pub(crate) fn ask(&self, hooks: &[Admit], object: &mut Value) -> Result<(), Status> {
        let identity =
            |object: &Value| ["namespace", "name", "uid"].map(|field| object["metadata"][field].clone());
        let before = identity(object);
        hooks.iter().try_for_each(|admit| admit(object, self))?;
        if identity(object) != before {
            return Err(Status::internal("a hook changed the object's namespace, name or uid"));
        }
        Ok(())
    }
}

/// Shows no content, which may be secret.
impl fmt::Debug for Admission<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Admission").field("name", &self.name).finish_non_exhaustive()
    }
}
