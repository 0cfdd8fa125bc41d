//! A resource to cache, as the cluster's discovery describes it.

use std::fmt;

/// One version of a resource. It is shown as `RESOURCE[.GROUP]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolved {
    /// Empty for the core group.
    pub group: String,
    /// Such as `v1`.
    pub version: String,
    /// The name in its paths.
    pub plural: String,
    /// The kind of one object.
    pub kind: String,
    /// Whether its objects live in namespaces.
    pub is_namespaced: bool,
}

impl Resolved {
    /// The path of its list in all namespaces.
    pub fn path(&self) -> String {
        let Self { group, version, plural, .. } = self;
        if group.is_empty() {
            format!("/api/{version}/{plural}")
        } else {
            format!("/apis/{group}/{version}/{plural}")
        }
    }
}

impl fmt::Display for Resolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { group, plural, .. } = self;
        if group.is_empty() { f.write_str(plural) } else { write!(f, "{plural}.{group}") }
    }
}
