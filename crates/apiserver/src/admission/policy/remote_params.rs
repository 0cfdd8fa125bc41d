//! Params from the cluster that the server delegates to. A kind is found by discovery, and then watched.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use kubecodec::Status;
use serde_json::Value;
use tokio::time::Instant;

use super::params::Choice;
use crate::remote::{Cluster, Mirror, Selection, State};
use crate::{items, lock};

/// How long it is believed that the cluster lacks a kind, or cannot tell.
const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// By group, version and kind, so that policies share a watch. It ends with the last of them.
#[derive(Default)]
pub(super) struct Mirrors(Mutex<HashMap<[String; 3], Weak<Subscription>>>);

pub(super) struct Subscription {
    kind: [String; 3],
    /// With the time at which it was asked for.
    discovered: tokio::sync::Mutex<Option<(Instant, Discovered)>>,
}

type Discovered = Result<Option<Arc<Mirrored>>, String>;

pub(super) struct Mirrored {
    pub is_namespaced: bool,
    mirror: Mirror,
}

impl Mirrors {
    pub(super) fn subscribe(&self, kind: [&str; 3]) -> Arc<Subscription> {
        let (kind, mut all) = (kind.map(str::to_owned), lock(&self.0));
        if let Some(shared) = all.get(&kind).and_then(Weak::upgrade) {
            return shared;
        }
        all.retain(|_, subscription| subscription.strong_count() > 0);
        let subscription = Arc::new(Subscription { kind: kind.clone(), discovered: Default::default() });
        all.insert(kind, Arc::downgrade(&subscription));
        subscription
    }
}

impl Subscription {
    /// `None` if the cluster has no such kind.
    pub(super) async fn mirrored(&self, cluster: &Cluster) -> Discovered {
        let mut discovered = self.discovered.lock().await;
        if let Some((time, known)) = &*discovered {
            let is_served = matches!(known, Ok(Some(found)) if found.mirror.peek().0 != State::NotServed);
            if is_served || time.elapsed() < RETRY_PAUSE {
                return known.clone();
            }
        }
        let found = self.discover(cluster).await;
        *discovered = Some((Instant::now(), found.clone()));
        found
    }

    async fn discover(&self, cluster: &Cluster) -> Discovered {
        let [group, version, kind] = &self.kind;
        let path = Selection::all(group, version, "").path();
        let path = path.trim_end_matches('/');
        let document = cluster.get(path).await;
        let document = document
            .map_err(|failure| format!("cannot look for the paramKind {kind} in {path}: {failure}"))?;
        let mirror = |resource: &Value| {
            let plural =
                resource["name"].as_str().filter(|name| !name.contains('/') && resource["kind"] == *kind)?;
            let mirror = Mirror::new(cluster, Selection::all(group, version, plural), |object| object);
            Some(Arc::new(Mirrored { is_namespaced: resource["namespaced"] == true, mirror }))
        };
        Ok(items(&document.unwrap_or_default()["resources"]).iter().find_map(mirror))
    }
}

impl Mirrored {
    pub(super) async fn choose(
        &self,
        namespace: Option<&str>,
        choice: &Choice,
    ) -> Result<Vec<Arc<Value>>, Status> {
        let snapshot = self.mirror.snapshot().await?;
        Ok(match choice {
            Choice::Name(name) => snapshot.get(namespace, name).cloned().into_iter().collect(),
            Choice::Labels(selector) => {
                let is_chosen = |object: &&Arc<Value>| {
                    let metadata = &object["metadata"];
                    metadata["namespace"].as_str() == namespace
                        && selector.matches(|key| metadata["labels"][key].as_str())
                };
                snapshot.iter().filter(is_chosen).cloned().collect()
            }
        })
    }
}
