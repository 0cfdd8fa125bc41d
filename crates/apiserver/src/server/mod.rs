//! The server: the kinds that it has, and how it is run.

mod about;
mod admission;
mod builder;
mod caller;
#[cfg(feature = "kube5")]
mod client;
mod creation;
mod handlers;
mod journal;
mod objects;
mod order;
mod route;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, Weak};
use std::task::{Context, Poll};
use std::time::Duration;

pub use builder::Builder;
use bytes::Bytes;
#[cfg(feature = "kube5")]
pub use client::in_process_client;
use futures_util::future::BoxFuture;
use http::{Request, Response};
pub use journal::Journal;
use kubecodec::endpoint::OpenApi;
use kubecodec::{Body, Discovery, Resource, Status};
pub use objects::Objects;
use tower::{Service, ServiceExt};

use crate::access::{Access, Attributes, Decision};
use crate::kind::{Kind, Version};
use crate::listen::Listener;
use crate::store::Backend;

/// The group, the plural and the version, so that the versions of a kind are neighbours.
type Path = [String; 3];

/// A tower service with the verbs of its kinds, discovery, OpenAPI, `/version` and the probes. Clones share
/// everything. It needs a tokio runtime. See the [crate](crate) for an example.
#[derive(Clone)]
pub struct ApiServer(Arc<Inner>);

/// Refers to an [`ApiServer`] without keeping it, for the hooks and handlers that the server itself holds.
#[derive(Clone, Debug)]
pub struct WeakApiServer(Weak<Inner>);

impl WeakApiServer {
    /// `None` once the server has been dropped.
    pub fn upgrade(&self) -> Option<ApiServer> {
        self.0.upgrade().map(ApiServer)
    }
}

struct Inner {
    versions: RwLock<BTreeMap<Path, Arc<Version>>>,
    discovery: Discovery,
    openapi: OpenApi,
    about: Bytes,
    access: Arc<Access>,
    audit: Option<crate::audit::Log>,
    backend: Arc<Backend>,
    watch_timeout: Duration,
    checks_namespaces: bool,
}

impl ApiServer {
    /// Serves until the listener is stopped. To put layers or a router around the server, give that service to
    /// [`Listener::serve`] instead.
    pub async fn serve(&self, mut listener: Listener) {
        let service = ServiceExt::<Request<hyper::body::Incoming>>::map_response(self.clone(), |response| {
            response.map(Body::vectored)
        });
        if !self.0.access.authenticates() {
            listener = listener.without_client_certificates();
        }
        listener.with_count_in_service(self.counts_requests()).serve(service).await;
        self.flush_audit().await;
    }

    /// Waits until the [audit](Builder::audit) writer has every event so far, but no longer than ten seconds. Call it
    /// before the process ends, unless [`serve`](Self::serve) has just returned.
    pub async fn flush_audit(&self) {
        if let Some(log) = &self.0.audit {
            log.flush().await;
        }
    }

    /// Asks the server's authorizers, and then its cluster, whether a user may do something.
    ///
    /// # Errors
    /// That of an authorizer, and 503 if the cluster does not answer.
    pub async fn authorize(&self, attributes: &Attributes) -> Result<Decision, Status> {
        self.0.access.decide(attributes).await
    }

    /// A reference that does not keep the server.
    pub fn downgrade(&self) -> WeakApiServer {
        WeakApiServer(Arc::downgrade(&self.0))
    }

    /// Adds a kind while the server runs, in place of all versions that it had of it. Their watches end.
    pub fn insert(&self, kind: Kind) {
        let stored = kind.storage_version();
        self.replace(stored.group(), stored.plural(), kind.served_versions(&self.0.backend));
    }

    /// Stops serving all versions of a kind. Their watches end, and the objects stay in the storage.
    pub fn remove(&self, group: &str, plural: &str) {
        self.replace(group, plural, Vec::new());
    }

    fn replace(&self, group: &str, plural: &str, new: Vec<Arc<Version>>) {
        let Inner { versions, discovery, openapi, .. } = &*self.0;
        let mut versions = versions.write().unwrap_or_else(PoisonError::into_inner);
        let of_kind = versions.range([group, plural, ""].map(str::to_owned)..);
        let of_kind = of_kind.take_while(|(path, _)| path[0] == group && path[1] == plural);
        let paths = Vec::from_iter(of_kind.map(|(path, _)| path.clone()));
        let old = Vec::from_iter(paths.iter().filter_map(|path| versions.remove_entry(path)));
        for version in new {
            discovery.insert(version.resource.clone());
            openapi.insert(version.resource.clone());
            versions.insert(path_of(&version.resource), version);
        }
        for (path, withdrawn) in old {
            withdrawn.is_withdrawn.send_replace(true);
            if !versions.contains_key(&path) {
                discovery.remove(group, &path[2], plural);
                openapi.remove(group, &path[2], plural);
            }
        }
        self.0.backend.kind_changes.send_replace(());
    }

    fn version(&self, [group, version, plural]: [&str; 3]) -> Option<Arc<Version>> {
        self.versions().get(&[group, plural, version].map(str::to_owned)).cloned()
    }

    fn versions(&self) -> RwLockReadGuard<'_, BTreeMap<Path, Arc<Version>>> {
        self.0.versions.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Anyone may ask, so the cause goes to the log alone.
    fn readiness(&self) -> BoxFuture<'_, Result<(), Status>> {
        Box::pin(async move {
            let failed = |part, cause: Status| {
                tracing::warn!(%cause, "the {part} is not ready");
                crate::unavailable(format!("the {part} does not answer"))
            };
            self.0.backend.storage.revision().await.map_err(|error| failed("storage", error.into()))?;
            if let Some(chain) = self.0.backend.admission.get() {
                chain
                    .readiness()
                    .await
                    .map_err(|status| failed("source of admission's configuration", status))?;
            }
            self.0.access.readiness().await.map_err(|status| failed("cluster", status))
        })
    }
}

fn path_of(resource: &Resource) -> Path {
    [resource.group(), resource.plural(), resource.version()].map(str::to_owned)
}

impl<B> Service<Request<B>> for ApiServer
where
    B: http_body::Body<Data: Send, Error: fmt::Display> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let server = self.clone();
        Box::pin(async move { Ok(server.respond(request).await) })
    }
}

impl fmt::Debug for ApiServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApiServer").field("key_prefix", &self.0.backend.key_prefix).finish_non_exhaustive()
    }
}
