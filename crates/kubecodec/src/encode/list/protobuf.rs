//! A list in protobuf, which starts with its length.
//!
//! So its items are measured first and written later. In between it holds their lengths, since a reader
//! may stall for as long as it likes.

use std::borrow::Cow;

use kubecodec_negotiation::View;

use super::ListView;
use super::entries::{Entries, Writer};
use super::protobuf_items::Items;
use crate::encode::{Chunks, Encoder};
use crate::error::{Error, Result};
use crate::format::protobuf::envelope;
use crate::format::protobuf::list::ListFields;
use crate::format::protobuf::wire::{Fields, field_length, write_bytes_field};
use crate::object::{Head, List, TypeMeta};
use crate::steps::{self, Pace};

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

    pub(super) async fn protobuf_list(
        &self,
        list: &List,
        type_meta: &TypeMeta,
        pace: &mut Pace,
    ) -> Result<Chunks> {
        let numbers = ListFields::of(type_meta.api_version(), type_meta.kind());
        let (list_meta, others) = self.protobuf_head(list)?;
        let item_type =
            self.served.as_ref().map_or_else(|| list.type_meta.of_items(), |served| served.type_meta.clone());
        let encoder = self.for_list();
        let item_type = (!type_meta.is_mixed_list()).then_some(item_type);
        let mut items = Items::new(item_type, numbers.items, list.entries.len());
        let mut length = field_length(numbers.metadata, list_meta.len()) + others.len();
        for (index, object) in list.entries.iter().enumerate() {
            pace.before(steps::HANDLING).await;
            length += items
                .measure(&encoder, object, pace)
                .map_err(|error| error.in_element(index).in_field("items"))?;
        }

        let (mut head, mut tail) = (Vec::new(), Vec::new());
        envelope::write_head(&mut head, type_meta.api_version(), type_meta.kind(), length);
        write_bytes_field(
            if numbers.metadata < numbers.items { &mut head } else { &mut tail },
            numbers.metadata,
            &list_meta,
        );
        tail.extend_from_slice(&[others, envelope::TAIL].concat());
        let writer = Writer::Protobuf(items);
        Ok(Chunks::new(Entries::new(encoder, list, list.entries.clone(), (head, tail), writer)))
    }
}
