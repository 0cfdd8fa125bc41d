//! A list as what precedes its entries, the entries, and what follows them.

mod entries;
mod gzip;
mod protobuf;
mod protobuf_items;
mod streamed;
mod text;

use std::borrow::Cow;

pub(super) use entries::Entries;
pub(crate) use gzip::SharedGzip;
use kubecodec_negotiation::{MetaVersion, View};
pub(crate) use streamed::ListFrame;

use super::metadata::write_list_meta;
use super::slices::Sink;
use super::table::Table;
use super::{Choices, Chunks, Encoder};
use crate::error::{Error, Result};
use crate::format::json::compact::Value;
use crate::format::protobuf::list::ListFields;
use crate::format::protobuf::wire::write_bytes_field;
use crate::format::{Known, scratch};
use crate::object::{
    Content, Enclosure, Form, Head, ItemTypes, Layout, List, Moment, Object, Outline, TypeMeta,
};
use crate::steps::{self, Pace, without_pauses};

/// How many items have their types checked at a time.
const BATCH: usize = 256;

/// What the asked view makes of a list.
#[derive(Debug)]
enum ListView {
    AsRead(ItemTypes),
    /// A PartialObjectMetadataList of this type.
    Metadata(TypeMeta),
    Table(Table),
}

impl Encoder {
    /// The body for a list or a Table. Text is encoded as it is read. Protobuf starts with its length,
    /// so what is not yet held as protobuf is converted now, and again when it is read unless the cache kept it.
    ///
    /// # Errors
    /// If the list has no form in this format or view, an item is not of the resource's type, or, for protobuf, a field of it does not convert.
    pub fn list(&self, list: &List) -> Result<Chunks> {
        without_pauses(self.list_in_steps(list, &mut Pace::default()))
    }

    pub(crate) async fn list_in_steps(&self, list: &List, pace: &mut Pace) -> Result<Chunks> {
        let view = self.list_view(&list.type_meta, list.item_types)?;
        self.check_item_types(list, &view, pace).await?;
        match (view, Known::from(self.asked.format())) {
            (ListView::AsRead(_), Known::Protobuf) if !list.type_meta.is_table() => {
                self.protobuf_list(list, &list.type_meta, pace).await
            }
            (ListView::Metadata(type_meta), Known::Protobuf) => {
                self.protobuf_list(list, &type_meta, pace).await
            }
            (_, Known::Protobuf) => Err(Error::unsupported("a Table has no protobuf form")),
            (view, Known::Json | Known::Yaml | Known::Cbor) => self.text_list(list, view),
        }
    }

    fn for_list(&self) -> Self {
        Self { list_start: Moment::now(), ..self.clone() }
    }

    /// Items mostly go without their type, so one of another would pass for the resource's own.
    async fn check_item_types(&self, list: &List, view: &ListView, pace: &mut Pace) -> Result<()> {
        let Some(served) = self.served.as_ref().filter(|_| !list.type_meta.is_mixed_list()) else {
            return Ok(());
        };
        // Metadata is alike in all versions.
        let fits = |found: &TypeMeta| {
            *found == served.type_meta
                || (matches!(view, ListView::Metadata(_))
                    && (found.kind() == served.type_meta.kind() || found.is_meta("PartialObjectMetadata")))
        };
        for (batch, items) in list.items().chunks(BATCH).enumerate() {
            pace.before(items.len() * steps::HANDLING).await;
            if let Some(index) = items.iter().position(|item| !fits(&self.type_of(item))) {
                let cause =
                    format!("a list of {} cannot hold {}", served.type_meta, self.type_of(&items[index]));
                return Err(Error::invalid(cause).in_element(batch * BATCH + index).in_field("items"));
            }
        }
        Ok(())
    }

    fn list_view(&self, list_type: &TypeMeta, item_types: ItemTypes) -> Result<ListView> {
        let (is_table, item_type) = (list_type.is_table(), list_type.of_items());
        let has_object_meta = !is_table && item_type.has_object_meta();
        Ok(match self.asked.view() {
            View::Full => ListView::AsRead(item_types),
            View::Table(_) if is_table => ListView::AsRead(item_types),
            View::Table(version) if has_object_meta => ListView::Table(self.table(version, &item_type)),
            View::Metadata(version) | View::MetadataList(version) if has_object_meta => {
                ListView::Metadata(metadata_list_type(version))
            }
            _ => return Err(Error::unsupported(format!("{list_type} has no such view"))),
        })
    }

    /// The outline that `view` gives to a list of this type and head.
    fn outline<'a>(
        &self,
        view: &ListView,
        list_type: &TypeMeta,
        head: &'a Head,
        empty: bool,
    ) -> Result<Cow<'a, Outline>> {
        let built_in =
            |type_meta| Ok(Outline::of_list(type_meta, &self.list_meta_json(head)?, Layout::BuiltIn, empty));
        match (view, head) {
            (ListView::AsRead(_), Head::Json(outline)) => return Ok(Cow::Borrowed(outline)),
            (ListView::AsRead(_), Head::Protobuf { .. }) => built_in(list_type),
            (ListView::Metadata(type_meta), _) => built_in(type_meta),
            (ListView::Table(table), _) => Ok(table.outline(&self.list_meta_json(head)?, true, empty)),
        }
        .map(Cow::Owned)
    }

    /// Appends one entry in a format other than protobuf.
    #[inline]
    fn write_text_entry(
        &self,
        view: &ListView,
        object: &Object,
        choices: Choices,
        out: &mut impl Sink,
    ) -> Result<()> {
        match view {
            ListView::AsRead(item_types) => {
                self.write(object, self.item_form(object, *item_types), choices, out)
            }
            ListView::Metadata(_) => {
                self.write(object, self.item_form(object, ItemTypes::Always), choices, out)
            }
            ListView::Table(table) => {
                let form = self.item_form(object, ItemTypes::Always);
                out.converted(object.bytes().len());
                scratch::with(|cells| {
                    self.write_cells(table, object, cells)?;
                    out.note_cells(cells);
                    self.write_text(form, None, out.buffer(), |json| {
                        self.write_row(table, object, cells, json)
                    })
                })
            }
        }
    }

    #[inline]
    fn item_form(&self, object: &Object, item_types: ItemTypes) -> Form {
        let typed = match (item_types, object.content()) {
            (ItemTypes::AsStored, Content::Json { index, .. }) => !index.type_fields.ranges().is_empty(),
            _ => item_types != ItemTypes::Never,
        };
        self.form(object, Enclosure::Item { typed })
    }

    /// The list's metadata in Go's struct order.
    fn list_meta_json(&self, head: &Head) -> Result<Vec<u8>> {
        let mut converted = Vec::new();
        let outline = match head {
            Head::Json(outline) => &outline.json,
            Head::Protobuf { list_meta, others } => {
                let mut message = Vec::new();
                write_bytes_field(&mut message, ListFields::USUAL.metadata, list_meta);
                message.extend_from_slice(others);
                let read =
                    self.codec.transcoder().to_json(self.any_list_message()?, &message, &mut converted);
                read.map_err(Error::without_offset)?;
                &converted
            }
        };
        let mut json = Vec::new();
        write_list_meta(Value::new(outline).get("metadata"), &mut json)?;
        Ok(json)
    }

    /// Without their items all lists are alike, so one message serves even those that the schema lacks.
    fn any_list_message(&self) -> Result<kubecodec_schema::MessageId> {
        self.codec.message(&metadata_list_type(MetaVersion::V1))
    }
}

fn metadata_list_type(version: MetaVersion) -> TypeMeta {
    TypeMeta::new(version.api_version(), "PartialObjectMetadataList")
}
