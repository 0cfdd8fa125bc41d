//! The built-in resources, as discovery lists them.

use crate::release::{Release, Releases};
use crate::strategy::{NameRule, Strategy};

include!(concat!(env!("OUT_DIR"), "/resources.rs"));

/// What a server must know of one version of a built-in resource. It is static data.
///
/// ```
/// use kubecodec_schema::BuiltinResource;
///
/// let nodes = BuiltinResource::find("", "v1", "nodes").unwrap();
/// assert_eq!((nodes.kind(), nodes.is_namespaced()), ("Node", false));
/// assert!(nodes.is_served_by_default("1.36".parse()?));
/// # Ok::<(), kubecodec_schema::UnknownRelease>(())
/// ```
#[derive(Debug)]
pub struct BuiltinResource {
    group: &'static str,
    version: &'static str,
    kind: &'static str,
    plural: &'static str,
    is_namespaced: bool,
    short_names: &'static [&'static str],
    categories: &'static [&'static str],
    verbs: &'static [&'static str],
    selectable_fields: &'static [SelectableField],
    selects_namespace: bool,
    strategy: Strategy,
    storage_prefix: Option<&'static str>,
    stored_as: Option<&'static str>,
    is_stored_as_json: bool,
    served: Releases,
    subresources: &'static [BuiltinSubresource],
}

/// A subresource of a [`BuiltinResource`].
#[derive(Debug)]
pub struct BuiltinSubresource {
    name: &'static str,
    kind: Option<[&'static str; 3]>,
    verbs: &'static [&'static str],
    releases: Releases,
}

/// What a field selector of a [`BuiltinResource`] can name.
#[derive(Debug)]
pub struct SelectableField {
    name: &'static str,
    paths: &'static [&'static str],
    releases: Releases,
}

impl BuiltinResource {
    /// Every resource of every release, including old versions that none [serves](Self::is_served) any more.
    pub fn all() -> &'static [Self] {
        RESOURCES
    }

    /// The resource at this path. The core group is `""`.
    pub fn find(group: &str, version: &str, plural: &str) -> Option<&'static Self> {
        RESOURCES.iter().find(|found| (found.plural, found.group, found.version) == (plural, group, version))
    }

    /// The resource that holds objects of this kind.
    pub fn of_kind(group: &str, version: &str, kind: &str) -> Option<&'static Self> {
        RESOURCES.iter().find(|found| (found.kind, found.group, found.version) == (kind, group, version))
    }

    /// The API group, which is empty for the core group.
    pub fn group(&self) -> &'static str {
        self.group
    }

    /// The version within the group.
    pub fn version(&self) -> &'static str {
        self.version
    }

    /// The kind of one object. In lower case, it is the singular name.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// The name in its paths.
    pub fn plural(&self) -> &'static str {
        self.plural
    }

    /// Whether its objects live in namespaces.
    pub fn is_namespaced(&self) -> bool {
        self.is_namespaced
    }

    /// The abbreviations that kubectl takes.
    pub fn short_names(&self) -> &'static [&'static str] {
        self.short_names
    }

    /// The sets of resources that it belongs to, such as `all`.
    pub fn categories(&self) -> &'static [&'static str] {
        self.categories
    }

    /// The verbs, in the words and the order of discovery.
    pub fn verbs(&self) -> &'static [&'static str] {
        self.verbs
    }

    /// The subresources that any release has, by name.
    pub fn subresources(&self) -> &'static [BuiltinSubresource] {
        self.subresources
    }

    /// What a field selector can name in any release, besides `metadata.name` and `metadata.namespace`.
    pub fn selectable_fields(&self) -> &'static [SelectableField] {
        self.selectable_fields
    }

    /// Whether a field selector can name `metadata.namespace`, where the scope allows it.
    pub fn selects_namespace(&self) -> bool {
        self.selects_namespace
    }

    /// How its objects are created, updated and deleted.
    pub fn strategy(&self) -> &Strategy {
        &self.strategy
    }

    /// The part of its keys in etcd between `/registry/` and the namespace or name, such as `pods`, or
    /// `minions` for nodes. Reviews and other computed resources have none.
    pub fn storage_prefix(&self) -> Option<&'static str> {
        self.storage_prefix
    }

    /// The `apiVersion` in which its objects are stored, if that is another one with other fields. Events are
    /// stored as the core group's, and autoscalers as `autoscaling/v2`.
    pub fn stored_as(&self) -> Option<&'static str> {
        self.stored_as
    }

    /// Whether its objects are stored as JSON, as those of custom kinds are, and not as protobuf.
    pub fn is_stored_as_json(&self) -> bool {
        self.is_stored_as_json
    }

    /// Whether that release's kube-apiserver serves it when every API and feature gate is switched on.
    pub fn is_served(&self, release: Release) -> bool {
        self.served.has(release)
    }

    /// Whether that release's kube-apiserver serves it with no flags. No alpha or beta version is.
    pub fn is_served_by_default(&self, release: Release) -> bool {
        self.is_served(release) && !self.version.contains("alpha") && !self.version.contains("beta")
    }
}

impl SelectableField {
    /// Its name in a selector.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The fields that it reads, of which the first that is not empty counts. Mostly that is the one of its
    /// name, but a Job's `status.successful` reads `status.succeeded`.
    pub fn paths(&self) -> &'static [&'static str] {
        self.paths
    }

    /// Whether this release has it.
    pub fn is_in(&self, release: Release) -> bool {
        self.releases.has(release)
    }
}

impl BuiltinSubresource {
    /// The last part of its path, such as `status`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The group, version and kind that it takes and gives, if they are not its parent's.
    pub fn kind(&self) -> Option<[&'static str; 3]> {
        self.kind
    }

    /// The verbs, in the words and the order of discovery.
    pub fn verbs(&self) -> &'static [&'static str] {
        self.verbs
    }

    /// Whether this release has it.
    pub fn is_in(&self, release: Release) -> bool {
        self.releases.has(release)
    }
}
