//! Why a storage did not do as asked.

use std::fmt;

use kubecodec::{Cause, Status};

use super::Entry;

const FULL: &str = "StorageFull";

/// Why a storage did not do as asked.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    present: Option<Entry>,
}

/// What a caller can tell from an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The key was not as the write expected. Nothing was written.
    Conflict,
    /// The revision is no longer kept.
    Compacted,
    /// The revision is yet to come.
    FutureRevision,
    /// The storage cannot be reached. Nothing was written.
    Unavailable,
    /// No answer came. A write may have been made, or may still be.
    Timeout,
    /// The value is larger than the storage takes. Nothing was written.
    TooLarge,
    /// The storage has no room. Nothing was written.
    Full,
    /// The storage does not allow this client to do that. Nothing was written.
    PermissionDenied,
    /// Anything else, such as a wrong setting.
    Other,
}

impl Error {
    /// An error with a message for people.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), present: None }
    }

    /// Adds to a conflict the entry that the write found, which spares the server a read before its next try.
    #[must_use]
    pub fn with_present(self, entry: Option<Entry>) -> Self {
        Self { present: entry, ..self }
    }

    /// The entry that a write found, if there was one and the storage has said so.
    pub fn present(&self) -> Option<&Entry> {
        self.present.as_ref()
    }

    /// What happened.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn conflict(key: &str) -> Self {
        Self::new(ErrorKind::Conflict, format_args!("the key {key:?} is not at the expected revision"))
    }

    pub(crate) fn compacted(revision: u64) -> Self {
        Self::new(
            ErrorKind::Compacted,
            format_args!("too old resource version: {revision} is no longer kept"),
        )
    }

    pub(crate) fn future(revision: u64) -> Self {
        Self::new(ErrorKind::FutureRevision, format_args!("revision {revision} is yet to come"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for Status {
    fn from(Error { kind, message, .. }: Error) -> Self {
        use http::StatusCode;
        use kubecodec::object::Reason;
        match kind {
            ErrorKind::Conflict => Self::new(StatusCode::CONFLICT, Reason::Conflict, message),
            ErrorKind::Compacted => Self::expired(message),
            ErrorKind::FutureRevision => Self::too_large_resource_version(message),
            ErrorKind::Unavailable => crate::unavailable(message),
            // Without Retry-After, on which client-go would send a write again.
            ErrorKind::Timeout => Self::new(StatusCode::GATEWAY_TIMEOUT, Reason::Timeout, message),
            ErrorKind::TooLarge => Self::request_entity_too_large(message),
            ErrorKind::Full => Self::internal(&message).with_causes([Cause::new(FULL, "", message)]),
            ErrorKind::PermissionDenied | ErrorKind::Other => Self::internal(message),
        }
    }
}

/// Whether a write failed because the storage is [full](ErrorKind::Full).
pub fn is_full(status: &Status) -> bool {
    status.causes().iter().any(|cause| cause.reason() == FULL)
}
