//! Bounds the reviews that spare the cluster nothing, since the request is passed on after them.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http::HeaderValue;
use tokio::time::Instant;

/// Each fruitless review is paid off in this time, so five a second can go on for ever.
const COST: Duration = Duration::from_millis(200);
/// That of a hundred at once.
const MAX_DEBT: Duration = Duration::from_secs(20);
const MAX_CALLERS: usize = 100_000;

/// Decides only whether the cluster is asked, never what a caller may do.
#[derive(Debug)]
pub(super) struct Ration {
    state: Mutex<State>,
    hasher: RandomState,
}

#[derive(Debug)]
struct State {
    paid_off: Instant,
    /// Those whom the cluster allowed when it was last heard. A storm of others does not cost them the cache.
    welcome: HashSet<u64>,
}

impl Ration {
    pub(super) fn new() -> Self {
        let state = State { paid_off: Instant::now(), welcome: HashSet::new() };
        Self { state: Mutex::new(state), hasher: RandomState::new() }
    }

    pub(super) fn covers(&self, caller: Option<&HeaderValue>) -> bool {
        let caller = self.hasher.hash_one(caller);
        let state = self.state();
        state.welcome.contains(&caller) || state.paid_off < Instant::now() + MAX_DEBT
    }

    pub(super) fn welcome(&self, caller: Option<&HeaderValue>) {
        let caller = self.hasher.hash_one(caller);
        let mut state = self.state();
        // Most are tokens that have expired. The others come back with their next request.
        if state.welcome.len() >= MAX_CALLERS {
            state.welcome.clear();
        }
        state.welcome.insert(caller);
    }

    /// For a review that allowed nothing.
    pub(super) fn charge(&self, caller: Option<&HeaderValue>) {
        let caller = self.hasher.hash_one(caller);
        let mut state = self.state();
        let was_welcome = state.welcome.remove(&caller);
        if !was_welcome {
            state.paid_off = Instant::now().max(state.paid_off) + COST;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of a thousand unknown callers are reviewed.
    fn storm(ration: &Ration) -> usize {
        let mut reviewed = 0;
        for caller in (0..1000).map(HeaderValue::from) {
            if ration.covers(Some(&caller)) {
                ration.charge(Some(&caller));
                reviewed += 1;
            }
        }
        reviewed
    }

    #[tokio::test(start_paused = true)]
    async fn a_storm_gets_few_reviews_and_leaves_known_callers_theirs() {
        let ration = Ration::new();
        let known = HeaderValue::from_static("known");
        ration.welcome(Some(&known));
        assert_eq!(storm(&ration), 100);
        assert!(ration.covers(Some(&known)));
        ration.charge(Some(&known));
        assert!(!ration.covers(Some(&known)));
        tokio::time::advance(Duration::from_secs(2)).await;
        assert_eq!(storm(&ration), 10);
        tokio::time::advance(Duration::from_secs(3600)).await;
        assert_eq!(storm(&ration), 100);
    }
}
