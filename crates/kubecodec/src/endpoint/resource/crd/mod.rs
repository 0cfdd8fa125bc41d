//! Resources from a CustomResourceDefinition.

mod spec;
#[cfg(test)]
mod tests;
mod version;

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use self::spec::{Scope, Spec};
use self::version::Version;
use super::{Resource, ResourceBuilder};
use crate::error::{Error, Result};
use crate::format::go::names::maturity;
use crate::format::json::tree;
use crate::object::{Object, TypeMeta};
use crate::structural::{RuleCompiler, Structural};

/// A CustomResourceDefinition that has been read and checked. It gives a [`ResourceBuilder`] for each version,
/// for when [`Resource::from_crd`] decides too much. Clones are cheap.
///
/// ```
/// use kubecodec::endpoint::CustomResourceDefinition;
/// use kubecodec::Verb;
///
/// let crd = CustomResourceDefinition::from_serde(&serde_json::json!({"spec": {
///     "group": "example.com",
///     "scope": "Cluster",
///     "names": {"kind": "Mouse", "plural": "mice"},
///     "versions": [{"name": "v1", "served": true, "storage": true}],
/// }}))?;
/// let mice = crd.builder(crd.storage_version())?.verbs([Verb::Get, Verb::List]).build();
/// assert_eq!((mice.plural(), mice.is_namespaced()), ("mice", false));
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CustomResourceDefinition(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    spec: Spec,
    /// Never empty.
    versions: Vec<Version>,
}

impl Resource {
    /// A resource for each version that a CustomResourceDefinition serves, in its order. `crd` is anything
    /// that serializes as one, such as what kube's `#[derive(CustomResource)]` makes.
    ///
    /// Each has the names, scope, columns, subresources and selectable fields of its version. The bodies that
    /// it [receives](Self::receive) are pruned and defaulted by the schema, and its
    /// [`writer`](Self::writer) also merges and validates by it and by its CEL rules.
    ///
    /// # Errors
    /// Those of [`CustomResourceDefinition::from_object`].
    pub fn from_crd(crd: &(impl Serialize + ?Sized)) -> Result<Vec<Self>, Error> {
        let crd = CustomResourceDefinition::from_serde(crd)?;
        crd.served_versions().map(|version| Ok(crd.builder(version)?.build())).collect()
    }

    /// Whether it was made from a CustomResourceDefinition, by whose schema its [writer](Self::writer) validates.
    pub fn has_definition(&self) -> bool {
        self.structural().is_some()
    }

    pub(crate) fn structural(&self) -> Option<&Arc<Structural>> {
        self.0.structural.as_ref()
    }
}

impl CustomResourceDefinition {
    /// Reads anything that serializes as a CustomResourceDefinition.
    ///
    /// # Errors
    /// Those of [`from_object`](Self::from_object).
    pub fn from_serde(crd: &(impl Serialize + ?Sized)) -> Result<Self, Error> {
        Self::from_object(&Object::from_serde(crd)?)
    }

    /// Reads the `spec` of an `apiextensions.k8s.io/v1` CustomResourceDefinition. A version without a schema
    /// keeps every field, as do all versions under the old `preserveUnknownFields: true`.
    ///
    /// # Errors
    /// It is another kind, or has a bad name, column, path, schema or CEL rule. [`Error::path`] tells where.
    pub fn from_object(crd: &Object) -> Result<Self, Error> {
        Self::read(crd, RuleCompiler::default())
    }

    /// Joins the definitions of one kind in several versions, as kube's derive makes one for each. The names and the
    /// storage version are those of the first.
    ///
    /// # Errors
    /// Those of [`from_object`](Self::from_object), and the definitions differ in group, kind, plural or scope.
    pub fn from_versions(crds: &[Object]) -> Result<Self, Error> {
        let mut crds = crds.iter().map(|crd| tree::parse(&crd.to_json()?));
        let mut joined = crds.next().ok_or_else(|| Error::invalid("there is no definition"))??;
        for crd in crds {
            let crd = crd?;
            for pointer in ["/spec/group", "/spec/names/kind", "/spec/names/plural", "/spec/scope"] {
                let [first, other] = [&joined, &crd].map(|crd| crd.pointer(pointer).unwrap_or_default());
                if first != other {
                    return Err(Error::invalid(format!(
                        "the versions differ in {pointer}: {first} and {other}"
                    )));
                }
            }
            let mut added = crd["spec"]["versions"].as_array().cloned().unwrap_or_default();
            for version in added.iter_mut().filter_map(Value::as_object_mut) {
                version.insert("storage".into(), false.into());
            }
            if let Some(Value::Array(versions)) = joined.pointer_mut("/spec/versions") {
                versions.append(&mut added);
            }
        }
        Self::from_serde(&joined)
    }

    /// As [`from_object`](Self::from_object), for a definition that has been accepted before and must still be
    /// served. If a CEL rule of a version does not compile, its objects can be read and deleted and their metadata
    /// can change. Any other write is refused with the reason.
    ///
    /// # Errors
    /// Those of [`from_object`](Self::from_object) that are not about CEL rules.
    pub fn from_stored(crd: &Object) -> Result<Self, Error> {
        Self::read(crd, RuleCompiler::lenient())
    }

    fn read(crd: &Object, mut rules: RuleCompiler) -> Result<Self, Error> {
        let expected = TypeMeta::new("apiextensions.k8s.io/v1", "CustomResourceDefinition");
        let stated = crd.type_meta().or(&expected);
        if stated != expected {
            return Err(Error::invalid(format!("expected {expected}, found {stated}")));
        }
        let crd = tree::parse(&crd.to_json()?)?;
        let mut read = |written| {
            let spec = Spec::read(written)?;
            let versions = version::read_all(&written["versions"], spec.preserve_unknown_fields, &mut rules);
            Ok(Inner { versions: versions.map_err(|error| error.in_field("versions"))?, spec })
        };
        read(&crd["spec"]).map(|inner| Self(Arc::new(inner))).map_err(|error: Error| error.in_field("spec"))
    }

    /// The API group.
    pub fn group(&self) -> &str {
        &self.0.spec.group
    }

    /// The kind of one object.
    pub fn kind(&self) -> &str {
        &self.0.spec.names.kind
    }

    /// The kind of a list.
    pub fn list_kind(&self) -> &str {
        &self.0.spec.names.list_kind
    }

    /// The names of all versions, served or not.
    pub fn versions(&self) -> impl Iterator<Item = &str> {
        self.0.versions.iter().map(|version| &*version.name)
    }

    /// The names of the versions that are served.
    pub fn served_versions(&self) -> impl Iterator<Item = &str> {
        self.0.versions.iter().filter(|version| version.is_served).map(|version| &*version.name)
    }

    /// The version in which objects are stored. If none is marked, it is the first.
    pub fn storage_version(&self) -> &str {
        let versions = &self.0.versions;
        &versions.iter().find(|version| version.is_stored).unwrap_or(&versions[0]).name
    }

    /// What clients of a deprecated version are told: its own `deprecationWarning`, or kube-apiserver's default.
    pub fn deprecation_warning(&self, version: &str) -> Option<String> {
        let versions = &self.0.versions;
        let deprecated = versions.iter().find(|defined| defined.is_deprecated && defined.name == version)?;
        if deprecated.deprecation_warning.is_some() {
            return deprecated.deprecation_warning.clone();
        }
        let kind_in = |version: &str| format!("{}/{version} {}", self.group(), self.kind());
        let current = versions.iter().filter(|other| other.is_served && !other.is_deprecated);
        let best = current.map(|other| &*other.name).max_by_key(|&name| maturity(name));
        Some(match best.filter(|&best| maturity(best) > maturity(version)) {
            Some(best) => format!("{} is deprecated; use {}", kind_in(version), kind_in(best)),
            None => format!("{} is deprecated", kind_in(version)),
        })
    }

    /// Whether a webhook converts between the versions. Otherwise only `apiVersion` differs.
    pub fn has_conversion_webhook(&self) -> bool {
        self.0.spec.has_conversion_webhook()
    }

    /// A builder with all that the definition says of one version, served or not.
    ///
    /// # Errors
    /// There is no such version.
    pub fn builder(&self, version: &str) -> Result<ResourceBuilder, Error> {
        let defined = self.0.versions.iter().find(|defined| defined.name == version).ok_or_else(|| {
            Error::invalid(format!("there is no version {version:?}")).in_field("versions").in_field("spec")
        })?;
        let mut builder = self.bare_builder(version).columns(defined.columns.clone());
        builder.listing.subresources.clone_from(&defined.subresources);
        builder.structural = Some(Arc::clone(&defined.structural));
        Ok(builder.selectable_fields(&defined.selectable_fields))
    }

    /// A builder with only the names and the scope, for objects of a version that is no longer listed.
    pub fn bare_builder(&self, version: &str) -> ResourceBuilder {
        let Spec { group, names, scope, .. } = &self.0.spec;
        Resource::builder(group, version, &names.kind)
            .plural(&names.plural)
            .singular(&names.singular)
            .list_kind(&names.list_kind)
            .short_names(&names.short_names)
            .categories(&names.categories)
            .namespaced(*scope == Scope::Namespaced)
    }
}
