//! Resources from the catalogue of built-in ones.

use kubecodec_schema::{BuiltinResource, BuiltinSubresource, Release};

use super::{Resource, ResourceBuilder, Subresource};
use crate::endpoint::url::Verb;

impl Resource {
    /// Starts to describe a built-in resource as kube-apiserver lists it, with its kind, scope, names,
    /// categories, verbs, subresources, columns and selectable fields. The core group is `""`.
    ///
    /// ```
    /// use kubecodec::Resource;
    ///
    /// let nodes = Resource::builtin("", "v1", "nodes").unwrap().build();
    /// assert_eq!((nodes.kind(), nodes.is_namespaced()), ("Node", false));
    /// assert!(Resource::builtin("example.com", "v1", "widgets").is_none());
    /// ```
    pub fn builtin(group: &str, version: &str, plural: &str) -> Option<ResourceBuilder> {
        BuiltinResource::find(group, version, plural).map(|found| describe(found, None))
    }

    /// The same for any entry of the catalogue, with the subresources that it has in this release.
    pub fn from_builtin(resource: &BuiltinResource, release: Release) -> ResourceBuilder {
        describe(resource, Some(release))
    }

    /// The same for every resource that this release's kube-apiserver serves by default.
    ///
    /// ```
    /// use kubecodec::{Resource, ResourceBuilder};
    ///
    /// let resources: Vec<_> = Resource::all_builtin("1.36".parse()?).map(ResourceBuilder::build).collect();
    /// assert!(resources.iter().any(|resource| resource.plural() == "deployments"));
    /// # Ok::<(), kubecodec::schema::UnknownRelease>(())
    /// ```
    pub fn all_builtin(release: Release) -> impl Iterator<Item = ResourceBuilder> {
        let served = BuiltinResource::all().iter().filter(move |found| found.is_served_by_default(release));
        served.map(move |found| Self::from_builtin(found, release))
    }
}

fn describe(resource: &BuiltinResource, release: Option<Release>) -> ResourceBuilder {
    let builder = Resource::builder(resource.group(), resource.version(), resource.kind())
        .plural(resource.plural())
        .namespaced(resource.is_namespaced())
        .short_names(resource.short_names().iter().copied())
        .categories(resource.categories().iter().copied())
        .verbs(verbs(resource.verbs()));
    let is_in_release = |found: &&BuiltinSubresource| release.is_none_or(|release| found.is_in(release));
    resource
        .subresources()
        .iter()
        .filter(is_in_release)
        .map(subresource)
        .fold(builder, ResourceBuilder::subresource)
}

fn subresource(found: &BuiltinSubresource) -> Subresource {
    let subresource = Subresource::new(found.name()).with_verbs(verbs(found.verbs()));
    match found.kind() {
        Some([group, version, kind]) => subresource.with_kind(group, version, kind),
        None => subresource,
    }
}

fn verbs(names: &[&str]) -> impl Iterator<Item = Verb> {
    use Verb::{Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch};
    let all = [Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch];
    all.into_iter().filter(|verb| names.contains(&verb.as_str()))
}
