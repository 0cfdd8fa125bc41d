//! Running MutatingAdmissionPolicies, and some of them a second time.

use std::collections::HashMap;
use std::sync::Arc;

use http::StatusCode;
use kubecodec::object::Reason;
use kubecodec::{Cause, Status};

use super::Bound;
use super::definition::{Binding, Invocation, Policy, about_object, message, namespace_object};
use super::mutations::{Fault, Mutations};
use super::params::Params;
use crate::admission::{Request, Rounds};
use crate::text;

/// The name of the binding, and the namespace and the name of the params.
type Key = [String; 3];

/// For each policy that wants to run again if need be, the count of changes when it had run.
#[derive(Default)]
pub(crate) struct Invoked {
    changes_seen: HashMap<Key, usize>,
    has_patched: bool,
}

pub(super) async fn mutate(
    policies: &[Bound<Mutations>],
    params: &Params,
    request: &mut Request,
    rounds: &mut Rounds,
) -> Result<(), Status> {
    // Selectors see the object as it is before any of the policies has changed it.
    let (mut invocations, mut refusals) = (Vec::new(), Vec::new());
    for Bound { policy, bindings } in policies {
        for invocation in policy.invocations(bindings, params, request).await {
            match invocation {
                Ok(invocation) => invocations.push((policy, invocation)),
                Err(refusal) => refusals.push(denial(&policy.name, refusal.binding, &refusal.message)),
            }
        }
    }
    let reason = if refusals.is_empty() { Reason::Invalid } else { Reason::Forbidden };
    for (policy, invocation) in &invocations {
        let failures = invoke(policy, invocation, request, rounds).await?;
        if !policy.ignores_failures {
            refusals.extend(failures.iter().map(|why| denial(&policy.name, Some(invocation.binding), why)));
        }
    }
    // In kube-apiserver any patch counts as a change here, even the policy's own.
    rounds.changes += usize::from(rounds.policies.has_patched && !rounds.is_second);

    let Some(first) = refusals.first() else { return Ok(()) };
    let refusal = about_object(Status::new(StatusCode::FORBIDDEN, reason, first), request);
    Err(refusal.with_causes(refusals.iter().map(|message| Cause::new("", "", message))))
}

/// Gives the policy's failures. The mutations after one that has failed still run.
async fn invoke(
    policy: &Policy<Mutations>,
    invocation: &Invocation<'_>,
    request: &mut Request,
    rounds: &mut Rounds,
) -> Result<Vec<String>, Status> {
    let namespace = namespace_object(request).await?;
    let metadata = &invocation.params["metadata"];
    let key = [invocation.binding.name.clone(), text(&metadata["namespace"]), text(&metadata["name"])];
    let has_missed_a_change =
        rounds.policies.changes_seen.get(&key).is_some_and(|&seen| seen < rounds.changes);
    if rounds.is_second && !has_missed_a_change {
        return Ok(Vec::new());
    }
    let prepared = async {
        let inputs = invocation.inputs(request, &namespace).await?;
        let holds = policy.conditions.hold_for(request, &inputs).await?;
        if !holds || inputs.objects.object.is_null() {
            return Ok(None);
        }
        Ok(Some((policy.program.get(request).await.map_err(message)?, inputs)))
    };
    let (mutations, mut inputs) = match prepared.await {
        Ok(Some(prepared)) => prepared,
        Ok(None) => return Ok(Vec::new()),
        Err(why) => return Ok(vec![why]),
    };

    let mut failures = Vec::new();
    for index in 0..mutations.count() {
        match mutations.clone().apply(index, inputs.clone(), &invocation.matched, request).await {
            Ok(object) => {
                inputs.objects.object = Arc::new(object);
                rounds.policies.has_patched = true;
            }
            Err(Fault::Policy(why)) => failures.push(why),
            Err(Fault::Write(status)) => return Err(status),
        }
    }
    if request.replace_object(&invocation.matched, Arc::unwrap_or_clone(inputs.objects.object)).await? {
        rounds.changes += 1;
    }
    if policy.is_reinvoked {
        rounds.policies.changes_seen.insert(key, rounds.changes);
    }
    Ok(failures)
}

fn denial(policy: &str, binding: Option<&Binding>, why: &str) -> String {
    match binding {
        Some(binding) => format!("policy '{policy}' with binding '{}' denied request: {why}", binding.name),
        None => format!("policy {policy:?} denied request: {why}"),
    }
}
