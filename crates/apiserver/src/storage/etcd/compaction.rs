//! Keeps etcd's history short, by the same agreement as kube-apiserver's replicas.

use std::sync::Weak;
use std::time::Duration;

use super::messages::{Compare, RequestOp};
use super::{Etcd, Inner, NO_LEASE};
use crate::storage::{Error, ErrorKind, Storage};

/// Whoever changes this key may compact. Its value is the revision that they compact to.
const KEY: &str = "compact_rev_key";

/// What was seen one interval ago.
#[derive(Clone, Copy)]
struct Seen {
    revision: u64,
    key_version: u64,
}

/// Ends once the storage is dropped.
pub(super) async fn run(storage: Weak<Inner>, interval: Duration) {
    let mut seen = None;
    while let Some(etcd) = storage.upgrade().map(Etcd) {
        match step(&etcd, seen).await {
            Ok(now) => seen = Some(now),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                tracing::warn!(%error, "this user may not compact etcd, so etcd or another client must");
                return;
            }
            Err(error) => tracing::warn!(%error, "cannot compact etcd"),
        }
        drop(etcd);
        tokio::time::sleep(interval).await;
    }
}

async fn step(etcd: &Etcd, earlier: Option<Seen>) -> Result<Seen, Error> {
    if let Some(Seen { revision, key_version }) = earlier {
        // Only by this comparison does kine tell the key from one of its own with the same name.
        let unchanged = Compare::has_version(KEY, key_version);
        let claim = RequestOp::of_put(KEY, revision.to_string().into(), NO_LEASE);
        let is_our_turn = match etcd.write(KEY, unchanged, claim).await {
            Ok(_) => true,
            Err(error) if error.kind() == ErrorKind::Conflict => false,
            // Nobody can take a turn then, and compacting is the first step to more room.
            Err(error) if error.kind() == ErrorKind::Full => true,
            Err(error) => return Err(error),
        };
        if is_our_turn {
            etcd.compact(revision).await?;
        }
    }
    let (revision, found) = etcd.read(KEY).await?;
    Ok(Seen { revision, key_version: found.map_or(0, |found| found.version) })
}
