//! Where admission finds its configuration, the params of policies and the namespaces.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures_util::StreamExt;
use kubecodec::{Object, Status};
use serde_json::Value;
use tokio::task::JoinSet;

use crate::{Attributes, Decision, Objects, WeakApiServer, lock};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// The group, the version and the plural.
pub(crate) type Path<'a> = [&'a str; 3];

#[derive(Clone)]
pub(crate) enum Source {
    /// The server's own objects, with a count of its writes to admission's configurations.
    Own(WeakApiServer, Arc<AtomicU64>),
}

impl Source {
    /// The server has written one of admission's configurations.
    pub(crate) fn note_change(&self) {
        match self {
            Self::Own(_, changes) => _ = changes.fetch_add(1, SeqCst),
        }
    }

    /// The objects of one namespace or of all, or `None` if the resource is not served.
    pub(crate) async fn list(
        &self,
        path: Path<'_>,
        namespace: Option<&str>,
    ) -> Result<Option<Vec<Object>>, Status> {
        match self {
            Self::Own(server, _) => match own_objects(server, path) {
                Some(objects) => objects.list(namespace).await.map(Some),
                None => Ok(None),
            },
        }
    }

    /// For the `authorizer` of expressions.
    pub(super) async fn decide(&self, attributes: &Attributes) -> Result<Decision, Status> {
        let Self::Own(server, _) = self;
        server
            .upgrade()
            .ok_or_else(|| crate::unavailable("the server has stopped"))?
            .authorize(attributes)
            .await
    }

    pub(super) async fn namespace(&self, name: &str) -> Result<Option<Arc<Value>>, Status> {
        let found = match self {
            Self::Own(server, _) => match own_objects(server, ["", "v1", "namespaces"]) {
                Some(namespaces) => namespaces.get(None, name).await?,
                None => None,
            },
        };
        found.map(|namespace| namespace.to_serde().map(Arc::new).map_err(Status::internal)).transpose()
    }
}

fn own_objects(server: &WeakApiServer, [group, version, plural]: Path<'_>) -> Option<Objects> {
    server.upgrade()?.objects(group, version, plural)
}

/// The objects of one of admission's own resources, each as `compile` makes it.
pub(crate) struct Watched<T> {
    source: Source,
    path: Path<'static>,
    compile: fn(&Value) -> T,
    known: Mutex<Option<Known<T>>>,
    /// Held while loading, so that many writes share one load.
    loading: tokio::sync::Mutex<()>,
    /// Started on first use, and ended by the drop.
    follower: OnceLock<JoinSet<()>>,
}

struct Known<T> {
    generation: u64,
    /// The uid and the resourceVersion of each.
    revisions: Vec<[String; 2]>,
    compiled: Arc<[Arc<T>]>,
}

impl<T> Watched<T> {
    pub(crate) fn new(source: &Source, path: Path<'static>, compile: fn(&Value) -> T) -> Self {
        Self {
            source: source.clone(),
            path,
            compile,
            known: Mutex::default(),
            loading: Default::default(),
            follower: OnceLock::new(),
        }
    }

    /// In the order of their names, and none if the resource is not served. While nothing changes it costs a lock.
    pub(crate) async fn get(&self) -> Result<Arc<[Arc<T>]>, Status> {
        let generation = self.generation();
        if let Some(compiled) = self.known_at(generation) {
            return Ok(compiled);
        }
        Box::pin(self.load(generation)).await
    }

    fn generation(&self) -> u64 {
        match &self.source {
            Source::Own(server, changes) => {
                self.follower.get_or_init(|| {
                    let mut task = JoinSet::new();
                    if own_objects(server, self.path).is_some() {
                        task.spawn(count_changes(server.clone(), self.path, changes.clone()));
                    }
                    task
                });
                changes.load(SeqCst)
            }
        }
    }

    fn known_at(&self, generation: u64) -> Option<Arc<[Arc<T>]>> {
        let known = lock(&self.known);
        known.as_ref().filter(|known| known.generation >= generation).map(|known| known.compiled.clone())
    }

    async fn load(&self, wanted: u64) -> Result<Arc<[Arc<T>]>, Status> {
        let _loading = self.loading.lock().await;
        if let Some(compiled) = self.known_at(wanted) {
            return Ok(compiled);
        }
        let generation = self.generation();
        let mut objects = self.source.list(self.path, None).await?.unwrap_or_default();
        objects.sort_by(|left, right| left.name().cmp(&right.name()));
        let mut earlier = std::collections::HashMap::new();
        if let Some(known) = &*lock(&self.known) {
            earlier.extend(known.revisions.iter().cloned().zip(known.compiled.iter().cloned()));
        }
        let (mut revisions, mut compiled) = (Vec::new(), Vec::new());
        for object in &objects {
            let revision =
                [object.uid(), object.resource_version()].map(|text| text.unwrap_or_default().into());
            compiled.push(match earlier.remove(&revision) {
                Some(unchanged) => unchanged,
                None => Arc::new((self.compile)(&object.to_serde().map_err(Status::internal)?)),
            });
            revisions.push(revision);
        }
        let compiled: Arc<[Arc<T>]> = compiled.into();
        *lock(&self.known) = Some(Known { generation, revisions, compiled: compiled.clone() });
        Ok(compiled)
    }
}

/// Counts the writes of other replicas. This one counts its own before it acknowledges them.
async fn count_changes(server: WeakApiServer, path: Path<'static>, changes: Arc<AtomicU64>) {
    while let Some(objects) = own_objects(&server, path) {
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
