//! Each discovery document, with members in the order of Go's structs.

// Members are named as on the wire, and `object!` names their types after them.
#![allow(non_snake_case, non_camel_case_types)]

use serde::Serialize;

use super::catalog::{Group, Version};
use crate::endpoint::resource::{Resource, Subresource};
use crate::endpoint::url::Verb;

/// A struct literal that derives its own type, so that each member is named once, as on the wire.
/// A member with a false `if` is left out, as by Go's `omitempty`.
macro_rules! object {
    ($($key:ident $(if $present:expr)? => $value:expr),* $(,)?) => {{
        #[derive(Serialize)]
        struct Members<$($key),*> {
            $(#[serde(skip_serializing_if = "Option::is_none")] $key: Option<$key>),*
        }
        Members { $($key: Some($value)$(.filter(|_| $present))?),* }
    }};
}

/// `/api`. Clients ignore the server's addresses, so there are none.
pub(super) fn api_versions(core: &Group<'_>) -> impl Serialize {
    let versions = Vec::from_iter(core.versions.iter().map(|version| version.name));
    object! { kind => "APIVersions", versions => versions, serverAddressByClientCIDRs => [(); 0] }
}

/// `/apis`.
pub(super) fn group_list(groups: &[Group<'_>]) -> impl Serialize {
    let groups = Vec::from_iter(groups.iter().map(|entry| group(entry, false)));
    object! { kind => "APIGroupList", apiVersion => "v1", groups => groups }
}

/// `/apis/GROUP`, or without its type an entry of `/apis`.
pub(super) fn group(group: &Group<'_>, states_type: bool) -> impl Serialize {
    let version = |index: usize| {
        object! { groupVersion => group.versions[index].api_version, version => group.versions[index].name }
    };
    object! {
        kind if states_type => "APIGroup",
        apiVersion if states_type => "v1",
        name => group.name,
        versions => Vec::from_iter((0..group.versions.len()).map(version)),
        preferredVersion => version(0),
    }
}

/// `/api/VERSION` and `/apis/GROUP/VERSION`.
pub(super) fn resource_list(group: &Group<'_>, version: &Version<'_>) -> impl Serialize {
    let entries = version.resources.iter().flat_map(|resource| {
        let subresources = resource.listing().subresources.iter().map(Some);
        [None].into_iter().chain(subresources).map(|subresource| classic_resource(resource, subresource))
    });
    object! {
        kind => "APIResourceList",
        apiVersion if !group.name.is_empty() => "v1",
        groupVersion => version.api_version,
        resources => Vec::from_iter(entries),
    }
}

fn classic_resource<'a>(resource: &'a Resource, sub: Option<&'a Subresource>) -> impl Serialize {
    let (listing, [group, version, kind]) = (resource.listing(), kind_of(resource, sub));
    let is_foreign = (group, version) != (resource.group(), resource.version());
    object! {
        name => sub.map_or(listing.plural.clone(), |sub| format!("{}/{}", listing.plural, sub.name)),
        singularName => if sub.is_none() { &listing.singular } else { "" },
        namespaced => listing.namespaced,
        group if is_foreign && !group.is_empty() => group,
        version if is_foreign && !version.is_empty() => version,
        kind => kind,
        verbs => verbs(sub.map_or(&listing.verbs, |sub| &sub.verbs)),
        shortNames if sub.is_none() && !listing.short_names.is_empty() => &listing.short_names,
        categories if sub.is_none() && !listing.categories.is_empty() => &listing.categories,
    }
}

/// `/api` or `/apis` as an APIGroupDiscoveryList of `version`.
pub(super) fn aggregated(groups: &[Group<'_>], version: &str) -> impl Serialize {
    let items = groups.iter().map(|group| {
        let versions = group.versions.iter().map(|version| {
            let resources = Vec::from_iter(version.resources.iter().copied().map(aggregated_resource));
            object! { version => version.name, resources => resources, freshness => "Current" }
        });
        let metadata = object! { name if !group.name.is_empty() => group.name };
        object! { metadata => metadata, versions => Vec::from_iter(versions) }
    });
    object! {
        kind => "APIGroupDiscoveryList",
        apiVersion => format!("apidiscovery.k8s.io/{version}"),
        metadata => object! {},
        items => Vec::from_iter(items),
    }
}

fn aggregated_resource(resource: &Resource) -> impl Serialize {
    let listing = resource.listing();
    let kind = |sub| {
        let [group, version, kind] = kind_of(resource, sub);
        object! { group => group, version => version, kind => kind }
    };
    let subresources = listing.subresources.iter().map(|sub| {
        object! { subresource => &sub.name, responseKind => kind(Some(sub)), verbs => verbs(&sub.verbs) }
    });
    object! {
        resource => &listing.plural,
        responseKind => kind(None),
        scope => if listing.namespaced { "Namespaced" } else { "Cluster" },
        singularResource => &listing.singular,
        verbs => verbs(&listing.verbs),
        shortNames if !listing.short_names.is_empty() => &listing.short_names,
        categories if !listing.categories.is_empty() => &listing.categories,
        subresources if !listing.subresources.is_empty() => Vec::from_iter(subresources),
    }
}

fn kind_of<'a>(resource: &'a Resource, sub: Option<&'a Subresource>) -> [&'a str; 3] {
    match sub.and_then(|sub| sub.kind.as_ref()) {
        Some(names) => names.each_ref().map(String::as_str),
        None => [resource.group(), resource.version(), resource.kind()],
    }
}

fn verbs(verbs: &[Verb]) -> Vec<&'static str> {
    verbs.iter().map(|verb| verb.as_str()).collect()
}
