//! CustomResourceDefinitions become kinds, and take their objects with them when they go.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use http::Method;
use http::request::Parts;
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::schema::BuiltinResource;
use kubecodec::{Cause, Object, Resource, ResourceBuilder, ResourcePath, Status};
use kubecodec_apiserver::{Admission, ApiServer, Kind};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::builtin;
use super::local::{Place, send};
use crate::Settings;

const GROUP: &str = "apiextensions.k8s.io";
const PLURAL: &str = "customresourcedefinitions";
const CLEANUP: &str = "customresourcecleanup.apiextensions.k8s.io";

pub struct Definitions {
    server: ApiServer,
    settings: Settings,
    is_owner: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By `PLURAL.GROUP`, which is the name of a definition.
    installed: HashMap<String, Installed>,
    last_warning: String,
}

struct Installed {
    /// The uid and generation of its definition in the storage. Without them it is from a file.
    identity: Option<(String, i64)>,
    /// In any version that is served.
    place: Option<Place>,
}

pub(super) fn place() -> Place {
    Place::new(GROUP, "v1", PLURAL, false)
}

impl Definitions {
    pub(super) fn new(server: ApiServer, settings: Settings, is_owner: bool) -> Self {
        Self { server, settings, is_owner, state: Mutex::default() }
    }

    pub fn server(&self) -> &ApiServer {
        &self.server
    }

    pub fn may_change(head: &Parts) -> bool {
        let is_definition = |path: ResourcePath| (path.group(), path.resource()) == (GROUP, PLURAL);
        !head.method.is_safe() && ResourcePath::parse(head.uri.path()).is_some_and(is_definition)
    }

    /// One for each resource that is stored, built-in or not.
    pub(super) async fn places(&self) -> Vec<Place> {
        let stored = builtin::served(&self.settings).filter(|found| found.storage_prefix().is_some());
        let builtin = stored
            .map(|found| Place::new(found.group(), found.version(), found.plural(), found.is_namespaced()));
        builtin
            .chain(self.state.lock().await.installed.values().filter_map(|kind| kind.place.clone()))
            .collect()
    }

    /// Serves a kind that only a file describes.
    pub(super) async fn install_from_file(&self, definition: &Object) -> Result<(), Status> {
        self.install(&mut *self.state.lock().await, definition, None)
    }

    /// Serves a kind that has objects in the files, unless a definition has brought it.
    pub(super) async fn infer(&self, builder: ResourceBuilder) {
        let (resource, mut state) = (builder.clone().build(), self.state.lock().await);
        state.installed.entry(format!("{}.{}", resource.plural(), resource.group())).or_insert_with(|| {
            self.server.insert(Kind::new(self.settings.stored(builder)));
            Installed { identity: None, place: Some(place_of(&resource)) }
        });
    }

    fn install(
        &self,
        state: &mut State,
        object: &Object,
        identity: Option<(String, i64)>,
    ) -> Result<(), Status> {
        let unusable =
            |error| Status::internal(format_args!("CRD {:?}: {error}", object.name().unwrap_or_default()));
        let definition = CustomResourceDefinition::from_object(object).map_err(unusable)?;
        let kind =
            Kind::from_definition(&definition, |version| self.settings.stored(version)).map_err(unusable)?;
        let mut kind = kind.prune_stored(identity.is_some());
        if definition.has_conversion_webhook() {
            kind = kind.convert(|_, version| {
                Err(Status::internal(format_args!("only a webhook can make it {version}")))
            });
        }
        let stored = definition.bare_builder(definition.storage_version()).build();
        let served = definition.served_versions().min_by_key(|&version| version != stored.version());
        match served {
            Some(_) => self.server.insert(kind),
            None => self.server.remove(stored.group(), stored.plural()),
        }
        let place = served.map(|version| place_of(&definition.bare_builder(version).build()));
        state
            .installed
            .insert(format!("{}.{}", stored.plural(), stored.group()), Installed { identity, place });
        Ok(())
    }

    /// Brings the kinds in line with the storage, and gives the definitions that are being deleted.
    pub async fn install_all(&self) -> Option<Vec<Object>> {
        let mut state = self.state.lock().await;
        let outcome = self.try_install_all(&mut state).await;
        if let Some(status) = outcome.as_ref().err().filter(|status| status.message() != state.last_warning) {
            tracing::warn!(
                "some stored CRDs are not served; give them as files instead: {}",
                status.message()
            );
            state.last_warning = status.message().to_owned();
        }
        outcome.ok()
    }

    async fn try_install_all(&self, state: &mut State) -> Result<Vec<Object>, Status> {
        let stored = place().list(&self.server, None).await?;
        let is_stored = |name: &str| stored.iter().any(|found| found.name().as_deref() == Some(name));
        for (name, _) in state.installed.extract_if(|name, kind| kind.identity.is_some() && !is_stored(name))
        {
            name.split_once('.').inspect(|(plural, group)| self.server.remove(group, plural));
        }
        let mut failure = None;
        for found in &stored {
            let identity = Some((found.uid().unwrap_or_default().into(), found.generation().unwrap_or(0)));
            if state
                .installed
                .get(&*found.name().unwrap_or_default())
                .is_none_or(|kind| kind.identity != identity)
            {
                let definition = send(&self.server, Method::GET, &place().of(found), Bytes::new()).await;
                failure = definition
                    .and_then(|definition| self.install(state, &definition, identity))
                    .err()
                    .or(failure);
            }
        }
        let deleted = stored.into_iter().filter(|found| found.deletion_timestamp().is_some());
        failure.map_or_else(|| Ok(deleted.collect()), Err)
    }

    pub(super) async fn follow(self: Arc<Self>) {
        let act = async || {
            let Some(deleted) = self.install_all().await else { return self.is_owner };
            let mut is_done = true;
            for definition in deleted.iter().filter(|_| self.is_owner) {
                is_done &= self.clean_up(definition).await.unwrap_or(false);
            }
            !is_done
        };
        place().follow(&self.server, act).await
    }

    async fn clean_up(&self, definition: &Object) -> Result<bool, Status> {
        let (name, mut finalizers) = (definition.name().unwrap_or_default(), definition.finalizers());
        if finalizers.extract_if(.., |finalizer| finalizer == CLEANUP).count() == 0 {
            return Ok(true);
        }
        let objects = self.state.lock().await.installed.get(&*name).and_then(|kind| kind.place.clone());
        if let Some(objects) = objects
            && !objects.clear(&self.server, None).await?
        {
            return Ok(false);
        }
        let patch =
            json!({"metadata": {"resourceVersion": definition.resource_version(), "finalizers": finalizers}});
        send(&self.server, Method::PATCH, &place().of(definition), patch.to_string().into())
            .await
            .map(|_| true)
    }
}

pub(super) fn place_of(resource: &Resource) -> Place {
    Place::new(resource.group(), resource.version(), resource.plural(), resource.is_namespaced())
}

pub(super) fn with_rules(kind: Kind) -> Kind {
    kind.admit(admit).admit_delete(|definition, write| {
        if write.old().is_some_and(|old| old["metadata"]["deletionTimestamp"].is_null()) {
            let others = definition["metadata"]["finalizers"].as_array().into_iter().flatten().cloned();
            definition["metadata"]["finalizers"] = others.chain([CLEANUP.into()]).collect();
        }
        Ok(())
    })
}

fn admit(object: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    if write.subresource().is_some() {
        return Ok(());
    }
    let refuse = |field: &str, why: &dyn std::fmt::Display| write.invalid([Cause::invalid(field, why)]);
    let definition = CustomResourceDefinition::from_serde(object);
    let definition = definition.map_err(|error| refuse(error.path().as_deref().unwrap_or("spec"), &error))?;
    let (stored, spec) = (definition.bare_builder(definition.storage_version()).build(), &object["spec"]);
    let (group, name) = (stored.group(), format!("{}.{}", stored.plural(), stored.group()));
    let marked =
        spec["versions"].as_array().into_iter().flatten().filter(|version| version["storage"] == true);
    if !group.contains('.')
        || BuiltinResource::all().iter().any(|own| (own.group(), own.plural()) == (group, stored.plural()))
    {
        return Err(refuse("spec.group", &"it must be a domain, and have no built-in resource of this name"));
    } else if object["metadata"]["name"] != name {
        return Err(refuse("metadata.name", &format_args!("it must be {name:?}")));
    } else if marked.count() != 1 {
        return Err(refuse("spec.versions", &"exactly one must be the storage version"));
    } else if write.old().is_some_and(|old| {
        old["spec"]["scope"] != spec["scope"] || old["spec"]["names"]["kind"] != stored.kind()
    }) {
        return Err(refuse("spec", &"the scope and the kind cannot change"));
    }
    fill(&mut object["spec"]["names"]["singular"], stored.kind().to_lowercase());
    fill(&mut object["spec"]["names"]["listKind"], definition.list_kind());
    fill(&mut object["spec"]["conversion"], json!({"strategy": "None"}));
    establish(object, stored.version());
    Ok(())
}

fn fill(field: &mut Value, default: impl Into<Value>) {
    if field.is_null() || field == "" {
        *field = default.into();
    }
}

/// Clients wait for these conditions before they use the kind.
fn establish(object: &mut Value, storage_version: &str) {
    let since = object["metadata"]["creationTimestamp"].clone();
    let condition =
        |name, reason| json!({"type": name, "status": "True", "lastTransitionTime": since, "reason": reason});
    let conditions =
        [condition("NamesAccepted", "NoConflicts"), condition("Established", "InitialNamesAccepted")];
    fill(&mut object["status"]["conditions"], conditions);
    object["status"]["acceptedNames"] = object["spec"]["names"].clone();
    let mut versions = object["status"]["storedVersions"].as_array().cloned().unwrap_or_default();
    if !versions.iter().any(|version| version == storage_version) {
        versions.push(storage_version.into());
    }
    object["status"]["storedVersions"] = versions.into();
}
