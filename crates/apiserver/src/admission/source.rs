//! Where admission finds its configuration, the params of policies and the namespaces.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use kubecodec::Status;
use serde_json::Value;

#[cfg(feature = "kube5")]
use super::delegated::Delegated;
use crate::{ApiServer, Attributes, Decision, Objects, WeakApiServer};

/// The group, the version and the plural.
pub(crate) type Path<'a> = [&'a str; 3];

#[derive(Clone)]
pub(crate) enum Source {
    /// The server's own objects, with a count of the changes to admission's configurations.
    Own(WeakApiServer, Arc<AtomicU64>),
    #[cfg(feature = "kube5")]
    Cluster(Arc<Delegated>),
}

impl Source {
    /// The server has written one of admission's configurations.
    pub(crate) fn note_change(&self) {
        match self {
            Self::Own(_, changes) => _ = changes.fetch_add(1, SeqCst),
            #[cfg(feature = "kube5")]
            Self::Cluster(_) => {}
        }
    }

    /// For the `authorizer` of expressions.
    pub(super) async fn decide(&self, attributes: &Attributes) -> Result<Decision, Status> {
        let server = match self {
            Self::Own(server, _) => server,
            #[cfg(feature = "kube5")]
            Self::Cluster(cluster) => &cluster.server,
        };
        running(server)?.authorize(attributes).await
    }

    pub(super) async fn namespace(&self, name: &str) -> Result<Option<Arc<Value>>, Status> {
        let found = match self {
            Self::Own(server, _) => match own_objects(server, ["", "v1", "namespaces"])? {
                Some(namespaces) => namespaces.get(None, name).await?,
                // Not a 404, which the delete of a collection would take for an object that has gone.
                None => {
                    let why = format!(
                        "admission needs the namespace {name:?}, and this server stores no namespaces"
                    );
                    return Err(Status::internal(why));
                }
            },
            #[cfg(feature = "kube5")]
            Self::Cluster(cluster) => return cluster.namespaces.get(name).await,
        };
        found.map(|namespace| namespace.to_serde().map(Arc::new).map_err(Status::internal)).transpose()
    }
}

pub(super) fn own_objects(
    server: &WeakApiServer,
    [group, version, plural]: Path<'_>,
) -> Result<Option<Objects>, Status> {
    Ok(running(server)?.objects(group, version, plural))
}

fn running(server: &WeakApiServer) -> Result<ApiServer, Status> {
    server.upgrade().ok_or_else(|| crate::unavailable("the server has stopped"))
}
