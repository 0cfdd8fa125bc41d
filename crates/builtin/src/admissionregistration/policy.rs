//! ValidatingAdmissionPolicies and their bindings.

use super::expressions::compile_policy;
use super::matching::{EXPRESSION, MATCH_CONDITIONS, RULE, SELECTORS};
use crate::form::*;
use crate::shared::*;

pub(super) const POLICY: &[Rule] = &[field("spec").fields(POLICY_SPEC), field("status").fields(STATUS)];

const STATUS: &[Rule] = &[
    field("conditions").fields(CONDITIONS),
    pointer("typeChecking").fields(&[
        field("expressionWarnings").each(&[field("fieldRef").required(), field("warning").required()])
    ]),
];

/// The fields that mutating policies have too.
pub(super) const COMMON: &[Rule] = &[
    pointer("failurePolicy").default("Fail").one_of(&["Fail", "Ignore"]),
    pointer("paramKind")
        .fields(&[field("apiVersion").required().is(API_VERSION), field("kind").required().is(KIND)]),
    pointer("matchConstraints")
        .required()
        .fields(&[include(MATCH_RESOURCES), field("resourceRules").required()]),
    field("matchConditions").fields(MATCH_CONDITIONS),
    field("variables")
        .each(&[field("name").required().is(IDENTIFIER), field("expression").fields(EXPRESSION)]),
    check(compile_policy),
];

const API_VERSION: Format = Format::new("a version after any group, such as v1 or example.com/v1", |text| {
    let (group, version) = text.split_once('/').unwrap_or(("", text));
    (group.is_empty() || (DNS_SUBDOMAIN.test)(group)) && (LETTER_LABEL.test)(version)
});

const KIND: Format =
    Format::new("a kind, such as ConfigMap", |text| (LETTER_LABEL.test)(&text.to_lowercase()));

const IDENTIFIER: Format = Format::new("a valid CEL identifier", kubecodec::cel::is_identifier);

const POLICY_SPEC: &[Rule] = &[
    include(COMMON),
    field("validations").each(VALIDATION),
    field("validations").when("auditAnnotations", &[""]).required(),
    field("auditAnnotations").when("validations", &[""]).required(),
    field("auditAnnotations").max_items(20).reason(Reason::Invalid),
    field("auditAnnotations").unique_by(&["key"]).each(AUDIT_ANNOTATION),
];

const VALIDATION: &[Rule] = &[
    field("expression").fields(EXPRESSION),
    field("message").is(MESSAGE),
    field("messageExpression").is(Format::new("non-empty if specified", |text| !text.trim().is_empty())),
    pointer("reason").one_of(&["Forbidden", "Invalid", "RequestEntityTooLarge", "Unauthorized"]),
];

const MESSAGE: Format =
    Format::new("one line of text", |text| !text.trim().is_empty() && !text.trim().contains(['\n', '\r']));

const AUDIT_ANNOTATION: &[Rule] = &[
    field("key").always().is(QUALIFIED_NAME),
    field("valueExpression").fields(EXPRESSION),
    field("valueExpression").max_length(5 << 10).reason(Reason::Required),
];

pub(super) const BINDING: &[Rule] = &[field("spec").fields(BINDING_SPEC)];

pub(super) const COMMON_BINDING: &[Rule] = &[
    field("policyName").required().is(DNS_SUBDOMAIN),
    pointer("paramRef").fields(PARAM_REF),
    pointer("matchResources").fields(MATCH_RESOURCES),
];

const BINDING_SPEC: &[Rule] = &[
    include(COMMON_BINDING),
    field("validationActions").required().unique().each(&[this().one_of(&["Audit", "Deny", "Warn"])]),
    field("validationActions").check(does_not_deny_and_warn),
];

const PARAM_REF: &[Rule] = &[
    field("name").is(PATH_SEGMENT),
    pointer("selector").fields(LABEL_SELECTOR),
    exactly_one(&["name", "selector"]),
    pointer("parameterNotFoundAction").unless("parameterNotFoundAction", &[""]).one_of(&["Deny", "Allow"]),
    check(|reference| reference.get("parameterNotFoundAction").apply(const { &[this().required()] })),
];

const MATCH_RESOURCES: &[Rule] = &[
    include(SELECTORS),
    field("resourceRules").each(NAMED_RULE),
    field("excludeResourceRules").each(NAMED_RULE),
];

const NAMED_RULE: &[Rule] =
    &[include(RULE), field("resourceNames").unique().each(&[this().is(PATH_SEGMENT)])];

fn does_not_deny_and_warn(actions: At<'_>) {
    if ["Deny", "Warn"].iter().all(|wanted| actions.items().any(|action| action.text() == *wanted)) {
        actions.invalid("must not have both Deny and Warn");
    }
}
