//! The status of a Job, which is strict because other controllers than Kubernetes' may write it.

use std::collections::HashSet;

use serde_json::Value;

use super::indexes::checked_ranges;
use crate::form::*;

const STATUS: &[Rule] = &[
    field("active").min(0),
    field("succeeded").min(0),
    field("failed").min(0),
    pointer("ready").min(0),
    pointer("terminating").min(0),
    pointer("uncountedTerminatedPods").check(pods_are_named_once),
    check(counts_agree),
    check(conditions_agree),
    check(times_agree),
    check(indexes_agree),
    check(finished_job_has_no_pods),
];

/// A change of the spec may leave the status behind, until the controller has caught up.
pub(super) fn is_consistent(status: At<'_>) {
    if status.subresource() == "status" {
        status.apply(STATUS);
    }
}

fn has_condition(status: At<'_>, name: &str, state: &str) -> bool {
    status
        .get("conditions")
        .items()
        .any(|found| found.value["type"] == name && found.value["status"] == state)
}

fn is(status: At<'_>, condition: &str) -> bool {
    has_condition(status, condition, "True")
}

fn is_finished(status: At<'_>) -> bool {
    is(status, "Complete") || is(status, "Failed")
}

fn pods_are_named_once(pods: At<'_>) {
    let mut seen = HashSet::new();
    for uid in pods.get("succeeded").items().chain(pods.get("failed").items()) {
        if uid.is_zero() {
            uid.invalid("must not be empty");
        } else if !seen.insert(uid.text()) {
            uid.duplicate();
        }
    }
}

fn counts_agree(status: At<'_>) {
    let spec = status.root().get("spec").value;
    let can_scale_down = spec["completionMode"] == "Indexed" && spec["completions"] == spec["parallelism"];
    let counters: &[&str] = if can_scale_down { &["failed"] } else { &["failed", "succeeded"] };
    for count in counters.iter().map(|name| status.get(name)) {
        if count.number() < count.before().number() {
            count.invalid("must not decrease");
        }
    }
    let ready = status.get("ready");
    if ready.exists() && ready.number() > status.get("active").number() {
        ready.invalid("must be at most status.active");
    }
}

fn conditions_agree(status: At<'_>) {
    // With no value in it, an old fault is still the same one after another condition has changed.
    let conditions = status.get("conditions").with(&Value::Null);
    for success in ["Complete", "SuccessCriteriaMet"].into_iter().filter(|name| is(status, name)) {
        for failure in ["Failed", "FailureTarget"].into_iter().filter(|name| is(status, name)) {
            conditions.invalid(format_args!("{success} and {failure} must not both be True"));
        }
    }
    for (last, first) in [("Complete", "SuccessCriteriaMet"), ("Failed", "FailureTarget")] {
        if is(status, last) && !is(status, first) {
            conditions.invalid(format_args!("{last} needs {first} to be True"));
        }
        for name in [last, first].into_iter().filter(|name| is(status.before(), name) && !is(status, name)) {
            conditions.invalid(format_args!("{name} must stay True"));
        }
    }
}

fn times_agree(status: At<'_>) {
    let (start, completion) = (status.get("startTime"), status.get("completionTime"));
    match (is(status, "Complete"), completion.exists()) {
        (true, false) => completion.required("the Job is Complete"),
        (false, true) => completion.invalid("needs the condition Complete"),
        _ => {}
    }
    if completion.exists() && completion.before().exists() {
        completion.immutable();
    }
    // Stored times are in UTC, so their text has their order.
    if completion.exists() && completion.text() < start.text() {
        completion.invalid("must not be before startTime");
    }

    let spec = status.root().get("spec");
    let is_suspended = spec.get("suspend").is_true();
    let never_starts = is_suspended && spec.value["completions"] == 0;
    if is_finished(status) && !start.exists() && !never_starts {
        start.required("the Job has finished");
    }
    let is_resuming = is(status.before(), "Suspended") && has_condition(status, "Suspended", "False");
    if start.before().exists() && start.is_changed() && !is_suspended && !is_resuming {
        start.required("can change only while the Job is suspended");
    }
}

fn indexes_agree(status: At<'_>) {
    let spec = status.root().get("spec");
    let (completed, failed) = (status.get("completedIndexes"), status.get("failedIndexes"));
    if !completed.is_zero() && spec.value["completionMode"] != "Indexed" {
        completed.invalid("needs the completionMode Indexed");
    }
    if failed.exists() && !spec.get("backoffLimitPerIndex").exists() {
        failed.invalid("needs backoffLimitPerIndex");
    }
    let Some(completions) = spec.value["completions"].as_i64() else { return };
    let mut ranges = checked_ranges(completed, completions);
    ranges.extend(checked_ranges(failed, completions));
    ranges.sort_by_key(|range| *range.start());
    if ranges.windows(2).any(|pair| pair[0].end() >= pair[1].start()) {
        failed.invalid("must have none of completedIndexes");
    }
}

fn finished_job_has_no_pods(status: At<'_>) {
    if !is_finished(status) {
        return;
    }
    for count in [status.get("active"), status.get("terminating")] {
        if count.number() > 0 {
            count.invalid("must be 0 once the Job has finished");
        }
    }
    let uncounted = status.get("uncountedTerminatedPods");
    if uncounted.get("succeeded").len() + uncounted.get("failed").len() > 0 {
        uncounted.invalid("must be empty once the Job has finished");
    }
}
