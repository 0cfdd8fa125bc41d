//! A list as one gzip member, joined from runs of entries that are compressed once and then shared.
//!
//! A new run ends where a kept one starts, so a change, an insertion or a deletion costs only its own run.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_core::Stream;

use super::Entries;
use crate::encode::MIN_CHUNK;
use crate::encode::slices::Output;
use crate::error::Result;
use crate::format::gzip::{Compressor, Joiner};
use crate::object::{Run, RunKey, SharedRun};
use crate::steps::{self, Pace};

/// The plain bytes in a run. Longer runs compress better, since each starts from nothing, and shorter
/// ones make a change cheaper. With any less, pods in protobuf would come out as large as kube-apiserver's.
const USUAL_RUN: usize = 72 << 10;
const SHORTEST_RUN: usize = USUAL_RUN / 2;
const LONGEST_RUN: usize = USUAL_RUN * 2;

/// The chunks of the body. After an error there are no more, so a failed body has no gzip trailer.
pub(crate) struct SharedGzip(Option<NextChunk>);

type NextChunk = Pin<Box<dyn Future<Output = (Box<Progress>, Result<Bytes>)> + Send>>;

struct Progress {
    entries: Entries,
    key: Arc<RunKey>,
    next: usize,
    member: Joiner,
    compressor: Compressor,
    pace: Pace,
}

impl SharedGzip {
    pub(in crate::encode) fn new(entries: Entries, key: RunKey, pace: Pace) -> Self {
        let mut member = Joiner::new();
        let compressor = Compressor::default();
        member.push_stored(&entries.head);
        let progress = Progress { entries, key: key.into(), next: 0, member, compressor, pace };
        Self(Some(Box::new(progress).next_chunk()))
    }
}

impl Stream for SharedGzip {
    type Item = Result<Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Some(next) = &mut self.0 else { return Poll::Ready(None) };
        let (progress, chunk) = ready!(next.as_mut().poll(context));
        self.0 = (chunk.is_ok() && !progress.is_done()).then(|| progress.next_chunk());
        Poll::Ready(Some(chunk))
    }
}

impl Progress {
    fn is_done(&self) -> bool {
        self.next == self.entries.objects.len()
    }

    fn next_chunk(mut self: Box<Self>) -> NextChunk {
        Box::pin(async move {
            let chunk = self.fill().await;
            (self, chunk)
        })
    }

    async fn fill(&mut self) -> Result<Bytes> {
        while !self.is_done() {
            if self.member.ready() >= MIN_CHUNK {
                return Ok(self.member.take());
            }
            let run = match self.reuse_run().await {
                Some(run) => run,
                None => self.make_run().await?,
            };
            if self.next > 0 {
                self.member.push_stored(self.entries.separator());
            }
            self.member.push(&run.content.blocks);
            self.next += run.content.len();
            let work = steps::HANDLING + run.content.len() + steps::copying(run.content.blocks.len());
            self.pace.before(work).await;
        }
        self.member.push_stored(&self.entries.tail);
        self.member.finish();
        Ok(self.member.take())
    }

    fn run_at(&self, index: usize) -> Option<SharedRun> {
        self.entries.encoder.codec.cache.find_run(&self.key, &self.entries.objects[index..])
    }

    /// The kept run of the next entries, unless their cells have changed since.
    async fn reuse_run(&mut self) -> Option<SharedRun> {
        let run = self.run_at(self.next)?;
        let mut cells = Vec::with_capacity(run.content.cells.len());
        if !run.content.cells.is_empty() {
            for index in self.next..self.next + run.content.len() {
                // Writing the row will meet the same error, and name its place.
                let work = self.entries.write_cells(index, &mut cells).ok()?;
                self.pace.before(work).await;
            }
        }
        self.use_if_current(run, &cells)
    }

    fn use_if_current(&self, run: SharedRun, cells: &[u8]) -> Option<SharedRun> {
        (*run.content.cells == *cells)
            .then_some(run)
            .inspect(|run| self.entries.encoder.codec.cache.use_run(run))
    }

    async fn make_run(&mut self) -> Result<SharedRun> {
        let (end, Output { buffer: plain, cells, .. }) = self.write_run().await?;
        let cells = cells.unwrap_or_default();
        // Another list may have made it during a pause.
        if let Some(run) = self.run_at(self.next).and_then(|run| self.use_if_current(run, &cells)) {
            return Ok(run);
        }
        let blocks = self.compressor.compress(&plain, &mut self.pace).await?;
        let (encoder, objects) = (&self.entries.encoder, &self.entries.objects);
        let run =
            Run::new(self.key.clone(), &objects[self.next..end], cells, plain.len() < SHORTEST_RUN, blocks);
        Ok(encoder.codec.cache.keep_run(run, &objects[self.next..], encoder.list_start))
    }

    /// The plain bytes of a new run, and the index at which it ends.
    async fn write_run(&mut self) -> Result<(usize, Output)> {
        let (start, count) = (self.next, self.entries.objects.len());
        let mut end = start;
        let mut out = Output::contiguous(LONGEST_RUN);
        let mut goes_on_to_boundary = false;
        out.cells = Some(Vec::new());
        loop {
            let work = self.entries.write(end, &mut out)?;
            self.pace.before(work).await;
            end += 1;
            let is_boundary = |index| index == count || self.run_at(index).is_some();
            if end == count || out.len() >= LONGEST_RUN || (out.len() >= SHORTEST_RUN && is_boundary(end)) {
                return Ok((end, out));
            }
            // Stopping just before a boundary would leave too little for a run. That would join the next,
            // and so move every boundary after it.
            if out.len() >= USUAL_RUN && !goes_on_to_boundary {
                goes_on_to_boundary = (end + 1..=count).take((end - start) / 2).any(is_boundary);
                if !goes_on_to_boundary {
                    return Ok((end, out));
                }
            }
            out.buffer.extend_from_slice(self.entries.separator());
        }
    }
}
