//! What the files add to a storage. Objects that are already there stay as they are.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use http::Method;
use kubecodec::Status;
use kubecodec::object::Reason;
use kubecodec::schema::BuiltinResource;
use serde_json::json;

use super::definitions::place_of;
use super::local::{Place, allowing, send};
use super::{Definitions, namespaces};
use crate::files::{Collection, Entry};

pub(super) async fn describe_kinds(
    definitions: &Definitions,
    files: &[Collection],
    is_owner: bool,
) -> Result<()> {
    for collection in files.iter().filter(|collection| is_kind(collection, "CustomResourceDefinition")) {
        for entry in &collection.entries {
            let outcome = match is_owner {
                true => store(definitions, &place_of(&collection.resource), entry).await,
                false => definitions.install_from_file(&entry.object).await,
            };
            outcome.with_context(|| entry.place.to_owned())?;
        }
    }
    definitions.install_all().await;
    let is_custom =
        |found: &&Collection| BuiltinResource::all().iter().all(|own| own.group() != found.resource.group());
    for collection in files.iter().filter(is_custom) {
        definitions.infer(collection.builder.clone()).await;
    }
    Ok(())
}

pub(super) async fn store_objects(definitions: &Definitions, files: &[Collection]) -> Result<()> {
    let store_all = async |collection: &Collection| {
        for entry in &collection.entries {
            store(definitions, &place_of(&collection.resource), entry)
                .await
                .with_context(|| entry.place.to_owned())?;
        }
        anyhow::Ok(())
    };
    let (first, rest): (Vec<_>, Vec<_>) =
        files.iter().partition(|collection| is_kind(collection, "Namespace"));
    for collection in first {
        store_all(collection).await?;
    }
    let used = files.iter().flat_map(|found| &found.entries).map(|entry| entry.namespace.as_str());
    for name in used.chain(namespaces::USUAL).collect::<BTreeSet<_>>() {
        let (path, body) =
            (namespaces::place().collection(None), json!({"metadata": {"name": name}}).to_string());
        allowing(Reason::AlreadyExists, send(definitions.server(), Method::POST, &path, body.into()).await)?;
    }
    for collection in rest {
        store_all(collection).await?;
    }
    Ok(())
}

fn is_kind(collection: &Collection, kind: &str) -> bool {
    let resource = &collection.resource;
    resource.kind() == kind && BuiltinResource::of_kind(resource.group(), resource.version(), kind).is_some()
}

/// An object from a cluster keeps its uid and status, and a manifest is created as kubectl would create it.
async fn store(definitions: &Definitions, place: &Place, entry: &Entry) -> Result<(), Status> {
    let (server, object) = (definitions.server(), &entry.object);
    if object.uid().is_some() {
        return allowing(Reason::AlreadyExists, server.import(object).await);
    }
    let manifest =
        object.with_resource_version("").and_then(|object| object.to_json()).map_err(Status::internal)?;
    let created = send(server, Method::POST, &place.collection(Some(&entry.namespace)), manifest).await;
    allowing(Reason::AlreadyExists, created)
}
