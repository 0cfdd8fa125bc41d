//! Times to live. Leases are costly for etcd, so keys that are written at about the same time share one.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use super::channel::Channel;
use super::messages::{LeaseRequest, LeaseResponse};
use crate::storage::{Error, ErrorKind};

/// These are kube-apiserver's limits. All keys of a lease go in one transaction.
const LONGEST_REUSE: Duration = Duration::from_secs(60);
const MOST_KEYS: usize = 1000;

#[derive(Default)]
pub(super) struct Leases {
    latest: Mutex<Option<Lease>>,
}

struct Lease {
    id: i64,
    time_to_live: Duration,
    reuse_until: Instant,
    keys: usize,
}

impl Leases {
    /// A lease that lasts for `time_to_live` from now, and at most a minute more.
    pub(super) async fn get(&self, channel: &Channel, time_to_live: Duration) -> Result<i64, Error> {
        let get = tokio::time::timeout(channel.timeout(), self.reuse_or_grant(channel, time_to_live));
        let outcome =
            get.await.unwrap_or_else(|_| Err(Error::new(ErrorKind::Timeout, "etcd grants no lease")));
        outcome.map_err(|error| match error.kind() {
            // The write itself has not been sent.
            ErrorKind::Timeout => Error::new(ErrorKind::Unavailable, error),
            _ => error,
        })
    }

    async fn reuse_or_grant(&self, channel: &Channel, time_to_live: Duration) -> Result<i64, Error> {
        let mut latest = self.latest.lock().await;
        if let Some(lease) = &mut *latest
            && lease.time_to_live == time_to_live
            && lease.keys < MOST_KEYS
            && Instant::now() < lease.reuse_until
        {
            lease.keys += 1;
            return Ok(lease.id);
        }
        let reuse = LONGEST_REUSE.min(time_to_live / 20);
        let reuse_until = Instant::now() + reuse;
        let seconds = time_to_live.saturating_add(reuse).as_secs_f64().ceil() as u64;
        // It may be sent again like a read, since a spare lease does no harm.
        let LeaseResponse { id } = channel.unary("Lease/LeaseGrant", LeaseRequest { seconds }, true).await?;
        *latest = Some(Lease { id, time_to_live, reuse_until, keys: 1 });
        Ok(id)
    }

    pub(super) async fn forget(&self, id: i64) {
        self.latest.lock().await.take_if(|lease| lease.id == id);
    }
}
