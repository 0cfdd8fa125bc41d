//! The CEL of webhooks and policies has to compile.

use kubecodec::cel::{Environment, Purpose};

use crate::form::*;

/// The lists of a policy, each with an expression in its items.
const PLACES: [(&str, &str, Purpose); 6] = [
    ("matchConditions", "expression", Purpose::MatchCondition),
    ("validations", "expression", Purpose::Validation),
    ("validations", "messageExpression", Purpose::Message),
    ("auditAnnotations", "valueExpression", Purpose::AuditAnnotation),
    ("mutations", "applyConfiguration.expression", Purpose::ApplyConfiguration),
    ("mutations", "jsonPatch.expression", Purpose::JsonPatch),
];

pub(super) fn compile_webhook(webhook: At<'_>) {
    let environment = Environment::admission();
    for condition in webhook.get("matchConditions").items() {
        report(condition.get("expression"), |source| environment.compile(source, Purpose::MatchCondition));
    }
}

pub(super) fn compile_policy(spec: At<'_>) {
    let mut environment = Environment::admission();
    if spec.get("paramKind").exists() {
        environment = environment.with_input("params");
    }
    for variable in spec.get("variables").items() {
        report(variable.get("expression"), |source| environment.define(variable.get("name").text(), source));
    }
    for (list, path, purpose) in PLACES {
        for item in spec.get(list).items() {
            report(item.get(path), |source| environment.compile(source, purpose));
        }
    }
}

/// The tables report an expression that is blank.
fn report<T>(expression: At<'_>, compile: impl FnOnce(&str) -> Result<T, kubecodec::Error>) {
    if !expression.text().trim().is_empty()
        && let Err(error) = compile(expression.text())
    {
        expression.invalid(error);
    }
}
