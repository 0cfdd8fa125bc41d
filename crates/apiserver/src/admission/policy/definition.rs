//! What validating and mutating policies have in common: their bindings, and which of those a write meets.

use std::sync::Arc;

use kubecodec::Status;
use kubecodec::cel::Environment;
use serde_json::Value;

use super::params::{ParamKind, ParamRef, Params};
use crate::admission::conditions::{Conditions, environment_of};
use crate::admission::expressions::{Inputs, Lazy};
use crate::admission::{Criteria, Matched, Request};
use crate::{items, text};

/// `P` is what its expressions are compiled to.
pub(super) struct Policy<P> {
    pub name: String,
    pub ignores_failures: bool,
    pub is_reinvoked: bool,
    pub criteria: Criteria,
    pub conditions: Conditions,
    pub program: Lazy<P>,
    param_kind: Option<ParamKind>,
}

pub(super) struct Binding {
    pub name: String,
    pub policy_name: String,
    pub actions: Vec<String>,
    pub criteria: Criteria,
    param_ref: Option<ParamRef>,
}

/// A policy, with one of its bindings and one object of params.
pub(super) struct Invocation<'a> {
    pub binding: &'a Binding,
    pub matched: Matched,
    /// Null if it has none.
    pub params: Arc<Value>,
}

/// Why a policy refuses a write.
pub(super) struct Refusal<'a> {
    /// `None` if the fault is the policy's own.
    pub binding: Option<&'a Binding>,
    pub message: String,
}

/// With the policy's variables.
pub(super) fn environment_with_variables(spec: &Value) -> Environment {
    let mut environment = environment_of(spec);
    for variable in items(&spec["variables"]) {
        // One that does not compile is the failure of what reads it.
        _ = environment.define(&text(&variable["name"]), &text(&variable["expression"]));
    }
    environment
}

impl Binding {
    pub(super) fn new(object: &Value) -> Self {
        let spec = &object["spec"];
        Self {
            name: text(&object["metadata"]["name"]),
            policy_name: text(&spec["policyName"]),
            actions: items(&spec["validationActions"]).iter().map(text).collect(),
            criteria: Criteria::of_match_resources(&spec["matchResources"]),
            param_ref: ParamRef::new(&spec["paramRef"]),
        }
    }
}

impl<P: Send + Sync + 'static> Policy<P> {
    pub(super) fn new(object: &Value, compile: fn(&Value) -> P) -> Self {
        let spec = &object["spec"];
        Self {
            name: text(&object["metadata"]["name"]),
            ignores_failures: spec["failurePolicy"] == "Ignore",
            is_reinvoked: spec["reinvocationPolicy"] == "IfNeeded",
            criteria: Criteria::of_match_resources(&spec["matchConstraints"]),
            conditions: Conditions::of(spec),
            program: Lazy::new(spec, compile),
            param_kind: ParamKind::new(&spec["paramKind"]),
        }
    }

    /// In their order, each way in which it is to run for the write, and each that it cannot be run in. The latter
    /// are left out if it ignores failures.
    pub(super) async fn invocations<'a>(
        &self,
        bindings: &'a [Arc<Binding>],
        params: &Params,
        request: &Request,
    ) -> Vec<Result<Invocation<'a>, Refusal<'a>>> {
        let mut found = Vec::new();
        if let Err(why) = self.find(bindings, params, request, &mut found).await {
            found.push(Err(Refusal { binding: None, message: format!("failed to configure policy: {why}") }));
        }
        found.retain(|invocation| invocation.is_ok() || !self.ignores_failures);
        found
    }

    async fn find<'a>(
        &self,
        bindings: &'a [Arc<Binding>],
        params: &Params,
        request: &Request,
        found: &mut Vec<Result<Invocation<'a>, Refusal<'a>>>,
    ) -> Result<(), String> {
        let Some(matched) = self.criteria.matches(request).await.map_err(message)? else { return Ok(()) };
        let objects = match &self.param_kind {
            Some(kind) => Some(params.objects_of(kind).await?),
            None => None,
        };
        for binding in bindings {
            let collected = match (binding.criteria.matches(request).await, &objects, &binding.param_ref) {
                (Ok(None), ..) => continue,
                (Err(status), ..) => Err(message(status)),
                (_, Some(objects), Some(reference)) => reference.collect(objects, request.namespace()).await,
                _ => Ok(vec![Arc::default()]),
            };
            match collected {
                Ok(all) => {
                    found.extend(
                        all.into_iter()
                            .map(|params| Ok(Invocation { binding, matched: matched.clone(), params })),
                    );
                }
                Err(why) => {
                    let message = format!("failed to configure binding: {why}");
                    found.push(Err(Refusal { binding: Some(binding), message }));
                }
            }
        }
        Ok(())
    }
}

impl Invocation<'_> {
    /// `namespace` is what [`namespace_object`] gives. The error is the policy's failure.
    pub(super) async fn inputs(&self, request: &Request, namespace: &Arc<Value>) -> Result<Inputs, String> {
        let mut inputs = Inputs::of(request, &self.matched).await.map_err(message)?;
        inputs.params = self.params.clone();
        inputs.namespace = namespace.clone();
        Ok(inputs)
    }
}

/// The value of `namespaceObject`, which is null for a Namespace itself.
pub(super) async fn namespace_object(request: &Request) -> Result<Arc<Value>, Status> {
    if request.endpoint().is_namespace() {
        return Ok(Arc::default());
    }
    Ok(request.namespace_object().await?.unwrap_or_default())
}

pub(super) fn message(status: Status) -> String {
    status.message().to_owned()
}

/// `status`, with the details that name the object of the request.
pub(super) fn about_object(status: Status, request: &Request) -> Status {
    let (resource, named) = (request.endpoint().resource(), request.forbidden(""));
    status.with_object(resource.group(), resource.plural(), named.name().unwrap_or_default())
}
