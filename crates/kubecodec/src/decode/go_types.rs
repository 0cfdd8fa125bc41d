//! The way to protobuf and back, which checks the type of every value and does to it what Go's structs do.

use bytes::Bytes;
use kubecodec_schema::MessageId;

use super::Decoder;
use crate::error::{Error, Result};
use crate::format::json::edit::close_with_members;
use crate::format::scratch;
use crate::format::transcode::{Transcoder, Unknown};
use crate::object::Layout;

/// One object as Go would write it.
#[derive(Clone)]
pub(crate) struct Typed {
    /// It states its type.
    pub(super) json: Bytes,
    /// The bare message. A client's own is not kept, since it may have been written by other rules.
    #[cfg_attr(not(feature = "patch"), expect(dead_code, reason = "only a writer stores objects"))]
    pub(super) protobuf: Option<Bytes>,
}

/// Each method adds the paths of the fields that it drops to `unknown`.
impl Decoder {
    /// Also tells whether `json` may repeat a key.
    pub(super) fn through_go_types(
        &self,
        message: MessageId,
        json: &[u8],
        unknown: &mut Vec<String>,
    ) -> Result<(Typed, bool)> {
        let mut protobuf = Vec::with_capacity(json.len());
        let may_repeat = self.transcoder(Unknown::Collect(unknown)).to_protobuf_noting_repeats(
            message,
            json,
            &mut protobuf,
        )?;
        let json = self.json_of_protobuf(message, &protobuf, unknown).map_err(Error::without_offset)?;
        Ok((Typed { json, protobuf: Some(protobuf.into()) }, may_repeat))
    }

    pub(super) fn json_of_protobuf(
        &self,
        message: MessageId,
        protobuf: &[u8],
        unknown: &mut Vec<String>,
    ) -> Result<Bytes> {
        scratch::with(|untyped| {
            self.transcoder(Unknown::Collect(unknown)).to_json(message, protobuf, untyped)?;
            self.codec.limits.check_object_size(untyped.len())?;
            scratch::collect(|json| {
                self.type_meta.open_json(Layout::BuiltIn, json);
                close_with_members(untyped, [&[], &[]], json);
                Ok(())
            })
        })
    }

    /// The JSON of a custom kind's metadata.
    pub(super) fn typed_metadata(&self, json: &[u8], unknown: &mut Vec<String>) -> Result<Vec<u8>> {
        let Some(object_meta) = self.object_meta() else { return Ok(json.to_vec()) };
        let (mut dropped, mut protobuf, mut typed) = (Vec::new(), Vec::new(), Vec::new());
        let mut transcoder = self.transcoder(Unknown::Collect(&mut dropped));
        transcoder
            .to_protobuf(object_meta, json, &mut protobuf)
            .and_then(|()| transcoder.to_json(object_meta, &protobuf, &mut typed))
            .map_err(|error| error.without_offset().in_field("metadata"))?;
        unknown.extend(dropped.iter().map(|path| format!("metadata.{path}")));
        Ok(typed)
    }

    pub(super) fn object_meta(&self) -> Option<MessageId> {
        self.codec.schema.message("meta.v1.ObjectMeta").filter(|_| !self.type_meta.names_a_list())
    }

    pub(super) fn transcoder<'a>(&'a self, unknown: Unknown<'a>) -> Transcoder<'a> {
        // Zero values can make an object hundreds of times as large, and one past its limit is of no use.
        let limits = self.codec.limits;
        let limits =
            limits.with_output_size(limits.output_size().min(limits.object_size().saturating_mul(2)));
        Transcoder { unknown, limits, ..self.codec.transcoder() }
    }
}
