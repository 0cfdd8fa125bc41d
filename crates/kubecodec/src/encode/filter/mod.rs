//! `omit=`, `keep=` and `manager=`: every filter beyond omitting managedFields.

pub(crate) mod guard;
mod json;
mod manager;
mod paths;
mod protobuf;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytes::Bytes;
use kubecodec_negotiation::{Filter, Format, MetaVersion};
use kubecodec_schema::MessageId;

use self::paths::Paths;
use self::protobuf::Goal;
use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::fieldset::rules::Rules;
use crate::format::json::compact::Value;
use crate::format::json::edit;
use crate::format::protobuf::metadata::{METADATA, numbered};
use crate::format::scratch;
use crate::object::{Content, Form, Object, TypeMeta};

const TYPE_FIELDS: [&str; 2] = ["apiVersion", "kind"];
/// The fields of metadata that say which object this is.
const NAME_FIELDS: [&str; 2] = ["name", "namespace"];
/// The rest of the identity. In an apply configuration they would be preconditions.
const VERSION_FIELDS: [&str; 2] = ["uid", "resourceVersion"];

/// A free-form filter, compiled.
#[derive(Debug)]
pub(crate) struct CompiledFilter {
    paths: Paths,
    manager: Option<String>,
}

impl CompiledFilter {
    /// `None` if the filter does no more than omit managedFields, which the writers do themselves.
    pub(crate) fn compile(filter: &Filter) -> Option<Self> {
        let compile = || Self { paths: Paths::new(filter), manager: filter.manager().map(str::to_owned) };
        filter.is_free_form().then(compile)
    }

    /// What is left of `object`, held in whichever way suits writing it in `form`.
    pub(crate) fn apply(
        &self,
        codec: &Codec,
        object: &Object,
        type_meta: &TypeMeta,
        rules: Option<&Rules>,
        form: Form,
    ) -> Result<Object> {
        let job = Job { filter: self, codec, type_meta, rules };
        let bytes = object.bytes();
        match object.content() {
            Content::Json { index, .. } => {
                let json = job.json(bytes, object.json_metadata(), index.managed_fields.ranges())?;
                Object::from_compact(json, object.type_meta())
            }
            Content::Protobuf { .. } if form.metadata_only.is_some() => scratch::with(|metadata| {
                for field in numbered(bytes, METADATA) {
                    metadata.extend_from_slice(&bytes[field.start..field.end]);
                }
                job.message(job.metadata_message()?, metadata, form.format).map_err(Error::without_offset)
            }),
            Content::Protobuf { origin, .. } => job
                .message(job.root_message(form.format)?, bytes, form.format)
                .map_err(|error| error.shifted(*origin)),
            Content::Rows(_) => Ok(object.clone()),
        }
    }
}

/// The filtering of one object.
struct Job<'a> {
    filter: &'a CompiledFilter,
    codec: &'a Codec,
    type_meta: &'a TypeMeta,
    /// Those of a custom kind, which the codec's schema does not have.
    rules: Option<&'a Rules>,
}

impl Job<'_> {
    /// `managed_fields` are the ranges that the object's index gives, if it has one.
    fn json(
        &self,
        json: &[u8],
        metadata: Option<Value<'_>>,
        managed_fields: &[Range<usize>],
    ) -> Result<Bytes> {
        let paths = &self.filter.paths;
        scratch::collect(|out| {
            match &self.filter.manager {
                Some(name) => scratch::with(|owned| {
                    let request = manager::Request {
                        name,
                        api_version: self.api_version(),
                        with_version_fields: !self.codec.apply_configuration,
                        rules: self.rules(),
                        limits: self.codec.limits,
                    };
                    request.write_owned(json, metadata, owned)?;
                    json::write(paths.root(), owned, &[], out);
                    Ok::<_, Error>(())
                })?,
                None if paths.drops_managed_fields() => json::write(paths.root(), json, managed_fields, out),
                None => json::write(paths.root(), json, &[], out),
            }
            if self.codec.write_guard { guard::add_to_json(out) } else { Ok(()) }
        })
    }

    fn rules(&self) -> Option<&Rules> {
        let in_schema =
            || Some(&**Rules::of_message(&self.codec.schema, self.codec.find_message(self.type_meta)?));
        self.rules.or_else(in_schema)
    }

    /// A PartialObjectMetadata does not tell its object's version, and metadata is alike in all of them.
    fn api_version(&self) -> Option<&str> {
        let is_hidden = self.type_meta.is_meta("PartialObjectMetadata");
        Some(self.type_meta.api_version()).filter(|version| !version.is_empty() && !is_hidden)
    }

    fn message(&self, id: MessageId, message: &[u8], format: Format) -> Result<Object> {
        let cut = |goal, out: &mut Vec<u8>| {
            protobuf::write(self.codec, self.filter.paths.root(), goal, id, message, out)
        };
        if self.filter.manager.is_some() {
            // FieldsV1 names list elements by their JSON values.
            return self.by_way_of_json(id, message);
        }
        if format != Format::Protobuf {
            return scratch::with(|wanted| {
                cut(Goal::Json, wanted)?;
                self.by_way_of_json(id, wanted).map_err(Error::without_offset)
            });
        }
        let filtered = scratch::collect(|out| {
            cut(Goal::Protobuf, out)?;
            if self.codec.write_guard {
                guard::add_to_message(out);
            }
            Ok(())
        })?;
        Object::from_message(filtered, self.type_meta.clone(), 0).map_err(Error::without_offset)
    }

    /// Transcoding gives absent fields their zero values, so the paths have to be applied after it.
    fn by_way_of_json(&self, id: MessageId, message: &[u8]) -> Result<Object> {
        scratch::with(|json| {
            self.codec.transcoder().to_json(id, message, json)?;
            let metadata = self.filter.manager.as_ref().and_then(|_| Value::new(json).get("metadata"));
            Object::from_compact(self.json(json, metadata, &[])?, self.type_meta)
        })
    }

    /// Paths into metadata alone can be cut from any kind, as long as it stays protobuf.
    fn root_message(&self, format: Format) -> Result<MessageId> {
        self.codec.message(self.type_meta).or_else(|error| {
            let is_cut = format == Format::Protobuf && self.filter.manager.is_none();
            if is_cut && self.filter.paths.stay_in_metadata() { self.metadata_message() } else { Err(error) }
        })
    }

    fn metadata_message(&self) -> Result<MessageId> {
        self.codec.message(TypeMeta::partial_metadata(MetaVersion::V1))
    }
}

/// Ends a container whose every member was followed by a comma, and follows it with one.
#[inline]
fn close(out: &mut Vec<u8>, bracket: u8) {
    edit::close(out, bracket);
    out.push(b',');
}

/// Appends a member or an element, and a comma.
#[inline]
fn push(out: &mut Vec<u8>, text: &[u8]) {
    out.extend_from_slice(text);
    out.push(b',');
}
