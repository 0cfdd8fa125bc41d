//! Objects and lists from protobuf.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use kubecodec_schema::Schema;

use super::not_a_list;
use crate::error::Result;
use crate::format::protobuf::envelope::{Envelope, MAGIC};
use crate::format::protobuf::list::ListFields;
use crate::format::protobuf::wire::Fields;
use crate::limits::Limits;
use crate::object::{Document, Head, ItemTypes, List, Object, TypeMeta};

pub(super) fn object(body: &Bytes, schema: &Schema, limits: &Limits) -> Result<Object> {
    let (type_meta, range) = open(body)?;
    message(body, range, type_meta.in_schema(schema), limits)
}

pub(super) fn document(body: &Bytes, schema: &Schema, limits: &Limits) -> Result<Document> {
    if open(body)?.0.names_a_list() {
        list(body, schema, limits).map(Document::List)
    } else {
        object(body, schema, limits).map(Document::Object)
    }
}

pub(super) fn list(body: &Bytes, schema: &Schema, limits: &Limits) -> Result<List> {
    let (type_meta, range) = open(body)?;
    let message_id = schema.kind(type_meta.api_version(), type_meta.kind());
    if message_id.is_some_and(|id| schema[id].field_named("items").is_none()) {
        return Err(not_a_list(&type_meta));
    }
    let (numbers, implied) =
        (ListFields::of(type_meta.api_version(), type_meta.kind()), type_meta.of_items().in_schema(schema));
    let is_mixed = type_meta.is_mixed_list();
    let (mut list_meta, mut others, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for field in Fields::within(body, range) {
        let field = field?;
        if field.number == numbers.items {
            let item = item(body, field.content()?, (!is_mixed).then_some(&implied), schema, limits);
            entries.push(item.map_err(|error| error.in_element(entries.len()).in_field("items"))?);
            limits.check_gzip_items(entries.len())?;
        } else if field.number == numbers.metadata {
            crate::format::protobuf::metadata::check_list_meta(body, field.content()?)?;
            list_meta.extend_from_slice(field.bytes()?);
        } else {
            others.extend_from_slice(&body[field.start..field.end]);
        }
    }
    let typed = is_mixed || type_meta.is_meta("PartialObjectMetadataList");
    let item_types = if typed { ItemTypes::Always } else { ItemTypes::Never };
    let head = Arc::new(Head::Protobuf { list_meta, others });
    Ok(List { type_meta, head, entries: entries.into(), item_types })
}

/// An item of a list. Without an `implied` type, it is a RawExtension that states its own.
pub(crate) fn item(
    body: &Bytes,
    range: Range<usize>,
    implied: Option<&TypeMeta>,
    schema: &Schema,
    limits: &Limits,
) -> Result<Object> {
    match implied {
        Some(implied) => message(body, range, implied.clone(), limits),
        None => extension(body, range, schema, limits),
    }
}

fn open(body: &[u8]) -> Result<(TypeMeta, Range<usize>)> {
    let envelope = Envelope::read(body)?;
    Ok((TypeMeta::new(envelope.api_version, envelope.kind), envelope.message))
}

fn message(body: &Bytes, range: Range<usize>, type_meta: TypeMeta, limits: &Limits) -> Result<Object> {
    limits.check_object_size(range.len()).map_err(|error| error.at_byte(range.start))?;
    Object::from_message(body.slice(range.clone()), type_meta, range.start)
}

/// A RawExtension, which holds a whole body in JSON or protobuf.
pub(super) fn extension(
    input: &Bytes,
    range: Range<usize>,
    schema: &Schema,
    limits: &Limits,
) -> Result<Object> {
    let mut content = range.end..range.end;
    for field in Fields::within(input, range) {
        let field = field?;
        if field.number == 1 {
            content = field.content()?;
        }
    }
    let body = input.slice(content.clone());
    let object = if body.starts_with(MAGIC) {
        object(&body, schema, limits)
    } else {
        super::json::object(&body, limits)
    };
    object.map_err(|error| error.shifted(content.start))
}
