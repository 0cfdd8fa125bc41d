//! What a hook that may await is told of a write.

use std::fmt;
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use kubecodec::{Cause, Resource, Status};
use serde_json::Value;

use crate::access::User;
use crate::{ApiServer, WeakApiServer, unavailable};

pub(crate) type Reviewer = Arc<dyn Fn(Value, Review) -> BoxFuture<'static, Result<(), Status>> + Send + Sync>;

/// The way from a hook or a handler to the server that holds it. It is set when that has been built.
#[derive(Clone, Default)]
pub(crate) struct ServerLink(Arc<OnceLock<WeakApiServer>>);

impl ServerLink {
    pub(crate) fn set(&self, server: &ApiServer) {
        self.0.get_or_init(|| server.downgrade());
    }

    pub(crate) fn get(&self) -> Result<ApiServer, Status> {
        self.0.get().and_then(WeakApiServer::upgrade).ok_or_else(|| unavailable("the server has stopped"))
    }
}

/// The write that a hook of [`Kind::review`](crate::Kind::review) or of a [`TypedKind`](crate::TypedKind) is asked
/// about.
#[derive(Clone)]
pub struct Review<T = Value> {
    pub(crate) old: Option<T>,
    pub(crate) name: String,
    pub(crate) write: WriteContext,
}

/// What every hook that awaits may know of its write.
#[derive(Clone)]
pub(crate) struct WriteContext {
    pub resource: Resource,
    pub user: User,
    pub subresource: Option<String>,
    pub is_named_in_path: bool,
    pub is_dry_run: bool,
    pub server: ServerLink,
}

impl<T> Review<T> {
    /// The stored object. `None` if the write creates one, or if the stored one does not fit `T`.
    pub fn old(&self) -> Option<&T> {
        self.old.as_ref()
    }

    /// Who writes.
    pub fn user(&self) -> &User {
        &self.write.user
    }

    /// The subresource that is written, such as `status`. The hook gets the whole object all the same.
    pub fn subresource(&self) -> Option<&str> {
        self.write.subresource.as_deref()
    }

    /// Whether nothing will be stored, so that the hook must have no effects elsewhere.
    pub fn is_dry_run(&self) -> bool {
        self.write.is_dry_run
    }

    /// The server, for its other objects. A write to this same object would wait for the hook for ever.
    ///
    /// # Errors
    /// 503 if it has been dropped since.
    pub fn server(&self) -> Result<ApiServer, Status> {
        self.write.server.get()
    }

    /// 422 for this object.
    pub fn invalid(&self, causes: impl IntoIterator<Item = Cause>) -> Status {
        self.write.resource.invalid(&self.name, causes)
    }

    /// 403 for this object.
    pub fn forbidden(&self, why: impl fmt::Display) -> Status {
        self.write.resource.forbidden(&self.name, why)
    }

    pub(crate) fn with_old<U>(self, old: Option<U>) -> Review<U> {
        Review { old, name: self.name, write: self.write }
    }
}

impl WriteContext {
    /// Asks each hook in turn.
    pub(crate) async fn ask(
        &self,
        hooks: &[Reviewer],
        object: &Value,
        old: Option<&Value>,
    ) -> Result<(), Status> {
        for review in hooks {
            let name = object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
            review(object.clone(), Review { old: old.cloned(), name, write: self.clone() }).await?;
        }
        Ok(())
    }
}

/// Shows no content, which may be secret.
impl<T> fmt::Debug for Review<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Review").field("name", &self.name).finish_non_exhaustive()
    }
}
