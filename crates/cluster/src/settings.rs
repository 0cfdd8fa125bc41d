//! The choices that hold for every kind.

use std::sync::Arc;

use kubecodec::schema::{BuiltinResource, Release};
use kubecodec::{AllowedFilters, Codec, ResourceBuilder, Verb};

use crate::access::Users;
use crate::lookup::Lookup;
use crate::plugins::Disabled;

pub(crate) const READS: [Verb; 3] = [Verb::Get, Verb::List, Verb::Watch];

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub codec: Codec,
    pub filters: AllowedFilters,
    pub release: Release,
    /// The alpha and beta versions that are switched on, as `GROUP/VERSION`.
    pub enabled_apis: Vec<String>,
    pub is_writable: bool,
    pub is_shared: bool,
    pub has_controllers: bool,
    pub lookup: Lookup,
    pub disabled: Disabled,
    /// Without them, everyone may do whatever is served.
    pub users: Option<Arc<Users>>,
}

impl Settings {
    /// In another server's storage, seeding and cleaning up are that server's business.
    pub(crate) fn owns_storage(&self) -> bool {
        self.is_writable && !self.is_shared
    }

    pub(crate) fn makes_default_accounts(&self) -> bool {
        self.owns_storage() && self.has_controllers && self.disabled.runs("ServiceAccount")
    }

    pub(crate) fn serves(&self, resource: &BuiltinResource) -> bool {
        resource.is_served_by_default(self.release)
            || self.enabled_apis.iter().any(|api| self.is_enabled_by(api, resource))
    }

    pub(crate) fn is_enabled_by(&self, api: &str, resource: &BuiltinResource) -> bool {
        api.split_once('/') == Some((resource.group(), resource.version())) && self.can_enable(resource)
    }

    /// Of the kinds that a release leaves off, only mutating policies and their bindings have rules here.
    pub(crate) fn can_enable(&self, resource: &BuiltinResource) -> bool {
        resource.kind().starts_with("MutatingAdmissionPolicy") && resource.is_served(self.release)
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
