//! The group `policy`.

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[kind("policy/v1", "PodDisruptionBudget", BUDGET)];

const BUDGET: &[Rule] = &[field("spec").fields(SPEC), field("status").fields(STATUS)];

const SPEC: &[Rule] = &[
    pointer("minAvailable").check(count_or_share),
    pointer("maxUnavailable").check(count_or_share),
    at_most_one(&["minAvailable", "maxUnavailable"]).as_a_whole().reason(Reason::Invalid),
    pointer("selector").fields(LABEL_SELECTOR),
    pointer("unhealthyPodEvictionPolicy").one_of(&["AlwaysAllow", "IfHealthyBudget"]),
];

const STATUS: &[Rule] = &[
    field("disruptionsAllowed").min(0),
    field("currentHealthy").min(0),
    field("desiredHealthy").min(0),
    field("expectedPods").min(0),
    field("conditions").fields(CONDITIONS),
];
