//! The way from an object's root to one of its fields.

use std::fmt;

use serde_json::Value;

use super::order::Ordered;
use crate::format::go::number::format_g;
use crate::format::go::quote::Quoted;
use crate::format::json::tree;

/// From a container to a part of it. The variants are in the order of FieldsV1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PathElement {
    Field(String),
    /// The key fields of a list element, by name.
    Key(Vec<(String, Ordered)>),
    Value(Ordered),
    Index(i64),
}

impl PathElement {
    pub(crate) fn field(name: &str) -> Self {
        Self::Field(name.to_owned())
    }

    pub(crate) fn key(fields: impl IntoIterator<Item = (String, Value)>) -> Self {
        let mut fields: Vec<_> = fields.into_iter().map(|(name, value)| (name, Ordered(value))).collect();
        fields.sort();
        Self::Key(fields)
    }

    pub(crate) fn value(value: Value) -> Self {
        Self::Value(Ordered(value))
    }
}

/// Names one field, list element or map entry. It displays as in the causes of a conflict.
///
/// ```
/// use kubecodec::fieldset::Path;
///
/// let finalizer = Path::from_iter(["metadata", "finalizers"]).value("example.com/clean");
/// assert_eq!(finalizer.to_string(), r#".metadata.finalizers[="example.com/clean"]"#);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[must_use]
pub struct Path(pub(crate) Vec<PathElement>);

impl Path {
    /// The root of an object, which is in no set.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Goes on to a field of a struct, or an entry of a map: `f:` in FieldsV1.
    pub fn field(self, name: impl Into<String>) -> Self {
        self.then(PathElement::Field(name.into()))
    }

    /// Goes on to the element of a keyed list that has these key fields: `k:` in FieldsV1.
    pub fn key(self, fields: impl IntoIterator<Item = (impl Into<String>, impl Into<Value>)>) -> Self {
        self.then(PathElement::key(fields.into_iter().map(|(name, value)| (name.into(), value.into()))))
    }

    /// Goes on to an element of a list that is a set: `v:` in FieldsV1.
    pub fn value(self, value: impl Into<Value>) -> Self {
        self.then(PathElement::value(value.into()))
    }

    /// Goes on to the element at a position: `i:` in FieldsV1, which kube-apiserver reads but never makes.
    pub fn index(self, index: u32) -> Self {
        self.then(PathElement::Index(index.into()))
    }

    fn then(mut self, step: PathElement) -> Self {
        self.0.push(step);
        self
    }
}

/// A path of field names.
impl<S: Into<String>> FromIterator<S> for Path {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        names.into_iter().fold(Self::new(), Self::field)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|step| step.fmt(f))
    }
}

impl fmt::Display for PathElement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => write!(f, ".{name}"),
            Self::Key(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, value)| format!("{name}={}", shown(&value.0))).collect();
                write!(f, "[{}]", fields.join(","))
            }
            Self::Value(value) => write!(f, "[={}]", shown(&value.0)),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}

/// Go reads every number in FieldsV1 as a float, so a million shows as `1e+06`.
fn shown(value: &Value) -> String {
    match value {
        Value::Number(number) => format_g(number.as_f64().unwrap_or_default()),
        Value::String(text) => Quoted(text).to_string(),
        Value::Array(elements) => format!("[{}]", elements.iter().map(shown).collect::<Vec<_>>().join(",")),
        Value::Object(members) => {
            tree::sorted(members).map(|(key, value)| format!("{key}={}", shown(value))).collect()
        }
        Value::Null | Value::Bool(_) => value.to_string(),
    }
}
