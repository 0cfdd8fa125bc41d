//! ResourceClaims and their templates.

use std::collections::HashSet;

use super::{DRIVER, MAX_ITEMS, OPAQUE, POOL_NAME, SELECTORS, is_qualified_name, is_small_object};
use crate::form::*;
use crate::shared::*;

pub(super) const CLAIM: &[Rule] = &[field("spec").immutable().fields(SPEC), field("status").fields(STATUS)];

pub(super) const CLAIM_TEMPLATE: &[Rule] = &[field("spec")
    .immutable()
    .fields(&[field("metadata").fields(TEMPLATE_METADATA), field("spec").fields(SPEC)])];

const SPEC: &[Rule] = &[field("devices").fields(&[
    field("requests").max_items(MAX_ITEMS).unique_by(&["name"]).each(REQUEST),
    field("constraints").max_items(MAX_ITEMS).each(CONSTRAINT),
    field("config").max_items(MAX_ITEMS).each(&[NAMED_REQUESTS, OPAQUE]),
    check(constraints_and_config_name_requests),
])];

const NAMED_REQUESTS: Rule = field("requests").max_items(MAX_ITEMS).unique();

const REQUEST: &[Rule] = &[
    field("name").always().is(DNS_LABEL),
    pointer("exactly").when("firstAvailable", &[""]).required().at(""),
    at_most_one(&["exactly", "firstAvailable"]).as_a_whole().reason(Reason::Invalid),
    pointer("exactly").fields(WANTED_DEVICES),
    field("firstAvailable")
        .max_items(8)
        .unique_by(&["name"])
        .each(&[field("name").always().is(DNS_LABEL), include(WANTED_DEVICES)]),
];

const WANTED_DEVICES: &[Rule] = &[
    field("deviceClassName").required().is(DNS_SUBDOMAIN),
    SELECTORS,
    field("allocationMode").default("ExactCount").one_of(&["All", "ExactCount"]),
    field("count").when("allocationMode", &["ExactCount"]).default_number(1).min(1),
    field("count").when("allocationMode", &["All"]).forbidden("the mode is All").reason(Reason::Invalid),
    // Their gate is off, but Go keeps them all the same.
    field("tolerations").each(TOLERATION),
    pointer("capacity").disabled(),
];

const TOLERATION: &[Rule] = &[
    field("key").is(QUALIFIED_NAME),
    field("operator").default("Equal").one_of(&["Equal", "Exists"]),
    field("value").when("operator", &["Equal"]).is(LABEL_VALUE),
    field("value").when("operator", &["Exists"]).forbidden("the operator is Exists").reason(Reason::Invalid),
    field("effect").one_of(&["NoExecute", "NoSchedule"]),
];

/// Go keeps `distinctAttribute` too, although its gate is off.
const CONSTRAINT: &[Rule] = &[
    NAMED_REQUESTS,
    pointer("matchAttribute").when("distinctAttribute", &[""]).required().check(has_domain_and_name),
    pointer("distinctAttribute").when("matchAttribute", &[""]).check(has_domain_and_name),
];

const STATUS: &[Rule] = &[
    pointer("allocation").fields(ALLOCATION).check(allocation_stays),
    field("reservedFor").max_items(256).unique_by(&["uid"]).each(CONSUMER),
    field("reservedFor").when("allocation", &[""]).forbidden("there is no allocation"),
    field("devices").each(DEVICE_STATUS),
    check(devices_are_allocated_and_unique),
    check(deleted_claim_gains_nothing),
];

const CONSUMER: &[Rule] = &[field("resource").required(), field("name").required(), field("uid").required()];

const ALLOCATION: &[Rule] = &[
    field("devices").fields(&[
        field("results").max_items(MAX_ITEMS).each(RESULT),
        field("config").max_items(2 * MAX_ITEMS).each(ALLOCATED_CONFIG),
        check(results_and_config_name_requests),
    ]),
    pointer("nodeSelector").fields(NODE_SELECTOR),
    pointer("allocationTimestamp").disabled(),
];

const DEVICE_ID: &[Rule] = &[
    DRIVER,
    field("pool").required().max_length(253).is(POOL_NAME),
    field("device").always().is(DNS_LABEL),
    pointer("shareID").disabled(),
];

const RESULT: &[Rule] = &[
    include(DEVICE_ID),
    field("tolerations").defaults_only().each(TOLERATION),
    field("bindingConditions").disabled(),
    field("bindingFailureConditions").disabled(),
    field("consumedCapacity").disabled(),
];

const ALLOCATED_CONFIG: &[Rule] =
    &[field("source").required().one_of(&["FromClaim", "FromClass"]), NAMED_REQUESTS, OPAQUE];

const DEVICE_STATUS: &[Rule] = &[
    include(DEVICE_ID),
    field("conditions").max_items(8).fields(CONDITIONS),
    pointer("data").check(is_small_object),
    pointer("networkData").fields(&[
        field("interfaceName").max_length(256),
        field("hardwareAddress").max_length(128),
        field("ips").max_items(16).unique().each(&[this().is(CIDR)]),
    ]),
];

fn has_domain_and_name(attribute: At<'_>) {
    is_qualified_name(attribute);
    if !attribute.is_zero() && !attribute.text().contains('/') {
        attribute.invalid("must have a domain and '/' before it");
    }
}

/// Each of the `names` must be `REQUEST` or `REQUEST/SUBREQUEST`.
fn must_name_requests<'a>(requests: At<'a>, names: impl Iterator<Item = At<'a>>) {
    let mut known = HashSet::new();
    for request in requests.items() {
        let name = request.get("name").text();
        known.insert((name, None));
        known.extend(request.get("firstAvailable").items().map(|part| (name, Some(part.get("name").text()))));
    }
    for name in names {
        let parts =
            name.text().split_once('/').map_or((name.text(), None), |(whole, part)| (whole, Some(part)));
        if !known.contains(&parts) {
            name.invalid("must name a request of the claim, or be REQUEST/SUBREQUEST");
        }
    }
}

fn named_requests(list: At<'_>) -> impl Iterator<Item = At<'_>> {
    list.items().flat_map(|element| element.get("requests").items())
}

fn constraints_and_config_name_requests(devices: At<'_>) {
    let names = named_requests(devices.get("constraints")).chain(named_requests(devices.get("config")));
    must_name_requests(devices.get("requests"), names);
}

fn results_and_config_name_requests(devices: At<'_>) {
    let of_results = devices.get("results").items().map(|result| result.get("request"));
    let requests = devices.root().get("spec.devices.requests");
    must_name_requests(requests, of_results.chain(named_requests(devices.get("config"))));
}

/// It can only be made and given up.
fn allocation_stays(allocation: At<'_>) {
    if allocation.before().exists() {
        allocation.immutable();
    }
}

fn devices_are_allocated_and_unique(status: At<'_>) {
    fn identity(device: At<'_>) -> [&str; 3] {
        ["driver", "pool", "device"].map(|name| device.get(name).text())
    }
    let allocated: HashSet<_> = status.get("allocation.devices.results").items().map(identity).collect();
    let mut seen = HashSet::new();
    for device in status.get("devices").items() {
        let id = identity(device);
        if !allocated.contains(&id) {
            device.invalid("must be a device of the allocation");
        }
        if !seen.insert(id) {
            // No such field exists. It is Go's name for the three together.
            device.get("deviceID").with(&id.join("/").into()).duplicate();
        }
    }
}

fn deleted_claim_gains_nothing(status: At<'_>) {
    if !status.root().get("metadata.deletionTimestamp").exists() {
        return;
    }
    let consumers = status.get("reservedFor");
    let earlier: HashSet<_> = consumers.before().items().map(|consumer| consumer.value).collect();
    if consumers.items().any(|consumer| !earlier.contains(consumer.value)) {
        consumers.forbidden("a claim that is being deleted takes no new consumer");
    }
}
