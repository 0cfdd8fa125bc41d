//! The media types of bodies.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use http::HeaderValue;

use crate::{Refusal, syntax};

/// An encoding of Kubernetes objects. It displays as its usual name, such as `JSON` or `protobuf`.
///
/// ```
/// use kubecodec_negotiation::Format;
///
/// assert_eq!(Format::from_media_type("application/cbor-seq"), Some(Format::Cbor));
/// assert_eq!(Format::Yaml.media_type(), "application/yaml");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Format {
    /// `application/json`.
    Json,
    /// `application/yaml`.
    Yaml,
    /// `application/vnd.kubernetes.protobuf`.
    Protobuf,
    /// `application/cbor`.
    Cbor,
}

impl Format {
    pub(crate) const ALL: [Self; 4] = [Self::Json, Self::Yaml, Self::Protobuf, Self::Cbor];

    /// Every format, in the order in which a wildcard tries them.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        Self::ALL.into_iter()
    }

    /// The Content-Type of an object, a list or a Status.
    pub const fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Yaml => "application/yaml",
            Self::Protobuf => "application/vnd.kubernetes.protobuf",
            Self::Cbor => "application/cbor",
        }
    }

    /// The Content-Type of a watch. YAML is never negotiated for one, and gives its plain type.
    pub const fn watch_media_type(self) -> &'static str {
        match self {
            Self::Json | Self::Yaml => self.media_type(),
            Self::Protobuf => "application/vnd.kubernetes.protobuf;stream=watch",
            Self::Cbor => "application/cbor-seq",
        }
    }

    /// The format of the body of a POST, PUT or DELETE. An absent or empty header means JSON.
    ///
    /// # Errors
    ///
    /// A 415 if the type is unknown or its parameters are malformed.
    pub fn from_content_type(content_type: Option<&HeaderValue>) -> Result<Self, Refusal> {
        let text = content_type.map_or(&[][..], |value| value.as_bytes().trim_ascii());
        if text.is_empty() {
            return Ok(Self::Json);
        }
        let essence = syntax::essence(text);
        Self::all()
            .find(|format| essence.eq_ignore_ascii_case(format.media_type().as_bytes()))
            .filter(|_| has_valid_parameters(text))
            .ok_or_else(|| Refusal::unsupported_media_type(text, &Self::ALL.map(Self::media_type)))
    }

    /// The format of a response, a watch included, from its Content-Type. Case and parameters are ignored.
    pub fn from_media_type(media_type: &str) -> Option<Self> {
        let is_named =
            |name: &str| syntax::essence(media_type.as_bytes()).eq_ignore_ascii_case(name.as_bytes());
        Self::all().find(|format| is_named(format.media_type()) || is_named(format.watch_media_type()))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Json => "JSON",
            Self::Yaml => "YAML",
            Self::Protobuf => "protobuf",
            Self::Cbor => "CBOR",
        })
    }
}

/// The rules of Go's `mime.ParseMediaType`: each parameter has a value, and a repeated one has the same value.
fn has_valid_parameters(content_type: &[u8]) -> bool {
    let content_type = content_type.strip_suffix(b";").unwrap_or(content_type);
    let mut seen = HashMap::new();
    syntax::split(content_type, b';').skip(1).all(|parameter| {
        let (name, Some(value)) = syntax::split_once(parameter, b'=') else { return false };
        let (name, value) = (name.trim_ascii(), value.trim_ascii());
        let value = if syntax::is_token(value) { Some(Cow::Borrowed(value)) } else { syntax::unquote(value) };
        value.is_some_and(|value| {
            syntax::is_token(name) && *seen.entry(name.to_ascii_lowercase()).or_insert(value.clone()) == value
        })
    })
}

/// The kind of patch that the body of a PATCH holds.
///
/// ```
/// use kubecodec_negotiation::PatchType;
///
/// let header = http::HeaderValue::from_static("application/merge-patch+json; charset=utf-8");
/// assert_eq!(PatchType::from_content_type(Some(&header)), Ok(PatchType::Merge));
/// assert_eq!(PatchType::from_content_type(None).unwrap_err().code(), 415);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PatchType {
    /// A JSON patch (RFC 6902).
    Json,
    /// A JSON merge patch (RFC 7386).
    Merge,
    /// A strategic merge patch.
    Strategic,
    /// A server-side apply configuration in YAML or JSON.
    ApplyYaml,
    /// A server-side apply configuration in CBOR.
    ApplyCbor,
}

impl PatchType {
    const ALL: [Self; 5] = [Self::Json, Self::Merge, Self::Strategic, Self::ApplyYaml, Self::ApplyCbor];

    /// The Content-Type of such a patch.
    pub const fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json-patch+json",
            Self::Merge => "application/merge-patch+json",
            Self::Strategic => "application/strategic-merge-patch+json",
            Self::ApplyYaml => "application/apply-patch+yaml",
            Self::ApplyCbor => "application/apply-patch+cbor",
        }
    }

    /// The kind of patch that a Content-Type names.
    ///
    /// # Errors
    ///
    /// A 415 unless the text before the first `;` is exactly a patch type, as kube-apiserver requires.
    pub fn from_content_type(content_type: Option<&HeaderValue>) -> Result<Self, Refusal> {
        let text = content_type.map_or(&[][..], HeaderValue::as_bytes);
        let (essence, _) = syntax::split_once(text, b';');
        Self::ALL
            .into_iter()
            .find(|patch| essence == patch.media_type().as_bytes())
            .ok_or_else(|| Refusal::unsupported_media_type(text, &Self::ALL.map(Self::media_type)))
    }
}
