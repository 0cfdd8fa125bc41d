//! How writes to one kind differ from writes to another.

use std::time::Duration;

/// What kube-apiserver does when it creates, updates and deletes the objects of a kind.
///
/// ```
/// use kubecodec_schema::{BuiltinResource, Strategy};
///
/// let leases = BuiltinResource::find("coordination.k8s.io", "v1", "leases").unwrap();
/// assert!(leases.strategy().creates_on_update);
/// assert!(!Strategy::CUSTOM.creates_on_update);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Strategy {
    /// What the name of a new object must be.
    pub names: NameRule,
    /// Whether a create keeps the status that it is sent.
    pub creates_status: bool,
    /// Whether an update creates an object that does not exist.
    pub creates_on_update: bool,
    /// Whether an update must state the resourceVersion that it replaces.
    pub needs_resource_version: bool,
    /// The paths that a write to `status` neither changes nor claims.
    pub status_ignores: &'static [&'static [&'static str]],
    /// Whether such a write changes the rest of the metadata.
    pub status_writes_metadata: bool,
    /// Whether objects have `metadata.generation`.
    pub has_generation: bool,
    /// The field of metadata whose change counts as a new generation, as any outside of it does.
    pub generation_follows: Option<&'static str>,
    /// Whether a delete that takes effect is answered with the object, and not with a Status.
    pub returns_deleted: bool,
    /// Whether a delete that names no propagation policy leaves the dependents behind.
    pub orphans_dependents: bool,
    /// How long after its last write an object is removed.
    pub time_to_live: Option<Duration>,
}

/// What the name of a new object must be. Some kinds have a further rule that is all their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameRule {
    /// A DNS subdomain in lower case.
    Subdomain,
    /// A DNS label in lower case.
    Label,
    /// Such a label that starts with a letter.
    LetterLabel,
    /// Anything that can be one segment of a URL's path.
    PathSegment,
}

impl Strategy {
    /// That of a built-in kind with nothing particular to it.
    pub const BUILTIN: Self = Self {
        names: NameRule::Subdomain,
        creates_status: false,
        creates_on_update: false,
        needs_resource_version: false,
        status_ignores: &[&["spec"]],
        status_writes_metadata: true,
        has_generation: false,
        generation_follows: None,
        returns_deleted: false,
        orphans_dependents: false,
        time_to_live: None,
    };

    /// That of every custom resource.
    pub const CUSTOM: Self = Self {
        needs_resource_version: true,
        status_writes_metadata: false,
        has_generation: true,
        ..Self::BUILTIN
    };
}
