//! Get, list and watch.

use std::sync::Arc;

use futures_util::StreamExt;
use http::Response;
use kubecodec::endpoint::{At, Page};
use kubecodec::{Body, Status};

use super::shown;
use crate::kind::Call;
use crate::storage::Error;
use crate::store::Store;

pub(crate) async fn get(call: &Call, store: &Store, name: &str) -> Result<Response<Body>, Status> {
    let stated = call.query("resourceVersion");
    if let At::NotBefore(least @ 1..) = At::not_before(stated.as_deref())?
        && store.revision().await? < least
    {
        return Err(Error::future(least).into());
    }
    let object = store.get(call.request().namespace(), name).await?;
    let object = object.ok_or_else(|| call.resource().not_found(name))?;
    Ok(call.reply().object(&shown(call, store, object).await?))
}

pub(crate) async fn list(call: &Call, store: &Store) -> Result<Response<Body>, Status> {
    let Page { objects, meta, .. } = call.request().page(store).await?;
    Ok(call.reply().list_async(meta, objects).await)
}

pub(crate) async fn watch(call: &Call, store: &Arc<Store>) -> Result<Response<Body>, Status> {
    let request = call.request();
    let revision = match At::not_before(request.options().resource_version())? {
        at if request.options().starts_with_objects() => {
            return Ok(call.watch(store.objects_and_changes(request, at).await?));
        }
        At::NotBefore(revision @ 1..) => revision,
        _ => store.revision().await?,
    };
    let initial = request.initial_events(&revision.to_string(), []);
    Ok(call.watch(initial.chain(store.changes_after(request, revision)?)))
}
