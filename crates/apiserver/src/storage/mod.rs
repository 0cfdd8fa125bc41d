//! Where objects are kept: the [`Storage`] trait, and what implements it.
//!
//! ```
//! use kubecodec_apiserver::storage::{GetOptions, Memory, PutOptions, Storage};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), kubecodec_apiserver::storage::Error> {
//! let storage = Memory::new();
//! let created = storage.put("gears/small", "12".into(), PutOptions::if_absent()).await?;
//! storage.put("gears/small", "13".into(), PutOptions::if_revision(created)).await?;
//! assert_eq!(storage.get("gears/small", GetOptions::new()).await?.unwrap().value(), "13");
//! # Ok(())
//! # }
//! ```

mod entry;
mod error;
#[cfg(feature = "etcd")]
mod etcd;
mod hints;
mod memory;
mod options;
mod shared;
pub mod suite;

use bytes::Bytes;
pub use entry::{Batch, Change, Connection, Entry, Page};
pub use error::{Error, ErrorKind, is_full};
#[cfg(feature = "etcd")]
pub use etcd::{Etcd, EtcdBuilder, EtcdWatch};
pub use hints::Hints;
pub use memory::{Memory, MemoryWatch};
pub use options::{DeleteOptions, GetOptions, ListOptions, PutOptions, WatchOptions};
pub use shared::SharedStorage;

/// How many values the server asks a storage for at once.
pub(crate) const PAGE: usize = 1000;

/// Ordered keys with values of bytes, and a history of their changes.
///
/// One counter, the revision, orders all writes. It starts at 1 or more, and each write raises it. Every
/// read sees every write that was acknowledged before the read began, by whichever replica. No call but
/// [`Watch::next`] may wait without a limit. The [`suite`] checks an implementation.
pub trait Storage: Send + Sync + 'static {
    /// What [`watch`](Self::watch) gives.
    type Watch: Watch;

    /// The present value of `key`.
    fn get(
        &self,
        key: &str,
        options: GetOptions,
    ) -> impl Future<Output = Result<Option<Entry>, Error>> + Send;

    /// The keys that start with `prefix`, in the order of their bytes, all as they were at one revision.
    ///
    /// # Errors
    /// [`Compacted`](ErrorKind::Compacted) or [`FutureRevision`](ErrorKind::FutureRevision), if the options
    /// name a revision that is no longer or not yet there.
    fn list(&self, prefix: &str, options: ListOptions) -> impl Future<Output = Result<Page, Error>> + Send;

    /// Sets `key` if it is as the options expect, and gives the revision of the write.
    ///
    /// # Errors
    /// [`Conflict`](ErrorKind::Conflict) if it is not. That error promises that nothing was written, so a
    /// write whose outcome is unknown must not be sent again: it is a [`Timeout`](ErrorKind::Timeout).
    fn put(
        &self,
        key: &str,
        value: Bytes,
        options: PutOptions,
    ) -> impl Future<Output = Result<u64, Error>> + Send;

    /// Removes `key` if it is at the revision that the options expect, and gives the revision of the removal.
    ///
    /// # Errors
    /// As for [`put`](Self::put). A key that is absent is a conflict too.
    fn delete(&self, key: &str, options: DeleteOptions) -> impl Future<Output = Result<u64, Error>> + Send;

    /// Every change after a revision to the keys that start with `prefix`, once each and in order. The
    /// revision may be yet to come. Failures show in [`Watch::next`].
    fn watch(&self, prefix: &str, options: WatchOptions) -> Self::Watch;

    /// Asks the open watches of `prefix` for a [`Batch`] at the present revision, even an empty one, and says
    /// whether they can be expected to give it. A request may be lost, so callers repeat it.
    ///
    /// By default they cannot, and a server then reads each list that must be fresh from the storage instead
    /// of its cache.
    fn request_progress(&self, prefix: &str) -> bool {
        let _ = prefix;
        false
    }

    /// Drops the history of all keys from before `revision`, and says whether it can, which by default it cannot.
    /// The server never calls this. It lets the [`suite`] see what becomes of those who needed that history.
    fn compact(&self, revision: u64) -> impl Future<Output = Result<bool, Error>> + Send {
        let _ = revision;
        std::future::ready(Ok(false))
    }
}

/// The changes to some keys. Dropping it ends the watch.
pub trait Watch: Send + 'static {
    /// Waits for the next changes. If the future is dropped before it is ready, none is lost.
    ///
    /// # Errors
    /// [`Compacted`](ErrorKind::Compacted) if the next changes are no longer kept. Any error ends the watch.
    fn next(&mut self) -> impl Future<Output = Result<Batch, Error>> + Send;
}
