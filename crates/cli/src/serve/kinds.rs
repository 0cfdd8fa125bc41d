//! The names, scope and columns of a kind: from a CRD, or from the catalogue of built-in resources.

use anyhow::{Context, Result};
use kubecodec::schema::{BuiltinResource, Schema};
use kubecodec::{Columns, Object, Resource, ResourceBuilder};
use serde::Deserialize;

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

/// The `spec` of a CustomResourceDefinition.
#[derive(Deserialize)]
pub struct Definition {
    group: String,
    names: Names,
    scope: Scope,
    versions: Vec<Version>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Names {
    kind: String,
    plural: String,
    singular: Option<String>,
    list_kind: Option<String>,
    short_names: Option<Vec<String>>,
    categories: Option<Vec<String>>,
}

#[derive(Deserialize, PartialEq)]
enum Scope {
    Namespaced,
    Cluster,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    name: String,
    #[serde(default)]
    storage: bool,
    #[serde(default)]
    additional_printer_columns: serde_json::Value,
}

impl Definition {
    pub fn read(object: &Object) -> Result<Self> {
        #[derive(Deserialize)]
        struct Whole {
            spec: Definition,
        }
        let definition = object.to_serde::<Whole>()?.spec;
        definition.versions.iter().try_for_each(|version| version.columns().map(drop))?;
        Ok(definition)
    }

    pub fn defines(&self, kind: &Kind) -> bool {
        self.group == kind.group && self.names.kind == kind.name
    }

    /// The kind of the items, if `kind` is that of this definition's lists.
    pub fn item_kind(&self, kind: &Kind) -> Option<Kind> {
        let is_list = self.group == kind.group && self.names.list_kind.as_ref() == Some(&kind.name);
        is_list.then(|| Kind { name: self.names.kind.clone(), ..kind.clone() })
    }

    pub fn stored_kind(&self) -> Option<Kind> {
        let version = self.versions.iter().find(|version| version.storage).or(self.versions.first())?;
        Some(Kind { group: self.group.clone(), version: version.name.clone(), name: self.names.kind.clone() })
    }

    pub fn builder(&self, version: &str) -> Result<ResourceBuilder> {
        let names = &self.names;
        let mut builder = Resource::builder(&self.group, version, &names.kind)
            .plural(&names.plural)
            .namespaced(self.scope == Scope::Namespaced)
            .short_names(names.short_names.iter().flatten())
            .categories(names.categories.iter().flatten());
        if let Some(singular) = &names.singular {
            builder = builder.singular(singular);
        }
        if let Some(list_kind) = &names.list_kind {
            builder = builder.list_kind(list_kind);
        }
        if let Some(version) = self.versions.iter().find(|defined| defined.name == version) {
            builder = builder.columns(version.columns()?);
        }
        Ok(builder)
    }
}

impl Version {
    fn columns(&self) -> Result<Columns> {
        Columns::from_printer_columns(&serde_json::to_vec(&self.additional_printer_columns)?)
            .with_context(|| format!("additionalPrinterColumns of version {:?}", self.name))
    }
}
