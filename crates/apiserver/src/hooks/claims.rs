//! Names that one try at a write holds against all others. Their keys are a stored format: see `docs/storage.md`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use kubecodec::Status;
use tokio::runtime::Handle;
use tokio::time::Instant;

use crate::storage::{DeleteOptions, ErrorKind, PutOptions, SharedStorage};
use crate::{lock, unavailable};

const TIME_TO_LIVE: Duration = Duration::from_secs(120);
/// A write that is sent by then has the rest of the time to arrive.
const LATEST_WRITE: Duration = Duration::from_secs(60);
const CONCURRENT_RELEASES: usize = 16;

/// Clones share the claims. If the request goes, they are released in the background.
#[derive(Clone)]
pub(crate) struct Claims(Arc<Shared>);

struct Shared {
    storage: SharedStorage,
    key_prefix: String,
    since: Instant,
    /// The revision of each key.
    held: Mutex<HashMap<String, u64>>,
}

impl Claims {
    pub(crate) fn new(storage: &SharedStorage, key_prefix: &str) -> Self {
        Self(Arc::new(Shared {
            storage: storage.clone(),
            key_prefix: key_prefix.to_owned(),
            since: Instant::now(),
            held: Mutex::default(),
        }))
    }

    /// Tells whether this write now holds the name.
    pub(super) async fn take(&self, name: &str) -> Result<bool, Status> {
        // No kind has keys that start with a dot.
        let key = format!("{}/.claims/{name}", self.0.key_prefix);
        if lock(&self.0.held).contains_key(&key) {
            return Ok(true);
        }
        let options = PutOptions::if_absent().with_time_to_live(Some(TIME_TO_LIVE));
        match self.0.storage.put(&key, Bytes::from_static(b"1"), options).await {
            Ok(revision) => {
                lock(&self.0.held).insert(key, revision);
                Ok(true)
            }
            Err(error) if error.kind() == ErrorKind::Conflict => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Runs the commit that the claims are for. One that times out or is given up may still arrive, so the claims
    /// are then left to lapse.
    pub(crate) async fn guard<T>(
        &self,
        commit: impl Future<Output = Result<T, Status>>,
    ) -> Result<T, Status> {
        let held = self.0.take_all();
        let outcome = if held.is_empty() || self.0.since.elapsed() < LATEST_WRITE {
            commit.await
        } else {
            Err(unavailable("the write took so long that another may get what it has claimed"))
        };
        if !outcome.as_ref().is_err_and(|status| status.code() == http::StatusCode::GATEWAY_TIMEOUT) {
            *lock(&self.0.held) = held;
        }
        outcome
    }

    pub(crate) async fn release(&self) {
        let held = self.0.take_all();
        if !held.is_empty() {
            // In a task, so that a request that goes now leaves none behind.
            _ = tokio::spawn(release(self.0.storage.clone(), held)).await;
        }
    }
}

impl Shared {
    fn take_all(&self) -> HashMap<String, u64> {
        std::mem::take(&mut lock(&self.held))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let held = self.take_all();
        if !held.is_empty()
            && let Ok(runtime) = Handle::try_current()
        {
            runtime.spawn(release(self.storage.clone(), held));
        }
    }
}

async fn release(storage: SharedStorage, held: HashMap<String, u64>) {
    let storage = &storage;
    let remove = |(key, revision): (String, u64)| async move {
        if let Err(error) = storage.delete(&key, DeleteOptions::if_revision(revision)).await {
            tracing::warn!(%error, key, "a claim is left to lapse");
        }
    };
    stream::iter(held).for_each_concurrent(CONCURRENT_RELEASES, remove).await;
}
