//! The Table around an object's cells.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;
use std::time::SystemTime;

use kubecodec_negotiation::{IncludeObject, MetaVersion};

use super::{Columns, undated};
use crate::encode::{Choices, Encoder};
use crate::error::Result;
use crate::format::json::compact::Value;
use crate::format::scratch;
use crate::object::{Content, Form, INITIAL_EVENTS_END, Layout, ListMeta, Object, Outline, TypeMeta};

/// The cells of a smaller object are quickly read again, and would add a fifth or more to its memory.
const WORTH_KEEPING: usize = 1 << 10;

/// What all rows of one Table share.
#[derive(Debug)]
pub(in crate::encode) struct Table {
    version: MetaVersion,
    columns: Columns,
    pub(super) now: SystemTime,
}

impl Table {
    /// `metadata` is JSON. A watch leaves out the definitions after its first event.
    pub(in crate::encode) fn outline(&self, metadata: &[u8], with_definitions: bool, empty: bool) -> Outline {
        let mut json = Vec::new();
        TypeMeta::new(self.version.api_version(), "Table").open_json(Layout::BuiltIn, &mut json);
        json.extend_from_slice(&[br#""metadata":"#, metadata, br#","columnDefinitions":"#].concat());
        if with_definitions {
            self.columns.write_definitions(&mut json);
        } else {
            json.extend_from_slice(b"null");
        }
        json.push(b',');
        Outline::around(json, "rows", if empty { self.columns.no_rows() } else { "[]" }, b"}")
    }
}

impl Encoder {
    pub(in crate::encode) fn table(&self, version: MetaVersion, of: &TypeMeta) -> Table {
        let columns = match &self.served {
            Some(served) => served.columns.clone(),
            None if let Some(own) = Columns::builtin(of, &self.codec.schema) => own,
            None if self.codec.find_message(of).is_some() => Columns::default(),
            None => Columns::custom(),
        };
        Table { version, columns, now: SystemTime::now() }
    }

    /// The objects in the order of their rows.
    pub(in crate::encode) fn row_order(&self, table: &Table, objects: &Arc<[Object]>) -> Arc<[Object]> {
        let sorted = table.columns.builtin_printer().and_then(|printer| printer.order(&self.codec, objects));
        sorted.unwrap_or_else(|| objects.clone())
    }

    pub(in crate::encode) fn write_table(
        &self,
        object: &Object,
        version: MetaVersion,
        with_definitions: bool,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let table = self.table(version, object.type_meta());
        let metadata = ListMeta::new(object.resource_version().unwrap_or_default()).to_json(Layout::BuiltIn);
        let outline = table.outline(&metadata, with_definitions, false);
        let (head, tail) = outline.split();
        out.extend_from_slice(head);
        scratch::with(|cells| {
            self.write_cells(&table, object, cells)?;
            self.write_row(&table, object, cells, out)
        })?;
        out.extend_from_slice(tail);
        Ok(())
    }

    /// All of a row that can change while its object does not. Tells how many bytes had to be read for it.
    pub(in crate::encode) fn write_cells(
        &self,
        table: &Table,
        object: &Object,
        out: &mut Vec<u8>,
    ) -> Result<usize> {
        let was_kept = Cell::new(true);
        match table.columns.builtin_printer() {
            Some(printer) => {
                let print = || {
                    was_kept.set(false);
                    scratch::collect(|out| {
                        printer.write_undated(&self.codec, object, &self.type_of(object), out)
                    })
                };
                let key =
                    (object.bytes().len() >= WORTH_KEEPING).then(|| self.key_of(object, printer.form()));
                let kept = key.and_then(|key| self.share(object, key, print));
                undated::fill_gaps(&kept.unwrap_or_else(print)?, table.now, out);
            }
            None => scratch::with(|buffer| {
                was_kept.set(false);
                let json = self.whole_json(object, table.version, buffer)?;
                table.columns.write_cells(object, Value::new(json), table.now, &self.codec.limits, out)
            })?,
        }
        Ok(if was_kept.get() { 0 } else { object.bytes().len() })
    }

    pub(in crate::encode) fn write_row(
        &self,
        table: &Table,
        object: &Object,
        cells: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        out.extend_from_slice(br#"{"cells":"#);
        out.extend_from_slice(cells);
        out.extend_from_slice(br#","object":"#);
        let whole = Form { omit_managed_fields: self.asked.filter().omits_managed_fields(), ..Form::JSON };
        match self.asked.include_object() {
            IncludeObject::Object => self.write_row_object(object, whole, out)?,
            IncludeObject::None if !ends_initial_events(object) => out.extend_from_slice(b"null"),
            _ => self.write_row_object(object, Form { metadata_only: Some(table.version), ..whole }, out)?,
        }
        out.push(b'}');
        Ok(())
    }

    pub(in crate::encode) fn write_row_object(
        &self,
        object: &Object,
        form: Form,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let filter = self.filter.is_some() && !ends_initial_events(object);
        self.write(object, form, Choices { filter, cache: true }, out)
    }

    /// What cells are taken from: the unfiltered object, or its metadata if no more of it can be read.
    fn whole_json<'a>(
        &self,
        object: &'a Object,
        version: MetaVersion,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8]> {
        let type_meta = self.type_of(object);
        let readable = match object.content() {
            Content::Json { states_type: true, .. } if matches!(type_meta, Cow::Borrowed(_)) => {
                return Ok(object.bytes());
            }
            Content::Protobuf { .. } => self.codec.find_message(&type_meta).is_some(),
            _ => true,
        };
        let form = Form { metadata_only: (!readable).then_some(version), ..Form::JSON };
        self.write(object, form, Choices::UNFILTERED, buffer)?;
        Ok(buffer)
    }
}

/// Clients look for the marker in the row's object, so that object is always sent.
fn ends_initial_events(object: &Object) -> bool {
    object.annotation(INITIAL_EVENTS_END).is_some() && object.name().is_none()
}
