//! The keywords of an OpenAPI v3 schema, to a [`Node`].

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::node::{Additional, Bound, Count, Holds, Node, Rules, Type};
use crate::error::{Error, Result};
use crate::format::go::strfmt::Format;
use crate::format::json::tree::sorted;
use crate::pattern::Pattern;

/// JSON Schema has these, and Kubernetes refuses them.
const UNSUPPORTED: [&str; 7] =
    ["$ref", "additionalItems", "definitions", "dependencies", "id", "patternProperties", "uniqueItems"];

/// These say what a value is, so they may not depend on which alternative it fits.
const STRUCTURE: [&str; 13] = [
    "type",
    "nullable",
    "default",
    "title",
    "description",
    "additionalProperties",
    "x-kubernetes-preserve-unknown-fields",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-map-type",
    "x-kubernetes-validations",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Structure,
    /// Inside `allOf`, `anyOf`, `oneOf` or `not`.
    Constraint,
    /// The first of a structure's `allOf`, where the alternatives of an int-or-string may stand too.
    FirstConstraint,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum MapType {
    Atomic,
    Granular,
}

pub(super) type ReadPattern = fn(&str) -> Result<Pattern>;

pub(super) fn node(schema: &Value, role: Role, read_pattern: ReadPattern) -> Result<Node> {
    if !schema.is_object() {
        return Err(Error::invalid("expected a schema, which is an object"));
    }
    let keywords = Keywords(schema);
    keywords.refuse(&UNSUPPORTED, "Kubernetes does not support this")?;
    let inner = if role == Role::Structure { role } else { Role::Constraint };
    if inner == Role::Constraint {
        const WHY: &str = "not allowed inside allOf, anyOf, oneOf or not";
        keywords.refuse(&STRUCTURE, WHY)?;
        keywords.read("properties", |schemas| {
            Keywords(schemas).read("metadata", |_| Err::<(), _>(Error::invalid(WHY)))
        })?;
    }
    let value_type = if schema["type"] == "" { None } else { keywords.get("type")? };
    let map_type: Option<MapType> = keywords.get("x-kubernetes-map-type")?;
    if map_type.is_some() && value_type != Some(Type::Object) {
        return Err(Error::invalid("must be object, for x-kubernetes-map-type").in_field("type"));
    }
    let preserve_unknown_fields =
        keywords.read("x-kubernetes-preserve-unknown-fields", |flag| match flag {
            Value::Bool(true) => Ok(()),
            _ => Err(Error::invalid("must be true, or left out")),
        })?;
    let additional = keywords.read("additionalProperties", |schema| match schema {
        Value::Bool(is_allowed) => Ok(Additional::Allowed(*is_allowed)),
        _ => Ok(Additional::Schema(Box::new(node(schema, inner, read_pattern)?))),
    })?;
    let properties =
        keywords.read("properties", |schemas| properties(schemas, inner, read_pattern))?.unwrap_or_default();
    let default_of = |(name, property): (&String, &Node)| Some((name.clone(), property.default.clone()?));
    let node = Node {
        value_type,
        nullable: keywords.or_default("nullable")?,
        default: keywords.get("default")?,
        property_defaults: properties.iter().filter_map(default_of).collect(),
        properties,
        additional: additional.unwrap_or_default(),
        items: keywords.read("items", |schema| node(schema, inner, read_pattern).map(Box::new))?,
        list_type: keywords.get("x-kubernetes-list-type")?,
        list_map_keys: keywords.or_default("x-kubernetes-list-map-keys")?,
        atomic_map: map_type == Some(MapType::Atomic),
        preserve_unknown_fields: preserve_unknown_fields.is_some(),
        embedded_resource: keywords.or_default("x-kubernetes-embedded-resource")?,
        int_or_string: keywords.or_default("x-kubernetes-int-or-string")?,
        format: keywords.get("format")?,
        rules: rules(keywords, role, read_pattern)?,
        holds: Holds::default(),
    };
    Ok(Node { holds: Holds::of(&node), ..node })
}

fn properties(schemas: &Value, role: Role, read_pattern: ReadPattern) -> Result<BTreeMap<String, Node>> {
    let schemas = schemas.as_object().ok_or_else(|| Error::invalid("expected an object"))?;
    sorted(schemas)
        .map(|(name, schema)| {
            Ok((name.clone(), node(schema, role, read_pattern).map_err(|error| error.in_field(name))?))
        })
        .collect()
}

fn rules(keywords: Keywords<'_>, role: Role, read_pattern: ReadPattern) -> Result<Box<Rules>> {
    let bound = |limit, exclusive| -> Result<_> {
        let is_exclusive = keywords.or_default(exclusive)?;
        Ok(keywords.get(limit)?.map(|limit| Bound { limit, is_exclusive }))
    };
    let count = |min, max| -> Result<_> { Ok(Count { min: keywords.get(min)?, max: keywords.get(max)? }) };
    let pattern = keywords.get("pattern")?.map(read_pattern).transpose();
    // The usual spelling of int-or-string is the one place where alternatives have types.
    let names_types =
        role != Role::Constraint && keywords.0["anyOf"] == json!([{"type": "integer"}, {"type": "string"}]);
    let any_of = |_| if names_types { Role::Structure } else { Role::Constraint };
    let all_of =
        |index| if (role, index) == (Role::Structure, 0) { Role::FirstConstraint } else { Role::Constraint };
    let choices: Vec<Value> = keywords.or_default("enum")?;
    Ok(Box::new(Rules {
        format: keywords.get("format")?.and_then(Format::named),
        pattern: pattern.map_err(|error| error.in_field("pattern"))?,
        texts: choices.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        choices,
        minimum: bound("minimum", "exclusiveMinimum")?,
        maximum: bound("maximum", "exclusiveMaximum")?,
        multiple_of: keywords.get("multipleOf")?,
        length: count("minLength", "maxLength")?,
        items: count("minItems", "maxItems")?,
        properties: count("minProperties", "maxProperties")?,
        required: keywords.or_default("required")?,
        all_of: keywords.schemas("allOf", all_of, read_pattern)?,
        any_of: keywords.schemas("anyOf", any_of, read_pattern)?,
        one_of: keywords.schemas("oneOf", |_| Role::Constraint, read_pattern)?,
        not: keywords.read("not", |schema| node(schema, Role::Constraint, read_pattern))?,
    }))
}

/// A keyword that is null counts as left out.
#[derive(Clone, Copy)]
struct Keywords<'a>(&'a Value);

impl<'a> Keywords<'a> {
    fn read<T>(self, name: &str, read: impl FnOnce(&'a Value) -> Result<T>) -> Result<Option<T>> {
        let value = Some(&self.0[name]).filter(|value| !value.is_null());
        value.map(read).transpose().map_err(|error| error.in_field(name))
    }

    fn get<T: Deserialize<'a>>(self, name: &str) -> Result<Option<T>> {
        self.read(name, |value| T::deserialize(value).map_err(|error| Error::invalid(error.to_string())))
    }

    fn or_default<T: Deserialize<'a> + Default>(self, name: &str) -> Result<T> {
        Ok(self.get(name)?.unwrap_or_default())
    }

    fn schemas(
        self,
        name: &str,
        role_at: impl Fn(usize) -> Role,
        read_pattern: ReadPattern,
    ) -> Result<Vec<Node>> {
        let read = |schemas: &Value| {
            let schemas = schemas.as_array().ok_or_else(|| Error::invalid("expected an array"))?;
            (schemas.iter().enumerate())
                .map(|(index, schema)| {
                    node(schema, role_at(index), read_pattern).map_err(|error| error.in_element(index))
                })
                .collect()
        };
        Ok(self.read(name, read)?.unwrap_or_default())
    }

    /// As in Go, a zero value says nothing, unless Go holds it behind a pointer.
    fn refuse(self, names: &[&str], why: &'static str) -> Result<()> {
        let is_set = |name: &&&str| match &self.0[**name] {
            Value::Null => false,
            _ if matches!(**name, "$ref" | "additionalItems" | "default") => true,
            Value::Object(_) if **name == "additionalProperties" => true,
            Value::Bool(false) => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(elements) => !elements.is_empty(),
            Value::Object(members) => !members.is_empty(),
            _ => true,
        };
        names.iter().find(is_set).map_or(Ok(()), |name| Err(Error::invalid(why).in_field(*name)))
    }
}
