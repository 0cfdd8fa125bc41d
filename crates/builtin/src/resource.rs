//! The group `resource.k8s.io`.

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("resource.k8s.io/v1", "DeviceClass", &[field("spec").fields(CLASS)]),
    kind("resource.k8s.io/v1", "ResourceClaim", CLAIM),
    kind("resource.k8s.io/v1", "ResourceClaimTemplate", &[field("spec").immutable().fields(CLAIM_TEMPLATE)]),
    kind("resource.k8s.io/v1", "ResourceSlice", &[field("spec").fields(SLICE)]),
];

const CLASS: &[Rule] = &[
    field("selectors").each(SELECTOR),
    field("config").each(CONFIG),
    pointer("extendedResourceName").disabled(),
];

const CONFIG: &[Rule] = &[pointer("opaque").required()];

const SELECTOR: &[Rule] = &[pointer("cel").required()];

const CLAIM: &[Rule] = &[
    field("spec").immutable().fields(&[field("devices").fields(DEVICES)]),
    field("status").fields(&[field("reservedFor").each(CONSUMER)]),
];

const CONSUMER: &[Rule] = &[field("resource").required(), field("name").required(), field("uid").required()];

const CLAIM_TEMPLATE: &[Rule] =
    &[field("metadata").fields(TEMPLATE_METADATA), field("spec").fields(&[field("devices").fields(DEVICES)])];

const DEVICES: &[Rule] = &[
    field("requests").unique_by(&["name"]).each(REQUEST),
    field("constraints")
        .each(&[pointer("matchAttribute").required(), pointer("distinctAttribute").disabled()]),
    field("config").each(CONFIG),
];

const REQUEST: &[Rule] = &[
    field("name").always().is(DNS_LABEL),
    pointer("exactly").when("firstAvailable", &[""]).required().at(""),
    pointer("exactly").fields(WANTED_DEVICES),
    field("firstAvailable")
        .unique_by(&["name"])
        .each(&[field("name").always().is(DNS_LABEL), include(WANTED_DEVICES)]),
];

const WANTED_DEVICES: &[Rule] = &[
    field("deviceClassName").required().is(DNS_SUBDOMAIN),
    field("selectors").each(SELECTOR),
    field("allocationMode").default("ExactCount").one_of(&["All", "ExactCount"]),
    field("count").when("allocationMode", &["ExactCount"]).default_number(1).min(1),
    // Their gate is off, but Go keeps them all the same.
    field("tolerations").each(&[field("operator").default("Equal")]),
    pointer("capacity").disabled(),
];

const SLICE: &[Rule] = &[
    field("driver").required().immutable().max_length(63).is(CSI_DRIVER),
    field("pool").fields(POOL),
    pointer("nodeName").immutable().is(DNS_SUBDOMAIN),
    exactly_one(&["nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection"]),
    field("devices").unique_by(&["name"]).each(DEVICE),
    pointer("perDeviceNodeSelection").disabled(),
    field("sharedCounters").disabled(),
];

const POOL: &[Rule] = &[
    field("name").required().immutable(),
    field("generation").min(0),
    field("resourceSliceCount").always().min(1),
];

const DEVICE: &[Rule] = &[
    field("name").always().is(DNS_LABEL),
    field("capacity").each(&[pointer("requestPolicy").disabled()]),
    field("consumesCounters").disabled(),
    pointer("nodeName").disabled(),
    pointer("nodeSelector").disabled(),
    pointer("allNodes").disabled(),
    field("taints").disabled(),
    pointer("bindsToNode").disabled(),
    field("bindingConditions").disabled(),
    field("bindingFailureConditions").disabled(),
    pointer("allowMultipleAllocations").disabled(),
];
