//! One object in one form. Three choices are made on the way, and each has one place here:
//!
//! | Choice | Made by |
//! |---|---|
//! | Filter the object or not | [`Choices::filter`] |
//! | Use the cache or not | [`Choices::cache`] |
//! | Borrow or copy bytes that exist already | The [`Sink`] |

use bytes::Bytes;
use kubecodec_negotiation::Format;

use super::slices::Sink;
use super::{Encoder, is_filterable};
use crate::error::{Error, Result};
use crate::format::output::OutputLimit;
use crate::format::{Known, cbor, json, scratch, yaml};
use crate::object::{Content, Enclosure, Form, Key, Layout, Object};

#[derive(Clone, Copy)]
pub(super) struct Choices {
    /// What a filter leaves is never cached, since clients can ask for any number of filters.
    pub filter: bool,
    pub cache: bool,
}

impl Choices {
    pub(super) const USUAL: Self = Self { filter: true, cache: true };
    /// For an object that nobody will ask for again.
    pub(super) const UNCACHED: Self = Self { filter: true, cache: false };
    pub(super) const UNFILTERED: Self = Self { filter: false, cache: true };
}

impl Encoder {
    /// Appends `object` in `form`.
    #[inline]
    pub(super) fn write(
        &self,
        object: &Object,
        form: Form,
        choices: Choices,
        out: &mut impl Sink,
    ) -> Result<()> {
        if let Some(filter) = self.filter.as_ref().filter(|_| choices.filter) {
            let rules = self.served.as_ref().and_then(|served| served.rules.as_deref());
            let filtered = is_filterable(object)
                .then(|| filter.apply(&self.codec, object, &self.type_of(object), rules, form));
            out.converted(object.bytes().len());
            return self.encode(filtered.transpose()?.as_ref().unwrap_or(object), form, out.buffer());
        }
        if is_only_cut(object, form) {
            let bytes = object.bytes();
            let may_borrow =
                form.enclosure != Enclosure::Document && bytes.len() <= self.codec.limits.output_size();
            if let Some(cuts) = self.json_cuts(object, form).filter(|_| may_borrow) {
                json::kept_ranges(0..bytes.len(), cuts).for_each(|range| out.share(bytes, range));
                return Ok(());
            }
        } else if let Some((cached, work)) = self.cached(object, form, choices).transpose()? {
            out.converted(work);
            out.share(&cached, 0..cached.len());
            return Ok(());
        } else {
            out.converted(object.bytes().len());
        }
        self.encode(object, form, out.buffer())
    }

    /// What [`write`](Self::write) writes, by itself.
    pub(super) fn to_bytes(&self, object: &Object, form: Form, choices: Choices) -> Result<Bytes> {
        self.to_bytes_with_work(object, form, choices).map(|(bytes, _)| bytes)
    }

    /// Also tells how many bytes had to be converted for it.
    pub(super) fn to_bytes_with_work(
        &self,
        object: &Object,
        form: Form,
        choices: Choices,
    ) -> Result<(Bytes, usize)> {
        self.cached(object, form, choices).unwrap_or_else(|| {
            let bytes =
                scratch::collect(|out| self.write(object, form, Choices { cache: false, ..choices }, out))?;
            Ok((bytes, object.bytes().len()))
        })
    }

    /// Appends what a list has asked for before, to measure it.
    pub(super) fn write_again(&self, object: &Object, form: Form, out: &mut impl Sink) -> Result<()> {
        let key = self.key(object, form, Choices::USUAL);
        match key.and_then(|key| self.codec.cache.find_again(object.encodings(), key)) {
            Some(cached) => cached.map(|cached| out.share(&cached, 0..cached.len())),
            None => self.write(object, form, Choices::UNCACHED, out),
        }
    }

    /// The encoding, and the work that it took now. `None` if the cache is not to be used, or has no budget.
    fn cached(&self, object: &Object, form: Form, choices: Choices) -> Option<Result<(Bytes, usize)>> {
        let key = self.key(object, form, choices)?;
        let mut work = 0;
        let make = || {
            work = object.bytes().len();
            scratch::collect(|out| self.encode(object, form, out))
        };
        let cached = self.share(object, key, make)?;
        // It may have been made under another codec's limits.
        Some(
            cached.and_then(|bytes| self.codec.limits.check_output_size(bytes.len()).map(|()| (bytes, work))),
        )
    }

    pub(super) fn share(
        &self,
        object: &Object,
        key: Key,
        make: impl FnOnce() -> Result<Bytes>,
    ) -> Option<Result<Bytes>> {
        self.codec.cache.share(object.encodings(), key, self.list_start, make)
    }

    fn key(&self, object: &Object, form: Form, choices: Choices) -> Option<Key> {
        let is_filtered = choices.filter && self.filter.is_some();
        (choices.cache && !is_filtered && !is_only_cut(object, form)).then(|| self.key_of(object, form))
    }

    pub(super) fn key_of(&self, object: &Object, form: Form) -> Key {
        let states_type = matches!(object.content(), Content::Json { states_type: true, .. });
        let settled = object.type_meta().is_complete() && (states_type || self.layout() == Layout::BuiltIn);
        Key {
            form,
            schema: self.codec.schema.id(),
            drop_unknown_fields: self.codec.drop_unknown_fields,
            borrowed_type: (!settled).then(|| (self.type_of(object).into_owned(), self.layout())),
        }
    }

    #[inline]
    fn encode(&self, object: &Object, form: Form, out: &mut Vec<u8>) -> Result<()> {
        match Known::from(form.format) {
            Known::Protobuf => {
                let limit = OutputLimit::after(out, &self.codec.limits);
                self.write_protobuf(object, form, out)?;
                limit.check(out)
            }
            Known::Json | Known::Yaml | Known::Cbor => {
                self.write_text(form, Some(object), out, |json| self.write_json(object, form, json))
            }
        }
    }

    /// Appends, in a format other than protobuf, the compact JSON that `write_json` makes of `object`.
    #[inline]
    pub(super) fn write_text(
        &self,
        form: Form,
        object: Option<&Object>,
        out: &mut Vec<u8>,
        write_json: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let limit = OutputLimit::after(out, &self.codec.limits);
        if form.format == Format::Json && !form.pretty {
            write_json(out)?;
            if form.enclosure == Enclosure::Document {
                out.push(b'\n');
            }
        } else {
            scratch::with(|json| {
                write_json(json)?;
                self.convert(json, form, object, out)
            })?;
        }
        // The writers stop soon after the limit, and this makes it exact.
        limit.check(out)
    }

    fn convert(&self, json: &[u8], form: Form, object: Option<&Object>, out: &mut Vec<u8>) -> Result<()> {
        let (is_item, limits) = (matches!(form.enclosure, Enclosure::Item { .. }), &self.codec.limits);
        match Known::from(form.format) {
            Known::Json => json::indent(json, if is_item { 2 } else { 0 }, limits, out)?,
            Known::Yaml if is_item => yaml::write_item(json, limits, out)?,
            Known::Yaml => yaml::write_document(json, limits, out)?,
            Known::Cbor => {
                if !is_item {
                    out.extend_from_slice(&cbor::SELF_DESCRIBE);
                }
                let message = object.and_then(|object| self.codec.find_message(&self.type_in(object, form)));
                cbor::write(json, message.map(|message| (&self.codec.schema, message)), limits, out)?;
            }
            Known::Protobuf => {
                return Err(Error::unsupported("this view has no protobuf form"));
            }
        }
        Ok(())
    }
}

/// Slices of the stored bytes are cheaper to copy than a cached encoding is to find.
#[inline]
pub(super) fn is_only_cut(object: &Object, form: Form) -> bool {
    form.format == object.stored_format() && form.metadata_only.is_none() && !form.pretty
}
