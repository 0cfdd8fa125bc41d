//! Shows that a replica has every write that the cluster acknowledged before a request came.
//!
//! A probe is a short list with no resourceVersion, so it has all those writes. A replica has them too once
//!
//! - its own watch has brought an event or a bookmark at or past the probe's revision, or
//! - the probe has all the objects, and the replica has the same ones in the same versions. An object that was
//!   deleted is missing from the probe, and one that was made again has a new version.
//!
//! The second needs no bookmark, so it is quick on a quiet resource and works on any etcd. It does not move the
//! replica on, whose watchers must still hear of an object that came and went in between.

use std::convert::Infallible;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use kubecodec::{Codec, List};
use kubecodec_apiserver::replica::{Replica, Snapshot};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};

use super::Pass;
use super::client::{Client, revision_of};
use super::fault::Fault;

/// Enough for two bookmarks, of which the first may have been made before the probe.
const MAX_WAIT: Duration = Duration::from_secs(4);
/// A request that waits says so this often, since the watch may be busy, or have brought too early a bookmark.
const REMINDER: Duration = Duration::from_millis(100);
/// Up to so many objects, a probe lists them all.
const FEW_OBJECTS: usize = 128;
const FAILURES_TO_GIVE_UP: u32 = 2;
const TRIAL_INTERVAL: Duration = Duration::from_secs(5);
/// After a request has named a version that the cluster lacks, those ahead of the cache cause no probe for so long.
const DISTRUST: Duration = Duration::from_secs(5);

/// The requests that wait for the next probe.
pub type Waiting = mpsc::UnboundedReceiver<oneshot::Sender<Arc<Probe>>>;

pub struct Barrier {
    replica: Replica,
    waiting: mpsc::UnboundedSender<oneshot::Sender<Arc<Probe>>>,
    /// The latest revision that a probe has shown.
    probed: AtomicU64,
    /// Told again and again while a request waits for a bookmark.
    pub wants_bookmark: Notify,
    breaker: Mutex<Breaker>,
}

pub struct Probe {
    revision: u64,
    /// The metadata of all objects, if they are few.
    all: Option<List>,
}

#[derive(Default)]
struct Breaker {
    /// In a row. Requests that waited together count once.
    failures: u32,
    last_failure: Option<Instant>,
    distrusts_until: Option<Instant>,
}

impl Barrier {
    pub fn new(replica: Replica) -> (Self, Waiting) {
        let (waiting, receiver) = mpsc::unbounded_channel();
        let (probed, wants_bookmark, breaker) = Default::default();
        (Self { replica, waiting, probed, wants_bookmark, breaker }, receiver)
    }

    /// Whether waiting for the latest objects has failed so often that requests should not try.
    pub fn has_given_up(&self) -> bool {
        self.breaker().failures >= FAILURES_TO_GIVE_UP
    }

    /// Whether a request for this revision is not worth a probe.
    pub fn distrusts(&self, revision: u64) -> bool {
        !self.knows(revision) && self.breaker().distrusts_until.is_some_and(|end| Instant::now() < end)
    }

    /// The objects with every write that has been acknowledged. Their revision is at least `least`.
    pub async fn latest_objects(&self, least: u64) -> Result<Snapshot, Pass> {
        let start = Instant::now();
        let outcome = timeout(MAX_WAIT, self.catch_up(least)).await.unwrap_or(Err(Pass::Barrier));
        let mut breaker = self.breaker();
        match outcome {
            Ok(_) => breaker.failures = 0,
            Err(Pass::Barrier) if breaker.last_failure.is_none_or(|time| time <= start) => {
                breaker.failures = breaker.failures.saturating_add(1);
                breaker.last_failure = Some(Instant::now());
            }
            Err(_) => {}
        }
        outcome
    }

    /// The cluster's revision, which the replica may have yet to reach. It is at least `least`.
    pub async fn latest_revision(&self, least: u64) -> Result<u64, Pass> {
        let probe = timeout(MAX_WAIT, self.next_probe(least)).await.map_err(|_| Pass::Barrier)??;
        Ok(probe.revision)
    }

    /// Whether the cluster is known to have come so far.
    pub fn knows(&self, revision: u64) -> bool {
        revision <= self.known_revision()
    }

    /// Tries the barrier now and then while requests do not.
    pub async fn keep_trying(&self) -> Infallible {
        loop {
            sleep(TRIAL_INTERVAL).await;
            if self.has_given_up() {
                _ = self.latest_objects(0).await;
            }
        }
    }

    /// Asks the cluster, for the requests that have been waiting or to see that it is there.
    pub async fn probe(&self, client: &Client, codec: &Codec, is_awaited: bool) -> Result<Arc<Probe>, Fault> {
        let known = self.known_revision();
        let count = self.replica.snapshot().map(|snapshot| snapshot.count());
        let has_few = is_awaited && count.is_some_and(|count| count <= FEW_OBJECTS);
        let list = client.list_latest(codec, if has_few { FEW_OBJECTS } else { 1 }).await?;
        let revision = revision_of(&list)?;
        if revision < known {
            return Err(Fault::OutOfStep(format!(
                "the cluster has gone back from revision {known} to {revision}"
            )));
        }
        self.probed.fetch_max(revision, Relaxed);
        let is_whole = list.continue_token().is_none_or(|token| token.is_empty());
        Ok(Arc::new(Probe { revision, all: is_whole.then_some(list) }))
    }

    async fn catch_up(&self, least: u64) -> Result<Snapshot, Pass> {
        let probe = self.next_probe(least).await?;
        let reminders = async {
            loop {
                self.wants_bookmark.notify_waiters();
                sleep(REMINDER).await;
            }
        };
        tokio::select! {
            biased;
            snapshot = self.replica.wait_for(|snapshot| probe.vouches_for(snapshot)) => {
                Ok(snapshot.ok_or(Pass::Loading)?.unchanged_at(probe.revision))
            }
            never = reminders => never,
        }
    }

    async fn next_probe(&self, least: u64) -> Result<Arc<Probe>, Pass> {
        let (sender, receiver) = oneshot::channel();
        self.waiting.send(sender).map_err(|_| Pass::Loading)?;
        let probe = receiver.await.map_err(|_| Pass::Barrier)?;
        if probe.revision < least {
            self.breaker().distrusts_until = Some(Instant::now() + DISTRUST);
            return Err(Pass::TooNew);
        }
        Ok(probe)
    }

    fn known_revision(&self) -> u64 {
        self.replica.snapshot().map_or(0, |snapshot| snapshot.revision()).max(self.probed.load(Relaxed))
    }

    fn breaker(&self) -> MutexGuard<'_, Breaker> {
        self.breaker.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Probe {
    fn vouches_for(&self, snapshot: &Snapshot) -> bool {
        let is_held = |listed| {
            snapshot
                .counterpart(listed)
                .is_some_and(|held| held.resource_version() == listed.resource_version())
        };
        let all = self.all.as_ref().map(List::items);
        snapshot.revision() >= self.revision
            || all.is_some_and(|all| all.len() == snapshot.count() && all.iter().all(is_held))
    }
}
