//! The verbs of the API.

use std::fmt;

/// What a request does to a resource, in the words of discovery and RBAC.
///
/// ```
/// assert_eq!(kubecodec::Verb::DeleteCollection.as_str(), "deletecollection");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verb {
    /// GET or HEAD of one object.
    Get,
    /// GET or HEAD of a collection.
    List,
    /// A list with `?watch`, or any request under the legacy `/watch/` prefix.
    Watch,
    /// POST.
    Create,
    /// PUT.
    Update,
    /// PATCH.
    Patch,
    /// DELETE of one object.
    Delete,
    /// DELETE of a collection.
    DeleteCollection,
    /// Any request under the legacy `/proxy/` prefix. The `proxy` subresource has the usual verbs.
    Proxy,
}

impl Verb {
    /// The verb in lower case.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Get => "get",
            Self::List => "list",
            Self::Watch => "watch",
            Self::Create => "create",
            Self::Update => "update",
            Self::Patch => "patch",
            Self::Delete => "delete",
            Self::DeleteCollection => "deletecollection",
            Self::Proxy => "proxy",
        }
    }
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
