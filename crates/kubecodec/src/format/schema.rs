//! The fields of a message as JSON shows them.

use kubecodec_schema::{Field, Layout, Message, Schema, ValueType};

/// The field with this JSON name, be it the message's own or that of an inlined one.
pub(crate) fn json_field<'a>(schema: &'a Schema, message: &'a Message, name: &[u8]) -> Option<&'a Field> {
    message.fields().iter().find_map(|field| match (field.layout(), field.value_type()) {
        (Layout::Inline, ValueType::Message(inner)) => json_field(schema, &schema[inner], name),
        _ => (field.name().as_bytes() == name).then_some(field),
    })
}

/// The field of a union that holds an array, or else the one that holds an object.
pub(crate) fn union_field(union: &Message, is_array: bool) -> Option<&Field> {
    union.fields().iter().find(|field| match (field.layout(), field.value_type()) {
        (Layout::Repeated, _) => is_array,
        (Layout::Map, _) | (_, ValueType::Message(_)) => !is_array,
        _ => false,
    })
}
