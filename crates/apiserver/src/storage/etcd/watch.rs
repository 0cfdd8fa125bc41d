//! A watch that outlasts its connections.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::channel::{Channel, Link};
use super::grpc::{self, Answers};
use super::messages::{Event, WatchCreate, WatchRequest, WatchResponse};
use super::{entry, range_of};
use crate::lock;
use crate::storage::{Batch, Change, Connection, Error, ErrorKind, Watch};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// How many writes may be answered ahead of an earlier one.
const MOST_OUT_OF_ORDER: usize = 64;

/// A watch of an [`Etcd`](super::Etcd). If the connection breaks, it [says so](Connection) and goes on from
/// where it was.
pub struct EtcdWatch {
    channel: Arc<Channel>,
    progress: Arc<Progress>,
    /// Every change up to here has been given.
    position: u64,
    call: Option<Call>,
    /// Those of a revision that etcd has yet to send the rest of.
    unfinished: Vec<Change>,
    is_lost: bool,
    pause: Duration,
}

/// How others ask a watch to report its progress.
pub(super) struct Progress {
    pub prefix: String,
    is_sound: AtomicBool,
    wanted: Notify,
    quiet: Mutex<Quiet>,
}

/// Revisions at which nothing happened that a watch has yet to give. A watch that resumes after them does not
/// need them, so a compaction may have taken them.
struct Quiet {
    /// All up to here.
    until: u64,
    later: BTreeSet<u64>,
}

impl Quiet {
    fn reach(&mut self, revision: u64) {
        self.until = self.until.max(revision);
        while let Some(&next) = self.later.first().filter(|&&next| next - 1 <= self.until) {
            self.until = self.until.max(next);
            self.later.pop_first();
        }
    }
}

struct Call {
    link: Arc<Link>,
    answers: Answers,
    /// Dropping it ends the requests, which otherwise hold the call open.
    _end: tokio::sync::oneshot::Sender<()>,
}

impl Progress {
    pub(super) fn request(&self) -> bool {
        self.wanted.notify_one();
        self.is_sound.load(Relaxed)
    }

    /// This client has changed `key` at `revision`, and no other key.
    pub(super) fn note_write(&self, key: &str, revision: u64) {
        if key.starts_with(&self.prefix) || revision == 0 {
            return;
        }
        let mut quiet = lock(&self.quiet);
        quiet.later.insert(revision);
        quiet.reach(0);
        if quiet.later.len() > MOST_OUT_OF_ORDER {
            quiet.later.pop_first();
        }
    }
}

impl EtcdWatch {
    pub(super) fn new(channel: Arc<Channel>, prefix: &str, after: u64) -> (Self, Arc<Progress>) {
        let progress = Arc::new(Progress {
            prefix: prefix.to_owned(),
            is_sound: false.into(),
            wanted: Notify::new(),
            quiet: Mutex::new(Quiet { until: after, later: BTreeSet::new() }),
        });
        let watch = Self {
            channel,
            progress: progress.clone(),
            position: after,
            call: None,
            unfinished: Vec::new(),
            is_lost: false,
            pause: Duration::ZERO,
        };
        (watch, progress)
    }

    async fn open(channel: &Channel, progress: Arc<Progress>, position: u64) -> Result<Call, Error> {
        let link = channel.link().await?;
        let ((key, range_end), is_sound) = (range_of(&progress.prefix), link.has_sound_progress);
        // One revision early: if etcd has compacted exactly the next, it would skip a deletion there and not say so.
        let start_revision = position.clamp(1, i64::MAX as u64);
        // The progress that etcd reports unasked is sound in every release.
        let create = WatchCreate {
            key,
            range_end,
            start_revision,
            progress_notify: true,
            prev_kv: true,
            fragment: true,
        };
        let asks = stream::unfold(progress, move |progress| async move {
            progress.wanted.notified().await;
            is_sound.then_some((WatchRequest { create: None, progress: Some(()) }, progress))
        });
        let (end, ended) = tokio::sync::oneshot::channel();
        let requests = stream::iter([WatchRequest { create: Some(create), progress: None }]).chain(asks);
        let call = grpc::call(&link, "Watch/Watch", requests.chain(stream::pending()).take_until(ended));
        let answers =
            timeout(channel.timeout(), call).await.map_err(|late| Error::new(ErrorKind::Timeout, late));
        let answers = answers.flatten().inspect_err(|_| channel.give_up(&link))?;
        Ok(Call { link, answers, _end: end })
    }

    /// `None` if the answer tells nothing new.
    async fn read(&mut self) -> Result<Option<Batch>, Error> {
        let call = match &mut self.call {
            Some(call) => call,
            None => {
                if self.is_lost {
                    sleep(self.pause).await;
                    self.position = lock(&self.progress.quiet).until;
                }
                self.call.insert(Self::open(&self.channel, self.progress.clone(), self.position).await?)
            }
        };
        let answer: WatchResponse = call.answers.next().await?;
        let is_sound = call.link.has_sound_progress;
        if answer.compact_revision > 0 {
            return Err(Error::compacted(self.position));
        } else if answer.canceled {
            let why = format_args!("etcd refuses the watch: {}", answer.cancel_reason);
            return Err(Error::new(ErrorKind::Other, why));
        }
        self.pause = Duration::ZERO;
        self.progress.is_sound.store(is_sound, Relaxed);
        // The first answer of a call only says that the watch was created.
        if std::mem::take(&mut self.is_lost) {
            return Ok(Some(Batch::of_connection(Connection::Regained, self.position)));
        }
        let is_progress = !answer.created && answer.events.is_empty();
        let mut changes = std::mem::take(&mut self.unfinished);
        for event in answer.events.into_iter().filter(|event| event.kv.mod_revision > self.position) {
            changes.push(change(event)?);
        }
        if let Some(last) = changes.last().map(Change::revision).filter(|_| answer.fragment) {
            self.unfinished = changes.split_off(changes.partition_point(|change| change.revision() < last));
        }
        let reached = changes.last().map(Change::revision).or(is_progress.then_some(answer.header.revision));
        let Some(reached) = reached.filter(|&reached| reached > self.position) else { return Ok(None) };
        self.position = reached;
        lock(&self.progress.quiet).reach(reached);
        Ok(Some(Batch::new(changes, reached)))
    }
}

fn change(Event { is_deletion, kv, prev_kv }: Event) -> Result<Change, Error> {
    let (revision, is_new) = (kv.mod_revision, kv.create_revision == kv.mod_revision);
    match (prev_kv.map(entry), is_deletion) {
        (Some(previous), true) => Ok(Change::delete(previous, revision)),
        (previous, false) if is_new || previous.is_some() => Ok(Change::put(entry(kv), previous)),
        // A compaction has taken the earlier value.
        _ => Err(Error::compacted(revision.saturating_sub(1))),
    }
}

impl Watch for EtcdWatch {
    async fn next(&mut self) -> Result<Batch, Error> {
        loop {
            match self.read().await {
                Ok(Some(batch)) => return Ok(batch),
                Ok(None) => {}
                Err(error) if matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::Timeout) => {
                    tracing::debug!(%error, prefix = self.progress.prefix, "resuming a watch of etcd");
                    self.progress.is_sound.store(false, Relaxed);
                    self.call.take().inspect(|call| self.channel.give_up(&call.link));
                    self.unfinished.clear();
                    self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
                    if !std::mem::replace(&mut self.is_lost, true) {
                        return Ok(Batch::of_connection(Connection::Lost, self.position));
                    }
                }
                Err(error) => return Err(error),
            }
        }
    }
}

impl fmt::Debug for EtcdWatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EtcdWatch").field("prefix", &self.progress.prefix).finish_non_exhaustive()
    }
}
