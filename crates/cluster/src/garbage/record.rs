//! The notes in the journal, without which nothing is collected. They are a stored format: see `docs/storage.md`.

use std::collections::HashSet;

use kubecodec::endpoint::PropagationPolicy;
use kubecodec_apiserver::storage::Entry;
use kubecodec_apiserver::{Note, PendingWrite};
use serde_json::{Value, json};
use uuid::Uuid;

use super::metadata::{self, Identity, Metadata};
use crate::json::{items, text};

/// The revision of a key that is yet to be created.
const ABSENT: u64 = 0;

/// Says that an object was about to be written.
#[derive(Debug)]
pub(super) struct Record {
    pub key: String,
    pub uid: String,
    /// The revision that the write was to replace. `None` for a repeated delete, which writes nothing.
    pub replaces: Option<u64>,
    pub change: Change,
}

#[derive(Debug)]
pub(super) enum Change {
    /// The object was to be removed, or marked with the finalizer of a policy.
    Deletion { owner: Identity, namespace: Option<String> },
    /// The object was to get references to the owners with these uids.
    NewOwners(HashSet<String>),
}

/// The record of a write, if that can make garbage.
pub(super) fn of_write(write: &PendingWrite<'_>) -> Option<Note> {
    let object = write.object();
    let is_marked = write.is_delete() && metadata::policy(object) != PropagationPolicy::Background;
    if metadata::is_event(object) && !is_marked {
        return None;
    }
    let mut record = if write.removes() || is_marked { deletion(write) } else { new_owners(write)? };
    let uid = object.uid().unwrap_or_default();
    record["key"] = write.key().into();
    record["uid"] = (*uid).into();
    // However often a delete is repeated, it has one record.
    if write.changes_nothing() {
        return Some(Note::new(format!("again/{uid}"), record.to_string()));
    }
    record["replaces"] = write.replaced().map_or(ABSENT, Entry::revision).into();
    Some(Note::new(Uuid::new_v4().to_string(), record.to_string()))
}

fn deletion(write: &PendingWrite<'_>) -> Value {
    let (resource, object) = (write.resource(), write.object());
    let namespace = object.namespace().filter(|_| resource.is_namespaced());
    let owner = json!({"group": resource.group(), "kind": resource.kind(), "namespace": namespace, "name": object.name()});
    json!({"deletion": owner})
}

fn new_owners(write: &PendingWrite<'_>) -> Option<Value> {
    let codec = write.resource().codec();
    let references = metadata::references(write.object(), codec);
    if references.is_empty() || write.changes_nothing() {
        return None;
    }
    let old = write.replaced().and_then(|entry| Metadata::of_entry(entry, codec));
    let known: HashSet<_> = old.iter().flat_map(|old| &old.references).map(|known| &known.owner).collect();
    let new = references.iter().filter(|reference| !known.contains(&reference.owner));
    let uids = Vec::from_iter(new.map(|reference| &reference.owner.uid));
    (!uids.is_empty()).then(|| json!({"newOwners": uids}))
}

impl Record {
    /// `None` for a note of another shape, which is left to the release that wrote it.
    pub(super) fn of_entry(entry: &Entry) -> Option<Self> {
        let record: Value = serde_json::from_slice(entry.value()).ok()?;
        let uid = record["uid"].as_str()?.to_owned();
        let change = match record.get("deletion") {
            Some(deleted) => Change::Deletion {
                owner: Identity {
                    group: text(&deleted["group"]).into(),
                    kind: text(&deleted["kind"]).to_ascii_lowercase(),
                    name: text(&deleted["name"]).into(),
                    uid: uid.clone(),
                },
                namespace: deleted["namespace"].as_str().map(String::from),
            },
            None => Change::NewOwners(
                items(record.get("newOwners")?).iter().map(|uid| text(uid).into()).collect(),
            ),
        };
        Some(Self { key: record["key"].as_str()?.into(), uid, replaces: record["replaces"].as_u64(), change })
    }

    /// Whether the write has been made or can no longer be, if its key has this revision and this object's uid.
    pub(super) fn is_decided_by(&self, present: Option<(u64, &str)>) -> bool {
        match self.replaces {
            None => true,
            Some(ABSENT) => present.is_some_and(|(_, uid)| uid == self.uid),
            Some(replaced) => present.is_none_or(|(revision, _)| revision != replaced),
        }
    }
}
