//! Moves bytes from upstream through a rewriter, when it is polled and no further.

use std::future::poll_fn;
use std::mem::take;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use kubecodec_negotiation::{Format, Shape};

use super::converted_list::ConvertedList;
use super::json_list::JsonList;
use super::protobuf_list::ProtobufList;
use super::rewriter::{Output, Rewriter, join};
use super::watch::Watch;
use super::whole_body::WholeBody;
use super::{BoxError, TransformedBody, Transformer};
use crate::error::Result;
use crate::format::gzip::Inflater;
use crate::format::{Known, cbor, yaml};
use crate::limits::Limits;
use crate::steps::{HANDLING, Pace, STEP};

pub(super) struct RewrittenBody {
    /// Dropped as soon as nothing more is wanted from it.
    source: Option<Source>,
    output: Output,
    /// Output that was made before the headers were sent.
    first: Bytes,
    /// Reported once the output that preceded it has gone out.
    failure: Option<BoxError>,
    has_paused_to_flush: bool,
    pace: Pace,
}

struct Source {
    upstream: TransformedBody,
    input: Bytes,
    inflater: Option<Inflater>,
    /// Input that is ready for the rewriter.
    plain: Bytes,
    rewriter: Box<dyn Rewriter>,
    limits: Limits,
}

impl Source {
    fn needs_input(&self) -> bool {
        self.input.is_empty() && !self.inflater.as_ref().is_some_and(Inflater::has_output)
    }

    /// Takes one step, and tells how much work that was, or `None` if it was the last.
    fn poll_step(
        &mut self,
        context: &mut Context<'_>,
        output: &mut Output,
    ) -> Poll<Result<Option<usize>, BoxError>> {
        if let Some(work) = self.rewriter.catch_up()? {
            self.check_inflation()?;
            return Poll::Ready(Ok(Some(work)));
        }
        if self.plain.is_empty() && self.needs_input() {
            let Some(frame) = ready!(Pin::new(&mut self.upstream).poll_frame(context)) else {
                self.inflater.as_ref().map_or(Ok(()), Inflater::finish)?;
                self.rewriter.finish(output)?;
                return Poll::Ready(Ok(None));
            };
            self.input = frame?.into_data().unwrap_or_default();
        }
        let mut work = HANDLING;
        if self.plain.is_empty() && !self.needs_input() {
            let compressed = self.input.len();
            self.plain = match &mut self.inflater {
                Some(inflater) => inflater.step(&mut self.input)?,
                None => take(&mut self.input),
            };
            // gzip can go on for long without giving anything.
            work += if self.plain.is_empty() { compressed - self.input.len() + STEP / 16 } else { 0 };
        }
        if !self.plain.is_empty() {
            let most = self.rewriter.step_length();
            let chunk = self.plain.split_to(self.plain.len().min(most));
            work += chunk.len() / (most / STEP);
            self.rewriter.push(chunk, output)?;
            self.check_inflation()?;
        }
        Poll::Ready(Ok((!output.is_complete).then_some(work)))
    }

    /// What streams costs no memory however well it was compressed, so only what is buffered counts.
    fn check_inflation(&self) -> Result<()> {
        let Some(inflater) = &self.inflater else { return Ok(()) };
        let allowed = inflater.consumed().saturating_mul(self.limits.gzip_ratio());
        if self.rewriter.buffered() > allowed.max(self.limits.object_size()) {
            return Err(self.limits.inflates_too_much());
        }
        Ok(())
    }
}

impl RewrittenBody {
    pub(super) fn new(
        upstream: TransformedBody,
        gzip: bool,
        format: Format,
        transformer: Transformer,
    ) -> Result<Self> {
        let (limits, output) = (transformer.codec.limits, Output::new(transformer.choices[0].format()));
        let rewriter = rewriter_for(transformer, format)?;
        let source = Source {
            upstream,
            input: Bytes::new(),
            inflater: gzip.then(Inflater::default),
            plain: Bytes::new(),
            rewriter,
            limits,
        };
        Ok(Self {
            source: Some(source),
            output,
            first: Bytes::new(),
            failure: None,
            has_paused_to_flush: false,
            pace: Pace::for_stream(),
        })
    }

    /// Makes the first output, which settles the format. Tells whether that is longer than `wanted`.
    pub(super) async fn start(&mut self, wanted: usize) -> Result<bool, BoxError> {
        let mut pieces = Vec::new();
        let mut length = 0;
        while length <= wanted
            && let Some(piece) = poll_fn(|context| self.poll_chunk(context)).await
        {
            length += pieces.push_mut(piece?).len();
        }
        self.first = join(pieces);
        Ok(length > wanted)
    }

    pub(super) fn format(&self) -> Format {
        self.output.format
    }

    /// The length of what is left, once that is known.
    pub(super) fn remaining(&self) -> Option<usize> {
        if self.source.is_some()
            || self.output.ending.is_some()
            || self.failure.is_some()
            || self.output.not_before.is_some()
        {
            return None;
        }
        let rest = self.output.rest.as_ref().map_or(Some(0), |rest| rest.remaining())?;
        Some(self.first.len() + self.output.bytes.len() + rest)
    }

    fn poll_chunk(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, BoxError>>> {
        if !self.first.is_empty() {
            return Poll::Ready(Some(Ok(take(&mut self.first))));
        }
        while self.output.bytes.is_empty() {
            let Some(source) = &mut self.source else { return self.poll_end(context) };
            ready!(self.pace.poll(context));
            match source.poll_step(context, &mut self.output) {
                Poll::Ready(Ok(Some(work))) => self.pace.spend(work),
                Poll::Ready(last) => (self.source, self.failure) = (None, last.err()),
                Poll::Pending => {
                    self.pace.rest();
                    return Poll::Pending;
                }
            }
        }
        Poll::Ready(Some(Ok(take(&mut self.output.bytes).into())))
    }

    fn poll_end(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, BoxError>>> {
        if let Some(ending) = &mut self.output.ending {
            match ready!(ending.as_mut().poll(context)) {
                Ok(encoded) => self.output.send(encoded),
                Err(error) => self.failure = Some(error.into()),
            }
            self.output.ending = None;
        }
        if let Some(delay) = &mut self.output.not_before {
            ready!(Pin::new(delay).poll(context));
            self.output.not_before = None;
        }
        // Servers flush when a body is pending, and discard what they have buffered when it fails.
        if self.failure.is_some() && !std::mem::replace(&mut self.has_paused_to_flush, true) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        Poll::Ready(match self.failure.take() {
            Some(failure) => Some(Err(failure)),
            None => match &mut self.output.rest {
                Some(rest) => ready!(rest.poll_next(context)).map(|chunk| Ok(chunk?)),
                None => None,
            },
        })
    }
}

impl Body for RewrittenBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        self.poll_chunk(context).map_ok(Frame::data)
    }

    fn size_hint(&self) -> SizeHint {
        self.remaining().map_or_else(SizeHint::new, |length| SizeHint::with_exact(length as u64))
    }
}

fn rewriter_for(transformer: Transformer, format: Format) -> Result<Box<dyn Rewriter>> {
    let limits = transformer.codec.limits;
    Ok(match (transformer.shape, Known::from(format)) {
        (Shape::Watch, _) => Box::new(Watch::new(transformer, format)?),
        (Shape::List, Known::Json) => Box::new(JsonList::new(transformer)),
        (Shape::List, Known::Protobuf) => Box::new(ProtobufList::new(transformer)),
        (Shape::List, Known::Yaml) => {
            Box::new(ConvertedList::new(transformer, yaml::PieceReader::new(limits)))
        }
        (Shape::List, Known::Cbor) => {
            Box::new(ConvertedList::new(transformer, cbor::PieceReader::new(limits)))
        }
        _ => Box::new(WholeBody::new(transformer, format)),
    })
}
