//! Keeps a loaded replica in step with the cluster: its watch, its probes, and the checks after a break.

use std::convert::Infallible;
use std::time::Duration;

use kubecodec::Object;
use kubecodec::object::{EventType, Layout};
use tokio::task::coop::consume_budget;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use super::{FIRST_PAUSE, Follower, LONGEST_PAUSE_UNANSWERED, Loaded};
use crate::cache::barrier::Waiting;
use crate::cache::client::Events;
use crate::cache::fault::Fault;
use crate::cache::kind::{Edition, Facts};

/// Less than the minute after which load balancers drop a quiet connection.
pub(super) const WATCH: Duration = Duration::from_secs(45);
/// kube-apiserver sends a bookmark two seconds before a watch's end, and none at all in a shorter one.
const WATCH_FOR_BOOKMARK: Duration = Duration::from_secs(3);
/// So soon after a change, the next is likely to come before any bookmark could.
const BUSY: Duration = Duration::from_millis(250);
const BOOKMARK_INTERVAL: Duration = Duration::from_secs(30);
const DEFINITION_INTERVAL: Duration = Duration::from_secs(5);
/// The right to read it may come later, and each refusal is a line in the audit log.
const DENIED_DEFINITION_INTERVAL: Duration = Duration::from_secs(300);
/// After this much silence a probe asks whether the cluster is there, and after twice as much it counts as lost.
pub(super) const QUIET: Duration = Duration::from_secs(4);
/// Bounds what any number of requests costs the cluster.
const PROBE_INTERVAL: Duration = Duration::from_millis(20);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
/// For so long, watchers stay while the cluster does not answer.
const PATIENCE: Duration = Duration::from_secs(60);
/// A kube-apiserver that has just started refuses everybody until it has read its roles.
const REFUSALS_AT_START: Duration = Duration::from_secs(5);

impl Follower {
    /// Returns when it cannot go on.
    pub(super) async fn follow(&self, loaded: &Loaded, events: Events, waiting: Waiting) -> Fault {
        let bookmarks = async {
            loop {
                sleep(BOOKMARK_INTERVAL).await;
                loaded.replica.send_bookmark().await;
            }
        };
        tokio::select! {
            Err(fault) = self.keep_watching(loaded, events) => fault,
            Err(fault) = self.keep_probing(loaded, waiting) => fault,
            Err(fault) = self.keep_checking_definition(&loaded.kind.facts) => fault,
            never = loaded.barrier.keep_trying() => match never {},
            never = bookmarks => never,
        }
    }

    async fn keep_watching(&self, loaded: &Loaded, mut events: Events) -> Result<Infallible, Fault> {
        loop {
            let Err(fault) = self.read_watches(loaded, events).await;
            let Fault::Unanswered(_) = fault else { return Err(fault) };
            self.state().is_watching = false;
            tracing::info!(resource = %self.resolved, error = %fault, "the cache's watch broke off");
            events = timeout(PATIENCE, self.resume_patiently(loaded)).await.map_err(|_| fault)??;
        }
    }

    /// Reads one watch after another, for as long as none breaks off.
    async fn read_watches(&self, loaded: &Loaded, mut events: Events) -> Result<Infallible, Fault> {
        let (mut is_bookmark_due, mut busy_until) = (false, Instant::now());
        loop {
            let next = tokio::select! {
                event = events.next() => event?,
                () = loaded.barrier.wants_bookmark.notified(), if !is_bookmark_due => {
                    if Instant::now() >= busy_until {
                        events = self.watch(loaded, WATCH_FOR_BOOKMARK).await?;
                        is_bookmark_due = true;
                    }
                    continue;
                }
            };
            let Some(event) = next else {
                events = self.watch(loaded, WATCH).await?;
                is_bookmark_due = false;
                continue;
            };
            if event.event_type() == EventType::Bookmark {
                is_bookmark_due = false;
            } else {
                loaded.kind.check_is_whole(event.object())?;
                busy_until = Instant::now() + BUSY;
            }
            loaded.replica.apply(&event).await?;
            self.state().last_heard = Instant::now();
            consume_budget().await;
        }
    }

    pub(super) async fn watch(&self, loaded: &Loaded, duration: Duration) -> Result<Events, Fault> {
        let Loaded { kind, replica, .. } = loaded;
        let query = format!("resourceVersion={}", replica.resume_revision().unwrap_or(0));
        let events = self.client.watch(kind.resource.codec(), kind.format, &query, duration).await?;
        let mut state = self.state();
        state.is_watching = true;
        state.last_heard = Instant::now();
        Ok(events)
    }

    async fn resume_patiently(&self, loaded: &Loaded) -> Result<Events, Fault> {
        let (mut pause, mut first_refusal) = (FIRST_PAUSE, None);
        loop {
            sleep(pause).await;
            match self.resume(loaded).await {
                Err(Fault::Unanswered(_)) => pause = LONGEST_PAUSE_UNANSWERED.min(pause * 2),
                Err(Fault::Refused(_))
                    if first_refusal.get_or_insert_with(Instant::now).elapsed() < REFUSALS_AT_START => {}
                outcome => return outcome,
            }
        }
    }

    /// The cluster may have been restored from a backup, and then gives its revisions out again. If it had the same
    /// objects at the replica's revision, its later changes follow on from the replica.
    async fn resume(&self, loaded: &Loaded) -> Result<Events, Fault> {
        let Loaded { kind, replica, barrier } = loaded;
        let codec = kind.resource.codec();
        barrier.probe(&self.client, codec, false).await?;
        if Facts::read(&self.client, &self.resolved, &self.codec).await? != kind.facts {
            return Err(redefined());
        }
        let differs = || Fault::OutOfStep("the cluster no longer has the objects that it had".into());
        let snapshot = replica.snapshot().ok_or_else(differs)?;
        let mut count = 0;
        let compare = |listed: &Object| {
            count += 1;
            let held = snapshot.counterpart(listed).ok_or_else(differs)?;
            if codec.to_json(held).ok() == codec.to_json(listed).ok() { Ok(()) } else { Err(differs()) }
        };
        self.client.list_all(codec, kind.format, Some(snapshot.revision()), compare).await?;
        if count != snapshot.count() {
            return Err(differs());
        }
        self.watch(loaded, WATCH).await
    }

    /// One probe serves all the requests that came before it was sent.
    async fn keep_probing(&self, loaded: &Loaded, mut waiting: Waiting) -> Result<Infallible, Fault> {
        let mut last_probe = Instant::now();
        loop {
            let quiet_at = || self.state().last_heard.max(last_probe) + QUIET;
            let mut requests = Vec::new();
            _ = timeout_at(quiet_at(), waiting.recv_many(&mut requests, usize::MAX)).await;
            if requests.is_empty() && Instant::now() < quiet_at() {
                continue;
            }
            last_probe = Instant::now();
            let probe =
                loaded.barrier.probe(&self.client, loaded.kind.resource.codec(), !requests.is_empty());
            match timeout(PROBE_TIMEOUT, probe).await {
                Ok(Ok(probe)) => {
                    requests.into_iter().for_each(|request| _ = request.send(probe.clone()));
                    let mut state = self.state();
                    if state.is_watching {
                        state.last_heard = Instant::now();
                    }
                }
                Ok(Err(Fault::Unanswered(_))) | Err(_) => {}
                Ok(Err(fault)) => return Err(fault),
            }
            sleep_until(last_probe + PROBE_INTERVAL).await;
        }
    }

    async fn keep_checking_definition(&self, facts: &Facts) -> Result<Infallible, Fault> {
        if facts.layout != Layout::Custom {
            return std::future::pending().await;
        }
        loop {
            sleep(if facts.definition.is_some() { DEFINITION_INTERVAL } else { DENIED_DEFINITION_INTERVAL })
                .await;
            if Edition::read(&self.client, &self.resolved).await.is_ok_and(|now| now != facts.definition) {
                return Err(redefined());
            }
        }
    }
}

fn redefined() -> Fault {
    Fault::OutOfStep("the resource's definition or the cluster's settings have changed".into())
}
