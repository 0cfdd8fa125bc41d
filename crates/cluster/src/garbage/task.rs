//! The work on one record.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use kubecodec::Status;
use kubecodec::object::Reason;
use tokio::time::Instant;

use super::graph::Name;
use super::record::Record;
use super::rules::{Duty, Outcome, Rules};

/// By then a write that was recorded has arrived, and every replica serves the kind of a new CRD.
const PATIENCE: Duration = Duration::from_secs(120);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// After this many dependents, other tasks have their turn.
const VISITS_PER_TURN: usize = 256;
const CONCURRENT_VISITS: usize = 8;

pub(super) struct Task {
    pub record: Record,
    /// That of the record.
    pub revision: u64,
    /// Whether the graph has come as far as the record's write, or that will never be made.
    pub is_decided: bool,
    patient_until: Instant,
    retry_delay: Duration,
    /// Whether its last turn came as far as the dependents.
    has_visited: bool,
    /// The duty that the three sets of dependents are about.
    duty: Option<Duty>,
    unvisited: BTreeSet<Name>,
    blocking: HashSet<Name>,
    /// Those that have failed, or need a kind that is not served.
    postponed: HashSet<Name>,
}

/// When a task needs its next turn, besides after a change that concerns it.
pub(super) enum Next {
    Finished,
    At(Instant),
    OnChange,
}

impl Task {
    pub(super) fn new(record: Record, revision: u64, is_decided: bool) -> Self {
        Self {
            record,
            revision,
            is_decided,
            patient_until: Instant::now() + PATIENCE,
            retry_delay: FIRST_RETRY,
            has_visited: false,
            duty: None,
            unvisited: BTreeSet::new(),
            blocking: HashSet::new(),
            postponed: HashSet::new(),
        }
    }

    pub(super) fn revisit(&mut self, key: &str) {
        self.unvisited.insert(key.into());
    }

    pub(super) fn has_more_to_visit(&self) -> bool {
        self.has_visited && !self.unvisited.is_empty()
    }

    pub(super) fn resume_postponed(&mut self) {
        self.unvisited.extend(self.postponed.drain());
    }

    pub(super) async fn take_turn(&mut self, rules: &Rules<'_>) -> Next {
        self.has_visited = false;
        if !self.is_decided && Instant::now() < self.patient_until {
            return Next::At(self.patient_until);
        }
        self.work(rules).await.unwrap_or_else(|failure| self.retry_after(&failure))
    }

    pub(super) fn retry_after(&mut self, failure: &Status) -> Next {
        // The first failures are mostly races with other writers.
        let is_race = matches!(failure.reason(), Reason::Conflict | Reason::NotFound);
        if !is_race || self.retry_delay == LONGEST_RETRY {
            tracing::warn!(key = self.record.key, %failure, "collecting garbage has failed, and is tried again");
        }
        let next = Next::At(Instant::now() + self.retry_delay);
        self.retry_delay = LONGEST_RETRY.min(self.retry_delay * 2);
        next
    }

    async fn work(&mut self, rules: &Rules<'_>) -> Result<Next, Status> {
        let duty = rules.duty(&self.record).await?;
        if self.duty.replace(duty) != Some(duty) {
            self.blocking.clear();
            self.postponed.clear();
            self.unvisited = match duty {
                Duty::None => BTreeSet::new(),
                Duty::Propagate(_) => rules.graph.dependents(&self.record.uid).cloned().collect(),
                Duty::CheckNewOwners => BTreeSet::from([Name::from(&*self.record.key)]),
            };
        }
        let next = self.visit_some(rules, duty).await;
        self.has_visited = true;
        if !(self.unvisited.is_empty() && self.blocking.is_empty() && self.postponed.is_empty()) {
            return Ok(next);
        }
        Ok(match rules.finish(&self.record, duty).await? {
            Outcome::Done => Next::Finished,
            _ => Next::OnChange,
        })
    }

    async fn visit_some(&mut self, rules: &Rules<'_>, duty: Duty) -> Next {
        let keys = Vec::from_iter(std::iter::from_fn(|| self.unvisited.pop_first()).take(VISITS_PER_TURN));
        let record = &self.record;
        let visit = |key: Name| async move { (rules.visit(record, duty, &key).await, key) };
        let outcomes: Vec<_> =
            stream::iter(keys).map(visit).buffer_unordered(CONCURRENT_VISITS).collect().await;

        let has_progressed = !outcomes.is_empty();
        let mut next = Next::OnChange;
        let mut last_failure = None;
        for (outcome, key) in outcomes {
            self.blocking.remove(&key);
            self.postponed.remove(&key);
            match outcome {
                Ok(Outcome::Blocks) => _ = self.blocking.insert(key),
                Ok(Outcome::OwnerNotServed) => _ = self.postponed.insert(key),
                Ok(Outcome::NotServed) if Instant::now() < self.patient_until => {
                    self.postponed.insert(key);
                    next = Next::At(self.patient_until);
                }
                Ok(Outcome::Done | Outcome::NotServed) => {}
                Err(failure) => {
                    self.postponed.insert(key);
                    last_failure = Some(failure);
                }
            }
        }
        if self.postponed.is_empty() && has_progressed {
            self.retry_delay = FIRST_RETRY;
        }
        last_failure.map_or(next, |failure| self.retry_after(&failure))
    }
}
