//! What the flags say of every kind.

use kubecodec::schema::Release;
use kubecodec::{AllowedFilters, Codec, ResourceBuilder, Verb};

pub const READS: [Verb; 3] = [Verb::Get, Verb::List, Verb::Watch];

pub struct Settings {
    pub codec: Codec,
    pub filters: AllowedFilters,
    pub release: Release,
}

impl Settings {
    pub fn adjust(&self, resource: ResourceBuilder) -> ResourceBuilder {
        resource.codec(self.codec.clone()).filters(self.filters.clone())
    }
}
