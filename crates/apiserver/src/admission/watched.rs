//! One of admission's own resources, kept ready for each write to consult.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures_util::StreamExt;
use kubecodec::Status;
use serde_json::Value;
use tokio::task::JoinSet;

use super::source::{Path, Source, own_objects};
#[cfg(feature = "kube5")]
use crate::remote::{Mirror, Selection};
use crate::{WeakApiServer, lock};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

type Compiled<T> = Arc<[Arc<T>]>;

/// It reads nothing until it is first used, and its watch ends when it is dropped.
pub(crate) struct Watched<T> {
    origin: Origin<T>,
    /// With the generation of the objects, which only grows.
    known: Mutex<Option<(u64, Compiled<T>)>>,
}

enum Origin<T> {
    Own(Stored<T>),
    #[cfg(feature = "kube5")]
    Cluster(Mirror<T>),
}

struct Stored<T> {
    server: WeakApiServer,
    changes: Arc<AtomicU64>,
    path: Path<'static>,
    compile: fn(&Value) -> T,
    /// By uid and resourceVersion. It is held while loading, so that many writes share one load.
    compiled: tokio::sync::Mutex<HashMap<[String; 2], Arc<T>>>,
    follower: OnceLock<JoinSet<()>>,
}

impl<T: Send + Sync + 'static> Watched<T> {
    /// `compile` is given each object when it is new or has changed.
    pub(crate) fn new(source: &Source, path: Path<'static>, compile: fn(&Value) -> T) -> Self {
        let origin = match source {
            Source::Own(server, changes) => Origin::Own(Stored {
                server: server.clone(),
                changes: changes.clone(),
                path,
                compile,
                compiled: Default::default(),
                follower: OnceLock::new(),
            }),
            #[cfg(feature = "kube5")]
            Source::Cluster(delegated) => {
                let all = Selection::all(path[0], path[1], path[2]);
                Origin::Cluster(Mirror::new(&delegated.cluster, all, move |object| compile(&object)))
            }
        };
        Self { origin, known: Mutex::default() }
    }

    /// In the order of their names, and none if the resource is not served. While nothing changes it costs a lock.
    pub(crate) async fn get(&self) -> Result<Compiled<T>, Status> {
        match &self.origin {
            Origin::Own(stored) => {
                let generation = stored.generation();
                match self.known_at(generation) {
                    Some(compiled) => Ok(compiled),
                    None => Box::pin(self.load(stored, generation)).await,
                }
            }
            #[cfg(feature = "kube5")]
            Origin::Cluster(mirror) => {
                let snapshot = mirror.snapshot().await?;
                let generation = snapshot.generation();
                let known = self.known_at(generation);
                Ok(known.unwrap_or_else(|| self.keep(generation, snapshot.iter().cloned().collect())))
            }
        }
    }

    fn known_at(&self, wanted: u64) -> Option<Compiled<T>> {
        let known = lock(&self.known);
        known.as_ref().filter(|(generation, _)| *generation >= wanted).map(|(_, compiled)| compiled.clone())
    }

    fn keep(&self, generation: u64, compiled: Compiled<T>) -> Compiled<T> {
        lock(&self.known).insert((generation, compiled)).1.clone()
    }

    async fn load(&self, stored: &Stored<T>, wanted: u64) -> Result<Compiled<T>, Status> {
        let mut earlier = stored.compiled.lock().await;
        if let Some(compiled) = self.known_at(wanted) {
            return Ok(compiled);
        }
        let generation = stored.generation();
        let objects = match own_objects(&stored.server, stored.path)? {
            Some(objects) => objects.list(None).await?,
            None => Vec::new(),
        };
        let (mut present, mut in_order) = (HashMap::new(), Vec::new());
        for object in &objects {
            let revision =
                [object.uid(), object.resource_version()].map(|text| text.unwrap_or_default().into());
            let compiled = match earlier.get(&revision) {
                Some(unchanged) => unchanged.clone(),
                None => Arc::new((stored.compile)(&object.to_serde().map_err(Status::internal)?)),
            };
            present.insert(revision, compiled.clone());
            in_order.push(compiled);
        }
        *earlier = present;
        Ok(self.keep(generation, in_order.into()))
    }
}

impl<T> Stored<T> {
    fn generation(&self) -> u64 {
        self.follower.get_or_init(|| {
            JoinSet::from_iter([count_changes(self.server.clone(), self.path, self.changes.clone())])
        });
        self.changes.load(SeqCst)
    }
}

/// Counts the writes of other replicas. This one counts its own before it acknowledges them.
async fn count_changes(server: WeakApiServer, path: Path<'static>, changes: Arc<AtomicU64>) {
    let Some(mut kinds) = server.upgrade().map(|server| server.kind_changes()) else { return };
    while let Ok(served) = own_objects(&server, path) {
        let Some(objects) = served else {
            // The kind may yet be inserted. Once the server has gone, the loop ends.
            _ = kinds.changed().await;
            continue;
        };
        let events = objects.watch().await;
        // It would keep the server.
        drop(objects);
        if let Ok(events) = events {
            // Something may have changed before the watch began.
            changes.fetch_add(1, SeqCst);
            events.for_each(async |_| _ = changes.fetch_add(1, SeqCst)).await;
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}
