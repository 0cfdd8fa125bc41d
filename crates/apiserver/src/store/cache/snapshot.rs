//! The objects of a kind at one revision, and their indexes.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use kubecodec::{Object, Resource, Status};
use tokio::task::coop::consume_budget;

use crate::ranked::RankedMap;
use crate::storage::Entry;

pub(crate) struct Item {
    pub key: Arc<str>,
    pub revision: u64,
    /// Stands for the stored bytes, which would double the memory.
    digest: u64,
    /// A value that cannot be read fails only the requests that reach it.
    pub object: Result<Object, Status>,
}

/// What a list asks for.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub prefix: &'a str,
    pub start: &'a str,
    /// Selectable fields, and the values that they must have. Other objects may be left out.
    pub fields: &'a [(&'a str, &'a str)],
    pub wanted: Option<usize>,
}

pub(crate) struct Items {
    pub items: Vec<Arc<Item>>,
    pub revision: u64,
    pub remaining: u64,
}

/// Clones are cheap.
#[derive(Clone, Default)]
pub(super) struct Snapshot {
    pub items: RankedMap<Arc<Item>>,
    indexes: Vec<Index>,
    unreadable: usize,
}

#[derive(Clone)]
struct Index {
    field: Arc<str>,
    /// By the field's value, and then by key.
    items: RankedMap<Arc<Item>>,
}

impl Item {
    pub(crate) fn new(entry: &Entry, object: Result<Object, Status>) -> Arc<Self> {
        Arc::new(Self { key: entry.key().into(), revision: entry.revision(), digest: digest(entry), object })
    }

    /// A key and a revision are not enough, since a storage that was restored gives its revisions out again.
    pub(super) fn is_of(&self, entry: &Entry) -> bool {
        *self.key == *entry.key() && self.revision == entry.revision() && self.digest == digest(entry)
    }
}

/// Under a secret key, so that no client can make two values collide.
fn digest(entry: &Entry) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(entry.value())
}

impl Snapshot {
    pub(super) fn select(&self, query: Query<'_>, revision: u64) -> Items {
        let mut found = self.items.range(query.prefix, query.start);
        // An index cannot tell whether an unreadable value matches.
        for &(field, value) in query.fields.iter().filter(|_| self.unreadable == 0) {
            let Some(index) = self.index(field) else { continue };
            let indexed = index.items.range(&index_key(value, query.prefix), &index_key(value, query.start));
            if indexed.len() < found.len() {
                found = indexed;
            }
        }
        let items = found.by_ref().take(query.wanted.unwrap_or(usize::MAX)).cloned().collect();
        Items { items, revision, remaining: found.len() as u64 }
    }

    /// `item` is what the key holds from now on.
    pub(super) fn set(&mut self, resource: &Resource, key: &str, item: Option<Arc<Item>>) {
        let previous = match &item {
            Some(item) => self.items.insert(item.key.clone(), item.clone()),
            None => self.items.remove(key),
        };
        if let Some(previous) = previous {
            self.unreadable -= usize::from(previous.object.is_err());
            self.indexes.iter_mut().for_each(|index| index.remove(resource, &previous));
        }
        if let Some(item) = item {
            self.unreadable += usize::from(item.object.is_err());
            self.indexes.iter_mut().for_each(|index| index.insert(resource, &item));
        }
    }

    pub(super) fn has_index(&self, field: &str) -> bool {
        self.index(field).is_some()
    }

    pub(super) async fn add_index(&mut self, resource: &Resource, field: &str) {
        let mut index = Index { field: field.into(), items: RankedMap::default() };
        for item in self.items.range("", "") {
            consume_budget().await;
            index.insert(resource, item);
        }
        self.indexes.push(index);
    }

    fn index(&self, field: &str) -> Option<&Index> {
        self.indexes.iter().find(|index| *index.field == *field)
    }
}

impl Index {
    fn key_of(&self, resource: &Resource, item: &Item) -> Option<String> {
        let value = resource.selected_value(item.object.as_ref().ok()?, &self.field);
        Some(index_key(&value.unwrap_or_default(), &item.key))
    }

    fn insert(&mut self, resource: &Resource, item: &Arc<Item>) {
        if let Some(key) = self.key_of(resource, item) {
            self.items.insert(key, item.clone());
        }
    }

    fn remove(&mut self, resource: &Resource, item: &Item) {
        if let Some(key) = self.key_of(resource, item) {
            self.items.remove(&key);
        }
    }
}

/// The length tells where the value ends, whatever is in it.
fn index_key(value: &str, key: &str) -> String {
    format!("{}:{value}{key}", value.len())
}
