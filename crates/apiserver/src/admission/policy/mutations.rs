//! The expressions of a MutatingAdmissionPolicy.

use std::sync::Arc;

use http::StatusCode;
use kubecodec::cel::{Environment, Purpose};
use kubecodec::patch::Writer;
use kubecodec::{Resource, Status};
use serde_json::Value;

use super::definition::{environment_with_variables, message};
use crate::admission::expressions::{Expression, Inputs, compute, evaluate};
use crate::admission::{Matched, Request};
use crate::items;

pub(super) struct Mutations {
    environment: Environment,
    mutations: Vec<(Purpose, Expression)>,
}

pub(super) enum Fault {
    /// The policy's `failurePolicy` decides.
    Policy(String),
    /// It is the answer to the write.
    Write(Status),
}

impl Mutations {
    pub(super) fn new(spec: &Value) -> Self {
        let environment = environment_with_variables(spec);
        let mutation = |stated: &Value| {
            let (field, purpose) = match stated["patchType"].as_str() {
                Some("JSONPatch") => ("jsonPatch", Purpose::JsonPatch),
                _ => ("applyConfiguration", Purpose::ApplyConfiguration),
            };
            (purpose, Expression::new(&environment, &stated[field]["expression"], purpose))
        };
        Self { mutations: items(&spec["mutations"]).iter().map(mutation).collect(), environment }
    }

    pub(super) fn count(&self) -> usize {
        self.mutations.len()
    }

    /// What one of them makes of the object in `inputs`.
    pub(super) async fn apply(
        self: Arc<Self>,
        index: usize,
        inputs: Inputs,
        matched: &Matched,
        request: &Request,
    ) -> Result<Value, Fault> {
        let (purpose, object) = (self.mutations[index].0, inputs.objects.object.clone());
        let patch = evaluate(request, move |answers| {
            self.mutations[index].1.run(&inputs.evaluation(&self.environment).with_authorizer(answers))
        });
        let patch = patch.await.flatten().map_err(Fault::Policy)?;
        let writer = writer_of(matched);
        let mutated = compute(request, move || match purpose {
            Purpose::JsonPatch => writer.mutate_by_json_patch(&object, &patch),
            _ => writer.mutate_by_configuration(&object, patch.clone()),
        });
        mutated.await.flatten().map_err(|status| match status.code() {
            StatusCode::INTERNAL_SERVER_ERROR => Fault::Write(status),
            _ => Fault::Policy(message(status)),
        })
    }
}

fn writer_of(Matched(endpoint): &Matched) -> Writer {
    match endpoint.own_kind() {
        Some([group, version, kind]) => Resource::builder(group, version, kind)
            .codec(endpoint.resource().codec().clone())
            .build()
            .writer(),
        None => endpoint.layout.writer().clone(),
    }
}
