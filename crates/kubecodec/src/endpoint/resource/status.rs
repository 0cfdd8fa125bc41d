//! The statuses that name a resource.

use std::fmt::Display;

use super::Resource;
use crate::object::status::{Cause, Status};

/// The [`Status`] constructors of the same names, with this resource's group, and its plural or kind.
impl Resource {
    /// 200: the answer to a delete that has taken effect.
    pub fn success(&self, name: &str) -> Status {
        Status::success(self.group(), self.plural(), name)
    }

    /// 403: the client may not do this. `name` is empty for the collection.
    pub fn forbidden(&self, name: &str, why: impl Display) -> Status {
        Status::forbidden(self.group(), self.plural(), name, why)
    }

    /// 404: there is no such object.
    pub fn not_found(&self, name: &str) -> Status {
        Status::not_found(self.group(), self.plural(), name)
    }

    /// 405: the resource does not have `verb`.
    pub fn method_not_allowed(&self, verb: impl Display) -> Status {
        Status::method_not_allowed(self.group(), self.plural(), verb)
    }

    /// 409: the name is taken.
    pub fn already_exists(&self, name: &str) -> Status {
        Status::already_exists(self.group(), self.plural(), name)
    }

    /// 409: the write clashes with the object's present state.
    pub fn conflict(&self, name: &str, why: impl Display) -> Status {
        Status::conflict(self.group(), self.plural(), name, why)
    }

    /// 422: the object fails validation.
    pub fn invalid(&self, name: &str, causes: impl IntoIterator<Item = Cause>) -> Status {
        Status::invalid(self.group(), self.kind(), name, causes)
    }
}
