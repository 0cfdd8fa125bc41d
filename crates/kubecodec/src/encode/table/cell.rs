//! The values in a Table's rows.

use std::borrow::Cow;
use std::time::SystemTime;

use super::age::Age;
use super::jsonpath::{Document, Found};
use super::{ColumnType, undated};
use crate::error::{Error, Result};
use crate::format::json::compact::{write_float, write_integer, write_string};

/// One value in a row of a Table. Its type need not be that of its column.
///
/// ```
/// use kubecodec::encode::Cell;
///
/// let node: Option<&str> = None;
/// let row: Vec<Cell> = vec!["web-1".into(), 3.into(), node.into(), Cell::age(std::time::SystemTime::now())];
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Cell(Content);

#[derive(Clone, Debug, PartialEq)]
enum Content {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    Age(SystemTime),
    /// An age in text, of a time in seconds since 1970. It is written as a [gap](undated).
    Undated {
        before: String,
        since: i64,
        after: &'static str,
    },
}

impl Cell {
    /// The time from `since` until the row is written, as kubectl shows it: `45s`, `3h20m`, `12d`.
    pub fn age(since: SystemTime) -> Self {
        Self(Content::Age(since))
    }

    /// For built-in columns alone. `after` needs no escaping.
    pub(super) fn age_between(before: String, since: i64, after: &'static str) -> Self {
        Self(Content::Undated { before, since, after })
    }

    pub(super) fn age_of_seconds(since: i64) -> Self {
        Self::age_between(String::new(), since, "")
    }

    pub(super) fn write(&self, now: SystemTime, out: &mut Vec<u8>) -> Result<()> {
        match self.0 {
            Content::Null => out.extend_from_slice(b"null"),
            Content::Boolean(value) => write_boolean(out, value),
            Content::Integer(value) => write_integer(out, value),
            Content::Float(value) if value.is_finite() => write_float(out, value),
            Content::Float(value) => return Err(Error::invalid(format!("JSON has no number {value}"))),
            Content::Text(ref text) => write_string(out, text.as_bytes()),
            Content::Age(since) => write_age(out, Age::of_time(since, now)),
            Content::Undated { ref before, since, after } => {
                write_string(out, before.as_bytes());
                out.pop();
                undated::leave_gap(since, out);
                out.extend(after.bytes().chain([b'"']));
            }
        }
        Ok(())
    }
}

macro_rules! cell_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Cell {
            fn from(value: $source) -> Self {
                Self(Content::$variant(value.into()))
            }
        }
    )*};
}

cell_from!(&str => Text, Cow<'_, str> => Text, String => Text, bool => Boolean, f64 => Float, i64 => Integer, i32 => Integer, u32 => Integer);

/// `None` is `null`.
impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self(Content::Null), Into::into)
    }
}

/// Writes what a JSONPath found as a cell of the column's type (`cellForJSONValue`).
pub(super) fn write_found<'a>(
    found: Option<Found<'a>>,
    column_type: ColumnType,
    document: &Document<'a>,
    now: SystemTime,
    out: &mut Vec<u8>,
) {
    match (column_type, found) {
        (ColumnType::String, Some(found)) => {
            // The escapes of a literal in the path can spell any bytes.
            write_string(out, String::from_utf8_lossy(&found.into_text(document)).as_bytes());
        }
        (ColumnType::Integer, Some(Found::Integer(value))) => write_integer(out, value),
        (ColumnType::Integer, Some(Found::Float(value))) => write_integer(out, truncate(value)),
        (ColumnType::Number, Some(Found::Integer(value))) => write_float(out, value as f64),
        (ColumnType::Number, Some(Found::Float(value))) => write_float(out, value),
        (ColumnType::Boolean, Some(Found::Boolean(value))) => write_boolean(out, value),
        (ColumnType::Date, Some(Found::Text(text))) => {
            write_age(out, Age::of_text(&String::from_utf8_lossy(&text), now));
        }
        _ => out.extend_from_slice(b"null"),
    }
}

/// Go's `int64(value)` on amd64, where everything out of range becomes the minimum.
fn truncate(value: f64) -> i64 {
    if value < i64::MAX as f64 { value as i64 } else { i64::MIN }
}

fn write_boolean(out: &mut Vec<u8>, value: bool) {
    out.extend_from_slice(if value { b"true" } else { b"false" });
}

fn write_age(out: &mut Vec<u8>, age: Age) {
    write_string(out, age.to_string().as_bytes());
}
