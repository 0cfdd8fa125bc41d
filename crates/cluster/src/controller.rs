//! What the controllers of namespaces and of definitions share.

use std::pin::pin;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use kubecodec::endpoint::PropagationPolicy;
use kubecodec::object::Reason;
use kubecodec::{Object, Status};
use kubecodec_apiserver::Objects;
use serde_json::Value;
use tokio::time::{sleep, timeout};

const RETRY: Duration = Duration::from_secs(1);

/// Runs `reconcile` now and after every change, and every second until it says that no work is left.
pub(crate) async fn follow<F: Future<Output = bool>>(objects: &Objects, reconcile: impl Fn() -> F) {
    loop {
        if let Ok(events) = objects.watch().await {
            let mut events = pin!(events.fuse());
            while !events.is_done() {
                let is_done = reconcile().await;
                let patience = if is_done { Duration::MAX } else { RETRY };
                _ = timeout(patience, events.next()).await;
                // One run answers all the changes so far.
                while events.next().now_or_never().flatten().is_some() {}
            }
        }
        sleep(RETRY).await;
    }
}

/// Deletes the objects, and tells whether none is left. Those with finalizers stay for now.
pub(crate) async fn delete_all(objects: &Objects, namespace: Option<&str>) -> Result<bool, Status> {
    let found = objects.list(namespace).await?;
    for object in found.iter().filter(|object| !is_deleted(object)) {
        let name = object.name().unwrap_or_default();
        let policy = Some(PropagationPolicy::Background);
        ignoring(Reason::NotFound, objects.delete(object.namespace().as_deref(), &name, policy).await)?;
    }
    Ok(found.is_empty() || objects.list(namespace).await?.is_empty())
}

/// Takes a finalizer out of the list in `part`, unless the object has changed since it was `seen`.
pub(crate) async fn remove_finalizer(
    objects: &Objects,
    seen: &Object,
    subresource: Option<&str>,
    part: &'static str,
    finalizer: &'static str,
) -> Result<(), Status> {
    let version = Value::from(seen.resource_version());
    let edit = move |object: &mut Value| {
        object["metadata"]["resourceVersion"] = version.clone();
        if let Some(finalizers) = object[part]["finalizers"].as_array_mut() {
            finalizers.retain(|listed| listed != finalizer);
        }
        Ok(())
    };
    objects.update(None, &seen.name().unwrap_or_default(), subresource, edit).await?;
    Ok(())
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
