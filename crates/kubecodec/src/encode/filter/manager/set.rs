//! FieldsV1 as a tree, merged from all entries of one manager.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::value_ids::{ValueId, ValueIds};
use crate::error::Result;
use crate::fieldset::read::{Contents, Key, Visitor, visit};
use crate::fieldset::rules::{Identity, Type};
use crate::format::json::compact::Value;
use crate::format::json::tree;
use crate::limits::Limits;

pub(super) type NodeId = usize;
pub(super) const ROOT: NodeId = 0;

/// From a container to a part of it: `f:`, `k:`, `v:` and `i:`.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum SetKey<'a> {
    Field(Cow<'a, [u8]>),
    Key(ValueId),
    Value(ValueId),
    Index(i64),
}

#[derive(Default)]
struct Node<'a> {
    /// `None` where no schema tells.
    value_type: Option<Type<'a>>,
    /// Whether the manager owns the value itself, and not just something in it.
    is_owned: bool,
    /// Whether an entry names it as a container, or a part of it.
    has_parts: bool,
    /// The fields that identify an element, if it is a keyed list.
    key_names: HashSet<Vec<u8>>,
    has_values: bool,
}

pub(super) struct FieldSet<'a> {
    nodes: Vec<Node<'a>>,
    children: HashMap<(NodeId, SetKey<'a>), NodeId>,
    value_ids: ValueIds,
    limits: Limits,
}

impl<'a> FieldSet<'a> {
    pub(super) fn new(value_type: Option<Type<'a>>, limits: Limits) -> Self {
        let nodes = vec![Node { value_type, ..Node::default() }];
        Self { nodes, children: HashMap::new(), value_ids: ValueIds::default(), limits }
    }

    pub(super) fn add_path(&mut self, names: &[&'a str]) {
        let step = |name: &&'a str| SetKey::Field(name.as_bytes().into());
        let leaf = names.iter().map(step).fold(ROOT, |parent, step| self.add_child(parent, step));
        self.nodes[leaf].is_owned = true;
    }

    /// Adds one of the manager's entries.
    pub(super) fn add(&mut self, fields: Value<'a>) -> Result<()> {
        self.read(fields, true)
    }

    /// Takes from another manager's entry what no schema tells. `"f:resources":{}` may be an atomic
    /// value or an empty map, and is the latter if anyone owns something in it.
    pub(super) fn learn_from(&mut self, fields: Value<'a>) {
        // What is wrong in another's entry is no reason to refuse this manager's fields.
        _ = self.read(fields, false);
    }

    fn read(&mut self, fields: Value<'a>, is_own: bool) -> Result<()> {
        let limits = self.limits;
        visit(fields, &limits, &mut Reading { set: self, is_own, open: Vec::new() })
    }

    fn step(&mut self, parent: NodeId, key: Key<'a, '_>) -> SetKey<'a> {
        match key {
            Key::Field(name) => SetKey::Field(name),
            Key::Fields(key) => {
                let fields = key.members().map(|member| (member.key.bytes(), member.value));
                self.nodes[parent].key_names.extend(fields.clone().map(|(name, _)| name.into_owned()));
                SetKey::Key(self.value_ids.of_key(fields))
            }
            Key::Value(value) => {
                self.nodes[parent].has_values = true;
                SetKey::Value(self.value_ids.of(value))
            }
            Key::Index(index) => SetKey::Index(index),
        }
    }

    fn add_child(&mut self, parent: NodeId, step: SetKey<'a>) -> NodeId {
        self.nodes[parent].has_parts = true;
        let value_type = self.nodes[parent].value_type.and_then(|parent| match &step {
            SetKey::Field(name) => parent.member(std::str::from_utf8(name).ok()?),
            _ => parent.definition().list.as_ref().map(|_| parent.element()),
        });
        *self.children.entry((parent, step)).or_insert_with(|| {
            self.nodes.push(Node { value_type, ..Node::default() });
            self.nodes.len() - 1
        })
    }

    pub(super) fn child(&self, parent: NodeId, step: SetKey<'a>) -> Option<NodeId> {
        self.children.get(&(parent, step)).copied()
    }

    /// The element of `list` that has these key fields, and the schema's defaults for those that it lacks.
    pub(super) fn keyed_child(
        &mut self,
        list: NodeId,
        key: Vec<(Cow<'a, [u8]>, Value<'a>)>,
    ) -> Option<NodeId> {
        let rule = self.nodes[list].value_type.and_then(|list| list.definition().list.as_ref());
        let keys =
            if let Some(Identity::Keys(keys)) = rule.map(|rule| &rule.identity) { &keys[..] } else { &[] };
        let lacking = keys.iter().filter(|(name, _)| self.is_key(list, name.as_bytes()));
        let lacking =
            lacking.filter(|(name, _)| key.iter().all(|(present, _)| **present != *name.as_bytes()));
        let defaults: Vec<_> =
            lacking.filter_map(|(name, default)| Some((name, tree::to_vec(default.as_ref()?)))).collect();
        let defaults = defaults.iter().map(|(name, json)| (name.as_bytes().into(), Value::new(json)));
        let step = SetKey::Key(self.value_ids.of_key(defaults.chain(key)));
        self.child(list, step)
    }

    /// Whether a `v:` of `list` names the element.
    pub(super) fn has_value(&mut self, list: NodeId, element: impl FnOnce() -> Value<'a>) -> bool {
        let step = self.nodes[list].has_values.then(|| SetKey::Value(self.value_ids.of(element())));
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

    /// Whether its parts are owned one by one.
    pub(super) fn is_granular(&self, node: NodeId) -> bool {
        self.nodes[node].has_parts || self.nodes[node].value_type.is_some_and(Type::is_always_granular)
    }
}

/// The reading of one entry.
struct Reading<'s, 'a> {
    set: &'s mut FieldSet<'a>,
    is_own: bool,
    open: Vec<NodeId>,
}

impl<'a> Visitor<'a> for Reading<'_, 'a> {
    fn enter(&mut self, key: Key<'a, '_>) -> Result<bool> {
        let parent = self.open.last().copied().unwrap_or(ROOT);
        let step = self.set.step(parent, key);
        let child =
            if self.is_own { Some(self.set.add_child(parent, step)) } else { self.set.child(parent, step) };
        self.open.extend(child);
        Ok(child.is_some())
    }

    fn leave(&mut self, contents: Contents) {
        let Some(node) = self.open.pop().map(|node| &mut self.set.nodes[node]) else { return };
        node.has_parts |= !contents.is_empty;
        node.is_owned |= self.is_own && (contents.is_empty || contents.has_dot);
    }
}
