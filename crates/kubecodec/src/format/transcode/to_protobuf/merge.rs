//! Rewrites JSON that repeats a key, so that each key comes once with the value that Go would end up with.
//!
//! Go decodes a repeated key into what the earlier one left: structs and maps merge, array elements merge by
//! position, and `null` clears only what can be nil. That needs a tree, which only such input pays for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use kubecodec_schema::{Layout, MessageId, ValueType};

use super::plan::ProtobufPlan;
use crate::format::json::compact::{Cursor, Kind, write_string};
use crate::format::transcode::plans::Plans;

/// Children are indices, so that dropping a deep tree does not recurse.
enum Node<'a> {
    Text(&'a [u8]),
    Object(BTreeMap<Cow<'a, [u8]>, usize>),
    /// Elements past `length` are out of sight, but a longer array later on merges into them.
    Array {
        elements: Vec<usize>,
        length: usize,
    },
}

const NULL: Node<'_> = Node::Text(b"null");

#[derive(Clone, Copy)]
enum Open<'a> {
    Struct(&'a ProtobufPlan),
    Array(ValueType),
    Map(ValueType),
}

struct Tree<'a> {
    plans: &'a Plans<'a, ProtobufPlan>,
    cursor: Cursor<'a>,
    nodes: Vec<Node<'a>>,
    open: Vec<(usize, Open<'a>)>,
}

/// `json` must already have passed as a `message`. Unknown fields are left out.
pub(super) fn repeated_keys(plans: &Plans<'_, ProtobufPlan>, message: MessageId, json: &[u8]) -> Vec<u8> {
    let mut tree = Tree { plans, cursor: Cursor::new(json), nodes: vec![NULL], open: Vec::new() };
    tree.read_into(0, Layout::Plain, ValueType::Message(message));
    while let Some(&(node, open)) = tree.open.last() {
        if tree.read_next(node, open).is_none() {
            tree.open.pop();
        }
    }
    write(&tree.nodes)
}

impl<'a> Tree<'a> {
    /// Reads the next member or element of `node`, if it has one.
    fn read_next(&mut self, node: usize, open: Open<'a>) -> Option<()> {
        match open {
            Open::Struct(plan) => {
                let key = self.cursor.next_key()?.bytes();
                match plan.find(&key).map(|index| &plan.members[index]) {
                    Some(member) => {
                        let child = self.child(node, Some(key));
                        self.read_into(child, member.layout, member.value_type);
                    }
                    None => _ = self.cursor.value(),
                }
            }
            Open::Map(value_type) => {
                let key = self.cursor.next_key()?.bytes();
                let child = self.child(node, Some(key));
                self.nodes[child] = NULL;
                self.read_into(child, Layout::Plain, value_type);
            }
            Open::Array(value_type) => {
                self.cursor.next_element().then_some(())?;
                let child = self.child(node, None);
                self.read_into(child, Layout::Plain, value_type);
            }
        }
        Some(())
    }

    /// The node under `key`, or an array's next one. It is `null` if it is new.
    fn child(&mut self, parent: usize, key: Option<Cow<'a, [u8]>>) -> usize {
        let new = self.nodes.len();
        let child = match &mut self.nodes[parent] {
            Node::Object(members) => *members.entry(key.unwrap_or_default()).or_insert(new),
            Node::Array { elements, length } => {
                if *length == elements.len() {
                    elements.push(new);
                }
                *length += 1;
                elements[*length - 1]
            }
            Node::Text(_) => new,
        };
        if child == new {
            self.nodes.push(NULL);
        }
        child
    }

    fn read_into(&mut self, node: usize, layout: Layout, value_type: ValueType) {
        let kind = self.cursor.peek();
        match (kind, layout, value_type) {
            (Kind::Null, Layout::Plain, _) if !is_cleared_by_null(value_type) => _ = self.cursor.value(),
            (Kind::Array, Layout::Repeated, _) if self.cursor.eat(b"[]") => {
                self.nodes[node] = Node::Text(b"[]")
            }
            (Kind::Array, Layout::Repeated, _) => self.enter(node, Open::Array(value_type)),
            (Kind::Object, Layout::Map, _) => self.enter(node, Open::Map(value_type)),
            (Kind::Object | Kind::Array, _, ValueType::Message(id)) => {
                let plan = self.plans.get(id);
                match plan.variant(kind).filter(|_| plan.is_union).map(|index| &plan.members[index]) {
                    Some(variant) => {
                        self.nodes[node] = NULL;
                        self.read_into(node, variant.layout, variant.value_type);
                    }
                    None => self.enter(node, Open::Struct(plan)),
                }
            }
            _ => self.nodes[node] = Node::Text(self.cursor.value().bytes()),
        }
    }

    fn enter(&mut self, node: usize, open: Open<'a>) {
        match (&mut self.nodes[node], open) {
            (Node::Array { length, .. }, Open::Array(_)) => *length = 0,
            (other, Open::Array(_)) => *other = Node::Array { elements: Vec::new(), length: 0 },
            (Node::Object(_), _) => {}
            (other, _) => *other = Node::Object(BTreeMap::new()),
        }
        self.cursor.enter();
        self.open.push((node, open));
    }
}

fn is_cleared_by_null(value_type: ValueType) -> bool {
    matches!(value_type, ValueType::Bytes | ValueType::Time | ValueType::MicroTime | ValueType::Quantity)
}

fn write(nodes: &[Node<'_>]) -> Vec<u8> {
    enum Task<'a> {
        Value(Option<&'a [u8]>, usize),
        Close(u8),
    }

    let mut out = Vec::new();
    let mut tasks = vec![Task::Value(None, 0)];
    while let Some(task) = tasks.pop() {
        let (key, node) = match task {
            Task::Value(key, node) => (key, node),
            Task::Close(bracket) => {
                out.push(bracket);
                continue;
            }
        };
        if !matches!(out.last(), None | Some(b'{' | b'[')) {
            out.push(b',');
        }
        if let Some(key) = key {
            write_string(&mut out, key);
            out.push(b':');
        }
        match &nodes[node] {
            Node::Text(text) => out.extend_from_slice(text),
            Node::Object(members) => {
                out.push(b'{');
                tasks.push(Task::Close(b'}'));
                tasks.extend(members.iter().rev().map(|(key, &child)| Task::Value(Some(key), child)));
            }
            Node::Array { elements, length } => {
                out.push(b'[');
                tasks.push(Task::Close(b']'));
                tasks.extend(elements[..*length].iter().rev().map(|&child| Task::Value(None, child)));
            }
        }
    }
    out
}
