//! The names, scope and columns of a kind: from a CRD, or from the catalogue of built-in resources.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::schema::{BuiltinResource, Schema};
use kubecodec::{Object, Resource, ResourceBuilder};
use serde_json::Value;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    pub group: String,
    pub version: String,
    pub name: String,
}

impl Kind {
    pub fn new(api_version: &str, name: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self { group: group.into(), version: version.into(), name: name.into() }
    }

    pub fn check(&self) -> Result<()> {
        let is_name = |text: &str| text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b));
        let Self { group, version, name } = self;
        ensure!(
            !version.is_empty() && [group, version, name].into_iter().all(|text| is_name(text)),
            "kind {name:?} of apiVersion {:?} cannot be part of a path",
            format!("{group}/{version}").trim_start_matches('/')
        );
        Ok(())
    }

    fn key(&self) -> [String; 2] {
        [self.group.clone(), self.name.clone()]
    }

    pub fn is_definition(&self) -> bool {
        self.group == "apiextensions.k8s.io"
            && self.version == "v1"
            && self.name == "CustomResourceDefinition"
    }

    /// Describes a kind that has no CRD. One that is not built in either is namespaced if `has_namespaces`.
    pub fn builder(&self, has_namespaces: bool) -> ResourceBuilder {
        let builder = Resource::builder(&self.group, &self.version, &self.name);
        // The names and scope of a kind are the same in all its versions, those that are too new included.
        let mut known = BuiltinResource::all().iter();
        let Some(found) = known.find(|found| found.group() == self.group && found.kind() == self.name) else {
            let api_version = format!("{}/{}", self.group, self.version);
            let is_built_in =
                Schema::builtin().kind(api_version.trim_start_matches('/'), &self.name).is_some();
            return builder.namespaced(is_built_in || has_namespaces);
        };
        builder
            .plural(found.plural())
            .namespaced(found.is_namespaced())
            .short_names(found.short_names().iter().copied())
            .categories(found.categories().iter().copied())
    }
}

/// The CRDs of the files. Of two for one kind, the first counts.
#[derive(Default)]
pub struct Definitions {
    by_kind: HashMap<[String; 2], Definition>,
    /// The kind of the items, by the group and kind of a list.
    by_list_kind: HashMap<[String; 2], String>,
}

impl Definitions {
    pub fn add(&mut self, definition: Definition) {
        let kind = definition.stored_kind();
        let list = [kind.group.clone(), definition.0.list_kind().into()];
        self.by_list_kind.entry(list).or_insert_with(|| kind.name.clone());
        self.by_kind.entry(kind.key()).or_insert(definition);
    }

    pub fn of(&self, kind: &Kind) -> Option<&Definition> {
        self.by_kind.get(&kind.key())
    }

    /// The kind of the items, if `list` is that of a definition's lists.
    pub fn item_kind(&self, list: &Kind) -> Option<Kind> {
        self.by_list_kind.get(&list.key()).map(|name| Kind { name: name.clone(), ..list.clone() })
    }

    /// The stored version of each defined kind that is not among `found` in any version.
    pub fn missing_from<'a>(&self, found: impl Iterator<Item = &'a Kind>) -> Vec<Kind> {
        let found: HashSet<_> = found.map(Kind::key).collect();
        let missing = self.by_kind.iter().filter(|(key, _)| !found.contains(*key));
        missing.map(|(_, definition)| definition.stored_kind()).collect()
    }
}

pub struct Definition(CustomResourceDefinition);

impl Definition {
    pub fn read(object: &Object) -> Result<Self> {
        const COLUMNS: &str = "additionalPrinterColumns";
        match CustomResourceDefinition::from_stored(object) {
            Ok(definition) => Ok(Self(definition)),
            Err(error) if error.path().is_some_and(|path| path.contains(COLUMNS)) => {
                Err(anyhow::Error::new(error).context(COLUMNS))
            }
            // Reading needs no schema, so one that is not structural costs only `kubectl explain`.
            Err(error) if error.path().is_some_and(|path| path.contains(".schema")) => {
                let name = object.name().unwrap_or_default();
                crate::output::warn(format_args!("CRD {name:?} is served without its schema: {error}"));
                let mut definition: Value = object.to_serde()?;
                let versions = definition["spec"]["versions"].as_array_mut().into_iter().flatten();
                for version in versions.filter_map(Value::as_object_mut) {
                    version.remove("schema");
                }
                Self::read(&Object::from_serde(&definition)?)
            }
            Err(error) => Err(error.into()),
        }
    }

    fn stored_kind(&self) -> Kind {
        Kind {
            group: self.0.group().into(),
            version: self.0.storage_version().into(),
            name: self.0.kind().into(),
        }
    }

    /// The files may hold objects of a version that the definition no longer lists.
    pub fn builder(&self, version: &str) -> ResourceBuilder {
        self.0.builder(version).unwrap_or_else(|_| self.0.bare_builder(version)).without_subresources()
    }
}
