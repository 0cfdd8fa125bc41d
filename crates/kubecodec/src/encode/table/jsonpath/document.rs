//! Descends through an object in time that grows with its size, not with its size times its depth.

use std::cell::{Cell, OnceCell};

use crate::format::json::compact::{Containers, Cursor, Kind, Str, Value};

/// Skipping is much faster than indexing, so the index waits for this many passes over the object.
const PASSES_BEFORE_INDEXING: usize = 32;

/// An object that paths are evaluated on.
pub(crate) struct Document<'a> {
    root: Value<'a>,
    skipped: Cell<usize>,
    /// How many values all paths together have looked at.
    pub(super) visits: Cell<usize>,
    containers: OnceCell<Containers>,
}

/// An element, or a member with its key.
#[derive(Clone, Copy)]
pub(super) struct Child<'a> {
    pub key: Option<Str<'a>>,
    pub value: Value<'a>,
}

impl<'a> Document<'a> {
    pub(crate) fn new(root: Value<'a>) -> Self {
        Self { root, skipped: Cell::new(0), visits: Cell::new(0), containers: OnceCell::new() }
    }

    pub(super) fn root(&self) -> Value<'a> {
        self.root
    }

    /// The children of `parent`, which is a part of this document; none for a scalar.
    pub(super) fn children(&self, parent: Value<'a>) -> impl Iterator<Item = Child<'a>> {
        let mut open = is_container(parent.kind());
        let mut cursor = Cursor::new(parent.bytes());
        cursor.enter();
        std::iter::from_fn(move || {
            if !open {
                return None;
            }
            let key = if parent.kind() == Kind::Object { cursor.next_key() } else { None };
            open = key.is_some() || (parent.kind() == Kind::Array && cursor.next_element());
            open.then(|| Child { key, value: self.take_value(parent, &mut cursor) })
        })
    }

    fn take_value(&self, parent: Value<'a>, cursor: &mut Cursor<'a>) -> Value<'a> {
        let json = self.root.bytes();
        if !is_container(cursor.peek()) {
            return cursor.value();
        }
        if self.skipped.get() / PASSES_BEFORE_INDEXING < json.len() {
            let value = cursor.value();
            self.skipped.set(self.skipped.get().saturating_add(value.bytes().len()));
            return value;
        }
        let start = parent.bytes().as_ptr().addr() - json.as_ptr().addr() + cursor.position();
        let end = self.containers.get_or_init(|| Containers::of(json)).end(start);
        cursor.seek(cursor.position() + end - start);
        Value::new(&json[start..end])
    }
}

pub(super) fn is_container(kind: Kind) -> bool {
    matches!(kind, Kind::Object | Kind::Array)
}
