//! A watch that outlasts its connections.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::channel::{Channel, Link};
use super::grpc::{self, Answers};
use super::messages::{Event, WatchCreate, WatchRequest, WatchResponse};
use super::{entry, range_of};
use crate::storage::{Batch, Change, Error, ErrorKind, Watch};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// A watch of an [`Etcd`](super::Etcd). If the connection breaks, it goes on from where it was.
pub struct EtcdWatch {
    channel: Arc<Channel>,
    progress: Arc<Progress>,
    /// Every change up to here has been given.
    position: u64,
    call: Option<Call>,
    pause: Duration,
}

/// How others ask a watch to report its progress.
pub(super) struct Progress {
    pub prefix: String,
    is_sound: AtomicBool,
    wanted: Notify,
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
}

impl EtcdWatch {
    pub(super) fn new(channel: Arc<Channel>, prefix: &str, after: u64) -> (Self, Arc<Progress>) {
        let progress = Progress { prefix: prefix.to_owned(), is_sound: false.into(), wanted: Notify::new() };
        let progress = Arc::new(progress);
        (
            Self { channel, progress: progress.clone(), position: after, call: None, pause: Duration::ZERO },
            progress,
        )
    }

    async fn open(channel: &Channel, progress: Arc<Progress>, position: u64) -> Result<Call, Error> {
        let link = channel.link().await?;
        let ((key, range_end), is_sound) = (range_of(&progress.prefix), link.has_sound_progress);
        // One revision early: if etcd has compacted exactly the next, it would skip a deletion there and not say so.
        let start_revision = position.clamp(1, i64::MAX as u64);
        let create = WatchCreate { key, range_end, start_revision, progress_notify: is_sound, prev_kv: true };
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
            None => self.call.insert(Self::open(&self.channel, self.progress.clone(), self.position).await?),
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
        let is_progress = is_sound && !answer.created && answer.events.is_empty();
        let events = answer.events.into_iter().filter(|event| event.kv.mod_revision > self.position);
        let changes = events.map(change).collect::<Result<Vec<_>, _>>()?;
        let reached = changes.last().map(Change::revision).or(is_progress.then_some(answer.header.revision));
        Ok(reached.filter(|&reached| reached > self.position).map(|reached| {
            self.position = reached;
            Batch::new(changes, reached)
        }))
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
                    self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
                    sleep(self.pause).await;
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
