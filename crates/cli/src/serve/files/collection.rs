//! The objects of one resource in the files, each once.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use kubecodec::negotiation::MetaVersion;
use kubecodec::{Filter, Format, List, Object, Representation, Resource, ResourceBuilder, View};

use crate::output::warn;

/// The place of an object that no file has.
pub const IMPLIED: &str = "the implied namespaces";

pub struct Entry {
    object: Object,
    /// Where in the files it is.
    place: String,
    /// Whether the user named its file.
    is_named: bool,
    name: String,
    namespace: String,
}

impl Entry {
    pub fn new(object: Object, place: String, is_named: bool) -> Result<Self> {
        let kind = object.kind().unwrap_or_default();
        let name = object.name().with_context(|| format!("a {kind} has no metadata.name"))?.into_owned();
        let namespace = object.namespace().unwrap_or_default().into_owned();
        check_labels(&object).with_context(|| format!("{kind} {name:?}"))?;
        Ok(Self { object, place, is_named, name, namespace })
    }

    pub fn object(&self) -> &Object {
        &self.object
    }

    pub fn place(&self) -> &str {
        &self.place
    }

    pub fn is_named(&self) -> bool {
        self.is_named
    }

    pub fn is_implied(&self) -> bool {
        self.place == IMPLIED
    }

    /// Manifests have no version to go by. kubectl would apply both, and so leave the later.
    fn replaces(&self, earlier: &Self, is_strict: bool) -> Result<bool> {
        let [own, other] = [self, earlier].map(|entry| entry.object.resource_version()?.parse::<u64>().ok());
        if own.is_some() || other.is_some() {
            return Ok(own > other);
        }
        let (kind, name) =
            (self.object.kind().unwrap_or_default(), format!("{}/{}", self.namespace, self.name));
        let name = name.trim_start_matches('/');
        let message =
            format!("{}: {kind} {name:?} is a duplicate of the one in {}", self.place, earlier.place);
        ensure!(!(is_strict || self.is_named && earlier.is_named), message);
        warn(format_args!("{message}, and replaces it"));
        Ok(true)
    }

    pub fn has_namespace(&self) -> bool {
        !self.namespace.is_empty()
    }

    /// Where kubectl would create it.
    pub fn namespace_or_default(&self) -> &str {
        if self.has_namespace() { &self.namespace } else { "default" }
    }
}

/// The metadata view has them as JSON, whatever the kind and the stored format.
fn check_labels(object: &Object) -> Result<()> {
    let view = Representation::new(Format::Json)
        .with_view(View::Metadata(MetaVersion::V1))
        .with_filter(Filter::without_managed_fields());
    let json = crate::limits::unlimited().encoder(view).object(object)?;
    let labels = Object::from_json(json)?.field::<BTreeMap<String, Option<String>>>(&["metadata", "labels"]);
    labels.map(drop).context("metadata.labels must map strings to strings")
}

pub struct Collection {
    builder: ResourceBuilder,
    resource: Resource,
    revision: u64,
    /// In the order of the files.
    entries: Vec<Entry>,
    /// The answer to a list of everything, if the files held just that.
    saved: Option<List>,
}

impl Collection {
    /// `latest` is the resourceVersion, unless `saved` has its own.
    pub fn new(
        builder: ResourceBuilder,
        found: Vec<Entry>,
        saved: Option<List>,
        latest: u64,
        is_strict: bool,
    ) -> Result<Self> {
        let resource = builder.clone().build();
        let count = found.len();
        let mut entries = Vec::<Entry>::new();
        let mut positions = HashMap::new();
        for mut entry in found {
            entry.namespace =
                if resource.is_namespaced() { entry.namespace_or_default().into() } else { String::new() };
            let position =
                *positions.entry((entry.namespace.clone(), entry.name.clone())).or_insert(entries.len());
            match entries.get_mut(position) {
                None => entries.push(entry),
                Some(earlier) if entry.replaces(earlier, is_strict)? => *earlier = entry,
                Some(_) => {}
            }
        }
        let saved = saved.filter(|_| entries.len() == count);
        let revision =
            saved.as_ref().and_then(|list| list.resource_version()?.parse().ok()).unwrap_or(latest);
        // The token of a saved page means nothing here.
        let saved = saved.filter(|list| list.continue_token().is_none());
        Ok(Self { builder, resource, revision, entries, saved })
    }

    pub fn resource(&self) -> &Resource {
        &self.resource
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn saved(&self) -> Option<&List> {
        self.saved.as_ref()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// With all verbs.
    pub fn builder(&self) -> &ResourceBuilder {
        &self.builder
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter()
    }
}
