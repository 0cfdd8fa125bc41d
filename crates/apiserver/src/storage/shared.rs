//! A storage of any type, so that the server needs no type parameter.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};

use super::{
    Batch, DeleteOptions, Entry, Error, GetOptions, ListOptions, Page, PutOptions, Storage, Watch,
    WatchOptions,
};

type Answer<'a, T> = BoxFuture<'a, Result<T, Error>>;

/// A server's storage, of whichever type, as its [`Journal`](crate::Journal) gives it. Clones are cheap.
#[derive(Clone)]
pub struct SharedStorage {
    storage: Arc<dyn Boxed>,
    /// Has no keys.
    empty_range: Arc<str>,
}

impl SharedStorage {
    pub(crate) fn new(storage: impl Storage) -> Self {
        Self { storage: Arc::new(storage), empty_range: "/.revision/".into() }
    }

    /// Keeps its own reads under `key_prefix`, which may be all that the server is allowed to read.
    pub(crate) fn within(self, key_prefix: &str) -> Self {
        // No kind has keys that start with a dot.
        Self { empty_range: format!("{key_prefix}/.revision/").into(), ..self }
    }

    /// As [`Storage::get`].
    pub async fn get(&self, key: &str) -> Result<Option<Entry>, Error> {
        self.storage.get(key).await
    }

    /// As [`Storage::list`].
    pub async fn list(&self, prefix: &str, options: ListOptions) -> Result<Page, Error> {
        self.storage.list(prefix, options).await
    }

    pub(crate) async fn put(&self, key: &str, value: Bytes, options: PutOptions) -> Result<u64, Error> {
        self.storage.put(key, value, options).await
    }

    /// As [`Storage::delete`].
    pub async fn delete(&self, key: &str, options: DeleteOptions) -> Result<u64, Error> {
        self.storage.delete(key, options).await
    }

    /// As [`Storage::watch`]. The stream ends after its first error, and never otherwise.
    pub fn watch(&self, prefix: &str, options: WatchOptions) -> BoxStream<'static, Result<Batch, Error>> {
        self.storage.watch(prefix, options)
    }

    pub(crate) fn request_progress(&self, prefix: &str) -> bool {
        self.storage.request_progress(prefix)
    }

    /// The latest revision. Asking for it is also the cheapest proof that the storage answers.
    pub(crate) async fn revision(&self) -> Result<u64, Error> {
        Ok(self.list(&self.empty_range, ListOptions::new().with_limit(1)).await?.revision())
    }
}

impl fmt::Debug for SharedStorage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage").finish_non_exhaustive()
    }
}

trait Boxed: Send + Sync {
    fn get<'a>(&'a self, key: &'a str) -> Answer<'a, Option<Entry>>;
    fn list<'a>(&'a self, prefix: &'a str, options: ListOptions) -> Answer<'a, Page>;
    fn put<'a>(&'a self, key: &'a str, value: Bytes, options: PutOptions) -> Answer<'a, u64>;
    fn delete<'a>(&'a self, key: &'a str, options: DeleteOptions) -> Answer<'a, u64>;
    fn watch(&self, prefix: &str, options: WatchOptions) -> BoxStream<'static, Result<Batch, Error>>;
    fn request_progress(&self, prefix: &str) -> bool;
}

impl<S: Storage> Boxed for S {
    fn get<'a>(&'a self, key: &'a str) -> Answer<'a, Option<Entry>> {
        Box::pin(Storage::get(self, key, GetOptions::new()))
    }

    fn list<'a>(&'a self, prefix: &'a str, options: ListOptions) -> Answer<'a, Page> {
        Box::pin(Storage::list(self, prefix, options))
    }

    fn put<'a>(&'a self, key: &'a str, value: Bytes, options: PutOptions) -> Answer<'a, u64> {
        Box::pin(Storage::put(self, key, value, options))
    }

    fn delete<'a>(&'a self, key: &'a str, options: DeleteOptions) -> Answer<'a, u64> {
        Box::pin(Storage::delete(self, key, options))
    }

    fn watch(&self, prefix: &str, options: WatchOptions) -> BoxStream<'static, Result<Batch, Error>> {
        Box::pin(stream::unfold(Some(Storage::watch(self, prefix, options)), |watch| async {
            let mut watch = watch?;
            let batch = watch.next().await;
            let rest = batch.is_ok().then_some(watch);
            Some((batch, rest))
        }))
    }

    fn request_progress(&self, prefix: &str) -> bool {
        Storage::request_progress(self, prefix)
    }
}
