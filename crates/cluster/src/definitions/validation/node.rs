//! A place in a schema, and its faults.

use std::fmt::{self, Display};

use kubecodec::Cause;
use serde_json::Value;

use crate::definitions::fields::is_empty;
use crate::json::{entries, items};

pub(super) const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub(super) const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub(super) const LIST_TYPE: &str = "x-kubernetes-list-type";
pub(super) const MAP_KEYS: &str = "x-kubernetes-list-map-keys";
pub(super) const MAP_TYPE: &str = "x-kubernetes-map-type";
pub(super) const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub(super) const RULES: &str = "x-kubernetes-validations";

/// Its path is spelled out only for a fault, since names can be long and schemas wide.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub schema: &'a Value,
    parent: Option<&'a Node<'a>>,
    keyword: &'a str,
    key: Key<'a>,
}

#[derive(Clone, Copy)]
enum Key<'a> {
    None,
    Name(&'a str),
    Index(usize),
}

impl<'a> Node<'a> {
    pub(super) fn root(schema: &'a Value, path: &'a str) -> Self {
        Self { schema, parent: None, keyword: path, key: Key::None }
    }

    pub(super) fn is_root(&self) -> bool {
        self.parent.is_none()
    }

    pub(super) fn get(&'a self, keyword: &'a str) -> Self {
        Self { schema: &self.schema[keyword], parent: Some(self), keyword, key: Key::None }
    }

    /// The schema under a keyword such as `items`, if there is one.
    pub(super) fn child(&'a self, keyword: &'a str) -> Option<Self> {
        self.schema[keyword].is_object().then(|| self.get(keyword))
    }

    pub(super) fn property(&'a self, name: &'a str) -> Self {
        Self { schema: &self.schema["properties"][name], key: Key::Name(name), ..self.get("properties") }
    }

    pub(super) fn properties(&'a self) -> impl Iterator<Item = (&'a str, Self)> {
        entries(&self.schema["properties"]).map(|(name, _)| (name.as_str(), self.property(name)))
    }

    pub(super) fn listed(&'a self, keyword: &'a str) -> impl Iterator<Item = Self> {
        let node = move |(index, schema)| Self { schema, key: Key::Index(index), ..self.get(keyword) };
        items(&self.schema[keyword]).iter().enumerate().map(node)
    }

    /// The schemas that constrain the same value.
    pub(super) fn constraints(&'a self) -> impl Iterator<Item = Self> {
        ["allOf", "anyOf", "oneOf"]
            .into_iter()
            .flat_map(|keyword| self.listed(keyword))
            .chain(self.child("not"))
    }

    /// As in Go, a zero value says nothing, unless Go holds it behind a pointer.
    pub(super) fn has(&self, keyword: &str) -> bool {
        match keyword {
            "$ref"
            | "additionalItems"
            | "additionalProperties"
            | "default"
            | "dependencies"
            | "items"
            | "not"
            | LIST_TYPE
            | MAP_TYPE => !self.schema[keyword].is_null(),
            _ => !is_empty(&self.schema[keyword]),
        }
    }

    pub(super) fn forbidden(&self, why: &str) -> Cause {
        Cause::forbidden(self.to_string(), why)
    }

    pub(super) fn required(&self, why: &str) -> Cause {
        Cause::required(self.to_string(), why)
    }

    pub(super) fn invalid(&self, why: impl Display) -> Cause {
        match self.schema {
            Value::Array(_) | Value::Object(_) => Cause::invalid(self.to_string(), why),
            scalar => Cause::invalid_value(self.to_string(), scalar, why),
        }
    }

    /// For a keyword that must have another value.
    pub(super) fn missing_or_invalid(&self, why: &str) -> Cause {
        if is_empty(self.schema) { self.required(why) } else { self.invalid(why) }
    }
}

impl Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(parent) = self.parent {
            write!(f, "{parent}.")?;
        }
        f.write_str(self.keyword)?;
        match self.key {
            Key::None => Ok(()),
            Key::Name(name) => write!(f, "[{name:.320}]"),
            Key::Index(index) => write!(f, "[{index}]"),
        }
    }
}

/// A walk stops once there are more faults than anyone reads.
pub(super) fn is_full(causes: &[Cause]) -> bool {
    causes.len() >= 1000
}
