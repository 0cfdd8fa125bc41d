//! The form in which a response is sent.

use std::fmt;

use crate::{Filter, Format};

/// What a handler answers with. It comes from the request, never from names inside an object.
///
/// ```
/// use kubecodec_negotiation::{Offer, Shape};
///
/// assert!(Offer::new().negotiate_accept("application/yaml", Shape::List).is_ok());
/// assert!(Offer::new().negotiate_accept("application/yaml", Shape::Watch).is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// One object.
    Object,
    /// A list of objects.
    List,
    /// A stream of events.
    Watch,
}

/// A version of the group `meta.k8s.io`, which holds Table and PartialObjectMetadata.
///
/// ```
/// assert_eq!(kubecodec_negotiation::MetaVersion::V1.api_version(), "meta.k8s.io/v1");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MetaVersion {
    /// `meta.k8s.io/v1`.
    V1,
    /// `meta.k8s.io/v1beta1`.
    V1beta1,
}

impl MetaVersion {
    /// The `apiVersion` of a view in this version.
    pub const fn api_version(self) -> &'static str {
        match self {
            Self::V1 => "meta.k8s.io/v1",
            Self::V1beta1 => "meta.k8s.io/v1beta1",
        }
    }

    const fn name(self) -> &'static str {
        match self {
            Self::V1 => "v1",
            Self::V1beta1 => "v1beta1",
        }
    }
}

/// What objects are turned into before they are encoded: the `as=`, `g=` and `v=` of an Accept clause.
///
/// ```
/// use kubecodec_negotiation::{MetaVersion, Offer, Shape, View};
///
/// let choices = Offer::new().negotiate_accept("application/json;as=Table;g=meta.k8s.io;v=v1", Shape::List)?;
/// assert_eq!(choices.best().view(), View::Table(MetaVersion::V1));
/// # Ok::<(), kubecodec_negotiation::Refusal>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum View {
    /// The objects themselves.
    #[default]
    Full,
    /// PartialObjectMetadata, for one object or a watch.
    Metadata(MetaVersion),
    /// PartialObjectMetadataList, for a list.
    MetadataList(MetaVersion),
    /// A Table, in JSON or YAML only.
    Table(MetaVersion),
}

impl View {
    fn target(self) -> Option<(&'static str, MetaVersion)> {
        match self {
            Self::Full => None,
            Self::Metadata(version) => Some(("PartialObjectMetadata", version)),
            Self::MetadataList(version) => Some(("PartialObjectMetadataList", version)),
            Self::Table(version) => Some(("Table", version)),
        }
    }
}

/// What each row of a Table carries as its `object`: the query parameter `includeObject`.
///
/// ```
/// use kubecodec_negotiation::{IncludeObject, Offer, Shape};
///
/// let request = http::Request::get("/api/v1/pods?includeObject=None")
///     .header("accept", "application/json;as=Table;g=meta.k8s.io;v=v1")
///     .body(())?;
/// assert_eq!(Offer::new().negotiate(&request, Shape::List)?.best().include_object(), IncludeObject::None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IncludeObject {
    /// `null`.
    None,
    /// A PartialObjectMetadata.
    #[default]
    Metadata,
    /// The whole object.
    Object,
}

/// The form in which a response is sent. It is small, and serves as a cache key.
///
/// It displays as an Accept clause that negotiates back to the same value, wherever that is offered. The one
/// part that a clause cannot carry is [`include_object`](Self::include_object), which belongs in the query.
///
/// ```
/// use kubecodec_negotiation::{Filter, Format, Representation};
///
/// let wanted = Representation::new(Format::Json).with_filter(Filter::without_managed_fields());
/// assert_eq!(wanted.to_string(), "application/json;drop=metadata.managedFields");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Representation {
    format: Format,
    view: View,
    pretty: bool,
    stream: bool,
    include_object: IncludeObject,
    pins_managed_fields: bool,
    filter: Filter,
}

impl Representation {
    /// Whole, compact objects in `format`.
    pub const fn new(format: Format) -> Self {
        Self {
            format,
            view: View::Full,
            pretty: false,
            stream: false,
            include_object: IncludeObject::Metadata,
            pins_managed_fields: false,
            filter: Filter::new(),
        }
    }

    /// The encoding.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What objects are turned into.
    pub fn view(&self) -> View {
        self.view
    }

    /// Whether the output is indented. Only JSON can be.
    pub fn is_pretty(&self) -> bool {
        self.pretty
    }

    /// Whether the clause says `stream=watch`. Only the [`Shape`] tells whether the response is a watch.
    pub fn is_stream(&self) -> bool {
        self.stream
    }

    /// What the rows of a Table carry.
    pub fn include_object(&self) -> IncludeObject {
        self.include_object
    }

    /// Which fields are sent.
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Whether the clause says `managedFields=v1`, so that a server must not omit the field of its own accord.
    pub fn pins_managed_fields(&self) -> bool {
        self.pins_managed_fields
    }

    /// Sets the encoding, and turns off the options that it lacks: pretty unless JSON, and stream in YAML.
    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        let (pretty, stream) = (self.pretty, self.stream);
        Self { format, ..self }.with_pretty(pretty).with_stream(stream)
    }

    /// Sets the view.
    #[must_use]
    pub fn with_view(self, view: View) -> Self {
        Self { view, ..self }
    }

    /// Sets whether JSON is indented. It has no effect on other formats.
    #[must_use]
    pub fn with_pretty(self, pretty: bool) -> Self {
        Self { pretty: pretty && self.format == Format::Json, ..self }
    }

    /// Sets whether the clause says `stream=watch`. It has no effect on YAML.
    #[must_use]
    pub fn with_stream(self, stream: bool) -> Self {
        Self { stream: stream && self.format != Format::Yaml, ..self }
    }

    /// Sets what the rows of a Table carry.
    #[must_use]
    pub fn with_include_object(self, include_object: IncludeObject) -> Self {
        Self { include_object, ..self }
    }

    /// Sets the filter. One that omits managedFields ends [the pin](Self::pins_managed_fields) on them.
    #[must_use]
    pub fn with_filter(self, filter: Filter) -> Self {
        let pinned = self.pins_managed_fields;
        Self { filter, ..self }.with_pinned_managed_fields(pinned)
    }

    pub(crate) fn with_pinned_managed_fields(self, pinned: bool) -> Self {
        Self { pins_managed_fields: pinned && !self.filter.omits_managed_fields(), ..self }
    }
}

impl fmt::Display for Representation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.format.media_type())?;
        if let Some((kind, version)) = self.view.target() {
            write!(f, ";as={kind};g=meta.k8s.io;v={}", version.name())?;
        }
        let flags = [
            (self.stream, ";stream=watch"),
            (self.pretty, ";pretty=1"),
            (self.pins_managed_fields, ";managedFields=v1"),
        ];
        flags.into_iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, flag)| f.write_str(flag))?;
        self.filter.parameters().into_iter().try_for_each(|(name, value)| write!(f, ";{name}={value}"))
    }
}
