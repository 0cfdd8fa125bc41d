//! The entries of one object while a write changes them.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use super::known_sets;
use crate::error::Result;
use crate::fieldset::entry::KeyOrder;
use crate::fieldset::{Entry, Operation};
use crate::format::json::compact;

const MAX_UPDATE_ENTRIES: usize = 10;
/// Takes over the fields of the oldest updates.
const OLD_UPDATES: &str = "ancient-changes";

/// What makes two entries the same one.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Id {
    pub manager: String,
    pub operation: Operation,
    /// Empty for an apply, which replaces the manager's last one in any version.
    pub api_version: String,
    pub subresource: String,
}

impl Id {
    pub(crate) fn of(entry: &Entry) -> Self {
        Self {
            manager: entry.manager.clone(),
            operation: entry.operation,
            api_version: if entry.operation == Operation::Apply {
                String::new()
            } else {
                entry.api_version.clone()
            },
            subresource: entry.subresource.clone(),
        }
    }
}

/// Upstream sorts ids as JSON, where one with a subresource comes before one without.
impl Ord for Id {
    fn cmp(&self, other: &Self) -> Ordering {
        let [ours, theirs] = [self, other].map(|id| {
            (&id.manager, id.operation, &id.api_version, id.subresource.is_empty(), &id.subresource)
        });
        ours.cmp(&theirs)
    }
}

impl PartialOrd for Id {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Default)]
pub(crate) struct Entries(pub BTreeMap<Id, Entry>);

impl Entries {
    /// Of entries with one id, the last counts.
    pub(crate) fn read(managed_fields: &[u8]) -> Result<Self> {
        Ok(Entry::read_all(compact::Value::new(managed_fields), known_sets::read)?.into_iter().collect())
    }

    /// As managedFields has them: applies first, and then the oldest.
    pub(crate) fn in_order(&self) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.0.values().collect();
        entries.sort_by_key(|&entry| {
            (entry.operation, entry.time.unwrap_or(0), &entry.manager, &entry.api_version, &entry.subresource)
        });
        entries
    }

    /// The value of managedFields in a built-in kind.
    pub(crate) fn to_json(&self) -> Vec<u8> {
        Entry::all_to_json(&self.in_order(), KeyOrder::Struct)
    }

    pub(crate) fn equals_but_for_times(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self.0.values().all(|ours| {
                let theirs = other.0.get(&Id::of(ours));
                theirs.is_some_and(|theirs| {
                    ours.api_version == theirs.api_version && ours.fields == theirs.fields
                })
            })
    }

    /// Merges the oldest updates, version by version, until few enough are left.
    pub(crate) fn cap_updates(&mut self) {
        let updates = self.0.iter().filter(|(id, _)| id.operation == Operation::Update);
        let mut updates: Vec<_> = updates.map(|(id, entry)| (entry.time.unwrap_or(0), id.clone())).collect();
        updates.sort();
        let mut excess = updates.len().saturating_sub(MAX_UPDATE_ENTRIES);
        let mut oldest = HashMap::new();
        for (_, id) in &updates {
            if excess == 0 {
                break;
            }
            let first = *oldest.entry(&id.api_version).or_insert(id);
            if first == id {
                continue;
            }
            let bucket = Id { manager: OLD_UPDATES.into(), subresource: String::new(), ..id.clone() };
            excess -= 1;
            // As upstream, which merges the bucket into itself unless it is the oldest, and so drops it.
            let Some(mut entry) = self.0.remove(id).filter(|_| *id != bucket) else { continue };
            let earlier = self.0.remove(&bucket).or_else(|| self.0.remove(first));
            entry.fields.add(earlier.map(|earlier| earlier.fields.into_set()).unwrap_or_default());
            self.0.insert(bucket, Entry { manager: OLD_UPDATES.into(), subresource: String::new(), ..entry });
        }
    }
}

impl FromIterator<Entry> for Entries {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Self(entries.into_iter().map(|entry| (Id::of(&entry), entry)).collect())
    }
}
