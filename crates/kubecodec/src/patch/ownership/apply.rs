//! Server-side apply.

use std::collections::BTreeMap;

use serde_json::Value;

use super::conflict::Conflicts;
use super::{Entries, Id, Tracker, last_applied, release, unowned};
use crate::fieldset::rules::Type;
use crate::fieldset::{Entry, FieldSet, Operation};
use crate::object::Status;
use crate::patch::fields::{Repeats, fields_of, merge, remove, with_struct_fields};
use crate::patch::kind::{Kind, failure};

/// Gets the fields of an object that had no entries.
const BEFORE_FIRST_APPLY: &str = "before-first-apply";

impl Tracker<'_> {
    /// The merged object, not yet decoded, and its entries.
    pub(crate) fn apply(
        &self,
        manager: &str,
        force: bool,
        live: &Value,
        stored: &Value,
        applied: &Value,
    ) -> Result<(Value, Entries), Status> {
        let root = self.kind.root();
        let mut entries = Entries::read(stored).map_err(|error| failure("the live object", error))?;
        self.kind.check(applied, Repeats::Refused, "the applied configuration")?;
        self.kind.check(live, Repeats::Allowed, "the live object")?;
        if entries.0.is_empty() {
            self.record_update(BEFORE_FIRST_APPLY, &self.kind.empty()?, live, &mut entries)?;
        }
        self.reconcile(&mut entries)?;

        let mut entry = self.entry(manager, Operation::Apply, fields_of(root, applied));
        entry.fields.is_member = false;
        entry.fields.subtract_trees(&self.ignored);
        let id = Id::of(&entry);
        let last = entries.0.insert(id.clone(), entry);
        let mut merged = merge(root, live.clone(), applied);
        if let Some(last) = last.as_ref().filter(|last| !last.fields.is_empty()) {
            merged = self.prune(merged, last, &entries)?;
        }

        let differences = self.differences(live, &merged, &entries)?;
        if !force {
            let mut conflicts = Conflicts::find(&entries, &differences, &id);
            if manager == last_applied::MANAGER && !conflicts.is_empty() {
                conflicts.allow(&last_applied::untouched_fields(self.kind, live).unwrap_or_default());
            }
            conflicts.into_result()?;
        }
        if let Some(entry) = entries.0.get_mut(&id) {
            entry.fields.subtract(&unowned());
            if merged == *live {
                entry.time = last.and_then(|last| last.time);
            }
        }
        release(&mut entries, &differences, Some(&id));
        if manager == last_applied::MANAGER {
            last_applied::keep_in_step(&mut merged, applied);
        }
        Ok((merged, entries))
    }

    /// Removes what the manager applied last time, unless anyone owns it now, the manager included.
    fn prune(&self, merged: Value, last: &Entry, entries: &Entries) -> Result<Value, Status> {
        let Some(last_kind) = self.versions.find(self.kind, &last.api_version)? else { return Ok(merged) };
        let root = last_kind.root();
        let merged = self.versions.convert_checked(merged, last_kind)?;
        let last_fields = with_struct_fields(root, last.fields.clone());
        let mut pruned = remove(root, &merged, &last_fields);

        // The version that was pruned comes first.
        let mut owned = BTreeMap::new();
        for entry in entries.0.values() {
            if let Some(kind) = self.versions.find(self.kind, &entry.api_version)? {
                let order = (kind.api_version() != last_kind.api_version(), kind.api_version());
                owned.entry(order).or_insert((kind, FieldSet::new())).1.add(entry.fields.clone());
            }
        }
        for (kind, owned) in owned.into_values() {
            pruned = self.restore(&merged, pruned, kind, owned)?;
        }

        // What nobody ever applied, such as a default, stays with its parent.
        let gone = missing(root, &merged, &self.versions.convert_checked(pruned, last_kind)?);
        self.versions.convert_checked(remove(root, &merged, &gone.intersection(&last_fields)), self.kind)
    }

    /// `pruned`, with the `owned` fields of `merged` back in it.
    fn restore(&self, merged: &Value, pruned: Value, kind: &Kind, owned: FieldSet) -> Result<Value, Status> {
        let merged = self.versions.convert_checked(merged.clone(), kind)?;
        let mut gone = missing(kind.root(), &merged, &self.versions.convert_checked(pruned, kind)?);
        gone.subtract(&with_struct_fields(kind.root(), owned));
        Ok(remove(kind.root(), &merged, &gone))
    }
}

/// The fields that `whole` has and `part` lacks.
fn missing(root: Type<'_>, whole: &Value, part: &Value) -> FieldSet {
    let mut missing = with_struct_fields(root, fields_of(root, whole));
    missing.subtract(&with_struct_fields(root, fields_of(root, part)));
    missing
}
