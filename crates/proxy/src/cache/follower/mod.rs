//! Loads the replica of one resource, and another whenever that can no longer follow the cluster.

mod following;

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use following::{QUIET, WATCH};
use kubecodec::{Codec, Object, Status};
use kubecodec_apiserver::replica::{Budget, Loader, Replica};
use tokio::time::{Instant, sleep};

use super::barrier::{Barrier, Waiting};
use super::client::{Client, Events};
use super::fault::Fault;
use super::kind::Kind;
use super::{Pass, Resolved};
use crate::cache_metrics::ResourceMetrics;
use crate::upstream::Upstream;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// While the cluster does not answer, an attempt costs it nothing.
const LONGEST_PAUSE_UNANSWERED: Duration = Duration::from_secs(4);
const LONGEST_PAUSE: Duration = Duration::from_secs(16);
/// A load that does not fit costs the cluster much and gives nothing, so its pauses are this many times as long.
const OVER_BUDGET_PAUSES: u32 = 16;

pub struct Follower {
    pub resolved: Resolved,
    pub metrics: ResourceMetrics,
    client: Client,
    codec: Codec,
    budget: Budget,
    state: Mutex<State>,
}

/// A resource from one load until the next.
pub struct Loaded {
    pub kind: Kind,
    pub replica: Replica,
    pub barrier: Barrier,
}

struct State {
    loaded: Result<Arc<Loaded>, Pass>,
    /// False from a break of the watch until the next is open.
    is_watching: bool,
    last_heard: Instant,
    /// It has loaded, or has turned out not to fit.
    has_started: bool,
}

impl Follower {
    pub fn new(
        resolved: Resolved,
        upstream: Upstream,
        codec: &Codec,
        budget: &Budget,
        metrics: ResourceMetrics,
    ) -> Self {
        let state = State {
            loaded: Err(Pass::Loading),
            is_watching: false,
            last_heard: Instant::now(),
            has_started: false,
        };
        Self {
            client: Client::new(upstream, resolved.path(), budget.for_objects()),
            codec: codec.clone().with_cache(budget.encodings()),
            budget: budget.clone(),
            state: Mutex::new(state),
            resolved,
            metrics,
        }
    }

    pub fn loaded(&self) -> Result<Arc<Loaded>, Pass> {
        let state = self.state();
        let loaded = state.loaded.clone()?;
        if state.is_watching && state.last_heard.elapsed() < 2 * QUIET {
            Ok(loaded)
        } else {
            Err(Pass::Disconnected)
        }
    }

    pub fn has_started(&self) -> bool {
        self.state().has_started
    }

    pub fn update_gauges(&self) {
        let state = self.state();
        self.metrics.set_lag(state.last_heard.elapsed());
        self.metrics.set_bytes(state.loaded.as_ref().map_or(0, |loaded| loaded.replica.bytes()));
    }

    pub async fn run(self: Arc<Self>) -> Infallible {
        let (mut pause, mut may_use_protobuf) = (FIRST_PAUSE, true);
        let mut last_complaint = String::new();
        // Its watchers will list again, so they are told once there is a cache to list from.
        let mut former: Option<(Replica, Status)> = None;
        loop {
            let outcome = self.load(may_use_protobuf).await;
            if let Some((replica, error)) = former.take() {
                replica.close(Some(error)).await;
            }
            let fault = match outcome {
                Ok((loaded, events, waiting)) => {
                    let start = Instant::now();
                    let fault = self.follow(&loaded, events, waiting).await;
                    self.withdraw(&fault);
                    loaded.replica.clear().await;
                    match fault.error_for_watchers() {
                        Some(error) => former = Some((loaded.replica.clone(), error)),
                        None => loaded.replica.close(None).await,
                    }
                    if start.elapsed() > WATCH {
                        pause = FIRST_PAUSE;
                    }
                    last_complaint.clear();
                    fault
                }
                Err(fault) => {
                    self.withdraw(&fault);
                    fault
                }
            };
            let error = fault.to_string();
            if error != last_complaint {
                tracing::warn!(resource = %self.resolved, error, "requests pass on until the cache has loaded");
                last_complaint = error;
            }
            may_use_protobuf &= !matches!(fault, Fault::Newer(_));
            let wait = match fault {
                Fault::OverBudget => pause * OVER_BUDGET_PAUSES,
                Fault::Unanswered(_) => pause.min(LONGEST_PAUSE_UNANSWERED),
                _ => pause,
            };
            sleep(wait).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn load(&self, may_use_protobuf: bool) -> Result<(Arc<Loaded>, Events, Waiting), Fault> {
        let kind = Kind::read(&self.client, &self.resolved, &self.codec, may_use_protobuf).await?;
        let mut loader = Loader::new(kind.resource.clone(), &self.budget);
        let add = |object: &Object| {
            kind.check_is_whole(object)?;
            Ok(loader.add(object)?)
        };
        let revision = self.client.list_all(kind.resource.codec(), kind.format, None, add).await?;
        let replica = loader.finish(revision);
        let (barrier, waiting) = Barrier::new(replica.clone());
        let loaded = Arc::new(Loaded { kind, replica, barrier });
        let events = self.watch(&loaded, WATCH).await?;
        tracing::info!(resource = %self.resolved, revision, bytes = loaded.replica.bytes(), "the cache has loaded");
        let mut state = self.state();
        state.loaded = Ok(loaded.clone());
        state.has_started = true;
        Ok((loaded, events, waiting))
    }

    fn withdraw(&self, fault: &Fault) {
        let mut state = self.state();
        state.has_started |= matches!(fault, Fault::OverBudget);
        state.loaded = Err(match fault {
            Fault::OverBudget => Pass::OverBudget,
            Fault::Unanswered(_) => Pass::Disconnected,
            _ => Pass::Loading,
        });
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
