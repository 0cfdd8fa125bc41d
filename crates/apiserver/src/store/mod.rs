//! The objects of one version of a kind: a storage, with a cache before it.

mod cache;
mod layout;
mod list;
mod token;
mod watch;

use std::sync::OnceLock;

use cache::Cache;
use kubecodec::{Object, Status};
pub(crate) use layout::Layout;
pub(crate) use list::{At, Listed};

use crate::storage::{Entry, SharedStorage};

pub(crate) struct Store {
    pub storage: SharedStorage,
    pub layout: Layout,
    /// Started by the first list or watch.
    cache: OnceLock<Cache>,
}

impl Store {
    pub(crate) fn new(storage: SharedStorage, layout: Layout) -> Self {
        Self { storage, layout, cache: OnceLock::new() }
    }

    /// Always asks the storage.
    pub(crate) async fn get(&self, namespace: Option<&str>, name: &str) -> Result<Option<Object>, Status> {
        let entry = self.storage.get(&self.layout.key(namespace, name)?).await?;
        entry.map(|entry| self.decode(&entry)).transpose()
    }

    /// The cached object if it is the same, whose encodings are then shared.
    fn decode(&self, entry: &Entry) -> Result<Object, Status> {
        self.cache.get().map_or_else(|| self.layout.decode(entry), |cache| cache.decode(entry))
    }

    fn cache(&self) -> &Cache {
        self.cache.get_or_init(|| Cache::start(self.storage.clone(), self.layout.clone()))
    }
}
