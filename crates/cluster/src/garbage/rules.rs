//! What becomes of one object, as in Kubernetes' `attemptToDeleteItem`.
//!
//! Each decision rests on a fresh read, and each write is made only if the object is still as it was read. So another
//! replica, or a controller manager, may do the same work at the same time.

use std::collections::HashSet;

use kubecodec::endpoint::PropagationPolicy;
use kubecodec::object::Reason;
use kubecodec::{Codec, DeleteOptions, Status};
use kubecodec_apiserver::Objects;
use kubecodec_apiserver::storage::SharedStorage;
use serde_json::{Value, json};

use super::graph::Graph;
use super::kinds::Kinds;
use super::metadata::{Identity, Metadata, Reference};
use super::record::{Change, Record};
use crate::controller::update_at_version;
use crate::json::{self, items, items_mut};

/// What a record calls for, now that its write is decided.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Duty {
    /// The deletion was not made, or its finalizer is gone. The object's removal will have its own record.
    None,
    /// With `Background`, the owner is gone. Otherwise it has the policy's finalizer.
    Propagate(PropagationPolicy),
    CheckNewOwners,
}

/// How it stands with one dependent.
pub(super) enum Outcome {
    Done,
    /// Its owner waits until it changes.
    Blocks,
    OwnerNotServed,
    NotServed,
}

pub(super) struct Rules<'a> {
    pub storage: &'a SharedStorage,
    pub codec: &'a Codec,
    pub kinds: &'a Kinds,
    pub graph: &'a Graph,
    /// How far the graph has come.
    pub revision: u64,
}

impl Rules<'_> {
    pub(super) async fn duty(&self, record: &Record) -> Result<Duty, Status> {
        if matches!(record.change, Change::NewOwners(_)) {
            return Ok(Duty::CheckNewOwners);
        }
        if self.is_gone(&record.key, &record.uid).await? {
            return Ok(Duty::Propagate(PropagationPolicy::Background));
        }
        // If it has gone since, that removal has a record too.
        Ok(match self.read(&record.key).await? {
            Some(owner) if owner.is_deleted && owner.policy != PropagationPolicy::Background => {
                Duty::Propagate(owner.policy)
            }
            _ => Duty::None,
        })
    }

    /// Does the duty to the dependent that has this key.
    pub(super) async fn visit(&self, record: &Record, duty: Duty, key: &str) -> Result<Outcome, Status> {
        let Some(dependent) = self.read(key).await? else { return Ok(Outcome::Done) };
        let Some(objects) = self.kinds.of_key(key) else { return Ok(Outcome::NotServed) };
        match (&record.change, duty) {
            (Change::NewOwners(uids), _) if dependent.uid == record.uid => {
                self.check_owners(objects, &dependent, uids).await
            }
            (Change::Deletion { owner, .. }, Duty::Propagate(PropagationPolicy::Orphan)) => {
                let references = dependent.references.iter().map(|reference| &reference.owner);
                let released = HashSet::from_iter(references.filter(|named| named.uid == owner.uid));
                remove_references(objects, &dependent, released).await?;
                Ok(Outcome::Done)
            }
            (Change::Deletion { owner, namespace }, Duty::Propagate(policy)) => {
                if namespace.is_some() && *namespace != dependent.namespace {
                    return Ok(Outcome::Done);
                }
                self.follow_owner(objects, &dependent, owner, policy).await
            }
            _ => Ok(Outcome::Done),
        }
    }

    /// Lets the owner go, now that its dependents are dealt with.
    pub(super) async fn finish(&self, record: &Record, duty: Duty) -> Result<Outcome, Status> {
        let Duty::Propagate(policy) = duty else { return Ok(Outcome::Done) };
        let Some(finalizer) = policy.finalizer() else { return Ok(Outcome::Done) };
        let Some(objects) = self.kinds.of_key(&record.key) else { return Ok(Outcome::OwnerNotServed) };
        let is_as_known = |owner: &Metadata| {
            owner.revision <= self.revision && owner.uid == record.uid && owner.policy == policy
        };
        let Some(owner) = self.read(&record.key).await?.filter(is_as_known) else {
            // The change is on its way, and may bring another duty or more dependents.
            return Ok(Outcome::Blocks);
        };
        let remove = move |metadata: &mut Value| retain(metadata, "finalizers", |listed| listed != finalizer);
        update(objects, &owner, remove).await?;
        Ok(Outcome::Done)
    }

    async fn follow_owner(
        &self,
        objects: &Objects,
        dependent: &Metadata,
        owner: &Identity,
        policy: PropagationPolicy,
    ) -> Result<Outcome, Status> {
        // The kind was served when the owner was deleted, but may have gone with its CRD since.
        let is_understood =
            |reference| self.kinds.of_reference(reference).is_some() || self.kinds.of_owner(owner).is_none();
        let naming = dependent.references.iter().filter(|reference| reference.owner == *owner);
        let references = Vec::from_iter(naming.filter(|reference| is_understood(*reference)));
        if references.is_empty() {
            return Ok(Outcome::Done);
        }
        let is_awaited = policy == PropagationPolicy::Foreground;
        let is_blocking = is_awaited && references.iter().any(|reference| reference.is_blocking);
        match self.lose_owners(objects, dependent, HashSet::from([owner]), is_awaited).await {
            // This refusal must not hold the owner, after whose removal it is tried again.
            Err(refusal) if is_awaited && !is_blocking && refusal.reason() != Reason::Conflict => {}
            outcome => outcome?,
        }
        let is_deadlocked =
            || dependent.awaits_dependents() && self.graph.waits_for(&dependent.uid, &owner.uid);
        Ok(if is_blocking && !is_deadlocked() { Outcome::Blocks } else { Outcome::Done })
    }

    async fn check_owners(
        &self,
        objects: &Objects,
        dependent: &Metadata,
        uids: &HashSet<String>,
    ) -> Result<Outcome, Status> {
        let mut outcome = Outcome::Done;
        let mut missing = HashSet::new();
        for reference in dependent.references.iter().filter(|reference| uids.contains(&reference.owner.uid)) {
            let Some(owners) = self.kinds.of_reference(reference) else {
                outcome = Outcome::OwnerNotServed;
                continue;
            };
            let (prefix, Identity { name, uid, .. }) = (owners.key_prefix(), &reference.owner);
            let key = match &dependent.namespace {
                _ if !owners.resource().is_namespaced() => format!("{prefix}{name}"),
                Some(namespace) => format!("{prefix}{namespace}/{name}"),
                // Nothing says in which namespace to look.
                None => continue,
            };
            if self.is_gone(&key, uid).await? {
                missing.insert(&reference.owner);
            }
        }
        if !missing.is_empty() {
            self.lose_owners(objects, dependent, missing, false).await?;
        }
        Ok(outcome)
    }

    /// Any other owner keeps the object. If that one is gone too, its own record, if it has one, then deletes it.
    async fn lose_owners(
        &self,
        objects: &Objects,
        dependent: &Metadata,
        lost: HashSet<&Identity>,
        is_awaited: bool,
    ) -> Result<(), Status> {
        if dependent.is_deleted {
            return Ok(());
        }
        if dependent.references.iter().any(|reference| !lost.contains(&reference.owner)) {
            return remove_references(objects, dependent, lost).await;
        }
        if !is_awaited || self.graph.dependents(&dependent.uid).next().is_none() {
            return delete(objects, dependent, dependent.revision.to_string(), dependent.policy).await;
        }
        let mut version = dependent.revision.to_string();
        // Kubernetes takes this for a cycle.
        if self.graph.has_waiting_dependent(&dependent.uid) {
            version = update(objects, dependent, unblock_owners).await?;
        }
        delete(objects, dependent, version, PropagationPolicy::Foreground).await
    }

    /// A value that cannot be read may be the object.
    async fn is_gone(&self, key: &str, uid: &str) -> Result<bool, Status> {
        let Some(entry) = self.storage.get(key).await? else { return Ok(true) };
        Ok(Metadata::of_entry(&entry, self.codec).is_some_and(|present| present.uid != uid))
    }

    async fn read(&self, key: &str) -> Result<Option<Metadata>, Status> {
        Ok(self.storage.get(key).await?.and_then(|entry| Metadata::of_entry(&entry, self.codec)))
    }
}

async fn delete(
    objects: &Objects,
    seen: &Metadata,
    version: String,
    policy: PropagationPolicy,
) -> Result<(), Status> {
    let options = DeleteOptions::from_serde(&json!({"preconditions": {"resourceVersion": version}}))?;
    objects
        .delete_with(seen.namespace.as_deref(), &seen.name, options.with_propagation_policy(Some(policy)))
        .await
}

async fn remove_references(
    objects: &Objects,
    seen: &Metadata,
    owners: HashSet<&Identity>,
) -> Result<(), Status> {
    if owners.is_empty() {
        return Ok(());
    }
    let owners: HashSet<Identity> = owners.into_iter().cloned().collect();
    let remove = move |metadata: &mut Value| {
        retain(metadata, "ownerReferences", |listed| !owners.contains(&Reference::from_json(listed).owner));
    };
    update(objects, seen, remove).await.map(drop)
}

/// Changes the metadata, and gives the new resourceVersion.
async fn update(
    objects: &Objects,
    seen: &Metadata,
    edit: impl Fn(&mut Value) + Send + Sync + 'static,
) -> Result<String, Status> {
    let (namespace, version) = (seen.namespace.as_deref(), seen.revision.to_string());
    let edit = move |object: &mut Value| edit(&mut object["metadata"]);
    let updated = update_at_version(objects, namespace, &seen.name, &version, None, edit).await?;
    Ok(updated.resource_version().unwrap_or_default().into())
}

fn unblock_owners(metadata: &mut Value) {
    for reference in items_mut(metadata, "ownerReferences") {
        if reference["blockOwnerDeletion"] == true {
            reference["blockOwnerDeletion"] = false.into();
        }
    }
}

fn retain(metadata: &mut Value, list: &str, keeps: impl Fn(&Value) -> bool) {
    let kept = Vec::from_iter(items(&metadata[list]).iter().filter(|item| keeps(item)).cloned());
    json::set(metadata, list, if kept.is_empty() { Value::Null } else { kept.into() });
}
