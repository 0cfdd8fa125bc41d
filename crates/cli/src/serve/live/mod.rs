//! `--writable` and `--etcd`: every built-in resource and the CRDs, over a storage.

mod builtin;
mod convert;
mod definitions;
mod etcd;
mod local;
mod namespaces;
mod seed;

use std::sync::Arc;

use anyhow::Result;
pub(super) use definitions::Definitions;
pub(super) use etcd::Arguments as EtcdArguments;
use kubecodec::ResourceBuilder;
use kubecodec_apiserver::Builder;
use kubecodec_apiserver::storage::Memory;

use super::files::Collection;
use super::{READS, Settings};

pub(super) async fn start(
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
