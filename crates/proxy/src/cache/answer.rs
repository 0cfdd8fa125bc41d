//! One list or watch, answered from a replica.

use futures_util::{StreamExt, stream};
use http::header::WARNING;
use http::request::Parts;
use http::{Response, StatusCode};
use kubecodec::endpoint::{At, Page, ResourceRequest};
use kubecodec::object::EventType;
use kubecodec::{Body, Verb};
use kubecodec_apiserver::replica::Snapshot;
use tokio::time::Instant;

use super::Pass;
use super::follower::{Follower, Loaded};
use super::request::{Need, Read};
use crate::negotiate::Negotiator;
use crate::review::Reviews;

/// Informers and kubectl ask for pages of this size, and take a whole list as well. Later pages would have to come
/// from the cluster.
const USUAL_LIMIT: usize = 500;

enum Start {
    Objects(Snapshot),
    After(u64),
}

pub async fn answer(
    head: &Parts,
    follower: &Follower,
    negotiator: &Negotiator,
    reviews: &Reviews,
) -> Result<Response<Body>, Pass> {
    let loaded = follower.loaded()?;
    let Read { request, need } = Read::new(head, &follower.resolved, &loaded.kind, negotiator)?;
    let start = match start_at_once(&loaded, need)? {
        Some(start) => start,
        None => {
            // Whoever will be refused causes no probe.
            reviews.check(head).await?;
            let arrival = Instant::now();
            let start = start_after_barrier(&loaded, need).await;
            follower.metrics.waited_at_barrier(arrival.elapsed());
            start?
        }
    };
    let allowed = reviews.check(head).await?;
    let mut response = match start {
        Start::Objects(snapshot) if request.verb() == Verb::List => list(&request, &snapshot).await?,
        Start::Objects(snapshot) => watch_with_objects(head, &request, &loaded, &snapshot).await?,
        Start::After(revision) => loaded.replica.watch(head, &request, stream::empty(), revision),
    };
    if !matches!(response.status(), StatusCode::OK | StatusCode::SWITCHING_PROTOCOLS) {
        return Err(Pass::Representation);
    }
    for warning in &loaded.kind.facts.warnings {
        response.headers_mut().append(WARNING, warning.clone());
    }
    follower.metrics.hit(&allowed);
    Ok(response)
}

/// `None` if the cluster must be asked how far it has come.
fn start_at_once(loaded: &Loaded, need: Need) -> Result<Option<Start>, Pass> {
    let Loaded { replica, barrier, .. } = loaded;
    let snapshot = replica.snapshot().ok_or(Pass::Loading)?;
    match need {
        Need::Objects(Some(least)) if least <= snapshot.revision() => Ok(Some(Start::Objects(snapshot))),
        Need::Changes(Some(0)) => Ok(Some(Start::After(snapshot.revision()))),
        Need::Changes(Some(revision)) if !replica.has_changes_after(revision) => Err(Pass::TooOld),
        Need::Changes(Some(revision)) if barrier.knows(revision) => Ok(Some(Start::After(revision))),
        Need::Objects(Some(revision)) | Need::Changes(Some(revision)) if barrier.distrusts(revision) => {
            Err(Pass::TooNew)
        }
        _ if barrier.has_given_up() && matches!(need, Need::Objects(_)) => Err(Pass::Barrier),
        _ => Ok(None),
    }
}

async fn start_after_barrier(loaded: &Loaded, need: Need) -> Result<Start, Pass> {
    match need {
        Need::Objects(least) => loaded.barrier.latest_objects(least.unwrap_or(0)).await.map(Start::Objects),
        Need::Changes(revision) => {
            let latest = loaded.barrier.latest_revision(revision.unwrap_or(0)).await?;
            Ok(Start::After(revision.unwrap_or(latest)))
        }
    }
}

async fn list(request: &ResourceRequest, snapshot: &Snapshot) -> Result<Response<Body>, Pass> {
    let options = request.options();
    // The cluster is sure to have the later pages only of a revision that a probe has just shown.
    let is_paged =
        options.resource_version().is_none() && options.limit().is_some_and(|limit| limit < USUAL_LIMIT);
    let page = if is_paged { request.page(snapshot).await } else { request.all(snapshot, At::Latest).await };
    let Page { objects, meta, .. } = page.map_err(|_| Pass::Unsupported)?;
    Ok(request.reply().list_async(meta, objects).await)
}

async fn watch_with_objects(
    head: &Parts,
    request: &ResourceRequest,
    loaded: &Loaded,
    snapshot: &Snapshot,
) -> Result<Response<Body>, Pass> {
    let Page { objects, revision, .. } =
        request.all(snapshot, At::Latest).await.map_err(|_| Pass::Unsupported)?;
    let marks_end = loaded.kind.facts.has_watch_list;
    let initial = request
        .initial_events(&revision.to_string(), objects)
        .filter(move |event| std::future::ready(marks_end || event.event_type() != EventType::Bookmark));
    Ok(loaded.replica.watch(head, request, initial, revision))
}
