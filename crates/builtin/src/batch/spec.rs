//! A `JobSpec`, as both a Job and a CronJob have it.

use std::collections::HashSet;

use super::indexes::checked_ranges;
use crate::form::*;
use crate::pod::TEMPLATE;
use crate::shared::*;

/// This and the next keep the lists of indexes in the status short.
const MANY_INDEXES: i64 = 100_000;
const MAX_WITH_MANY_INDEXES: i64 = 10_000;

pub(super) const SPEC: &[Rule] = &[
    pointer("parallelism").min(0),
    pointer("completions").min(0),
    pointer("activeDeadlineSeconds").min(0),
    pointer("backoffLimit").min(0),
    pointer("ttlSecondsAfterFinished").min(0),
    pointer("backoffLimitPerIndex").min(0),
    pointer("backoffLimitPerIndex").unless("maxFailedIndexes", &[""]).required(),
    pointer("maxFailedIndexes").min(0),
    pointer("managedBy").when("managedBy", &[""]).forbidden("").reason(Reason::Required),
    pointer("managedBy").unless("managedBy", &[""]).is(DOMAIN_PREFIXED_PATH).max_length(63),
    pointer("completionMode").one_of(&["NonIndexed", "Indexed"]),
    include(INDEXED).when("completionMode", &["Indexed"]),
    include(NON_INDEXED).when("completionMode", &["NonIndexed", ""]),
    pointer("podFailurePolicy").fields(&[field("rules").max_items(20).each(FAILURE_RULE)]),
    pointer("podReplacementPolicy")
        .when("podFailurePolicy", &[""])
        .one_of(&["Failed", "TerminatingOrFailed"]),
    pointer("podReplacementPolicy").unless("podFailurePolicy", &[""]).one_of(&["Failed"]),
    field("template").fields(TEMPLATE),
    check(pods_can_finish),
    check(failure_rules_fit_the_job),
];

const INDEXED: &[Rule] = &[
    pointer("completions").required(),
    pointer("parallelism").range(0, MANY_INDEXES),
    pointer("maxFailedIndexes").range(0, MANY_INDEXES),
    pointer("successPolicy").fields(&[field("rules").required().max_items(20).each(SUCCESS_RULE)]),
    check(counts_fit_completions).unless("completions", &[""]),
    check(many_indexes_are_limited),
];

const NON_INDEXED: &[Rule] = &[
    pointer("backoffLimitPerIndex").forbidden(NEEDS_INDEXES).reason(Reason::Invalid),
    pointer("maxFailedIndexes").forbidden(NEEDS_INDEXES).reason(Reason::Invalid),
    pointer("successPolicy").forbidden(NEEDS_INDEXES).reason(Reason::Invalid),
];

const NEEDS_INDEXES: &str = "needs the completionMode Indexed";

const FAILURE_RULE: &[Rule] = &[
    field("action").required().one_of(&["Count", "FailIndex", "FailJob", "Ignore"]),
    pointer("onExitCodes").fields(ON_EXIT_CODES),
    field("onPodConditions").max_items(20).each(ON_POD_CONDITION),
    exactly_one(&["onExitCodes", "onPodConditions"]).as_a_whole().reason(Reason::Invalid),
];

const ON_EXIT_CODES: &[Rule] = &[
    field("operator").required().one_of(&["In", "NotIn"]),
    field("values").required().reason(Reason::Invalid),
    field("values").max_items(255).unique().check(is_sorted),
    field("values").when("operator", &["In"]).each(&[check(is_a_failure)]),
];

const ON_POD_CONDITION: &[Rule] = &[
    field("type").always().is(QUALIFIED_NAME),
    field("status").default("True").one_of(&["False", "True", "Unknown"]),
];

const SUCCESS_RULE: &[Rule] = &[
    pointer("succeededIndexes").max_length(64 << 10),
    pointer("succeededCount").min(0),
    check(has_indexes_or_count),
];

fn pods_can_finish(spec: At<'_>) {
    let policy = spec.get("template.spec.restartPolicy");
    match policy.text() {
        "Never" => {}
        "OnFailure" if !spec.get("podFailurePolicy").exists() => {}
        "OnFailure" => policy.invalid("must be Never if there is a podFailurePolicy"),
        "Always" | "" => policy.required("must be OnFailure or Never"),
        _ => policy.not_supported(&["OnFailure", "Never"]),
    }
}

fn failure_rules_fit_the_job(spec: At<'_>) {
    let pod = spec.get("template.spec");
    let containers = pod.get("containers").items().chain(pod.get("initContainers").items());
    let names: HashSet<_> = containers.map(|container| container.get("name").text()).collect();
    for rule in spec.get("podFailurePolicy.rules").items() {
        if rule.value["action"] == "FailIndex" && !spec.get("backoffLimitPerIndex").exists() {
            rule.get("action").invalid("needs backoffLimitPerIndex");
        }
        let name = rule.get("onExitCodes.containerName");
        if name.exists() && !names.contains(name.text()) {
            name.invalid("must name a container or an init container of the template");
        }
    }
}

fn is_sorted(codes: At<'_>) {
    if !codes.items().map(At::number).is_sorted() {
        codes.invalid("must be in rising order");
    }
}

fn is_a_failure(code: At<'_>) {
    if code.number() == 0 {
        code.invalid("must not be 0 with the operator In");
    }
}

fn has_indexes_or_count(rule: At<'_>) {
    if !rule.get("succeededIndexes").exists() && !rule.get("succeededCount").exists() {
        rule.required("must have succeededIndexes or succeededCount");
    }
}

fn counts_fit_completions(spec: At<'_>) {
    let completions = spec.get("completions").number();
    let at_most = |count: At<'_>, limit: i64, what: &str| {
        if count.exists() && count.number() > limit {
            count.invalid(format_args!("must be at most the number of {what}"));
        }
    };
    at_most(spec.get("maxFailedIndexes"), completions, "completions");
    for rule in spec.get("successPolicy.rules").items() {
        let (count, indexes) = (rule.get("succeededCount"), rule.get("succeededIndexes"));
        at_most(count, completions, "completions");
        if indexes.exists() {
            let ranges = checked_ranges(indexes, completions);
            at_most(
                count,
                ranges.iter().map(|range| range.end() - range.start() + 1).sum(),
                "succeededIndexes",
            );
        }
    }
}

fn many_indexes_are_limited(spec: At<'_>) {
    const LIMITS: &[Rule] = &[
        pointer("maxFailedIndexes").required().range(0, MAX_WITH_MANY_INDEXES),
        pointer("parallelism").range(0, MAX_WITH_MANY_INDEXES),
    ];
    if spec.get("completions").number() <= MANY_INDEXES {
        return;
    }
    if spec.get("backoffLimitPerIndex").exists() {
        spec.apply(LIMITS);
    } else if spec.get("parallelism").number() > MAX_WITH_MANY_INDEXES {
        spec.warn("with so many completions and such parallelism, the list of completed indexes may not fit");
    }
}
