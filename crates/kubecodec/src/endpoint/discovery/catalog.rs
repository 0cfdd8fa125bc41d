//! Resources by group and version, in the order in which discovery lists them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::endpoint::resource::Resource;
use crate::format::go::names::maturity;

pub(super) struct Group<'a> {
    pub name: &'a str,
    /// The preferred one first. There is at least one.
    pub versions: Vec<Version<'a>>,
}

pub(super) struct Version<'a> {
    pub name: &'a str,
    pub api_version: &'a str,
    pub resources: Vec<&'a Resource>,
}

/// Groups keep the order of their first resources, since clients settle ambiguous names by it.
pub(super) fn groups(resources: &[Resource]) -> Vec<Group<'_>> {
    let mut positions = HashMap::new();
    let mut sorted = BTreeMap::new();
    for resource in resources {
        let next = positions.len();
        let position = *positions.entry(resource.group()).or_insert(next);
        let version = resource.version();
        sorted.insert((position, Reverse(maturity(version)), version, resource.plural()), resource);
    }
    let sorted: Vec<_> = sorted.into_values().collect();
    let groups = sorted.chunk_by(|a, b| a.group() == b.group());
    groups.map(|group| Group { name: group[0].group(), versions: versions(group) }).collect()
}

fn versions<'a>(group: &[&'a Resource]) -> Vec<Version<'a>> {
    let version = |resources: &[&'a Resource]| Version {
        name: resources[0].version(),
        api_version: resources[0].api_version(),
        resources: resources.to_vec(),
    };
    group.chunk_by(|a, b| a.version() == b.version()).map(version).collect()
}
