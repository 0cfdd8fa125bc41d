//! What a schema says of one value.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use crate::format::go::strfmt::Format;
use crate::format::json::tree::{Location, sorted};
use crate::pattern::Pattern;

#[derive(Debug, Default)]
pub(crate) struct Node {
    pub value_type: Option<Type>,
    pub nullable: bool,
    pub default: Option<Value>,
    pub properties: BTreeMap<String, Node>,
    /// Those of the properties, so that an object with many is not searched for them.
    pub property_defaults: Vec<(String, Value)>,
    pub additional: Additional,
    pub items: Option<Box<Node>>,
    pub list_type: Option<ListType>,
    pub list_map_keys: Vec<String>,
    pub atomic_map: bool,
    pub preserve_unknown_fields: bool,
    pub embedded_resource: bool,
    pub int_or_string: bool,
    /// As it was written, even if validation ignores it.
    pub format: Option<String>,
    pub(super) rules: Box<Rules>,
    pub(super) holds: Holds,
}

/// What a schema or any within it has, so that a walk can pass over the values that it has no work in.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Holds {
    pub defaults: bool,
    pub embedded_resources: bool,
    /// Of type set or map.
    pub unique_lists: bool,
}

impl Holds {
    /// The schemas within `node` know theirs already.
    pub(super) fn of(node: &Node) -> Self {
        let additional =
            if let Additional::Schema(values) = &node.additional { Some(&**values) } else { None };
        let inner = || {
            node.properties.values().chain(node.items.as_deref()).chain(additional).map(|inner| inner.holds)
        };
        let is_unique_list = matches!(node.list_type, Some(ListType::Set | ListType::Map));
        Self {
            defaults: node.default.is_some() || inner().any(|holds| holds.defaults),
            embedded_resources: node.embedded_resource || inner().any(|holds| holds.embedded_resources),
            unique_lists: is_unique_list || inner().any(|holds| holds.unique_lists),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Type {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
}

/// `additionalProperties`.
#[derive(Debug, Default)]
pub(crate) enum Additional {
    #[default]
    Absent,
    Allowed(bool),
    Schema(Box<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ListType {
    Atomic,
    Set,
    Map,
}

/// What only validation reads.
#[derive(Debug, Default)]
pub(super) struct Rules {
    pub format: Option<Format>,
    pub pattern: Option<Pattern>,
    /// `enum`. If it is empty, any value will do.
    pub choices: Vec<Value>,
    /// Those of them that are texts.
    pub texts: HashSet<String>,
    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub multiple_of: Option<f64>,
    pub length: Count,
    pub items: Count,
    pub properties: Count,
    pub required: Vec<String>,
    pub all_of: Vec<Node>,
    pub any_of: Vec<Node>,
    pub one_of: Vec<Node>,
    pub not: Option<Node>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub limit: f64,
    pub is_exclusive: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Count {
    pub min: Option<i64>,
    pub max: Option<i64>,
}

impl Node {
    /// The schema of a member: its property's, or else that of `additionalProperties`.
    pub(crate) fn member(&self, name: &str) -> Option<&Self> {
        self.properties.get(name).or(match &self.additional {
            Additional::Schema(node) => Some(node),
            _ => None,
        })
    }

    /// Calls `visit` with each member or element of `value` that has a schema.
    pub(super) fn visit_children(
        &self,
        value: &Value,
        place: &Location<'_>,
        mut visit: impl FnMut(&Value, &Self, &Location<'_>),
    ) {
        match (value, &self.items) {
            (Value::Object(members), _) => {
                for (name, member) in sorted(members) {
                    match (self.properties.get(name), &self.additional) {
                        (Some(node), _) => visit(member, node, &place.field(name)),
                        (_, Additional::Schema(node)) => visit(member, node, &Location::Key(place, name)),
                        _ => {}
                    }
                }
            }
            (Value::Array(elements), Some(node)) => {
                elements
                    .iter()
                    .enumerate()
                    .for_each(|(index, element)| visit(element, node, &place.index(index)));
            }
            _ => {}
        }
    }
}

/// The members that every resource has, whatever its schema says.
pub(super) fn is_standard_member(name: &str) -> bool {
    matches!(name, "apiVersion" | "kind" | "metadata")
}

impl Type {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Array => "array",
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
        }
    }

    /// `None` for null. A number is an integer only if Go would hold it as one.
    pub(super) fn of(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_i64() => Self::Integer,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        })
    }
}

impl Count {
    /// The minimum, if `count` is below it.
    pub(super) fn missed_min(self, count: usize) -> Option<i64> {
        self.min.filter(|&min| (count as i64) < min)
    }

    /// The maximum, if `count` is above it.
    pub(super) fn passed_max(self, count: usize) -> Option<i64> {
        self.max.filter(|&max| count as i64 > max)
    }
}
