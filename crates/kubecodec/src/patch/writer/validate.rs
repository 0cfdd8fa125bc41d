//! The third stage: what the server makes of the object that a request asks for, and whether that is valid.

use std::fmt;

use serde_json::Value;

use super::strategy::{Attempt, Draft, Verb};
use super::{Validated, metadata, unstorable};
use crate::budget::Meter;
use crate::decode::Tree;
use crate::encode::filter::guard;
use crate::object::{Cause, Object, Status};
use crate::patch::rules::Context;

/// The most that a name may have, for it to be a DNS label.
const MAX_GENERATED_NAME: usize = 63;

/// The object that a write asks for, with its owners recorded. Made by
/// [`Writer::propose`](super::Writer::propose). Neither of its objects has managedFields.
pub struct Proposed {
    draft: Draft,
    meter: Meter,
    is_mutated: bool,
    /// For a new object: its uid, and what to add to its `generateName`.
    identity: Option<(String, String)>,
}

impl Proposed {
    pub(super) fn new(draft: Draft, meter: Meter) -> Self {
        Self { draft, meter, is_mutated: false, identity: None }
    }

    /// The live object in the writer's version, or `None` if the write creates one.
    pub fn old(&self) -> Option<&Value> {
        self.draft.live.as_ref().map(|live| &live.value)
    }

    /// The new object.
    pub fn object(&self) -> &Value {
        &self.draft.new.value
    }

    /// The new object, for mutating admission. It is decoded and defaulted again, and nobody owns the changes.
    pub fn object_mut(&mut self) -> &mut Value {
        self.is_mutated = true;
        &mut self.draft.new.value
    }

    /// The new object as a cluster's webhooks are shown it: with its managedFields, or as a Scale if that is written.
    pub fn object_for_admission(&self) -> Value {
        self.draft.shown_object()
    }

    /// The same for the live object.
    pub fn old_for_admission(&self) -> Option<Value> {
        self.draft.shown_old()
    }

    /// Takes what webhooks have made of [that object](Self::object_for_admission). Nobody owns their changes. If
    /// they have broken its managedFields, those stay as they were, with a warning.
    ///
    /// # Errors
    /// 500 if it is no object.
    pub fn set_admitted(&mut self, object: Value) -> Result<(), Status> {
        self.is_mutated = true;
        self.draft.take_admitted(object)
    }

    /// If the write creates an object, gives it this uid and, unless it has a name, its `generateName` followed
    /// by `suffix`.
    #[must_use]
    pub fn with_identity(self, uid: String, suffix: String) -> Self {
        Self { identity: Some((uid, suffix)), ..self }
    }

    /// Sets what the server sets, and validates the result. This is the third [stage](crate::patch).
    ///
    /// # Errors
    /// 409 for a stale object, 422 for an invalid one, and those of the writer's own admission hook.
    pub fn validate(self) -> Result<Validated, Status> {
        self.run(None::<fn(&mut Value, Option<&Value>) -> Result<(), Status>>)
    }

    /// As [`validate`](Self::validate), with a hook for this write alone. It runs after any
    /// [of the writer's](super::Writer::with_admission), and is given the same.
    ///
    /// # Errors
    /// Those of [`validate`](Self::validate) and of `admit`.
    pub fn validate_with(
        self,
        admit: impl FnOnce(&mut Value, Option<&Value>) -> Result<(), Status>,
    ) -> Result<Validated, Status> {
        self.run(Some(admit))
    }

    fn run(
        self,
        hook: Option<impl FnOnce(&mut Value, Option<&Value>) -> Result<(), Status>>,
    ) -> Result<Validated, Status> {
        let Self { draft, meter, is_mutated, identity } = self;
        let (draft, meter) = meter.run(|| draft.validate(is_mutated, identity, hook))?;
        Ok(Validated { draft, meter })
    }
}

impl Draft {
    fn validate(
        self,
        is_mutated: bool,
        identity: Option<(String, String)>,
        hook: Option<impl FnOnce(&mut Value, Option<&Value>) -> Result<(), Status>>,
    ) -> Result<Self, Status> {
        let Self { mut attempt, live, mut new, entries } = self;
        let old = live.as_ref().map(|live| &live.value);
        if is_mutated {
            new.unsettle();
            new = attempt.as_stored(new)?;
            attempt.check_name(&mut new, old)?;
        }

        let mut causes = Vec::new();
        if attempt.verb != Verb::Amend {
            attempt.check_preconditions(&new.value, old)?;
            attempt.check_write_guard(&new.value)?;
            attempt.drop_repeated_owners(&mut new.value);
            if attempt.restore_ignored(&mut new.value, old) {
                new.unsettle();
            }
            // A default may follow from what the server sets or restores now.
            let is_as_stored =
                |name| old.is_some_and(|old| old["metadata"][name] == new.value["metadata"][name]);
            new.is_defaulted &= ["uid", "creationTimestamp", "generation"].into_iter().all(is_as_stored);
            causes = attempt.set_system_fields(&mut new.value, old);
        }
        if let (Some((uid, suffix)), None) = (identity, old) {
            identify(&mut new.value, uid, &suffix);
        }

        // Whatever is stored can be deleted, so a delete answers only for the faults that a hook adds.
        let excused = match attempt.verb {
            Verb::Amend => attempt.faults(&new.value, old),
            _ => Vec::new(),
        };
        let own_hook = attempt.writer.admission.as_ref().filter(|_| attempt.verb != Verb::Amend);
        if causes.is_empty() && (own_hook.is_some() || hook.is_some()) {
            // Pruning would drop the nulls that such an apply is refused for, so it waits unless a hook needs it.
            let is_unpruned = attempt.verb == Verb::Apply && attempt.writer.kind.structural().is_some();
            let unpruned = is_unpruned.then(|| new.value.clone());
            if let Some(admit) = own_hook {
                admit(&mut new.value, old)?;
            }
            if let Some(admit) = hook {
                admit(&mut new.value, old)?;
            }
            if unpruned.is_none_or(|before| before != new.value) {
                new.unsettle();
                new = attempt.as_stored(new)?;
            }
        }
        let mut faults_by_rules = Vec::new();
        let rules = attempt.writer.rules.clone().filter(|_| attempt.verb != Verb::Amend);
        if let Some(rules) = &rules {
            let write = Context { old, subresource: &attempt.options.subresource, now: attempt.now };
            if rules.prepare(&mut new.value, &write) {
                new.unsettle();
            }
            new = attempt.as_stored(new)?;
            if !rules.is_typed() {
                faults_by_rules = rules.validate(&new.value, &write, &mut attempt.warnings);
            }
        }
        causes.extend(attempt.faults(&new.value, old).into_iter().filter(|cause| !excused.contains(cause)));
        causes.extend(faults_by_rules);
        if let Some(rules) = rules.filter(|rules| rules.is_typed() && causes.is_empty()) {
            let write = Context { old, subresource: &attempt.options.subresource, now: attempt.now };
            causes = rules.validate(&new.value, &write, &mut attempt.warnings);
        }
        if !causes.is_empty() {
            let refusal = attempt.writer.kind.invalid(metadata::text(&new.value, "name"), causes);
            return Err(refusal.with_warnings(&attempt.warnings));
        }

        // An apply is validated before it is pruned, as in kube-apiserver.
        let mut new = attempt.as_stored(new)?;
        attempt.set_generation(&mut new.value, old);
        if let Some(live) = &live {
            attempt.writer.check_nothing_is_lost(live, &new.value)?;
        }
        Ok(Self { attempt, live, new, entries })
    }
}

impl Attempt {
    fn as_stored(&self, new: Tree) -> Result<Tree, Status> {
        let mut new = self.writer.kind.decoder.as_stored(new, &mut Vec::new()).map_err(unstorable)?;
        self.writer.complete(&mut new)?;
        Ok(new)
    }

    /// The body was clean, but the live object may have been read through a filter.
    fn check_write_guard(&self, new: &Value) -> Result<(), Status> {
        match new["metadata"]["annotations"].get(Object::WRITE_GUARD) {
            Some(_) => {
                Err(guard::refusal_for(Some(self.writer.kind.type_meta()), metadata::text(new, "name")))
            }
            None => Ok(()),
        }
    }

    fn faults(&mut self, new: &Value, old: Option<&Value>) -> Vec<Cause> {
        let mut causes = self.metadata_faults(new, old);
        match (self.writer.kind.structural(), &*self.options.subresource) {
            (Some(schema), "status") => causes.extend(schema.validate_status(new, old)),
            (Some(schema), _) => causes.extend(schema.validate(new, old)),
            (None, _) => {}
        }
        if let Some(schema) = self.writer.kind.structural() {
            for excused in schema.run_rules(new, old, &mut causes) {
                self.warnings.push(&excused.to_string());
            }
        }
        causes
    }
}

fn identify(new: &mut Value, uid: String, suffix: &str) {
    metadata::set(new, "uid", uid.into());
    if metadata::text(new, "name").is_empty() {
        let prefix =
            metadata::text(new, "generateName").chars().take(MAX_GENERATED_NAME.saturating_sub(suffix.len()));
        let name = String::from_iter(prefix) + suffix;
        metadata::set(new, "name", name.into());
    }
}

/// Shows no content, which may be secret.
impl fmt::Debug for Proposed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proposed").field("options", &self.draft.attempt.options).finish_non_exhaustive()
    }
}
