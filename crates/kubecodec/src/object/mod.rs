//! Validated, indexed objects, and the lists and events that hold them.

mod cache;
mod copy;
mod event;
mod field;
mod form;
mod list;
mod list_metadata;
mod metadata;
mod metadata_ranges;
pub(crate) mod read;
pub(crate) mod status;
mod type_meta;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
pub use cache::Cache;
use cache::Encodings;
pub(crate) use cache::{Moment, Run, RunKey, SharedRun};
pub use event::{Event, EventType};
pub(crate) use event::{Frame, FrameKey, INITIAL_EVENTS_END};
pub(crate) use form::{Enclosure, Form, Key};
use kubecodec_negotiation::Format;
pub use list::{Document, List, ListMeta};
pub(crate) use list::{Head, ItemTypes, Outline};
pub use read::{EventReader, FileReader};
pub use status::{Cause, Reason, Status};
pub use type_meta::Layout;
pub(crate) use type_meta::TypeMeta;

use crate::error::Result;
use crate::format::json::compact::{Kind, Value};
use crate::format::json::{self, Indexed};
use crate::format::protobuf;

/// One Kubernetes object: compact JSON or protobuf, validated and indexed once, and never changed.
///
/// Clones are cheap, and share the encodings that were made of it.
///
/// ```
/// let object = kubecodec::Object::from_json(r#"{"kind":"Widget","metadata":{"name":"gear"}}"#)?;
/// assert_eq!(object.kind(), Some("Widget"));
/// assert_eq!(object.name().as_deref(), Some("gear"));
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone)]
pub struct Object(Arc<Inner>);

struct Inner {
    /// A JSON object, or a protobuf message without its envelope.
    bytes: Bytes,
    content: Content,
    type_meta: TypeMeta,
    encodings: Encodings,
    metadata_ranges: OnceLock<Option<metadata_ranges::MetadataRanges>>,
}

pub(crate) enum Content {
    Json {
        index: json::Index,
        /// Whether the type fields in the bytes say all that is known of the type.
        states_type: bool,
    },
    Protobuf {
        index: protobuf::Index,
        /// Where the message started in its input, for the offsets in later errors.
        origin: usize,
    },
    /// The JSON of a Table or of one row, and the row objects within it.
    Rows(Vec<(Range<usize>, Object)>),
}

impl Object {
    fn new(bytes: Bytes, content: Content, type_meta: TypeMeta) -> Self {
        Self(Arc::new(Inner {
            bytes,
            content,
            type_meta,
            encodings: Encodings::default(),
            metadata_ranges: OnceLock::new(),
        }))
    }

    /// `implied` is the type that a list gives to items that state none.
    pub(crate) fn from_indexed(json: Indexed, implied: &TypeMeta) -> Result<Self> {
        let object = Self::without_rows(json, implied)?;
        if !object.type_meta().is_table() {
            return Ok(object);
        }
        let rows = Value::new(object.bytes()).members().filter(|member| member.key.is("rows"));
        let objects = row_objects(object.bytes(), rows.flat_map(|rows| rows.value.elements()))?;
        Ok(Self::new(object.bytes().clone(), Content::Rows(objects), object.type_meta().clone()))
    }

    fn without_rows(Indexed { bytes, mut index }: Indexed, implied: &TypeMeta) -> Result<Self> {
        let value = |range: &Option<Range<usize>>| range.clone().map(|range| Value::new(&bytes[range]));
        let stated = TypeMeta::from_json(value(&index.api_version), value(&index.kind))?;
        let mut type_meta = stated.or(implied);
        let states_type = type_meta == stated;
        if index.metadata.is_some() {
            type_meta = type_meta.given_metadata();
        }
        if !type_meta.has_object_meta() {
            (index.metadata, index.managed_fields) = Default::default();
        }
        Ok(Self::new(bytes, Content::Json { index, states_type }, type_meta))
    }

    /// One row of a Table.
    pub(crate) fn from_row(json: Bytes) -> Result<Self> {
        let objects = row_objects(&json, [Value::new(&json)].into_iter())?;
        Ok(Self::new(json, Content::Rows(objects), TypeMeta::default()))
    }

    /// JSON that this crate wrote, and so need not be checked.
    pub(crate) fn from_compact(json: impl Into<Bytes>, implied: &TypeMeta) -> Result<Self> {
        Self::from_indexed(Indexed::from_compact(json.into()), implied)
    }

    /// A Status or a bookmark that this crate wrote, whose type fields are sure to be strings.
    pub(crate) fn from_own_json(json: Vec<u8>) -> Self {
        Self::from_compact(json, &TypeMeta::default()).expect("our own type fields are strings")
    }

    /// A protobuf message without an envelope, which starts at `origin` in its input.
    pub(crate) fn from_message(message: Bytes, type_meta: TypeMeta, origin: usize) -> Result<Self> {
        let index = protobuf::Index::read(&message, type_meta.has_object_meta());
        let index = index.map_err(|error| error.shifted(origin))?;
        Ok(Self::new(message, Content::Protobuf { index, origin }, type_meta))
    }

    /// The object's `apiVersion`, or that of the list that it came from.
    pub fn api_version(&self) -> Option<&str> {
        Some(self.type_meta().api_version()).filter(|text| !text.is_empty())
    }

    /// The object's `kind`, or that of the items of the list that it came from.
    pub fn kind(&self) -> Option<&str> {
        Some(self.type_meta().kind()).filter(|text| !text.is_empty())
    }

    /// The format in which the object is held: JSON or protobuf. Replies in it are the cheapest.
    pub fn stored_format(&self) -> Format {
        match self.content() {
            Content::Json { .. } | Content::Rows(_) => Format::Json,
            Content::Protobuf { .. } => Format::Protobuf,
        }
    }

    /// How many bytes the object takes in that format, by which to judge the cost of work on it.
    pub fn stored_len(&self) -> usize {
        self.0.bytes.len()
    }

    pub(crate) fn bytes(&self) -> &Bytes {
        &self.0.bytes
    }

    pub(crate) fn content(&self) -> &Content {
        &self.0.content
    }

    pub(crate) fn type_meta(&self) -> &TypeMeta {
        &self.0.type_meta
    }

    pub(crate) fn encodings(&self) -> &Encodings {
        &self.0.encodings
    }
}

fn row_objects<'a>(
    json: &Bytes,
    rows: impl Iterator<Item = Value<'a>>,
) -> Result<Vec<(Range<usize>, Object)>> {
    rows.flat_map(Value::members)
        .filter(|member| member.key.is("object") && member.value.kind() == Kind::Object)
        .map(|member| {
            let bytes = json.slice_ref(member.value.bytes());
            let start = bytes.as_ptr().addr() - json.as_ptr().addr();
            let range = start..start + bytes.len();
            let object = Object::without_rows(Indexed::from_compact(bytes), &TypeMeta::default());
            Ok((range, object.map_err(|error| error.in_field("object"))?))
        })
        .collect()
}

/// Shows no content, which may be secret.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Object")
            .field("kind", &self.kind())
            .field("namespace", &self.namespace())
            .field("name", &self.name())
            .field("bytes", &self.bytes().len())
            .finish_non_exhaustive()
    }
}
