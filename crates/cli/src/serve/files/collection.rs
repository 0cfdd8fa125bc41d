//! The objects of one resource, and the answers to get, list and watch.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, stream};
use http::Response;
use kubecodec::endpoint::ResourceVersionMatch;
use kubecodec::negotiation::MetaVersion;
use kubecodec::object::Document;
use kubecodec::schema::BuiltinResource;
use kubecodec::{
    Body, Event, Filter, Format, List, ListMeta, ListOptions, Object, Reply, Representation, Resource,
    ResourceBuilder, Status, Verb, View,
};
use kubecodec_apiserver::{Call, Kind};
use serde::Deserialize;
use tokio::task::coop::consume_budget;

use super::logs::Logs;
use crate::output::warn;
use crate::serve::settings::{READS, read_only_verbs};

/// The place of an object that no file has.
pub const IMPLIED: &str = "the implied namespaces";
const NAMESPACE: &str = "metadata.namespace";

/// An object, with what requests select it by, so that none of them has to read its metadata.
pub struct Entry {
    object: Object,
    /// Where in the files it is.
    place: String,
    /// Whether the user named its file.
    is_named: bool,
    name: String,
    namespace: String,
    labels: BTreeMap<String, Option<String>>,
}

impl Entry {
    pub fn new(object: Object, place: String, is_named: bool) -> Result<Self> {
        let kind = object.kind().unwrap_or_default();
        let name = object.name().with_context(|| format!("a {kind} has no metadata.name"))?.into_owned();
        let namespace = object.namespace().unwrap_or_default().into_owned();
        let labels = labels(&object).with_context(|| format!("{kind} {name:?}"))?;
        Ok(Self { object, place, is_named, name, namespace, labels })
    }

    pub fn object(&self) -> &Object {
        &self.object
    }

    pub fn place(&self) -> &str {
        &self.place
    }

    pub fn is_named(&self) -> bool {
        self.is_named
    }

    pub fn is_implied(&self) -> bool {
        self.place == IMPLIED
    }

    /// Manifests have no version to go by. kubectl would apply both, and so leave the later.
    fn replaces(&self, earlier: &Self, is_strict: bool) -> Result<bool> {
        let [own, other] = [self, earlier].map(|entry| entry.object.resource_version()?.parse::<u64>().ok());
        if own.is_some() || other.is_some() {
            return Ok(own > other);
        }
        let (kind, name) =
            (self.object.kind().unwrap_or_default(), format!("{}/{}", self.namespace, self.name));
        let name = name.trim_start_matches('/');
        let message =
            format!("{}: {kind} {name:?} is a duplicate of the one in {}", self.place, earlier.place);
        ensure!(!(is_strict || self.is_named && earlier.is_named), message);
        warn(format_args!("{message}, and replaces it"));
        Ok(true)
    }

    pub fn has_namespace(&self) -> bool {
        !self.namespace.is_empty()
    }

    /// Where kubectl would create it.
    pub fn namespace_or_default(&self) -> &str {
        if self.has_namespace() { &self.namespace } else { "default" }
    }

    fn matches(&self, resource: &Resource, options: &ListOptions) -> bool {
        options
            .label_selector()
            .matches(|key| self.labels.get(key).map(|value| value.as_deref().unwrap_or_default()))
            && options.field_selector().matches(|field| match field {
                NAMESPACE => Some(self.namespace.as_str().into()),
                _ => resource.selected_value(&self.object, field),
            })
    }
}

/// The metadata view has them as JSON, whatever the kind and the stored format.
fn labels(object: &Object) -> Result<BTreeMap<String, Option<String>>> {
    #[derive(Deserialize)]
    struct Partial {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        labels: Option<BTreeMap<String, Option<String>>>,
    }
    let view = Representation::new(Format::Json)
        .with_view(View::Metadata(MetaVersion::V1))
        .with_filter(Filter::without_managed_fields());
    let json = crate::limits::unlimited().encoder(view).object(object)?;
    let partial: Partial =
        serde_json::from_slice(&json).context("metadata.labels must map strings to strings")?;
    Ok(partial.metadata.labels.unwrap_or_default())
}

type Entries = Arc<[Arc<Entry>]>;

pub struct Collection {
    builder: ResourceBuilder,
    resource: Resource,
    resource_version: String,
    /// In the order of the files.
    all: Entries,
    by_namespace: HashMap<String, Entries>,
    /// By namespace, which is empty for a cluster's objects, and name.
    by_name: HashMap<(String, String), Arc<Entry>>,
    /// The answer to a list of everything, if the files held just that.
    saved: Option<Document>,
}

impl Collection {
    /// `latest` is the resourceVersion, unless `saved` has its own.
    pub fn new(
        builder: ResourceBuilder,
        entries: Vec<Entry>,
        saved: Option<List>,
        latest: &str,
        is_strict: bool,
    ) -> Result<Self> {
        let resource = builder.clone().build();
        let scoped = |entry: Entry| {
            let namespace = if resource.is_namespaced() { entry.namespace_or_default() } else { "" };
            Arc::new(Entry { namespace: namespace.to_owned(), ..entry })
        };
        let (count, mut all, mut positions) = (entries.len(), Vec::<Arc<Entry>>::new(), HashMap::new());
        for entry in entries.into_iter().map(scoped) {
            let position =
                *positions.entry((entry.namespace.clone(), entry.name.clone())).or_insert(all.len());
            match all.get_mut(position) {
                None => all.push(entry),
                Some(earlier) if entry.replaces(earlier, is_strict)? => *earlier = entry,
                Some(_) => {}
            }
        }
        let by_name = positions.into_iter().map(|(name, position)| (name, all[position].clone())).collect();
        let mut by_namespace = HashMap::<_, Vec<_>>::new();
        all.iter()
            .for_each(|entry| by_namespace.entry(entry.namespace.clone()).or_default().push(entry.clone()));
        let (saved, all) = (saved.filter(|_| all.len() == count), all.into());
        let resource_version =
            saved.as_ref().and_then(List::resource_version).unwrap_or(latest.into()).into_owned();
        // The token of a saved page means nothing here.
        let saved = saved.filter(|list| list.continue_token().is_none()).map(Document::List);
        let by_namespace = by_namespace.into_iter().map(|(name, entries)| (name, entries.into())).collect();
        Ok(Self { builder, resource, resource_version, all, by_namespace, by_name, saved })
    }

    pub fn resource(&self) -> &Resource {
        &self.resource
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// With all verbs.
    pub fn builder(&self) -> &ResourceBuilder {
        &self.builder
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.all.iter().map(|entry| &**entry)
    }

    pub fn into_kind(self, logs: &Arc<Logs>) -> Kind {
        let has_logs = (self.resource.group(), self.resource.plural()) == ("", "pods");
        let known =
            BuiltinResource::find(self.resource.group(), self.resource.version(), self.resource.plural());
        let verbs = known.filter(|_| self.is_empty()).map_or(READS.into(), read_only_verbs);
        let (resource, collection) = (self.builder.clone().verbs(verbs), Arc::new(self));
        let kind = Kind::custom(resource, move |call| collection.clone().answer(call));
        if has_logs { logs.add_to(kind) } else { kind }
    }

    async fn answer(self: Arc<Self>, call: Call) -> Result<Response<Body>, Status> {
        let (request, reply) = (call.request(), call.reply());
        match (request.verb(), request.path().name()) {
            (Verb::Create, _) => kubecodec_cluster::answer_review(&call, false).await,
            (Verb::Watch, _) => Ok(self.watch(&call)),
            (_, Some(name)) => self.get(reply, request.namespace(), name),
            (_, None) => self.list(reply, request.namespace(), request.options()).await,
        }
    }

    fn get(&self, reply: &Reply, namespace: Option<&str>, name: &str) -> Result<Response<Body>, Status> {
        let found = self.by_name.get(&(namespace.unwrap_or_default().to_owned(), name.to_owned()));
        Ok(reply.object(&found.ok_or_else(|| self.resource.not_found(name))?.object))
    }

    async fn list(
        &self,
        reply: &Reply,
        namespace: Option<&str>,
        options: &ListOptions,
    ) -> Result<Response<Body>, Status> {
        let candidates = self.candidates(namespace);
        let is_exact = options.resource_version_match() == Some(ResourceVersionMatch::Exact);
        if is_exact && options.resource_version() != Some(&self.resource_version) {
            return Err(Status::expired(format!("the only resourceVersion is {}", self.resource_version)));
        }
        let start = options.continue_token().map_or(Ok(0), |token| position(token, candidates.len()))?;
        let limit = options.limit().unwrap_or(usize::MAX);
        let selects = !options.label_selector().is_empty() || !options.field_selector().is_empty();
        let is_everything =
            !selects && start == 0 && candidates.len() == self.all.len() && limit >= self.all.len();
        if let Some(saved) = self.saved.as_ref().filter(|_| is_everything) {
            return Ok(reply.document_async(saved).await);
        }

        let (mut page, mut next) = (Vec::new(), None);
        for (index, entry) in candidates.iter().enumerate().skip(start) {
            pause_now_and_then(index).await;
            if selects && !entry.matches(&self.resource, options) {
                continue;
            }
            if page.len() == limit {
                next = Some(index);
                break;
            }
            page.push(entry.object.clone());
        }
        let mut meta = ListMeta::new(&self.resource_version);
        if let Some(next) = next {
            meta = meta.with_continue(format!("from-{next}"));
            // kube-apiserver gives no count with a selector either.
            if !selects {
                meta = meta.with_remaining_item_count((candidates.len() - next) as i64);
            }
        }
        Ok(reply.list_async(meta, page).await)
    }

    /// Nothing ever changes, so after the initial events a watch only stays open.
    fn watch(&self, call: &Call) -> Response<Body> {
        let (candidates, options) = (self.candidates(call.request().namespace()), call.request().options());
        let count = if options.starts_with_objects() { candidates.len() } else { 0 };
        let end = (options.send_initial_events() == Some(true))
            .then(|| Event::initial_events_end(&self.resource_version));
        let (resource, options) = (self.resource.clone(), options.clone());
        let indices = stream::iter(0..count).then(async |index| {
            pause_now_and_then(index).await;
            index
        });
        let initial = indices.filter_map(move |index| {
            let entry = &candidates[index];
            std::future::ready(entry.matches(&resource, &options).then(|| Event::added(entry.object.clone())))
        });
        call.watch(initial.chain(stream::iter(end)).chain(stream::pending()))
    }

    fn candidates(&self, namespace: Option<&str>) -> Entries {
        match namespace {
            Some(namespace) => self.by_namespace.get(namespace).cloned().unwrap_or_default(),
            None => self.all.clone(),
        }
    }
}

/// tokio pauses a task after 128 units of its budget, so here after about a thousand entries.
async fn pause_now_and_then(index: usize) {
    if index % 8 == 7 {
        consume_budget().await;
    }
}

fn position(token: &str, count: usize) -> Result<usize, Status> {
    let position = token.strip_prefix("from-").and_then(|digits| digits.parse().ok());
    let unknown = || Status::bad_request(format!("the continue token {token:?} is not from this list"));
    position.filter(|&position| position < count).ok_or_else(unknown)
}
