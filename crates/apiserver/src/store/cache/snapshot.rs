//! The objects of a kind at one revision, and their indexes.

use std::sync::Arc;

use kubecodec::Resource;
use kubecodec::endpoint::ResourceRequest;
use tokio::task::coop::consume_budget;

use crate::ranked::RankedMap;
use crate::store::item::Item;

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
pub(crate) struct Snapshot {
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

impl Query<'_> {
    pub(crate) fn fields_of(request: &ResourceRequest) -> Vec<(&str, &str)> {
        let exact = request.options().field_selector().terms().iter().filter(|term| term.is_equal());
        exact.map(|term| (term.field(), term.value())).collect()
    }
}

impl Snapshot {
    pub(crate) fn select(&self, query: Query<'_>, revision: u64) -> Items {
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
    pub(crate) fn set(&mut self, resource: &Resource, key: &str, item: Option<Arc<Item>>) {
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
