//! A list in JSON, YAML or CBOR, encoded as it is read.

use kubecodec_negotiation::Format;

use super::ListView;
use super::entries::{Entries, Writer};
use crate::encode::{Chunks, Encoder};
use crate::error::Result;
use crate::format::{Known, cbor, json, scratch, yaml};
use crate::object::{Enclosure, Form, List, Outline};

impl Encoder {
    pub(super) fn text_list(&self, list: &List, view: ListView) -> Result<Chunks> {
        let outline = &*self.outline(&view, &list.type_meta, &list.head, list.entries.is_empty())?;
        let key = if let ListView::Table(_) = view { "rows" } else { list.key() };
        let (format, count) = (self.asked.format(), list.entries.len());
        let pretty = self.asked.is_pretty() && format == Format::Json;
        if count == 0 {
            let form = Form { format, enclosure: Enclosure::Document, pretty, ..Form::JSON };
            let copy = |json: &mut Vec<u8>| {
                json.extend_from_slice(&outline.json);
                Ok(())
            };
            return scratch::collect(|out| self.write_text(form, None, out, copy)).map(Chunks::whole);
        }
        let (ends, separator): (_, &[u8]) = match Known::from(format) {
            Known::Yaml => (yaml::write_around(&outline.json, key, &self.codec.limits)?, b""),
            Known::Cbor => {
                let (head, tail) = cbor::write_around(&outline.json, key, count, &self.codec.limits)?;
                (([&cbor::SELF_DESCRIBE, &*head].concat(), tail), b"")
            }
            Known::Json | Known::Protobuf => (self.json_ends(outline)?, self.entry_separator()),
        };
        let objects = match &view {
            ListView::Table(table) => self.row_order(table, &list.entries),
            _ => list.entries.clone(),
        };
        let writer = Writer::Text { view, key, separator };
        Ok(Chunks::new(Entries::new(self.for_list(), list, objects, ends, writer)))
    }

    pub(super) fn json_ends(&self, outline: &Outline) -> Result<(Vec<u8>, Vec<u8>)> {
        let (head, tail) = outline.split();
        if self.asked.is_pretty() {
            json::indent_around(&outline.json, head.len(), &self.codec.limits)
        } else {
            Ok((head.to_vec(), [tail, b"\n"].concat()))
        }
    }

    pub(crate) fn entry_separator(&self) -> &'static [u8] {
        if self.asked.is_pretty() { b",\n    " } else { b"," }
    }
}
