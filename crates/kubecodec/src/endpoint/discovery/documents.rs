//! The JSON of each discovery document, with members in the order of Go's structs.

use super::catalog::{Group, Version};
use crate::endpoint::resource::{Resource, Subresource, Verb};
use crate::format::json::compact::write_string;

type Json = Vec<u8>;

/// What Go's `omitempty` leaves out.
const ABSENT: Json = Vec::new();

/// `/api`. Clients ignore the server's addresses, so there are none.
pub(super) fn api_versions(core: &Group<'_>) -> Json {
    map([
        ("kind", text("APIVersions")),
        ("versions", array(core.versions.iter().map(|version| text(version.name)))),
        ("serverAddressByClientCIDRs", array([])),
    ])
}

/// `/apis`.
pub(super) fn group_list(groups: &[Group<'_>]) -> Json {
    let groups = array(groups.iter().map(|group| typed_group(group, ABSENT, ABSENT)));
    map([("kind", text("APIGroupList")), ("apiVersion", text("v1")), ("groups", groups)])
}

/// `/apis/GROUP`.
pub(super) fn group(group: &Group<'_>) -> Json {
    typed_group(group, text("APIGroup"), text("v1"))
}

fn typed_group(group: &Group<'_>, kind: Json, api_version: Json) -> Json {
    let version = |version: &Version<'_>| {
        map([("groupVersion", text(version.api_version)), ("version", text(version.name))])
    };
    map([
        ("kind", kind),
        ("apiVersion", api_version),
        ("name", text(group.name)),
        ("versions", array(group.versions.iter().map(version))),
        ("preferredVersion", version(&group.versions[0])),
    ])
}

/// `/api/VERSION` and `/apis/GROUP/VERSION`.
pub(super) fn resource_list(group: &Group<'_>, version: &Version<'_>) -> Json {
    let entries = version.resources.iter().flat_map(|resource| {
        let subresources = resource.listing().subresources.iter();
        [classic_resource(resource)]
            .into_iter()
            .chain(subresources.map(|sub| classic_subresource(resource, sub)))
    });
    map([
        ("kind", text("APIResourceList")),
        ("apiVersion", if group.name.is_empty() { ABSENT } else { text("v1") }),
        ("groupVersion", text(version.api_version)),
        ("resources", array(entries)),
    ])
}

fn classic_resource(resource: &Resource) -> Json {
    let listing = resource.listing();
    map([
        ("name", text(&listing.plural)),
        ("singularName", text(&listing.singular)),
        ("namespaced", listing.namespaced.to_string().into()),
        ("kind", text(resource.kind())),
        ("verbs", verbs(&listing.verbs)),
        ("shortNames", texts(&listing.short_names)),
        ("categories", texts(&listing.categories)),
    ])
}

fn classic_subresource(parent: &Resource, subresource: &Subresource) -> Json {
    let [group, version, kind] = kind_of(parent, subresource);
    let is_foreign = (group, version) != (parent.group(), parent.version());
    let foreign = |name: &str| if is_foreign && !name.is_empty() { text(name) } else { ABSENT };
    map([
        ("name", text(&format!("{}/{}", parent.plural(), subresource.name))),
        ("singularName", text("")),
        ("namespaced", parent.is_namespaced().to_string().into()),
        ("group", foreign(group)),
        ("version", foreign(version)),
        ("kind", text(kind)),
        ("verbs", verbs(&subresource.verbs)),
    ])
}

/// `/api` or `/apis` as an APIGroupDiscoveryList of `version`.
pub(super) fn aggregated(groups: &[Group<'_>], version: &str) -> Json {
    map([
        ("kind", text("APIGroupDiscoveryList")),
        ("apiVersion", text(&format!("apidiscovery.k8s.io/{version}"))),
        ("metadata", map([])),
        ("items", array(groups.iter().map(aggregated_group))),
    ])
}

fn aggregated_group(group: &Group<'_>) -> Json {
    let version = |version: &Version<'_>| {
        let resources = array(version.resources.iter().map(|resource| aggregated_resource(resource)));
        map([("version", text(version.name)), ("resources", resources), ("freshness", text("Current"))])
    };
    map([
        ("metadata", map([("name", if group.name.is_empty() { ABSENT } else { text(group.name) })])),
        ("versions", array(group.versions.iter().map(version))),
    ])
}

fn aggregated_resource(resource: &Resource) -> Json {
    let listing = resource.listing();
    let subresources = listing.subresources.iter().map(|subresource| {
        map([
            ("subresource", text(&subresource.name)),
            ("responseKind", response_kind(kind_of(resource, subresource))),
            ("verbs", verbs(&subresource.verbs)),
        ])
    });
    map([
        ("resource", text(&listing.plural)),
        ("responseKind", response_kind([resource.group(), resource.version(), resource.kind()])),
        ("scope", text(if listing.namespaced { "Namespaced" } else { "Cluster" })),
        ("singularResource", text(&listing.singular)),
        ("verbs", verbs(&listing.verbs)),
        ("shortNames", texts(&listing.short_names)),
        ("categories", texts(&listing.categories)),
        ("subresources", if listing.subresources.is_empty() { ABSENT } else { array(subresources) }),
    ])
}

fn kind_of<'a>(parent: &'a Resource, subresource: &'a Subresource) -> [&'a str; 3] {
    match &subresource.kind {
        Some(names) => names.each_ref().map(String::as_str),
        None => [parent.group(), parent.version(), parent.kind()],
    }
}

fn response_kind([group, version, kind]: [&str; 3]) -> Json {
    map([("group", text(group)), ("version", text(version)), ("kind", text(kind))])
}

fn verbs(verbs: &[Verb]) -> Json {
    array(verbs.iter().map(|verb| text(verb.as_str())))
}

fn texts(values: &[String]) -> Json {
    if values.is_empty() { ABSENT } else { array(values.iter().map(|value| text(value))) }
}

fn text(value: &str) -> Json {
    let mut json = Vec::new();
    write_string(&mut json, value.as_bytes());
    json
}

fn array(elements: impl IntoIterator<Item = Json>) -> Json {
    [b"[", &*Vec::from_iter(elements).join(&b','), b"]"].concat()
}

fn map<const N: usize>(members: [(&str, Json); N]) -> Json {
    let present = members.into_iter().filter(|(_, value)| *value != ABSENT);
    let members: Vec<_> = present.map(|(key, value)| [text(key), value].join(&b':')).collect();
    [b"{", &*members.join(&b','), b"}"].concat()
}
