//! MutatingAdmissionPolicies and their bindings, whose versions all have the same fields.

use super::matching::EXPRESSION;
use super::policy::{COMMON, COMMON_BINDING};
use crate::form::*;

pub(super) const POLICY: &[Rule] = &[field("spec").fields(&[
    include(COMMON),
    pointer("matchConstraints").check(has_no_deletes),
    field("mutations").required().each(MUTATION),
    field("reinvocationPolicy").required().one_of(&["IfNeeded", "Never"]),
])];

pub(super) const BINDING: &[Rule] =
    &[field("spec").fields(&[include(COMMON_BINDING), pointer("matchResources").check(has_no_deletes)])];

const MUTATION: &[Rule] = &[
    field("patchType").required().one_of(&["ApplyConfiguration", "JSONPatch"]),
    pointer("applyConfiguration").when("patchType", &["ApplyConfiguration"]).required().fields(PATCH),
    pointer("jsonPatch").when("patchType", &["JSONPatch"]).required().fields(PATCH),
    pointer("applyConfiguration")
        .when("patchType", &["JSONPatch"])
        .forbidden(OTHER_TYPE)
        .reason(Reason::Invalid),
    pointer("jsonPatch")
        .when("patchType", &["ApplyConfiguration"])
        .forbidden(OTHER_TYPE)
        .reason(Reason::Invalid),
];

const PATCH: &[Rule] = &[field("expression").fields(EXPRESSION)];
const OTHER_TYPE: &str = "must not be specified with this patchType";

/// kube-apiserver names the place without its indexes.
fn has_no_deletes(resources: At<'_>) {
    for operation in resources.get("resourceRules").items().flat_map(|rule| rule.get("operations").items()) {
        if operation.text() == "DELETE" {
            let place = resources.get("resourceRules.operations").with(operation.value);
            place.not_supported(&["*", "CONNECT", "CREATE", "UPDATE"]);
        }
    }
}
