//! Nodes.

use serde_json::json;

use crate::form::*;
use crate::shared::*;

pub(super) const NODE: &[Rule] = &[
    field("spec").fields(SPEC),
    field("spec").at("metadata").fields(&[field("taints").unique_by(&["key", "effect"]).each(TAINT)]),
    field("status").fields(STATUS),
];

const SPEC: &[Rule] = &[
    fill(align_pod_ranges),
    field("podCIDRs").each(&[this().is(CIDR).check(warn_of_odd_spelling)]).check(one_of_each_family),
    field("podCIDRs").always().check(stays_once_set),
    field("providerID").always().check(stays_once_set),
    field("externalID").immutable().reason(Reason::Forbidden).warn("it is deprecated, and has no effect"),
    pointer("configSource").disabled(),
];

const TAINT: &[Rule] = &[
    field("key").always().is(QUALIFIED_NAME),
    field("value").is(LABEL_VALUE),
    field("effect").required().one_of(TAINT_EFFECTS),
];

const STATUS: &[Rule] = &[
    field("capacity").fields(AMOUNTS),
    fill(|status| status.fill("allocatable", status["capacity"].clone())),
    field("allocatable").fields(AMOUNTS),
    field("addresses").on_update().unique(),
    pointer("config").disabled(),
];

const AMOUNTS: &[Rule] = &[fill(round_up), check(amounts_as_fields)];

/// Go reports a node's amounts as fields, and not as keys.
fn amounts_as_fields(resources: At<'_>) {
    for (name, amount) in resources.entries() {
        resource_amount(name, resources.get(name).with(amount.value));
    }
}

/// Where the two disagree, the older field wins, since a client that set it may not know the list.
fn align_pod_ranges(spec: &mut Edit<'_>) {
    spec.fill("podCIDR", spec["podCIDRs"][0].clone());
    if !is_zero(&spec["podCIDR"]) && spec["podCIDR"] != spec["podCIDRs"][0] {
        spec.set("podCIDRs", json!([spec["podCIDR"]]));
    }
}

fn stays_once_set(value: At<'_>) {
    if !value.before().is_zero() && value.is_changed() {
        value.forbidden("may not change once set");
    }
}
