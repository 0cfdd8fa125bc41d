//! Objects and lists from JSON.

use std::sync::Arc;

use bytes::Bytes;

use crate::error::{Error, ErrorKind, Result};
use crate::format::json::compact::Value;
use crate::format::json::{Indexed, ListEvent, ListScanner, expect_end};
use crate::limits::Limits;
use crate::object::{Document, Head, ItemTypes, List, Object, Outline, TypeMeta};

pub(super) fn object(input: &Bytes, limits: &Limits) -> Result<Object> {
    let (json, end) = Indexed::read(input, 0, limits)?;
    expect_end(input, end)?;
    Object::from_indexed(json, &TypeMeta::default())
}

pub(super) fn list(input: &Bytes, limits: &Limits) -> Result<List> {
    let (parts, end) = Parts::read_list_or_table(input, 0, limits)?;
    expect_end(input, end)?;
    let Parts { type_meta, outline, .. } = &parts;
    let has_items = Value::new(&outline.json).get("items").is_some();
    if !(has_items || type_meta.names_a_list() || type_meta.is_table()) {
        return Err(super::not_a_list(type_meta));
    }
    parts.into_list()
}

/// The document at `start`, whose shape is told by its kind, and the offset at which it ends.
pub(super) fn document(input: &Bytes, start: usize, limits: &Limits) -> Result<(Document, usize)> {
    // The kind may come after the items, so they are taken apart in case it is a list.
    let refusal = match Parts::read_list_or_table(input, start, limits) {
        Ok((parts, end)) if parts.is_list() => {
            return Ok((Document::List(parts.into_list()?), end));
        }
        Ok(_) => None,
        Err(error) => Some(error),
    };
    let read = Indexed::read(input, start, limits)
        .and_then(|(json, end)| Ok((Object::from_indexed(json, &TypeMeta::default())?, end)));
    match (read, refusal) {
        (Ok((object, _)), Some(error)) if is_list(object.type_meta(), object.bytes(), [].iter()) => {
            Err(error)
        }
        (Ok((object, end)), _) => Ok((Document::Object(object), end)),
        // A list may be over the limits of an object, and then its own fault is the one to report.
        (Err(error), Some(of_list)) if error.kind() != ErrorKind::InvalidValue => Err(of_list),
        (Err(error), _) => Err(error),
    }
}

/// `entries` are the items that were taken out of `json`.
pub(super) fn is_list<'a>(
    type_meta: &TypeMeta,
    json: &'a [u8],
    entries: impl Iterator<Item = &'a Bytes>,
) -> bool {
    let root = Value::new(json);
    let is_nameless = || root.get("metadata").and_then(|metadata| metadata.get("name")).is_none();
    if type_meta.names_a_list() {
        let is_bare = || {
            root.members()
                .all(|member| ["apiVersion", "kind", "metadata"].iter().any(|name| member.key.is(name)))
        };
        return root.get("items").is_some() || (is_bare() && is_nameless());
    }
    let holds_objects = |items: Value<'a>| {
        let mut items = items.elements().map(Value::bytes).chain(entries.map(|entry| &entry[..]));
        items.all(|item| item.starts_with(b"{"))
    };
    let items = || root.get("items").filter(|items| items.bytes().starts_with(b"["));
    type_meta.is_table()
        || (type_meta.kind().is_empty() && items().is_some_and(holds_objects) && is_nameless())
}

pub(super) struct Parts {
    type_meta: TypeMeta,
    outline: Outline,
    entries: Vec<Indexed>,
}

impl Parts {
    fn read_list_or_table(input: &Bytes, start: usize, limits: &Limits) -> Result<(Self, usize)> {
        let as_table = || Self::read("rows", input, start, limits);
        match Self::read("items", input, start, limits) {
            Ok((parts, _)) if parts.type_meta.is_table() => as_table(),
            // Rows that were not taken apart count towards the size of the outline.
            Err(error) if error.kind() == ErrorKind::Limit => {
                as_table().ok().filter(|(parts, _)| parts.type_meta.is_table()).ok_or(error)
            }
            other => other,
        }
    }

    fn read(key: &'static str, input: &Bytes, mut at: usize, limits: &Limits) -> Result<(Self, usize)> {
        let mut scanner = ListScanner::new(key, *limits);
        let mut entries = Vec::new();
        loop {
            match scanner.next(input, &mut at)? {
                ListEvent::Opened => {}
                ListEvent::Item(entry) => entries.push(entry),
                ListEvent::Closed => return Ok((Self::scanned(&scanner, entries)?, at)),
            }
            limits.check_gzip_items(entries.len())?;
        }
    }

    pub(super) fn scanned(scanner: &ListScanner, entries: Vec<Indexed>) -> Result<Self> {
        let root = Value::new(scanner.outline());
        let type_meta = TypeMeta::from_json(root.get("apiVersion"), root.get("kind"))?;
        let outline = Outline { json: scanner.outline().to_vec(), gap: scanner.gap() };
        Ok(Self { type_meta, outline, entries })
    }

    fn is_list(&self) -> bool {
        is_list(&self.type_meta, &self.outline.json, self.entries.iter().map(|entry| &entry.bytes))
    }

    pub(super) fn is_list_of_items(&self) -> bool {
        !self.type_meta.is_table() && self.is_list()
    }

    /// The object, if nothing was taken out of it.
    pub(super) fn into_plain_object(self, limits: &Limits) -> Option<Object> {
        let is_whole = self.entries.is_empty() && !self.type_meta.is_table();
        is_whole.then(|| object(&self.outline.json.into(), limits).ok())?
    }

    pub(super) fn into_list(self) -> Result<List> {
        let Self { type_meta, outline, entries } = self;
        let (is_table, implied) = (type_meta.is_table(), type_meta.of_items());
        let entry = |(index, json): (usize, Indexed)| {
            let placed =
                |error: Error| error.in_element(index).in_field(if is_table { "rows" } else { "items" });
            if is_table { Object::from_row(json.bytes) } else { Object::from_indexed(json, &implied) }
                .map_err(placed)
        };
        let entries = entries.into_iter().enumerate().map(entry).collect::<Result<_>>()?;
        Ok(List { type_meta, head: Arc::new(Head::Json(outline)), entries, item_types: ItemTypes::AsStored })
    }
}
