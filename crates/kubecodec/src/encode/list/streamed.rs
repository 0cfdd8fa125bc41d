//! Encoding the entries of a list before the rest of it has arrived. Nothing here is cached.

use kubecodec_negotiation::Format;

use super::ListView;
use crate::encode::{Choices, Encoder};
use crate::error::Result;
use crate::format::json::compact::Value;
use crate::object::{Content, Enclosure, Form, Head, ItemTypes, Object, Outline, TypeMeta};

/// What the entries of a JSON list become.
#[derive(Debug)]
pub(crate) struct ListFrame {
    view: ListView,
    /// The view's own, if the list does not keep the one that it is read with.
    outline: Option<Outline>,
}

impl Encoder {
    /// The frame for a list of which only `head` is known, or `None` if the rest is needed first.
    pub(crate) fn list_frame(&self, head: &Outline, list_type: &TypeMeta) -> Result<Option<ListFrame>> {
        let view = self.list_view(list_type, ItemTypes::AsStored);
        let (Ok(view), Format::Json) = (view, self.asked.format()) else { return Ok(None) };
        if let ListView::AsRead(_) = view {
            return Ok(Some(ListFrame { view, outline: None }));
        }
        if !list_type.is_complete() || Value::new(&head.json).get("metadata").is_none() {
            return Ok(None);
        }
        let outline = self.outline(&view, list_type, &Head::Json(head.clone()), false)?.into_owned();
        Ok(Some(ListFrame { view, outline: Some(outline) }))
    }

    /// What precedes the first entry and what follows the last, of a list that was read as `outline`.
    pub(crate) fn list_ends(&self, frame: &ListFrame, outline: &Outline) -> Result<(Vec<u8>, Vec<u8>)> {
        self.json_ends(frame.outline.as_ref().unwrap_or(outline))
    }

    #[inline]
    pub(crate) fn write_entry(&self, frame: &ListFrame, object: &Object, out: &mut Vec<u8>) -> Result<()> {
        self.write_text_entry(&frame.view, object, Choices::UNCACHED, out)
    }

    /// A filtered copy of a list's entry, which keeps none of the input alive.
    pub(crate) fn trimmed(&self, object: &Object) -> Result<Object> {
        // A field that is filtered out of protobuf would come back as a zero in the text formats.
        let format =
            if self.asked.format() == Format::Protobuf { object.stored_format() } else { Format::Json };
        let form = self.item_form(object, ItemTypes::AsStored);
        let typed =
            form.metadata_only.is_some() || (form.is_typed() && object.stored_format() == Format::Json);
        let form = Form { format, pretty: false, enclosure: Enclosure::Item { typed }, ..form };
        let bytes = self.to_bytes(object, form, Choices::UNCACHED)?;
        match object.content() {
            Content::Rows(_) => Object::from_row(bytes),
            _ if format == Format::Protobuf => Object::from_message(bytes, object.type_meta().clone(), 0),
            _ => Object::from_compact(bytes, object.type_meta()),
        }
    }
}
