//! The heading of one column.

use crate::error::{Error, Result};
use crate::format::json::compact::{Kind, Value, write_integer, write_string};

/// The OpenAPI type of a [`Column`]. In a column that has a JSONPath it also decides the cell, which is
/// `null` if the path finds nothing or a value of another type.
///
/// ```
/// use kubecodec::{Column, ColumnType};
///
/// let replicas = Column::new("Replicas", ColumnType::Integer);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColumnType {
    /// Any value as text; arrays and maps as JSON.
    String,
    /// A number, cut toward zero.
    Integer,
    /// A number.
    Number,
    /// `true` or `false`.
    Boolean,
    /// An RFC 3339 timestamp, shown as its age.
    Date,
}

impl ColumnType {
    const ALL: [Self; 5] = [Self::String, Self::Integer, Self::Number, Self::Boolean, Self::Date];

    fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Date => "date",
        }
    }
}

/// The definition of one column of a Table.
///
/// ```
/// use kubecodec::{Column, ColumnType};
///
/// let node = Column::new("Node", ColumnType::String).with_description("Where it runs.").with_priority(1);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub(super) name: String,
    pub(super) column_type: ColumnType,
    format: String,
    pub(super) description: String,
    priority: i32,
}

impl Column {
    /// A column that is always shown. kubectl prints `name` in capitals.
    pub fn new(name: impl Into<String>, column_type: ColumnType) -> Self {
        Self {
            name: name.into(),
            column_type,
            format: String::new(),
            description: String::new(),
            priority: 0,
        }
    }

    /// Sets the OpenAPI format. `name` marks the column to which kubectl may prefix the kind.
    #[must_use]
    pub fn with_format(mut self, format: impl Into<String>) -> Self {
        self.format = format.into();
        self
    }

    /// Sets the description, which is meant for people.
    #[must_use]
    pub fn with_description(mut self, description: impl Into<String>) -> Self {
        self.description = description.into();
        self
    }

    /// Sets the priority. kubectl shows any but 0 only with `-o wide`.
    #[must_use]
    pub fn with_priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    /// Reads one of a CRD's `additionalPrinterColumns`, and its JSONPath.
    pub(super) fn from_definition(definition: Value<'_>) -> Result<(Self, String)> {
        if definition.kind() != Kind::Object {
            return Err(definition.kind().instead_of("an object"));
        }
        let member = |name| definition.get(name).filter(|value| value.kind() != Kind::Null);
        let optional = |name| match member(name) {
            Some(value) => value.as_text().ok_or_else(|| value.kind().instead_of("a string").in_field(name)),
            None => Ok("".into()),
        };
        let required = |name| match optional(name)? {
            text if text.is_empty() => Err(Error::invalid("a value is required").in_field(name)),
            text => Ok(text),
        };
        let (name, type_name) = (required("name")?, required("type")?);
        let column_type =
            ColumnType::ALL.into_iter().find(|known| known.name() == type_name).ok_or_else(|| {
                let known = ColumnType::ALL.map(ColumnType::name).join(", ");
                Error::invalid(format!("{type_name:?} is not one of {known}")).in_field("type")
            })?;
        let priority = member("priority").map_or(Some(0), |value| value.as_i64()?.try_into().ok());
        let priority =
            priority.ok_or_else(|| Error::invalid("expected a 32-bit integer").in_field("priority"))?;
        let column = Self::new(name, column_type)
            .with_format(optional("format")?)
            .with_description(optional("description")?)
            .with_priority(priority);
        Ok((column, required("jsonPath")?.into_owned()))
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        for (key, text) in [
            (r#"{"name":"#, self.name.as_str()),
            (r#","type":"#, self.column_type.name()),
            (r#","format":"#, &self.format),
            (r#","description":"#, &self.description),
        ] {
            out.extend_from_slice(key.as_bytes());
            write_string(out, text.as_bytes());
        }
        out.extend_from_slice(br#","priority":"#);
        write_integer(out, self.priority);
        out.push(b'}');
    }
}
