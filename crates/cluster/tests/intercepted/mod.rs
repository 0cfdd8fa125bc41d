//! A storage in memory, whose calls a test can count or delay.

use bytes::Bytes;
use kubecodec_apiserver::storage::{
    DeleteOptions, Entry, Error, GetOptions, ListOptions, Memory, MemoryWatch, Page, PutOptions, Storage,
    WatchOptions,
};

#[derive(PartialEq)]
pub enum Call {
    List,
    Put,
}

/// Awaits the function before each list and put. It gets the prefix or the key.
pub struct Intercepted<F>(pub Memory, pub F);

impl<F, Wait> Storage for Intercepted<F>
where
    F: Fn(Call, String) -> Wait + Send + Sync + 'static,
    Wait: Future<Output = ()> + Send,
{
    type Watch = MemoryWatch;

    async fn get(&self, key: &str, options: GetOptions) -> Result<Option<Entry>, Error> {
        self.0.get(key, options).await
    }

    async fn list(&self, prefix: &str, options: ListOptions) -> Result<Page, Error> {
        self.1(Call::List, prefix.into()).await;
        self.0.list(prefix, options).await
    }

    async fn put(&self, key: &str, value: Bytes, options: PutOptions) -> Result<u64, Error> {
        self.1(Call::Put, key.into()).await;
        self.0.put(key, value, options).await
    }

    async fn delete(&self, key: &str, options: DeleteOptions) -> Result<u64, Error> {
        self.0.delete(key, options).await
    }

    fn watch(&self, prefix: &str, options: WatchOptions) -> MemoryWatch {
        self.0.watch(prefix, options)
    }
}
