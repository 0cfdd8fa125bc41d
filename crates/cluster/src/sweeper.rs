//! Lets deleted objects go that wait for a kubelet or a controller manager, since there may be neither: a pod when
//! its grace period is over, and protected storage when nothing uses it.

use std::collections::{BTreeMap, HashSet};
use std::pin::pin;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt};
use kubecodec::object::{EventType, Reason};
use kubecodec::{DeleteOptions, Object, Status};
use kubecodec_apiserver::Objects;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout_at};

use crate::json::{is_deleted, items, number};
use crate::lookup::{ATTRIBUTES_CLASSES, CLAIMS, Lookup, NAMESPACES, PODS, Path, VOLUMES, field};
use crate::plugins::protection;

const RETRY: Duration = Duration::from_secs(1);

/// Deleted objects by namespace and name, each with the time at which this server first saw it so.
type Waiting = BTreeMap<String, BTreeMap<String, (Object, Instant)>>;

pub(crate) async fn run(lookup: Lookup) {
    let kinds = [
        (PODS, None),
        (CLAIMS, Some(protection::CLAIM)),
        (VOLUMES, Some(protection::VOLUME)),
        (ATTRIBUTES_CLASSES, Some(protection::CLASS)),
    ];
    let sweepers = kinds.into_iter().filter_map(|(kind, finalizer)| {
        Some(Sweeper { objects: lookup.objects(kind).ok()?, lookup: lookup.clone(), kind, finalizer }.run())
    });
    join_all(sweepers).await;
}

struct Sweeper {
    lookup: Lookup,
    kind: Path,
    objects: Objects,
    /// What holds the objects back, unless it is their grace period.
    finalizer: Option<&'static str>,
}

impl Sweeper {
    async fn run(self) {
        loop {
            if let Err(cause) = self.follow().await {
                tracing::debug!(%cause, "deleted {} are not followed for now", self.objects.resource().plural());
            }
            sleep(RETRY).await;
        }
    }

    /// Looks at an object when it is deleted, and then at all that wait once a second.
    async fn follow(&self) -> Result<(), Status> {
        let mut events = pin!(self.objects.watch().await?.fuse());
        let mut waiting = Waiting::new();
        for object in self.objects.list(None).await? {
            self.note(&mut waiting, &object, true);
        }
        let mut next_round = Instant::now();
        while !events.is_done() {
            if Instant::now() >= next_round {
                self.sweep(&waiting).await;
                next_round = Instant::now() + RETRY;
            }
            let mut event = if waiting.is_empty() {
                events.next().await
            } else {
                timeout_at(next_round, events.next()).await.unwrap_or_default()
            };
            let mut changed = Waiting::new();
            while let Some(found) = event {
                let exists = matches!(found.event_type(), EventType::Added | EventType::Modified);
                self.note(&mut waiting, found.object(), exists);
                self.note(&mut changed, found.object(), exists);
                event = events.next().now_or_never().flatten();
            }
            self.sweep(&changed).await;
        }
        Ok(())
    }

    fn note(&self, waiting: &mut Waiting, object: &Object, exists: bool) {
        let is_held = || match self.finalizer {
            Some(finalizer) => object.finalizers().iter().any(|listed| listed == finalizer),
            None => !grace_period(object).is_zero(),
        };
        let [namespace, name] = [object.namespace(), object.name()].map(Option::unwrap_or_default);
        if exists && object.deletion_timestamp().is_some() && is_held() {
            let names = waiting.entry(namespace.into()).or_default();
            let same = names.get(&*name).filter(|(earlier, _)| earlier.uid() == object.uid());
            let since = same.map_or_else(Instant::now, |(_, since)| *since);
            names.insert(name.into(), (object.clone(), since));
        } else if let Some(names) = waiting.get_mut(&*namespace) {
            names.remove(&*name);
            if names.is_empty() {
                waiting.remove(&*namespace);
            }
        }
    }

    /// A failure holds back only the objects that it concerns, until the next round.
    async fn sweep(&self, waiting: &Waiting) {
        for (namespace, objects) in waiting {
            let kept = match self.kept(namespace, objects).await {
                Ok(kept) => kept,
                Err(cause) => {
                    tracing::warn!(%cause, namespace, "cannot tell which deleted objects are still in use");
                    continue;
                }
            };
            for (name, (object, _)) in objects.iter().filter(|(name, _)| !kept.contains(*name)) {
                if let Err(cause) = self.release(namespace, name, object).await
                    && !matches!(cause.reason(), Reason::NotFound | Reason::Conflict)
                {
                    tracing::warn!(%cause, namespace, name, "a deleted object cannot be removed");
                }
            }
        }
    }

    /// The names of those that have to stay for now, and perhaps others.
    async fn kept(
        &self,
        namespace: &str,
        objects: &BTreeMap<String, (Object, Instant)>,
    ) -> Result<HashSet<String>, Status> {
        let mut kept = HashSet::new();
        match self.kind {
            CLAIMS => kept = protection::used_claims(&self.lookup, namespace).await?,
            ATTRIBUTES_CLASSES => kept = protection::used_classes(&self.lookup).await?,
            VOLUMES => {
                for (name, (volume, _)) in objects {
                    if protection::is_bound(&self.lookup, volume).await? {
                        kept.insert(name.clone());
                    }
                }
            }
            _ if self.lookup.get(NAMESPACES, None, namespace).await?.is_some_and(|own| is_deleted(&own)) => {}
            _ => {
                let pending = objects.iter().filter(|(_, (pod, since))| since.elapsed() < grace_period(pod));
                kept.extend(pending.map(|(name, _)| name.clone()));
            }
        }
        Ok(kept)
    }

    /// Leaves another object of the same name alone.
    async fn release(&self, namespace: &str, name: &str, seen: &Object) -> Result<(), Status> {
        let uid = json!(seen.uid());
        let Some(finalizer) = self.finalizer else {
            let now = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": uid}});
            return self.objects.delete_with(Some(namespace), name, DeleteOptions::from_serde(&now)?).await;
        };
        let removed = self.objects.amend(Some(namespace), name, false, move |object| {
            let metadata = &mut object["metadata"];
            if metadata["uid"] == uid {
                let others = items(&metadata["finalizers"]).iter().filter(|&listed| listed != finalizer);
                metadata["finalizers"] = others.cloned().collect();
            }
            Ok(())
        });
        removed.await.map(drop)
    }
}

fn grace_period(pod: &Object) -> Duration {
    let seconds = field(pod, &["metadata", "deletionGracePeriodSeconds"]).unwrap_or_default();
    Duration::from_secs(number(&seconds).try_into().unwrap_or(0))
}
