//! A stored value, as one version of its kind reads it.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock, OnceLock};

use kubecodec::{Object, Status};

use super::conversion::not_awaited;
use super::layout::{Layout, Read};
use crate::storage::Entry;

pub(crate) struct Item {
    pub key: Arc<str>,
    pub revision: u64,
    /// Stands for the stored bytes, which would double the memory.
    digest: u64,
    /// A value that cannot be read fails only the requests that reach it. One whose conversion must be awaited is
    /// an error here too, so that indexes and the history pass it over. [`Item::objects`] gives it.
    pub object: Result<Object, Status>,
    foreign: Option<Box<Foreign>>,
}

/// It is converted when a request reaches it, so the cache never waits for a conversion or keeps a failed one.
struct Foreign {
    stored: Object,
    converted: OnceLock<Object>,
}

impl Item {
    pub(crate) async fn read(layout: &Layout, entry: &Entry) -> Arc<Self> {
        let (object, foreign) = match layout.read_unconverted(entry).await {
            Ok(Read::Served(object)) => (Ok(object), None),
            Ok(Read::Foreign(stored)) => {
                (Err(not_awaited()), Some(Box::new(Foreign { stored, converted: OnceLock::new() })))
            }
            Err(status) => (Err(status), None),
        };
        let (key, revision) = (entry.key().into(), entry.revision());
        Arc::new(Self { key, revision, digest: digest(entry), object, foreign })
    }

    /// For an object that does not come from a storage.
    pub(crate) fn of(key: &str, revision: u64, object: Object) -> Arc<Self> {
        Arc::new(Self { key: key.into(), revision, digest: 0, object: Ok(object), foreign: None })
    }

    /// The object of each item, with at most one call of the kind's conversion.
    pub(crate) async fn objects(layout: &Layout, items: &[Arc<Self>]) -> Vec<Result<Object, Status>> {
        let foreign = items.iter().filter_map(|item| item.foreign.as_deref());
        let pending = Vec::from_iter(foreign.filter(|foreign| foreign.converted.get().is_none()));
        let mut failure = None;
        if !pending.is_empty() {
            match layout.convert_all(pending.iter().map(|foreign| foreign.stored.clone()).collect()).await {
                Ok(converted) => {
                    for (foreign, object) in pending.iter().zip(converted) {
                        foreign.converted.get_or_init(|| object);
                    }
                }
                Err(status) => failure = Some(status),
            }
        }
        let object_of = |item: &Arc<Self>| match &item.foreign {
            Some(foreign) => {
                foreign.converted.get().cloned().ok_or_else(|| failure.clone().unwrap_or_else(not_awaited))
            }
            None => item.object.clone(),
        };
        items.iter().map(object_of).collect()
    }

    /// A key and a revision are not enough, since a storage that was restored gives its revisions out again.
    pub(super) fn is_of(&self, entry: &Entry) -> bool {
        *self.key == *entry.key() && self.revision == entry.revision() && self.digest == digest(entry)
    }
}

/// Under a secret key, so that no client can make two values collide.
fn digest(entry: &Entry) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(entry.value())
}
