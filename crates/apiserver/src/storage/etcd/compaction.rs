//! Keeps etcd's history short, by the same agreement as kube-apiserver's replicas.

use std::sync::Weak;
use std::time::Duration;

use super::messages::CompactionRequest;
use super::{Etcd, Inner};
use crate::storage::{Error, ErrorKind, PutOptions, Storage};

/// Whoever changes this key may compact. Its value is the revision that they compact to.
const KEY: &str = "compact_rev_key";

/// What was seen one interval ago.
#[derive(Clone, Copy)]
struct Seen {
    revision: u64,
    key_revision: Option<u64>,
}

/// Ends once the storage is dropped.
pub(super) async fn run(storage: Weak<Inner>, interval: Duration) {
    let mut seen = None;
    while let Some(etcd) = storage.upgrade().map(Etcd) {
        match step(&etcd, seen).await {
            Ok(now) => seen = Some(now),
            Err(error) => tracing::warn!(%error, "cannot compact etcd"),
        }
        drop(etcd);
        tokio::time::sleep(interval).await;
    }
}

async fn step(etcd: &Etcd, earlier: Option<Seen>) -> Result<Seen, Error> {
    if let Some(Seen { revision, key_revision }) = earlier {
        let unchanged = key_revision.map_or_else(PutOptions::if_absent, PutOptions::if_revision);
        let compact = async {
            etcd.put(KEY, revision.to_string().into(), unchanged).await?;
            etcd.0.channel.unary::<()>("KV/Compact", CompactionRequest { revision }, false).await
        };
        // Another replica may have been first.
        let is_failure = |error: &Error| !matches!(error.kind(), ErrorKind::Conflict | ErrorKind::Compacted);
        compact.await.err().filter(is_failure).map_or(Ok(()), Err)?;
    }
    let (revision, entry) = etcd.read(KEY).await?;
    Ok(Seen { revision, key_revision: entry.map(|entry| entry.revision()) })
}
