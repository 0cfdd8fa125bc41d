//! A copy of one resource of the cluster, which a watch keeps up to date.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use kubecodec::Status;
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::follow::Follower;
use super::{Cluster, Selection, TIMEOUT};
use crate::{lock, unavailable};

/// The namespace, which may be empty, and the name.
pub(super) type Key = (String, String);
pub(super) type Objects<T> = BTreeMap<Key, Arc<T>>;

/// It asks nothing until it is first used, and its watch ends when it is dropped.
pub(crate) struct Mirror<T = Value> {
    follower: Arc<Follower<T>>,
    task: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Loading,
    /// It has no copy, for this cause.
    Failed(String),
    /// The server lacks the right to this verb.
    Forbidden(&'static str),
    /// The cluster has no such resource. That counts as empty, and it is looked for again.
    NotServed,
    Ready,
    /// The watch is broken, and the copy is the last that was known, as with Go's informers.
    Behind,
}

/// The objects at one moment. It is cheap to take and to clone.
#[derive(Debug)]
pub(crate) struct Snapshot<T = Value> {
    generation: u64,
    objects: Arc<Objects<T>>,
}

pub(super) struct Published<T> {
    pub state: State,
    pub snapshot: Snapshot<T>,
}

impl<T: Send + Sync + 'static> Mirror<T> {
    /// `keep` makes what is kept of each object. It gets it with apiVersion and kind, and without managedFields.
    pub(crate) fn new(
        cluster: &Cluster,
        selection: Selection,
        keep: impl Fn(Value) -> T + Send + Sync + 'static,
    ) -> Self {
        let snapshot = Snapshot { generation: 0, objects: Arc::default() };
        let published = watch::Sender::new(Published { state: State::Loading, snapshot });
        let follower = Follower { cluster: cluster.clone(), selection, keep: Box::new(keep), published };
        Self { follower: Arc::new(follower), task: Mutex::default() }
    }

    /// What it has now, without waiting.
    pub(crate) fn peek(&self) -> (State, Snapshot<T>) {
        self.start();
        let published = self.follower.published.borrow();
        (published.state.clone(), published.snapshot.clone())
    }

    /// Waits for the first load, up to ten seconds. The error is a 503 that names any right that is missing.
    pub(crate) async fn snapshot(&self) -> Result<Snapshot<T>, Status> {
        let (mut state, mut snapshot) = self.peek();
        if state == State::Loading {
            let mut changes = self.follower.published.subscribe();
            let loaded = changes.wait_for(|published| published.state != State::Loading);
            _ = tokio::time::timeout(TIMEOUT, loaded).await;
            (state, snapshot) = self.peek();
        }
        let selection = &self.follower.selection;
        match state {
            State::Ready | State::Behind | State::NotServed => Ok(snapshot),
            State::Loading => Err(unavailable(format!("the server is still loading {selection}"))),
            State::Failed(cause) => Err(unavailable(format!("the server cannot load {selection}: {cause}"))),
            State::Forbidden(verb) => Err(Status::service_unavailable(format!(
                "the server's own account cannot {verb} {selection}; it needs the rights to list and watch that"
            ))),
        }
    }

    fn start(&self) {
        let mut task = lock(&self.task);
        // A task ends with its runtime, which a server may outlive.
        if task.as_ref().is_none_or(JoinHandle::is_finished) {
            self.follower.set_state(State::Loading);
            *task = Some(tokio::spawn(self.follower.clone().run()));
        }
    }
}

impl<T> Snapshot<T> {
    /// Grows whenever the objects change, so that what is made of them can be cached.
    pub(crate) fn generation(&self) -> u64 {
        self.generation
    }

    pub(crate) fn get(&self, namespace: Option<&str>, name: &str) -> Option<&Arc<T>> {
        self.objects.get(&(namespace.unwrap_or_default().to_owned(), name.to_owned()))
    }

    /// By namespace and name. An object that has not changed keeps its `Arc` while the watch lasts.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<T>> {
        self.objects.values()
    }

    pub(super) fn replace(&mut self, objects: Objects<T>) {
        if !(objects.is_empty() && self.objects.is_empty()) {
            *self = Self { generation: next_generation(), objects: Arc::new(objects) };
        }
    }

    pub(super) fn edit(&mut self) -> &mut Objects<T> {
        self.generation = next_generation();
        Arc::make_mut(&mut self.objects)
    }
}

fn next_generation() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

impl<T> Clone for Snapshot<T> {
    fn clone(&self) -> Self {
        Self { generation: self.generation, objects: self.objects.clone() }
    }
}

impl<T> Drop for Mirror<T> {
    fn drop(&mut self) {
        if let Some(task) = lock(&self.task).take() {
            task.abort();
        }
    }
}

impl<T> fmt::Debug for Mirror<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mirror").field(&self.follower.selection).finish()
    }
}
