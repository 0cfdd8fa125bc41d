//! Objects, lists and events to bytes: filter, view, transcode and frame.

mod chunks;
mod event;
pub(crate) mod filter;
mod json;
mod list;
pub(crate) mod metadata;
mod piecewise;
mod protobuf;
mod slices;
pub(crate) mod table;
mod typed;

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
pub use chunks::Chunks;
pub(crate) use chunks::MIN_CHUNK;
pub use event::EventEncoder;
use kubecodec_negotiation::{Format, Representation, View};
pub(crate) use piecewise::ListFrame;
use serde::de::DeserializeOwned;
use slices::Output;
pub use slices::Slices;
pub use table::{Cell, Column, ColumnType, Columns};
pub use typed::WithoutManagedFields;

use crate::codec::Codec;
use crate::encode::filter::Plan;
use crate::error::{Error, Result};
use crate::format::json::kept_ranges;
use crate::format::{cbor, scratch, yaml};
use crate::object::{Content, Document, Form, Key, Layout, Object, Place, TypeMeta};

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
    plan: Option<Arc<Plan>>,
}

/// What a resource knows of the objects that it serves.
#[derive(Clone, Debug)]
pub(crate) struct Served {
    pub type_meta: TypeMeta,
    pub layout: Layout,
    pub columns: Columns,
}

impl Codec {
    /// An encoder for objects of any kind.
    pub fn encoder(&self, representation: Representation) -> Encoder {
        Encoder::new(self.clone(), representation, None)
    }
}

impl Encoder {
    pub(crate) fn new(codec: Codec, asked: Representation, served: Option<Served>) -> Self {
        let plan = Plan::compile(asked.filter()).map(Arc::new);
        Self { codec, asked, served, plan }
    }

    /// What is written.
    pub fn representation(&self) -> &Representation {
        &self.asked
    }

    /// The body for one object. It is kept with the object, unless it is a Table or freely filtered.
    ///
    /// # Errors
    /// If the object has no form in this format or view, or a field of it does not convert.
    pub fn object(&self, object: &Object) -> Result<Bytes> {
        let form = self.form(object, Place::Document);
        if self.makes_table(object) || self.asked.filter().is_free_form() {
            return self.object_once(object);
        }
        self.shared(object, form)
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
        let form = self.form(object, Place::Document);
        scratch::collect(|out| match self.asked.view() {
            View::Table(version) if self.makes_table(object) => {
                self.write_text(form, None, out, |json| self.write_table(object, version, json))
            }
            _ => self.write_anew(&*self.filtered(object, form)?, form, out),
        })
    }

    /// Whether the field is omitted, and neither a filter nor a column could need it first.
    pub(crate) fn never_reads_managed_fields(&self) -> bool {
        let filter = self.asked.filter();
        filter.omits_managed_fields()
            && filter.manager().is_none()
            && !matches!(self.asked.view(), View::Table(_))
    }

    fn makes_table(&self, object: &Object) -> bool {
        matches!(self.asked.view(), View::Table(_)) && is_resource(object)
    }

    fn form(&self, object: &Object, place: Place) -> Form {
        let format = self.asked.format();
        let metadata_only = match self.asked.view() {
            View::Metadata(version) | View::MetadataList(version) => Some(version),
            _ => None,
        };
        Form {
            format,
            place,
            metadata_only: metadata_only.filter(|_| object.type_meta().has_object_meta()),
            pretty: self.asked.is_pretty() && format == Format::Json && place != Place::Embedded,
            omit_managed_fields: self.asked.filter().omits_managed_fields(),
        }
    }

    /// The object after any filter beyond omitting managedFields, which is left to the writers.
    fn filtered<'a>(&self, object: &'a Object, form: Form) -> Result<Cow<'a, Object>> {
        match &self.plan {
            Some(plan) if is_resource(object) => {
                plan.apply(&self.codec, object, &self.type_of(object), form).map(Cow::Owned)
            }
            _ => Ok(Cow::Borrowed(object)),
        }
    }

    /// Appends the filtered object in `form`.
    #[inline]
    fn write(&self, object: &Object, form: Form, out: &mut Vec<u8>) -> Result<()> {
        if self.asked.filter().is_free_form() {
            return self.write_anew(&*self.filtered(object, form)?, form, out);
        }
        self.write_unfiltered(object, form, out)
    }

    /// Like `write`, but lends the stored or cached bytes where they are what is wanted.
    #[inline]
    fn lend(&self, object: &Object, form: Form, out: &mut Output) -> Result<()> {
        let bytes = object.bytes();
        if self.plan.is_some() {
            return self.write(object, form, &mut out.buffer);
        } else if !is_only_cut(object, form) {
            if let Some(kept) = self.kept(object, form).transpose()? {
                out.share(&kept, 0..kept.len());
                return Ok(());
            }
        } else if let Some(cuts) = self.json_cuts(object, form) {
            kept_ranges(0..bytes.len(), cuts).for_each(|range| out.share(bytes, range));
            return Ok(());
        }
        self.write_anew(object, form, &mut out.buffer)
    }

    #[inline]
    fn write_unfiltered(&self, object: &Object, form: Form, out: &mut Vec<u8>) -> Result<()> {
        if !is_only_cut(object, form)
            && let Some(kept) = self.kept(object, form)
        {
            out.extend_from_slice(&kept?);
            return Ok(());
        }
        self.write_anew(object, form, out)
    }

    fn shared(&self, object: &Object, form: Form) -> Result<Bytes> {
        self.kept(object, form).unwrap_or_else(|| scratch::collect(|out| self.write_anew(object, form, out)))
    }

    fn kept(&self, object: &Object, form: Form) -> Option<Result<Bytes>> {
        let states_type = matches!(object.content(), Content::Json { states_type: true, .. });
        let settled = object.type_meta().is_complete() && (states_type || self.layout() == Layout::BuiltIn);
        let key = Key {
            form,
            schema: self.codec.schema.id(),
            drop_unknown_fields: self.codec.drop_unknown_fields,
            borrowed_type: (!settled).then(|| (self.type_of(object).into_owned(), self.layout())),
        };
        let make = || scratch::collect(|out| self.write_anew(object, form, out));
        self.codec.cache.share(object.encodings(), key, make)
    }

    #[inline]
    fn write_anew(&self, object: &Object, form: Form, out: &mut Vec<u8>) -> Result<()> {
        match form.format {
            Format::Protobuf => self.write_protobuf(object, form, out),
            _ => self.write_text(form, Some(object), out, |json| self.write_json(object, form, json)),
        }
    }

    /// Appends, in a format other than protobuf, the compact JSON that `write_json` makes of `object`.
    #[inline]
    fn write_text(
        &self,
        form: Form,
        object: Option<&Object>,
        out: &mut Vec<u8>,
        write_json: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        if form.format == Format::Json && !form.pretty {
            write_json(out)?;
            if form.place == Place::Document {
                out.push(b'\n');
            }
            return Ok(());
        }
        scratch::with(|json| {
            write_json(json)?;
            self.convert(json, form, object, out)
        })
    }

    fn convert(&self, json: &[u8], form: Form, object: Option<&Object>, out: &mut Vec<u8>) -> Result<()> {
        let is_item = matches!(form.place, Place::Item { .. });
        match form.format {
            Format::Json => crate::format::json::indent(json, if is_item { 2 } else { 0 }, out),
            Format::Yaml if is_item => yaml::write_item(json, out)?,
            Format::Yaml => yaml::write_document(json, out)?,
            Format::Cbor => {
                if !is_item {
                    out.extend_from_slice(&cbor::SELF_DESCRIBE);
                }
                let message = object.and_then(|object| self.codec.find_message(&self.type_in(object, form)));
                cbor::write(json, message.map(|message| (&self.codec.schema, message)), out)?;
            }
            other => {
                return Err(Error::unsupported(format!("this view has no form in {}", other.media_type())));
            }
        }
        Ok(())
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

/// Whether views and filters apply to it, unlike to a Status or a Table.
fn is_resource(object: &Object) -> bool {
    object.type_meta().has_object_meta() && !matches!(object.content(), Content::Rows(_))
}

/// Slices of the stored bytes are cheaper to copy than a cached encoding is to find.
#[inline]
fn is_only_cut(object: &Object, form: Form) -> bool {
    form.format == object.stored_format() && form.metadata_only.is_none() && !form.pretty
}

impl Object {
    /// Deserializes the object into a k8s-openapi struct, a `serde_json::Value` or the like.
    ///
    /// # Errors
    /// If it does not fit `T`, or is held as protobuf and is no built-in kind: use
    /// [`Codec::deserialize`] with its schema then.
    pub fn to_serde<T: DeserializeOwned>(&self) -> Result<T> {
        Codec::new().deserialize(self)
    }
}

impl Codec {
    /// Deserializes an object, which may be held as protobuf of a kind in this codec's schema.
    ///
    /// # Errors
    /// If the object does not convert to JSON, or does not fit `T`.
    pub fn deserialize<T: DeserializeOwned>(&self, object: &Object) -> Result<T> {
        scratch::with(|json| {
            self.encoder(Representation::new(Format::Json)).write_json(object, Form::JSON, json)?;
            serde_json::from_slice(json).map_err(|error| Error::invalid(error.to_string()))
        })
    }
}
