//! What admission reads in the cluster that a server delegates to.

use std::sync::Arc;

use crate::WeakApiServer;
use crate::remote::{Cluster, Namespaces};

pub(crate) struct Delegated {
    pub server: WeakApiServer,
    pub cluster: Cluster,
    pub namespaces: Arc<Namespaces>,
}

impl Delegated {
    pub(crate) fn new(server: WeakApiServer, cluster: Cluster, namespaces: Arc<Namespaces>) -> Self {
        Self { server, cluster, namespaces }
    }
}
