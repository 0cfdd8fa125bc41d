//! The order in which policies and webhooks are asked.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use kubecodec::Status;

use super::policy::{self, Policies};
use super::webhooks::{self, Webhooks};
use super::{AdmissionPlugin, Context, Endpoint, Operation, Request, Source};
use crate::webhook::Client;

pub(crate) struct Chain {
    pub source: Source,
    policies: Policies,
    webhooks: Webhooks,
}

/// Those whose rules are about one endpoint. A write keeps them through all its tries.
pub(crate) struct Selection {
    policies: policy::Selected,
    webhooks: webhooks::Selected,
}

/// A write that admission has a say in.
pub(crate) struct Admitting {
    pub context: Arc<Context>,
    selection: Selection,
}

/// How far the mutation of one object has come. If anything changes it, there is a second round and no third.
#[derive(Default)]
pub(crate) struct Rounds {
    pub is_second: bool,
    /// Counts the mutations that have changed the object.
    pub changes: usize,
    pub policies: policy::Invoked,
    pub webhooks: webhooks::Invoked,
}

impl Chain {
    /// `is_shared` tells that the objects are those of a real cluster, which no unreachable webhook may miss.
    pub(crate) fn new(source: Source, client: Client, disabled: &[AdmissionPlugin], is_shared: bool) -> Self {
        Self {
            policies: Policies::new(&source, disabled),
            webhooks: Webhooks::new(&source, client, disabled, is_shared),
            source,
        }
    }

    /// Fails until the whole configuration is known, with a message that names every right that is missing.
    pub(crate) async fn readiness(&self) -> Result<(), Status> {
        let (of_policies, of_webhooks) = tokio::join!(self.policies.failures(), self.webhooks.failures());
        let failures = [of_policies, of_webhooks].concat();
        let Some(first) = failures.first() else { return Ok(()) };
        let causes = Vec::from_iter(failures.iter().map(Status::message)).join(". Also, ");
        let refusal = Status::service_unavailable(format!("no write can be admitted: {causes}"));
        Err(refusal.with_retry_after(first.retry_after().unwrap_or_default()))
    }

    /// `None` if nothing is about such a write, which is the usual case.
    pub(crate) async fn select(
        &self,
        endpoint: &Endpoint,
        operations: &[Operation],
    ) -> Result<Option<Selection>, Status> {
        let selection = self.try_select(endpoint, operations).await;
        if selection.is_err() {
            Box::pin(self.readiness()).await?;
        }
        selection
    }

    fn try_select<'a>(
        &'a self,
        endpoint: &'a Endpoint,
        operations: &'a [Operation],
    ) -> BoxFuture<'a, Result<Option<Selection>, Status>> {
        Box::pin(async move {
            let webhooks = self.webhooks.select(endpoint, operations).await?;
            let policies = self.policies.select(endpoint, operations).await?;
            let is_empty = policies.is_empty() && webhooks.is_empty();
            Ok((!is_empty).then_some(Selection { policies, webhooks }))
        })
    }
}

impl Admitting {
    pub(crate) fn new(selection: Selection, context: Context) -> Self {
        Self { context: Arc::new(context), selection }
    }

    /// If so, the write may wait for seconds, and the webhook may write the same object meanwhile.
    pub(crate) fn may_call_webhooks(&self) -> bool {
        !self.selection.webhooks.is_empty()
    }

    /// One round of mutating policies and then webhooks.
    pub(crate) async fn mutate(&self, request: &mut Request, rounds: &mut Rounds) -> Result<(), Status> {
        self.selection.policies.mutate(request, rounds).await?;
        self.selection.webhooks.mutate(request, rounds).boxed().await
    }

    /// Both rounds, for a write that has no hooks to run between them. Tells whether the object has changed.
    pub(crate) async fn mutate_fully(&self, request: &mut Request) -> Result<bool, Status> {
        let mut rounds = Rounds::default();
        self.mutate(request, &mut rounds).await?;
        if rounds.changes > 0 {
            rounds.is_second = true;
            self.mutate(request, &mut rounds).await?;
        }
        Ok(rounds.is_second)
    }

    /// Validating policies, and then webhooks.
    pub(crate) async fn validate(&self, request: &Request) -> Result<(), Status> {
        self.selection.policies.validate(request).await?;
        self.selection.webhooks.validate(request).boxed().await
    }
}
