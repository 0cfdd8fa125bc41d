//! One try at a write, up to the bytes that are stored. It computes, and so runs within an allowance.

use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use bytes::Bytes;
use kubecodec::patch::{Budget, Decoded, Proposed, Write, Writer, Written};
use kubecodec::{DeleteOptions, Format, Object, Status, Warnings};
use uuid::Uuid;

use super::admit::Admit;
use super::delete;
use super::workers::Allowance;
use crate::access::User;
use crate::hooks::{Admission, Claims, Mutate, Proposal};
use crate::storage::Entry;
use crate::store::Store;
use crate::store::conversion::Conversions;

/// No vowels, so that no word comes of it.
const NAME_LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const NAME_SUFFIX: usize = 5;

/// Which object is written, by whom and how.
pub(crate) struct Target {
    pub namespace: Option<String>,
    /// `None` for a POST, whose object says it.
    pub name: Option<String>,
    pub subresource: Option<String>,
    pub user: User,
    pub admit: Admit,
    pub is_dry_run: bool,
    /// Whether the object gets its kind's time to live.
    pub may_expire: bool,
    /// The object of the outcome is held in this format, if the write has it so.
    pub answer_format: Format,
}

pub(crate) enum Change {
    Write(Write),
    /// A request's body, which is read on a worker.
    Request {
        bytes: usize,
        read: Box<dyn Fn() -> Result<Write, Status> + Send + Sync>,
    },
    /// One of [`Write::amend`], which no hook is asked about.
    Amend(Write),
    Delete(DeleteOptions),
}

impl Change {
    pub(super) fn body_bytes(&self) -> usize {
        if let Self::Request { bytes, .. } = self { *bytes } else { 0 }
    }
}

/// One write, which may be tried several times.
pub(super) struct Job {
    pub store: Arc<Store>,
    pub target: Arc<Target>,
    pub change: Arc<Change>,
    budget: Budget,
    /// The first try decodes the body, which spares a second hand-over to a worker.
    decoded: OnceLock<Result<Decoded, Status>>,
    conversions: Conversions,
}

/// What one try would do.
pub(super) struct Prepared {
    pub key: String,
    pub answer: Object,
    pub warnings: Warnings,
    pub action: Action,
}

pub(super) enum Action {
    Nothing,
    Put(Bytes),
    /// Becomes a `Put` once its conversion to the storage version has been awaited.
    Convert(Object),
    /// With the revision that the key must have.
    Remove(u64),
}

impl Job {
    pub(super) fn new(store: Arc<Store>, target: Arc<Target>, change: Arc<Change>, budget: Budget) -> Self {
        Self { store, target, change, budget, decoded: OnceLock::new(), conversions: Conversions::default() }
    }

    pub(super) fn name(&self) -> &str {
        self.target.name.as_deref().unwrap_or_default()
    }

    pub(super) fn is_delete(&self) -> bool {
        matches!(*self.change, Change::Delete(_))
    }

    pub(super) fn generates_name(&self) -> bool {
        matches!(self.decoded.get(), Some(Ok(decoded)) if decoded.generates_name())
    }

    /// One hand-over to a worker does it all, unless a hook has to be awaited on the way.
    pub(super) async fn prepare(
        self: &Arc<Self>,
        live: Option<Entry>,
        allowance: &mut Allowance,
        claims: &Claims,
    ) -> Result<Prepared, Status> {
        self.await_conversions(live.as_ref(), allowance).await;
        let hooks = self.store.layout.hooks();
        if !self.is_mutable() || (hooks.mutate.is_empty() && hooks.allocate.is_empty()) {
            let job = self.clone();
            return allowance.run(move || job.prepare_at_once(live)).await;
        }
        let (mut proposal, live) = self.proposal(live, allowance, claims).await?;
        self.run_hooks(&hooks.mutate, &mut proposal).await?;
        self.run_hooks(&hooks.allocate, &mut proposal).await?;
        self.finish_proposal(proposal, live, allowance).await
    }

    fn is_mutable(&self) -> bool {
        matches!(*self.change, Change::Write(_) | Change::Request { .. })
            && !matches!(self.target.subresource.as_deref(), Some("status" | "scale"))
    }

    pub(super) async fn proposal(
        self: &Arc<Self>,
        live: Option<Entry>,
        allowance: &mut Allowance,
        claims: &Claims,
    ) -> Result<(Proposal, Option<(Entry, Object)>), Status> {
        let job = self.clone();
        let (proposed, live) = allowance.run_part(move || job.propose(live)).await?;
        let proposal = Proposal {
            proposed,
            write: self.store.write_context(&self.target),
            claims: (!self.target.is_dry_run).then(|| claims.clone()),
            refusal: None,
        };
        Ok((proposal, live))
    }

    pub(super) async fn run_hooks(&self, hooks: &[Mutate], proposal: &mut Proposal) -> Result<(), Status> {
        if self.is_mutable() {
            for hook in hooks {
                hook(proposal).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn finish_proposal(
        self: &Arc<Self>,
        proposal: Proposal,
        live: Option<(Entry, Object)>,
        allowance: &mut Allowance,
    ) -> Result<Prepared, Status> {
        let (job, Proposal { proposed, refusal, .. }) = (self.clone(), proposal);
        let prepared = allowance.run(move || job.finish(proposed, live)).await?;
        refusal.map_or(Ok(prepared), Err)
    }

    /// Proposes until no conversion is left to await. Meanwhile it holds no worker, and only the memory that it used.
    pub(super) async fn await_conversions(self: &Arc<Self>, live: Option<&Entry>, allowance: &mut Allowance) {
        if !self.store.layout.awaits_conversions() || self.is_delete() {
            return;
        }
        self.conversions.clear();
        loop {
            let (job, live) = (self.clone(), live.cloned());
            // The run that counts meets any refusal again.
            _ = allowance.run(move || job.propose(live).map(drop)).await;
            if !self.conversions.has_stopped() {
                return;
            }
            self.conversions.answer(&self.store.layout).await;
        }
    }

    fn prepare_at_once(&self, live: Option<Entry>) -> Result<Prepared, Status> {
        if let Change::Delete(options) = &*self.change {
            let live = live.ok_or_else(|| self.store.layout.resource().not_found(self.name()))?;
            return self.prepare_delete(&live, options);
        }
        let (proposed, live) = self.propose(live)?;
        self.finish(proposed, live)
    }

    /// Also gives the entry back, with its object.
    fn propose(&self, live: Option<Entry>) -> Result<(Proposed, Option<(Entry, Object)>), Status> {
        let writer = self.store.layout.writer();
        let decoded = self.decoded.get_or_init(|| match &*self.change {
            Change::Write(write) | Change::Amend(write) => self.decode(writer, write.clone()),
            Change::Request { read, .. } => self.decode(writer, read()?),
            Change::Delete(_) => Err(Status::internal("a delete has no body to decode")),
        });
        let decoded = decoded.as_ref().map_err(Status::clone)?;
        let stored = live.as_ref().map(|entry| self.store.stored(entry)).transpose()?;
        let proposed = self.conversions.propose(&self.store.layout, stored.as_ref(), decoded)?;
        Ok((proposed, live.zip(stored)))
    }

    fn finish(&self, mut proposed: Proposed, live: Option<(Entry, Object)>) -> Result<Prepared, Status> {
        let layout = &self.store.layout;
        if live.is_none() {
            proposed = proposed.with_identity(Uuid::new_v4().to_string(), name_suffix());
        }
        let written = self.validate_and_encode(proposed)?;
        let action = match live {
            Some((entry, _)) if delete::is_due(layout, written.object()) => Action::Remove(entry.revision()),
            // A write that changes nothing is still how an object moves to the present storage version.
            Some((_, stored)) if !written.is_changed() && layout.is_in_storage_version(&stored) => {
                Action::Nothing
            }
            _ if layout.awaits_conversion_for_storage(&written) => Action::Convert(written.object().clone()),
            _ => Action::Put(layout.encode_written(&written)?),
        };
        let answer = self.answer(&written);
        let key = layout.key(self.target.namespace.as_deref(), &answer.name().unwrap_or_default())?;
        Ok(Prepared { key, answer, warnings: Warnings::from(&written), action })
    }

    /// In the stored version, so that a delete needs no conversion.
    fn prepare_delete(&self, entry: &Entry, options: &DeleteOptions) -> Result<Prepared, Status> {
        let layout = &self.store.layout;
        let stored = self.store.stored(entry)?;
        delete::check_preconditions(layout, &stored, options)?;
        let finalizers = delete::finalizers(layout, &stored, options);
        let prepared = |answer, action| Prepared {
            key: entry.key().to_owned(),
            answer,
            warnings: Warnings::new(),
            action,
        };
        let grace_period = delete::grace_period(layout, &stored, options);
        if delete::is_under_way(layout, &stored, grace_period) {
            return Ok(prepared(stored, Action::Nothing));
        }
        let goes_at_once =
            finalizers.is_empty() && grace_period.is_zero() && !layout.hooks().has_say_in_deleting(&stored);
        let mark = || {
            let writer = layout.writer_of(&stored);
            let delete = self.decode(writer, Write::delete(finalizers, grace_period))?;
            self.validate_and_encode(writer.propose(Some(&stored), &delete, SystemTime::now())?)
        };
        if goes_at_once {
            // As in kube-apiserver, the answer of a kind with grace periods shows that there was none.
            let marked = if layout.hooks().grace_period.is_some() { mark().ok() } else { None };
            let answer = marked.map_or(stored, |marked| self.answer(&marked));
            return Ok(prepared(answer, Action::Remove(entry.revision())));
        }
        let written = mark()?;
        Ok(if grace_period.is_zero() && !layout.hooks().holds(written.object()) {
            prepared(stored, Action::Remove(entry.revision()))
        } else if written.is_changed() {
            prepared(self.answer(&written), Action::Put(layout.encode_marked(&written)?))
        } else {
            prepared(stored, Action::Nothing)
        })
    }

    fn decode(&self, writer: &Writer, write: Write) -> Result<Decoded, Status> {
        writer.decode(&write.with_budget(self.budget.clone()).with_dry_run(self.target.is_dry_run))
    }

    fn validate_and_encode(&self, proposed: Proposed) -> Result<Written, Status> {
        let hooks = self.store.layout.hooks();
        let hooks = match *self.change {
            Change::Write(_) | Change::Request { .. } => &hooks.admit[..],
            Change::Amend(_) => &[],
            Change::Delete(_) => &hooks.admit_delete,
        };
        if hooks.is_empty() {
            return proposed.validate()?.encode();
        }
        let validated = proposed.validate_with(|object, old| {
            let name = object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
            let admission = Admission {
                resource: self.store.layout.resource(),
                name: &name,
                old,
                user: &self.target.user,
                subresource: self.target.subresource.as_deref(),
                is_dry_run: self.target.is_dry_run,
            };
            admission.ask(hooks, object)
        });
        validated?.encode()
    }

    fn answer(&self, written: &Written) -> Object {
        let protobuf = written.protobuf().filter(|_| self.target.answer_format == Format::Protobuf);
        protobuf.or(written.known_part()).unwrap_or(written.object()).clone()
    }
}

fn name_suffix() -> String {
    let random = Uuid::new_v4().into_bytes();
    random[..NAME_SUFFIX]
        .iter()
        .map(|&byte| char::from(NAME_LETTERS[usize::from(byte) % NAME_LETTERS.len()]))
        .collect()
}
