//! Kinds whose objects are made when they are read.

mod snapshot;

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use http::Response;
use kubecodec::{Body, Event, ListMeta, Object, ResourceBuilder, Status, Verb};
use snapshot::Snapshot;

use super::{Call, Kind};

impl Kind {
    /// A kind with no storage, as in a metrics server. It has get and list, for each of which `read` gives
    /// the objects. They are then selected by namespace, name and selectors, so `read` may give too many.
    pub fn computed<F>(resource: ResourceBuilder, read: impl Fn(Call) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Vec<Object>, Status>> + Send + 'static,
    {
        Self::custom(resource.verbs([Verb::Get, Verb::List]).without_subresources(), move |call| {
            let objects = read(call.clone());
            async move { get_or_list(&call, ListMeta::default(), objects.await?).await }
        })
    }

    /// A [computed](Self::computed) kind that can be watched too. Each watch calls `read` again whenever the future
    /// of `changed` completes, and sends what differs. That future is made before the read that it follows, so a
    /// notification in between is not missed.
    ///
    /// The server sets each `resourceVersion` to a digest of the content, so versions have no order.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use kubecodec::{Object, Resource, Status};
    /// use kubecodec_apiserver::Kind;
    ///
    /// let read = async |_| {
    ///     let gauge = serde_json::json!({"metadata": {"name": "pid"}, "value": std::process::id()});
    ///     Ok(vec![Object::from_serde(&gauge).map_err(Status::internal)?])
    /// };
    /// let gauges = Resource::builder("example.com", "v1", "Gauge").namespaced(false);
    /// let gauges = Kind::watched(gauges, read, || tokio::time::sleep(Duration::from_secs(5)));
    /// ```
    pub fn watched<F, C>(
        resource: ResourceBuilder,
        read: impl Fn(Call) -> F + Send + Sync + 'static,
        changed: impl Fn() -> C + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Vec<Object>, Status>> + Send + 'static,
        C: Future<Output = ()> + Send + 'static,
    {
        let (read, changed) = (Arc::new(read), Arc::new(changed));
        Self::custom(
            resource.verbs([Verb::Get, Verb::List, Verb::Watch]).without_subresources(),
            move |call| {
                let (read, changed) = (read.clone(), changed.clone());
                let snapshot = move |call: Call| {
                    let objects = read(call.clone());
                    async move { Snapshot::of(call.request(), objects.await?).await }
                };
                async move {
                    if call.request().verb() == Verb::Watch {
                        return watch(call, snapshot, move || changed()).await;
                    }
                    let present = snapshot(call.clone()).await?;
                    get_or_list(&call, ListMeta::new(present.version()), present.into_objects()).await
                }
            },
        )
    }
}

async fn get_or_list(call: &Call, meta: ListMeta, objects: Vec<Object>) -> Result<Response<Body>, Status> {
    let (request, resource) = (call.request(), call.resource());
    match (request.verb(), request.path().name()) {
        (Verb::List, _) => Ok(request.list_matching(meta, objects).await),
        (Verb::Get, Some(name)) => {
            let found = objects.into_iter().find(|object| request.matches(object));
            Ok(request.reply().object(&found.ok_or_else(|| resource.not_found(name))?))
        }
        (verb, _) => Err(resource.method_not_allowed(verb)),
    }
}

async fn watch<F, C>(
    call: Call,
    snapshot: impl Fn(Call) -> F + Send + 'static,
    changed: impl Fn() -> C + Send + 'static,
) -> Result<Response<Body>, Status>
where
    F: Future<Output = Result<Snapshot, Status>> + Send + 'static,
    C: Future<Output = ()> + Send + 'static,
{
    let next_change = changed();
    let present = snapshot(call.clone()).await?;
    let first = first_events(&call, &present).unwrap_or_else(|status| vec![Event::error(&status)]);
    let state = (call.clone(), snapshot, changed, present, next_change);
    // The reply ends the watch after an error.
    let later = stream::unfold(state, async |(call, snapshot, changed, mut known, change)| {
        change.await;
        let next_change = changed();
        let events = snapshot(call.clone()).await.and_then(|present| known.advance_to(&present));
        let events = events.unwrap_or_else(|status| vec![Event::error(&status)]);
        Some((stream::iter(events), (call, snapshot, changed, known, next_change)))
    });
    Ok(call.watch(stream::iter(first).chain(later.flatten())))
}

fn first_events(call: &Call, present: &Snapshot) -> Result<Vec<Event>, Status> {
    let options = call.request().options();
    if !options.starts_with_objects() {
        let since = options.resource_version().filter(|&version| version != "0");
        return since.map_or(Ok(Vec::new()), |version| present.events_since(version));
    }
    let mut events = Snapshot::default().advance_to(present)?;
    if options.send_initial_events() == Some(true) {
        events.push(Event::initial_events_end(&present.version()));
    }
    Ok(events)
}
