//! The built-in resources that the files do not hold, which are served all the same.

use std::collections::HashSet;

use kubecodec::schema::{BuiltinResource, Release};
use kubecodec::{Resource, ResourceBuilder};

use super::collection::Collection;

/// What the release serves by default, apart from what `collections` stand for.
pub fn missing(release: Release, collections: &[Collection]) -> Vec<ResourceBuilder> {
    let resources = collections.iter().map(Collection::resource);
    let paths: HashSet<_> = resources.map(|found| (found.group(), found.version(), found.plural())).collect();
    // Nothing is converted between versions, so an empty version would hide the objects of another.
    let filled = collections.iter().filter(|collection| !collection.is_empty()).map(Collection::resource);
    let filled: HashSet<_> = filled.map(|found| (found.group(), found.plural())).collect();

    let served = BuiltinResource::all().iter().filter(|found| found.is_served_by_default(release));
    let describe = |found: &BuiltinResource| {
        let (group, version, plural) = (found.group(), found.version(), found.plural());
        let is_missing = !paths.contains(&(group, version, plural)) && !filled.contains(&(group, plural));
        let builder = Resource::builtin(group, version, plural).filter(|_| is_missing)?;
        Some(builder.without_subresources())
    };
    served.filter_map(describe).collect()
}

/// Built-in groups come first, as in a cluster, since kubectl settles an ambiguous name by that order.
pub fn put_first(collections: &mut [Collection]) {
    let groups: HashSet<_> = BuiltinResource::all().iter().map(BuiltinResource::group).collect();
    collections.sort_by_cached_key(|collection| {
        let group = collection.resource().group();
        (!groups.contains(group), group.to_owned())
    });
}
