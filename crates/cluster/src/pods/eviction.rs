//! A delete of a pod that its disruption budget may refuse.

use std::time::Duration;

use http::{Response, StatusCode};
use kubecodec::object::Reason;
use kubecodec::{Body, Cause, DeleteOptions, LabelSelector, Status, WriteOptions};
use kubecodec_apiserver::Call;
use serde_json::{Value, json};

use super::action;
use crate::json::{entries, is_deleted, items, name, now, number, text};
use crate::lookup::{BUDGETS, Lookup, PODS};
use crate::{body, conditions};

const ATTEMPTS: usize = 20;
/// Evictions that the budget's controller has yet to confirm.
const MOST_DISRUPTED_PODS: usize = 2000;
const PROCESSING_TIME: Duration = Duration::from_secs(10);

pub(super) async fn evict(call: Call, lookup: Lookup) -> Result<Response<Body>, Status> {
    let (mut sent, warnings) = match body::read_as(&call, ["policy", "v1", "Eviction"]).await {
        Ok(read) => read,
        // Older clients still send this version, which has the same fields.
        Err(refusal) => body::read_as(&call, ["policy", "v1beta1", "Eviction"]).await.or(Err(refusal))?,
    };
    action::check_is_for_pod(&call, &sent)?;
    let mut options = sent["deleteOptions"].take();
    // The faults of the other options are those of the delete, so kube-apiserver gives them no prefix.
    if options[DeleteOptions::IGNORE_READ_ERRORS] == true {
        let field = format!("deleteOptions.{}", DeleteOptions::IGNORE_READ_ERRORS);
        let cause = Cause::invalid_value(field, &true.into(), "an eviction cannot have it");
        return Err(Status::invalid("policy", "Eviction", name(&sent), [cause]));
    }
    if WriteOptions::from_request(call.head())?.is_dry_run() && items(&options["dryRun"]).is_empty() {
        options["dryRun"] = json!(["All"]);
    }
    let eviction = Eviction {
        lookup,
        namespace: call.request().namespace(),
        name: name(&sent),
        is_dry_run: DeleteOptions::from_serde(&options)?.is_dry_run(),
        options,
    };
    for _ in 0..ATTEMPTS {
        if eviction.attempt().await? {
            return Ok(action::done(&call, &warnings));
        }
    }
    Err(Status::too_many_requests("the pod changes again and again while it is evicted", PROCESSING_TIME))
}

struct Eviction<'a> {
    lookup: Lookup,
    namespace: Option<&'a str>,
    name: &'a str,
    /// A `metav1.DeleteOptions`.
    options: Value,
    is_dry_run: bool,
}

impl Eviction<'_> {
    /// Tells whether it is done, or the pod has changed meanwhile.
    async fn attempt(&self) -> Result<bool, Status> {
        let pod = self.lookup.get(PODS, self.namespace, self.name).await?;
        let pod = pod.ok_or_else(|| Status::not_found("", "pods", self.name))?;
        action::check_preconditions(&pod, &self.options["preconditions"])?;

        let phase = text(&pod["status"]["phase"]);
        let is_over = is_deleted(&pod) || matches!(phase, "Succeeded" | "Failed");
        // A pod that goes for free because it is not ready must still be so when it goes.
        let mut must_be_unchanged = phase == "Pending" && !is_over;
        if !is_over
            && phase != "Pending"
            && let Some(budget) = self.budget_of(&pod).await?
        {
            must_be_unchanged = goes_for_free(&pod, &budget);
            if !must_be_unchanged {
                self.spend(budget).await?;
            }
        }
        let mut required = json!({"uid": pod["metadata"]["uid"]});
        if must_be_unchanged || !self.options["preconditions"]["resourceVersion"].is_null() {
            required["resourceVersion"] = pod["metadata"]["resourceVersion"].clone();
        }
        match self.delete(required).await {
            Err(status) if status.reason() == Reason::Conflict => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    async fn budget_of(&self, pod: &Value) -> Result<Option<Value>, Status> {
        let selects = |budget: &Value| {
            let selector = LabelSelector::from_serde(&budget["spec"]["selector"]);
            selector.is_ok_and(|selector| selector.matches(|key| pod["metadata"]["labels"][key].as_str()))
        };
        let mut budgets = self.lookup.list(BUDGETS, self.namespace).await?;
        budgets.retain(selects);
        if budgets.len() > 1 {
            let why = "This pod has more than one PodDisruptionBudget, and an eviction can heed only one.";
            return Err(Status::new(StatusCode::INTERNAL_SERVER_ERROR, Reason::Unknown, why));
        }
        Ok(budgets.pop())
    }

    async fn spend(&self, mut budget: Value) -> Result<(), Status> {
        if self.is_dry_run {
            return take_disruption(&mut budget, self.name);
        }
        let pod = self.name.to_owned();
        let take = move |budget: &mut Value| take_disruption(budget, &pod);
        self.lookup
            .objects(BUDGETS)?
            .without_admission()
            .update(self.namespace, name(&budget), Some("status"), take)
            .await
            .map(drop)
    }

    async fn delete(&self, mut required: Value) -> Result<(), Status> {
        // Admission has been asked about the eviction.
        let pods = self.lookup.objects(PODS)?.without_admission();
        let preconditions = required.clone();
        let marked = pods.amend(self.namespace, self.name, self.is_dry_run, move |pod| {
            action::check_preconditions(pod, &preconditions)?;
            let condition = json!({
                "type": "DisruptionTarget", "status": "True",
                "reason": "EvictionByEvictionAPI", "message": "Eviction API: evicting",
            });
            conditions::put(&mut pod["status"], condition);
            Ok(())
        });
        let marked = marked.await?;
        if let Some(version) = required.get_mut("resourceVersion") {
            *version = json!(marked.resource_version());
        }
        let mut options = self.options.clone();
        options["preconditions"] = required;
        pods.delete_with(self.namespace, self.name, DeleteOptions::from_serde(&options)?).await
    }
}

/// A pod that is not ready does not count as healthy, so its going takes nothing from the budget.
fn goes_for_free(pod: &Value, budget: &Value) -> bool {
    let is_ready = |condition: &Value| condition["type"] == "Ready" && condition["status"] == "True";
    let [current, desired] =
        ["currentHealthy", "desiredHealthy"].map(|count| number(&budget["status"][count]));
    !items(&pod["status"]["conditions"]).iter().any(is_ready)
        && (budget["spec"]["unhealthyPodEvictionPolicy"] == "AlwaysAllow"
            || (desired > 0 && current >= desired))
}

fn take_disruption(budget: &mut Value, pod: &str) -> Result<(), Status> {
    let (status, own) = (&budget["status"], name(budget));
    let forbidden = |why| Status::forbidden("policy", "poddisruptionbudget", own, why);
    let allowed = number(&status["disruptionsAllowed"]);
    if number(&status["observedGeneration"]) < number(&budget["metadata"]["generation"]) {
        return Err(
            violation(own, "is still being processed by the server.").with_retry_after(PROCESSING_TIME)
        );
    }
    if allowed < 0 {
        return Err(forbidden("its disruptionsAllowed is negative"));
    }
    if entries(&status["disruptedPods"]).count() > MOST_DISRUPTED_PODS {
        return Err(forbidden("its controller has too many evictions to confirm"));
    }
    if allowed == 0 {
        let [desired, current] = ["desiredHealthy", "currentHealthy"].map(|count| number(&status[count]));
        return Err(violation(own, &format!("needs {desired} healthy pods and has {current} currently")));
    }
    if allowed == 1 {
        let condition = json!({
            "type": "DisruptionAllowed", "status": "False", "reason": "InsufficientPods", "message": "",
            "observedGeneration": status["observedGeneration"],
        });
        conditions::put(&mut budget["status"], condition);
    }
    budget["status"]["disruptionsAllowed"] = (allowed - 1).into();
    budget["status"]["disruptedPods"][pod] = now();
    Ok(())
}

/// Programs match on the message and on the cause's reason.
fn violation(budget: &str, state: &str) -> Status {
    let message = "Cannot evict pod as it would violate the pod's disruption budget.";
    let cause = Cause::new("DisruptionBudget", "", format!("The disruption budget {budget} {state}"));
    Status::new(StatusCode::TOO_MANY_REQUESTS, Reason::TooManyRequests, message).with_causes([cause])
}
