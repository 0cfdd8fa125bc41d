//! Sorts the documents of the files into one collection for each kind.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};
use kubecodec::{List, Object, ResourceBuilder};

use super::builtin;
use super::collection::{Collection, Entry, IMPLIED};
use super::document::{Checked, Typed};
use super::kinds::{Definitions, Kind};
use crate::output::warn;
use crate::serve::settings::Settings;

#[derive(Default)]
pub struct Loader {
    definitions: Definitions,
    found: BTreeMap<Kind, Found>,
    lists: Vec<List>,
}

/// What the files hold of one kind.
#[derive(Default)]
struct Found {
    entries: Vec<Entry>,
    lists: Vec<List>,
}

impl Loader {
    pub fn add(&mut self, Checked { list, objects }: Checked) {
        self.lists.extend(list);
        for object in objects {
            self.add_object(object);
        }
    }

    pub fn finish(mut self, settings: &Settings, is_strict: bool) -> Result<Vec<Collection>> {
        // Only now, because a CRD may come after its lists.
        for list in std::mem::take(&mut self.lists) {
            if let Some(kind) = self.item_kind(&list) {
                self.found.entry(kind).or_default().lists.push(list);
            }
        }
        self.add_defined_kinds();
        self.add_namespaces()?;

        let latest = self.found.values().flat_map(Found::versions).max().unwrap_or(1).max(1);
        let mut collections = Vec::new();
        let mut kinds_by_path = HashMap::new();
        for (kind, found) in std::mem::take(&mut self.found) {
            let builder = settings.adjust(self.describe(&kind, &found));
            let saved = found.only_list();
            let is_named = found.entries.iter().all(Entry::is_named);
            let collection = Collection::new(builder, found.entries, saved, latest, is_strict)?;
            let path = format!("{}/{}", collection.resource().api_version(), collection.resource().plural());
            match kinds_by_path.entry(path.clone()).or_insert_with(|| kind.name.clone()) {
                first if *first == kind.name => collections.push(collection),
                first if is_strict || is_named => {
                    bail!("the kinds {first:?} and {:?} would both be served as {path}", kind.name)
                }
                first => warn(format_args!(
                    "skipped the kind {:?}, since {first:?} is served as {path}",
                    kind.name
                )),
            }
        }
        for builder in builtin::missing(settings.release, &collections) {
            collections.push(Collection::new(settings.adjust(builder), Vec::new(), None, latest, is_strict)?);
        }
        builtin::put_first(&mut collections);
        Ok(collections)
    }

    fn add_object(&mut self, Typed { kind, entry, definition }: Typed) {
        if let Some(definition) = definition {
            self.definitions.add(definition);
        }
        self.found.entry(kind).or_default().entries.push(entry);
    }

    /// The kind that a list's own name promises. A `List` may hold any.
    fn item_kind(&self, list: &List) -> Option<Kind> {
        let (api_version, name) = list.api_version().zip(list.kind())?;
        let stem = name.strip_suffix("List").filter(|stem| !stem.is_empty());
        let kind = self
            .definitions
            .item_kind(&Kind::new(api_version, name))
            .or(stem.map(|stem| Kind::new(api_version, stem)))?;
        let is_promised =
            |item: &Object| (item.api_version(), item.kind()) == (Some(api_version), Some(&kind.name));
        (kind.check().is_ok() && list.items().iter().all(is_promised)).then_some(kind)
    }

    /// Nothing is converted between versions, so an empty version would hide the objects of another.
    fn add_defined_kinds(&mut self) {
        let missing = self.definitions.missing_from(self.found.keys());
        self.found.extend(missing.into_iter().map(|kind| (kind, Found::default())));
    }

    /// kubectl blames a missing object on its namespace unless it can get that.
    fn add_namespaces(&mut self) -> Result<()> {
        let entries = self.found.values().flat_map(|found| &found.entries);
        let mut names: BTreeSet<_> = entries.map(|entry| entry.namespace_or_default().to_owned()).collect();
        if let Some(stated) = self.found.get(&Kind::new("v1", "Namespace")) {
            // Files that are named are served as they are. A dump often has only some of its namespaces.
            if stated.entries.iter().all(Entry::is_named) {
                return Ok(());
            }
            for entry in &stated.entries {
                names.remove(&*entry.object().name().unwrap_or_default());
            }
        }
        for name in names {
            let name = serde_json::to_string(&name)?;
            let json = format!(
                r#"{{"kind":"Namespace","apiVersion":"v1","metadata":{{"name":{name}}},"spec":{{}},"status":{{"phase":"Active"}}}}"#
            );
            self.add_object(Typed::new(Object::from_json(json)?, IMPLIED.to_owned(), true)?);
        }
        Ok(())
    }

    fn describe(&self, kind: &Kind, found: &Found) -> ResourceBuilder {
        match self.definitions.of(kind) {
            Some(definition) => definition.builder(&kind.version),
            None => kind.builder(found.entries.is_empty() || found.entries.iter().any(Entry::has_namespace)),
        }
    }
}

impl Found {
    fn versions(&self) -> impl Iterator<Item = u64> {
        let of_objects = self.entries.iter().filter_map(|entry| entry.object().resource_version());
        of_objects
            .chain(self.lists.iter().filter_map(List::resource_version))
            .filter_map(|text| text.parse().ok())
    }

    /// The list that holds all objects of the kind, if one does.
    fn only_list(&self) -> Option<List> {
        self.lists.iter().find(|list| list.items().len() == self.entries.len()).cloned()
    }
}
