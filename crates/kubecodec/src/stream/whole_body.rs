//! An object, which is read to its end first.

use bytes::Bytes;
use kubecodec_negotiation::Format;

use super::Transformer;
use super::rewriter::{Output, Rewriter, encode_object, join};
use crate::encode::Chunks;
use crate::error::{ErrorKind, Result};
use crate::format::json::compact::Value;
use crate::format::json::{self, skip_space};

pub(super) struct WholeBody {
    transformer: Transformer,
    format: Format,
    chunks: Vec<Bytes>,
    length: usize,
    /// The first byte that is not white space.
    first: Option<u8>,
}

impl WholeBody {
    pub(super) fn new(transformer: Transformer, format: Format) -> Self {
        Self { transformer, format, chunks: Vec::new(), length: 0, first: None }
    }

    /// It is passed on as it comes, since the limit on objects is not meant for it.
    fn is_json_array(&self) -> bool {
        self.format == Format::Json && self.first == Some(b'[')
    }

    /// Whether a body that cannot be read as an object is well-formed, and does not claim to be one.
    fn is_other_data(&self, body: &Bytes) -> bool {
        let codec = &self.transformer.codec;
        let is_other = |document: &Bytes| {
            let mut compact = Vec::new();
            json::compact(document, &codec.limits, &mut compact).is_ok()
                && Value::new(&compact).get("apiVersion").is_none()
        };
        self.format != Format::Protobuf
            && codec
                .json_documents(body.clone(), self.format)
                .is_ok_and(|documents| documents.iter().all(is_other))
    }
}

impl Rewriter for WholeBody {
    fn push(&mut self, chunk: Bytes, output: &mut Output) -> Result<()> {
        self.first = self.first.or_else(|| chunk.get(skip_space(&chunk, 0)).copied());
        self.length += self.chunks.push_mut(chunk).len();
        if self.is_json_array() {
            output.format = self.format;
            self.chunks.drain(..).for_each(|chunk| output.bytes.extend_from_slice(&chunk));
        } else {
            self.transformer.codec.limits.check_framed_size(self.length)?;
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output) -> Result<()> {
        if self.is_json_array() {
            return Ok(());
        }
        let body = join(std::mem::take(&mut self.chunks));
        match self.transformer.codec.read_object(body.clone(), self.format) {
            Err(error) if error.kind() != ErrorKind::Limit && self.is_other_data(&body) => {
                output.send((self.format, Chunks::whole(body)));
            }
            object => output.send(encode_object(&self.transformer, &object?)?),
        }
        Ok(())
    }
}
