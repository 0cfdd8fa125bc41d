//! What the flags say of every kind.

use kubecodec::schema::{BuiltinResource, Release};
use kubecodec::{AllowedFilters, Codec, ResourceBuilder, Verb};

pub const READS: [Verb; 3] = [Verb::Get, Verb::List, Verb::Watch];

/// A review cannot be read. It keeps its one verb, since kubectl does not show a resource that has none.
pub fn read_only_verbs(resource: &BuiltinResource) -> Vec<Verb> {
    let mut verbs = Vec::from(READS);
    verbs.retain(|verb| resource.verbs().contains(&verb.as_str()));
    if verbs.is_empty() { vec![Verb::Create] } else { verbs }
}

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
