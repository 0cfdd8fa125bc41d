//! What turns upstream's bytes into ours.

use std::pin::Pin;

use bytes::Bytes;
use futures_timer::Delay;
use kubecodec_negotiation::Format;

use super::Transformer;
use super::buffered_list::{BufferedList, Encoded};
use super::remaining_filter::RemainingFilter;
use crate::encode::{Chunks, first_that_encodes};
use crate::error::Result;
use crate::object::{List, Object, TypeMeta};
use crate::steps::{Pace, STEP};

pub(super) trait Rewriter: Send {
    fn push(&mut self, chunk: Bytes, output: &mut Output) -> Result<()>;

    /// How many bytes of input make one step of work.
    fn step_length(&self) -> usize {
        STEP
    }

    /// Does a little of what `push` has left, and tells how much work that was. `None` if nothing is left.
    fn catch_up(&mut self) -> Result<Option<usize>> {
        Ok(None)
    }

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
    /// The work on a held list that gives `rest` and its format.
    pub ending: Option<Pin<Box<dyn Future<Output = Result<Encoded>> + Send>>>,
    pub format: Format,
    /// The body ends here, whatever else upstream has.
    pub is_complete: bool,
    /// What the end waits for.
    pub not_before: Option<Delay>,
}

impl Output {
    pub(super) fn new(format: Format) -> Self {
        Self { bytes: Vec::new(), rest: None, ending: None, format, is_complete: false, not_before: None }
    }

    pub(super) fn end_with(&mut self, ending: impl Future<Output = Result<Encoded>> + Send + 'static) {
        self.ending = Some(Box::pin(ending));
    }

    pub(super) fn end_list(&mut self, buffered: BufferedList, list: List) {
        self.end_with(buffered.finish(list, Pace::for_stream()));
    }

    pub(super) fn send(&mut self, (format, chunks): Encoded) {
        (self.format, self.rest) = (format, Some(chunks));
    }
}

/// In the first candidate that it has a form for.
pub(super) fn encode_object(transformer: &Transformer, object: &Object) -> Result<Encoded> {
    first_that_encodes(&transformer.candidates(object.type_meta()), |asked| {
        let body =
            RemainingFilter::new(transformer, asked.clone()).encoder_for(object)?.object_once(object)?;
        Ok((asked.format(), Chunks::whole(body)))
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
                Some(status) => {
                    return encode_object(transformer, &status).map(|encoded| output.send(encoded));
                }
                None => other?,
            }
        }
    };
    output.end_list(BufferedList::new(transformer, &list.type_meta), list);
    Ok(())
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
