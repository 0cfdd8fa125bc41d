//! A set of resources that can change, and the documents that are made of it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::endpoint::resource::Resource;

/// Keeps a `Whole` for all the resources and a `Part` for each group, until one of their resources changes.
/// A change itself only drops those two, so adding many resources one by one stays linear.
#[derive(Debug)]
pub(super) struct Registry<Whole, Part>(Mutex<State<Whole, Part>>);

/// The resources at one moment, and what has been made of them.
#[derive(Debug)]
pub(super) struct Snapshot<T> {
    /// By the place of their group, then by version and plural.
    pub resources: Vec<Resource>,
    pub made: T,
}

#[derive(Debug)]
struct State<Whole, Part> {
    /// The order of the groups that it began with.
    ranks: HashMap<String, usize>,
    /// By [place](Self::place). None is empty.
    groups: BTreeMap<(usize, String), Group<Part>>,
    whole: Option<Arc<Snapshot<Whole>>>,
}

#[derive(Debug, Default)]
struct Group<Part> {
    /// By version and plural.
    resources: BTreeMap<[String; 2], Resource>,
    part: Option<Arc<Snapshot<Part>>>,
}

impl<Whole: Default, Part: Default> Registry<Whole, Part> {
    pub(super) fn new(resources: impl IntoIterator<Item = Resource>) -> Self {
        let registry = Self(State { ranks: HashMap::new(), groups: BTreeMap::new(), whole: None }.into());
        for (rank, resource) in resources.into_iter().enumerate() {
            registry.lock().ranks.entry(resource.group().to_owned()).or_insert(rank);
            registry.insert(resource);
        }
        registry
    }

    pub(super) fn insert(&self, resource: Resource) {
        let state = &mut *self.lock();
        let group = state.groups.entry(state.place(resource.group())).or_default();
        group.resources.insert([resource.version(), resource.plural()].map(str::to_owned), resource);
        (group.part, state.whole) = (None, None);
    }

    pub(super) fn remove(&self, name: &str, version: &str, plural: &str) -> Option<Resource> {
        let state = &mut *self.lock();
        let place = state.place(name);
        let group = state.groups.get_mut(&place)?;
        let removed = group.resources.remove(&[version, plural].map(str::to_owned))?;
        (group.part, state.whole) = (None, None);
        if group.resources.is_empty() {
            state.groups.remove(&place);
        }
        Some(removed)
    }

    pub(super) fn whole(&self) -> Arc<Snapshot<Whole>> {
        let state = &mut *self.lock();
        snapshot(&mut state.whole, state.groups.values().flat_map(|group| group.resources.values()))
    }

    pub(super) fn group(&self, name: &str) -> Option<Arc<Snapshot<Part>>> {
        let state = &mut *self.lock();
        let group = state.groups.get_mut(&state.place(name))?;
        Some(snapshot(&mut group.part, group.resources.values()))
    }

    fn lock(&self) -> MutexGuard<'_, State<Whole, Part>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<Whole, Part> State<Whole, Part> {
    /// Later groups go by name, so that their order is the same on every replica and after a restart.
    fn place(&self, group: &str) -> (usize, String) {
        (self.ranks.get(group).copied().unwrap_or(usize::MAX), group.to_owned())
    }
}

fn snapshot<'a, T: Default>(
    kept: &mut Option<Arc<Snapshot<T>>>,
    resources: impl Iterator<Item = &'a Resource>,
) -> Arc<Snapshot<T>> {
    let take = || Arc::new(Snapshot { resources: resources.cloned().collect(), made: T::default() });
    kept.get_or_insert_with(take).clone()
}

/// The group of a path such as `api/v1`, `apis/apps` or `apis/apps/v1`.
pub(super) fn group_of(path: &str) -> Option<&str> {
    let mut segments = path.split('/');
    match segments.next()? {
        "api" => Some(""),
        "apis" => segments.next().filter(|group| !group.is_empty()),
        _ => None,
    }
}
