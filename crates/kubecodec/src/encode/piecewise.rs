//! Encoding the entries of a list before the rest of it has arrived.

use kubecodec_negotiation::{Format, View};

use super::Encoder;
use super::table::Table;
use crate::encode::metadata::write_list_meta;
use crate::error::Result;
use crate::format::json::compact::Value;
use crate::format::{json, scratch};
use crate::object::{Content, Form, Layout, Object, Place, Shell, TypeMeta};

/// What the entries of a JSON list become, with the shell of the view if there is one.
#[derive(Debug)]
pub(crate) struct ListFrame(Entries);

#[derive(Debug)]
enum Entries {
    AsRead,
    Metadata(Shell),
    Rows(Shell, Table),
}

impl Encoder {
    /// The frame for a list of which only `head` is known, or `None` if the rest is needed first.
    pub(crate) fn list_frame(&self, head: &Shell, list_type: &TypeMeta) -> Result<Option<ListFrame>> {
        let view = self.asked.view();
        let version = match view {
            _ if self.asked.format() != Format::Json => return Ok(None),
            View::Full => return Ok(Some(ListFrame(Entries::AsRead))),
            View::Table(_) if list_type.is_table() => return Ok(Some(ListFrame(Entries::AsRead))),
            View::Table(version) | View::Metadata(version) | View::MetadataList(version) => version,
            _ => return Ok(None),
        };
        let item_type = list_type.of_items();
        let has_view = list_type.is_complete() && !list_type.is_table() && item_type.has_object_meta();
        let Some(stated) = Value::new(&head.json).get("metadata").filter(|_| has_view) else {
            return Ok(None);
        };
        let mut metadata = Vec::new();
        write_list_meta(Some(stated), &mut metadata)?;
        Ok(Some(ListFrame(if let View::Table(_) = view {
            let table = self.table(version, &item_type);
            Entries::Rows(table.shell(&metadata, true, false), table)
        } else {
            let type_meta = TypeMeta::new(version.api_version(), "PartialObjectMetadataList");
            Entries::Metadata(Shell::of_list(&type_meta, &metadata, Layout::BuiltIn, false))
        })))
    }

    /// What precedes the first entry and what follows the last, of a list that was read as `shell`.
    pub(crate) fn list_ends(&self, frame: &ListFrame, shell: &Shell) -> (Vec<u8>, Vec<u8>) {
        self.json_ends(match &frame.0 {
            Entries::AsRead => shell,
            Entries::Metadata(own) | Entries::Rows(own, _) => own,
        })
    }

    pub(super) fn json_ends(&self, shell: &Shell) -> (Vec<u8>, Vec<u8>) {
        let (head, tail) = shell.split();
        if self.asked.is_pretty() {
            json::indent_around(&shell.json, head.len())
        } else {
            (head.to_vec(), [tail, b"\n"].concat())
        }
    }

    pub(crate) fn entry_separator(&self) -> &'static [u8] {
        if self.asked.is_pretty() { b",\n    " } else { b"," }
    }

    #[inline]
    pub(crate) fn write_entry(&self, frame: &ListFrame, object: &Object, out: &mut Vec<u8>) -> Result<()> {
        let form = self.entry_form(object);
        match &frame.0 {
            Entries::Rows(_, table) => {
                self.write_text(form, None, out, |json| self.write_row(table, object, json))
            }
            _ => self.write_entry_once(object, form, out),
        }
    }

    /// A filtered copy of a list's entry, which keeps none of the input alive.
    pub(crate) fn trimmed(&self, object: &Object) -> Result<Object> {
        // A field that is filtered out of protobuf would come back as a zero in the text formats.
        let format =
            if self.asked.format() == Format::Protobuf { object.stored_format() } else { Format::Json };
        let form = Form { format, pretty: false, ..self.entry_form(object) };
        let bytes = scratch::collect(|out| self.write_entry_once(object, form, out))?;
        match object.content() {
            Content::Rows(_) => Object::from_row(bytes),
            _ if format == Format::Protobuf => Object::from_message(bytes, object.type_meta().clone(), 0),
            _ => Object::from_compact(bytes, object.type_meta()),
        }
    }

    /// Passes the cache by, since nobody will ask for this object again.
    #[inline]
    fn write_entry_once(&self, object: &Object, form: Form, out: &mut Vec<u8>) -> Result<()> {
        if self.asked.filter().is_free_form() {
            return self.write(object, form, out);
        }
        self.write_anew(object, form, out)
    }

    #[inline]
    fn entry_form(&self, object: &Object) -> Form {
        let typed = match object.content() {
            Content::Json { index, .. } => !index.type_fields.ranges().is_empty(),
            _ => false,
        };
        let form = self.form(object, Place::Item { typed });
        Form { place: Place::Item { typed: typed || form.metadata_only.is_some() }, ..form }
    }
}
