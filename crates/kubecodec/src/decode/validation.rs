//! `fieldValidation`.

use super::Warnings;
use crate::error::{Error, Result};

/// What happens to unknown fields in the body of a request: the query parameter `fieldValidation`.
///
/// ```
/// use kubecodec::WriteOptions;
/// use kubecodec::endpoint::FieldValidation;
///
/// assert_eq!(WriteOptions::from_request(&http::Request::new(()))?.field_validation(), FieldValidation::Warn);
/// # Ok::<(), kubecodec::Status>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldValidation {
    /// They are dropped.
    Ignore,
    /// They are dropped, and the response has a `Warning` header for each.
    #[default]
    Warn,
    /// The request is refused.
    Strict,
}

impl FieldValidation {
    /// The warnings for a body with these faults, or why it is refused.
    pub(crate) fn judge(self, faults: Warnings) -> Result<Warnings> {
        match self {
            Self::Strict if !faults.is_empty() => Err(Error::invalid(format!(
                "strict decoding error: {}",
                Vec::from_iter(faults.iter()).join(", ")
            ))),
            Self::Ignore => Ok(Warnings::new()),
            Self::Strict | Self::Warn => Ok(faults),
        }
    }
}
