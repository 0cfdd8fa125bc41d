//! A HorizontalPodAutoscaler of v2.

use serde_json::json;

use super::conversion::cpu;
use crate::form::*;
use crate::shared::*;

pub(super) const DEFAULT_CPU_PERCENT: i64 = 80;

pub(super) const AUTOSCALER: &[Rule] = &[
    field("spec").fields(SPEC),
    field("status").fields(&[field("currentReplicas").min(0), field("desiredReplicas").min(0)]),
];

const SPEC: &[Rule] = &[
    field("scaleTargetRef").fields(REFERENCE),
    field("scaleTargetRef")
        .fields(&[field("apiVersion").unless("kind", CORE_TARGETS).always().is(WITH_GROUP)]),
    pointer("minReplicas").default_number(1).min(1),
    field("maxReplicas").always().min(1),
    fill(default_to_cpu),
    field("metrics").each(METRIC),
    pointer("behavior").fields(BEHAVIOR),
    check(replicas_are_a_range),
];

const CORE_TARGETS: &[&str] = &["ReplicationController"];

const REFERENCE: &[Rule] = &[
    field("kind").required().is(PATH_SEGMENT),
    field("name").required().is(PATH_SEGMENT),
    field("apiVersion").is(API_VERSION),
];

const API_VERSION: Format = Format::new("VERSION or GROUP/VERSION", |text| text.matches('/').count() <= 1);
const WITH_GROUP: Format = Format::new("GROUP/VERSION", |text| text.find('/').is_some_and(|slash| slash > 0));

const METRIC: &[Rule] = &[
    field("type").required(),
    field("type").always().one_of(&["ContainerResource", "External", "Object", "Pods", "Resource"]),
    pointer("containerResource").when("type", &["ContainerResource"]).required().fields(CONTAINER_RESOURCE),
    pointer("containerResource").unless("type", &["ContainerResource"]).forbidden(OTHER_TYPE),
    pointer("external").when("type", &["External"]).required().fields(EXTERNAL),
    pointer("external").unless("type", &["External"]).forbidden(OTHER_TYPE),
    pointer("object").when("type", &["Object"]).required().fields(OBJECT),
    pointer("object").unless("type", &["Object"]).forbidden(OTHER_TYPE),
    pointer("pods").when("type", &["Pods"]).required().fields(PODS),
    pointer("pods").unless("type", &["Pods"]).forbidden(OTHER_TYPE),
    pointer("resource").when("type", &["Resource"]).required().fields(RESOURCE),
    pointer("resource").unless("type", &["Resource"]).forbidden(OTHER_TYPE),
];

const OTHER_TYPE: &str = "the metric has another type";

const CONTAINER_RESOURCE: &[Rule] = &[
    include(RESOURCE),
    field("name").is(CONTAINER_RESOURCE_NAME),
    field("container").required().is(DNS_LABEL),
];

const EXTERNAL: &[Rule] = &[
    field("metric").fields(IDENTIFIER),
    field("target").fields(&[
        include(TARGET),
        pointer("averageValue").when("value", &[""]).required(),
        at_most_one(&["averageValue", "value"]),
    ]),
];

const OBJECT: &[Rule] = &[
    field("describedObject").fields(REFERENCE),
    field("metric").fields(IDENTIFIER),
    field("target").fields(&[include(TARGET), pointer("averageValue").when("value", &[""]).required()]),
];

const PODS: &[Rule] = &[
    field("metric").fields(IDENTIFIER),
    field("target").fields(&[include(TARGET), pointer("averageValue").required()]),
];

const RESOURCE: &[Rule] = &[
    field("name").required(),
    field("target").fields(&[
        include(TARGET),
        pointer("averageUtilization").when("averageValue", &[""]).required(),
        at_most_one(&["averageUtilization", "averageValue"]),
    ]),
];

const IDENTIFIER: &[Rule] = &[field("name").required().is(PATH_SEGMENT)];

const TARGET: &[Rule] = &[
    field("type").required(),
    field("type").always().one_of(&["Utilization", "Value", "AverageValue"]).reason(Reason::Invalid),
    pointer("value").is(POSITIVE),
    pointer("averageValue").is(POSITIVE),
    pointer("averageUtilization").min(1),
];

const BEHAVIOR: &[Rule] = &[
    pointer("scaleUp").default_empty().fill(default_scale_up).fields(SCALING),
    // The window for scaling down has no default here, since a flag of the controller sets it.
    pointer("scaleUp").fields(&[pointer("stabilizationWindowSeconds").default_number(0)]),
    pointer("scaleDown").default_empty().fill(default_scale_down).fields(SCALING),
];

const SCALING: &[Rule] = &[
    pointer("stabilizationWindowSeconds").range(0, 3600),
    pointer("selectPolicy").default("Max").one_of(&["Disabled", "Max", "Min"]),
    field("policies").required().each(POLICY),
    pointer("tolerance").disabled().is(NOT_NEGATIVE),
];

const POLICY: &[Rule] = &[
    field("type").always().one_of(&["Percent", "Pods"]),
    field("value").always().min(1),
    field("periodSeconds").always().range(1, 1800),
];

fn default_to_cpu(spec: &mut Edit<'_>) {
    if is_zero(&spec["metrics"]) {
        spec.push("metrics", cpu("target", DEFAULT_CPU_PERCENT.into()));
    }
}

fn default_scale_up(scaling: &mut Edit<'_>) {
    if scaling["policies"].is_null() {
        scaling.push("policies", json!({"type": "Pods", "value": 4, "periodSeconds": 15}));
        scaling.push("policies", json!({"type": "Percent", "value": 100, "periodSeconds": 15}));
    }
}

fn default_scale_down(scaling: &mut Edit<'_>) {
    if scaling["policies"].is_null() {
        scaling.push("policies", json!({"type": "Percent", "value": 100, "periodSeconds": 15}));
    }
}

fn replicas_are_a_range(spec: At<'_>) {
    if spec.get("maxReplicas").number() < spec.get("minReplicas").number() {
        spec.get("maxReplicas").invalid("must be at least minReplicas");
    }
}
