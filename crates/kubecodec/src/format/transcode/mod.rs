//! JSON to protobuf and back, driven by the [`Schema`], with the bytes that Go would write.
//!
//! Both directions work on a bare message: envelopes, lists and watch frames are built on top.

mod plans;
mod snippet;
#[cfg(test)]
pub(crate) mod tests;
mod to_json;
mod to_protobuf;
mod unknown;

use kubecodec_schema::{MessageId, Schema};
pub(crate) use unknown::Unknown;

use crate::error::Result;
use crate::limits::Limits;

pub(crate) struct Transcoder<'a> {
    pub schema: &'a Schema,
    pub unknown: Unknown<'a>,
    pub limits: Limits,
}

#[expect(clippy::wrong_self_convention, reason = "it is the argument that is converted, not the transcoder")]
impl Transcoder<'_> {
    /// Appends the protobuf of `json`, which is validated and compact. An error leaves `out` as it was.
    pub(crate) fn to_protobuf(&mut self, message: MessageId, json: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.to_protobuf_noting_repeats(message, json, out).map(drop)
    }

    /// Also tells whether a struct or a map may have repeated a key. If not, none has.
    pub(crate) fn to_protobuf_noting_repeats(
        &mut self,
        message: MessageId,
        json: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        let start = out.len();
        to_protobuf::convert(self, message, json, out).inspect_err(|_| out.truncate(start))
    }

    /// Appends compact JSON without `kind` and `apiVersion`. An error leaves `out` as it was.
    pub(crate) fn to_json(&mut self, message: MessageId, protobuf: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.to_json_omitting(false, message, protobuf, out)
    }

    /// Like [`to_json`](Self::to_json), but can leave the root's `metadata.managedFields` unread.
    pub(crate) fn to_json_omitting(
        &mut self,
        managed_fields: bool,
        message: MessageId,
        protobuf: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let start = out.len();
        to_json::convert(self, message, protobuf, managed_fields, out).inspect_err(|_| out.truncate(start))
    }
}
