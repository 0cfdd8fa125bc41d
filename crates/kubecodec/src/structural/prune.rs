//! Dropping what the schema does not describe.

use serde_json::{Map, Value};

use super::embedded;
use super::node::{Additional, Node, is_standard_member};
use crate::error::Result;
use crate::format::json::tree::Location;

/// Without a bound, paths would take depth times count bytes.
const MAX_REPORTED: usize = 1000;

/// Gives the paths of the unknown fields, sorted.
pub(super) fn prune(value: &mut Value, node: &Node, is_resource: bool) -> Result<Vec<String>> {
    let mut pruner = Pruner { unknown: Vec::new(), root_is_resource: is_resource };
    pruner.value(value, node, false, &Location::Root)?;
    pruner.unknown.sort_unstable();
    Ok(pruner.unknown)
}

struct Pruner {
    unknown: Vec<String>,
    root_is_resource: bool,
}

impl Pruner {
    /// The elements of an array that preserves unknown fields do so too. Its properties do not.
    fn value(&mut self, value: &mut Value, node: &Node, preserves: bool, place: &Location<'_>) -> Result<()> {
        let preserves = preserves || node.preserve_unknown_fields;
        match (value, &node.items) {
            (Value::Object(members), _) => self.members(members, node, preserves, place)?,
            (Value::Array(elements), Some(items)) => {
                for (index, element) in elements.iter_mut().enumerate() {
                    self.value(element, items, preserves, &place.index(index))
                        .map_err(|error| error.in_element(index))?;
                }
            }
            (value, _) if !preserves => self.undescribed(value, place),
            _ => {}
        }
        Ok(())
    }

    fn members(
        &mut self,
        members: &mut Map<String, Value>,
        node: &Node,
        preserves: bool,
        place: &Location<'_>,
    ) -> Result<()> {
        let is_root = self.root_is_resource && place.is_root();
        let is_standard = |name: &str| (is_root || node.embedded_resource) && is_standard_member(name);
        // So that the same fields are reported, whichever order the map keeps.
        members.sort_keys();
        members.retain(|name, member| match node.member(name) {
            Some(schema) => !member.is_null() || schema.nullable || schema.default.is_some(),
            None if preserves || is_standard(name) || !matches!(node.additional, Additional::Absent) => true,
            None => {
                self.report(&place.field(name));
                false
            }
        });
        for (name, member) in members {
            let place = place.field(name);
            match node.member(name) {
                _ if is_standard(name) && is_root => {}
                schema if is_standard(name) => {
                    let unknown =
                        embedded::coerce(name, member, schema).map_err(|error| error.in_field(name))?;
                    unknown.iter().for_each(|path| self.report(&place.field(path)));
                }
                Some(schema) => {
                    self.value(member, schema, false, &place).map_err(|error| error.in_field(name))?
                }
                None if matches!(node.additional, Additional::Allowed(_)) => self.undescribed(member, &place),
                None => {}
            }
        }
        Ok(())
    }

    /// With no schema, an object has no known field.
    fn undescribed(&mut self, value: &mut Value, place: &Location<'_>) {
        match value {
            Value::Object(members) => {
                members.sort_keys();
                std::mem::take(members).keys().for_each(|name| self.report(&place.field(name)));
            }
            Value::Array(elements) => {
                for (index, element) in elements.iter_mut().enumerate() {
                    self.undescribed(element, &place.index(index));
                }
            }
            _ => {}
        }
    }

    fn report(&mut self, place: &Location<'_>) {
        if self.unknown.len() < MAX_REPORTED {
            self.unknown.push(place.to_string());
        }
    }
}
