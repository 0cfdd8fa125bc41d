//! CustomResourceDefinitions become kinds, and take their objects with them when they go.

mod rules;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use http::Request;
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::{Object, ResourceBuilder, ResourcePath, Status};
use kubecodec_apiserver::{ApiServer, Kind, Objects};
pub(crate) use rules::with_rules;
use rules::{CLEANUP_FINALIZER, definition_name};
use tokio::sync::Mutex;

use crate::controller;
use crate::settings::Settings;

const GROUP: &str = "apiextensions.k8s.io";
const PLURAL: &str = "customresourcedefinitions";

/// The custom kinds of a server.
pub(crate) struct Definitions {
    server: ApiServer,
    stored: Objects,
    settings: Settings,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By `PLURAL.GROUP`, which is the name of a definition. A kind whose definition is not stored has `None`.
    installed: HashMap<String, Option<Generation>>,
    last_warning: String,
}

/// Changes whenever the `spec` of a definition may have.
#[derive(PartialEq)]
struct Generation {
    uid: String,
    number: Option<i64>,
}

impl Definitions {
    pub(crate) fn new(server: ApiServer, settings: Settings) -> Self {
        let stored = server.objects(GROUP, "v1", PLURAL).expect("every release has CRDs");
        Self { server, stored, settings, state: Mutex::default() }
    }

    pub(crate) fn may_be_changed_by<B>(request: &Request<B>) -> bool {
        let is_definition = |path: ResourcePath| path.group() == GROUP && path.resource() == PLURAL;
        !request.method().is_safe() && ResourcePath::parse(request.uri().path()).is_some_and(is_definition)
    }

    /// Serves the kind of a definition that is not in the storage.
    pub(crate) async fn install_unstored(&self, definition: &Object) -> Result<(), Status> {
        self.install(&mut *self.state.lock().await, definition, None)
    }

    /// Serves a kind, unless a definition has brought it.
    pub(crate) async fn install_undefined(&self, builder: ResourceBuilder) {
        let name = definition_name(&builder.clone().build());
        self.state.lock().await.installed.entry(name).or_insert_with(|| {
            self.server.insert(Kind::new(self.settings.adjust_stored(builder)));
            None
        });
    }

    /// Brings the kinds in line with the storage, and gives the definitions there. A failure goes to the log.
    pub(crate) async fn install_stored(&self) -> Option<Vec<Object>> {
        let mut state = self.state.lock().await;
        let outcome = self.try_install_stored(&mut state).await;
        if let Err(status) = &outcome
            && status.message() != state.last_warning
        {
            tracing::warn!(
                "some stored CRDs are not served; give them as files instead: {}",
                status.message()
            );
            state.last_warning = status.message().to_owned();
        }
        outcome.ok()
    }

    async fn try_install_stored(&self, state: &mut State) -> Result<Vec<Object>, Status> {
        let stored = self.stored.list(None).await?;
        let names: HashSet<_> = stored.iter().filter_map(Object::name).collect();
        let gone =
            state.installed.extract_if(|name, generation| generation.is_some() && !names.contains(&**name));
        for (name, _) in gone {
            if let Some((plural, group)) = name.split_once('.') {
                self.server.remove(group, plural);
            }
        }
        let mut failure = None;
        for definition in &stored {
            let uid = definition.uid().unwrap_or_default().into();
            let generation = Some(Generation { uid, number: definition.generation() });
            let installed = state.installed.get(&*definition.name().unwrap_or_default());
            if installed != Some(&generation)
                && let Err(status) = self.install(state, definition, generation)
            {
                failure = Some(status);
            }
        }
        match failure {
            Some(status) => Err(status),
            None => Ok(stored),
        }
    }

    fn install(
        &self,
        state: &mut State,
        object: &Object,
        generation: Option<Generation>,
    ) -> Result<(), Status> {
        let unusable =
            |error| Status::internal(format_args!("CRD {:?}: {error}", object.name().unwrap_or_default()));
        let definition = CustomResourceDefinition::from_stored(object).map_err(unusable)?;
        let mut kind = Kind::from_definition(&definition, |version| self.settings.adjust_stored(version))
            .map_err(unusable)?
            .prune_stored(generation.is_some());
        if definition.has_conversion_webhook() {
            kind = kind.convert(|_, version| {
                Err(Status::internal(format_args!("only a webhook can make it {version}")))
            });
        }
        let stored = definition.bare_builder(definition.storage_version()).build();
        match definition.served_versions().next() {
            Some(_) => self.server.insert(kind),
            None => self.server.remove(stored.group(), stored.plural()),
        }
        state.installed.insert(definition_name(&stored), generation);
        Ok(())
    }

    /// Other replicas write definitions too.
    pub(crate) async fn follow(self: Arc<Self>) {
        controller::follow(&self.stored, || self.reconcile()).await;
    }

    /// Tells whether no work is left.
    async fn reconcile(&self) -> bool {
        let stored = self.install_stored().await;
        if !self.settings.owns_storage() {
            return true;
        }
        let Some(stored) = stored else { return false };
        let mut is_done = true;
        for definition in stored.iter().filter(|definition| controller::is_deleted(definition)) {
            is_done &= self.clean_up(definition).await.unwrap_or(false);
        }
        is_done
    }

    /// Tells whether the objects of a deleted definition are gone.
    async fn clean_up(&self, definition: &Object) -> Result<bool, Status> {
        if !definition.finalizers().iter().any(|finalizer| finalizer == CLEANUP_FINALIZER) {
            return Ok(true);
        }
        let name = definition.name().unwrap_or_default();
        let kinds = self.server.all_objects();
        if let Some(objects) = kinds.iter().find(|objects| definition_name(objects.resource()) == name)
            && !controller::delete_all(objects, None).await?
        {
            return Ok(false);
        }
        controller::remove_finalizer(&self.stored, definition, None, "metadata", CLEANUP_FINALIZER).await?;
        Ok(true)
    }
}
