//! A storage in etcd.

mod channel;
mod compaction;
mod endpoint;
mod grpc;
mod leases;
mod messages;
#[cfg(test)]
mod tests;
mod watch;

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use bytes::Bytes;
use channel::{Channel, Settings};
use endpoint::Endpoint;
use leases::Leases;
use messages::{
    CompactionRequest, Compare, DeleteRequest, DeleteResponse, KeyValue, RangeRequest, RangeResponse,
    RequestOp, TxnRequest, TxnResponse,
};
pub use watch::EtcdWatch;
use watch::Progress;

use super::{
    DeleteOptions, Entry, Error, ErrorKind, GetOptions, ListOptions, Page, PutOptions, Storage, WatchOptions,
};
use crate::lock;

const NO_LEASE: i64 = 0;

/// A storage in etcd 3.4 or later, or in kine, which several replicas can share. Clones share the connection.
///
/// It speaks to one member at a time, and moves to the next when that one fails.
///
/// ```no_run
/// # async fn connect() -> Result<(), kubecodec_apiserver::storage::Error> {
/// let etcd = kubecodec_apiserver::storage::Etcd::builder(["https://etcd-0:2379", "https://etcd-1:2379"])
///     .authority("ca.crt")
///     .identity("client.crt", "client.key")
///     .connect()
///     .await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Etcd(Arc<Inner>);

struct Inner {
    channel: Arc<Channel>,
    leases: Leases,
    watches: Mutex<Vec<Weak<Progress>>>,
}

/// How to reach an [`Etcd`].
#[derive(Clone, Debug)]
#[must_use]
pub struct EtcdBuilder {
    endpoints: Vec<String>,
    settings: Settings,
    compaction: Option<Duration>,
}

impl Etcd {
    /// Connects with the defaults of [`EtcdBuilder`].
    ///
    /// # Errors
    /// Those of [`EtcdBuilder::connect`].
    pub async fn connect(endpoints: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Error> {
        Self::builder(endpoints).connect().await
    }

    /// Takes the URLs of the members, such as `http://127.0.0.1:2379` or `unix:///run/kine.sock`.
    pub fn builder(endpoints: impl IntoIterator<Item = impl Into<String>>) -> EtcdBuilder {
        EtcdBuilder {
            endpoints: endpoints.into_iter().map(Into::into).collect(),
            settings: Settings { authority: None, identity: None, timeout: Duration::from_secs(10) },
            compaction: Some(Duration::from_secs(300)),
        }
    }

    /// The latest revision, and the key's value.
    async fn read(&self, key: &str) -> Result<(u64, Option<KeyValue>), Error> {
        let request = RangeRequest { key: key.into(), ..RangeRequest::default() };
        let mut answer: RangeResponse = self.0.channel.unary("KV/Range", request, true).await?;
        Ok((answer.header.revision, answer.kvs.pop()))
    }

    /// kine takes only the transactions that kube-apiserver sends. All but a create read the key if they fail.
    async fn write(&self, key: &str, compare: Compare, success: RequestOp) -> Result<u64, Error> {
        let range = Some(RangeRequest { key: key.into(), ..RangeRequest::default() });
        let failure = (compare.mod_revision != Some(0)).then(|| RequestOp { range, ..RequestOp::default() });
        let TxnResponse { header, succeeded, response } =
            self.0.channel.unary("KV/Txn", TxnRequest { compare, success, failure }, false).await?;
        // In kine, the delete of an absent key succeeds.
        let has_deleted_nothing = response.delete.is_some_and(|delete| delete.deleted == 0);
        if succeeded && !has_deleted_nothing {
            for watch in lock(&self.0.watches).iter().filter_map(Weak::upgrade) {
                watch.note_write(key, header.revision);
            }
            return Ok(header.revision);
        }
        let present = response.range.and_then(|mut range| range.kvs.pop());
        Err(Error::conflict(key).with_present(present.map(entry)))
    }

    /// Over its quota, etcd 3.4 refuses every transaction, but takes a plain delete. No put can come between the
    /// two calls, since it refuses those too until it has been defragmented and its alarm disarmed.
    async fn delete_while_full(&self, key: &str, expected: u64) -> Result<u64, Error> {
        let found = self.read(key).await?.1.map(entry);
        if found.as_ref().map(Entry::revision) != Some(expected) {
            return Err(Error::conflict(key).with_present(found));
        }
        let DeleteResponse { header, deleted } =
            self.0.channel.unary("KV/DeleteRange", DeleteRequest { key: key.into() }, false).await?;
        if deleted == 0 { Err(Error::conflict(key)) } else { Ok(header.revision) }
    }
}

impl EtcdBuilder {
    /// Trusts the PEM certificates of this file, which `https` needs. Each new connection reads it again.
    pub fn authority(mut self, certificates: impl Into<PathBuf>) -> Self {
        self.settings.authority = Some(certificates.into());
        self
    }

    /// Shows etcd this PEM certificate. Each new connection reads the files again.
    pub fn identity(mut self, certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        self.settings.identity = Some((certificate.into(), key.into()));
        self
    }

    /// Sets how long a member may take to answer. A read has twice that in all. The default is ten seconds.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.settings.timeout = limit.min(Duration::from_secs(u32::MAX.into()));
        self
    }

    /// Sets how often to drop the history that is older than this, or never to. That affects all keys in the
    /// cluster, and takes turns with any kube-apiserver there. The default is five minutes.
    pub fn compaction(self, interval: Option<Duration>) -> Self {
        Self { compaction: interval.filter(|interval| !interval.is_zero()), ..self }
    }

    /// Connects to the first member that answers.
    ///
    /// # Errors
    /// An endpoint is not an `http`, `https` or `unix` URL, or none can be reached.
    pub async fn connect(self) -> Result<Etcd, Error> {
        let endpoints =
            self.endpoints.iter().map(|text| Endpoint::parse(text)).collect::<Result<Vec<_>, _>>()?;
        if endpoints.is_empty() {
            return Err(Error::new(ErrorKind::Other, "no endpoint of etcd is given"));
        }
        let channel = Arc::new(Channel::new(endpoints, self.settings));
        channel.link().await?;
        let inner = Arc::new(Inner { channel, leases: Leases::default(), watches: Mutex::default() });
        if let Some(interval) = self.compaction {
            tokio::spawn(compaction::run(Arc::downgrade(&inner), interval));
        }
        Ok(Etcd(inner))
    }
}

impl Storage for Etcd {
    type Watch = EtcdWatch;

    async fn get(&self, key: &str, _: GetOptions) -> Result<Option<Entry>, Error> {
        Ok(self.read(key).await?.1.map(entry))
    }

    async fn list(&self, prefix: &str, options: ListOptions) -> Result<Page, Error> {
        let (first, range_end) = range_of(prefix);
        let key = first.max(options.start().unwrap_or_default().into());
        // etcd's numbers have a sign.
        let [limit, revision] = [options.limit().unwrap_or(0) as u64, options.revision().unwrap_or(0)]
            .map(|number| number.min(i64::MAX as u64));
        let answer = self.0.channel.unary("KV/Range", RangeRequest { key, range_end, limit, revision }, true);
        let RangeResponse { header, kvs, count } = answer.await.map_err(|error| match error.kind() {
            ErrorKind::Compacted => Error::compacted(revision),
            ErrorKind::FutureRevision => Error::future(revision),
            _ => error,
        })?;
        let remaining = count.saturating_sub(kvs.len() as u64);
        Ok(Page::new(
            kvs.into_iter().map(entry).collect(),
            options.revision().unwrap_or(header.revision),
            remaining,
        ))
    }

    async fn put(&self, key: &str, value: Bytes, options: PutOptions) -> Result<u64, Error> {
        let put = |lease| {
            let compare = Compare::has_revision(key, options.expected().map_or(0, present));
            self.write(key, compare, RequestOp::of_put(key, value.clone(), lease))
        };
        let Some(time_to_live) = options.time_to_live() else { return put(NO_LEASE).await };
        let Inner { channel, leases, .. } = &*self.0;
        let lease = leases.get(channel, time_to_live).await?;
        match put(lease).await {
            // It was revoked, or etcd was restored from a backup.
            Err(error)
                if error.kind() == ErrorKind::Other && error.to_string().contains("lease not found") =>
            {
                leases.forget(lease).await;
                put(leases.get(channel, time_to_live).await?).await
            }
            outcome => outcome,
        }
    }

    async fn delete(&self, key: &str, options: DeleteOptions) -> Result<u64, Error> {
        let delete = RequestOp { delete: Some(DeleteRequest { key: key.into() }), ..RequestOp::default() };
        match self.write(key, Compare::has_revision(key, present(options.expected())), delete).await {
            Err(error) if error.kind() == ErrorKind::Full => {
                self.delete_while_full(key, options.expected()).await
            }
            outcome => outcome,
        }
    }

    async fn compact(&self, revision: u64) -> Result<bool, Error> {
        match self.0.channel.unary("KV/Compact", CompactionRequest { revision }, false).await {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::Compacted => Ok(true),
            Err(error) => Err(error),
        }
    }

    fn watch(&self, prefix: &str, options: WatchOptions) -> EtcdWatch {
        let (watch, progress) = EtcdWatch::new(self.0.channel.clone(), prefix, options.revision());
        let mut watches = lock(&self.0.watches);
        watches.retain(|watch| watch.strong_count() > 0);
        watches.push(Arc::downgrade(&progress));
        watch
    }

    fn request_progress(&self, prefix: &str) -> bool {
        let watches = lock(&self.0.watches);
        let watches = watches.iter().filter_map(Weak::upgrade).filter(|watch| watch.prefix == prefix);
        watches.map(|watch| watch.request()).filter(|&is_sound| is_sound).count() > 0
    }
}

impl fmt::Debug for Etcd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Etcd").finish_non_exhaustive()
    }
}

/// Revision 0 would match a key that is absent. No key was written at revision 1.
fn present(revision: u64) -> u64 {
    revision.max(1)
}

/// The first key with the prefix, and the first one after all of them.
fn range_of(prefix: &str) -> (Vec<u8>, Vec<u8>) {
    let mut end = Vec::from(prefix);
    match end.last_mut() {
        // No byte of UTF-8 is 255.
        Some(last) => *last += 1,
        None => return (vec![0], vec![0]),
    }
    (prefix.into(), end)
}

fn entry(KeyValue { key, mod_revision, value, .. }: KeyValue) -> Entry {
    Entry::new(String::from_utf8_lossy(&key), value, mod_revision)
}
