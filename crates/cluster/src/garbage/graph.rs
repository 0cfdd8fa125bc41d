//! Which stored objects refer to which owners.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::metadata::Metadata;

/// A key in the storage, or a uid.
pub(super) type Name = Arc<str>;

/// Sets of names by name. None is empty.
#[derive(Default)]
pub(super) struct Sets(HashMap<Name, HashSet<Name>>);

impl Sets {
    pub(super) fn insert(&mut self, name: &str, member: Name) {
        self.0.entry(name.into()).or_default().insert(member);
    }

    pub(super) fn remove(&mut self, name: &str, member: &str) {
        if let Some(members) = self.0.get_mut(name) {
            members.remove(member);
            if members.is_empty() {
                self.0.remove(name);
            }
        }
    }

    pub(super) fn get(&self, name: &str) -> impl Iterator<Item = &Name> + use<'_> {
        self.0.get(name).into_iter().flatten()
    }
}

/// Holds only the objects that have owners.
#[derive(Default)]
pub(super) struct Graph {
    /// By key.
    nodes: HashMap<Name, Node>,
    /// Keys, by the owner's uid.
    dependents: Sets,
    /// By the uid of an object that awaits its dependents, those of the owners that it blocks.
    blocked: HashMap<Name, Vec<Name>>,
}

struct Node {
    uid: Name,
    owners: Vec<Name>,
}

impl Graph {
    /// Notes what a key holds now, and gives the uids of the owners that it had or has.
    pub(super) fn set(&mut self, key: &str, object: Option<&Metadata>) -> Vec<Name> {
        let mut concerned = Vec::new();
        if let Some(old) = self.nodes.remove(key) {
            self.blocked.remove(&old.uid);
            for owner in &old.owners {
                self.dependents.remove(owner, key);
            }
            concerned = old.owners;
        }
        let Some(object) = object.filter(|object| !object.references.is_empty()) else { return concerned };
        let (key, uid) = (Name::from(key), Name::from(&*object.uid));
        let owners =
            Vec::from_iter(object.references.iter().map(|reference| Name::from(&*reference.owner.uid)));
        for owner in &owners {
            self.dependents.insert(owner, key.clone());
        }
        if object.awaits_dependents() {
            let blocking = object.references.iter().filter(|reference| reference.is_blocking);
            self.blocked
                .insert(uid.clone(), blocking.map(|reference| Name::from(&*reference.owner.uid)).collect());
        }
        concerned.extend(owners.iter().cloned());
        self.nodes.insert(key, Node { uid, owners });
        concerned
    }

    /// Their keys.
    pub(super) fn dependents(&self, uid: &str) -> impl Iterator<Item = &Name> + use<'_> {
        self.dependents.get(uid)
    }

    /// Whether one of the object's dependents awaits its own.
    pub(super) fn has_waiting_dependent(&self, uid: &str) -> bool {
        self.dependents(uid)
            .filter_map(|key| self.nodes.get(key))
            .any(|node| self.blocked.contains_key(&node.uid))
    }

    /// Whether `waiting` cannot go before `awaited` has, through a chain of deletions in the foreground.
    pub(super) fn waits_for(&self, waiting: &str, awaited: &str) -> bool {
        let mut seen = HashSet::new();
        let mut next = vec![awaited];
        while let Some(uid) = next.pop() {
            for owner in self.blocked.get(uid).into_iter().flatten() {
                if **owner == *waiting {
                    return true;
                }
                if seen.insert(owner) {
                    next.push(owner);
                }
            }
        }
        false
    }
}
