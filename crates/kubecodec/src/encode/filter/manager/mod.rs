//! The fields that one field manager owns.

mod ends;
mod set;
mod value_ids;

use self::ends::Ends;
use self::set::{FieldSet, NodeId, ROOT, SetKey};
use super::{NAME_FIELDS, TYPE_FIELDS, VERSION_FIELDS, close, push};
use crate::error::{Error, Result};
use crate::fieldset::rules::Rules;
use crate::format::json::compact::{Cursor, Kind, Value};
use crate::limits::Limits;

pub(super) struct Request<'a> {
    pub name: &'a str,
    /// Only entries of this version count, if it is known.
    pub api_version: Option<&'a str>,
    /// Whether uid and resourceVersion stay.
    pub with_version_fields: bool,
    pub rules: Option<&'a Rules>,
    pub limits: Limits,
}

impl Request<'_> {
    /// Appends the identity of the object `json`, and the fields of it that the manager owns.
    pub(super) fn write_owned(
        &self,
        json: &[u8],
        metadata: Option<Value<'_>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let set = self.field_set(metadata.and_then(|metadata| metadata.get("managedFields")));
        let set = set.map_err(|error| error.in_field("managedFields").in_field("metadata"))?;
        Walk { json, cursor: Cursor::new(json), ends: Ends::new(json), set, parents: Vec::new() }.write(out);
        Ok(())
    }

    fn field_set<'j>(&'j self, entries: Option<Value<'j>>) -> Result<FieldSet<'j>> {
        let mut set = FieldSet::new(self.rules.map(Rules::root), self.limits);
        TYPE_FIELDS.into_iter().for_each(|name| set.add_path(&[name]));
        let version_fields = VERSION_FIELDS.into_iter().filter(|_| self.with_version_fields);
        NAME_FIELDS.into_iter().chain(version_fields).for_each(|name| set.add_path(&["metadata", name]));

        let mut of_others = Vec::new();
        for (index, entry) in entries.into_iter().flat_map(Value::elements).enumerate() {
            let [manager, api_version, fields] = members(entry, ["manager", "apiVersion", "fieldsV1"]);
            let Some(fields) = fields.filter(|fields| fields.kind() != Kind::Null) else { continue };
            if self.api_version.is_some_and(|wanted| !reads_as(api_version, wanted)) {
                continue;
            }
            if reads_as(manager, self.name) {
                set.add(fields).map_err(|error: Error| error.in_field("fieldsV1").in_element(index))?;
            } else {
                of_others.push(fields);
            }
        }
        of_others.into_iter().for_each(|fields| set.learn_from(fields));
        Ok(set)
    }
}

/// Several members in one pass; of repeats the last.
fn members<'a, const N: usize>(object: Value<'a>, names: [&str; N]) -> [Option<Value<'a>>; N] {
    let mut found = [None; N];
    for member in object.members() {
        if let Some(position) = names.iter().position(|name| member.key.is(name)) {
            found[position] = Some(member.value);
        }
    }
    found
}

/// Go leaves out an empty string.
fn reads_as(value: Option<Value<'_>>, text: &str) -> bool {
    value.and_then(Value::as_str).map_or(text.is_empty(), |string| string.is(text))
}

struct Walk<'a> {
    json: &'a [u8],
    cursor: Cursor<'a>,
    ends: Ends<'a>,
    set: FieldSet<'a>,
    parents: Vec<Frame>,
}

/// An open container.
#[derive(Clone, Copy)]
enum Frame {
    /// `list` is the keyed list of which it is an element.
    Object {
        node: NodeId,
        list: Option<NodeId>,
    },
    Array {
        node: NodeId,
        next_index: i64,
    },
}

/// How much of a value is owned.
enum Ownership {
    Nothing,
    All,
    Node { node: NodeId, list: Option<NodeId> },
}

impl Walk<'_> {
    fn write(mut self, out: &mut Vec<u8>) {
        let mut frame = Frame::Object { node: ROOT, list: None };
        self.cursor.enter();
        out.push(b'{');
        loop {
            if !self.cursor.next_element() {
                close(out, if matches!(frame, Frame::Array { .. }) { b']' } else { b'}' });
                let Some(parent) = self.parents.pop() else { break };
                frame = parent;
                continue;
            }
            let start = self.cursor.position();
            let ownership = match &mut frame {
                Frame::Object { node, list } => self.member(*node, *list),
                Frame::Array { node, next_index } => {
                    *next_index += 1;
                    self.element(*node, *next_index - 1)
                }
            };
            if let Some(inner) = self.take(ownership, start, out) {
                self.parents.push(std::mem::replace(&mut frame, inner));
            }
        }
        out.pop();
    }

    /// Skips, copies or enters the value at the cursor, whose member or element begins at `start`.
    fn take(&mut self, ownership: Ownership, start: usize, out: &mut Vec<u8>) -> Option<Frame> {
        let stays = match (ownership, self.cursor.peek()) {
            (Ownership::Node { node, list }, kind @ (Kind::Object | Kind::Array))
                if self.set.is_granular(node) =>
            {
                self.cursor.enter();
                out.extend_from_slice(&self.json[start..self.cursor.position()]);
                let is_array = kind == Kind::Array;
                return Some(if is_array {
                    Frame::Array { node, next_index: 0 }
                } else {
                    Frame::Object { node, list }
                });
            }
            (Ownership::Node { node, .. }, _) => self.set.is_owned(node),
            (Ownership::All, _) => true,
            (Ownership::Nothing, _) => false,
        };
        self.cursor.value();
        if stays {
            push(out, &self.json[start..self.cursor.position()]);
        }
        None
    }

    /// Consumes the key at the cursor.
    fn member(&mut self, parent: NodeId, list: Option<NodeId>) -> Ownership {
        let name = self.cursor.string().bytes();
        self.cursor.enter();
        if list.is_some_and(|list| self.set.is_key(list, &name)) {
            return Ownership::All;
        }
        self.set
            .child(parent, SetKey::Field(name))
            .map_or(Ownership::Nothing, |node| Ownership::Node { node, list: None })
    }

    fn element(&mut self, list: NodeId, index: i64) -> Ownership {
        if let Some(node) = self.set.child(list, SetKey::Index(index)) {
            return Ownership::Node { node, list: None };
        }
        if let Some(node) = self.keyed_element(list) {
            return Ownership::Node { node, list: Some(list) };
        }
        if self.set.has_value(list, || self.cursor.clone().value()) {
            Ownership::All
        } else {
            Ownership::Nothing
        }
    }

    fn keyed_element(&mut self, list: NodeId) -> Option<NodeId> {
        if !self.set.has_keys(list) || self.cursor.peek() != Kind::Object {
            return None;
        }
        let mut ahead = self.cursor.clone();
        let mut key = Vec::new();
        ahead.enter();
        while let Some(name) = ahead.next_key().map(|name| name.bytes()) {
            if self.set.is_key(list, &name) {
                key.push((name, ahead.value()));
            } else {
                self.ends.skip(&mut ahead, self.parents.len());
            }
        }
        self.set.keyed_child(list, key)
    }
}
