//! The layer, and what it offers for each resource.

use std::collections::HashMap;
use std::sync::Arc;

use kubecodec_negotiation::{AllowedFilters, Format, Offer};

use crate::codec::Codec;
use crate::endpoint::fallback::Fallbacks;
use crate::endpoint::resource::Resource;
use crate::endpoint::url::ResourcePath;

/// Negotiates and converts for a service that only speaks JSON at the usual Kubernetes paths.
///
/// A request whose answer cannot be given, or whose body cannot be read, never reaches the service.
/// Discovery, logs, proxy paths, upgraded connections and responses that are not JSON pass untouched.
///
/// ```
/// use kubecodec::AllowedFilters;
/// use kubecodec::server::CodecLayer;
///
/// let layer = CodecLayer::new().with_filters(AllowedFilters::any());
/// ```
#[derive(Clone, Debug)]
pub struct CodecLayer {
    pub(super) codec: Codec,
    pub(super) fallbacks: Fallbacks,
    offer: Offer,
    filters: Option<AllowedFilters>,
    resources: Arc<Vec<Resource>>,
    /// By apiVersion, how the resources that have a protobuf form begin.
    stems: Arc<HashMap<String, Vec<String>>>,
}

impl CodecLayer {
    /// Has protobuf for the built-in kinds, and lets clients omit `metadata.managedFields`.
    pub fn new() -> Self {
        let codec = Codec::new();
        Self {
            stems: stems(&codec),
            codec,
            fallbacks: Fallbacks::new(),
            offer: Offer::new(),
            filters: None,
            resources: Arc::default(),
        }
    }

    /// Sets the fields that clients may filter.
    #[must_use]
    pub fn with_filters(self, filters: AllowedFilters) -> Self {
        Self { filters: Some(filters), ..self }
    }

    /// Sets the formats, views and filters. Protobuf is still offered only for kinds in the schema, and
    /// [`with_filters`](Self::with_filters) takes precedence.
    #[must_use]
    pub fn with_offer(self, offer: Offer) -> Self {
        Self { offer, ..self }
    }

    /// Describes what the service has at the paths of these resources, `/status` included.
    ///
    /// There the resource's columns, layout, offer and codec apply, in place of the layer's own settings.
    /// Of two resources with the same path, the later one counts.
    ///
    /// ```
    /// use kubecodec::server::CodecLayer;
    /// use kubecodec::{Column, ColumnType, Columns, Resource};
    ///
    /// let columns = Columns::from_paths([(Column::new("Size", ColumnType::Integer), ".spec.size")])?;
    /// let widgets = Resource::builder("example.com", "v1", "Widget").columns(columns).build();
    /// let layer = CodecLayer::new().with_resources([widgets]);
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    #[must_use]
    pub fn with_resources(mut self, resources: impl IntoIterator<Item = Resource>) -> Self {
        Arc::make_mut(&mut self.resources).extend(resources);
        self
    }

    /// Sets the schema and the limits.
    #[must_use]
    pub fn with_codec(self, codec: Codec) -> Self {
        Self { stems: stems(&codec), codec, fallbacks: Fallbacks::new(), ..self }
    }

    /// Other subresources have kinds of their own.
    pub(super) fn resource(&self, path: &ResourcePath) -> Option<&Resource> {
        let wanted = (path.resource(), path.group(), path.version());
        let found =
            self.resources.iter().rfind(|known| (known.plural(), known.group(), known.version()) == wanted);
        found.filter(|_| matches!(path.subresource(), None | Some("status")))
    }

    /// The kind is unknown until the service has answered, so the path has to tell whether it has protobuf.
    pub(super) fn offer(&self, path: &ResourcePath) -> Offer {
        let api_version = match path.group() {
            "" => path.version().to_owned(),
            group => format!("{group}/{}", path.version()),
        };
        let mut stems = self.stems.get(&api_version).into_iter().flatten();
        let offer = match &self.filters {
            Some(filters) => self.offer.clone().with_filters(filters.clone()),
            None => self.offer.clone(),
        };
        if path.subresource() == Some("scale") || stems.any(|stem| path.resource().starts_with(stem)) {
            return offer;
        }
        offer.with_formats(
            Format::all().filter(|&format| format != Format::Protobuf && self.offer.offers(format)),
        )
    }
}

/// A plural starts with its kind in lower case, but for a final `y`.
fn stems(codec: &Codec) -> Arc<HashMap<String, Vec<String>>> {
    let mut stems = HashMap::<_, Vec<_>>::new();
    for (api_version, kind, _) in codec.schema.kinds() {
        let stem = kind.strip_suffix('y').unwrap_or(kind).to_lowercase();
        stems.entry(api_version.to_owned()).or_default().push(stem);
    }
    Arc::new(stems)
}

impl Default for CodecLayer {
    fn default() -> Self {
        Self::new()
    }
}
