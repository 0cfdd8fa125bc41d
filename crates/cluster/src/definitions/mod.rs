//! CustomResourceDefinitions become kinds, and take their objects with them when they go.

mod approval;
mod converted;
mod fields;
mod kind;
mod names;
mod rules;
mod validation;
mod webhook;
mod writes;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use http::{Request, StatusCode};
use kubecodec::object::Reason;
use kubecodec::{Object, ResourceBuilder, ResourcePath, Status};
use kubecodec_apiserver::webhook::Client;
use kubecodec_apiserver::{ApiServer, Kind, Objects};
use names::TakenNames;
use rules::CLEANUP_FINALIZER;
pub(crate) use rules::with_rules;
use serde_json::Value;
use tokio::sync::Mutex;
use writes::{Write, Writes};

use crate::conditions;
use crate::controller::{self, Controller};
use crate::json::{items, text};
use crate::lookup::DEFINITIONS;
use crate::settings::Settings;

const GROUP: &str = DEFINITIONS[0];
const PLURAL: &str = DEFINITIONS[2];

/// The custom kinds of a server.
pub(crate) struct Definitions {
    server: ApiServer,
    stored: Objects,
    settings: Settings,
    webhooks: Client,
    writes: Writes,
    state: Mutex<State>,
}

/// Definitions are known by their name, which is `PLURAL.GROUP`.
#[derive(Default)]
struct State {
    stored: HashMap<String, Known>,
    /// Those that are served from files, and not from the storage.
    unstored: HashSet<String>,
    names: TakenNames,
    /// Those that want a name that another has.
    waiting: BTreeSet<String>,
    last_failure: String,
    hasher: RandomState,
}

/// What has been done about a stored definition.
#[derive(Default)]
struct Known {
    uid: String,
    /// The resourceVersion of which nothing is left to install or to report.
    settled: Option<String>,
    /// The hash of the `spec` that was last installed. The generation would not do, since a delete raises it.
    installed: Option<u64>,
    is_served: bool,
    /// Shared with the kind, since to replace that would end its watches before their DELETED events.
    is_terminating: Arc<AtomicBool>,
    /// The count of writes when it began to terminate. No later one creates an object.
    writes_before_deletion: Option<u64>,
    /// Kept between the tries to delete them.
    objects: Option<Objects>,
}

impl Definitions {
    pub(crate) fn new(server: ApiServer, settings: Settings) -> Self {
        let stored = server.objects(GROUP, "v1", PLURAL).expect("every release has CRDs");
        let webhooks = Client::loopback(server.downgrade());
        Self { server, stored, settings, webhooks, writes: Writes::default(), state: Mutex::default() }
    }

    /// `None` unless the request may change definitions.
    pub(crate) fn path_written_by<B>(request: &Request<B>) -> Option<ResourcePath> {
        if request.method().is_safe() {
            return None;
        }
        ResourcePath::parse(request.uri().path())
            .filter(|path| path.group() == GROUP && path.resource() == PLURAL)
    }

    /// To be held until the request is answered. `None` unless it may create a custom object.
    pub(crate) fn note_write<B>(&self, request: &Request<B>) -> Option<Write<'_>> {
        if request.method().is_safe() {
            return None;
        }
        let path = ResourcePath::parse(request.uri().path()).filter(|path| path.group().contains('.'))?;
        Some(self.writes.start(format!("{}.{}", path.resource(), path.group())))
    }

    /// Catches up with a request. If that fails, the background task does it.
    pub(crate) async fn install_written(&self, path: &ResourcePath, written: Option<&Object>) {
        let created = written.and_then(Object::name);
        match path.name().or(created.as_deref()) {
            Some(name) => _ = self.install_named(name).await,
            None => _ = self.install_stored().await,
        }
    }

    /// Serves the kind of a definition that is not in the storage.
    pub(crate) async fn install_unstored(&self, definition: &Object) -> Result<(), Status> {
        let spec = spec_of(definition);
        let name = fields::definition_name(&spec);
        let kind = kind::served(&spec, &self.settings, &self.webhooks);
        let kind = kind.map_err(|error| Status::internal(format_args!("CRD {name:?}: {error}")))?;
        self.server.insert(kind);
        self.state.lock().await.unstored.insert(name);
        Ok(())
    }

    /// Serves a kind, unless a definition has brought it.
    pub(crate) async fn install_undefined(&self, builder: ResourceBuilder) {
        let resource = builder.clone().build();
        let name = format!("{}.{}", resource.plural(), resource.group());
        let mut state = self.state.lock().await;
        if !state.stored.get(&name).is_some_and(|known| known.is_served) && state.unstored.insert(name) {
            self.server.insert(Kind::new(self.settings.adjust_stored(builder)));
        }
    }

    /// Brings all kinds in line with the storage, and gives the names of the definitions with work left.
    pub(crate) fn install_stored(&self) -> BoxFuture<'_, Result<Vec<String>, Status>> {
        Box::pin(async move {
            let state = &mut *self.state.lock().await;
            let mut all = Vec::new();
            let mut first_unreadable = Ok(());
            for definition in state.log_failure(self.stored.try_list(None).await)? {
                first_unreadable = first_unreadable.and(definition.map(|definition| all.push(definition)));
            }
            let is_whole = state.log_failure(first_unreadable).is_ok();
            // Of two that want a name, the one that was written first gets it.
            all.sort_by_cached_key(|found| {
                found.resource_version().and_then(|version| version.parse::<u64>().ok())
            });
            let names: HashSet<_> = all.iter().filter_map(Object::name).collect();
            let gone =
                Vec::from_iter(state.stored.keys().filter(|name| !names.contains(name.as_str())).cloned());
            let mut unfinished = Vec::new();
            if is_whole {
                gone.iter().for_each(|name| self.uninstall(state, name));
            } else {
                // They may be among those that cannot be read, which only a read by name can tell.
                unfinished = gone;
            }
            for definition in &all {
                let name = definition.name().unwrap_or_default();
                if !state.stored.contains_key(&*name) {
                    state.names.hold(&name, &controller::status_of(definition)["acceptedNames"]);
                }
            }
            for definition in &all {
                let name = definition.name().unwrap_or_default().into_owned();
                let has_failed = self.install(state, definition).await.is_err();
                if has_failed || controller::is_deleted(definition) || state.waiting.contains(&name) {
                    unfinished.push(name);
                }
            }
            Ok(unfinished)
        })
    }

    /// Brings one kind in line with the storage, and then those that waited for its names. Gives its definition.
    fn install_named<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Option<Object>, Status>> {
        Box::pin(async move {
            let state = &mut *self.state.lock().await;
            let definition = match state.log_failure(self.stored.get(None, name).await)? {
                Some(definition) => Some(self.install(state, &definition).await?),
                None => {
                    self.uninstall(state, name);
                    None
                }
            };
            while let Some(group) = state.names.released_group() {
                let rivals = state.waiting.iter().filter(|waiting| fields::group_of(waiting) == group);
                for rival in Vec::from_iter(rivals.cloned()) {
                    let outcome = match self.stored.get(None, &rival).await {
                        Ok(Some(rival)) => self.install(state, &rival).await.map(drop),
                        other => other.map(drop),
                    };
                    if let Err(failure) = outcome {
                        state.names.release_again(group);
                        return Err(failure);
                    }
                }
            }
            Ok(definition)
        })
    }

    /// Accepts the names that are free, serves the kind under them, and says so in the status.
    async fn install(&self, state: &mut State, definition: &Object) -> Result<Object, Status> {
        let name = definition.name().unwrap_or_default().into_owned();
        let uid = definition.uid().unwrap_or_default().into_owned();
        if state.stored.get(&name).is_some_and(|known| known.uid != uid) {
            self.uninstall(state, &name);
        }
        let known = state.stored.entry(name.clone()).or_insert_with(|| Known { uid, ..Known::default() });
        if known.settled.as_deref() == definition.resource_version().as_deref()
            && !state.waiting.contains(&name)
        {
            return Ok(definition.clone());
        }
        known.is_terminating.store(controller::is_deleted(definition), Ordering::SeqCst);
        if controller::is_deleted(definition) {
            known.writes_before_deletion.get_or_insert_with(|| self.writes.count());
        }

        let mut spec = spec_of(definition);
        let mut status = controller::status_of(definition);
        rules::fill_defaults(&mut spec);
        if state.names.accept(&name, &spec["names"], &mut status) {
            state.waiting.remove(&name);
        } else {
            state.waiting.insert(name.clone());
        }
        approval::report(
            text(&spec["group"]),
            definition.annotation(approval::ANNOTATION).as_deref(),
            &mut status,
        );

        spec["names"] = status["acceptedNames"].clone();
        let wanted = Some(state.hasher.hash_one(&spec));
        if conditions::is_true(&status, "Established") && known.installed != wanted {
            known.installed = wanted;
            known.objects = None;
            if let Err(why) = self.serve(&name, &spec, known) {
                tracing::warn!("the stored CRD {name:?} is not served: {why}");
            }
        }

        let mut definition = definition.clone();
        if self.settings.owns_storage() {
            match controller::update_status(&self.stored, &definition, status).await {
                Ok(updated) => definition = updated,
                // Its names are malformed, which the log has said. Another try would be no different.
                Err(refusal) if refusal.reason() == Reason::Invalid => {}
                Err(failure) => return Err(failure),
            }
        }
        known.settled = definition.resource_version().map(String::from);
        Ok(definition)
    }

    fn serve(&self, name: &str, spec: &Value, known: &mut Known) -> Result<(), String> {
        kind::check_has_own_keys(name, spec)?;
        let kind = kind::served(spec, &self.settings, &self.webhooks).map_err(|error| error.to_string())?;
        let is_terminating = known.is_terminating.clone();
        let kind = kind.prune_stored(true).mutate(move |write| {
            let is_refused = write.old().is_none() && is_terminating.load(Ordering::SeqCst);
            let why = "create not allowed while custom resource definition is terminating";
            Box::pin(std::future::ready(if is_refused { Err(write.forbidden(why)) } else { Ok(()) }))
        });
        if items(&spec["versions"]).iter().any(|version| version["served"] == true) {
            self.server.insert(kind);
        } else {
            self.server.remove(text(&spec["group"]), text(&spec["names"]["plural"]));
        }
        known.is_served = true;
        Ok(())
    }

    fn uninstall(&self, state: &mut State, name: &str) {
        state.names.hold(name, &Value::Null);
        state.waiting.remove(name);
        if state.stored.remove(name).is_some_and(|known| known.is_served)
            && let Some((plural, group)) = name.split_once('.')
        {
            self.server.remove(group, plural);
        }
    }

    /// Other replicas write definitions too.
    pub(crate) async fn follow(self: Arc<Self>) {
        controller::follow(&self.stored, &*self).await;
    }

    /// Deletes the objects of a deleted definition, and tells whether they are gone.
    async fn clean_up(&self, definition: &Object) -> Result<bool, Status> {
        // Asked first, so that what such a write has stored is among the objects that are deleted now.
        let is_quiet = self.no_write_can_create(definition).await;
        let left = match self.objects_of(definition).await {
            // With no policy, so that an object's finalizer `orphan` saves its dependents.
            Some(objects) => controller::delete_all(&objects, None, None).await.map(|held| held.len()),
            None => Ok(0),
        };
        let (reason, message) = match &left {
            Ok(0) if !is_quiet => {
                ("InstanceDeletionInProgress", "a write to its objects is under way".into())
            }
            Ok(0) => ("InstanceDeletionCompleted", "its objects are gone".into()),
            Ok(count) => {
                ("InstanceDeletionInProgress", format!("finalizers hold back {count} of its objects"))
            }
            Err(failure) => {
                ("InstanceDeletionFailed", format!("cannot delete its objects: {}", failure.message()))
            }
        };
        let is_empty = is_quiet && matches!(left, Ok(0));
        let mut status = controller::status_of(definition);
        conditions::set(&mut status, "Terminating", !is_empty, reason, &message);
        let definition = controller::update_status(&self.stored, definition, status).await?;
        if is_empty {
            controller::remove_finalizer(&self.stored, &definition, None, "metadata", CLEANUP_FINALIZER)
                .await?;
        }
        Ok(is_empty)
    }

    async fn no_write_can_create(&self, definition: &Object) -> bool {
        let name = definition.name().unwrap_or_default();
        let count = self.state.lock().await.stored.get(&*name).and_then(|known| known.writes_before_deletion);
        count.is_none_or(|count| self.writes.have_ended(count, &name))
    }

    async fn objects_of(&self, definition: &Object) -> Option<Objects> {
        let mut state = self.state.lock().await;
        let name = definition.name()?;
        let known = state.stored.get_mut(&*name)?;
        if known.objects.is_none() {
            let spec = spec_of(definition);
            kind::check_has_own_keys(&name, &spec).ok()?;
            let kind = kind::without_schema(&spec, &controller::status_of(definition), &self.settings)?;
            known.objects = self.server.objects_of(kind);
        }
        known.objects.clone()
    }
}

impl Controller for Definitions {
    async fn survey(&self) -> Result<Vec<String>, Status> {
        self.install_stored().await
    }

    fn is_concerned(&self, _: &Object) -> bool {
        true
    }

    async fn reconcile(&self, name: &str) -> Result<bool, Status> {
        let Some(definition) = self.install_named(name).await? else { return Ok(true) };
        let is_held = definition.finalizers().iter().any(|finalizer| finalizer == CLEANUP_FINALIZER);
        if is_held && controller::is_deleted(&definition) && self.settings.owns_storage() {
            return self.clean_up(&definition).await;
        }
        Ok(true)
    }
}

impl State {
    /// Logs a failure to read, unless it is the same as the last.
    fn log_failure<T>(&mut self, outcome: Result<T, Status>) -> Result<T, Status> {
        if let Err(failure) = &outcome
            && failure.code().is_server_error()
            && failure.message() != self.last_failure
        {
            self.last_failure = failure.message().to_owned();
            let what = match failure.code() {
                StatusCode::INTERNAL_SERVER_ERROR => {
                    "a stored CRD that cannot be read is not served; give it as a file instead"
                }
                _ => "the storage does not answer, so the custom kinds stay as they are",
            };
            tracing::warn!("{what}: {}", failure.message());
        }
        outcome
    }
}

fn spec_of(definition: &Object) -> Value {
    definition.field(&["spec"]).ok().flatten().filter(Value::is_object).unwrap_or_default()
}
