//! Answers lists and watches from a copy of the cluster's objects.

mod answer;
mod barrier;
mod client;
mod fault;
mod filler;
mod follower;
mod kind;
mod pass;
mod request;
mod resolved;
mod settings;

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

pub use filler::Filler;
use follower::Follower;
use http::request::Parts;
use http::{Method, Response};
use kubecodec::{Body, Codec, ResourcePath, Verb};
use kubecodec_apiserver::replica::Budget;
pub use pass::Pass;
pub use resolved::Resolved;
pub use settings::Cache;
use tokio::task::JoinSet;

use crate::cache_metrics::CacheMetrics;
use crate::error::Error;
use crate::negotiate::Negotiator;
use crate::review::Reviews;

/// The cached resources of a running proxy.
pub struct Caches {
    filler: Filler,
    budget: Budget,
    metrics: CacheMetrics,
    pub reviews: Reviews,
    /// Set once the names have been resolved.
    followers: OnceLock<Vec<Arc<Follower>>>,
}

impl Caches {
    pub fn new(settings: &Cache, filler: Filler, reviews: Reviews, metrics: CacheMetrics) -> Self {
        let budget = settings.memory_budget.map_or_else(Budget::default, Budget::new);
        Self { filler, budget, metrics, reviews, followers: OnceLock::new() }
    }

    /// Keeps the cache filled until the future is dropped.
    pub async fn fill(&self, codec: &Codec) -> Result<Infallible, Error> {
        let follower = |resolved| {
            let metrics = self.metrics.of(&resolved);
            Arc::new(Follower::new(resolved, self.filler.upstream.clone(), codec, &self.budget, metrics))
        };
        let resources = self.filler.resources().await?;
        let followers = self.followers.get_or_init(|| resources.iter().cloned().map(follower).collect());
        let mut tasks = JoinSet::from_iter(followers.iter().cloned().map(Follower::run));
        match tasks.join_next().await {
            Some(Err(panic)) => Err(Error(anyhow::Error::new(panic).context("the cache has failed"))),
            None => std::future::pending().await,
        }
    }

    /// Whether each resource has loaded once, or has turned out not to fit.
    pub fn is_ready(&self) -> bool {
        self.followers.get().is_some_and(|followers| followers.iter().all(|follower| follower.has_started()))
    }

    pub fn update_gauges(&self) {
        self.followers.get().into_iter().flatten().for_each(|follower| follower.update_gauges());
    }

    /// `None` unless the request is a list or a watch of a cached resource.
    pub async fn answer(
        &self,
        head: &Parts,
        negotiator: &Negotiator,
    ) -> Option<Result<Response<Body>, Pass>> {
        let follower = self.follower_for(head)?;
        let outcome = answer::answer(head, follower, negotiator, &self.reviews).await;
        Some(outcome.inspect_err(|&reason| follower.metrics.passed(reason)))
    }

    fn follower_for(&self, head: &Parts) -> Option<&Arc<Follower>> {
        let path = ResourcePath::parse(head.uri.path())?;
        let is_read = matches!(path.verb(&head.method, head.uri.query()), Some(Verb::List | Verb::Watch));
        if !is_read || head.method != Method::GET || path.subresource().is_some() {
            return None;
        }
        self.followers.get()?.iter().find(|follower| {
            let Resolved { group, version, plural, .. } = &follower.resolved;
            [path.group(), path.version(), path.resource()] == [group, version, plural]
        })
    }
}
