//! Objects and lists from the pieces of YAML and CBOR.

use std::mem::take;

use bytes::Bytes;

use super::json;
use crate::error::{Error, Result};
use crate::format::json::Indexed;
use crate::format::json::compact::Value;
use crate::format::pieces::{ByKey, EntriesKey, Piece};
use crate::limits::Limits;
use crate::object::{Document, List, Object, TypeMeta};

/// Keeps entries until their document ends, and tells what they are.
#[derive(Default)]
pub(crate) struct Gatherer(ByKey<Vec<Bytes>>);

impl Gatherer {
    pub(crate) fn add(&mut self, piece: Piece) -> Option<Gathered> {
        match piece {
            Piece::Opened(key) => self.0[key].clear(),
            Piece::Entry(key, json) => self.0[key].push(json),
            Piece::Document { outline, has_gap } => {
                let mut entries = take(&mut self.0);
                EntriesKey::ALL.into_iter().filter(|&key| !has_gap[key]).for_each(|key| entries[key].clear());
                return Some(Gathered { outline, entries });
            }
            Piece::Nothing => {}
        }
        None
    }

    pub(crate) fn count(&self) -> usize {
        EntriesKey::ALL.into_iter().map(|key| self.0[key].len()).sum()
    }
}

/// One document. Its errors have no offset, which would be one in the JSON.
pub(crate) struct Gathered {
    outline: Vec<u8>,
    entries: ByKey<Vec<Bytes>>,
}

impl Gathered {
    /// The type, if the document states one that can be read.
    pub(crate) fn type_meta(&self) -> TypeMeta {
        let root = Value::new(&self.outline);
        TypeMeta::from_json(root.get("apiVersion"), root.get("kind")).unwrap_or_default()
    }

    pub(super) fn is(&self, json: &[u8]) -> bool {
        self.outline == json
    }

    pub(super) fn into_document(self, limits: &Limits) -> Result<Document> {
        if json::is_list(&self.type_meta(), &self.outline, self.entries[EntriesKey::Items].iter()) {
            return self.into_list(limits).map(Document::List);
        }
        self.into_object(limits).map(Document::Object)
    }

    pub(crate) fn into_object(mut self, limits: &Limits) -> Result<Object> {
        EntriesKey::ALL.into_iter().try_for_each(|key| self.put_back(key, limits))?;
        json::object(&self.outline.into(), limits).map_err(Error::without_offset)
    }

    pub(super) fn into_list(self, limits: &Limits) -> Result<List> {
        let (list, entries) = self.into_parts(limits)?;
        if entries.len() == 0 {
            return Ok(list);
        }
        Ok(List { entries: entries.collect::<Result<_>>()?, ..list })
    }

    /// The list, and the entries that it lacks. Each of those is checked when it is asked for.
    pub(crate) fn into_parts(
        mut self,
        limits: &Limits,
    ) -> Result<(List, impl ExactSizeIterator<Item = Result<Object>> + use<>)> {
        let key = if self.type_meta().is_table() { EntriesKey::Rows } else { EntriesKey::Items };
        let entries = take(&mut self.entries[key]);
        EntriesKey::ALL.into_iter().try_for_each(|other| self.put_back(other, limits))?;
        let list = json::list(&self.outline.into(), limits).map_err(Error::without_offset)?;
        let (implied, limits) = (list.type_meta.of_items(), *limits);
        let entry = move |(index, json): (usize, Bytes)| {
            let object = Indexed::read(&json, 0, &limits).and_then(|(json, _)| match key {
                EntriesKey::Items => Object::from_indexed(json, &implied),
                EntriesKey::Rows => Object::from_row(json.bytes),
            });
            object.map_err(|error| error.without_offset().in_element(index).in_field(key.name()))
        };
        Ok((list, entries.into_iter().enumerate().map(entry)))
    }

    /// Moves elements that were not the entries of a list into the outline.
    fn put_back(&mut self, key: EntriesKey, limits: &Limits) -> Result<()> {
        let elements = take(&mut self.entries[key]);
        if elements.is_empty() {
            return Ok(());
        }
        limits.check_object_size(elements.iter().map(Bytes::len).sum())?;
        if let Some(array) = Value::new(&self.outline).get(key.name()) {
            let gap = array.bytes().as_ptr().addr() - self.outline.as_ptr().addr() + 1;
            self.outline.splice(gap..gap, elements.join(&b","[..]));
        }
        Ok(())
    }
}
