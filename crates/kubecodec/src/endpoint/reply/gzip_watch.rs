//! A watch with initial events as one gzip member, of which a reader can inflate every chunk at once.
//!
//! The initial events are joined from runs that watchers share. Later events are stored as they are, since to
//! compress one costs more than to send it. So an idle watch has no compressor.
//!
//! kube-apiserver 1.37 sends a member for each flush, but curl reads only the first.

use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_core::Stream;

use super::watch::Watch;
use crate::encode::{EventRuns, MIN_CHUNK, Runs};
use crate::error::{Error, Result};
use crate::format::gzip::{Compressor, Joiner};
use crate::object::{Event, EventType};
use crate::steps::{self, Pace, without_pauses};

/// The bytes of objects that are taken ahead of their turn. Where a batch ends, a run is cut short.
const LARGEST_BATCH: usize = 16 << 20;
/// Less is not worth a place in the cache.
const SMALLEST_BATCH: usize = 16 << 10;
/// The most plain bytes in a chunk that is not joined from runs.
const LONGEST_CHUNK: usize = 128 << 10;

/// Events, some of which have been taken ahead of their turn.
pub(super) struct Lookahead<S> {
    taken: VecDeque<Event>,
    /// Gone once it has ended.
    rest: Option<Pin<Box<S>>>,
    /// Whether all events that had their turn were `ADDED`. A bookmark follows the initial ones.
    is_initial: bool,
}

impl<S: Stream<Item = Event>> Lookahead<S> {
    pub(super) fn new(events: S) -> Self {
        Self { taken: VecDeque::new(), rest: Some(Box::pin(events)), is_initial: true }
    }

    fn poll_rest(&mut self, context: &mut Context<'_>) -> Poll<Option<Event>> {
        let Some(rest) = &mut self.rest else { return Poll::Ready(None) };
        let next = ready!(rest.as_mut().poll_next(context));
        if next.is_none() {
            self.rest = None;
        }
        Poll::Ready(next)
    }
}

impl<S: Stream<Item = Event>> Stream for Lookahead<S> {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Event>> {
        let next = match self.taken.pop_front() {
            Some(event) => Some(event),
            None => ready!(self.poll_rest(context)),
        };
        if self.is_initial && !next.as_ref().is_some_and(is_added) {
            self.is_initial = false;
            self.taken.shrink_to_fit();
        }
        Poll::Ready(next)
    }
}

fn is_added(event: &Event) -> bool {
    event.event_type() == EventType::Added
}

pub(super) struct GzipWatch<S> {
    watch: Watch<Lookahead<S>>,
    /// `None` if this watcher's events cannot be shared.
    shared: Option<Box<EventRuns>>,
    stage: Stage,
    member: Joiner,
    /// What the last chunk left of the watch's last piece.
    piece: Bytes,
    pace: Pace,
}

enum Stage {
    /// Decides how the next chunk is made.
    Choosing,
    /// Takes the initial events that are ready, and counts their bytes.
    Batching(usize),
    /// Sends the batch.
    Joining(Runs),
    /// Compresses a chunk of initial events for this watcher alone.
    Compressing,
    /// Sends what follows the initial events.
    Storing,
    /// The watch is over, and the member is not. After an error it gets no trailer.
    Ending(Option<Error>),
    Ended,
}

impl<S: Stream<Item = Event>> GzipWatch<S> {
    pub(super) fn new(watch: Watch<Lookahead<S>>, shared: Option<EventRuns>) -> Self {
        Self {
            watch,
            shared: shared.map(Box::new),
            stage: Stage::Choosing,
            member: Joiner::new(),
            piece: Bytes::new(),
            pace: Pace::default(),
        }
    }

    fn events(&mut self) -> &mut Lookahead<S> {
        Pin::new(&mut self.watch).events().get_mut()
    }

    fn choose(&mut self, context: &mut Context<'_>) -> Stage {
        if !self.events().is_initial {
            self.shared = None;
            return Stage::Storing;
        }
        let is_caught_up = self.piece.is_empty() && self.events().taken.is_empty();
        if self.shared.is_some() && is_caught_up && Pin::new(&mut self.watch).is_ready_for_event(context) {
            Stage::Batching(0)
        } else {
            Stage::Compressing
        }
    }

    /// Takes one more event, or ends the batch. No event waits for one that is not ready.
    fn grow_batch(&mut self, size: usize, context: &mut Context<'_>) -> Result<Stage> {
        if size < LARGEST_BATCH
            && let Poll::Ready(Some(event)) = self.events().poll_rest(context)
        {
            let (goes_on, length) = (is_added(&event), event.object().bytes().len());
            self.pace.spend(2 * steps::HANDLING);
            self.events().taken.push_back(event);
            if goes_on {
                return Ok(Stage::Batching(size + length + size_of::<Event>()));
            }
        }
        let added = self.events().taken.iter().take_while(|event| is_added(event));
        let objects = added.map(|event| event.object().clone()).collect();
        match &self.shared {
            Some(shared) if size >= SMALLEST_BATCH => {
                shared.added(objects, self.pace.clone()).map(Stage::Joining)
            }
            _ => Ok(Stage::Compressing),
        }
    }

    /// At most `length` of the watch's next bytes. `None` if it is over.
    fn poll_plain(&mut self, length: usize, context: &mut Context<'_>) -> Poll<Option<Bytes>> {
        if self.piece.is_empty() {
            match ready!(Pin::new(&mut self.watch).poll_next(context)) {
                Some(Ok(piece)) => self.piece = piece,
                end => {
                    self.stage = Stage::Ending(end.and_then(Result::err));
                    return Poll::Ready(None);
                }
            }
        }
        Poll::Ready(Some(if self.piece.len() > length {
            self.piece.split_to(length)
        } else {
            std::mem::take(&mut self.piece)
        }))
    }

    /// Adds what is ready to the member, and tells whether there was any.
    fn compress_ready(&mut self, context: &mut Context<'_>) -> Result<bool> {
        let mut plain = Vec::new();
        self.stage = Stage::Choosing;
        while plain.len() < LONGEST_CHUNK
            && let Poll::Ready(Some(piece)) = self.poll_plain(LONGEST_CHUNK - plain.len(), context)
        {
            plain.extend_from_slice(&piece);
        }
        if plain.is_empty() {
            return Ok(false);
        }
        self.member.push(&without_pauses(Compressor::fast().compress(&plain, &mut Pace::default()))?);
        self.pace.spend(plain.len() / 2);
        Ok(true)
    }

    /// Adds the next chunk to the member. `false` if the body has ended.
    fn poll_fill(&mut self, context: &mut Context<'_>) -> Poll<Result<bool>> {
        loop {
            ready!(self.pace.poll(context));
            match &mut self.stage {
                Stage::Choosing => self.stage = self.choose(context),
                &mut Stage::Batching(size) => self.stage = self.grow_batch(size, context)?,
                Stage::Joining(runs) => match ready!(runs.poll_next(context)) {
                    Some(Ok(run)) => {
                        self.member.push(&run.content.blocks);
                        self.events().taken.drain(..run.content.len());
                        Pin::new(&mut self.watch).note_sent_event();
                        if self.member.ready() >= MIN_CHUNK {
                            break;
                        }
                    }
                    end => {
                        // After an error, the watch sends the events before it, and then meets it itself.
                        if end.is_some() {
                            self.shared = None;
                        }
                        self.stage = Stage::Choosing;
                        if self.member.ready() > 0 {
                            break;
                        }
                    }
                },
                Stage::Compressing => {
                    if self.compress_ready(context)? {
                        break;
                    }
                    if matches!(self.stage, Stage::Choosing) {
                        return Poll::Pending;
                    }
                }
                Stage::Storing => {
                    if let Some(piece) = ready!(self.poll_plain(LONGEST_CHUNK, context)) {
                        self.member.push_stored_and_flush(&piece);
                        break;
                    }
                }
                Stage::Ending(error) => {
                    if let Some(error) = error.take() {
                        return Poll::Ready(Err(error));
                    }
                    self.member.finish();
                    self.stage = Stage::Ended;
                    break;
                }
                Stage::Ended => return Poll::Ready(Ok(false)),
            }
        }
        Poll::Ready(Ok(true))
    }
}

impl<S: Stream<Item = Event>> Stream for GzipWatch<S> {
    type Item = Result<Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        Poll::Ready(match ready!(self.poll_fill(context)) {
            Ok(has_chunk) => has_chunk.then(|| Ok(self.member.take())),
            Err(error) => {
                self.stage = Stage::Ended;
                Some(Err(error))
            }
        })
    }
}
