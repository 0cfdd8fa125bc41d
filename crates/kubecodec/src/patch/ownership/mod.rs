//! Who owns what after a write, as in apimachinery's `managedfields` and structured-merge-diff's `merge`.

mod apply;
mod conflict;
mod entries;
mod known_sets;
mod last_applied;
mod typed;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(super) use entries::{Entries, Id};
use serde_json::Value;
pub(super) use typed::Complete;
use typed::Translator;

use super::fields::{Difference, compare, compare_within, divided_atomic};
use super::kind::{Kind, Versions};
use crate::budget;
use crate::decode::NO_ENTRIES;
use crate::fieldset::{Entry, FieldSet, Operation, Path, SharedSet};
use crate::format::json::tree;
use crate::object::Status;

/// The fields of metadata that belong to the server.
const UNOWNED_METADATA: [&str; 9] = [
    "name",
    "namespace",
    "creationTimestamp",
    "selfLink",
    "uid",
    "clusterName",
    "generation",
    "managedFields",
    "resourceVersion",
];

/// Keeps the entries for one write. The objects that it is given have no managedFields.
pub(super) struct Tracker<'a> {
    pub kind: &'a Kind,
    pub versions: &'a Versions,
    /// Only for a typed kind.
    pub complete: Option<Box<Complete<'a>>>,
    pub subresource: &'a str,
    /// What this endpoint cannot change, and so neither claims nor conflicts over.
    pub ignored: FieldSet,
    /// Seconds since 1970.
    pub now: i64,
}

/// What a write changed, in the paths of each version that has entries.
struct Differences {
    own: Difference,
    /// Only of versions with a schema of their own, so that made-up ones cost nothing.
    others: HashMap<String, Difference>,
}

impl Differences {
    fn for_entry(&self, entry: &Entry) -> &Difference {
        self.others.get(&entry.api_version).unwrap_or(&self.own)
    }
}

impl Tracker<'_> {
    /// The entries after a write that is no apply. `stored` is `None` for a create, and `sent` is the
    /// managedFields of the new object. Such a write never fails over ownership: tracking stops instead.
    pub(super) fn update(
        &self,
        manager: &str,
        old: &Value,
        new: &Value,
        stored: Option<&[u8]>,
        sent: &[u8],
    ) -> Entries {
        let sent = if self.subresource.is_empty() { sent } else { NO_ENTRIES };
        let read = |entries: &[u8]| Entries::read(entries).ok().filter(|entries| !entries.0.is_empty());
        let earlier = match sent {
            b"[]" | b"[{}]" => None,
            _ => read(sent).or_else(|| read(stored?)),
        };
        let mut entries = match (earlier, stored) {
            (Some(entries), _) => entries,
            (None, None) => Entries::default(),
            (None, Some(_)) => return Entries::default(),
        };
        match self.record_update(manager, old, new, &mut entries) {
            Ok(()) => entries,
            Err(_) => Entries::default(),
        }
    }

    fn record_update(
        &self,
        manager: &str,
        old: &Value,
        new: &Value,
        entries: &mut Entries,
    ) -> Result<(), Status> {
        self.kind.check_decoded(new, "new object")?;
        self.kind.check_decoded(old, "live object")?;
        self.reconcile(entries)?;
        let differences = self.differences(old, new, entries, None)?;
        let claims_fields = !differences.own.changed.is_subset(unowned());
        let mut entry = self.entry(manager, Operation::Update, SharedSet::default());
        let id = Id::of(&entry);
        if claims_fields {
            // What it owned and changes again is left in place, so that the set stays shared.
            entry.fields = entries.0.remove(&id).map(|earlier| earlier.fields).unwrap_or_default();
            entry.fields.subtract(&differences.own.changed.intersection(unowned()));
            entry.fields.subtract(&differences.own.removed);
        }
        release(entries, &differences, None);
        if claims_fields {
            let mut claimed = differences.own.changed;
            claimed.subtract(unowned());
            entry.fields.add(claimed);
            entries.0.insert(id, entry);
        }
        entries.cap_updates();
        Ok(())
    }

    fn entry(&self, manager: &str, operation: Operation, fields: SharedSet) -> Entry {
        Entry {
            manager: if manager.is_empty() { "unknown" } else { manager }.to_owned(),
            operation,
            api_version: self.kind.api_version().to_owned(),
            time: Some(self.now),
            fields,
            subresource: self.subresource.to_owned(),
        }
    }

    /// Drops the entries of versions that are gone, and fits the others to today's schema.
    fn reconcile(&self, entries: &mut Entries) -> Result<(), Status> {
        for (id, mut entry) in std::mem::take(&mut entries.0) {
            if let Some(kind) = self.versions.find(self.kind, &entry.api_version)? {
                // Whoever owned a part of what is atomic now owns it all.
                let atomic = divided_atomic(kind.root(), &entry.fields);
                if !atomic.is_empty() {
                    entry.fields.edit().subtract_trees(&atomic);
                    entry.fields.add(atomic);
                }
                entries.0.insert(id, entry);
            }
        }
        Ok(())
    }

    fn is_typed_across_versions<'e>(&self, mut entries: impl Iterator<Item = &'e Entry>) -> bool {
        self.complete.is_some() && entries.any(|entry| entry.api_version != self.kind.api_version())
    }

    fn has_one_version(&self, entries: &Entries) -> bool {
        entries.0.values().all(|entry| entry.api_version == self.kind.api_version())
    }

    /// An `applier` owns what it sends, changed or not. So only the fields of the others need comparing.
    fn differences(
        &self,
        old: &Value,
        new: &Value,
        entries: &Entries,
        applier: Option<&Id>,
    ) -> Result<Differences, Status> {
        let mut own = if applier.is_some() && self.has_one_version(entries) {
            let others = entries.0.iter().filter(|(id, _)| Some(*id) != applier);
            let owned = Vec::from_iter(others.map(|(_, entry)| &*entry.fields));
            compare_within(self.kind.root(), old, new, &owned)
        } else {
            compare(self.kind.root(), old, new)
        };
        own.changed.subtract_trees(&self.ignored);
        own.removed.subtract_trees(&self.ignored);
        let mut others = HashMap::new();
        if self.is_typed_across_versions(entries.0.values()) {
            if let Some(translator) = Translator::new(self, old, entries.0.values()) {
                others = translator.differences(new, &own);
            }
            return Ok(Differences { own, others });
        }
        for Entry { api_version, .. } in entries.0.values() {
            if !others.contains_key(api_version)
                && let Some(kind) = self.versions.find(self.kind, api_version)?
                && kind.api_version() != self.kind.api_version()
            {
                budget::hold(tree::memory(old) + tree::memory(new)).map_err(Status::internal)?;
                let (old, new) = (
                    self.versions.convert_checked(old.clone(), kind)?,
                    self.versions.convert_checked(new.clone(), kind)?,
                );
                others.insert(api_version.clone(), compare(kind.root(), &old, &new));
            }
        }
        Ok(Differences { own, others })
    }
}

/// Everyone but the applier loses what was changed or removed.
fn release(entries: &mut Entries, differences: &Differences, applier: Option<&Id>) {
    entries.0.retain(|id, entry| {
        if Some(id) != applier {
            let difference = differences.for_entry(entry);
            entry.fields.subtract(&difference.changed);
            entry.fields.subtract(&difference.removed);
        }
        !entry.fields.is_empty()
    });
}

fn unowned() -> &'static FieldSet {
    static UNOWNED: LazyLock<FieldSet> = LazyLock::new(|| {
        let in_metadata = UNOWNED_METADATA.map(|name| Path::from_iter(["metadata", name]));
        let in_root = ["apiVersion", "kind", "metadata"].map(|name| Path::new().field(name));
        in_root.into_iter().chain(in_metadata).collect()
    });
    &UNOWNED
}
