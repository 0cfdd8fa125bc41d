//! One try at a write that a cluster's policies or webhooks have a say in.

use std::sync::Arc;

use kubecodec::{DeleteOptions, Object, Status};
use serde_json::Value;

use super::delete;
use super::prepare::{Action, Change, Job, Prepared, Target};
use super::workers::Allowance;
use crate::access::User;
use crate::admission::{Admitting, Context, Endpoint, GROUP, Operation, Request, Rounds, Versioned, options};
use crate::hooks::{Claims, Proposal};
use crate::kind::Call;
use crate::storage::Entry;
use crate::store::{AllowCreation, Layout, Store};

/// What the server sets in the metadata, whatever a client sends.
const SERVERS_METADATA: [&str; 5] =
    ["creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"];

/// Whose write admission takes it for.
pub(crate) enum Admit {
    Request(Call),
    Server,
    /// It is not asked.
    Skip,
}

impl Store {
    /// `None` if no policy and no webhook is about such a write.
    pub(super) async fn admitting(
        &self,
        target: &Target,
        change: &Change,
    ) -> Result<Option<Admitting>, Status> {
        let operations: &[Operation] = match (change, &target.admit) {
            (Change::Amend(_), _) | (_, Admit::Skip) => return Ok(None),
            (Change::Delete(_), _) => &[Operation::Delete],
            _ if target.name.is_none() => &[Operation::Create],
            _ if target.subresource.is_some() => &[Operation::Update],
            _ => &[Operation::Create, Operation::Update],
        };
        let Some(chain) = self.backend.admission.get() else { return Ok(None) };
        let subresource = target.subresource.clone().unwrap_or_default();
        let endpoint = Endpoint { layout: self.layout.clone(), subresource };
        let Some(selection) = chain.select(&endpoint, operations).await? else { return Ok(None) };
        let call = if let Admit::Request(call) = &target.admit { Some(call) } else { None };
        let context = Context {
            endpoint,
            source: chain.source.clone(),
            namespace: target.namespace.clone().unwrap_or_default(),
            user: User::clone(&target.user),
            is_dry_run: target.is_dry_run,
            options: match change {
                Change::Delete(stated) => options::of_delete(stated),
                _ => options::of_query(call.and_then(|call| call.head().uri.query()), target.is_dry_run),
            },
            notes: call.map(|call| call.notes.clone()).unwrap_or_default(),
            first_call: Default::default(),
        };
        Ok(Some(Admitting::new(selection, context)))
    }

    /// A configuration of admission is then in force before its write is acknowledged.
    pub(crate) fn note_write(&self) {
        if let Some(chain) = self.backend.admission.get().filter(|_| self.layout.resource().group() == GROUP)
        {
            chain.source.note_change();
        }
    }
}

impl Job {
    /// `allow_creation` comes first, so that no webhook hears of an object that may not be created at all.
    pub(super) async fn prepare_admitted(
        self: &Arc<Self>,
        admitting: &Admitting,
        live: Option<Entry>,
        allowance: &mut Allowance,
        claims: &Claims,
        allow_creation: &AllowCreation<'_>,
    ) -> Result<Prepared, Status> {
        if let Change::Delete(options) = &*self.change {
            return self.admit_delete(admitting, live, options, allowance, claims).await;
        }
        self.await_conversions(live.as_ref(), allowance).await;
        let (mut proposal, live) = self.proposal(live, allowance, claims).await?;
        if live.is_none() {
            allow_creation(proposal.name().to_owned()).await?;
        }
        let mut request = self.mutate(admitting, &mut proposal, allowance).await?;
        self.run_hooks(&self.store.layout.hooks().allocate, &mut proposal).await?;
        let prepared = self.finish_proposal(proposal, live, allowance).await?;

        let (job, answer) = (self.clone(), prepared.answer.clone());
        let object = allowance.run_part(move || job.shown(&answer)).await?;
        // A handler may store something else than it was sent, and that has not been validated.
        if self.admitted().is_some_and(|sent| has_same_content(sent, &object)) {
            return Ok(prepared);
        }
        if request.name.is_empty() {
            request.name = prepared.answer.name().unwrap_or_default().into();
        }
        if request.endpoint().subresource == "scale" {
            request.forget_old_owners();
        }
        request.set_object(object.into());
        allowance.wait_for(admitting, admitting.validate(&request)).await?;
        Ok(prepared)
    }

    /// The kind's own hooks run before each round, so that what a webhook adds gets their defaults too.
    async fn mutate(
        &self,
        admitting: &Admitting,
        proposal: &mut Proposal,
        allowance: &mut Allowance,
    ) -> Result<Request, Status> {
        let hooks = &self.store.layout.hooks().mutate;
        let old_object = proposal.proposed.old_for_admission();
        let operation = if old_object.is_some() { Operation::Update } else { Operation::Create };
        let objects = Versioned { old_object: old_object.unwrap_or_default().into(), ..Versioned::default() };
        let name = proposal.object()["metadata"]["name"].as_str().unwrap_or_default();
        let mut request = Request::new(admitting.context.clone(), operation, name, objects);
        let mut rounds = Rounds::default();
        loop {
            proposal.refusal = None;
            self.run_hooks(hooks, proposal).await?;
            let object = proposal.proposed.object_for_admission();
            rounds.changes += usize::from(rounds.is_second && object != *request.objects().object);
            request.set_object(object.into());
            if self.admitted().is_some() {
                return Ok(request);
            }
            let changes_before = rounds.changes;
            allowance.wait_for(admitting, admitting.mutate(&mut request, &mut rounds)).await?;
            if rounds.changes == changes_before {
                return Ok(request);
            }
            proposal.proposed.set_admitted(Value::clone(&request.objects().object))?;
            if rounds.is_second {
                // No hook has seen this object yet, and one of them may have to refuse it.
                proposal.refusal = None;
                self.run_hooks(hooks, proposal).await?;
                return Ok(request);
            }
            rounds.is_second = true;
        }
    }

    /// What has passed admission for the same subresource on its way to a handler. It is not mutated twice.
    fn admitted(&self) -> Option<&Value> {
        let Admit::Request(call) = &self.target.admit else { return None };
        let is_same_endpoint = self.target.subresource.as_deref() == call.request().path().subresource();
        call.admitted.as_deref().filter(|_| is_same_endpoint)
    }

    /// What validating admission is shown of the object that is to be stored.
    fn shown(&self, object: &Object) -> Result<Value, Status> {
        let shown = match self.target.subresource.as_deref() {
            Some("scale") => &self.store.layout.writer().scale(object)?,
            _ => object,
        };
        self.store.layout.tree(shown)
    }

    async fn admit_delete(
        self: &Arc<Self>,
        admitting: &Admitting,
        live: Option<Entry>,
        options: &DeleteOptions,
        allowance: &mut Allowance,
        claims: &Claims,
    ) -> Result<Prepared, Status> {
        let layout = &self.store.layout;
        let stored = live.as_ref().map(|entry| self.store.stored(entry));
        let prepared = self.prepare(live, allowance, claims).await?;
        let stored = stored.ok_or_else(|| layout.resource().not_found(self.name()))??;
        let grace_period = delete::grace_period(layout, &stored, options);
        if matches!(prepared.action, Action::Nothing) && delete::is_under_way(layout, &stored, grace_period) {
            return Ok(prepared);
        }
        let old_object = layout.with_tree(layout.served(stored).await?, Layout::tree).await?;
        let objects = Versioned { old_object: old_object.into(), ..Versioned::default() };
        let name = match &self.target.admit {
            Admit::Request(call) => call.request().path().name().unwrap_or_default(),
            _ => self.name(),
        };
        let mut request = Request::new(admitting.context.clone(), Operation::Delete, name, objects);
        if layout.hooks().grace_period.is_some() {
            request.options["gracePeriodSeconds"] = grace_period.as_secs().into();
        }
        // kube-apiserver pins the delete of a namespace to the one that it has read.
        if request.endpoint().is_namespace() {
            request.options["preconditions"]["uid"] = request.objects().old_object["metadata"]["uid"].clone();
        }
        let verdict = async {
            admitting.mutate_fully(&mut request).await?;
            admitting.validate(&request).await
        };
        allowance.wait_for(admitting, verdict).await?;
        Ok(prepared)
    }
}

fn has_same_content(sent: &Value, stored: &Value) -> bool {
    let agree_but_for = |sent: &Value, stored: &Value, ignored: &[&str]| {
        let names =
            [sent, stored].into_iter().filter_map(Value::as_object).flat_map(|members| members.keys());
        names.filter(|name| !ignored.contains(&name.as_str())).all(|name| sent[name] == stored[name])
    };
    agree_but_for(sent, stored, &["metadata"])
        && agree_but_for(&sent["metadata"], &stored["metadata"], &SERVERS_METADATA)
}
