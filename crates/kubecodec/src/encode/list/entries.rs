//! A list that is ready to be written, entry by entry and in any order.

use std::sync::Arc;

use super::ListView;
use super::protobuf_items::Items;
use crate::encode::runs::RunEntries;
use crate::encode::slices::Output;
use crate::encode::{Choices, Encoder};
use crate::error::Result;
use crate::object::{ItemTypes, List, Object, RunKey, TypeMeta};
use crate::steps::{HANDLING, copying};

pub(in crate::encode) struct Entries {
    /// What precedes the first entry, and what follows the last.
    pub head: Vec<u8>,
    pub tail: Vec<u8>,
    pub objects: Arc<[Object]>,
    pub(super) encoder: Encoder,
    list_type: TypeMeta,
    item_types: ItemTypes,
    writer: Writer,
}

pub(super) enum Writer {
    Text { view: ListView, key: &'static str, separator: &'static [u8] },
    Protobuf(Items),
}

impl Entries {
    pub(super) fn new(
        encoder: Encoder,
        list: &List,
        objects: Arc<[Object]>,
        (head, tail): (Vec<u8>, Vec<u8>),
        writer: Writer,
    ) -> Self {
        let (list_type, item_types) = (list.type_meta.clone(), list.item_types);
        Self { head, tail, objects, encoder, list_type, item_types, writer }
    }

    /// `None` if nothing of this list may be kept.
    pub(in crate::encode) fn run_key(&self) -> Option<RunKey> {
        self.encoder.run_key(Some((self.list_type.clone(), self.item_types)))
    }
}

impl RunEntries for Entries {
    fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    fn objects(&self) -> &[Object] {
        &self.objects
    }

    #[inline]
    fn separator(&self) -> &'static [u8] {
        match self.writer {
            Writer::Text { separator, .. } => separator,
            Writer::Protobuf(_) => b"",
        }
    }

    #[inline]
    fn write(&mut self, index: usize, out: &mut Output) -> Result<usize> {
        let (encoder, object, before) = (&self.encoder, &self.objects[index], out.len());
        match &mut self.writer {
            Writer::Text { view, key, .. } => encoder
                .write_text_entry(view, object, Choices::USUAL, out)
                .map_err(|error| error.in_element(index).in_field(*key)),
            Writer::Protobuf(items) => items
                .write(encoder, index, object, out)
                .map_err(|error| error.in_element(index).in_field("items")),
        }?;
        Ok(HANDLING + copying(out.len() - before) + std::mem::take(&mut out.work))
    }

    fn write_cells(&self, index: usize, out: &mut Vec<u8>) -> Result<usize> {
        match &self.writer {
            Writer::Text { view: ListView::Table(table), .. } => {
                Ok(2 * HANDLING + self.encoder.write_cells(table, &self.objects[index], out)?)
            }
            _ => Ok(0),
        }
    }
}
