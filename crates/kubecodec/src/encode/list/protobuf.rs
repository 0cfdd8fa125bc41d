//! A list in protobuf, which starts with its length.
//!
//! So its items are measured first and written later. In between it holds their lengths, since a reader
//! may stall for as long as it likes.

use std::borrow::Cow;
use std::collections::VecDeque;

use bytes::Bytes;
use kubecodec_negotiation::View;

use super::ListView;
use super::entries::{Entries, Writer};
use crate::encode::object::is_only_cut;
use crate::encode::slices::{Output, Sink};
use crate::encode::{Choices, Chunks, Encoder};
use crate::error::{Error, Result};
use crate::format::protobuf::list::ListFields;
use crate::format::protobuf::wire::{Fields, field_length, write_bytes_field, write_header};
use crate::format::protobuf::{Index, envelope};
use crate::object::{Content, Form, Head, List, Object, Place, TypeMeta};
use crate::steps::{self, Pace};

/// The first items are held up to this many bytes, so that a short list is made only once even with no cache.
const MAX_HELD: usize = 3 << 20;
/// The one field of a RawExtension.
const RAW: u32 = 1;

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
        let mut items = Items {
            item_type: (!type_meta.is_mixed_list()).then_some(item_type),
            number: numbers.items,
            lengths: Vec::with_capacity(list.entries.len()),
            held: VecDeque::new(),
            room: MAX_HELD,
        };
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

/// The items of one list, between being measured and being written.
pub(super) struct Items {
    /// `None` in a list of mixed kinds, whose items are RawExtensions.
    item_type: Option<TypeMeta>,
    number: u32,
    lengths: Vec<usize>,
    /// The first of those that had to be made, with their positions, and the bytes that more of them may take.
    held: VecDeque<(usize, Bytes)>,
    room: usize,
}

impl Items {
    /// Gives the length of the item's field.
    #[inline]
    fn measure(&mut self, encoder: &Encoder, object: &Object, pace: &mut Pace) -> Result<usize> {
        let form = self.form(encoder, object);
        if let Some(item_type) = &self.item_type
            && form.metadata_only.is_none()
            && *encoder.type_of(object) != *item_type
        {
            let found = object.type_meta();
            return Err(Error::unsupported(format!("a protobuf list of {item_type} cannot hold {found}")));
        }
        let length = match self.index_to_cut(encoder, object, form) {
            Some(index) if form.omit_managed_fields => index.trimmed_length(object.bytes()),
            Some(_) => object.bytes().len(),
            None => {
                let (bytes, work) = encoder.to_bytes_with_work(object, form, Choices::USUAL)?;
                pace.spend(
                    4 * steps::HANDLING + work + steps::copying(if work > 0 { bytes.len() } else { 0 }),
                );
                let length = bytes.len();
                self.room = self.room.saturating_sub(length + 2 * size_of::<Bytes>());
                if self.room > 0 {
                    self.held.push_back((self.lengths.len(), bytes));
                }
                length
            }
        };
        encoder.codec.limits.check_output_size(length)?;
        self.lengths.push(length);
        Ok(field_length(
            self.number,
            if self.item_type.is_some() { length } else { field_length(RAW, length) },
        ))
    }

    #[inline]
    pub(super) fn write(
        &mut self,
        encoder: &Encoder,
        position: usize,
        object: &Object,
        out: &mut Output,
    ) -> Result<()> {
        let (form, length) = (self.form(encoder, object), self.lengths[position]);
        if self.item_type.is_some() {
            write_header(&mut out.buffer, self.number, length);
        } else {
            write_header(&mut out.buffer, self.number, field_length(RAW, length));
            write_header(&mut out.buffer, RAW, length);
        }
        match self.index_to_cut(encoder, object, form) {
            Some(index) if form.omit_managed_fields => {
                let kept = index.start_trimmed(object.bytes(), &mut out.buffer);
                kept.into_iter().for_each(|range| out.share(object.bytes(), range));
            }
            Some(_) => out.share(object.bytes(), 0..length),
            None => match self.take_held(position) {
                Some(bytes) => out.share(&bytes, 0..length),
                None => encoder.write_again(object, form, out)?,
            },
        }
        Ok(())
    }

    /// A compressed list skips the items that are in a run already.
    #[inline]
    fn take_held(&mut self, position: usize) -> Option<Bytes> {
        while self.held.pop_front_if(|(held, _)| *held < position).is_some() {}
        self.held.pop_front_if(|(held, _)| *held == position).map(|(_, bytes)| bytes)
    }

    #[inline]
    fn form(&self, encoder: &Encoder, object: &Object) -> Form {
        match self.item_type {
            Some(_) => encoder.form(object, Place::Item { typed: false }),
            None => Form { format: object.stored_format(), ..encoder.form(object, Place::Embedded) },
        }
    }

    /// The object's index, if the item is slices of the stored message.
    #[inline]
    fn index_to_cut<'a>(&self, encoder: &Encoder, object: &'a Object, form: Form) -> Option<&'a Index> {
        let Content::Protobuf { index, .. } = object.content() else { return None };
        (self.item_type.is_some() && encoder.filter.is_none() && is_only_cut(object, form)).then_some(index)
    }
}
