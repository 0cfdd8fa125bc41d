//! Numbers for JSON values, equal whenever the values are, however they are spelled or ordered.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::format::json::compact::{Cursor, Kind, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ValueId(usize);

/// Containers refer to their parts by number, so that hashing and dropping do not recurse.
#[derive(PartialEq, Eq, Hash)]
enum Shape {
    Literal(u8),
    Integer(i128),
    Float(u64),
    String(Vec<u8>),
    Array(Vec<ValueId>),
    Object(Vec<(ValueId, ValueId)>),
}

#[derive(Default)]
pub(super) struct ValueIds(HashMap<Shape, ValueId>);

impl ValueIds {
    pub(super) fn of(&mut self, value: Value<'_>) -> ValueId {
        let mut cursor = Cursor::new(value.bytes());
        // For each open container, its elements, or its keys and values in turns.
        let mut open: Vec<(Kind, Vec<ValueId>)> = Vec::new();
        loop {
            let mut done = match cursor.peek() {
                kind @ (Kind::Object | Kind::Array) => {
                    cursor.enter();
                    open.push((kind, Vec::new()));
                    None
                }
                _ => Some(self.intern(scalar(cursor.value()))),
            };
            while let Some((kind, mut parts)) = open.pop() {
                parts.extend(done.take());
                if cursor.next_element() {
                    if kind == Kind::Object {
                        parts.push(self.intern(scalar(cursor.value())));
                        cursor.enter();
                    }
                    open.push((kind, parts));
                    break;
                }
                done = Some(match kind {
                    Kind::Object => {
                        self.object(parts.as_chunks().0.iter().map(|&[key, value]| (key, value)).collect())
                    }
                    _ => self.intern(Shape::Array(parts)),
                });
            }
            if let Some(id) = done {
                return id;
            }
        }
    }

    /// Of a list element's key fields. Null and `""` count as absent, since Go leaves them out of the element.
    pub(super) fn of_key<'a>(
        &mut self,
        fields: impl IntoIterator<Item = (Cow<'a, [u8]>, Value<'a>)>,
    ) -> ValueId {
        let present = fields.into_iter().filter(|(_, value)| !matches!(value.bytes(), b"null" | b"\"\""));
        let members =
            present.map(|(name, value)| (self.intern(Shape::String(name.into_owned())), self.of(value)));
        let members = members.collect();
        self.object(members)
    }

    /// Of repeated keys the last counts.
    fn object(&mut self, mut members: Vec<(ValueId, ValueId)>) -> ValueId {
        members.reverse();
        members.sort_by_key(|&(key, _)| key);
        members.dedup_by_key(|&mut (key, _)| key);
        self.intern(Shape::Object(members))
    }

    fn intern(&mut self, shape: Shape) -> ValueId {
        let unused = ValueId(self.0.len());
        *self.0.entry(shape).or_insert(unused)
    }
}

fn scalar(value: Value<'_>) -> Shape {
    if let Some(string) = value.as_str() {
        return Shape::String(string.bytes().into_owned());
    }
    match (value.as_i64(), value.as_f64()) {
        (Some(integer), _) => Shape::Integer(integer.into()),
        (None, Some(float)) if float as i128 as f64 == float => Shape::Integer(float as i128),
        (None, Some(float)) => Shape::Float(float.to_bits()),
        (None, None) => Shape::Literal(value.bytes()[0]),
    }
}
