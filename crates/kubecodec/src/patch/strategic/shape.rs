//! What the schema says about merging a field.

use kubecodec_schema::{Field, Layout, MessageId, PatchStrategy, Schema, ValueType};

use super::fault::unmergeable;
use crate::format::json::tree::Location;
use crate::format::schema::json_field;
use crate::object::status::Status;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Struct(MessageId),
    /// A map, or raw JSON. Upstream can set and delete its members, but cannot merge into them.
    Opaque,
}

#[derive(Clone, Copy)]
pub(super) struct Rule<'a> {
    /// Of the value, or of each element of a list.
    pub shape: Shape,
    pub merge_key: Option<&'a str>,
    pub merges: bool,
    pub replaces: bool,
}

impl Shape {
    pub(super) fn member<'a>(
        self,
        name: &str,
        schema: &'a Schema,
        place: &Location<'_>,
    ) -> Result<Rule<'a>, Status> {
        self.field(name, schema, place).map(Rule::of)
    }

    /// Upstream takes any pointer for a list, as it may point to one.
    pub(super) fn list<'a>(
        self,
        name: &str,
        schema: &'a Schema,
        place: &Location<'_>,
    ) -> Result<Rule<'a>, Status> {
        let field = self.field(name, schema, place)?;
        match (field.layout(), field.value_type()) {
            (Layout::Repeated | Layout::Optional, _) | (Layout::Plain, ValueType::Bytes) => {
                Ok(Rule::of(field))
            }
            _ => Err(unmergeable(place, "this field is not a list")),
        }
    }

    fn field<'a>(self, name: &str, schema: &'a Schema, place: &Location<'_>) -> Result<&'a Field, Status> {
        match self {
            Self::Struct(message) if !schema[message].is_union() => {
                json_field(schema, &schema[message], name.as_bytes())
                    .ok_or_else(|| unmergeable(place, "there is no such field"))
            }
            _ => Err(unmergeable(place, "nothing inside a map or raw JSON can be merged; use a merge patch")),
        }
    }
}

impl<'a> Rule<'a> {
    fn of(field: &'a Field) -> Self {
        let shape = match field.value_type() {
            ValueType::Message(message) if field.layout() != Layout::Map => Shape::Struct(message),
            _ => Shape::Opaque,
        };
        Self {
            shape,
            merge_key: field.patch_merge_key(),
            merges: field.has_patch_strategy(PatchStrategy::Merge),
            replaces: field.has_patch_strategy(PatchStrategy::Replace),
        }
    }
}
