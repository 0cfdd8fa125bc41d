//! Follows a schema to the two types that JSON does not show: bytes and floats.

use kubecodec_schema::{Field, Layout, MessageId, Schema, ValueType};

use crate::format::json::reorder::Kind;
use crate::format::schema::{json_field, union_field};

/// The Go type of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// Nothing in it differs from its JSON.
    Any,
    One(ValueType),
    /// An array or a map of values.
    Many(ValueType),
}

pub(super) struct Shapes<'a> {
    schema: &'a Schema,
    relevant: &'a HasBytesOrFloats,
}

/// For each message, whether it holds bytes or floats at any depth. Most, such as Pod, do not.
struct HasBytesOrFloats(Vec<bool>);

impl HasBytesOrFloats {
    fn new(schema: &Schema) -> Self {
        let mut relevant = Self(vec![false; schema.messages().len()]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, message) in schema.messages().iter().enumerate() {
                if !relevant.0[index] && message.fields().iter().any(|field| relevant.has(field.value_type()))
                {
                    (relevant.0[index], changed) = (true, true);
                }
            }
        }
        relevant
    }

    fn has(&self, value_type: ValueType) -> bool {
        match value_type {
            ValueType::Message(id) => self.0[id.index()],
            other => matches!(other, ValueType::Bytes | ValueType::Double),
        }
    }
}

impl<'a> Shapes<'a> {
    pub(super) fn new(schema: &'a Schema) -> Self {
        Self { schema, relevant: schema.derived(|| HasBytesOrFloats::new(schema)) }
    }

    pub(super) fn root(&self, message: MessageId) -> Shape {
        self.one(ValueType::Message(message))
    }

    /// The shape of a child, named `key`, of a collection of this shape and kind.
    pub(super) fn child(&self, parent: Shape, kind: Kind, key: &[u8]) -> Shape {
        match parent {
            Shape::Many(value_type) => self.one(value_type),
            Shape::One(ValueType::Message(id)) if self.schema[id].is_union() => {
                let shown = union_field(&self.schema[id], kind == Kind::Array);
                shown.map_or(Shape::Any, |field| self.child(self.field(field), kind, key))
            }
            Shape::One(ValueType::Message(id)) => {
                json_field(self.schema, &self.schema[id], key).map_or(Shape::Any, |field| self.field(field))
            }
            _ => Shape::Any,
        }
    }

    fn field(&self, field: &Field) -> Shape {
        match (field.layout(), self.one(field.value_type())) {
            (Layout::Repeated | Layout::Map, Shape::One(value_type)) => Shape::Many(value_type),
            (_, shape) => shape,
        }
    }

    fn one(&self, value_type: ValueType) -> Shape {
        if self.relevant.has(value_type) { Shape::One(value_type) } else { Shape::Any }
    }
}
