//! Why a request failed.

use std::fmt;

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
