//! Why a schema could not be built.

use std::fmt;

/// A fault in the description given to a [`SchemaBuilder`](crate::SchemaBuilder).
///
/// ```
/// use kubecodec_schema::{FieldSpec, Schema};
///
/// let built = Schema::builder().message("Size", [FieldSpec::new(1, "width", "int")]).build();
/// assert_eq!(built.unwrap_err().to_string(), "Size: field `width` has the unknown type or message `int`");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    subject: String,
    cause: String,
}

impl SchemaError {
    pub(crate) fn new(subject: &str, cause: impl Into<String>) -> Self {
        Self { subject: subject.to_owned(), cause: cause.into() }
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.cause)
    }
}

impl std::error::Error for SchemaError {}
