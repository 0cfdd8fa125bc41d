//! Objects go with their owners.
//!
//! Each write that can make garbage is preceded by a record in the storage, and only a record makes the collector act.
//! While there is none, it watches nothing but the journal. The first has it read all objects for their references, and
//! from then on it catches up by one watch of all keys, which also shows when a record's write has been made.

mod agenda;
mod graph;
mod kinds;
mod metadata;
mod record;
mod rules;
mod task;

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use agenda::Agenda;
use futures_util::future::{Either, select};
use futures_util::{FutureExt, StreamExt};
use kinds::Kinds;
use kubecodec::Codec;
use kubecodec_apiserver::storage::{Batch, Connection, Error, ErrorKind, ListOptions, WatchOptions};
use kubecodec_apiserver::{ApiServer, Journal};
use tokio::sync::watch;
use tokio::task::coop::consume_budget;
use tokio::task::yield_now;
use tokio::time::{Instant, sleep, timeout};

const RETRY: Duration = Duration::from_secs(1);
/// How many values are read at once.
const PAGE: usize = 128;
/// How many batches of changes are taken in before the tasks have a turn.
const BATCHES_PER_TURN: usize = 1024;

/// Records the server's writes from now on, and gives the work of the collector.
pub(crate) fn start(server: &ApiServer, codec: Codec) -> impl Future<Output = ()> + use<> {
    let journal = server.keep_journal(record::of_write).expect("a cluster has one collector");
    Collector { kind_changes: server.kind_changes(), server: server.clone(), journal, codec }.run()
}

struct Collector {
    server: ApiServer,
    kind_changes: watch::Receiver<()>,
    journal: Journal,
    codec: Codec,
}

/// What the collector knows, and up to which revision.
struct View {
    agenda: Agenda,
    /// `None` once they have changed.
    kinds: Option<Kinds>,
    revision: u64,
}

impl Collector {
    async fn run(mut self) {
        loop {
            let Err(error) = self.follow().await;
            tracing::debug!(%error, "the garbage collector starts over");
            if error.kind() == ErrorKind::Compacted { yield_now().await } else { sleep(RETRY).await }
        }
    }

    async fn follow(&mut self) -> Result<Infallible, Error> {
        let first =
            self.journal.storage().list(&self.journal.prefix(), ListOptions::new().with_limit(1)).await?;
        if first.entries().is_empty() {
            self.next_record(first.revision()).await?;
        }
        let mut view = self.load().await?;
        let mut recorded = view.revision;
        loop {
            self.work_off(&mut view, recorded).await?;
            recorded = self.rest(&mut view).await?;
        }
    }

    /// As [`next_record`](Self::next_record). Meanwhile the view must not keep the cache of a kind that has gone.
    async fn rest(&self, view: &mut View) -> Result<u64, Error> {
        let mut kind_changes = self.kind_changes.clone();
        match select(pin!(self.next_record(view.revision)), pin!(kind_changes.changed())).await {
            Either::Left((recorded, _)) => recorded,
            Either::Right((_, recorded)) => {
                view.kinds = None;
                recorded.await
            }
        }
    }

    /// Waits for a record after this revision, and gives its own.
    async fn next_record(&self, after: u64) -> Result<u64, Error> {
        let mut batches = self.journal.storage().watch(&self.journal.prefix(), WatchOptions::after(after));
        loop {
            let batch = unbroken(batches.next().await)?;
            if let Some(entry) = batch.changes().iter().find_map(|change| change.current()) {
                return Ok(entry.revision());
            }
        }
    }

    async fn load(&self) -> Result<View, Error> {
        let mut agenda = Agenda::new(self.journal.clone(), self.codec.clone());
        let prefix = self.journal.server_prefix();
        let mut options = ListOptions::new().with_limit(PAGE);
        loop {
            let page = self.journal.storage().list(&prefix, options.clone()).await?;
            for entry in page.entries() {
                consume_budget().await;
                agenda.load(entry);
            }
            let Some(last) = page.entries().last().filter(|_| page.remaining() > 0) else {
                return Ok(View { agenda, kinds: None, revision: page.revision() });
            };
            options = options.with_start(format!("{}\0", last.key())).with_revision(page.revision());
        }
    }

    /// Follows all keys until it has passed the revision `recorded`, and no record is left.
    async fn work_off(&mut self, view: &mut View, recorded: u64) -> Result<(), Error> {
        let mut batches =
            self.journal.storage().watch(&self.journal.server_prefix(), WatchOptions::after(view.revision));
        loop {
            if self.kind_changes.borrow_and_update().has_changed() {
                view.kinds = None;
            }
            let kinds = view.kinds.get_or_insert_with(|| {
                view.agenda.resume_all();
                Kinds::of(&self.server)
            });
            view.agenda.work(kinds, view.revision).await;
            if view.agenda.is_empty() && view.revision >= recorded {
                return Ok(());
            }
            yield_now().await;

            let next_turn = view.agenda.next_turn();
            let patience =
                next_turn.map_or(Duration::MAX, |time| time.saturating_duration_since(Instant::now()));
            if !patience.is_zero() {
                match timeout(patience, select(pin!(self.kind_changes.changed()), batches.next())).await {
                    Ok(Either::Left(_)) => view.kinds = None,
                    Ok(Either::Right((batch, _))) => view.apply(&unbroken(batch)?).await,
                    Err(_) => {}
                }
            }
            for _ in 0..BATCHES_PER_TURN {
                let Some(batch) = batches.next().now_or_never() else { break };
                view.apply(&unbroken(batch)?).await;
            }
        }
    }
}

impl View {
    async fn apply(&mut self, batch: &Batch) {
        for change in batch.changes() {
            consume_budget().await;
            self.agenda.apply(change.key(), change.current());
        }
        self.revision = self.revision.max(batch.revision());
    }
}

/// While a watch has no connection, the storage may be restored from a backup, so all that is known is then dropped.
fn unbroken(batch: Option<Result<Batch, Error>>) -> Result<Batch, Error> {
    match batch.transpose()? {
        Some(batch) if batch.connection() == Connection::Kept => Ok(batch),
        _ => Err(Error::new(ErrorKind::Unavailable, "the watch of the storage has lost its connection")),
    }
}
