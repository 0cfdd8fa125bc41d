//! Admission webhooks: which of them a write is about, and what their answers lead to.

mod mutating;
mod review;
mod webhook;

use std::sync::Arc;

use futures_util::future::join_all;
use kubecodec::Status;
pub(crate) use mutating::Invoked;
use webhook::{Configuration, Webhook};

use super::{AdmissionPlugin, Endpoint, GROUP, Operation, Request, Source, Watched};
use crate::webhook::Client;

pub(super) struct Webhooks {
    caller: Caller,
    /// Each is `None` if its plugin is disabled.
    mutating: Option<Watched<Configuration>>,
    validating: Option<Watched<Configuration>>,
}

#[derive(Clone)]
struct Caller {
    client: Client,
    /// Whether a webhook that may not be dialled refuses the write, whatever its `failurePolicy`.
    must_reach_all: bool,
}

pub(super) struct Selected {
    caller: Caller,
    /// Each with its place among all of its type, which audit annotations name.
    mutating: Vec<(usize, Arc<Webhook>)>,
    validating: Vec<(usize, Arc<Webhook>)>,
}

impl Webhooks {
    pub(super) fn new(
        source: &Source,
        client: Client,
        disabled: &[AdmissionPlugin],
        must_reach_all: bool,
    ) -> Self {
        let watch = |plugin, plural| {
            (!disabled.contains(&plugin))
                .then(|| Watched::new(source, [GROUP, "v1", plural], Configuration::new))
        };
        Self {
            caller: Caller { client, must_reach_all },
            mutating: watch(AdmissionPlugin::MutatingAdmissionWebhook, "mutatingwebhookconfigurations"),
            validating: watch(AdmissionPlugin::ValidatingAdmissionWebhook, "validatingwebhookconfigurations"),
        }
    }

    /// Why each part of the configuration that is not known is not.
    pub(super) async fn failures(&self) -> Vec<Status> {
        let loads = join_all(self.mutating.iter().chain(&self.validating).map(Watched::get)).await;
        loads.into_iter().filter_map(Result::err).collect()
    }

    pub(super) async fn select(
        &self,
        endpoint: &Endpoint,
        operations: &[Operation],
    ) -> Result<Selected, Status> {
        let mut selected =
            Selected { caller: self.caller.clone(), mutating: Vec::new(), validating: Vec::new() };
        if endpoint.is_exempt_from_webhooks() {
            return Ok(selected);
        }
        for (watched, found) in
            [(&self.mutating, &mut selected.mutating), (&self.validating, &mut selected.validating)]
        {
            let Some(watched) = watched else { continue };
            let configurations = watched.get().await?;
            let all = configurations.iter().flat_map(|configuration| &configuration.webhooks);
            for (index, webhook) in all.enumerate() {
                if webhook.criteria.may_match(endpoint, operations) {
                    found.push((index, webhook.clone()));
                }
            }
        }
        Ok(selected)
    }
}

impl Selected {
    pub(super) fn is_empty(&self) -> bool {
        self.mutating.is_empty() && self.validating.is_empty()
    }

    /// Calls all at once. Of several refusals, that of the first webhook is the answer.
    pub(super) async fn validate(&self, request: &Request) -> Result<(), Status> {
        let mut calls = Vec::new();
        for (_, webhook) in &self.validating {
            if let Some(matched) = webhook.matches(request).await? {
                let index = calls.len();
                calls.push(async move {
                    if webhook.ask(&self.caller, request, &matched, false).await?.is_none() {
                        let key =
                            format!("failed-open.validating.webhook.admission.k8s.io/round_0_index_{index}");
                        request.annotate(key, webhook.name.clone());
                    }
                    Ok(())
                });
            }
        }
        join_all(calls).await.into_iter().collect()
    }
}
