//! Sorts the documents of the files into one collection for each kind.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};
use kubecodec::{Document, Format, List, Object, Representation, ResourceBuilder};

use super::builtin;
use super::collection::{Collection, Entry};
use super::kinds::{Definition, Definitions, Kind};
use crate::input::objects;
use crate::serve::Settings;

#[derive(Default)]
pub struct Loader {
    /// Each with its place in the files.
    documents: Vec<(String, Document)>,
    definitions: Definitions,
    found: BTreeMap<Kind, Found>,
}

/// What the files hold of one kind.
#[derive(Default)]
struct Found {
    entries: Vec<Entry>,
    lists: Vec<List>,
}

impl Loader {
    pub fn add(&mut self, file: &str, documents: Vec<Document>) -> Result<()> {
        let is_alone = documents.len() == 1;
        for (index, document) in documents.into_iter().enumerate() {
            let place = if is_alone { file.to_owned() } else { format!("{file}: document {}", index + 1) };
            for object in objects(&document)
                .iter()
                .filter(|object| kind_of(object).is_ok_and(|kind| kind.is_definition()))
            {
                let name = object.name().unwrap_or_default();
                self.definitions
                    .add(Definition::read(object).with_context(|| format!("{place}: CRD {name:?}"))?);
            }
            self.documents.push((place, document));
        }
        Ok(())
    }

    /// Sorting waits until now, because a CRD may come after its objects.
    pub(in crate::serve) fn finish(mut self, settings: &Settings) -> Result<Vec<Collection>> {
        for (place, document) in std::mem::take(&mut self.documents) {
            self.sort(&place, document).with_context(|| place.clone())?;
        }
        self.add_defined_kinds();
        self.add_namespaces()?;

        let latest = self.found.values().flat_map(Found::versions).max().unwrap_or(1).max(1).to_string();
        let (mut collections, mut kinds_by_path) = (Vec::new(), HashMap::new());
        for (kind, found) in std::mem::take(&mut self.found) {
            let (builder, saved) = (settings.adjust(self.describe(&kind, &found)), found.only_list());
            let collection = Collection::new(builder, found.entries, saved, &latest)?;
            let resource = collection.resource();
            let path = format!("{}/{}", resource.api_version(), resource.plural());
            if let Some(other) = kinds_by_path.insert(path.clone(), kind.name) {
                bail!("the kinds {other:?} and {:?} would both be served as {path}", resource.kind());
            }
            collections.push(collection);
        }
        for builder in builtin::missing(settings.release, &collections) {
            collections.push(Collection::new(settings.adjust(builder), Vec::new(), None, &latest)?);
        }
        builtin::put_first(&mut collections);
        Ok(collections)
    }

    fn sort(&mut self, place: &str, document: Document) -> Result<()> {
        let list = match document {
            Document::List(list) => list,
            Document::Object(object) if self.definitions.item_kind(&kind_of(&object)?).is_some() => {
                as_list(&object)?
            }
            Document::Object(object) => return self.add_object(object, place.to_owned()),
            _ => bail!("expected an object or a list"),
        };
        if let Some(kind) = self.item_kind(&list)? {
            self.found.entry(kind).or_default().lists.push(list.clone());
        }
        for (index, item) in list.items().iter().enumerate() {
            let added = self.add_object(item.clone(), format!("{place}: items[{index}]"));
            added.with_context(|| format!("items[{index}]"))?;
        }
        Ok(())
    }

    fn add_object(&mut self, object: Object, place: String) -> Result<()> {
        let kind = kind_of(&object)?;
        refuse_view(&kind)?;
        self.found.entry(kind).or_default().entries.push(Entry::new(object, place)?);
        Ok(())
    }

    /// The kind that a list's own name promises. A `List` may hold any.
    fn item_kind(&self, list: &List) -> Result<Option<Kind>> {
        let Some((api_version, name)) = list.api_version().zip(list.kind()) else { return Ok(None) };
        let kind = Kind::new(api_version, name);
        refuse_view(&kind)?;
        let stem = name.strip_suffix("List").filter(|stem| !stem.is_empty());
        let promised = self.definitions.item_kind(&kind).or(stem.map(|stem| Kind::new(api_version, stem)));
        let holds = |kind: &Kind| list.items().iter().all(|item| kind_of(item).is_ok_and(|own| own == *kind));
        Ok(promised.filter(holds))
    }

    /// Nothing is converted between versions, so an empty version would hide the objects of another.
    fn add_defined_kinds(&mut self) {
        let missing = self.definitions.missing_from(self.found.keys());
        self.found.extend(missing.into_iter().map(|kind| (kind, Found::default())));
    }

    /// kubectl blames a missing object on its namespace unless it can get that.
    fn add_namespaces(&mut self) -> Result<()> {
        if self.found.contains_key(&Kind::new("v1", "Namespace")) {
            return Ok(());
        }
        let entries = self.found.values().flat_map(|found| &found.entries);
        let names: BTreeSet<_> = entries.map(|entry| entry.namespace_or_default().to_owned()).collect();
        for name in names {
            let name = serde_json::to_string(&name)?;
            let json = format!(
                r#"{{"kind":"Namespace","apiVersion":"v1","metadata":{{"name":{name}}},"spec":{{}},"status":{{"phase":"Active"}}}}"#
            );
            self.add_object(Object::from_json(json)?, "the implied namespaces".to_owned())?;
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

fn kind_of(object: &Object) -> Result<Kind> {
    let kind = object.kind().context("an object has no kind")?;
    let api_version = object.api_version().with_context(|| format!("a {kind:?} has no apiVersion"))?;
    let is_name = |text: &str| {
        !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b))
    };
    ensure!(
        is_name(kind) && api_version.splitn(2, '/').all(is_name),
        "kind {kind:?} of apiVersion {api_version:?} cannot be part of a path"
    );
    Ok(Kind::new(api_version, kind))
}

fn refuse_view(kind: &Kind) -> Result<()> {
    ensure!(kind.group != "meta.k8s.io", "a {} is only a view: save the whole objects instead", kind.name);
    Ok(())
}

/// A list whose kind does not end in `List` was read as an object.
fn as_list(object: &Object) -> Result<List> {
    let codec = crate::limits::unlimited();
    Ok(codec.read_list(codec.encoder(Representation::new(Format::Json)).object(object)?, Format::Json)?)
}
