//! The objects that a cluster starts with. Those that are already in the storage stay as they are.

use std::collections::{HashMap, HashSet};

use http::StatusCode;
use kubecodec::object::Reason;
use kubecodec::schema::BuiltinResource;
use kubecodec::{Object, Status};
use kubecodec_apiserver::storage::is_full;
use kubecodec_apiserver::{ApiServer, Objects};
use serde_json::json;

use crate::access::rbac;
use crate::controller::{ignoring, is_deleted};
use crate::error::Error;
use crate::json::items;
use crate::lookup::{DEFINITIONS, NAMESPACES, field};
use crate::{namespaces, system};

pub(crate) struct Seed {
    pub object: Object,
    pub origin: String,
    /// Whether the cluster starts without it, if it is refused.
    pub is_optional: bool,
}

/// The order in which objects are stored, so that the order of the files does not matter.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Restored,
    ReadByPlugins,
    StatedAddresses,
    Other,
}

impl Seed {
    /// One that every cluster has.
    fn usual(object: Object) -> Self {
        let origin =
            format!("the {} {:?}", object.kind().unwrap_or_default(), object.name().unwrap_or_default());
        Self { object, origin, is_optional: true }
    }

    pub(crate) fn is_definition(&self) -> bool {
        self.type_name() == ["apiextensions.k8s.io/v1", "CustomResourceDefinition"]
    }

    fn is_namespace(&self) -> bool {
        self.type_name() == ["v1", "Namespace"]
    }

    fn stage(&self) -> Stage {
        let states_its_values = || {
            let spec = field(&self.object, &["spec"]).unwrap_or_default();
            let has_node_port = items(&spec["ports"]).iter().any(|port| !port["nodePort"].is_null());
            has_node_port || !spec["clusterIP"].is_null() || !spec["healthCheckNodePort"].is_null()
        };
        match self.type_name() {
            _ if self.object.uid().is_some() => Stage::Restored,
            [
                _,
                "IngressClass" | "LimitRange" | "PriorityClass" | "RuntimeClass" | "ServiceAccount"
                | "ServiceCIDR" | "StorageClass",
            ] => Stage::ReadByPlugins,
            ["v1", "Service"] if states_its_values() => Stage::StatedAddresses,
            _ => Stage::Other,
        }
    }

    fn type_name(&self) -> [&str; 2] {
        [self.object.api_version(), self.object.kind()].map(Option::unwrap_or_default)
    }

    /// Notes a refusal in `skipped`, if the cluster can start without this. A failing storage is no refusal.
    pub(crate) fn settle(&self, outcome: Result<(), Status>, skipped: &mut Vec<Error>) -> Result<(), Error> {
        let Err(status) = outcome else { return Ok(()) };
        let is_refusal = status.code().is_client_error() && status.code() != StatusCode::TOO_MANY_REQUESTS;
        let error = Error::Object { origin: self.origin.clone(), status };
        if !(self.is_optional && is_refusal) {
            return Err(error);
        }
        skipped.push(error);
        Ok(())
    }

    pub(crate) async fn store(&self, server: &ApiServer) -> Result<(), Status> {
        self.store_in(server, &self.destination(server)?).await
    }

    /// The objects of its kind, in its version.
    fn destination(&self, server: &ApiServer) -> Result<Objects, Status> {
        let [api_version, kind] = self.type_name();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let objects = match BuiltinResource::of_kind(group, version, kind) {
            Some(builtin) => server.objects(group, version, builtin.plural()),
            None => (server.all_objects().iter().map(Objects::resource))
                .find(|custom| custom.group() == group && custom.kind() == kind)
                .and_then(|custom| server.objects(group, version, custom.plural())),
        };
        objects.ok_or_else(|| Status::bad_request(format!("no {kind:?} of {api_version:?} is stored here")))
    }

    /// Where kubectl would create it.
    fn namespace(&self, destination: &Objects) -> Option<String> {
        let stated = self.object.namespace().filter(|namespace| !namespace.is_empty());
        destination.resource().is_namespaced().then(|| stated.as_deref().unwrap_or("default").to_owned())
    }

    /// An object from a cluster keeps its uid and status, and a manifest is created as kubectl would create it.
    async fn store_in(&self, server: &ApiServer, destination: &Objects) -> Result<(), Status> {
        let namespace = self.namespace(destination);
        let outcome = match namespace.as_deref() {
            namespace if self.object.uid().is_none() => self.create(destination, namespace).await,
            Some(namespace) if self.object.namespace().as_deref() != Some(namespace) => {
                server.import(&self.object.with_namespace(namespace).map_err(Status::internal)?).await
            }
            _ => server.import(&self.object).await,
        };
        // Clients need a running server to make room.
        if outcome.as_ref().is_err_and(is_full) {
            tracing::warn!(
                "{}: the storage is full, so this is missing unless it was stored before",
                self.origin
            );
            return Ok(());
        }
        // After a restart, the deletion can only end once the server runs.
        if let Err(refusal) = &outcome
            && refusal.reason() == Reason::Forbidden
            && is_being_emptied(server, destination, namespace.as_deref()).await?
        {
            tracing::warn!("{}: its namespace or its CRD is being deleted, so it is left out", self.origin);
            return Ok(());
        }
        ignoring(Reason::AlreadyExists, outcome)
    }

    async fn create(&self, destination: &Objects, namespace: Option<&str>) -> Result<(), Status> {
        let manifest = self.object.with_resource_version("").map_err(Status::internal)?;
        let Err(refusal) = destination.without_expiry().without_admission().create(namespace, manifest).await
        else {
            return Ok(());
        };
        // After a restart, a manifest may be refused for what it stored the first time, such as its node port.
        match destination.get(namespace, &self.object.name().unwrap_or_default()).await {
            Ok(Some(_)) => Ok(()),
            _ => Err(refusal),
        }
    }
}

/// Whether the namespace, or the CRD of these objects, is being deleted.
async fn is_being_emptied(
    server: &ApiServer,
    objects: &Objects,
    namespace: Option<&str>,
) -> Result<bool, Status> {
    let definition = format!("{}.{}", objects.resource().plural(), objects.resource().group());
    for ([group, version, plural], name) in [(NAMESPACES, namespace), (DEFINITIONS, Some(&*definition))] {
        if let Some((holders, name)) = server.objects(group, version, plural).zip(name)
            && holders.get(None, name).await?.as_ref().is_some_and(is_deleted)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Stores the namespaces among `seeds`, then those that are usual or that the others need, and then the others.
/// Those that every cluster has are among them, unless a seed has their name.
pub(crate) async fn store_with_namespaces(
    server: &ApiServer,
    mut seeds: Vec<Seed>,
    skipped: &mut Vec<Error>,
) -> Result<(), Error> {
    seeds.extend(system::objects().into_iter().map(Seed::usual));
    seeds.sort_by_cached_key(Seed::stage);
    // They have uids, and so would be sorted before a manifest of their name.
    seeds.extend(rbac::defaults::objects().into_iter().map(Seed::usual));
    let (stated, others): (Vec<_>, Vec<_>) = seeds.iter().partition(|seed| seed.is_namespace());
    for seed in stated {
        seed.settle(seed.store(server).await, skipped)?;
    }
    for name in namespaces::USUAL {
        let refused = |status| Error::Object { origin: format!("the namespace {name:?}"), status };
        store_namespace(server, name).await.map_err(refused)?;
    }
    let mut destinations = HashMap::new();
    let mut made = HashSet::new();
    for seed in others {
        let destination = destinations.entry(seed.type_name()).or_insert_with(|| seed.destination(server));
        let store = async {
            let destination = destination.clone()?;
            if let Some(name) = seed.namespace(&destination).filter(|name| !made.contains(name)) {
                store_namespace(server, &name).await?;
                made.insert(name);
            }
            seed.store_in(server, &destination).await
        };
        seed.settle(store.await, skipped)?;
    }
    Ok(())
}

async fn store_namespace(server: &ApiServer, name: &str) -> Result<(), Status> {
    let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    let object = Object::from_serde(&object).map_err(Status::internal)?;
    Seed { object, origin: format!("the namespace {name:?}"), is_optional: false }.store(server).await
}
