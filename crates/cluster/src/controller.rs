//! What the controllers of namespaces and of definitions share.

use std::collections::BTreeSet;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};
use futures_util::{FutureExt, StreamExt};
use kubecodec::endpoint::PropagationPolicy;
use kubecodec::object::Reason;
use kubecodec::{Event, Object, Status};
use kubecodec_apiserver::Objects;
use serde_json::Value;
use tokio::time::sleep;

const RETRY: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// Looks after objects that have no namespace, each by itself.
pub(crate) trait Controller {
    /// Looks at all of them, and gives the names of those that need work.
    async fn survey(&self) -> Result<Vec<String>, Status>;

    /// Whether a change to this object may need work.
    fn is_concerned(&self, object: &Object) -> bool;

    /// Tells whether no work is left on this one.
    async fn reconcile(&self, name: &str) -> Result<bool, Status>;
}

/// Reconciles an object after each change, and until no work is left on it: every second while the storage changes, and
/// otherwise ever more seldom.
pub(crate) async fn follow(objects: &Objects, controller: &impl Controller) {
    loop {
        if let Ok(events) = objects.watch().await {
            let mut events = pin!(events.fuse());
            let mut pending = BTreeSet::new();
            let mut is_surveyed = false;
            let mut pause = RETRY;
            while !events.is_done() {
                let seen = objects.storage_revision().await.ok();
                if !is_surveyed && let Ok(names) = controller.survey().await {
                    pending.extend(names);
                    is_surveyed = true;
                }
                for name in std::mem::take(&mut pending) {
                    if !controller.reconcile(&name).await.unwrap_or(false) {
                        pending.insert(name);
                    }
                }
                let mut next = if is_surveyed && pending.is_empty() {
                    pause = RETRY;
                    events.next().await
                } else {
                    match select(events.next(), pin!(wait_to_retry(objects, seen, &mut pause))).await {
                        Either::Left((event, _)) => event,
                        Either::Right(_) => None,
                    }
                };
                // One run answers all the changes so far.
                while let Some(object) = next.as_ref().map(Event::object) {
                    if controller.is_concerned(object) {
                        pending.extend(object.name().map(String::from));
                    }
                    next = events.next().now_or_never().flatten();
                }
            }
        }
        sleep(RETRY).await;
    }
}

/// Waits until the storage has moved on from `seen`, or for `pause`, which it then doubles. A try can cost a list of
/// every kind, and under paused time an hour of them would come at once.
async fn wait_to_retry(objects: &Objects, seen: Option<u64>, pause: &mut Duration) {
    for _ in 0..pause.as_secs() {
        sleep(RETRY).await;
        if seen.is_none() || objects.storage_revision().await.ok() != seen {
            *pause = RETRY;
            return;
        }
    }
    *pause = (*pause * 2).min(LONGEST_PAUSE);
}

/// Deletes the objects, and gives those that finalizers hold back. One that fails does not spare the others.
pub(crate) async fn delete_all(
    objects: &Objects,
    namespace: Option<&str>,
    policy: Option<PropagationPolicy>,
) -> Result<Vec<Object>, Status> {
    let found = objects.list_as_stored(namespace).await?;
    let mut outcome = Ok(());
    for object in found.iter().filter(|object| !is_deleted(object)) {
        let name = object.name().unwrap_or_default();
        let deleted = objects.delete(object.namespace().as_deref(), &name, policy).await;
        outcome = outcome.and(ignoring(Reason::NotFound, deleted));
    }
    outcome?;
    if found.is_empty() { Ok(found) } else { objects.list_as_stored(namespace).await }
}

/// Changes an object, unless someone else has since it was `seen`.
pub(crate) async fn update(
    objects: &Objects,
    seen: &Object,
    subresource: Option<&str>,
    edit: impl Fn(&mut Value) + Send + Sync + 'static,
) -> Result<Object, Status> {
    let [name, version] = [seen.name(), seen.resource_version()].map(Option::unwrap_or_default);
    update_at_version(objects, None, &name, &version, subresource, edit).await
}

/// Changes an object if it still has this resourceVersion, and is a conflict otherwise.
pub(crate) async fn update_at_version(
    objects: &Objects,
    namespace: Option<&str>,
    name: &str,
    version: &str,
    subresource: Option<&str>,
    edit: impl Fn(&mut Value) + Send + Sync + 'static,
) -> Result<Object, Status> {
    let version = Value::from(version);
    let edit = move |object: &mut Value| {
        object["metadata"]["resourceVersion"] = version.clone();
        edit(object);
        Ok(())
    };
    objects.update(namespace, name, subresource, edit).await
}

/// Gives the object with this status, which is written only if it is new.
pub(crate) async fn update_status(objects: &Objects, seen: &Object, status: Value) -> Result<Object, Status> {
    if status == status_of(seen) {
        return Ok(seen.clone());
    }
    update(objects, seen, Some("status"), move |object| object["status"] = status.clone()).await
}

pub(crate) fn status_of(object: &Object) -> Value {
    object.field(&["status"]).ok().flatten().filter(Value::is_object).unwrap_or_default()
}

/// Takes a finalizer out of the list in `part`.
pub(crate) async fn remove_finalizer(
    objects: &Objects,
    seen: &Object,
    subresource: Option<&str>,
    part: &'static str,
    finalizer: &'static str,
) -> Result<(), Status> {
    let edit = move |object: &mut Value| {
        if let Some(finalizers) = object[part]["finalizers"].as_array_mut() {
            finalizers.retain(|listed| listed != finalizer);
        }
    };
    update(objects, seen, subresource, edit).await.map(drop)
}

pub(crate) fn is_deleted(object: &Object) -> bool {
    object.deletion_timestamp().is_some()
}

pub(crate) fn ignoring<T>(reason: Reason, outcome: Result<T, Status>) -> Result<(), Status> {
    match outcome {
        Err(status) if status.reason() != reason => Err(status),
        _ => Ok(()),
    }
}
