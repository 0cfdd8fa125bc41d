//! The cluster's namespaces.

use std::sync::Arc;

use http::StatusCode;
use kubecodec::Status;
use serde_json::Value;

use super::{Cluster, Mirror, Selection, State, unanswered};

/// Answers from a mirror where it can, and otherwise asks the cluster.
#[derive(Debug)]
pub(crate) struct Namespaces {
    cluster: Cluster,
    mirror: Mirror<Value>,
}

impl Namespaces {
    pub(crate) fn new(cluster: &Cluster) -> Self {
        Self { cluster: cluster.clone(), mirror: Mirror::new(cluster, selection(), trimmed) }
    }

    /// The namespace as admission shows it. One that the mirror lacks may just have been made, so it is looked up.
    pub(crate) async fn get(&self, name: &str) -> Result<Option<Arc<Value>>, Status> {
        match self.mirrored(name) {
            Some(found) => Ok(Some(found)),
            None => self.look_up(name).await,
        }
    }

    /// `None` if there is no such namespace.
    ///
    /// An object that is created after its namespace was swept would stay for ever. The namespace controller
    /// gives watches five seconds before it sweeps, so a yes may come from the mirror only while its watch is
    /// open. A no is always looked up, since the namespace may have been made anew.
    pub(crate) async fn is_terminating(&self, name: &str) -> Result<Option<bool>, Status> {
        let is_terminating = |namespace: Arc<Value>| !namespace["metadata"]["deletionTimestamp"].is_null();
        if self.mirrored(name).map(is_terminating) == Some(false) {
            return Ok(Some(false));
        }
        Ok(self.look_up(name).await?.map(is_terminating))
    }

    fn mirrored(&self, name: &str) -> Option<Arc<Value>> {
        match self.mirror.peek() {
            (State::Ready, snapshot) => snapshot.get(None, name).cloned(),
            _ => None,
        }
    }

    async fn look_up(&self, name: &str) -> Result<Option<Arc<Value>>, Status> {
        let path = selection().path_of(name);
        match self.cluster.get(&path).await {
            Ok(found) => Ok(found.map(trimmed).map(Arc::new)),
            Err(failure) if failure.code == Some(StatusCode::FORBIDDEN) => {
                Err(Status::service_unavailable(format!(
                    "the server's own account cannot get {}; it needs the rights to get, list and watch that",
                    selection()
                )))
            }
            Err(failure) => Err(unanswered(&path, failure)),
        }
    }
}

fn selection() -> Selection {
    Selection::all("", "v1", "namespaces")
}

/// Leaves out what a policy's `namespaceObject` does not have.
fn trimmed(mut namespace: Value) -> Value {
    if let Some(metadata) = namespace.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|field, _| !matches!(&**field, "managedFields" | "ownerReferences"));
    }
    namespace
}
