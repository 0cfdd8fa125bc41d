//! The group `apiregistration.k8s.io`.

use kubecodec::patch::Context;
use serde_json::json;

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] =
    &[kind("apiregistration.k8s.io/v1", "APIService", API_SERVICE).strategy(mark_local_as_available)];

const API_SERVICE: &[Rule] =
    &[check(is_named_after_its_version), field("spec").fields(SPEC), field("status").fields(STATUS)];

const SPEC: &[Rule] = &[
    field("group").is(DNS_SUBDOMAIN),
    field("group").unless("version", &["v1"]).required(),
    field("version").always().is(LETTER_LABEL),
    field("groupPriorityMinimum").always().range(1, 20_000),
    field("versionPriority").always().range(1, 1000),
    pointer("service").fields(SERVICE),
    field("caBundle").when("service", &[""]).forbidden("needs a service").reason(Reason::Invalid),
    field("insecureSkipTLSVerify")
        .when("service", &[""])
        .forbidden("needs a service")
        .reason(Reason::Invalid),
    field("insecureSkipTLSVerify")
        .unless("caBundle", &[""])
        .forbidden("there is a caBundle")
        .reason(Reason::Invalid),
];

const STATUS: &[Rule] =
    &[field("conditions").each(&[field("status").always().one_of(&["True", "False", "Unknown"])])];

const SERVICE: &[Rule] = &[
    field("namespace").required(),
    field("name").required(),
    pointer("port").default_number(443).range(1, 65535),
];

fn is_named_after_its_version(service: At<'_>) {
    let wanted = format!("{}.{}", service.get("spec.version").text(), service.get("spec.group").text());
    if service.get("metadata.name").text() != wanted {
        service.get("metadata.name").invalid("must be spec.version, a dot and spec.group");
    }
}

fn mark_local_as_available(service: &mut Edit<'_>, write: &Context<'_>) {
    if write.old().is_none() && service["spec"]["service"].is_null() {
        let condition = json!({
            "type": "Available",
            "status": "True",
            "lastTransitionTime": write.timestamp(),
            "reason": "Local",
            "message": "Local APIServices are always available",
        });
        service.push("status.conditions", condition);
    }
}
