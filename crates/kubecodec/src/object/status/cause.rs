//! The single faults behind a failure.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[cfg(feature = "patch")]
use crate::budget;
use crate::error::shortened;
use crate::format::go::number::format_g;
use crate::format::go::quote::Quoted;
use crate::format::json::tree;

const MAX_FIELD_BYTES: usize = 4 << 10;
const MAX_MESSAGE_BYTES: usize = 16 << 10;

/// One thing that is wrong with a request, usually with one field. kubectl prints each on a line of its own.
///
/// The constructors spell their messages as apimachinery's `field` package does, since programs match on them.
/// A `detail` explains the fault, and may be empty.
///
/// ```
/// use kubecodec::Cause;
///
/// let cause = Cause::invalid_value("spec.color", &"plaid".into(), "it must be plain");
/// assert_eq!(cause.to_string(), r#"spec.color: Invalid value: "plaid": it must be plain"#);
/// let cause = Cause::required("spec.size", "a widget needs a size");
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
    pub fn required(field: impl Into<String>, detail: impl Display) -> Self {
        Self::framed("FieldValueRequired", field, "Required value".into(), detail)
    }

    /// `field` has a `value` that is malformed or out of range.
    pub fn invalid_value(field: impl Into<String>, value: &Value, detail: impl Display) -> Self {
        Self::framed("FieldValueInvalid", field, format!("Invalid value: {}", shown(value)), detail)
    }

    /// As [`invalid_value`](Self::invalid_value), without showing the value.
    pub fn invalid(field: impl Into<String>, detail: impl Display) -> Self {
        Self::framed("FieldValueInvalid", field, "Invalid value".into(), detail)
    }

    /// `field` has a `value` of the wrong type.
    pub fn wrong_type(field: impl Into<String>, value: &Value, detail: impl Display) -> Self {
        Self::framed("FieldValueTypeInvalid", field, format!("Invalid value: {}", shown(value)), detail)
    }

    /// `field` has a new `value`, but cannot be changed.
    pub fn immutable(field: impl Into<String>, value: &Value) -> Self {
        Self::invalid_value(field, value, "field is immutable")
    }

    /// `field` has a `value` that is not one of those `supported`.
    pub fn unsupported(
        field: impl Into<String>,
        value: &Value,
        supported: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let supported = Vec::from_iter(supported.into_iter().map(|choice| quoted(choice.as_ref())));
        let mut message = format!("Unsupported value: {}", shown(value));
        if !supported.is_empty() {
            message = format!("{message}: supported values: {}", supported.join(", "));
        }
        Self::new("FieldValueNotSupported", field, message)
    }

    /// `field` repeats a `value` that must be unique.
    pub fn duplicate(field: impl Into<String>, value: &Value) -> Self {
        Self::new("FieldValueDuplicate", field, format!("Duplicate value: {}", shown(value)))
    }

    /// `field` may not be set here.
    pub fn forbidden(field: impl Into<String>, detail: impl Display) -> Self {
        Self::framed("FieldValueForbidden", field, "Forbidden".into(), detail)
    }

    /// `field` has a `value` that refers to something that is not there.
    pub fn not_found(field: impl Into<String>, value: &Value) -> Self {
        Self::new("FieldValueNotFound", field, format!("Not found: {}", shown(value)))
    }

    /// `field` has more than `max` bytes.
    pub fn too_long(field: impl Into<String>, max: usize) -> Self {
        let message = format!("Too long: may not be more than {max} byte{}", plural(max));
        Self::new("FieldValueTooLong", field, message)
    }

    /// `field` has `count` items, which is more than `max`.
    pub fn too_many(field: impl Into<String>, count: usize, max: usize) -> Self {
        let message = format!("Too many: {count}: must have at most {max} item{}", plural(max));
        Self::new("FieldValueTooMany", field, message)
    }

    /// `field` could not be checked, through no fault of the client.
    pub fn internal(field: impl Into<String>, error: impl Display) -> Self {
        Self::framed("InternalError", field, "Internal error".into(), error)
    }

    /// Adds an explanation to the end of the message, unless it is empty.
    #[must_use]
    pub fn with_detail(self, detail: impl Display) -> Self {
        Self::framed(self.reason, self.field, self.message, detail)
    }

    fn framed(
        reason: impl Into<String>,
        field: impl Into<String>,
        frame: String,
        detail: impl Display,
    ) -> Self {
        let detail = detail.to_string();
        Self::new(reason, field, if detail.is_empty() { frame } else { format!("{frame}: {detail}") })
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

impl Display for Cause {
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

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// A value as `field.Error` spells it.
pub(crate) fn shown(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => quoted(text),
        (_, Some(float)) if !value.is_i64() => format_g(float),
        _ => json(value),
    }
}

/// What Go's `json.Marshal` writes.
pub(crate) fn json(value: &Value) -> String {
    let json = tree::to_vec(value);
    #[cfg(feature = "patch")]
    let _ = budget::spend(json.len());
    String::from_utf8_lossy(&json).into_owned()
}

pub(crate) fn quoted(text: &str) -> String {
    #[cfg(feature = "patch")]
    let _ = budget::spend(text.len());
    Quoted(text).to_string()
}
