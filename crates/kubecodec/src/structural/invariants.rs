//! What makes a schema structural, and its merge markers and defaults usable.

use super::cause::Causes;
use super::node::{Additional, ListType, Node, Type, is_standard_member};
use super::{embedded, prune, validate};
use crate::error::{Error, Result};
use crate::format::json::tree::Location;

pub(super) fn check_root(root: &Node) -> Result<()> {
    let is_untyped = root.value_type.is_none() && root.preserve_unknown_fields;
    require(is_untyped || root.value_type == Some(Type::Object), "type", "must be object at the root")?;
    require(!root.nullable, "nullable", "not allowed at the root")?;
    check_resource(root)?;
    if let Some(metadata) = root.properties.get("metadata") {
        let other = metadata.properties.keys().find(|name| !matches!(&***name, "name" | "generateName"));
        if let Some(name) = other {
            let error = Error::invalid("of the metadata, only name and generateName may have a schema");
            return Err(in_property(in_property(error, name), "metadata"));
        }
    }
    check(root, true)
}

/// Upstream checks no default under `additionalProperties`, and those of metadata only as metadata.
fn check(node: &Node, checks_defaults: bool) -> Result<()> {
    let is_typed = node.value_type.is_some() || node.int_or_string || node.preserve_unknown_fields;
    require(is_typed, "type", "is required, unless unknown fields are preserved or it is an int-or-string")?;
    require(node.value_type != Some(Type::Array) || node.items.is_some(), "items", "an array needs this")?;
    require(
        !node.int_or_string || !(node.preserve_unknown_fields || node.embedded_resource),
        "x-kubernetes-int-or-string",
        "cannot also preserve unknown fields or be an embedded resource",
    )?;
    require(
        node.properties.is_empty()
            || matches!(node.additional, Additional::Absent | Additional::Allowed(true)),
        "additionalProperties",
        "not allowed beside properties",
    )?;
    if node.embedded_resource {
        require(node.value_type == Some(Type::Object), "type", "must be object in an embedded resource")?;
        let has_content = node.preserve_unknown_fields || !node.properties.is_empty();
        require(
            has_content,
            "properties",
            "an embedded resource needs these, or must preserve unknown fields",
        )?;
        check_resource(node)?;
    }
    for (name, property) in &node.properties {
        let checks_defaults = checks_defaults && !(node.embedded_resource && is_standard_member(name));
        check(property, checks_defaults).map_err(|error| in_property(error, name))?;
    }
    if let Additional::Schema(values) = &node.additional {
        check(values, false).map_err(|error| error.in_field("additionalProperties"))?;
    }
    if let Some(items) = &node.items {
        check(items, checks_defaults).map_err(|error| error.in_field("items"))?;
    }
    check_list(node)?;
    if checks_defaults { check_default(node).map_err(|error| error.in_field("default")) } else { Ok(()) }
}

fn check_resource(node: &Node) -> Result<()> {
    require(
        matches!(node.additional, Additional::Absent),
        "additionalProperties",
        "not allowed in a resource",
    )?;
    for (name, expected) in [("apiVersion", Type::String), ("kind", Type::String), ("metadata", Type::Object)]
    {
        if node.properties.get(name).is_some_and(|property| property.value_type != Some(expected)) {
            return Err(in_property(
                Error::invalid(format!("must be {}", expected.name())).in_field("type"),
                name,
            ));
        }
    }
    Ok(())
}

fn check_list(node: &Node) -> Result<()> {
    const KEYS: &str = "x-kubernetes-list-map-keys";
    let (keys, is_map) = (&node.list_map_keys, node.list_type == Some(ListType::Map));
    let is_array = node.value_type == Some(Type::Array);
    require(is_array || node.list_type.is_none(), "type", "must be array, for x-kubernetes-list-type")?;
    require(is_map || keys.is_empty(), "x-kubernetes-list-type", "must be map, for a list with keys")?;
    require(!is_map || !keys.is_empty(), KEYS, "a list of type map needs keys")?;
    let (Some(items), Some(ListType::Set | ListType::Map)) = (&node.items, node.list_type) else {
        return Ok(());
    };
    require(!items.nullable, "items", "cannot be nullable in a list of type set or map")?;
    if !is_map {
        let is_atomic = match items.value_type {
            Some(Type::Object) => items.atomic_map,
            _ => matches!(items.list_type, None | Some(ListType::Atomic)),
        };
        return require(is_atomic, "items", "must be scalar or atomic in a list of type set");
    }
    require(items.value_type == Some(Type::Object), "items", "must be objects in a list of type map")?;
    for (index, key) in keys.iter().enumerate() {
        let fault = match items.properties.get(key) {
            None => "is not a property of the items",
            _ if keys[..index].contains(key) => "is repeated",
            Some(Node { value_type: Some(Type::Object | Type::Array), .. }) => "must be a scalar",
            Some(Node { nullable: true, .. }) => "cannot be nullable",
            Some(Node { default: None, .. }) if !items.rules.required.contains(key) => {
                "must be required or have a default"
            }
            _ => continue,
        };
        return Err(Error::invalid(format!("{key:?} {fault}")).in_element(index).in_field(KEYS));
    }
    Ok(())
}

fn check_default(node: &Node) -> Result<()> {
    let Some(default) = &node.default else { return Ok(()) };
    let unknown = prune::prune(&mut default.clone(), node, false)?;
    // Unknown fields of embedded metadata are let through.
    if let Some(path) = unknown.iter().find(|path| !path.contains("metadata.")) {
        return Err(Error::invalid(format!("has the unknown field {path:?}")));
    }
    let mut causes = Causes::default();
    validate::validate(default, None, node, Some("default"), &mut causes);
    embedded::validate(default, node, &Location::Root.field("default"), &mut causes);
    causes.finish().first().map_or(Ok(()), |cause| Err(Error::invalid(format!("is not valid: {cause}"))))
}

fn require(holds: bool, keyword: &str, why: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(why).in_field(keyword)) }
}

fn in_property(error: Error, name: &str) -> Error {
    error.in_field(name).in_field("properties")
}
