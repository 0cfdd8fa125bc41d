//! An object as compact JSON, from which the other text formats are made.

use std::ops::Range;

use super::Encoder;
use crate::encode::metadata::write_object_meta;
use crate::error::{Error, Result};
use crate::format::json::compact::Value;
use crate::format::json::edit::{close, close_with_members};
use crate::format::json::{Index, write_except};
use crate::format::scratch;
use crate::object::{Content, Form, Layout, Object, TypeMeta};

impl Encoder {
    #[inline]
    pub(super) fn write_json(&self, object: &Object, form: Form, out: &mut Vec<u8>) -> Result<()> {
        match (object.content(), form.metadata_only) {
            (Content::Json { index, .. }, None) => {
                self.cut_json(object, index, form, out);
                Ok(())
            }
            (Content::Json { index, .. }, Some(version)) => {
                TypeMeta::partial_metadata(version).open_json(Layout::BuiltIn, out);
                out.extend_from_slice(br#""metadata":"#);
                with_metadata(object, index, form, |metadata| write_object_meta(metadata, out))?;
                out.push(b'}');
                Ok(())
            }
            (Content::Protobuf { origin, .. }, _) => self.transcode_to_json(object, *origin, form, out),
            (Content::Rows(objects), None) => {
                let form = Form { omit_managed_fields: form.omit_managed_fields, ..Form::JSON };
                let mut from = 0;
                for (range, inner) in objects {
                    out.extend_from_slice(&object.bytes()[from..range.start]);
                    self.write_row_object(inner, form, out)?;
                    from = range.end;
                }
                out.extend_from_slice(&object.bytes()[from..]);
                Ok(())
            }
            (Content::Rows(_), Some(_)) => Err(Error::unsupported("a Table has no metadata view")),
        }
    }

    /// The cuts that alone make `form` of a JSON object, unless type fields have to be added.
    #[inline]
    pub(super) fn json_cuts<'a>(&self, object: &'a Object, form: Form) -> Option<[&'a [Range<usize>]; 2]> {
        let Content::Json { index, states_type } = object.content() else { return None };
        if !form.is_typed() {
            return Some([index.type_fields.ranges(), omitted(index, form)]);
        }
        (*states_type && *self.type_of(object) == *object.type_meta()).then(|| [&[], omitted(index, form)])
    }

    #[inline]
    fn cut_json(&self, object: &Object, index: &Index, form: Form, out: &mut Vec<u8>) {
        if let Some(cuts) = self.json_cuts(object, form) {
            return write_except(object.bytes(), 0, cuts, out);
        }
        self.type_of(object).open_json(self.layout(), out);
        close_with_members(object.bytes(), [index.type_fields.ranges(), omitted(index, form)], out);
    }

    fn transcode_to_json(&self, object: &Object, origin: usize, form: Form, out: &mut Vec<u8>) -> Result<()> {
        let type_meta = self.type_in(object, form);
        let message = self.codec.message(&type_meta)?;
        if form.is_typed() {
            type_meta
                .open_json(if form.metadata_only.is_some() { Layout::BuiltIn } else { self.layout() }, out);
        } else {
            out.push(b'{');
        }
        // The transcoder's own `{` lands on the last byte that was written, which is then put back.
        let last = out.pop().unwrap_or_default();
        let start = out.len();
        let mut transcoder = self.codec.transcoder();
        match form.metadata_only {
            None => transcoder
                .to_json_omitting(form.omit_managed_fields, message, object.bytes(), out)
                .map_err(|error| error.shifted(origin))?,
            Some(_) => scratch::with(|metadata| {
                self.write_message(object, form, metadata)?;
                transcoder.to_json(message, metadata, out).map_err(Error::without_offset)
            })?,
        }
        out[start] = last;
        out.pop();
        close(out, b'}');
        Ok(())
    }
}

fn omitted(index: &Index, form: Form) -> &[Range<usize>] {
    if form.omit_managed_fields { index.managed_fields.ranges() } else { &[] }
}

/// Lends `read` the object's metadata, without managedFields if `form` omits it.
pub(super) fn with_metadata<T>(
    object: &Object,
    index: &Index,
    form: Form,
    read: impl FnOnce(Option<Value<'_>>) -> T,
) -> T {
    let Some(range) = index.metadata.clone().filter(|_| form.omit_managed_fields) else {
        return read(object.json_metadata());
    };
    let cuts = index.managed_fields.ranges();
    let in_last_metadata = &cuts[cuts.partition_point(|cut| cut.start < range.start)..];
    scratch::with(|trimmed| {
        write_except(&object.bytes()[..range.end], range.start, [in_last_metadata, &[]], trimmed);
        read(Some(Value::new(trimmed)))
    })
}
