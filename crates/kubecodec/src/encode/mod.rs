//! Objects, lists and events to bytes: filter, view, transcode and frame.

mod chunks;
mod deserialize;
mod event;
mod event_runs;
mod fallback;
pub(crate) mod filter;
mod json;
mod list;
mod metadata;
mod object;
mod protobuf;
mod runs;
mod slices;
pub(crate) mod table;
mod typed;

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
pub use chunks::Chunks;
pub use event::EventEncoder;
pub(crate) use event_runs::EventRuns;
pub use fallback::first_that_encodes;
pub(crate) use fallback::first_that_encodes_async;
use kubecodec_negotiation::{Format, Representation, View};
pub(crate) use list::ListFrame;
use object::Choices;
pub(crate) use runs::Runs;
pub(crate) use slices::MIN_CHUNK;
pub use slices::Slices;
pub use table::{Cell, Column, ColumnType, Columns};
pub use typed::WithoutManagedFields;

use crate::codec::Codec;
use crate::encode::filter::CompiledFilter;
use crate::error::Result;
use crate::fieldset::rules::Rules;
use crate::format::scratch;
use crate::object::{Content, Document, Enclosure, Form, Layout, Moment, Object, TypeMeta};

/// Writes one [`Representation`], with no HTTP around it. Made by [`Codec::encoder`] or
/// [`Resource::encoder`](crate::Resource::encoder). Clones are cheap.
///
/// ```
/// use kubecodec::{Codec, Format, Object, Representation};
///
/// let object = Object::from_json(r#"{"kind":"Widget","spec":{"shiny":"yes"}}"#)?;
/// let yaml = Codec::new().encoder(Representation::new(Format::Yaml)).object(&object)?;
/// assert_eq!(yaml, "kind: Widget\nspec:\n  shiny: \"yes\"\n");
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoder {
    codec: Codec,
    asked: Representation,
    served: Option<Served>,
    /// Any filter beyond omitting managedFields, which the writers do themselves.
    filter: Option<Arc<CompiledFilter>>,
    /// When its list began, if it writes one. A list evicts nothing that it has used itself, or two that run
    /// side by side would chase each other's items out of the cache.
    list_start: Moment,
}

/// What a resource knows of the objects that it serves.
#[derive(Clone, Debug)]
pub(crate) struct Served {
    pub type_meta: TypeMeta,
    pub layout: Layout,
    pub columns: Columns,
    /// How a custom kind divides into fields, if its definition says.
    pub rules: Option<Arc<Rules>>,
}

impl Codec {
    /// An encoder for objects of any kind.
    pub fn encoder(&self, representation: Representation) -> Encoder {
        Encoder::new(self.clone(), representation, None)
    }
}

impl Encoder {
    pub(crate) fn new(codec: Codec, asked: Representation, served: Option<Served>) -> Self {
        let filter = CompiledFilter::compile(asked.filter()).map(Arc::new);
        Self { codec, asked, served, filter, list_start: Moment::NEVER }
    }

    /// What is written.
    pub fn representation(&self) -> &Representation {
        &self.asked
    }

    /// The body for one object. It is kept with the object, unless it is a Table, freely filtered, or
    /// only slices of the stored bytes.
    ///
    /// # Errors
    /// If the object has no form in this format or view, a field of it does not convert, or the result is
    /// over the [output limit](crate::Limits::output_size).
    pub fn object(&self, object: &Object) -> Result<Bytes> {
        self.body(object, Choices::USUAL)
    }

    /// The body for whichever a file held.
    ///
    /// # Errors
    /// As for [`object`](Self::object) and [`list`](Self::list).
    pub fn document(&self, document: &Document) -> Result<Chunks> {
        match document {
            Document::Object(object) => self.object(object).map(Chunks::whole),
            Document::List(list) => self.list(list),
        }
    }

    /// The body for an object that will not be asked for again.
    pub(crate) fn object_once(&self, object: &Object) -> Result<Bytes> {
        self.body(object, Choices::UNCACHED)
    }

    fn body(&self, object: &Object, choices: Choices) -> Result<Bytes> {
        let form = self.form(object, Enclosure::Document);
        match self.asked.view() {
            View::Table(version) if is_resource(object) => scratch::collect(|out| {
                self.write_text(form, None, out, |json| self.write_table(object, version, true, json))
            }),
            _ => self.to_bytes(object, form, choices),
        }
    }

    /// Whether the field is omitted, and neither a filter nor a column could need it first.
    pub(crate) fn never_reads_managed_fields(&self) -> bool {
        let filter = self.asked.filter();
        filter.omits_managed_fields()
            && filter.manager().is_none()
            && !matches!(self.asked.view(), View::Table(_))
    }

    fn form(&self, object: &Object, enclosure: Enclosure) -> Form {
        let format = self.asked.format();
        let metadata_only = match self.asked.view() {
            View::Metadata(version) | View::MetadataList(version) => Some(version),
            _ => None,
        };
        Form {
            format,
            enclosure,
            metadata_only: metadata_only.filter(|_| object.type_meta().has_object_meta()),
            pretty: self.asked.is_pretty() && format == Format::Json && enclosure != Enclosure::Embedded,
            omit_managed_fields: self.asked.filter().omits_managed_fields(),
        }
    }

    /// The object's type, completed by the resource's.
    #[inline]
    fn type_of<'a>(&self, object: &'a Object) -> Cow<'a, TypeMeta> {
        match &self.served {
            Some(served) if !object.type_meta().is_complete() => {
                Cow::Owned(object.type_meta().or(&served.type_meta))
            }
            _ => Cow::Borrowed(object.type_meta()),
        }
    }

    /// The type that the object has in this view.
    fn type_in<'a>(&self, object: &'a Object, form: Form) -> Cow<'a, TypeMeta> {
        match form.metadata_only {
            Some(version) => Cow::Borrowed(TypeMeta::partial_metadata(version)),
            None => self.type_of(object),
        }
    }

    fn layout(&self) -> Layout {
        self.served.as_ref().map_or(Layout::BuiltIn, |served| served.layout)
    }
}

fn is_filterable(object: &Object) -> bool {
    is_resource(object)
        || (matches!(object.content(), Content::Json { .. }) && !object.type_meta().is_protocol())
}

/// Whether views apply to it, unlike to a Status or a Table.
fn is_resource(object: &Object) -> bool {
    object.type_meta().has_object_meta() && !matches!(object.content(), Content::Rows(_))
}
