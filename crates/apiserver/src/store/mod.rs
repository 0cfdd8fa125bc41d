//! The objects of one version of a kind: a storage, with a cache before it.

pub(crate) mod cache;
mod conversion;
mod encryption;
mod item;
mod layout;
mod list;
mod scan;
mod threads;
mod watch;
mod write;

use std::sync::{Arc, OnceLock};

use cache::{Cache, WatchBudget};
pub(crate) use encryption::Encryption;
use futures_util::future::BoxFuture;
pub(crate) use item::Item;
use kubecodec::{Format, Object, Status};
pub(crate) use layout::Layout;
pub use list::{Position, Update};
pub(crate) use threads::SideThreads;
use tokio::task::coop::consume_budget;
pub(crate) use write::{Admit, AllowCreation, Change, Effect, Outcome, Reservation, Target};
use write::{Annotate, KeyLocks, Workers};
pub use write::{Note, PendingWrite};

use crate::admission::Chain;
use crate::budget::Budget;
use crate::hooks::ServerLink;
use crate::storage::{Entry, Error, SharedStorage};

/// What the stores of one server share.
pub(crate) struct Backend {
    pub storage: SharedStorage,
    pub key_prefix: String,
    /// Only if the storage is another server's.
    pub encryption: Option<Encryption>,
    watches: Arc<WatchBudget>,
    key_locks: KeyLocks,
    pub workers: Workers,
    pub threads: Arc<SideThreads>,
    /// Set once the server is built, if it has admission.
    pub admission: OnceLock<Chain>,
    pub server: ServerLink,
    /// Set if the server keeps a journal.
    pub journal: OnceLock<Annotate>,
    pub kind_changes: tokio::sync::watch::Sender<()>,
}

impl Backend {
    pub(crate) fn new(storage: SharedStorage, key_prefix: String, budget: Budget) -> Self {
        Self {
            storage,
            key_prefix,
            encryption: None,
            watches: Arc::new(WatchBudget::new(budget)),
            key_locks: KeyLocks::default(),
            workers: Workers::new(budget),
            threads: Arc::new(SideThreads::new()),
            admission: OnceLock::new(),
            server: ServerLink::default(),
            journal: OnceLock::new(),
            kind_changes: tokio::sync::watch::Sender::new(()),
        }
    }
}

pub(crate) struct Store {
    backend: Arc<Backend>,
    pub layout: Layout,
    /// Started by the first list or watch, unless the kind has none.
    cache: OnceLock<Cache>,
}

impl Store {
    pub(crate) fn new(backend: Arc<Backend>, layout: Layout) -> Self {
        Self { backend, layout, cache: OnceLock::new() }
    }

    pub(crate) fn storage(&self) -> &SharedStorage {
        &self.backend.storage
    }

    pub(crate) async fn revision(&self) -> Result<u64, Error> {
        self.storage().revision().await
    }

    /// Always asks the storage.
    pub(crate) fn get<'a>(
        &'a self,
        namespace: Option<&'a str>,
        name: &'a str,
    ) -> BoxFuture<'a, Result<Option<Object>, Status>> {
        Box::pin(async move {
            let entry = self.storage().get(&self.layout.key(namespace, name)?).await?;
            match entry {
                Some(entry) => self.served(&entry).await.map(Some),
                None => Ok(None),
            }
        })
    }

    /// The cached object if it is the same, whose encodings are then shared.
    async fn served(&self, entry: &Entry) -> Result<Object, Status> {
        consume_budget().await;
        match self.known(entry) {
            Some(item) => Item::objects(&self.layout, &[item]).await.remove(0),
            None => self.layout.read(entry).await,
        }
    }

    async fn item(&self, entry: &Entry) -> Arc<Item> {
        consume_budget().await;
        match self.known(entry) {
            Some(item) => item,
            None => Item::read(&self.layout, entry).await,
        }
    }

    /// As it was written, and from the cache too if that has it so: whatever is converted is held as JSON.
    fn stored(&self, entry: &Entry) -> Result<Object, Status> {
        match self.known(entry).map(|item| item.object.clone()) {
            Some(Ok(object)) if object.stored_format() == Format::Protobuf => Ok(object),
            _ => self.layout.stored(entry),
        }
    }

    fn known(&self, entry: &Entry) -> Option<Arc<Item>> {
        self.cache.get()?.known(entry)
    }

    fn has_cache(&self) -> bool {
        !self.layout.hooks().has_no_cache
    }

    fn cache(&self) -> Option<&Cache> {
        let start =
            || Cache::start(self.storage().clone(), self.layout.clone(), self.backend.watches.clone());
        self.has_cache().then(|| self.cache.get_or_init(start))
    }

    /// The cache, unless its history has gaps where a conversion must be awaited.
    fn cache_of_changes(&self) -> Option<&Cache> {
        if self.layout.awaits_conversions() { None } else { self.cache() }
    }
}
