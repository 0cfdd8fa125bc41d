//! The choices that hold for every kind.

use kubecodec::schema::Release;
use kubecodec::{AllowedFilters, Codec, ResourceBuilder, Verb};

use crate::lookup::Lookup;

pub(crate) const READS: [Verb; 3] = [Verb::Get, Verb::List, Verb::Watch];

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub codec: Codec,
    pub filters: AllowedFilters,
    pub release: Release,
    pub is_writable: bool,
    pub is_shared: bool,
    pub lookup: Lookup,
}

impl Settings {
    /// In another server's storage, seeding and cleaning up are that server's business.
    pub(crate) fn owns_storage(&self) -> bool {
        self.is_writable && !self.is_shared
    }

    pub(crate) fn adjust(&self, resource: ResourceBuilder) -> ResourceBuilder {
        resource.codec(self.codec.clone()).filters(self.filters.clone())
    }

    /// For a resource whose objects are in the storage.
    pub(crate) fn adjust_stored(&self, resource: ResourceBuilder) -> ResourceBuilder {
        let resource = self.adjust(resource);
        if self.is_writable { resource } else { resource.verbs(READS).without_subresources() }
    }
}
