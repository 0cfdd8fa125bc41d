//! `--writable` and `--etcd`: every built-in resource and the CRDs, over a storage.

#![allow(missing_debug_implementations)]

mod builtin;
mod definitions;
mod etcd;
pub mod files;
mod local;
mod namespaces;
pub mod reviews;
mod seed;

use std::sync::Arc;

use anyhow::Result;
pub use definitions::Definitions;
pub use etcd::Arguments as EtcdArguments;
use kubecodec::endpoint::OpenApi;
use kubecodec::schema::Release;
use kubecodec::{AllowedFilters, Codec, ResourceBuilder, Verb};
use kubecodec_apiserver::storage::{Memory, Storage};
use kubecodec_apiserver::{ApiServer, Builder};

use crate::files::Collection;

pub const READS: [Verb; 3] = [Verb::Get, Verb::List, Verb::Watch];

/// What the flags say of every kind.
#[derive(Clone)]
pub struct Settings {
    pub codec: Codec,
    pub filters: AllowedFilters,
    pub release: Release,
    pub is_writable: bool,
}

impl Settings {
    pub fn adjust(&self, resource: ResourceBuilder) -> ResourceBuilder {
        resource.codec(self.codec.clone()).filters(self.filters.clone())
    }

    pub fn server(&self, storage: impl Storage) -> Builder<true> {
        let openapi = OpenApi::builder().info("Kubernetes", self.release.as_str());
        ApiServer::builder(storage).openapi(openapi).release(self.release).without_authentication()
    }
}

pub async fn start(
    settings: &Settings,
    etcd: &EtcdArguments,
    files: &[Collection],
) -> Result<Arc<Definitions>> {
    // In a cluster's etcd, seeding and cleaning up are the cluster's business.
    let is_owner = settings.is_writable && !etcd.is_shared();
    let builder = match etcd.is_given() {
        true => settings.server(etcd.connect(is_owner).await?).key_prefix(etcd.prefix()),
        false => settings.server(Memory::new()),
    };
    let server = builtin::kinds(settings).fold(builder, Builder::kind).build();
    let definitions = Arc::new(Definitions::new(server, settings.clone(), is_owner));
    seed::describe_kinds(&definitions, files, is_owner).await?;
    tokio::spawn(definitions.clone().follow());
    if is_owner {
        seed::store_objects(&definitions, files).await?;
        tokio::spawn(namespaces::follow(definitions.clone()));
    }
    Ok(definitions)
}

impl Settings {
    /// For a resource whose objects are in the storage.
    fn stored(&self, resource: ResourceBuilder) -> ResourceBuilder {
        let resource = self.adjust(resource);
        if self.is_writable { resource } else { resource.verbs(READS).without_subresources() }
    }
}
