//! Whether the cluster would allow a request that the cache could answer. Only the cluster ever refuses one.

mod questions;
mod ration;
mod token;

use std::time::Duration;

use http::HeaderValue;
use http::request::Parts;
use kubecodec::endpoint::FieldSelector;
use kubecodec_apiserver::{AnswerCache, Attributes, User};
pub use questions::{Failure, Subject};
use ration::Ration;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::cache::Pass;
use crate::faults::with_causes;
use crate::upstream::Upstream;

/// For a request's turn and its reviews together. It is less than an answer lasts, so a shared one is never too old.
const MAX_WAIT: Duration = Duration::from_secs(8);
const REVIEW_TIMEOUT: Duration = Duration::from_secs(4);
/// They fit in the connections that the proxy keeps open.
const AT_ONCE: usize = 24;
/// A token keeps its user, whereas a kubeconfig may be given another.
const TOKEN_NAME_LIFETIME: Duration = Duration::from_secs(600);

/// Asks the cluster about callers, and remembers its answers for ten seconds.
#[derive(Debug)]
pub struct Reviews {
    upstream: Upstream,
    lends_identity: bool,
    /// The caller's name if they may. Denials and failures are remembered too.
    answers: AnswerCache<Result<String, Pass>>,
    names: AnswerCache<String>,
    ration: Ration,
    turns: Semaphore,
}

impl Reviews {
    /// `upstream` is the one that requests are passed on to, never the one that fills the cache.
    pub fn new(upstream: Upstream, lends_identity: bool) -> Self {
        let names = match lends_identity {
            true => AnswerCache::default(),
            false => AnswerCache::default().with_lifetime(TOKEN_NAME_LIFETIME),
        };
        let turns = Semaphore::new(AT_ONCE);
        Self {
            upstream,
            lends_identity,
            answers: AnswerCache::default(),
            names,
            ration: Ration::new(),
            turns,
        }
    }

    /// What the cluster allows, with the caller's name, for a request as the caller sent it.
    pub async fn check(&self, head: &Parts) -> Result<Attributes, Pass> {
        let authorization = token::authorization(&head.headers, self.lends_identity)?;
        let authorization = authorization.as_ref();
        let attributes = Attributes::of_request(User::default(), head);
        if selects_two_names(&attributes) {
            return Err(Pass::Unsupported);
        }
        // Compact JSON has no line break, so no two questions are the same bytes.
        let question =
            [attributes.review_spec().to_string().as_bytes(), b"\n", bytes(authorization)].concat();
        let answer = self.answers.get(&question, self.review_in_turn(authorization, &attributes));
        let answer = timeout(MAX_WAIT, answer).await.map_err(|_| Pass::ReviewFailed)??;
        Ok(attributes.with_user(User::new(answer?)))
    }

    /// Notes that the cluster has served a request that was passed on as [`Pass::Unreviewed`], so that its caller
    /// is reviewed next time, however many others are refused.
    pub fn note_served(&self, head: &Parts) {
        if let Ok(authorization) = token::authorization(&head.headers, self.lends_identity) {
            self.ration.welcome(authorization.as_ref());
        }
    }

    /// An error if the cluster was not asked, which leaves nothing to remember.
    async fn review_in_turn(
        &self,
        authorization: Option<&HeaderValue>,
        attributes: &Attributes,
    ) -> Result<Result<String, Pass>, Pass> {
        let _turn = self.turns.acquire().await;
        if !self.ration.covers(authorization) {
            return Err(Pass::Unreviewed);
        }
        let outcome = timeout(REVIEW_TIMEOUT, self.review(authorization, attributes)).await;
        let answer = match outcome.unwrap_or_else(|late| Err(Failure::Unanswered(late.into()))) {
            Ok(Some(name)) => Ok(name),
            Ok(None) | Err(Failure::Refused(_)) => Err(Pass::Denied),
            Err(Failure::Unanswered(error)) => {
                tracing::warn!(error = with_causes(&*error), "cannot review a caller");
                Err(Pass::ReviewFailed)
            }
        };
        match answer {
            Ok(_) => self.ration.welcome(authorization),
            Err(_) => self.ration.charge(authorization),
        }
        Ok(answer)
    }

    /// The caller's name, if they may.
    async fn review(
        &self,
        authorization: Option<&HeaderValue>,
        attributes: &Attributes,
    ) -> Result<Option<String>, Failure> {
        let subject = Subject { upstream: &self.upstream, authorization };
        if !subject.may(attributes).await? {
            return Ok(None);
        }
        self.names.get(bytes(authorization), subject.name()).await.map(Some)
    }
}

fn bytes(authorization: Option<&HeaderValue>) -> &[u8] {
    authorization.map_or(&[], HeaderValue::as_bytes)
}

/// Which of them kube-apiserver authorizes depends on how they are spelled.
fn selects_two_names(attributes: &Attributes) -> bool {
    let selector: FieldSelector = attributes.field_selector().parse().unwrap_or_default();
    selector.terms().iter().filter(|term| term.is_equal() && term.field() == "metadata.name").count() > 1
}
