//! What turns upstream's bytes into ours.

use bytes::Bytes;
use futures_timer::Delay;
use kubecodec_negotiation::{Format, Representation, Shape};

use super::Transformer;
use super::buffered_list::BufferedList;
use super::json_list::JsonList;
use super::protobuf_list::ProtobufList;
use super::remaining_filter::RemainingFilter;
use super::watch::Watch;
use super::whole_body::WholeBody;
use crate::encode::{Chunks, first_that_encodes};
use crate::error::Result;
use crate::object::{Object, TypeMeta};

pub(super) trait Rewriter: Send {
    fn push(&mut self, chunk: Bytes, output: &mut Output) -> Result<()>;

    /// Upstream has ended.
    fn finish(&mut self, output: &mut Output) -> Result<()>;

    /// The bytes that wait for the end of a list.
    fn buffered(&self) -> usize {
        0
    }
}

pub(super) struct Output {
    pub bytes: Vec<u8>,
    /// What follows `bytes` once upstream has ended.
    pub rest: Option<Chunks>,
    pub format: Format,
    /// The body ends here, whatever else upstream has.
    pub is_complete: bool,
    /// What the end waits for.
    pub not_before: Option<Delay>,
}

impl Output {
    pub(super) fn new(format: Format) -> Self {
        Self { bytes: Vec::new(), rest: None, format, is_complete: false, not_before: None }
    }

    /// Sends the first candidate that `encode` accepts, or gives the error of the best.
    pub(super) fn send(
        &mut self,
        candidates: &[Representation],
        encode: impl Fn(&Representation) -> Result<Chunks>,
    ) -> Result<()> {
        let attempt = |asked: &Representation| Ok((asked.format(), Some(encode(asked)?)));
        (self.format, self.rest) = first_that_encodes(candidates, attempt)?;
        Ok(())
    }
}

pub(super) fn for_body(transformer: Transformer, format: Format) -> Result<Box<dyn Rewriter>> {
    Ok(match (transformer.shape, format) {
        (Shape::Watch, _) => Box::new(Watch::new(transformer, format)?),
        (Shape::List, Format::Json) => Box::new(JsonList::new(transformer)),
        (Shape::List, Format::Protobuf) => Box::new(ProtobufList::new(transformer)),
        _ => Box::new(WholeBody::new(transformer, format)),
    })
}

pub(super) fn write_object(transformer: &Transformer, object: &Object, output: &mut Output) -> Result<()> {
    output.send(&transformer.candidates(object.type_meta()), |asked| {
        RemainingFilter::new(transformer, asked.clone())
            .encoder_for(object)?
            .object_once(object)
            .map(Chunks::whole)
    })
}

/// Writes a whole list, or the Status with which a DELETE may answer instead.
pub(super) fn write_list(
    transformer: &Transformer,
    body: Bytes,
    format: Format,
    output: &mut Output,
) -> Result<()> {
    let list = match transformer.codec.read_list(body.clone(), format) {
        Ok(list) if !is_status(&list.type_meta) => list,
        other => {
            let status = transformer.codec.read_object(body, format).ok();
            match status.filter(|object| is_status(object.type_meta())) {
                Some(status) => return write_object(transformer, &status, output),
                None => other?,
            }
        }
    };
    BufferedList::new(transformer, &list.type_meta).finish(list, output)
}

pub(super) fn is_status(type_meta: &TypeMeta) -> bool {
    type_meta.kind() == "Status" && !type_meta.has_object_meta()
}

/// A single piece is not copied.
pub(super) fn join(pieces: Vec<Bytes>) -> Bytes {
    match <[Bytes; 1]>::try_from(pieces) {
        Ok([only]) => only,
        Err(pieces) => pieces.concat().into(),
    }
}
