//! The cluster's own objects, for the hooks and handlers of its kinds.

use std::sync::{Arc, OnceLock};

use kubecodec::{Object, Status};
use kubecodec_apiserver::{ApiServer, Objects, WeakApiServer};
use serde_json::Value;

/// The group, the version and the plural.
pub(crate) type Path = [&'static str; 3];

pub(crate) const BUDGETS: Path = ["policy", "v1", "poddisruptionbudgets"];
pub(crate) const CLAIMS: Path = ["", "v1", "persistentvolumeclaims"];
pub(crate) const DEFINITIONS: Path = ["apiextensions.k8s.io", "v1", "customresourcedefinitions"];
pub(crate) const INGRESS_CLASSES: Path = ["networking.k8s.io", "v1", "ingressclasses"];
pub(crate) const LIMIT_RANGES: Path = ["", "v1", "limitranges"];
pub(crate) const NAMESPACES: Path = ["", "v1", "namespaces"];
pub(crate) const NODES: Path = ["", "v1", "nodes"];
pub(crate) const PODS: Path = ["", "v1", "pods"];
pub(crate) const PRIORITY_CLASSES: Path = ["scheduling.k8s.io", "v1", "priorityclasses"];
pub(crate) const RUNTIME_CLASSES: Path = ["node.k8s.io", "v1", "runtimeclasses"];
pub(crate) const SECRETS: Path = ["", "v1", "secrets"];
pub(crate) const SERVICE_ACCOUNTS: Path = ["", "v1", "serviceaccounts"];
pub(crate) const SERVICE_CIDRS: Path = ["networking.k8s.io", "v1", "servicecidrs"];
pub(crate) const SERVICES: Path = ["", "v1", "services"];
pub(crate) const STORAGE_CLASSES: Path = ["storage.k8s.io", "v1", "storageclasses"];

/// Made before the server, whose kinds hold it. Each read sees every write that was acknowledged before it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lookup(Arc<OnceLock<WeakApiServer>>);

impl Lookup {
    pub(crate) fn connect(&self, server: &ApiServer) {
        self.0.get_or_init(|| server.downgrade());
    }

    pub(crate) fn server(&self) -> Result<ApiServer, Status> {
        let server = self.0.get().and_then(WeakApiServer::upgrade);
        server.ok_or_else(|| Status::internal("the cluster has stopped"))
    }

    pub(crate) fn objects(&self, [group, version, plural]: Path) -> Result<Objects, Status> {
        let objects = self.server()?.objects(group, version, plural);
        objects.ok_or_else(|| Status::internal(format_args!("{plural} are not served")))
    }

    /// No object has a name that cannot be in a key.
    pub(crate) async fn get(
        &self,
        path: Path,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<Value>, Status> {
        match self.objects(path)?.get(namespace, name).await {
            Err(status) if status.code() == 400 => Ok(None),
            found => found?.as_ref().map(tree).transpose(),
        }
    }

    /// In the order of their names.
    pub(crate) async fn list(&self, path: Path, namespace: Option<&str>) -> Result<Vec<Value>, Status> {
        self.objects(path)?.list(namespace).await?.iter().map(tree).collect()
    }
}

pub(crate) fn tree(object: &Object) -> Result<Value, Status> {
    object.to_serde().map_err(Status::internal)
}

/// One field, which is null if it is missing.
pub(crate) fn field(object: &Object, path: &[&str]) -> Result<Value, Status> {
    Ok(object.field(path).map_err(Status::internal)?.unwrap_or_default())
}
