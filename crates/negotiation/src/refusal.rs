//! Why a request cannot be served.

use std::fmt;

use http::StatusCode;

/// Why a request cannot be served as it asks. It displays as a message for the client.
///
/// ```
/// use kubecodec_negotiation::{Format, Offer, Shape};
///
/// let offer = Offer::new().with_formats([Format::Json]);
/// let refusal = offer.negotiate_accept("text/html", Shape::Object).unwrap_err();
/// assert_eq!(refusal.code(), 406);
/// assert_eq!(refusal.to_string(), "only the following media types are accepted: application/json");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    code: StatusCode,
    message: Box<str>,
}

impl Refusal {
    /// 406 for an unusable Accept, 400 for a bad `includeObject`, 415 for an unusable Content-Type.
    pub fn code(&self) -> StatusCode {
        self.code
    }

    pub(crate) fn not_acceptable(message: String) -> Self {
        Self { code: StatusCode::NOT_ACCEPTABLE, message: message.into() }
    }

    pub(crate) fn bad_include_object(value: &str) -> Self {
        let value = Excerpt(value.as_bytes());
        let message = format!("includeObject must be None, Metadata or Object, not {value}");
        Self { code: StatusCode::BAD_REQUEST, message: message.into() }
    }

    pub(crate) fn unsupported_media_type(sent: &[u8], supported: &[&str]) -> Self {
        let (sent, supported) = (Excerpt(sent), supported.join(", "));
        let message =
            format!("cannot read a body with Content-Type {sent}; accepted media types: {supported}");
        Self { code: StatusCode::UNSUPPORTED_MEDIA_TYPE, message: message.into() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

/// A client's text inside a message: quoted, escaped and of bounded length.
pub(crate) struct Excerpt<'a>(pub(crate) &'a [u8]);

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_BYTES: usize = 256;
        let (shown, hidden) = self.0.split_at(self.0.len().min(MAX_BYTES));
        write!(f, "{:?}{}", String::from_utf8_lossy(shown), if hidden.is_empty() { "" } else { "..." })
    }
}
