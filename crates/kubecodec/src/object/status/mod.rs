//! The Status that reports a failure, or the success of a delete.

pub(crate) mod cause;
mod json;
mod read;
mod reason;
mod standard;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use http::StatusCode;
use kubecodec_negotiation::{Refusal, Representation};
use serde::{Deserialize, Serialize};

/// Of all causes together, and of the message that repeats them.
pub(crate) const MAX_CAUSES_BYTES: usize = 1 << 20;

pub use cause::Cause;
pub use reason::Reason;

/// The outcome of a request that has no object to show: a failure, or the success of a delete.
///
/// The constructors give the codes, reasons and details of apimachinery's `errors` package, which is what
/// clients test. It displays as its message, and is one word in size.
///
/// ```
/// use kubecodec::object::Reason;
/// use kubecodec::Status;
///
/// let status = Status::not_found("example.com", "widgets", "gear");
/// assert_eq!(status.code(), 404);
/// assert_eq!(status.reason(), Reason::NotFound);
/// assert_eq!(status.to_string(), r#"widgets.example.com "gear" not found"#);
/// ```
#[derive(Clone, Debug)]
pub struct Status(Box<Inner>);

#[derive(Clone, Debug)]
struct Inner {
    code: StatusCode,
    /// As text, since another server may give one that `Reason` lacks.
    reason: Cow<'static, str>,
    message: String,
    metadata: Metadata,
    details: Option<Details>,
    /// The form that was negotiated for the body.
    representation: Option<Representation>,
    warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
struct Metadata {
    #[serde(rename = "continue", skip_serializing_if = "Option::is_none")]
    continue_token: Option<String>,
}

/// As in Go, a field that is empty or zero is left out.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    group: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    kind: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    uid: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_after_seconds: Option<u32>,
}

impl Status {
    /// A Status with no details. It is a success if `code` is 2xx, and otherwise a failure.
    pub fn new(code: StatusCode, reason: Reason, message: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            code,
            reason: reason.as_str().into(),
            message: cause::within(MAX_CAUSES_BYTES, message.into()),
            metadata: Metadata::default(),
            details: None,
            representation: None,
            warnings: Vec::new(),
        }))
    }

    /// Names the object concerned. `kind` is the plural resource, except in [`invalid`](Self::invalid).
    #[must_use]
    pub fn with_object(mut self, group: &str, kind: &str, name: &str) -> Self {
        let details = self.details_mut();
        (details.group, details.kind, details.name) = (group.into(), kind.into(), name.into());
        self
    }

    /// Sets the uid of the object concerned.
    #[must_use]
    pub fn with_uid(mut self, uid: impl Into<String>) -> Self {
        self.details_mut().uid = uid.into();
        self
    }

    /// Sets the causes, up to 1 MiB of them. The message stays as it is.
    #[must_use]
    pub fn with_causes(mut self, causes: impl IntoIterator<Item = Cause>) -> Self {
        self.details_mut().causes = bounded(causes);
        self
    }

    /// Lets the client of an expired list go on from where it was, on a later snapshot.
    #[must_use]
    pub fn with_continue(mut self, token: impl Into<String>) -> Self {
        self.0.metadata.continue_token = Some(token.into());
        self
    }

    /// Tells the client to try again after `delay`, rounded up to whole seconds. Zero gives no such advice.
    #[must_use]
    pub fn with_retry_after(mut self, delay: Duration) -> Self {
        let seconds = delay.as_secs().saturating_add(u64::from(delay.subsec_nanos() > 0));
        // The field is an int32.
        self.details_mut().retry_after_seconds =
            (seconds > 0).then(|| i32::try_from(seconds).unwrap_or(i32::MAX).unsigned_abs());
        self
    }

    /// The HTTP status code.
    pub fn code(&self) -> StatusCode {
        self.0.code
    }

    /// Why the request failed. A reason that [`Reason`] lacks is `Unknown` here, but is kept for sending on.
    pub fn reason(&self) -> Reason {
        Reason::from_name(&self.0.reason)
    }

    /// The name of the object concerned.
    pub fn name(&self) -> Option<&str> {
        Some(&*self.0.details.as_ref()?.name).filter(|name| !name.is_empty())
    }

    /// In a 410 for an expired page, the token with which the list can go on at a later version.
    pub fn continue_token(&self) -> Option<&str> {
        self.0.metadata.continue_token.as_deref().filter(|token| !token.is_empty())
    }

    /// The description for people.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether this reports a success.
    pub fn is_success(&self) -> bool {
        self.0.code.is_success()
    }

    /// The single faults behind the failure.
    pub fn causes(&self) -> &[Cause] {
        self.0.details.as_ref().map_or(&[], |details| &details.causes)
    }

    /// How long the client should wait before it tries again.
    pub fn retry_after(&self) -> Option<Duration> {
        let seconds = self.0.details.as_ref()?.retry_after_seconds?;
        (seconds > 0).then(|| Duration::from_secs(seconds.into()))
    }

    pub(crate) fn representation(&self) -> Option<&Representation> {
        self.0.representation.as_ref()
    }

    pub(crate) fn with_representation(mut self, representation: Option<Representation>) -> Self {
        self.0.representation = representation;
        self
    }

    pub(crate) fn warning_texts(&self) -> &[String] {
        &self.0.warnings
    }

    pub(crate) fn with_warning_texts(mut self, warnings: Vec<String>) -> Self {
        self.0.warnings = warnings;
        self
    }

    fn details_mut(&mut self) -> &mut Details {
        self.0.details.get_or_insert_default()
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.message() {
            "" => self.code().fmt(f),
            message => f.write_str(message),
        }
    }
}

impl std::error::Error for Status {}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let reason = match refusal.code() {
            StatusCode::NOT_ACCEPTABLE => Reason::NotAcceptable,
            StatusCode::UNSUPPORTED_MEDIA_TYPE => Reason::UnsupportedMediaType,
            _ => Reason::BadRequest,
        };
        Self::new(refusal.code(), reason, refusal.to_string())
    }
}

fn bounded(causes: impl IntoIterator<Item = Cause>) -> Vec<Cause> {
    let mut bytes = 0;
    let fits = |cause: &Cause| {
        bytes += cause.size();
        bytes <= MAX_CAUSES_BYTES
    };
    causes.into_iter().take_while(fits).collect()
}
