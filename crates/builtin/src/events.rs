//! Events, which two groups serve with other names for some fields.

use kubecodec::Status;
use serde_json::Value;

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("v1", "Event", CORE_EVENT).conversion(convert),
    kind("events.k8s.io/v1", "Event", EVENT).conversion(convert),
];

const CORE_EVENT: &[Rule] = &[
    field("reportingComponent").unless("eventTime", &[""]).required().is(QUALIFIED_NAME),
    field("message").unless("eventTime", &[""]).max_length(1024).reason(Reason::Invalid),
    include(TIMED).unless("eventTime", &[""]),
    check(|event| namespaces_agree(event, "involvedObject.namespace")),
];

/// Its faults have the names of the core group.
const EVENT: &[Rule] = &[
    field("metadata").on_create().fields(&[field("name").is(DNS_SUBDOMAIN)]),
    field("eventTime").on_create().required(),
    field("type").on_create().always().one_of(&["Normal", "Warning"]).reason(Reason::Invalid),
    pointer("series").fields(&[field("count").always().min(2), field("lastObservedTime").required()]),
    field("reportingController").unless("eventTime", &[""]).required().is(QUALIFIED_NAME),
    field("note").unless("eventTime", &[""]).at("message").max_length(1024).reason(Reason::Invalid),
    include(TIMED).unless("eventTime", &[""]),
    check(|event| namespaces_agree(event, "regarding.namespace")),
    check(has_nothing_deprecated).on_create(),
    check(only_the_series_changes).on_update(),
];

/// An event with an `eventTime` is of the newer sort, in either group.
const TIMED: &[Rule] = &[
    field("action").required(),
    field("action").max_length(128).reason(Reason::Invalid),
    field("reason").required(),
    field("reason").max_length(128).reason(Reason::Invalid),
    field("reportingInstance").required(),
    field("reportingInstance").max_length(128).reason(Reason::Invalid),
];

/// In the core group, and in `events.k8s.io`.
const RENAMED: [[&str; 2]; 7] = [
    ["count", "deprecatedCount"],
    ["firstTimestamp", "deprecatedFirstTimestamp"],
    ["involvedObject", "regarding"],
    ["lastTimestamp", "deprecatedLastTimestamp"],
    ["message", "note"],
    ["reportingComponent", "reportingController"],
    ["source", "deprecatedSource"],
];

fn convert(mut event: Value, api_version: &str) -> Result<Value, Status> {
    if let Some(fields) = event.as_object_mut() {
        for [core, grouped] in RENAMED {
            let (from, to) = if api_version == "v1" { (grouped, core) } else { (core, grouped) };
            if let Some(value) = fields.remove(from) {
                fields.insert(to.into(), value);
            }
        }
    }
    Ok(event)
}

fn namespaces_agree(event: At<'_>, path: &str) {
    let (own, subject) = (event.get("metadata.namespace").text(), event.get(path));
    let agrees = match (subject.text(), event.get("eventTime").exists()) {
        ("", true) => matches!(own, "default" | "kube-system"),
        ("", false) => own == "default",
        (_, true) => true,
        (namespace, false) => own == namespace,
    };
    if !agrees && !own.is_empty() {
        event.get("involvedObject.namespace").with(subject.value).invalid("does not match event.namespace");
    }
}

fn has_nothing_deprecated(event: At<'_>) {
    for [core, grouped] in RENAMED.into_iter().filter(|[_, grouped]| grouped.starts_with("deprecated")) {
        if !event.get(grouped).is_zero() {
            event.get(core).with(&event.value[grouped]).invalid("needs to be unset");
        }
    }
}

fn only_the_series_changes(event: At<'_>) {
    for name in
        ["action", "eventTime", "reason", "related", "reportingController", "reportingInstance", "type"]
    {
        event.get(name).immutable();
    }
    for [core, grouped] in RENAMED {
        if grouped != "reportingController" && event.get(grouped).is_changed() {
            event.get(core).with(&event.value[grouped]).invalid("field is immutable");
        }
    }
}
