//! Runs of neighbouring entries, which are compressed once and then shared by lists or by watches.
//!
//! A new run ends where a kept one starts, so a change, an insertion or a deletion costs only its own run.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::Encoder;
use super::slices::Output;
use crate::error::Result;
use crate::format::gzip::Compressor;
use crate::object::{ItemTypes, Object, Run, RunKey, SharedRun, TypeMeta};
use crate::steps::{self, Pace};

/// The plain bytes in a run. Longer runs compress better, since each starts from nothing, and shorter
/// ones make a change cheaper. With any less, pods in protobuf would come out as large as kube-apiserver's.
const USUAL_RUN: usize = 72 << 10;
const SHORTEST_RUN: usize = USUAL_RUN / 2;
const LONGEST_RUN: usize = USUAL_RUN * 2;

/// What runs are made of: one entry for each object, which can be written in any order.
pub(super) trait RunEntries: Send + 'static {
    fn encoder(&self) -> &Encoder;

    fn objects(&self) -> &[Object];

    /// Appends one entry, and gives the work that it took.
    fn write(&mut self, index: usize, out: &mut Output) -> Result<usize>;

    /// What stands between two entries.
    fn separator(&self) -> &'static [u8] {
        b""
    }

    /// Appends the cells that one entry has now, if it is a row, and gives the work that it took.
    fn write_cells(&self, _index: usize, _out: &mut Vec<u8>) -> Result<usize> {
        Ok(0)
    }
}

impl Encoder {
    /// For the items of a list of this type, or else for `ADDED` events. `None` if nothing may be kept.
    pub(super) fn run_key(&self, list: Option<(TypeMeta, ItemTypes)>) -> Option<RunKey> {
        let Self { codec, asked, served, filter, .. } = self;
        (filter.is_none() && codec.cache.budget() > 0).then(|| RunKey {
            asked: asked.clone(),
            schema: codec.schema.id(),
            drop_unknown_fields: codec.drop_unknown_fields,
            limits: codec.limits,
            served: served.as_ref().map(|served| (served.type_meta.clone(), served.layout)),
            list,
        })
    }
}

/// The runs that cover some entries, in order. Each is found or made when it is asked for.
pub(crate) struct Runs(Option<NextRun>);

type NextRun = Pin<Box<dyn Future<Output = Result<(SharedRun, Runs)>> + Send>>;

impl Runs {
    pub(super) fn new(entries: impl RunEntries, key: Arc<RunKey>, pace: Pace) -> Self {
        Box::new(Progress { entries, key, next: 0, compressor: Compressor::default(), pace }).into_runs()
    }

    /// It is pending only for a pause. After an error there are no more.
    pub(crate) fn poll_next(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<SharedRun>>> {
        let Some(next) = &mut self.0 else { return Poll::Ready(None) };
        let outcome = ready!(next.as_mut().poll(context));
        self.0 = None;
        let (run, rest) = outcome?;
        *self = rest;
        Poll::Ready(Some(Ok(run)))
    }
}

struct Progress<E> {
    entries: E,
    key: Arc<RunKey>,
    next: usize,
    compressor: Compressor,
    pace: Pace,
}

impl<E: RunEntries> Progress<E> {
    fn into_runs(mut self: Box<Self>) -> Runs {
        if self.next == self.entries.objects().len() {
            return Runs(None);
        }
        Runs(Some(Box::pin(async move {
            let run = self.next_run().await?;
            Ok((run, self.into_runs()))
        })))
    }

    async fn next_run(&mut self) -> Result<SharedRun> {
        let run = match self.reuse_run().await {
            Some(run) => run,
            None => self.make_run_once().await?,
        };
        self.next += run.content.len();
        let work = steps::HANDLING + run.content.len() + steps::copying(run.content.blocks.len());
        self.pace.before(work).await;
        Ok(run)
    }

    /// Clients that start together meet the same missing run on every thread. The others wait for one step of
    /// the first, and then find it made. The lock is not held over a pause, so a stalled client holds nobody up.
    async fn make_run_once(&mut self) -> Result<SharedRun> {
        let first = self.entries.objects()[self.next].clone();
        let mut making = pin!(async {
            match self.reuse_run().await {
                Some(run) => Ok(run),
                None => self.make_run().await,
            }
        });
        poll_fn(|context| {
            let _alone = first.encodings().lock_for_new_run();
            making.as_mut().poll(context)
        })
        .await
    }

    fn run_at(&self, index: usize) -> Option<SharedRun> {
        self.entries.encoder().codec.cache.find_run(&self.key, &self.entries.objects()[index..])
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
            .inspect(|run| self.entries.encoder().codec.cache.use_run(run))
    }

    async fn make_run(&mut self) -> Result<SharedRun> {
        let (end, Output { buffer: plain, cells, .. }) = self.write_run().await?;
        let cells = cells.unwrap_or_default();
        // Another client may have made it during a pause.
        if let Some(run) = self.run_at(self.next).and_then(|run| self.use_if_current(run, &cells)) {
            return Ok(run);
        }
        let blocks = self.compressor.compress(&plain, &mut self.pace).await?;
        let (encoder, objects) = (self.entries.encoder(), self.entries.objects());
        let run =
            Run::new(self.key.clone(), &objects[self.next..end], cells, plain.len() < SHORTEST_RUN, blocks);
        Ok(encoder.codec.cache.keep_run(run, &objects[self.next..], encoder.list_start))
    }

    /// The plain bytes of a new run, and the index at which it ends.
    async fn write_run(&mut self) -> Result<(usize, Output)> {
        let (start, count) = (self.next, self.entries.objects().len());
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
