//! The hashes in the index. They are of the facts that a document is made from and of the code that makes it, so
//! that listing thousands of documents makes none.

use std::collections::BTreeMap;

use kubecodec_schema::Schema;

use super::path_of;
use super::settings::Settings;
use crate::endpoint::etag::Hash;
use crate::endpoint::resource::Resource;
use crate::steps::Pace;

pub(super) async fn by_path(resources: &[Resource], settings: &Settings) -> BTreeMap<String, Hash> {
    let mut hashes = BTreeMap::new();
    let mut pace = Pace::default();
    for resource in resources {
        let facts = facts(resource);
        pace.before(facts.len()).await;
        let hash = hashes.entry(path_of(resource)).or_insert(settings.hash);
        *hash = hash.and(facts);
    }
    hashes
}

fn facts(resource: &Resource) -> Vec<u8> {
    let schema = resource.codec().schema();
    let facts = (
        [resource.api_version(), resource.kind(), resource.list_type().kind()],
        resource.listing(),
        Vec::from_iter(super::operations::formats(resource)),
        resource.selectable_fields(),
        schema.kind(resource.api_version(), resource.kind()),
        of_schema(schema),
    );
    let facts = format!("{facts:?}").into_bytes();
    #[cfg(feature = "patch")]
    if let Some(structural) = resource.structural() {
        return [facts, crate::format::json::tree::to_vec(structural.raw())].concat();
    }
    facts
}

fn of_schema(schema: &Schema) -> Hash {
    struct Kept(Hash);
    let make = || {
        let kinds = Hash::of(format!("{:?}", Vec::from_iter(schema.kinds())));
        Kept(schema.messages().iter().fold(kinds, |hash, message| hash.and(format!("{message:?}"))))
    };
    schema.derived(make).0
}
