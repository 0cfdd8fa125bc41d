//! A protobuf list, whose items are trimmed as they arrive. Its length comes first, so it is written last.

use std::mem::take;

use bytes::{Buf, Bytes, BytesMut};
use kubecodec_negotiation::Format;

use super::Transformer;
use super::buffered_list::BufferedList;
use super::rewriter::{self, Output, Rewriter, is_status};
use crate::codec::Codec;
use crate::error::{Error, ErrorKind, Result};
use crate::format::protobuf::envelope::{Envelope, MAGIC};
use crate::format::protobuf::list::ListFields;
use crate::format::protobuf::wire::{Fields, read_varint, write_bytes_field};
use crate::object::{TypeMeta, read};

/// The envelope's field that holds the list, and the tag with which it starts.
const MESSAGE: u32 = 2;
const MESSAGE_TAG: u8 = 0x12;

pub(super) struct ProtobufList {
    transformer: Transformer,
    input: BytesMut,
    /// Where `input` starts in the body.
    offset: usize,
    state: State,
}

enum State {
    Envelope,
    Message(Box<Message>),
    /// A Status, or an envelope that is not in Go's order.
    Whole,
}

struct Message {
    /// The envelope up to the list.
    head: Vec<u8>,
    items_field: u32,
    /// `None` in a list of mixed kinds, whose items state their own.
    item_type: Option<TypeMeta>,
    /// The bytes of the list that are yet to be read.
    left: u64,
    other_fields: Vec<u8>,
    buffered: BufferedList,
}

impl ProtobufList {
    pub(super) fn new(transformer: Transformer) -> Self {
        Self { transformer, input: BytesMut::new(), offset: 0, state: State::Envelope }
    }

    /// The state after the start of the envelope, or `Truncated` until that has arrived.
    fn open(&mut self) -> Result<State> {
        let short = || Error::truncated("truncated protobuf: the envelope has no object");
        let after_magic = MAGIC.len().min(self.input.len())..self.input.len();
        let first = Fields::within(&self.input, after_magic).next().ok_or_else(short)??;
        if *self.input.get(first.end).ok_or_else(short)? != MESSAGE_TAG {
            return Ok(State::Whole);
        }
        let mut start = first.end + 1;
        let left = read_varint(&self.input, &mut start)?;
        let head = self.input[..first.end].to_vec();
        let empty = [&head[..], &[MESSAGE_TAG, 0]].concat();
        let Envelope { api_version, kind, .. } = Envelope::read(&empty)?;
        let list_type = TypeMeta::new(api_version, kind);
        if !list_type.is_complete() || is_status(&list_type) {
            return Ok(State::Whole);
        }
        self.input.advance(start);
        self.offset = start;
        Ok(State::Message(Box::new(Message {
            head,
            items_field: ListFields::of(api_version, kind).items,
            item_type: (!list_type.is_mixed_list())
                .then(|| list_type.of_items().in_schema(&self.transformer.codec.schema)),
            left,
            other_fields: Vec::new(),
            buffered: BufferedList::new(&self.transformer, &list_type),
        })))
    }

    fn read_fields(&mut self) -> Result<()> {
        let State::Message(message) = &mut self.state else { return Ok(()) };
        loop {
            let available = usize::try_from(message.left).unwrap_or(usize::MAX).min(self.input.len());
            let field = match Fields::new(&self.input[..available]).next() {
                None => return Ok(()),
                Some(Err(error))
                    if error.kind() == ErrorKind::Truncated && (available as u64) < message.left =>
                {
                    return Ok(());
                }
                Some(field) => field?,
            };
            let content = (field.number == message.items_field).then(|| field.content()).transpose()?;
            let length = field.end;
            let bytes = self.input.split_to(length).freeze();
            match content {
                Some(content) => {
                    let index = message.buffered.count();
                    let Codec { schema, limits, .. } = &self.transformer.codec;
                    read::protobuf::item(&bytes, content, message.item_type.as_ref(), schema, limits)
                        .and_then(|item| message.buffered.add(&item))
                        .map_err(|error| error.in_element(index).in_field("items"))?;
                }
                None => message.other_fields.extend_from_slice(&bytes),
            }
            self.transformer.codec.limits.check_framed_size(message.other_fields.len())?;
            message.left -= length as u64;
            self.offset += length;
        }
    }
}

impl Rewriter for ProtobufList {
    fn push(&mut self, chunk: Bytes, _: &mut Output) -> Result<()> {
        self.input.extend_from_slice(&chunk);
        if let State::Envelope = self.state {
            match self.open() {
                Err(error) if error.kind() == ErrorKind::Truncated => {}
                state => self.state = state?,
            }
        }
        self.read_fields().map_err(|error| error.shifted(self.offset))?;
        self.transformer
            .codec
            .limits
            .check_framed_size(self.input.len())
            .map_err(|error| error.at_byte(self.offset))
    }

    fn finish(&mut self, output: &mut Output) -> Result<()> {
        let rest = take(&mut self.input).freeze();
        let State::Message(message) = std::mem::replace(&mut self.state, State::Whole) else {
            return rewriter::write_list(&self.transformer, rest, Format::Protobuf, output);
        };
        let Message { head: mut without_items, left, other_fields, buffered, .. } = *message;
        if left > 0 {
            return Err(Error::truncated("truncated protobuf: the list is cut short")
                .at_byte(self.offset + rest.len()));
        }
        write_bytes_field(&mut without_items, MESSAGE, &other_fields);
        without_items.extend_from_slice(&rest);
        let list = self
            .transformer
            .codec
            .read_list(without_items, Format::Protobuf)
            .map_err(Error::without_offset)?;
        output.end_list(buffered, list);
        Ok(())
    }

    fn buffered(&self) -> usize {
        match &self.state {
            State::Message(message) => message.buffered.size(),
            _ => 0,
        }
    }
}
