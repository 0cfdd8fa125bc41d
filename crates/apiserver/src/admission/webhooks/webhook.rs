//! One webhook of a configuration, and one call of it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use kubecodec::Status;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::Caller;
use super::review::{Response, Review, VERSIONS};
use crate::admission::{Conditions, Criteria, Matched, Request};
use crate::items;
use crate::webhook::CallError;

const DEFAULT_SECONDS: u64 = 10;
const MOST_SECONDS: u64 = 30;
/// A write that waits for a webhook holds nothing that other writes need, so this is what bounds their memory.
const BYTES_IN_FLIGHT: usize = 32 << 20;
const LEAST_BYTES_PER_CALL: usize = 16 << 10;

pub(super) struct Configuration {
    pub webhooks: Vec<Arc<Webhook>>,
}

pub(super) struct Webhook {
    pub configuration: String,
    pub name: String,
    pub criteria: Criteria,
    pub wants_reinvocation: bool,
    conditions: Conditions,
    client_config: Value,
    timeout: Duration,
    fails_open: bool,
    takes_dry_runs: bool,
    /// `None` if it takes none that is known here.
    review_version: Option<&'static str>,
    room: Semaphore,
    was_named_unreachable: AtomicBool,
}

impl Configuration {
    pub(super) fn new(stated: &Value) -> Self {
        let name = stated["metadata"]["name"].as_str().unwrap_or_default();
        Self {
            webhooks: items(&stated["webhooks"]).iter().map(|one| Webhook::new(name, one).into()).collect(),
        }
    }
}

impl Webhook {
    fn new(configuration: &str, stated: &Value) -> Self {
        let seconds = stated["timeoutSeconds"].as_u64().unwrap_or(DEFAULT_SECONDS);
        let known = |version: &Value| VERSIONS.into_iter().find(|&known| version == known);
        Self {
            configuration: configuration.to_owned(),
            name: stated["name"].as_str().unwrap_or_default().to_owned(),
            criteria: Criteria::of_webhook(stated),
            wants_reinvocation: stated["reinvocationPolicy"] == "IfNeeded",
            conditions: Conditions::of(stated),
            client_config: stated["clientConfig"].clone(),
            timeout: Duration::from_secs(seconds.clamp(1, MOST_SECONDS)),
            fails_open: stated["failurePolicy"] == "Ignore",
            takes_dry_runs: matches!(stated["sideEffects"].as_str(), Some("None" | "NoneOnDryRun")),
            review_version: items(&stated["admissionReviewVersions"]).iter().find_map(known),
            room: Semaphore::new(BYTES_IN_FLIGHT),
            was_named_unreachable: AtomicBool::new(false),
        }
    }

    pub(super) async fn matches(&self, request: &Request) -> Result<Option<Matched>, Status> {
        let Some(matched) = self.criteria.matches(request).await? else { return Ok(None) };
        match self.conditions.hold(request, &matched).await {
            Ok(holds) => Ok(holds.then_some(matched)),
            Err(cause) if self.fails_open => {
                tracing::warn!(
                    webhook = self.name,
                    cause,
                    "a webhook is skipped, since its matchConditions fail"
                );
                Ok(None)
            }
            Err(cause) => Err(request.endpoint().resource().forbidden(&request.name, cause)),
        }
    }

    /// The answer if it allows the write, or `None` if the call has failed and that is to be ignored.
    pub(super) async fn ask(
        &self,
        caller: &Caller,
        request: &Request,
        matched: &Matched,
        is_mutating: bool,
    ) -> Result<Option<Response>, Status> {
        let name = &self.name;
        if request.context.is_dry_run && !self.takes_dry_runs {
            return Err(Status::bad_request(format!("admission webhook {name:?} does not support dry run")));
        }
        let version = match (self.review_version, request.unknown) {
            (Some(version), None) => version,
            (None, _) => {
                return self.fail(caller, "", CallError::failed("it takes no known AdmissionReview version"));
            }
            (_, Some(why)) => return self.fail(caller, "", CallError::failed(why)),
        };
        let review = Review::new(version);
        let body = review.body(request, matched, &request.in_version(matched).await?)?;

        let bytes = body.len().clamp(LEAST_BYTES_PER_CALL, BYTES_IN_FLIGHT);
        let Ok(_room) = self.room.try_acquire_many(bytes as u32) else {
            let why = format!("too many writes are waiting for the admission webhook {name:?}");
            return Err(Status::too_many_requests(why, Duration::from_secs(1)));
        };
        request.context.first_call.announce();
        request.context.notes.first_call().announce();
        let answer = match caller.client.call(&self.client_config, body, self.timeout).await {
            Ok(answer) => answer,
            Err(error) => return self.fail(caller, "failed to call webhook: ", error),
        };
        let response = match review.response(answer, is_mutating) {
            Ok(response) => response,
            Err(why) => {
                return self.fail(caller, "received invalid webhook response: ", CallError::failed(why));
            }
        };

        for (key, value) in response.audit_annotations.iter().flatten() {
            request.annotate(format!("{name}/{key}"), value.clone());
        }
        response.warnings.iter().flatten().for_each(|warning| request.warn(warning));
        if response.allowed == Some(true) { Ok(Some(response)) } else { Err(response.denial(name)) }
    }

    fn fail(&self, caller: &Caller, stage: &str, error: CallError) -> Result<Option<Response>, Status> {
        let Self { name, configuration, .. } = self;
        let failure = format!("failed calling webhook {name:?}: {stage}{error}");
        let is_ignored = self.fails_open && !(error.is_not_loopback() && caller.must_reach_all);
        // A dump's webhook stays out of reach, so once is enough.
        if !error.is_not_loopback() || !self.was_named_unreachable.swap(true, Relaxed) {
            tracing::warn!(configuration, is_ignored, "{failure}");
        }
        if is_ignored { Ok(None) } else { Err(Status::internal(failure)) }
    }
}
