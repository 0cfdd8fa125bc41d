//! A list in protobuf, which starts with its length.

use std::borrow::Cow;

use bytes::Bytes;
use kubecodec_negotiation::View;

use super::ListView;
use crate::encode::object::is_only_cut;
use crate::encode::slices::Sink;
use crate::encode::{Choices, Chunks, Encoder};
use crate::error::{Error, Result};
use crate::format::protobuf::envelope;
use crate::format::protobuf::list::ListFields;
use crate::format::protobuf::wire::{Fields, field_length, write_bytes_field, write_header};
use crate::format::scratch;
use crate::object::{Content, Form, Head, List, Object, Place, TypeMeta};

impl Encoder {
    /// The list's ListMeta message, and its other fields.
    fn protobuf_head<'a>(&self, list: &'a List) -> Result<(Cow<'a, [u8]>, &'a [u8])> {
        let is_full = self.asked.view() == View::Full;
        let outline = match &*list.head {
            Head::Protobuf { list_meta, others } => {
                return Ok((list_meta.into(), if is_full { others } else { &[] }));
            }
            Head::Json(outline) if is_full => Cow::Borrowed(outline),
            Head::Json(_) => {
                self.outline(&ListView::Metadata(list.type_meta.clone()), &list.type_meta, &list.head, true)?
            }
        };
        // A resource has said what it offers, and may hold protobuf that no schema describes.
        if is_full && self.served.is_none() {
            self.codec.message(&list.type_meta)?;
        }
        let mut message = Vec::new();
        let written =
            self.codec.transcoder().to_protobuf(self.any_list_message()?, &outline.json, &mut message);
        written.map_err(Error::without_offset)?;
        let list_meta = Fields::new(&message).flatten().next().map(|field| field.bytes()).transpose()?;
        Ok((list_meta.unwrap_or_default().to_vec().into(), &[]))
    }

    pub(super) fn protobuf_list(&self, list: &List, type_meta: &TypeMeta) -> Result<Chunks> {
        let numbers = ListFields::of(type_meta.api_version(), type_meta.kind());
        let (list_meta, others) = self.protobuf_head(list)?;
        let item_type =
            self.served.as_ref().map_or_else(|| list.type_meta.of_items(), |served| served.type_meta.clone());
        let item_type = (!type_meta.is_mixed_list()).then_some(&item_type);
        let mut length = field_length(numbers.metadata, list_meta.len()) + others.len();
        let mut items = Vec::with_capacity(list.entries.len());
        for (index, object) in list.entries.iter().enumerate() {
            let item = self
                .protobuf_item(object, item_type)
                .map_err(|error| error.in_element(index).in_field("items"))?;
            length += field_length(numbers.items, item.length());
            items.push(item);
        }

        let (mut head, mut tail) = (Vec::new(), Vec::new());
        envelope::write_head(&mut head, type_meta.api_version(), type_meta.kind(), length);
        write_bytes_field(
            if numbers.metadata < numbers.items { &mut head } else { &mut tail },
            numbers.metadata,
            &list_meta,
        );
        tail.extend_from_slice(&[others, envelope::TAIL].concat());
        let (entries, omit) = (list.entries.clone(), self.asked.filter().omits_managed_fields());
        Ok(Chunks::new((head, tail), entries.len(), move |position, out| {
            let (object, item) = (&entries[position], std::mem::replace(&mut items[position], Item::Cut(0)));
            write_header(&mut out.buffer, numbers.items, item.length());
            match (item, object.content()) {
                (Item::Made(bytes), _) => out.share(&bytes, 0..bytes.len()),
                (Item::Cut(_), Content::Protobuf { index, .. }) if omit => {
                    let kept = index.start_trimmed(object.bytes(), &mut out.buffer);
                    kept.into_iter().for_each(|range| out.share(object.bytes(), range));
                }
                (Item::Cut(length), _) => out.share(object.bytes(), 0..length),
            }
            Ok(())
        }))
    }

    /// `item_type` is `None` in a list of mixed kinds, whose items are RawExtensions.
    fn protobuf_item(&self, object: &Object, item_type: Option<&TypeMeta>) -> Result<Item> {
        let Some(item_type) = item_type else {
            let form = Form { format: object.stored_format(), ..self.form(object, Place::Embedded) };
            let extension = |out: &mut Vec<u8>| {
                scratch::with(|body| {
                    self.write(object, form, Choices::USUAL, body).map(|()| write_bytes_field(out, 1, body))
                })
            };
            return scratch::collect(extension).map(Item::Made);
        };
        let form = self.form(object, Place::Item { typed: false });
        if form.metadata_only.is_none() && *self.type_of(object) != *item_type {
            return Err(Error::unsupported(format!(
                "a protobuf list of {item_type} cannot hold {}",
                object.type_meta()
            )));
        }
        match object.content() {
            Content::Protobuf { index, .. } if self.filter.is_none() && is_only_cut(object, form) => {
                let message = object.bytes();
                Ok(Item::Cut(if form.omit_managed_fields {
                    index.trimmed_length(message)
                } else {
                    message.len()
                }))
            }
            _ => self.to_bytes(object, form, Choices::USUAL).map(Item::Made),
        }
    }
}

/// A protobuf item between being measured and being written.
enum Item {
    /// Slices of the stored message, of this length in all.
    Cut(usize),
    Made(Bytes),
}

impl Item {
    fn length(&self) -> usize {
        match self {
            Self::Cut(length) => *length,
            Self::Made(bytes) => bytes.len(),
        }
    }
}
