//! The machine-readable parts of a Status.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::shortened;

const MAX_FIELD_BYTES: usize = 4 << 10;
const MAX_MESSAGE_BYTES: usize = 16 << 10;

/// Why a request failed, as clients test it: the `reason` of a [`Status`](super::Status).
///
/// ```
/// assert_eq!(kubecodec::object::Reason::NotFound.as_str(), "NotFound");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// No reason is given, as in a success or a 502. The field is left out.
    Unknown,
    /// The request is malformed (400).
    BadRequest,
    /// The client is not authenticated (401).
    Unauthorized,
    /// The client may not do this (403).
    Forbidden,
    /// There is no such object or resource (404).
    NotFound,
    /// The resource does not have this verb (405).
    MethodNotAllowed,
    /// No clause of Accept can be served (406).
    NotAcceptable,
    /// The name is taken (409).
    AlreadyExists,
    /// The object has changed, or another manager owns a field (409).
    Conflict,
    /// The resource is no longer there (410).
    Gone,
    /// The resourceVersion or continue token is too old, so the client must list again (410).
    Expired,
    /// The body is too large (413).
    RequestEntityTooLarge,
    /// The body's Content-Type cannot be read (415).
    UnsupportedMediaType,
    /// The object or the options fail validation (422).
    Invalid,
    /// The client should slow down (429).
    TooManyRequests,
    /// The server failed (500).
    InternalError,
    /// The server could not finish in reasonable time, and the client should try again (500).
    ServerTimeout,
    /// The server cannot serve the request at present (503).
    ServiceUnavailable,
    /// The request ran out of time, and may still take effect (504).
    Timeout,
}

impl Reason {
    pub(super) fn from_name(name: &str) -> Self {
        use Reason::*;
        #[rustfmt::skip]
        let known = [
            BadRequest, Unauthorized, Forbidden, NotFound, MethodNotAllowed, NotAcceptable,
            AlreadyExists, Conflict, Gone, Expired, RequestEntityTooLarge, UnsupportedMediaType,
            Invalid, TooManyRequests, InternalError, ServerTimeout, ServiceUnavailable, Timeout,
        ];
        known.into_iter().find(|reason| reason.as_str() == name).unwrap_or(Unknown)
    }

    /// The reason as it is written on the wire. It is empty for [`Unknown`](Self::Unknown).
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Unknown => "",
            Self::BadRequest => "BadRequest",
            Self::Unauthorized => "Unauthorized",
            Self::Forbidden => "Forbidden",
            Self::NotFound => "NotFound",
            Self::MethodNotAllowed => "MethodNotAllowed",
            Self::NotAcceptable => "NotAcceptable",
            Self::AlreadyExists => "AlreadyExists",
            Self::Conflict => "Conflict",
            Self::Gone => "Gone",
            Self::Expired => "Expired",
            Self::RequestEntityTooLarge => "RequestEntityTooLarge",
            Self::UnsupportedMediaType => "UnsupportedMediaType",
            Self::Invalid => "Invalid",
            Self::TooManyRequests => "TooManyRequests",
            Self::InternalError => "InternalError",
            Self::ServerTimeout => "ServerTimeout",
            Self::ServiceUnavailable => "ServiceUnavailable",
            Self::Timeout => "Timeout",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// One thing that is wrong with a request, usually with one field. kubectl prints each on a line of its own.
///
/// ```
/// let cause = kubecodec::Cause::required("spec.size", "a widget needs a size");
/// assert_eq!(cause.reason(), "FieldValueRequired");
/// assert_eq!(cause.to_string(), "spec.size: Required value: a widget needs a size");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Cause {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    reason: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    message: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    field: String,
}

impl Cause {
    /// A cause with any reason, such as `FieldManagerConflict`. A part that is empty is left out.
    pub fn new(reason: impl Into<String>, field: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            field: within(MAX_FIELD_BYTES, field.into()),
            message: within(MAX_MESSAGE_BYTES, message.into()),
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.reason.len() + self.field.len() + self.message.len()
    }

    /// `field` is missing.
    pub fn required(field: impl Into<String>, detail: impl fmt::Display) -> Self {
        Self::new("FieldValueRequired", field, format!("Required value: {detail}"))
    }

    /// `field` has a value that is malformed or out of range.
    pub fn invalid(field: impl Into<String>, detail: impl fmt::Display) -> Self {
        Self::new("FieldValueInvalid", field, format!("Invalid value: {detail}"))
    }

    /// `field` may not be set here.
    pub fn forbidden(field: impl Into<String>, detail: impl fmt::Display) -> Self {
        Self::new("FieldValueForbidden", field, format!("Forbidden: {detail}"))
    }

    /// `field` has a `value` that is not one of those `supported`.
    pub fn not_supported(field: impl Into<String>, value: &str, supported: &[&str]) -> Self {
        let supported: Vec<_> = supported.iter().map(|value| format!("{value:?}")).collect();
        let message = format!("Unsupported value: {value:?}: supported values: {}", supported.join(", "));
        Self::new("FieldValueNotSupported", field, message)
    }

    /// The kind of fault, such as `FieldValueInvalid`.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The field at fault, such as `spec.ports[0].name`.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// The fault, for people.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field() {
            "" => f.write_str(&self.message),
            field => write!(f, "{field}: {}", self.message),
        }
    }
}

/// A text may repeat what the client sent. Its middle goes, since the explanation comes last.
pub(super) fn within(max: usize, text: String) -> String {
    if text.len() > max { shortened(&text, max).into_owned() } else { text }
}
