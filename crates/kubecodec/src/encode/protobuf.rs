//! An object as protobuf.

use super::Encoder;
use super::json::with_metadata;
use crate::error::{Error, Result};
use crate::format::json::write_except;
use crate::format::protobuf::envelope;
use crate::format::protobuf::metadata::{MANAGED_FIELDS, METADATA};
use crate::format::protobuf::wire::{Fields, write_bytes_field};
use crate::format::scratch;
use crate::object::{Content, Enclosure, Form, Object};

impl Encoder {
    pub(super) fn write_protobuf(&self, object: &Object, form: Form, out: &mut Vec<u8>) -> Result<()> {
        if let Enclosure::Item { .. } = form.enclosure {
            return self.write_message(object, form, out);
        }
        scratch::with(|message| {
            self.write_message(object, form, message)?;
            let type_meta = self.type_in(object, form);
            envelope::write_head(out, type_meta.api_version(), type_meta.kind(), message.len());
            out.extend_from_slice(message);
            out.extend_from_slice(envelope::TAIL);
            Ok(())
        })
    }

    /// The message without an envelope.
    #[inline]
    pub(super) fn write_message(&self, object: &Object, form: Form, out: &mut Vec<u8>) -> Result<()> {
        let bytes = object.bytes();
        match (object.content(), form.metadata_only) {
            (Content::Protobuf { index, .. }, None) if form.omit_managed_fields => {
                index.write_trimmed(bytes, out)
            }
            (Content::Protobuf { .. }, None) => out.extend_from_slice(bytes),
            (Content::Protobuf { .. }, Some(_)) => write_metadata_field(bytes, form.omit_managed_fields, out),
            (Content::Json { index, .. }, _) => {
                let message = self.codec.message(&self.type_in(object, form))?;
                let mut transcode = |json: &[u8]| {
                    self.codec.transcoder().to_protobuf(message, json, out).map_err(Error::without_offset)
                };
                scratch::with(|json| match (form.metadata_only, index.managed_fields.ranges()) {
                    (Some(_), _) => with_metadata(object, index, form, |metadata| {
                        json.extend_from_slice(br#"{"metadata":"#);
                        json.extend_from_slice(metadata.map_or(b"{}", |metadata| metadata.bytes()));
                        json.push(b'}');
                        transcode(json)
                    }),
                    // Copying the rest is cheaper than having the transcoder find the end of managedFields.
                    (None, cuts @ [_, ..]) if form.omit_managed_fields => {
                        write_except(bytes, 0, [cuts, &[]], json);
                        transcode(json)
                    }
                    (None, _) => transcode(bytes),
                })?;
            }
            (Content::Rows(_), _) => return Err(Error::unsupported("a Table has no protobuf form")),
        }
        Ok(())
    }
}

/// The message of a PartialObjectMetadata: all pieces of the metadata in one field.
fn write_metadata_field(message: &[u8], omit_managed_fields: bool, out: &mut Vec<u8>) {
    scratch::with(|merged| {
        let pieces = Fields::new(message).flatten().filter(|field| field.number == METADATA);
        for piece in pieces.flat_map(|field| field.bytes()) {
            let fields = Fields::new(piece).flatten();
            for field in fields.filter(|field| !omit_managed_fields || field.number != MANAGED_FIELDS) {
                merged.extend_from_slice(&piece[field.start..field.end]);
            }
        }
        write_bytes_field(out, METADATA, merged);
    });
}
