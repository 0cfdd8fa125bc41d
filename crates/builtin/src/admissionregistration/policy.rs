//! ValidatingAdmissionPolicies and their bindings.

use super::matching::{EXPRESSION, MATCH_CONDITIONS, RULE, SELECTORS};
use crate::form::*;
use crate::shared::*;

pub(super) const POLICY: &[Rule] = &[field("spec").fields(POLICY_SPEC)];

const POLICY_SPEC: &[Rule] = &[
    pointer("failurePolicy").default("Fail").one_of(&["Fail", "Ignore"]),
    pointer("paramKind").fields(&[field("apiVersion").required(), field("kind").required()]),
    pointer("matchConstraints")
        .required()
        .fields(&[include(MATCH_RESOURCES), field("resourceRules").required()]),
    field("matchConditions").fields(MATCH_CONDITIONS),
    field("variables").each(&[field("name").required(), field("expression").fields(EXPRESSION)]),
    field("validations").each(VALIDATION),
    field("validations").when("auditAnnotations", &[""]).required(),
    field("auditAnnotations").when("validations", &[""]).required(),
    field("auditAnnotations").max_items(20).reason(Reason::Invalid),
    field("auditAnnotations").unique_by(&["key"]).each(AUDIT_ANNOTATION),
];

const VALIDATION: &[Rule] = &[
    field("expression").fields(EXPRESSION),
    pointer("reason").one_of(&["Forbidden", "Invalid", "RequestEntityTooLarge", "Unauthorized"]),
];

const AUDIT_ANNOTATION: &[Rule] =
    &[field("key").always().is(QUALIFIED_NAME), field("valueExpression").fields(EXPRESSION)];

pub(super) const BINDING: &[Rule] = &[field("spec").fields(BINDING_SPEC)];

const BINDING_SPEC: &[Rule] = &[
    field("policyName").required().is(DNS_SUBDOMAIN),
    pointer("paramRef").fields(PARAM_REF),
    pointer("matchResources").fields(MATCH_RESOURCES),
    field("validationActions").required().unique().each(&[this().one_of(&["Audit", "Deny", "Warn"])]),
    field("validationActions").check(does_not_deny_and_warn),
];

const PARAM_REF: &[Rule] = &[
    field("name").is(PATH_SEGMENT),
    pointer("selector").fields(LABEL_SELECTOR),
    exactly_one(&["name", "selector"]),
    pointer("parameterNotFoundAction").required().one_of(&["Deny", "Allow"]),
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
