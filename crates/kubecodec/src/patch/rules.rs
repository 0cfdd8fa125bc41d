//! What a kind has in code, where a custom one has its schema.

use serde_json::Value;

use crate::decode::Warnings;
use crate::format::go::time;
use crate::object::Cause;

/// The defaults, strategy and validation of one version of a kind, for
/// [`Writer::with_rules`](super::Writer::with_rules). The crate `kubecodec-builtin` has Kubernetes' own.
///
/// No object that a method is given has managedFields. A delete runs only the defaults.
pub trait Rules: Send + Sync {
    /// Whether [`fill_defaults`](Self::fill_defaults) ever changes an object. If not, reads cost less.
    fn has_defaults(&self) -> bool;

    /// Fills in each object that is decoded, the stored one included. Tells whether it changed anything.
    fn fill_defaults(&self, object: &mut Value) -> bool;

    /// Sets what the server sets, after mutating admission. Tells whether it changed anything.
    fn prepare(&self, object: &mut Value, write: &Context<'_>) -> bool;

    /// The faults of the object as it would be stored.
    fn validate(&self, object: &Value, write: &Context<'_>, warnings: &mut Warnings) -> Vec<Cause>;

    /// The paths of the lists that may be absent, but not empty. A Go type's empty list is absent by the time that
    /// the other methods see it, so the writer itself refuses these.
    fn nonempty_lists(&self) -> &[&[&str]] {
        &[]
    }

    /// Whether the kind's code works on structs. If so, these methods and the
    /// [conversion](super::Writer::with_conversion) get only whole objects: those that are stored, and those that the
    /// schema and its CEL rules accept. [`prepare`](Self::prepare) is the exception, as it comes before validation.
    fn is_typed(&self) -> bool {
        false
    }

    /// Whether a [typed](Self::is_typed) kind can convert an object that its schema accepts.
    fn fits(&self, _object: &Value) -> bool {
        true
    }
}

/// The write that [`Rules`] are asked about.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub(super) old: Option<&'a Value>,
    pub(super) subresource: &'a str,
    /// Seconds since 1970.
    pub(super) now: i64,
}

impl<'a> Context<'a> {
    /// The stored object with its defaults, or `None` if the write creates one.
    pub fn old(&self) -> Option<&'a Value> {
        self.old
    }

    /// The subresource that is written, such as `status`. It is empty for the object itself.
    pub fn subresource(&self) -> &'a str {
        self.subresource
    }

    /// The time of the write, as an object spells it.
    pub fn timestamp(&self) -> String {
        time::format(self.now)
    }
}

/// Shows no content, which may be secret.
impl std::fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context").field("subresource", &self.subresource).finish_non_exhaustive()
    }
}
