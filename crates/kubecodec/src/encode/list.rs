//! A list as what precedes its items, the items, and what follows them.

use std::borrow::Cow;

use bytes::Bytes;
use kubecodec_negotiation::{Format, MetaVersion, View};

use super::slices::Output;
use super::{Chunks, Encoder, is_only_cut};
use crate::encode::metadata::write_list_meta;
use crate::error::{Error, Result};
use crate::format::json::compact::Value;
use crate::format::protobuf::envelope;
use crate::format::protobuf::list::ListFields;
use crate::format::protobuf::wire::{Fields, field_length, write_bytes_field, write_header};
use crate::format::{cbor, scratch, yaml};
use crate::object::{Content, Form, Head, ItemTypes, Layout, List, Object, Place, Shell, TypeMeta};

impl Encoder {
    /// The body for a list or a Table. Text is encoded as it is read. Protobuf starts with its length,
    /// so what is not yet held as protobuf is converted now.
    ///
    /// # Errors
    /// If the list has no form in this format or view, or, for protobuf, a field of it does not convert.
    pub fn list(&self, list: &List) -> Result<Chunks> {
        let is_table = list.type_meta.is_table();
        let has_object_meta = !is_table && list.type_meta.of_items().has_object_meta();
        match (self.asked.format(), self.asked.view()) {
            (Format::Protobuf, view) if is_table || matches!(view, View::Table(_)) => {
                Err(Error::unsupported("a Table has no protobuf form"))
            }
            (Format::Protobuf, View::Full) => self.protobuf_list(list, &list.type_meta),
            (_, View::Full) => self.text_list(list, &*self.shell(list)?, list.item_types),
            (_, View::Table(_)) if is_table => self.text_list(list, &*self.shell(list)?, list.item_types),
            (_, View::Table(version)) if has_object_meta => self.table_of_list(list, version),
            (format, View::Metadata(version) | View::MetadataList(version)) if has_object_meta => {
                let type_meta = metadata_list_type(version);
                if format == Format::Protobuf {
                    return self.protobuf_list(list, &type_meta);
                }
                let shell = self.built_in_shell(list, &type_meta)?;
                self.text_list(list, &shell, ItemTypes::Always)
            }
            _ => Err(Error::unsupported(format!("{} has no such view", list.type_meta))),
        }
    }

    fn text_list(&self, list: &List, shell: &Shell, item_types: ItemTypes) -> Result<Chunks> {
        self.text_entries(list, shell, list.key(), move |encoder, object, out| {
            let typed = match (item_types, object.content()) {
                (ItemTypes::AsStored, Content::Json { index, .. }) => !index.type_fields.ranges().is_empty(),
                _ => item_types != ItemTypes::Never,
            };
            encoder.lend(object, encoder.form(object, Place::Item { typed }), out)
        })
    }

    fn table_of_list(&self, list: &List, version: MetaVersion) -> Result<Chunks> {
        let table = self.table(version, &list.type_meta.of_items());
        let shell = table.shell(&self.list_meta_json(list)?, true, list.entries.is_empty());
        self.text_entries(list, &shell, "rows", move |encoder, object, out| {
            let form = encoder.form(object, Place::Item { typed: true });
            encoder.write_text(form, None, &mut out.buffer, |json| encoder.write_row(&table, object, json))
        })
    }

    fn text_entries(
        &self,
        list: &List,
        shell: &Shell,
        key: &'static str,
        write: impl Fn(&Self, &Object, &mut Output) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Chunks> {
        let (format, count) = (self.asked.format(), list.entries.len());
        let pretty = self.asked.is_pretty() && format == Format::Json;
        if count == 0 {
            let form = Form { format, place: Place::Document, pretty, ..Form::JSON };
            let copy = |json: &mut Vec<u8>| {
                json.extend_from_slice(&shell.json);
                Ok(())
            };
            return scratch::collect(|out| self.write_text(form, None, out, copy)).map(Chunks::whole);
        }
        let (ends, separator): (_, &[u8]) = match format {
            Format::Yaml => (yaml::write_around(&shell.json, key)?, b""),
            Format::Cbor => {
                let (head, tail) = cbor::write_around(&shell.json, key, count)?;
                (([&cbor::SELF_DESCRIBE, &*head].concat(), tail), b"")
            }
            _ => (self.json_ends(shell), self.entry_separator()),
        };
        let (encoder, entries) = (self.clone(), list.entries.clone());
        Ok(Chunks::new(ends, count, move |index, out| {
            if index > 0 {
                out.buffer.extend_from_slice(separator);
            }
            write(&encoder, &entries[index], out).map_err(|error| error.in_element(index).in_field(key))
        }))
    }

    fn shell<'a>(&self, list: &'a List) -> Result<Cow<'a, Shell>> {
        match &*list.head {
            Head::Json(shell) => Ok(Cow::Borrowed(shell)),
            Head::Protobuf { .. } => self.built_in_shell(list, &list.type_meta).map(Cow::Owned),
        }
    }

    fn built_in_shell(&self, list: &List, type_meta: &TypeMeta) -> Result<Shell> {
        Ok(Shell::of_list(type_meta, &self.list_meta_json(list)?, Layout::BuiltIn, list.entries.is_empty()))
    }

    /// The list's metadata in Go's struct order.
    fn list_meta_json(&self, list: &List) -> Result<Vec<u8>> {
        let mut converted = Vec::new();
        let shell = match &*list.head {
            Head::Json(shell) => &shell.json,
            Head::Protobuf { list_meta, others } => {
                let mut message = Vec::new();
                write_bytes_field(&mut message, ListFields::USUAL.metadata, list_meta);
                message.extend_from_slice(others);
                let read =
                    self.codec.transcoder(false).to_json(self.any_list_message()?, &message, &mut converted);
                read.map_err(Error::without_offset)?;
                &converted
            }
        };
        let mut json = Vec::new();
        write_list_meta(Value::new(shell).get("metadata"), &mut json)?;
        Ok(json)
    }

    /// Without their items all lists are alike, so one message serves even those that the schema lacks.
    fn any_list_message(&self) -> Result<kubecodec_schema::MessageId> {
        self.codec.message(&metadata_list_type(MetaVersion::V1))
    }

    /// The list's ListMeta message, and its other fields.
    fn protobuf_head<'a>(&self, list: &'a List) -> Result<(Cow<'a, [u8]>, &'a [u8])> {
        let is_full = self.asked.view() == View::Full;
        let shell = match &*list.head {
            Head::Protobuf { list_meta, others } => {
                return Ok((list_meta.into(), if is_full { others } else { &[] }));
            }
            Head::Json(shell) if is_full => Cow::Borrowed(shell),
            Head::Json(_) => Cow::Owned(self.built_in_shell(list, &list.type_meta)?),
        };
        // A resource has said what it offers, and may hold protobuf that no schema describes.
        if is_full && self.served.is_none() {
            self.codec.message(&list.type_meta)?;
        }
        let mut message = Vec::new();
        let written =
            self.codec.transcoder(false).to_protobuf(self.any_list_message()?, &shell.json, &mut message);
        written.map_err(Error::without_offset)?;
        let list_meta = Fields::new(&message).flatten().next().map(|field| field.bytes()).transpose()?;
        Ok((list_meta.unwrap_or_default().to_vec().into(), &[]))
    }

    fn protobuf_list(&self, list: &List, type_meta: &TypeMeta) -> Result<Chunks> {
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
                scratch::with(|body| self.write(object, form, body).map(|()| write_bytes_field(out, 1, body)))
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
            _ if self.asked.filter().is_free_form() => {
                scratch::collect(|out| self.write(object, form, out)).map(Item::Made)
            }
            Content::Protobuf { index, .. } if is_only_cut(object, form) => {
                let message = object.bytes();
                Ok(Item::Cut(if form.omit_managed_fields {
                    index.trimmed_length(message)
                } else {
                    message.len()
                }))
            }
            _ => self.shared(object, form).map(Item::Made),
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

fn metadata_list_type(version: MetaVersion) -> TypeMeta {
    TypeMeta::new(version.api_version(), "PartialObjectMetadataList")
}
