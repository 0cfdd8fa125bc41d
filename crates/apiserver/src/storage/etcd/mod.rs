//! A storage in etcd.

mod channel;
mod compaction;
mod grpc;
mod messages;
mod watch;

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use bytes::Bytes;
use channel::{Channel, Settings};
use http::Uri;
use messages::{
    Compare, DeleteRequest, KeyValue, PutRequest, RangeRequest, RangeResponse, RequestOp,
    TARGET_MOD_REVISION, TxnRequest, TxnResponse, Write,
};
pub use watch::EtcdWatch;
use watch::Progress;

use super::{
    DeleteOptions, Entry, Error, ErrorKind, GetOptions, ListOptions, Page, PutOptions, Storage, WatchOptions,
};
use crate::lock;

/// A storage in etcd 3.4 or later, which several replicas can share. Clones share the connection.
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

    /// Takes the URLs of the members, such as `http://127.0.0.1:2379`.
    pub fn builder(endpoints: impl IntoIterator<Item = impl Into<String>>) -> EtcdBuilder {
        EtcdBuilder {
            endpoints: endpoints.into_iter().map(Into::into).collect(),
            settings: Settings { authority: None, identity: None, timeout: Duration::from_secs(10) },
            compaction: Some(Duration::from_secs(300)),
        }
    }

    /// The latest revision, and the key's value.
    async fn read(&self, key: &str) -> Result<(u64, Option<Entry>), Error> {
        let request = RangeRequest { key: key.into(), ..RangeRequest::default() };
        let mut answer: RangeResponse = self.0.channel.unary("KV/Range", request, true).await?;
        Ok((answer.header.revision, answer.kvs.pop().map(entry)))
    }

    async fn write(&self, key: &str, expected: u64, write: Write) -> Result<u64, Error> {
        let compare = Compare { target: TARGET_MOD_REVISION, key: key.into(), mod_revision: expected };
        let request = TxnRequest { compare, success: RequestOp { write: Some(write) } };
        let answer: TxnResponse = self.0.channel.unary("KV/Txn", request, false).await?;
        if answer.succeeded { Ok(answer.header.revision) } else { Err(Error::conflict(key)) }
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

    /// Sets how long a call may take. The default is ten seconds.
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
    /// An endpoint is not an `http` or `https` URL, or none can be reached.
    pub async fn connect(self) -> Result<Etcd, Error> {
        let parse = |text: &String| {
            let url =
                text.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
            let why = || format!("etcd's endpoint {text:?} is not a URL such as http://127.0.0.1:2379");
            url.ok_or_else(|| Error::new(ErrorKind::Other, why()))
        };
        let endpoints = self.endpoints.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        if endpoints.is_empty() {
            return Err(Error::new(ErrorKind::Other, "no endpoint of etcd is given"));
        }
        let channel = Arc::new(Channel::new(endpoints, self.settings));
        channel.link().await?;
        let inner = Arc::new(Inner { channel, watches: Mutex::default() });
        if let Some(interval) = self.compaction {
            tokio::spawn(compaction::run(Arc::downgrade(&inner), interval));
        }
        Ok(Etcd(inner))
    }
}

impl Storage for Etcd {
    type Watch = EtcdWatch;

    async fn get(&self, key: &str, _: GetOptions) -> Result<Option<Entry>, Error> {
        Ok(self.read(key).await?.1)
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
        // An Event that kube-apiserver wrote keeps its time to live.
        let put = PutRequest { key: key.into(), value, ignore_lease: options.expected().is_some() };
        self.write(key, options.expected().map_or(0, present), Write::Put(put)).await
    }

    async fn delete(&self, key: &str, options: DeleteOptions) -> Result<u64, Error> {
        self.write(key, present(options.expected()), Write::Delete(DeleteRequest { key: key.into() })).await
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
