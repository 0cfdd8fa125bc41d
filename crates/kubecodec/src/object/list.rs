//! Lists and Tables: items, and what surrounds them.

use std::sync::Arc;

use super::{Layout, Object, TypeMeta};
use crate::format::json::compact::write_string;
use crate::format::json::edit::Editor;
use crate::format::json::own_to_vec;

/// The `metadata` of a list.
///
/// ```
/// let page = kubecodec::ListMeta::new("31").with_continue("next-page").with_remaining_item_count(120);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ListMeta {
    resource_version: String,
    continue_token: String,
    remaining_item_count: Option<i64>,
}

impl ListMeta {
    /// The metadata of a whole list, or of its last page, at this version.
    pub fn new(resource_version: impl Into<String>) -> Self {
        Self { resource_version: resource_version.into(), ..Self::default() }
    }

    /// Sets the token with which the client asks for the next page.
    #[must_use]
    pub fn with_continue(mut self, token: impl Into<String>) -> Self {
        self.continue_token = token.into();
        self
    }

    /// Sets the number of items on later pages.
    #[must_use]
    pub fn with_remaining_item_count(mut self, count: i64) -> Self {
        self.remaining_item_count = Some(count);
        self
    }

    pub(crate) fn to_json(&self, layout: Layout) -> Vec<u8> {
        let custom = layout == Layout::Custom;
        let text = |value: &String| (custom || !value.is_empty()).then(|| own_to_vec(value));
        let version = ("resourceVersion", text(&self.resource_version));
        let token = ("continue", text(&self.continue_token));
        let count = ("remainingItemCount", self.remaining_item_count.as_ref().map(own_to_vec));
        let mut json = b"{}".to_vec();
        for (name, value) in if custom { [token, count, version] } else { [version, token, count] } {
            value.into_iter().for_each(|value| Editor::new(&mut json).set(name, &value, |_| false));
        }
        json
    }
}

/// A list or a Table that was read, or that a [`Resource`](crate::Resource) made. Clones are cheap.
///
/// ```
/// use kubecodec::{Codec, Format};
///
/// let json = r#"{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"name":"web"}}]}"#;
/// let list = Codec::new().read_list(json, Format::Json)?;
/// assert_eq!(list.items()[0].kind(), Some("Pod"));
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct List {
    pub(crate) type_meta: TypeMeta,
    pub(crate) head: Arc<Head>,
    /// Of a Table, the rows.
    pub(crate) entries: Arc<[Object]>,
    pub(crate) item_types: ItemTypes,
}

/// Whether items have type fields in the text formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemTypes {
    Always,
    Never,
    AsStored,
}

/// All of a list but its items.
#[derive(Debug)]
pub(crate) enum Head {
    Json(Outline),
    Protobuf {
        list_meta: Vec<u8>,
        /// Fields that are neither the metadata nor an item, as they were written.
        others: Vec<u8>,
    },
}

/// A list's compact JSON with `[]` or `null` for its items.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub json: Vec<u8>,
    /// Between the brackets.
    pub gap: Option<usize>,
}

impl Outline {
    /// `json` is open and ends in a comma, and `rest` follows the new member.
    pub(crate) fn around(mut json: Vec<u8>, key: &str, placeholder: &str, rest: &[u8]) -> Self {
        write_string(&mut json, key.as_bytes());
        json.push(b':');
        let gap = (placeholder == "[]").then_some(json.len() + 1);
        json.extend_from_slice(placeholder.as_bytes());
        json.extend_from_slice(rest);
        Self { json, gap }
    }

    /// The text before and after the items.
    pub(crate) fn split(&self) -> (&[u8], &[u8]) {
        self.json.split_at(self.gap.unwrap_or(self.json.len()))
    }

    pub(crate) fn of_list(type_meta: &TypeMeta, metadata: &[u8], layout: Layout, empty: bool) -> Self {
        let metadata = [br#""metadata":"#, metadata].concat();
        let mut json = Vec::new();
        if layout == Layout::Custom {
            TypeMeta::new(type_meta.api_version(), "").open_json(layout, &mut json);
            let rest = [br#","kind":"#, &*own_to_vec(&type_meta.kind()), b",", &metadata, b"}"].concat();
            return Self::around(json, "items", "[]", &rest);
        }
        type_meta.open_json(layout, &mut json);
        json.extend_from_slice(&metadata);
        json.push(b',');
        let is_null = empty && type_meta.is_meta("PartialObjectMetadataList");
        Self::around(json, "items", if is_null { "null" } else { "[]" }, b"}")
    }
}

impl List {
    pub(crate) fn new(type_meta: TypeMeta, meta: &ListMeta, layout: Layout, entries: Arc<[Object]>) -> Self {
        let outline = Outline::of_list(&type_meta, &meta.to_json(layout), layout, entries.is_empty());
        let item_types = if layout == Layout::Custom { ItemTypes::Always } else { ItemTypes::Never };
        Self { type_meta, head: Arc::new(Head::Json(outline)), entries, item_types }
    }

    /// The list's own `apiVersion`.
    pub fn api_version(&self) -> Option<&str> {
        Some(self.type_meta.api_version()).filter(|text| !text.is_empty())
    }

    /// The list's own `kind`, such as `PodList` or `Table`.
    pub fn kind(&self) -> Option<&str> {
        Some(self.type_meta.kind()).filter(|text| !text.is_empty())
    }

    /// The items. A Table has rows instead, and gives none.
    pub fn items(&self) -> &[Object] {
        if self.type_meta.is_table() { &[] } else { &self.entries }
    }

    /// The member that holds the entries.
    pub(crate) fn key(&self) -> &'static str {
        if self.type_meta.is_table() { "rows" } else { "items" }
    }
}

/// What a file can hold.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Document {
    /// A resource, or a Status or the like.
    Object(Object),
    /// A list or a Table.
    List(List),
}
