//! Role-based access control over the cluster's own roles and bindings.

pub(crate) mod aggregation;
mod coverage;
pub(crate) mod defaults;
pub(super) mod escalation;
mod index;
mod rule;
mod seen;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::future::try_join_all;
use index::Index;
use kubecodec::Status;
pub(super) use rule::Rule;
use seen::{News, Seen};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

use crate::lookup::{Lookup, Path, tree};

const GROUP: &str = "rbac.authorization.k8s.io";
const CLUSTER_ROLES: Path = [GROUP, "v1", "clusterroles"];
const ROLES: Path = [GROUP, "v1", "roles"];
const KINDS: [Path; 4] =
    [CLUSTER_ROLES, ROLES, [GROUP, "v1", "clusterrolebindings"], [GROUP, "v1", "rolebindings"]];

pub(crate) struct Rbac {
    lookup: Lookup,
    /// If not, an aggregated role has the rules that someone else writes into it.
    aggregates: bool,
    /// How many times the index has begun to catch up.
    rounds: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    index: Index,
    /// For each of the `KINDS`.
    seen: [Seen; 4],
    /// The last that was completed.
    round: u64,
}

impl Rbac {
    pub(super) fn new(lookup: Lookup, aggregates: bool) -> Self {
        Self { lookup, aggregates, rounds: AtomicU64::new(0), state: Mutex::default() }
    }

    /// Has every role and binding that was stored before the call, by any replica.
    pub(super) async fn read(&self) -> Result<MappedMutexGuard<'_, Index>, Status> {
        let begun_before = self.rounds.load(SeqCst);
        let mut state = self.state.lock().await;
        // One round serves all callers who were waiting when it began.
        if state.round <= begun_before {
            let round = self.rounds.fetch_add(1, SeqCst) + 1;
            let mut reads = Vec::new();
            for (seen, path) in state.seen.iter().zip(KINDS) {
                reads.push(seen.news(self.lookup.objects(path)?));
            }
            let all_news = try_join_all(reads).await?;
            let State { index, seen, .. } = &mut *state;
            for ((seen, path), news) in seen.iter_mut().zip(KINDS).zip(all_news) {
                self.apply(index, path, &news).await?;
                seen.note(news);
            }
            state.round = round;
        }
        Ok(MutexGuard::map(state, |state| &mut state.index))
    }

    /// It may be cut short, and is then done again.
    async fn apply(&self, index: &mut Index, path: Path, news: &News) -> Result<(), Status> {
        let is_aggregated = self.aggregates && path == CLUSTER_ROLES;
        for (key, object) in &news.changes {
            tokio::task::consume_budget().await;
            let object = object.as_ref().map(tree).transpose()?;
            match path {
                CLUSTER_ROLES | ROLES => index.set_role(key, object.as_ref())?,
                _ => index.set_binding(key, object.as_ref()),
            }
            if is_aggregated {
                index.aggregation.set(&key[1], object.as_ref());
            }
        }
        if is_aggregated {
            index.aggregate();
        }
        Ok(())
    }
}
