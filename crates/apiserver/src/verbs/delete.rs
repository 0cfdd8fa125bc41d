//! Delete, of one object and of a collection.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use http::Response;
use kubecodec::endpoint::PropagationPolicy;
use kubecodec::object::Reason;
use kubecodec::{Body, DeleteOptions, Object, Status};
use serde_json::Value;

use super::{ATTEMPTS, read, too_many_races, tree};
use crate::kind::{Admission, Call};
use crate::storage::{self, Entry, ErrorKind, PutOptions};
use crate::store::{Layout, Listed, Store};

const CONCURRENT_DELETES: usize = 8;
const POLICIES: [PropagationPolicy; 2] = [PropagationPolicy::Orphan, PropagationPolicy::Foreground];

/// What a delete does to a stored object.
enum Fate {
    Removed(Object),
    Marked(Object),
    /// It was marked before.
    Unchanged(Object),
}

pub(super) async fn one(call: &Call, store: &Arc<Store>, name: &str) -> Result<Response<Body>, Status> {
    let options = call.body().await?.delete_options()?;
    Ok(match delete(call, store, name, &options).await? {
        Fate::Removed(object) if !store.layout.strategy().returns_deleted => {
            call.reply().status(call.resource().success(name).with_uid(object.uid().unwrap_or_default()))
        }
        Fate::Removed(object) | Fate::Marked(object) | Fate::Unchanged(object) => {
            call.reply().object(&store.layout.served(object)?)
        }
    })
}

pub(super) async fn collection(call: &Call, store: &Arc<Store>) -> Result<Response<Body>, Status> {
    let options = call.body().await?.delete_options()?;
    let Listed { objects, meta, .. } =
        store.page(call.request(), read::at(call.request().options())?).await?;
    let names: Vec<String> = objects.iter().map(|object| object.name().unwrap_or_default().into()).collect();
    let delete_one = async |name: String| match delete(call, store, &name, &options).await {
        Err(status) if status.reason() != Reason::NotFound => Err(status),
        _ => Ok(()),
    };
    stream::iter(names).map(Ok).try_for_each_concurrent(CONCURRENT_DELETES, delete_one).await?;
    Ok(call.reply().list_async(meta, objects).await)
}

/// Whether an object is marked for deletion and nothing holds it back. A Pod's grace period does.
pub(super) fn is_due(layout: &Layout, object: &Object) -> bool {
    let grace =
        || layout.resource().codec().field::<i64>(object, &["metadata", "deletionGracePeriodSeconds"]);
    object.deletion_timestamp().is_some()
        && !layout.hooks().holds(object)
        && matches!(grace(), Ok(None | Some(0)))
}

async fn delete(
    call: &Call,
    store: &Arc<Store>,
    name: &str,
    options: &DeleteOptions,
) -> Result<Fate, Status> {
    let (server, key) = (&call.received.server, store.layout.key(call.request().namespace(), name)?);
    let _turn = server.turns().wait(key.clone()).await;
    for _ in 0..ATTEMPTS {
        let entry = store.storage.get(&key).await?.ok_or_else(|| call.resource().not_found(name))?;
        let (expected, job) = (entry.revision(), (call.clone(), store.layout.clone(), options.clone()));
        let fate = server.workers().run(move || decide(&job.0, &job.1, &job.2, &entry)).await?;
        let (outcome, object, with_revision): (_, _, fn(Object) -> Fate) = match fate {
            Fate::Removed(object) if !options.is_dry_run() => (
                store.storage.delete(&key, storage::DeleteOptions::if_revision(expected)).await,
                object,
                Fate::Removed,
            ),
            Fate::Marked(object) if !options.is_dry_run() => {
                let value = store.layout.encode(&object)?;
                (
                    store.storage.put(&key, value, PutOptions::if_revision(expected)).await,
                    object,
                    Fate::Marked,
                )
            }
            fate => return Ok(fate),
        };
        if !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Conflict) {
            return object
                .with_resource_version(&outcome?.to_string())
                .map(with_revision)
                .map_err(Status::internal);
        }
    }
    Err(too_many_races(call, name))
}

fn decide(call: &Call, layout: &Layout, options: &DeleteOptions, entry: &Entry) -> Result<Fate, Status> {
    let (stored, hooks) = (layout.stored(entry)?, layout.hooks());
    let name = stored.name().unwrap_or_default().into_owned();
    for (field, required, found) in [
        ("uid", options.required_uid(), stored.uid()),
        ("resourceVersion", options.required_resource_version(), stored.resource_version()),
    ] {
        let found = found.unwrap_or_default();
        if let Some(required) = required.filter(|&required| required != found) {
            let why = format_args!("a precondition failed: its {field} is {found:?}, not {required:?}");
            return Err(call.resource().conflict(&name, why));
        }
    }
    let finalizers = finalizers(&stored, options, layout.strategy().orphans_dependents);
    let is_kept = hooks.keep_while.as_ref().is_some_and(|holds| holds(&stored));
    // Even an object with fields that the schema lacks can go.
    if finalizers.is_empty() && !is_kept && hooks.admit_delete.is_empty() {
        return Ok(Fate::Removed(stored));
    }
    let old = tree::of(call.resource(), &stored)?;
    let mut new = old.clone();
    mark(&mut new["metadata"], finalizers);
    let (resource, user, is_dry_run) = (call.resource(), call.user(), options.is_dry_run());
    let admission = Admission { resource, name: &name, old: Some(&old), user, subresource: None, is_dry_run };
    admission.ask(&hooks.admit_delete, &mut new)?;
    let marked = tree::to_object(&new)?;
    Ok(match hooks.holds(&marked) {
        false => Fate::Removed(stored),
        true if new == old => Fate::Unchanged(stored),
        true => Fate::Marked(marked),
    })
}

/// The object's finalizers, with that of the propagation policy in place of any other policy's.
fn finalizers(object: &Object, options: &DeleteOptions, orphans: bool) -> Vec<String> {
    let mut finalizers: Vec<String> = object.finalizers().into_iter().map(Into::into).collect();
    let policy_of =
        |finalizer: &str| POLICIES.into_iter().find(|policy| policy.finalizer() == Some(finalizer));
    let policy = (options.propagation_policy())
        .or_else(|| finalizers.iter().find_map(|finalizer| policy_of(finalizer)))
        .or(orphans.then_some(PropagationPolicy::Orphan));
    finalizers.retain(|finalizer| policy_of(finalizer).is_none_or(|own| Some(own) == policy));
    let wanted = policy.and_then(PropagationPolicy::finalizer).map(str::to_owned);
    finalizers.extend(wanted.filter(|wanted| !finalizers.contains(wanted)));
    finalizers
}

fn mark(metadata: &mut Value, finalizers: Vec<String>) {
    if metadata["deletionTimestamp"].is_null() {
        metadata["deletionTimestamp"] = format!("{:.0}", jiff::Timestamp::now()).into();
        // Controllers that act only on a new generation must see this too.
        if let Some(generation @ 1..) = metadata["generation"].as_i64() {
            metadata["generation"] = generation.saturating_add(1).into();
        }
    }
    metadata["deletionGracePeriodSeconds"] = 0.into();
    match metadata.as_object_mut() {
        Some(fields) if finalizers.is_empty() => _ = fields.remove("finalizers"),
        _ => metadata["finalizers"] = finalizers.into(),
    }
}
