//! The objects that a cluster starts with. Those that are already in the storage stay as they are.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use kubecodec::object::Reason;
use kubecodec::schema::BuiltinResource;
use kubecodec::{Object, Status};
use kubecodec_apiserver::storage::is_full;
use kubecodec_apiserver::{ApiServer, Objects};
use serde_json::json;

use crate::controller::ignoring;
use crate::error::Error;
use crate::namespaces;

pub(crate) struct Seed {
    pub object: Object,
    pub origin: String,
}

impl Seed {
    pub(crate) fn is_definition(&self) -> bool {
        self.type_name() == ["apiextensions.k8s.io/v1", "CustomResourceDefinition"]
    }

    fn is_namespace(&self) -> bool {
        self.type_name() == ["v1", "Namespace"]
    }

    fn type_name(&self) -> [&str; 2] {
        [self.object.api_version(), self.object.kind()].map(Option::unwrap_or_default)
    }

    pub(crate) fn refused(&self, status: Status) -> Error {
        Error::Object { origin: self.origin.clone(), status }
    }

    pub(crate) async fn store(&self, server: &ApiServer) -> Result<(), Error> {
        self.store_in(server, &self.destination(server)?).await
    }

    /// The objects of its kind, in its version.
    fn destination(&self, server: &ApiServer) -> Result<Objects, Error> {
        let [api_version, kind] = self.type_name();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let objects = match BuiltinResource::of_kind(group, version, kind) {
            Some(builtin) => server.objects(group, version, builtin.plural()),
            None => (server.all_objects().iter().map(Objects::resource))
                .find(|custom| custom.group() == group && custom.kind() == kind)
                .and_then(|custom| server.objects(group, version, custom.plural())),
        };
        objects.ok_or_else(|| {
            self.refused(Status::bad_request(format!("no {kind:?} of {api_version:?} is stored here")))
        })
    }

    /// Where kubectl would create it.
    fn namespace(&self, destination: &Objects) -> Option<String> {
        let stated = self.object.namespace().filter(|namespace| !namespace.is_empty());
        destination.resource().is_namespaced().then(|| stated.as_deref().unwrap_or("default").to_owned())
    }

    /// An object from a cluster keeps its uid and status, and a manifest is created as kubectl would create it.
    async fn store_in(&self, server: &ApiServer, destination: &Objects) -> Result<(), Error> {
        let namespace = self.namespace(destination);
        let has_its_namespace =
            namespace.is_none() || namespace.as_deref() == self.object.namespace().as_deref();
        let outcome = if self.object.uid().is_some() && has_its_namespace {
            server.import(&self.object).await
        } else {
            let manifest = self.object.with_resource_version("");
            let manifest = manifest.map_err(|error| self.refused(Status::internal(error)))?;
            destination.without_expiry().create(namespace.as_deref(), manifest).await.map(drop)
        };
        // Clients need a running server to make room.
        if outcome.as_ref().is_err_and(is_full) {
            tracing::warn!(
                "{}: the storage is full, so this is missing unless it was stored before",
                self.origin
            );
            return Ok(());
        }
        ignoring(Reason::AlreadyExists, outcome).map_err(|status| self.refused(status))
    }
}

/// Stores the namespaces among `seeds`, then those that are usual or that the others need, and then the others.
pub(crate) async fn store_with_namespaces(server: &ApiServer, seeds: &[Seed]) -> Result<(), Error> {
    let mut destinations = HashMap::new();
    let mut needed = BTreeSet::from(namespaces::USUAL.map(String::from));
    for seed in seeds {
        let destination = match destinations.entry(seed.type_name()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(seed.destination(server)?),
        };
        needed.extend(seed.namespace(destination));
    }
    let (stated, others): (Vec<_>, Vec<_>) = seeds.iter().partition(|seed| seed.is_namespace());
    for seed in stated {
        seed.store(server).await?;
    }
    for name in needed {
        let origin = format!("the namespace {name:?}");
        let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        match Object::from_serde(&object) {
            Ok(object) => Seed { object, origin }.store(server).await?,
            Err(error) => return Err(Error::Object { origin, status: Status::internal(error) }),
        }
    }
    for seed in others {
        seed.store_in(server, &destinations[&seed.type_name()]).await?;
    }
    Ok(())
}
