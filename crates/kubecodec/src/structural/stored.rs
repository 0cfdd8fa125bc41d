//! Objects that come from a storage, and were perhaps written under another schema.

use serde_json::Value;

use super::node::{Additional, Node, is_standard_member};
use super::{Structural, defaults, embedded};
use crate::format::json::compact::{Cursor, Kind};
use crate::format::json::tree::{self, Location, all_elements, all_members, is_canonical};
use crate::limits::Limits;

impl Structural {
    /// Whether pruning, defaulting and writing its tree would give this compact JSON again, apart from the
    /// root's `apiVersion`, `kind` and `metadata`.
    pub(crate) fn leaves_unchanged(&self, json: &[u8]) -> bool {
        let metadata = self.root.member("metadata");
        !metadata.is_some_and(|node| node.holds.defaults)
            && members_stay(&mut Cursor::new(json), &self.root, false, tree::MAX_DEPTH)
    }

    /// Drops what is malformed in the type and metadata of embedded resources, as kube-apiserver does when it
    /// reads its storage, and gives the path of the first.
    pub(crate) fn drop_malformed(&self, object: &mut Value) -> Vec<String> {
        let mut dropped = Vec::new();
        drop_malformed(object, &self.root, &Location::Root, &mut dropped);
        dropped
    }
}

fn value_stays(cursor: &mut Cursor<'_>, node: &Node, preserves: bool, levels_left: usize) -> bool {
    let preserves = preserves || node.preserve_unknown_fields;
    match (cursor.peek(), &node.items) {
        (Kind::Object | Kind::Array, _) if levels_left == 0 => false,
        (Kind::Object, _) => members_stay(cursor, node, preserves, levels_left),
        (Kind::Array, Some(items)) => {
            all_elements(cursor, |cursor| value_stays(cursor, items, preserves, levels_left - 1))
        }
        (Kind::Array, None) if !preserves => undescribed_stays(cursor, levels_left),
        (Kind::Null, _) if !node.nullable && node.default.is_some() => false,
        _ => is_canonical(cursor, levels_left),
    }
}

fn members_stay(cursor: &mut Cursor<'_>, node: &Node, preserves: bool, levels_left: usize) -> bool {
    let is_root = levels_left == tree::MAX_DEPTH;
    let preserves = preserves || node.preserve_unknown_fields;
    // Both are in the order of their names, so one pass pairs them and finds the missing.
    let mut properties = node.properties.iter().peekable();
    let all_stay = all_members(cursor, |name, cursor| {
        let mut schema = if let Additional::Schema(node) = &node.additional { Some(&**node) } else { None };
        while let Some((known, property)) = properties.next_if(|(known, _)| known.as_bytes() <= name) {
            if known.as_bytes() == name {
                schema = Some(property);
                break;
            } else if property.default.is_some() {
                return false;
            }
        }
        let is_resource = is_root || node.embedded_resource;
        let standard =
            is_resource.then(|| String::from_utf8_lossy(name)).filter(|name| is_standard_member(name));
        match (schema, standard) {
            (Some(schema), _) if cursor.peek() == Kind::Null && !schema.nullable => false,
            (_, Some(_)) if is_root => {
                cursor.value();
                true
            }
            (_, Some(name)) => standard_member_stays(cursor, &name, schema, levels_left - 1),
            (Some(schema), None) => value_stays(cursor, schema, false, levels_left - 1),
            (None, None) if matches!(node.additional, Additional::Allowed(_)) => {
                undescribed_stays(cursor, levels_left - 1)
            }
            (None, None) => preserves && is_canonical(cursor, levels_left - 1),
        }
    });
    all_stay && properties.all(|(_, property)| property.default.is_none())
}

/// Only the tree knows what Go's types do to metadata, and this part is small.
fn standard_member_stays(
    cursor: &mut Cursor<'_>,
    name: &str,
    node: Option<&Node>,
    levels_left: usize,
) -> bool {
    let json = cursor.value().bytes();
    let Ok(mut member) = tree::parse(json) else { return false };
    is_canonical(&mut Cursor::new(json), levels_left)
        && embedded::coerce(name, &mut member, node).is_ok()
        && node.is_none_or(|node| defaults::apply(&mut member, node, &Limits::new(), &mut 0).is_ok())
        && tree::to_vec(&member) == json
}

fn undescribed_stays(cursor: &mut Cursor<'_>, levels_left: usize) -> bool {
    match cursor.peek() {
        Kind::Object => levels_left > 0 && cursor.eat(b"{}"),
        Kind::Array => {
            levels_left > 0 && all_elements(cursor, |cursor| undescribed_stays(cursor, levels_left - 1))
        }
        _ => is_canonical(cursor, levels_left),
    }
}

fn drop_malformed(value: &mut Value, node: &Node, place: &Location<'_>, dropped: &mut Vec<String>) {
    match (value, &node.items) {
        _ if !node.holds.embedded_resources => {}
        (Value::Object(members), _) => members.retain(|name, member| {
            let is_standard = is_standard_member(name);
            if is_standard && node.embedded_resource && !place.is_root() {
                return keep_well_formed(name, member, &place.field(name), dropped);
            }
            if let Some(node) = node.member(name) {
                drop_malformed(member, node, &place.field(name), dropped);
            }
            true
        }),
        (Value::Array(elements), Some(items)) => {
            for (index, element) in elements.iter_mut().enumerate() {
                drop_malformed(element, items, &place.index(index), dropped);
            }
        }
        _ => {}
    }
}

/// Whether any of an embedded `apiVersion`, `kind` or `metadata` is left.
fn keep_well_formed(name: &str, member: &mut Value, place: &Location<'_>, dropped: &mut Vec<String>) -> bool {
    let mut keeps = |mut part: Value, place: &Location<'_>| {
        let is_well_formed = embedded::coerce(name, &mut part, None).is_ok();
        // One path tells that the object has more than it is served with.
        if !is_well_formed && dropped.is_empty() {
            dropped.push(place.to_string());
        }
        is_well_formed
    };
    match member {
        Value::Object(fields) if name == "metadata" => {
            fields.retain(|field, value| keeps(serde_json::json!({field: value}), &place.field(field)));
            true
        }
        _ => keeps(member.clone(), place),
    }
}
