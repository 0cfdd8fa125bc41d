//! The one way of a write: read the stored object, prepare the new one, and store it if nobody came between.

mod admit;
mod delete;
mod journal;
mod key_locks;
mod prepare;
mod review;
mod unreadable;
mod workers;

use std::sync::Arc;

pub(crate) use admit::Admit;
use futures_util::future::BoxFuture;
pub(super) use journal::Annotate;
pub use journal::{Note, PendingWrite};
pub(super) use key_locks::KeyLocks;
use kubecodec::{Object, Status, Warnings};
use prepare::{Action, Job, Prepared};
pub(crate) use prepare::{Change, Target};
use workers::Allowance;
pub(crate) use workers::{Reservation, Workers};

use super::Store;
use crate::admission::Admitting;
use crate::hooks::Claims;
use crate::storage::{DeleteOptions, Entry, ErrorKind, PutOptions};

/// Each lost race means that another write was made, so this is only reached under a flood.
const ATTEMPTS: usize = 100;

pub(crate) struct Outcome {
    /// That of a delete is in the version in which it was stored.
    pub object: Object,
    pub effect: Effect,
    pub warnings: Warnings,
}

enum Commit {
    Done(Outcome),
    /// The key was not as expected. The storage may have said what it holds now.
    Lost(Option<Entry>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Created,
    Kept,
    Removed,
}

/// Is given the name of an object that a write would create.
pub(crate) type AllowCreation<'a> = dyn Fn(String) -> BoxFuture<'a, Result<(), Status>> + Send + Sync + 'a;

impl Store {
    /// A write that never creates.
    pub(crate) async fn change(self: &Arc<Self>, target: Target, change: Change) -> Result<Outcome, Status> {
        self.write(target, change, &|name| {
            Box::pin(std::future::ready(Err(self.layout.resource().not_found(&name))))
        })
        .await
    }

    pub(crate) fn write<'a>(
        self: &'a Arc<Self>,
        target: Target,
        change: Change,
        allow_creation: &'a AllowCreation<'_>,
    ) -> BoxFuture<'a, Result<Outcome, Status>> {
        Box::pin(async move {
            let namespace = target.namespace.as_deref();
            let key = target.name.as_deref().map(|name| self.layout.key(namespace, name)).transpose()?;
            let admitting = self.admitting(&target, &change).await?;
            let lock = match &key {
                Some(key) => Some(self.backend.key_locks.lock(self.layout.lock_name(key)).await),
                None => None,
            };
            let write = Box::pin(self.within_allowance(
                target,
                change,
                key.as_deref(),
                admitting.as_ref(),
                allow_creation,
            ));
            match &admitting {
                // A webhook may be slow, and may itself write this object. From then on the write races instead.
                Some(admitting) => admitting.context.first_call.holding(lock, write).await,
                None => write.await,
            }
        })
    }

    async fn within_allowance(
        self: &Arc<Self>,
        target: Target,
        change: Change,
        key: Option<&str>,
        admitting: Option<&Admitting>,
        allow_creation: &AllowCreation<'_>,
    ) -> Result<Outcome, Status> {
        let workers = &self.backend.workers;
        let needs_worker = admitting.is_some() || self.may_block(&change);
        let mut allowance = workers.first_allowance(change.body_bytes(), needs_worker).await?;
        let (target, change) = (Arc::new(target), Arc::new(change));
        loop {
            let job = Job::new(self.clone(), target.clone(), change.clone(), allowance.budget.clone());
            match self.race(Arc::new(job), key, admitting, &mut allowance, allow_creation).await {
                Err(refusal) => allowance = workers.next_allowance(allowance, refusal).await?,
                outcome => return outcome,
            }
        }
    }

    /// Whether it runs code of an author's that was never told not to block, or has a body whose size is not known.
    fn may_block(&self, change: &Change) -> bool {
        let hooks = self.layout.hooks();
        let change_may_block = match change {
            Change::Request { .. } => !hooks.admit.is_empty(),
            Change::Delete(_) => !hooks.admit_delete.is_empty(),
            // These come from code in the process, so no body tells their size.
            Change::Write(_) | Change::Amend(_) => true,
        };
        change_may_block || hooks.rules_may_block || self.layout.awaits_conversions()
    }

    /// Tries until no other write has come between the read and the store.
    async fn race(
        &self,
        job: Arc<Job>,
        key: Option<&str>,
        admitting: Option<&Admitting>,
        allowance: &mut Allowance,
        allow_creation: &AllowCreation<'_>,
    ) -> Result<Outcome, Status> {
        let mut present = None;
        let mut last_name = String::new();
        for _ in 0..ATTEMPTS {
            let live = match key {
                Some(_) if present.is_some() => present.take(),
                Some(key) => self.storage().get(key).await?,
                None => None,
            };
            let expected = live.as_ref().map(Entry::revision);
            self.backend
                .workers
                .fit_to_stored(allowance, live.as_ref().map_or(0, |entry| entry.value().len()));
            let claims = Claims::new(self.storage(), &self.backend.key_prefix);
            let mut name = String::new();
            let replaced = self.backend.journal.get().and_then(|_| live.clone());
            let attempt = async {
                let to_review = (!self.reviewers(&job.change).is_empty()).then(|| live.clone());
                let prepared = match admitting {
                    Some(admitting) => {
                        Box::pin(job.prepare_admitted(admitting, live, allowance, &claims, allow_creation))
                            .await?
                    }
                    None => job.prepare(live, allowance, &claims).await?,
                };
                name = prepared.answer.name().unwrap_or_default().into_owned();
                if expected.is_none() {
                    allow_creation(name.clone()).await?;
                }
                if let Some(live) = to_review {
                    Box::pin(self.review(&job.target, &job.change, live, &prepared.answer)).await?;
                }
                let note = self.note_of(&job, &prepared, replaced.as_ref());
                claims.guard(self.commit(&job, prepared, expected, note)).await
            };
            let commit = attempt.await;
            claims.release().await;
            match commit? {
                Commit::Done(outcome) => return Ok(outcome),
                Commit::Lost(found) => present = found,
            }
            // A mutation may have set a name in place of a generated one.
            if key.is_none() && (!job.generates_name() || name == last_name) {
                return Err(self.name_taken(&name, present));
            }
            last_name = name;
        }
        let why = "the object has been modified again and again while this request was tried";
        Err(self.layout.resource().conflict(job.name(), why))
    }

    fn name_taken(&self, name: &str, holder: Option<Entry>) -> Status {
        let resource = self.layout.resource();
        match holder.and_then(|entry| self.stored(&entry).ok()) {
            Some(holder) => Status::name_taken(resource.group(), resource.plural(), &holder),
            None => resource.already_exists(name),
        }
    }

    async fn commit(
        &self,
        job: &Job,
        prepared: Prepared,
        expected: Option<u64>,
        note: Option<Note>,
    ) -> Result<Commit, Status> {
        let Prepared { key, mut answer, warnings, mut action } = prepared;
        if let Action::Convert(object) = action {
            action = Action::Put(self.layout.convert_and_encode(object).await?);
        }
        let effect = match (&action, expected) {
            (Action::Remove(_), _) => Effect::Removed,
            (_, Some(_)) => Effect::Kept,
            (_, None) => Effect::Created,
        };
        if job.target.is_dry_run
            && expected.is_none()
            && let Some(present) = self.storage().get(&key).await?
        {
            return Ok(Commit::Lost(Some(present)));
        }
        if matches!(action, Action::Put(_)) {
            self.refuse_if_encrypted(&answer).await?;
        }
        let note = match note {
            Some(note) => self.store_note(note, &action).await?,
            None => None,
        };
        let stored = match &action {
            Action::Put(value) if !job.target.is_dry_run => {
                let options = expected.map_or_else(PutOptions::if_absent, PutOptions::if_revision);
                let time_to_live = self.layout.strategy().time_to_live.filter(|_| job.target.may_expire);
                self.storage().put(&key, value.clone(), options.with_time_to_live(time_to_live)).await
            }
            Action::Remove(revision) if !job.target.is_dry_run => {
                self.storage().delete(&key, DeleteOptions::if_revision(*revision)).await
            }
            _ => return Ok(Commit::Done(Outcome { object: answer, effect, warnings })),
        };
        if let (Some(note), Err(failure)) = (note, &stored) {
            self.withdraw_note(note, failure).await;
        }
        let revision = match stored {
            Err(error) if error.kind() == ErrorKind::Conflict => {
                return Ok(Commit::Lost(error.present().cloned()));
            }
            stored => stored?,
        };
        self.note_write();
        answer = match action {
            // As in kube-apiserver, the update that takes the last finalizer away keeps its version.
            Action::Remove(_) if !job.is_delete() => answer,
            // The way to the storage version and back may have changed it. If it fails, the write is still made.
            Action::Put(value) if !job.is_delete() && !self.layout.is_in_storage_version(&answer) => {
                let read_back = self.layout.read(&Entry::new(key, value, revision)).await;
                read_back
                    .or_else(|_| answer.with_resource_version(&revision.to_string()))
                    .map_err(Status::internal)?
            }
            _ => answer.with_resource_version(&revision.to_string()).map_err(Status::internal)?,
        };
        Ok(Commit::Done(Outcome { object: answer, effect, warnings }))
    }
}
