//! Watches of a replica.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use http::Response;
use http::request::Parts;
use kubecodec::endpoint::{ResourceRequest, Subscription};
use kubecodec::{Body, Event};
use tokio::time::sleep;

use super::{Inner, Replica, revision_of};
use crate::store::cache::{Next, no_events};
use crate::verbs::Watch;

const LONGEST: Duration = Duration::from_secs(3600);
/// As in kube-apiserver, a bookmark comes this long before a watch's timeout, for its client to resume from.
const LAST_BOOKMARK: Duration = Duration::from_secs(2);

impl Replica {
    /// Answers a watch with the `initial` events and then the changes after `revision`, over WebSocket if the client
    /// asks. It waits for a revision that the replica has yet to reach.
    ///
    /// The watch ends at its timeout, at shutdown, and within an hour. It also ends, with no error, if the client reads
    /// so slowly that the history no longer has its changes.
    pub fn watch(
        &self,
        head: &Parts,
        request: &ResourceRequest,
        initial: impl Stream<Item = Event> + Send + 'static,
        revision: u64,
    ) -> Response<Body> {
        let options = request.options();
        let timeout = options.timeout().filter(|_| options.allows_watch_bookmarks());
        let changes = match timeout.and_then(|timeout| timeout.checked_sub(LAST_BOOKMARK)) {
            Some(delay) => self.changes_with_bookmark(request, revision, delay),
            None => self.changes_after(request, revision),
        };
        let watch =
            Watch { head, resource: &self.0.contents.resource, request, default_timeout: LONGEST / 2 };
        watch.answer(initial.chain(changes).take_until(sleep(LONGEST)))
    }

    fn changes_after(&self, request: &ResourceRequest, revision: u64) -> BoxStream<'static, Event> {
        let (replica, request) = (self.clone(), request.clone());
        let runs = stream::unfold(Some(revision), move |revision| {
            let (replica, request) = (replica.clone(), request.clone());
            async move { replica.next_run(&request, revision?).await }
        });
        runs.flatten().boxed()
    }

    /// Some events, and unless they are the last, the revision that they reach.
    async fn next_run(
        &self,
        request: &ResourceRequest,
        revision: u64,
    ) -> Option<(Subscription, Option<u64>)> {
        let Inner { contents, ending, .. } = &*self.0;
        self.wait_for(|snapshot| snapshot.revision() >= revision).await;
        let next = contents.next(&*contents.watchers.lock().await, request, revision);
        match next {
            Next::Live(rest) => Some((rest, None)),
            Next::History(part, reached) => Some((no_events(request).with_history(part), Some(reached))),
            Next::Source if contents.state().is_some() => None,
            Next::Source => {
                let error = ending.subscribe().wait_for(Option::is_some).await.ok()?.clone()?.error?;
                Some((no_events(request).with_event(Event::error(&error)), None))
            }
        }
    }

    /// A bookmark must not overtake the events that wait in the watcher's queue. So after `delay` the watcher gives
    /// up its queue, and joins again behind the last event that it had.
    fn changes_with_bookmark(
        &self,
        request: &ResourceRequest,
        revision: u64,
        delay: Duration,
    ) -> BoxStream<'static, Event> {
        let reached = Arc::new(AtomicU64::new(revision));
        let (replica, request, last) = (self.clone(), request.clone(), reached.clone());
        let before = self.changes_after(&request, revision).take_until(sleep(delay)).inspect(move |event| {
            reached.fetch_max(revision_of(event.object()).unwrap_or(0), Relaxed);
        });
        let after = stream::once(async move { replica.bookmark_and_changes(&request, last.load(Relaxed)) });
        before.chain(after.flatten()).boxed()
    }

    fn bookmark_and_changes(&self, request: &ResourceRequest, revision: u64) -> BoxStream<'static, Event> {
        let contents = &self.0.contents;
        let now = contents.state().map_or(revision, |state| state.position.max(revision));
        let Some(missed) = contents.changes(revision, now, contents.restarts()) else {
            return self.changes_after(request, revision);
        };
        let events = no_events(request).with_history(missed).with_event(Event::bookmark(&now.to_string()));
        events.chain(self.changes_after(request, now)).boxed()
    }
}
