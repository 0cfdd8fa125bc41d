//! The configurations of webhooks.

use super::client::CLIENT_CONFIG;
use super::expressions::compile_webhook;
use super::matching::{MATCH_CONDITIONS, RULE, SELECTORS};
use crate::form::*;
use crate::shared::*;

pub(super) const VALIDATING: &[Rule] = &[field("webhooks").unique_by(&["name"]).each(WEBHOOK)];

pub(super) const MUTATING: &[Rule] = &[field("webhooks").unique_by(&["name"]).each(&[
    include(WEBHOOK),
    pointer("reinvocationPolicy").default("Never").one_of(&["IfNeeded", "Never"]),
])];

const WEBHOOK: &[Rule] = &[
    field("name").required().is(FULLY_QUALIFIED),
    field("clientConfig").fields(CLIENT_CONFIG),
    field("rules").each(RULE),
    include(SELECTORS),
    field("matchConditions").fields(MATCH_CONDITIONS),
    check(compile_webhook),
    pointer("failurePolicy").default("Fail").one_of(&["Fail", "Ignore"]),
    pointer("sideEffects").required().one_of(&["None", "NoneOnDryRun"]),
    pointer("timeoutSeconds").default_number(10).range(1, 30),
    field("admissionReviewVersions").required().each(&[this().is(LETTER_LABEL)]).check(has_a_known_version),
    field("admissionReviewVersions").unique().reason(Reason::Invalid),
];

const FULLY_QUALIFIED: Format =
    Format::new("a domain in lower case with at least three parts, such as check.example.com", |name| {
        (DNS_SUBDOMAIN.test)(name) && name.split('.').count() >= 3
    });

fn has_a_known_version(versions: At<'_>) {
    if !versions.items().any(|version| matches!(version.text(), "v1" | "v1beta1")) {
        versions.invalid("must have v1 or v1beta1");
    }
}
