//! Mutating webhooks, which are called one after another.

use std::collections::HashMap;
use std::sync::Arc;

use kubecodec::Status;
use serde_json::{Value, json};

use super::Selected;
use super::webhook::Webhook;
use crate::admission::{Matched, Request, Rounds};

const ANNOTATION: &str = "mutation.webhook.admission.k8s.io";

/// For each webhook that wants to be called again if need be, the count of changes when it had answered.
#[derive(Default)]
pub(crate) struct Invoked(HashMap<usize, usize>);

impl Selected {
    pub(in crate::admission) async fn mutate(
        &self,
        request: &mut Request,
        rounds: &mut Rounds,
    ) -> Result<(), Status> {
        for (index, webhook) in &self.mutating {
            let has_missed_a_change = rounds.webhooks.0.get(index).is_some_and(|&seen| seen < rounds.changes);
            if rounds.is_second && !has_missed_a_change {
                continue;
            }
            let Some(matched) = webhook.matches(request).await? else { continue };
            let place = format!("round_{}_index_{index}", u8::from(rounds.is_second));
            let outcome = match webhook.ask(&self.caller, request, &matched, true).await {
                Ok(Some(response)) => apply(webhook, request, &matched, &response.patch).await,
                Ok(None) => {
                    request.annotate(format!("failed-open.{ANNOTATION}/{place}"), webhook.name.clone());
                    Ok(false)
                }
                Err(refusal) => Err(refusal),
            };
            let has_mutated = matches!(outcome, Ok(true));
            let (configuration, name) = (json!(webhook.configuration), json!(webhook.name));
            let note =
                format!(r#"{{"configuration":{configuration},"webhook":{name},"mutated":{has_mutated}}}"#);
            request.annotate(format!("{ANNOTATION}/{place}"), note);
            rounds.changes += usize::from(outcome?);
            if webhook.wants_reinvocation {
                rounds.webhooks.0.insert(*index, rounds.changes);
            }
        }
        Ok(())
    }
}

/// Tells whether the patch has changed the object. As in kube-apiserver, no `failurePolicy` excuses a bad one.
async fn apply(
    webhook: &Webhook,
    request: &mut Request,
    matched: &Matched,
    patch: &[u8],
) -> Result<bool, Status> {
    let name = &webhook.name;
    let unusable =
        |why: &str| Status::internal(format_args!("the patch of admission webhook {name:?}: {why}"));
    if patch.is_empty() {
        return Ok(false);
    }
    let patch: Value = serde_json::from_slice(patch).map_err(|error| unusable(&error.to_string()))?;
    if patch.is_null() || patch == json!([]) {
        return Ok(false);
    }
    let object = request.in_version(matched).await?.object;
    if object.is_null() {
        return Err(Status::internal(format_args!(
            "admission webhook {name:?} attempted to modify the object, which is not supported for this operation"
        )));
    }
    let layout = matched.0.layout.clone();
    let work = move || layout.writer().json_patch_for_admission(Arc::unwrap_or_clone(object), &patch);
    let patched = tokio::task::spawn_blocking(work).await.map_err(Status::internal)?;
    request.replace_object(matched, patched.map_err(|status| unusable(status.message()))?).await
}
