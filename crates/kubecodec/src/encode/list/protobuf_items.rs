//! The items of a protobuf list, which are measured first and written later.

use std::collections::VecDeque;

use bytes::Bytes;

use crate::encode::object::is_only_cut;
use crate::encode::slices::{Output, Sink};
use crate::encode::{Choices, Encoder};
use crate::error::{Error, Result};
use crate::format::protobuf::Index;
use crate::format::protobuf::wire::{field_length, write_header};
use crate::object::{Content, Enclosure, Form, Object, TypeMeta};
use crate::steps::{self, Pace};

/// The first items are held up to this many bytes, so that a short list is made only once even with no cache.
const MAX_HELD: usize = 3 << 20;
/// The one field of a RawExtension.
const RAW: u32 = 1;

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
    pub(super) fn new(item_type: Option<TypeMeta>, number: u32, count: usize) -> Self {
        Self { item_type, number, lengths: Vec::with_capacity(count), held: VecDeque::new(), room: MAX_HELD }
    }

    /// Gives the length of the item's field.
    #[inline]
    pub(super) fn measure(&mut self, encoder: &Encoder, object: &Object, pace: &mut Pace) -> Result<usize> {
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
            Some(_) => encoder.form(object, Enclosure::Item { typed: false }),
            None => Form { format: object.stored_format(), ..encoder.form(object, Enclosure::Embedded) },
        }
    }

    /// The object's index, if the item is slices of the stored message.
    #[inline]
    fn index_to_cut<'a>(&self, encoder: &Encoder, object: &'a Object, form: Form) -> Option<&'a Index> {
        let Content::Protobuf { index, .. } = object.content() else { return None };
        (self.item_type.is_some() && encoder.filter.is_none() && is_only_cut(object, form)).then_some(index)
    }
}
