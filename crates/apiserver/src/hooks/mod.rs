//! An author's rules for a stored kind, as they are kept.

mod admission;
mod claims;
mod proposal;
mod review;

use std::sync::Arc;
use std::time::Duration;

pub use admission::Admission;
use admission::Admit;
pub(crate) use claims::Claims;
use kubecodec::patch::Rules;
use kubecodec::{Object, Resource, Status};
pub(crate) use proposal::Mutate;
pub use proposal::Proposal;
pub use review::Review;
pub(crate) use review::{Reviewer, ServerLink, WriteContext};
use serde_json::Value;

type Convert = Arc<dyn Fn(Value, &str) -> Result<Value, Status> + Send + Sync>;
type ConvertBatch = Arc<
    dyn Fn(Vec<Value>, String) -> futures_util::future::BoxFuture<'static, Result<Vec<Value>, Status>>
        + Send
        + Sync,
>;
type Defaults = Arc<dyn Fn(&mut Value) + Send + Sync>;
type RulesOf = Arc<dyn Fn(&Resource) -> Arc<dyn Rules> + Send + Sync>;
type GracePeriod = Arc<dyn Fn(&Object, Option<Duration>) -> Duration + Send + Sync>;
type Holds = Arc<dyn Fn(&Object) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Hooks {
    pub convert: Option<Convert>,
    pub convert_batch: Option<ConvertBatch>,
    pub rules: Option<RulesOf>,
    /// Those of a typed kind run its author's hooks.
    pub rules_may_block: bool,
    pub defaults: Option<Defaults>,
    pub mutate: Vec<Mutate>,
    pub allocate: Vec<Mutate>,
    pub admit: Vec<Admit>,
    pub admit_delete: Vec<Admit>,
    pub review: Vec<Reviewer>,
    pub review_delete: Vec<Reviewer>,
    pub grace_period: Option<GracePeriod>,
    pub keep_while: Option<Holds>,
    pub creates_on_update: Option<bool>,
    pub returns_deleted: Option<bool>,
    pub prunes_stored: bool,
    pub has_no_cache: bool,
    /// Besides `status` and `scale`.
    pub kept_subresources: Vec<String>,
}

impl Hooks {
    /// Whether something keeps the object from being removed.
    pub(crate) fn holds(&self, object: &Object) -> bool {
        !object.finalizers().is_empty() || self.keeps(object)
    }

    pub(crate) fn has_say_in_deleting(&self, object: &Object) -> bool {
        !self.admit_delete.is_empty() || self.keeps(object)
    }

    fn keeps(&self, object: &Object) -> bool {
        self.keep_while.as_ref().is_some_and(|holds| holds(object))
    }
}
