//! Get, list and watch.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use http::Response;
use kubecodec::endpoint::ResourceVersionMatch;
use kubecodec::{Body, Event, ListOptions, Object, Status};

use crate::kind::Call;
use crate::storage::Error;
use crate::store::{At, Listed, Store};

pub(super) async fn get(call: &Call, store: &Store, name: &str) -> Result<Object, Status> {
    let mut query = form_urlencoded::parse(call.head().uri.query().unwrap_or_default().as_bytes());
    let stated = query.find(|(name, _)| name == "resourceVersion").map(|(_, value)| value);
    if let Some(least) = revision(stated.as_deref())?.filter(|&least| least > 0)
        && store.storage.revision().await? < least
    {
        return Err(Error::future(least).into());
    }
    store.get(call.request().namespace(), name).await?.ok_or_else(|| call.resource().not_found(name))
}

pub(super) async fn list(call: &Call, store: &Store) -> Result<Response<Body>, Status> {
    let Listed { objects, meta, .. } = store.page(call.request(), at(call.request().options())?).await?;
    Ok(call.reply().list_async(meta, objects).await)
}

pub(super) async fn watch(call: &Call, store: &Arc<Store>) -> Result<Response<Body>, Status> {
    let (request, options) = (call.request(), call.request().options());
    let (objects, revision) = match revision(options.resource_version())? {
        least if options.starts_with_objects() => {
            let listed = store.all(request, least.map_or(At::Latest, At::NotBefore)).await?;
            (listed.objects, listed.revision)
        }
        None | Some(0) => (Vec::new(), store.storage.revision().await?),
        Some(revision) => (Vec::new(), revision),
    };
    let end = (options.send_initial_events() == Some(true))
        .then(|| Event::initial_events_end(&revision.to_string()));
    // Flattened, so that the objects' vector is freed once they are sent.
    let initial = stream::iter([stream::iter(objects.into_iter().map(Event::added).chain(end))]).flatten();
    Ok(call.watch(initial.chain(store.changes_after(request, revision)?)))
}

pub(super) fn at(options: &ListOptions) -> Result<At, Status> {
    Ok(match (revision(options.resource_version())?, options.resource_version_match()) {
        (None, _) => At::Latest,
        (Some(revision @ 1..), Some(ResourceVersionMatch::Exact)) => At::Exactly(revision),
        // From before there was a resourceVersionMatch.
        (Some(revision @ 1..), None) if options.limit().is_some() => At::Exactly(revision),
        (Some(revision), _) => At::NotBefore(revision),
    })
}

fn revision(resource_version: Option<&str>) -> Result<Option<u64>, Status> {
    let parse = |text: &str| {
        text.parse().map_err(|_| Status::bad_request(format!("resourceVersion: {text:?} is not a number")))
    };
    resource_version.filter(|text| !text.is_empty()).map(parse).transpose()
}
