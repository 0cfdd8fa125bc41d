//! One kind that a server serves.

mod builtin;
#[cfg(feature = "patch")]
mod crd;
mod listing;
mod selectable;
mod status;

use std::sync::Arc;

#[cfg(feature = "patch")]
pub use crd::CustomResourceDefinition;
use kubecodec_negotiation::{AllowedFilters, Format, Offer, Representation};
use kubecodec_schema::BuiltinResource;
use listing::Listing;
pub(crate) use listing::STREAMS;
pub use listing::Subresource;
use selectable::Selectable;

use crate::codec::Codec;
use crate::encode::table::Columns;
use crate::encode::{Encoder, Served};
use crate::endpoint::fallback::Fallbacks;
use crate::endpoint::url::Verb;
use crate::object::{Layout, List, ListMeta, Object, TypeMeta};
#[cfg(feature = "patch")]
use crate::patch::kind::custom_rules;
#[cfg(feature = "patch")]
use crate::structural::Structural;

/// One kind that a server serves, and the representations that it offers. Build it at start-up; clones
/// are cheap.
///
/// ```
/// use kubecodec::{ListMeta, Object, Resource, Shape};
///
/// let widgets = Resource::builder("example.com", "v1", "Widget").build();
/// let stored = vec![Object::from_json(r#"{"metadata":{"name":"gear"}}"#)?];
///
/// let request = http::Request::builder().header("accept", "application/yaml").body(())?;
/// let response = widgets.negotiate(&request, Shape::List)?.list(ListMeta::new("31"), stored);
/// assert_eq!(response.headers()["content-type"], "application/yaml");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Resource(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    group: String,
    version: String,
    list_type: TypeMeta,
    listing: Listing,
    served: Served,
    offer: Offer,
    selectable: Selectable,
    fallbacks: Fallbacks,
    #[cfg(feature = "patch")]
    structural: Option<Arc<Structural>>,
    codec: Codec,
}

impl Resource {
    /// Starts to describe a kind. The core group is `""`. A built-in kind starts with its own plural and scope;
    /// [`builtin`](Self::builtin) gives the rest too.
    pub fn builder(
        group: impl Into<String>,
        version: impl Into<String>,
        kind: impl Into<String>,
    ) -> ResourceBuilder {
        let (group, version, kind) = (group.into(), version.into(), kind.into());
        let mut listing = Listing::of_kind(&kind);
        if let Some(builtin) = BuiltinResource::of_kind(&group, &version, &kind) {
            (listing.plural, listing.namespaced) = (builtin.plural().to_owned(), builtin.is_namespaced());
        }
        ResourceBuilder {
            group,
            version,
            listing,
            kind,
            list_kind: None,
            layout: None,
            columns: None,
            offer: None,
            filters: None,
            selectable_fields: None,
            #[cfg(feature = "patch")]
            structural: None,
            codec: Codec::new(),
        }
    }

    /// The API group, which is empty for the core group.
    pub fn group(&self) -> &str {
        &self.0.group
    }

    /// The version within the group, such as `v1`.
    pub fn version(&self) -> &str {
        &self.0.version
    }

    /// The group and version as objects state them, such as `apps/v1`.
    pub fn api_version(&self) -> &str {
        self.0.list_type.api_version()
    }

    /// The kind of one object.
    pub fn kind(&self) -> &str {
        self.0.served.type_meta.kind()
    }

    /// The name in its paths, such as `widgets`.
    pub fn plural(&self) -> &str {
        &self.0.listing.plural
    }

    /// Whether its objects live in namespaces.
    pub fn is_namespaced(&self) -> bool {
        self.0.listing.namespaced
    }

    /// The verbs that discovery lists.
    pub fn verbs(&self) -> &[Verb] {
        &self.0.listing.verbs
    }

    /// The subresources that discovery lists.
    pub fn subresources(&self) -> &[Subresource] {
        &self.0.listing.subresources
    }

    pub(crate) fn listing(&self) -> &Listing {
        &self.0.listing
    }

    /// The settings with which its objects are read and encoded.
    pub fn codec(&self) -> &Codec {
        &self.0.codec
    }

    pub(crate) fn list_type(&self) -> &TypeMeta {
        &self.0.list_type
    }

    pub(crate) fn fallbacks(&self) -> &Fallbacks {
        &self.0.fallbacks
    }

    pub(crate) fn offer(&self) -> &Offer {
        &self.0.offer
    }

    /// An encoder that knows this resource's type, layout and columns.
    pub fn encoder(&self, representation: Representation) -> Encoder {
        Encoder::new(self.0.codec.clone(), representation, Some(self.0.served.clone()))
    }

    /// A list of this resource, for an [`Encoder`].
    pub fn list(&self, meta: ListMeta, objects: impl IntoIterator<Item = Object>) -> List {
        List::new(self.0.list_type.clone(), &meta, self.0.served.layout, objects.into_iter().collect())
    }
}

/// Describes a [`Resource`]. The defaults follow from whether the codec's schema has the kind.
#[derive(Clone, Debug)]
#[must_use]
pub struct ResourceBuilder {
    group: String,
    version: String,
    kind: String,
    listing: Listing,
    list_kind: Option<String>,
    layout: Option<Layout>,
    columns: Option<Columns>,
    offer: Option<Offer>,
    filters: Option<AllowedFilters>,
    selectable_fields: Option<Vec<String>>,
    #[cfg(feature = "patch")]
    structural: Option<Arc<Structural>>,
    codec: Codec,
}

impl ResourceBuilder {
    /// The name in paths. By default, the English plural of the kind in lower case, as for the built-in
    /// kinds: `pods`, `ingresses`, `networkpolicies`, `endpoints`.
    pub fn plural(mut self, plural: impl Into<String>) -> Self {
        self.listing.plural = plural.into();
        self
    }

    /// The name of one object in discovery. By default, the kind in lower case.
    pub fn singular(mut self, singular: impl Into<String>) -> Self {
        self.listing.singular = singular.into();
        self
    }

    /// Whether objects live in namespaces, or belong to the cluster. By default they live in namespaces,
    /// unless the kind is built in and does not.
    pub fn namespaced(mut self, namespaced: bool) -> Self {
        self.listing.namespaced = namespaced;
        self
    }

    /// The abbreviations that kubectl takes, such as `po`. By default, none.
    pub fn short_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.listing.short_names = names.into_iter().map(Into::into).collect();
        self
    }

    /// The sets of resources that it belongs to, such as `all`. By default, none.
    pub fn categories(mut self, categories: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.listing.categories = categories.into_iter().map(Into::into).collect();
        self
    }

    /// The verbs that discovery lists. By default, all but `proxy`. The garbage collector and the namespace
    /// controller rely on them, so list only those that you serve.
    pub fn verbs(mut self, verbs: impl IntoIterator<Item = Verb>) -> Self {
        self.listing.verbs = verbs.into_iter().collect();
        self
    }

    /// Adds a subresource to discovery, in place of any of the same name.
    pub fn subresource(mut self, subresource: Subresource) -> Self {
        self.listing.subresources.retain(|listed| listed.name != subresource.name);
        self.listing.subresources.push(subresource);
        self
    }

    /// Takes every subresource out again, such as those of a definition that you do not serve.
    pub fn without_subresources(mut self) -> Self {
        self.listing.subresources.clear();
        self
    }

    /// The kind of a list. By default, the kind and `List`.
    pub fn list_kind(mut self, kind: impl Into<String>) -> Self {
        self.list_kind = Some(kind.into());
        self
    }

    /// The layout of lists. By default, built-in for a kind in the schema and custom for any other.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.layout = Some(layout);
        self
    }

    /// The columns of Tables. By default, kube-apiserver's: a built-in kind's own, or else those of the layout.
    pub fn columns(mut self, columns: Columns) -> Self {
        self.columns = Some(columns);
        self
    }

    /// The formats and views. By default all of them, but protobuf only for a kind in the schema.
    pub fn offer(mut self, offer: Offer) -> Self {
        self.offer = Some(offer);
        self
    }

    /// The fields that clients may filter. By default, only `metadata.managedFields`.
    pub fn filters(mut self, filters: AllowedFilters) -> Self {
        self.filters = Some(filters);
        self
    }

    /// The fields that a field selector may name beside `metadata.name` and `metadata.namespace`, each as
    /// its path in the object, such as `spec.nodeName`. By default, kube-apiserver's for a built-in kind,
    /// and none for any other.
    pub fn selectable_fields(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selectable_fields = Some(fields.into_iter().map(Into::into).collect());
        self
    }

    /// The schema, cache and limits. By default, [`Codec::new`].
    pub fn codec(mut self, codec: Codec) -> Self {
        self.codec = codec;
        self
    }

    /// Makes the resource.
    pub fn build(self) -> Resource {
        let Self { group, version, kind, codec, .. } = &self;
        let api_version = if group.is_empty() { version.clone() } else { format!("{group}/{version}") };
        let list_kind = self.list_kind.clone().unwrap_or_else(|| format!("{kind}List"));
        let list_type = TypeMeta::new(&api_version, &list_kind);
        let type_meta = TypeMeta::new(&api_version, kind);

        let in_schema = codec.find_message(&type_meta).is_some();
        let layout = self.layout.unwrap_or(if in_schema { Layout::BuiltIn } else { Layout::Custom });
        let selectable = Selectable::of(&self, &type_meta, layout);
        let Self { group, version, listing, codec, .. } = self;
        let own_columns = self.columns.or_else(|| Columns::builtin(&type_meta, codec.schema()));
        let columns = own_columns.unwrap_or_else(if layout == Layout::Custom {
            Columns::custom
        } else {
            Columns::default
        });
        let mut offer = self.offer.unwrap_or_else(|| {
            if in_schema {
                Offer::new()
            } else {
                Offer::new().with_formats([Format::Json, Format::Yaml, Format::Cbor])
            }
        });
        if let Some(filters) = self.filters {
            offer = offer.with_filters(filters);
        }
        #[cfg(feature = "patch")]
        let rules = self.structural.as_ref().map(|structural| custom_rules(Some(structural), &codec.schema));
        #[cfg(not(feature = "patch"))]
        let rules = None;
        let served = Served { type_meta, layout, columns, rules };
        Resource(Arc::new(Inner {
            fallbacks: Fallbacks::new(),
            group,
            version,
            list_type,
            listing,
            served,
            offer,
            selectable,
            #[cfg(feature = "patch")]
            structural: self.structural,
            codec,
        }))
    }
}
