//! FieldsV1 as a tree, merged from all entries of one manager.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::meaning::{Meaning, Meanings};
use crate::error::{Error, Result};
use crate::format::json::compact::{Cursor, Kind, Value};
use crate::format::{json, scratch};
use crate::limits::Limits;

pub(super) type NodeId = usize;
pub(super) const ROOT: NodeId = 0;

/// From a container to a part of it: `f:`, `k:`, `v:` and `i:`.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Step<'a> {
    Field(Cow<'a, [u8]>),
    Key(Meaning),
    Value(Meaning),
    Index(usize),
}

#[derive(Default)]
struct Node {
    /// Whether the manager owns the value itself, and not just something in it.
    is_owned: bool,
    /// Whether its parts are owned one by one.
    is_granular: bool,
    /// The fields that identify an element, if it is a keyed list.
    key_names: HashSet<Vec<u8>>,
    has_values: bool,
}

pub(super) struct FieldSet<'a> {
    nodes: Vec<Node>,
    children: HashMap<(NodeId, Step<'a>), NodeId>,
    meanings: Meanings,
    limits: Limits,
}

impl<'a> FieldSet<'a> {
    pub(super) fn new(limits: Limits) -> Self {
        Self { nodes: vec![Node::default()], children: HashMap::new(), meanings: Meanings::default(), limits }
    }

    pub(super) fn add_path(&mut self, names: &[&'a str]) {
        let step = |name: &&'a str| Step::Field(name.as_bytes().into());
        let leaf = names.iter().map(step).fold(ROOT, |parent, step| self.add_child(parent, step));
        self.nodes[leaf].is_owned = true;
    }

    /// Adds one of the manager's entries.
    pub(super) fn add(&mut self, fields: Value<'a>) -> Result<()> {
        self.read(fields, true)
    }

    /// Takes from another manager's entry what a schema would tell. `"f:resources":{}` may be an atomic
    /// value or an empty map, and is the latter if anyone owns something in it.
    pub(super) fn learn_from(&mut self, fields: Value<'a>) {
        // What is wrong in another's entry is no reason to refuse this manager's fields.
        _ = self.read(fields, false);
    }

    fn read(&mut self, fields: Value<'a>, is_own: bool) -> Result<()> {
        let mut cursor = Cursor::new(fields.bytes());
        enter_object(&mut cursor)?;
        let mut open = vec![ROOT];
        while let Some(&parent) = open.last() {
            let Some(key) = cursor.next_key().map(|key| key.bytes()) else {
                open.pop();
                continue;
            };
            self.nodes[parent].is_granular = true;
            self.nodes[parent].is_owned |= is_own && *key == *b".";
            let child = match self.step(parent, key)? {
                Some(step) if is_own => Some(self.add_child(parent, step)),
                step => step.and_then(|step| self.child(parent, step)),
            };
            match child {
                None => _ = cursor.value(),
                Some(child) if cursor.eat(b"{}") => self.nodes[child].is_owned |= is_own,
                Some(child) => {
                    enter_object(&mut cursor)?;
                    open.push(child);
                }
            }
        }
        Ok(())
    }

    /// `None` for `.`, and, as in Go, for a prefix that a later version may bring.
    fn step(&mut self, parent: NodeId, key: Cow<'a, [u8]>) -> Result<Option<Step<'a>>> {
        let step = match key {
            Cow::Borrowed([b'f', b':', name @ ..]) => Some(Step::Field(name.into())),
            _ => match &*key {
                [b'f', b':', name @ ..] => Some(Step::Field(name.to_vec().into())),
                [b'k', b':', text @ ..] => self.parse(text, |set, key| set.key_step(parent, key)),
                [b'v', b':', text @ ..] => self.parse(text, |set, value| {
                    set.nodes[parent].has_values = true;
                    Some(Step::Value(set.meanings.of(value)))
                }),
                [b'i', b':', digits @ ..] => {
                    std::str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).map(Step::Index)
                }
                [b'.'] | [_, b':', ..] => return Ok(None),
                _ => None,
            },
        };
        let malformed = || {
            let cause = "expected f:NAME, k:OBJECT, v:VALUE, i:NUMBER or a dot as the key";
            Error::invalid(cause).in_field(String::from_utf8_lossy(&key))
        };
        step.map(Some).ok_or_else(malformed)
    }

    fn parse<T>(&mut self, text: &[u8], read: impl FnOnce(&mut Self, Value<'_>) -> Option<T>) -> Option<T> {
        scratch::with(|compact| {
            json::compact(text, &self.limits, compact).ok()?;
            read(self, Value::new(compact))
        })
    }

    fn key_step(&mut self, list: NodeId, key: Value<'_>) -> Option<Step<'a>> {
        let fields = key.members().map(|member| (member.key.bytes(), member.value));
        self.nodes[list].key_names.extend(fields.clone().map(|(name, _)| name.into_owned()));
        (key.kind() == Kind::Object).then(|| Step::Key(self.meanings.of_key(fields)))
    }

    fn add_child(&mut self, parent: NodeId, step: Step<'a>) -> NodeId {
        self.nodes[parent].is_granular = true;
        *self.children.entry((parent, step)).or_insert_with(|| {
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
    }

    pub(super) fn child(&self, parent: NodeId, step: Step<'a>) -> Option<NodeId> {
        self.children.get(&(parent, step)).copied()
    }

    /// The element of `list` that has these key fields.
    pub(super) fn keyed_child(
        &mut self,
        list: NodeId,
        key: Vec<(Cow<'a, [u8]>, Value<'a>)>,
    ) -> Option<NodeId> {
        let step = Step::Key(self.meanings.of_key(key));
        self.child(list, step)
    }

    /// Whether a `v:` of `list` names the element.
    pub(super) fn has_value(&mut self, list: NodeId, element: impl FnOnce() -> Value<'a>) -> bool {
        let step = self.nodes[list].has_values.then(|| Step::Value(self.meanings.of(element())));
        step.and_then(|step| self.child(list, step)).is_some()
    }

    pub(super) fn has_keys(&self, list: NodeId) -> bool {
        !self.nodes[list].key_names.is_empty()
    }

    pub(super) fn is_key(&self, list: NodeId, name: &[u8]) -> bool {
        self.nodes[list].key_names.contains(name)
    }

    pub(super) fn is_owned(&self, node: NodeId) -> bool {
        self.nodes[node].is_owned
    }

    pub(super) fn is_granular(&self, node: NodeId) -> bool {
        self.nodes[node].is_granular
    }
}

fn enter_object(cursor: &mut Cursor<'_>) -> Result<()> {
    match cursor.peek() {
        Kind::Object => {
            cursor.enter();
            Ok(())
        }
        other => Err(other.instead_of("an object")),
    }
}
