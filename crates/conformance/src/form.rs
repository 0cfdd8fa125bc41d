//! The representations that the checks ask for.

use std::fmt::{self, Display};

use kubecodec::negotiation::{IncludeObject, MetaVersion};
use kubecodec::{Format, Shape};

use crate::client::Request;

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Full,
    Metadata(MetaVersion),
    Table(MetaVersion, IncludeObject),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Form {
    pub shape: Shape,
    pub format: Format,
    pub view: View,
    /// A parameter of the Accept clause, such as `managedFields=omit`.
    pub modifier: Option<&'static str>,
}

impl Form {
    pub fn new(shape: Shape, format: Format) -> Self {
        Self { shape, format, view: View::Full, modifier: None }
    }

    pub fn with_view(self, view: View) -> Self {
        Self { view, ..self }
    }

    pub fn with_modifier(self, modifier: &'static str) -> Self {
        Self { modifier: Some(modifier), ..self }
    }

    /// The apiVersion and kind of the body or of an event's object, unless they are the resource's own.
    pub fn view_type(self) -> Option<(&'static str, &'static str)> {
        match (self.view, self.shape) {
            (View::Full, _) => None,
            (View::Metadata(version), Shape::List) => {
                Some((version.api_version(), "PartialObjectMetadataList"))
            }
            (View::Metadata(version), _) => Some((version.api_version(), "PartialObjectMetadata")),
            (View::Table(version, _), _) => Some((version.api_version(), "Table")),
        }
    }

    pub fn accept(self) -> String {
        let mut accept = self.format.media_type().to_owned();
        if let Some((api_version, kind)) = self.view_type() {
            accept += &format!(";as={kind};g={}", api_version.replace('/', ";v="));
        }
        if let Some(modifier) = self.modifier {
            accept += &format!(";{modifier}");
        }
        accept
    }

    pub fn apply(self, request: Request) -> Request {
        let request = request.with_accept(self.accept());
        match self.view {
            View::Table(_, IncludeObject::Object) => request.with_query("includeObject=Object"),
            View::Table(_, IncludeObject::None) => request.with_query("includeObject=None"),
            _ => request,
        }
    }
}

/// The part of a check's name, such as `list/table-object/json`.
impl Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (view, version) = match self.view {
            View::Full => ("", MetaVersion::V1),
            View::Metadata(version) => ("/metadata", version),
            View::Table(version, IncludeObject::Object) => ("/table-object", version),
            View::Table(version, IncludeObject::None) => ("/table-none", version),
            View::Table(version, _) => ("/table", version),
        };
        let version = if version == MetaVersion::V1 { "" } else { "-v1beta1" };
        write!(formatter, "{}{view}{version}/{}", verb(self.shape), format_name(self.format))
    }
}

pub fn verb(shape: Shape) -> &'static str {
    match shape {
        Shape::Object => "get",
        Shape::List => "list",
        Shape::Watch => "watch",
    }
}

pub fn format_name(format: Format) -> &'static str {
    format.media_type().rsplit(['/', '.']).next().unwrap_or_default()
}
