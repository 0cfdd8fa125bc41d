//! A collection as it is served: one revision that never changes.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};
use http::Response;
use kubecodec::endpoint::{At, ListSource, Page, ResourceRequest, Run};
use kubecodec::object::Document;
use kubecodec::schema::BuiltinResource;
use kubecodec::{Body, Object, Status, Verb};
use kubecodec_apiserver::{Call, Kind};

use super::collection::Collection;
use super::logs::Logs;
use crate::serve::settings::{READS, read_only_verbs};

/// How many objects a list takes at once while it selects.
const RUN: usize = 1000;

#[derive(Default)]
struct Snapshot {
    revision: u64,
    /// In the order of the files.
    all: Vec<Object>,
    by_namespace: HashMap<String, Vec<Object>>,
    /// By namespace, which is empty for a cluster's objects, and name.
    by_name: HashMap<(String, String), Object>,
    saved: Option<Document>,
}

pub fn into_kind(collection: &Collection, logs: &Arc<Logs>) -> Result<Kind> {
    let resource = collection.resource();
    let known = BuiltinResource::find(resource.group(), resource.version(), resource.plural());
    let verbs = known.filter(|_| collection.is_empty()).map_or(READS.into(), read_only_verbs);
    let snapshot = Arc::new(Snapshot::of(collection)?);
    let kind =
        Kind::custom(collection.builder().clone().verbs(verbs), move |call| snapshot.clone().answer(call));
    Ok(if resource.group().is_empty() && resource.plural() == "pods" { logs.add_to(kind) } else { kind })
}

impl Snapshot {
    fn of(collection: &Collection) -> Result<Self> {
        let saved = collection.saved().cloned().map(Document::List);
        let mut snapshot = Self { revision: collection.revision(), saved, ..Self::default() };
        for entry in collection.entries() {
            let mut object = entry.object().clone();
            let namespace =
                if collection.resource().is_namespaced() { entry.namespace_or_default() } else { "" };
            if !namespace.is_empty() && object.namespace().as_deref() != Some(namespace) {
                object = object.with_namespace(namespace).with_context(|| entry.place().to_owned())?;
                snapshot.saved = None;
            }
            snapshot
                .by_name
                .insert((namespace.into(), object.name().unwrap_or_default().into()), object.clone());
            snapshot.by_namespace.entry(namespace.into()).or_default().push(object.clone());
            snapshot.all.push(object);
        }
        Ok(snapshot)
    }

    async fn answer(self: Arc<Self>, call: Call) -> Result<Response<Body>, Status> {
        let (request, reply) = (call.request(), call.reply());
        match (request.verb(), request.path().name()) {
            (Verb::Create, _) => kubecodec_cluster::answer_review(&call).await,
            // Nothing ever changes, so after the initial events a watch only stays open.
            (Verb::Watch, _) => {
                let objects = self.within(request).iter().cloned();
                Ok(call.watch(
                    request.initial_events(&self.revision.to_string(), objects).chain(stream::pending()),
                ))
            }
            (_, Some(name)) => {
                let found = self.by_name.get(&(request.namespace().unwrap_or_default().into(), name.into()));
                Ok(reply.object(found.ok_or_else(|| call.resource().not_found(name))?))
            }
            (_, None) => {
                let Page { objects, meta, .. } = request.page(&*self).await?;
                Ok(match self.saved.as_ref().filter(|_| objects.len() == self.all.len()) {
                    Some(saved) => reply.document_async(saved).await,
                    None => reply.list_async(meta, objects).await,
                })
            }
        }
    }

    fn within(&self, request: &ResourceRequest) -> &[Object] {
        match request.namespace() {
            Some(namespace) => self.by_namespace.get(namespace).map_or(&[], Vec::as_slice),
            None => &self.all,
        }
    }
}

impl ListSource for Snapshot {
    async fn read(
        &self,
        request: &ResourceRequest,
        at: At,
        start: &str,
        wanted: Option<usize>,
    ) -> Result<Run, Status> {
        if matches!(at, At::Exactly(revision) if revision != self.revision) {
            return Err(Status::expired(format!("the only resourceVersion is {}", self.revision)));
        }
        let start = if start.is_empty() { Some(0) } else { start.parse::<usize>().ok() };
        let Some((start, rest)) = start.and_then(|start| Some((start, self.within(request).get(start..)?)))
        else {
            return Err(Status::bad_request("continue: this token is not from this list"));
        };
        let objects = Vec::from_iter(rest.iter().take(wanted.unwrap_or(RUN)).cloned().map(Ok));
        Ok(Run {
            revision: self.revision,
            remaining: (rest.len() - objects.len()) as u64,
            objects,
            start_after: Box::new(move |index| (start + index + 1).to_string()),
        })
    }
}
