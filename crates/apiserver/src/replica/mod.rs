//! A watch cache of another server's objects, for a proxy that answers lists and watches in its place.
//!
//! You list and watch that server, and give a [`Replica`] what comes. It keeps the objects, their indexes and their
//! recent changes as an [`ApiServer`](crate::ApiServer) does, with the same shared encodings. The revisions are the
//! other server's resourceVersions, which must be numbers.
//!
//! ```
//! use kubecodec::endpoint::At;
//! use kubecodec::{Event, Object, Resource};
//! use kubecodec_apiserver::replica::{Budget, Loader};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let widgets = Resource::builder("example.com", "v1", "Widget").build();
//! let mut loader = Loader::new(widgets.clone(), &Budget::default());
//! loader.add(&Object::from_json(r#"{"metadata":{"name":"gear","resourceVersion":"5"}}"#)?)?;
//! let replica = loader.finish(7);
//! replica.apply(&Event::added(Object::from_json(r#"{"metadata":{"name":"cog","resourceVersion":"8"}}"#)?)).await?;
//!
//! let request = widgets.negotiate_request(&http::Request::get("/apis/example.com/v1/widgets").body(())?)?;
//! let page = request.all(&replica.snapshot().unwrap(), At::NotBefore(0)).await?;
//! assert_eq!((page.objects.len(), page.revision), (2, 8));
//! # Ok(())
//! # }
//! ```

mod budget;
mod snapshot;
#[cfg(test)]
mod tests;
mod watch;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub use budget::Budget;
use budget::Share;
use kubecodec::object::EventType;
use kubecodec::{Change, Event, Object, Resource, Status};
pub use snapshot::Snapshot;

use crate::store::Item;
use crate::store::cache::{self, Contents, Phase, State};

/// Gathers the objects of a list, from which a [`Replica`] starts.
pub struct Loader {
    contents: Contents,
    objects: cache::Snapshot,
    share: Share,
}

/// The objects of one resource, which follow the events that you [apply](Self::apply). Clones share them.
///
/// It has one unbroken history. When that cannot go on, [close](Self::close) it and load another.
#[derive(Clone)]
pub struct Replica(Arc<Inner>);

struct Inner {
    contents: Contents,
    share: Share,
    /// Its revision, or 0. Objects that expire together, as Events do, are deleted at one revision.
    last_deletion: AtomicU64,
    ending: tokio::sync::watch::Sender<Option<Ending>>,
}

/// How its watches end.
#[derive(Clone)]
struct Ending {
    error: Option<Status>,
}

/// Why a replica cannot take an object or an event.
#[derive(Debug)]
pub enum Error {
    /// The objects would pass their share of the [`Budget`].
    OverBudget,
    /// It is malformed, or does not follow on from what the replica has.
    OutOfStep(String),
}

impl Loader {
    /// Starts with no objects.
    pub fn new(resource: Resource, budget: &Budget) -> Self {
        let contents = Contents::new(resource, budget.watches());
        Self { contents, objects: cache::Snapshot::default(), share: Share::for_loader(budget) }
    }

    /// Keeps a copy of one item.
    ///
    /// # Errors
    /// It does not fit in the budget, or lacks a name or a version.
    pub fn add(&mut self, object: &Object) -> Result<(), Error> {
        let (key, revision) = (key_of(object)?, revision_of(object)?);
        self.share.exchange(stored(&self.objects, &key), Some(object))?;
        self.objects.set(&self.contents.resource, &key, Some(Item::of(&key, revision, object.detached())));
        Ok(())
    }

    /// `revision` is that of the list.
    pub fn finish(self, revision: u64) -> Replica {
        let Self { contents, objects, mut share } = self;
        share.finish_loading();
        contents.start(objects, revision);
        Replica(Arc::new(Inner {
            contents,
            share,
            last_deletion: AtomicU64::new(0),
            ending: tokio::sync::watch::Sender::new(None),
        }))
    }
}

impl Replica {
    /// Takes the next event of a watch of all the objects. A bookmark moves the revision on.
    ///
    /// # Errors
    /// The replica is then as it was, and must not be given later events.
    pub async fn apply(&self, event: &Event) -> Result<(), Error> {
        let Inner { contents, share, last_deletion, .. } = &*self.0;
        let (event_type, revision) = (event.event_type(), revision_of(event.object())?);
        let watchers = contents.watchers.lock().await;
        if event_type == EventType::Bookmark {
            contents.update(|state| state.position = state.position.max(revision));
            return Ok(());
        }
        let Some(State { mut snapshot, position, .. }) = contents.state() else { return Ok(()) };
        let (key, object) = (key_of(event.object())?, event.object().detached());
        let previous = stored(&snapshot, &key);
        let continues_deletion = event_type == EventType::Deleted
            && revision == position
            && revision == last_deletion.load(Relaxed);
        let change = match (event_type, previous) {
            // A watch that was resumed repeats it.
            (_, None) if continues_deletion => return Ok(()),
            _ if revision <= position && !continues_deletion => None,
            (EventType::Added, None) => Some(Change::added(object.clone())),
            (EventType::Modified, Some(previous)) => Some(Change::modified(previous.clone(), object.clone())),
            (EventType::Deleted, Some(_)) => Some(Change::deleted(object.clone())),
            _ => None,
        };
        let change = change.ok_or_else(|| {
            Error::OutOfStep(format!(
                "{event_type:?} of {key:?} at {revision} does not follow on from {position}"
            ))
        })?;
        let bytes = object.stored_len() + previous.map_or(0, Object::stored_len);
        let current = (event_type != EventType::Deleted).then_some(object);
        share.exchange(previous, current.as_ref())?;
        snapshot.set(&contents.resource, &key, current.map(|object| Item::of(&key, revision, object)));
        if event_type == EventType::Deleted {
            last_deletion.store(revision, Relaxed);
        }
        contents.commit(&watchers, snapshot, revision, &[(change, bytes)]);
        Ok(())
    }

    /// The resourceVersion from which to open its next watch, unless it has been cleared. After a deletion that is
    /// the one before, since the last watch may have ended between two deletions of one revision.
    pub fn resume_revision(&self) -> Option<u64> {
        let position = self.snapshot()?.revision();
        let may_be_partial = position == self.0.last_deletion.load(Relaxed);
        Some(if may_be_partial { position.saturating_sub(1) } else { position })
    }

    /// The objects as they are now, unless it has been cleared.
    pub fn snapshot(&self) -> Option<Snapshot> {
        self.snapshot_in(&self.0.contents.phase.borrow())
    }

    /// Waits for a snapshot that `is_wanted`, or until it is cleared.
    pub async fn wait_for(&self, is_wanted: impl Fn(&Snapshot) -> bool) -> Option<Snapshot> {
        let mut phase = self.0.contents.phase.subscribe();
        loop {
            let snapshot = self.snapshot_in(&phase.borrow_and_update())?;
            if is_wanted(&snapshot) {
                return Some(snapshot);
            }
            phase.changed().await.ok()?;
        }
    }

    fn snapshot_in(&self, phase: &Phase) -> Option<Snapshot> {
        phase.state().map(|state| Snapshot::new(self.clone(), state))
    }

    /// Whether its history goes back far enough for a watch from `revision`.
    pub fn has_changes_after(&self, revision: u64) -> bool {
        self.0.contents.has_changes_after(revision)
    }

    /// What its objects take of the budget.
    pub fn bytes(&self) -> usize {
        self.0.share.bytes()
    }

    /// Tells the watchers that take bookmarks how far it has come.
    pub async fn send_bookmark(&self) {
        self.0.contents.send_bookmark().await;
    }

    /// Gives its memory back, to make room for its successor. Its watches stay open, and silent.
    pub async fn clear(&self) {
        let _no_changes = self.0.contents.watchers.lock().await;
        self.0.contents.clear();
        self.0.share.give_back();
    }

    /// Clears it and ends its watches. Without an `error`, their clients resume them.
    pub async fn close(&self, error: Option<Status>) {
        self.clear().await;
        let Inner { contents, ending, .. } = &*self.0;
        contents.dismiss(&mut *contents.watchers.lock().await, error.as_ref());
        ending.send_replace(Some(Ending { error }));
    }
}

fn stored<'a>(objects: &'a cache::Snapshot, key: &str) -> Option<&'a Object> {
    objects.items.get(key)?.object.as_ref().ok()
}

/// As in kube-apiserver's storage, which gives lists their order.
fn key_of(object: &Object) -> Result<String, Error> {
    let name = object.name().ok_or_else(|| Error::OutOfStep("an object has no name".into()))?;
    Ok(key_prefix(object.namespace().as_deref()) + &*name)
}

fn key_prefix(namespace: Option<&str>) -> String {
    namespace.filter(|name| !name.is_empty()).map(|name| format!("{name}/")).unwrap_or_default()
}

fn revision_of(object: &Object) -> Result<u64, Error> {
    let version = object.resource_version().unwrap_or_default();
    version.parse().map_err(|_| Error::OutOfStep(format!("the resourceVersion {version:?} is not a number")))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OverBudget => f.write_str("the objects do not fit in their half of the memory budget"),
            Self::OutOfStep(why) => f.write_str(why),
        }
    }
}

impl std::error::Error for Error {}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").field("bytes", &self.share.bytes()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Replica {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replica").field("bytes", &self.bytes()).finish_non_exhaustive()
    }
}
