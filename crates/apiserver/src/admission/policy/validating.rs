//! Enforcing ValidatingAdmissionPolicies, by the actions of their bindings.

use std::collections::BTreeMap;
use std::sync::Arc;

use http::StatusCode;
use kubecodec::object::Reason;
use kubecodec::{Cause, Status};
use serde_json::Value;

use super::Bound;
use super::definition::{Binding, Invocation, Policy, about_object, message, namespace_object};
use super::params::Params;
use super::validations::{Validations, Verdict, Violation};
use crate::admission::Request;
use crate::admission::expressions::evaluate;

const FAILURES_KEY: &str = "validation.policy.admission.k8s.io/validation_failure";
const MAX_AUDITED: usize = 50;

/// What the policies have said so far. All of them run, so that a write which is denied has its warnings too.
struct Findings<'a> {
    request: &'a Request,
    /// The first.
    denial: Option<Status>,
    audited: Vec<Audited<'a>>,
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Audited<'a> {
    message: String,
    policy: &'a str,
    binding: &'a str,
    expression_index: usize,
    validation_actions: &'a [String],
}

pub(super) async fn validate(
    policies: &[Bound<Validations>],
    params: &Params,
    request: &Request,
) -> Result<(), Status> {
    let mut findings = Findings { request, denial: None, audited: Vec::new() };
    for Bound { policy, bindings } in policies {
        let mut annotations: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for invocation in policy.invocations(bindings, params, request).await {
            let invocation = match invocation {
                Ok(invocation) => invocation,
                Err(refusal) => {
                    findings.deny(&policy.name, refusal.binding, &refusal.message, "");
                    continue;
                }
            };
            let namespace = namespace_object(request).await?;
            let mut verdict =
                judge(policy, &invocation, request, &namespace).await.unwrap_or_else(Verdict::failed);
            if policy.ignores_failures {
                verdict.ignore_failures();
            }
            for violation in &verdict.violations {
                findings.act(invocation.binding, violation);
            }
            for why in &verdict.failures {
                findings.deny(&policy.name, Some(invocation.binding), why, "");
            }
            for (key, value) in verdict.annotations {
                let values = annotations.entry(key).or_default();
                if !values.contains(&value) {
                    values.push(value);
                }
            }
        }
        for (key, values) in annotations {
            request.annotate(format!("{}/{key}", policy.name), values.join(", "));
        }
    }
    if !findings.audited.is_empty() {
        request.annotate(
            FAILURES_KEY.into(),
            serde_json::to_string(&findings.audited).map_err(Status::internal)?,
        );
    }
    findings.denial.map_or(Ok(()), Err)
}

async fn judge(
    policy: &Policy<Validations>,
    invocation: &Invocation<'_>,
    request: &Request,
    namespace: &Arc<Value>,
) -> Result<Verdict, String> {
    let inputs = invocation.inputs(request, namespace).await?;
    if !policy.conditions.hold_for(request, &inputs).await? {
        return Ok(Verdict::default());
    }
    let validations = policy.program.get(request).await.map_err(message)?;
    evaluate(request, move |answers| validations.judge(&inputs, answers)).await
}

impl<'a> Findings<'a> {
    fn act(&mut self, binding: &'a Binding, Violation { index, message, reason }: &Violation) {
        let (policy, name) = (&binding.policy_name, &binding.name);
        for action in &binding.actions {
            match &**action {
                "Deny" => self.deny(policy, Some(binding), message, reason.as_deref().unwrap_or_default()),
                "Warn" => self.request.warn(&format!(
                    "Validation failed for ValidatingAdmissionPolicy '{policy}' with binding '{name}': {message}"
                )),
                "Audit" if self.audited.len() < MAX_AUDITED => self.audited.push(Audited {
                    message: message.clone(),
                    policy,
                    binding: name,
                    expression_index: *index,
                    validation_actions: &binding.actions,
                }),
                _ => {}
            }
        }
    }

    fn deny(&mut self, policy: &str, binding: Option<&Binding>, why: &str, reason: &str) {
        if self.denial.is_some() {
            return;
        }
        let binding = binding.map(|binding| format!(" with binding '{}'", binding.name)).unwrap_or_default();
        let cause = format!("ValidatingAdmissionPolicy '{policy}'{binding} denied request: {why}");
        let (code, reason) = match reason {
            "Forbidden" => (StatusCode::FORBIDDEN, Reason::Forbidden),
            "Unauthorized" => (StatusCode::UNAUTHORIZED, Reason::Unauthorized),
            "RequestEntityTooLarge" => (StatusCode::PAYLOAD_TOO_LARGE, Reason::RequestEntityTooLarge),
            _ => (StatusCode::UNPROCESSABLE_ENTITY, Reason::Invalid),
        };
        let denial = Status::new(code, reason, self.request.forbidden(&cause).message());
        self.denial = Some(about_object(denial, self.request).with_causes([Cause::new("", "", cause)]));
    }
}
