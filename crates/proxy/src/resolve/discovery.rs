//! Looks a name up in the cluster's discovery.

use futures_util::future::join_all;
use serde_json::Value;

use super::aggregation::check_is_own;
use super::{Fault, document};
use crate::cache::Resolved;
use crate::upstream::Upstream;

/// An API group, with its versions in the cluster's order of preference.
struct Group {
    name: String,
    versions: Vec<String>,
}

/// A resource as one version of a group lists it.
struct Entry {
    resource: Resolved,
    can_be_watched: bool,
}

/// As with kubectl, a name without a group is the core group's, or else that of the group that has it.
pub(super) async fn find(upstream: &Upstream, name: &str) -> Result<Resolved, Fault> {
    let name = name.trim().to_ascii_lowercase();
    let entry = match name.split_once('.') {
        Some((resource, group)) => in_named_group(upstream, resource, group).await?,
        None => in_any_group(upstream, &name).await?,
    };
    let unknown = "the cluster has no such resource; `kubectl api-resources` lists those that it has";
    match entry.ok_or_else(|| Fault::Unfit(unknown.into()))? {
        Entry { resource, can_be_watched: true } => Ok(resource),
        Entry { resource, .. } => Err(Fault::Unfit(format!("{resource} cannot be listed and watched"))),
    }
}

async fn in_named_group(upstream: &Upstream, name: &str, group: &str) -> Result<Option<Entry>, Fault> {
    let groups = groups(upstream).await?;
    let Some(group) = groups.iter().find(|found| found.name == group) else { return Ok(None) };
    let entry = in_group(upstream, name, group).await;
    // The discovery of an aggregated group fails while its server is down.
    let version = match &entry {
        Ok(Some(entry)) => Some(&entry.resource.version),
        Ok(None) => None,
        Err(_) => group.versions.first(),
    };
    if let Some(version) = version.filter(|_| can_aggregate(&groups)) {
        check_is_own(upstream, &group.name, version).await?;
    }
    entry
}

async fn in_any_group(upstream: &Upstream, name: &str) -> Result<Option<Entry>, Fault> {
    let core = Group { name: String::new(), versions: vec!["v1".into()] };
    if let Some(entry) = in_group(upstream, name, &core).await? {
        return Ok(Some(entry));
    }
    let groups = groups(upstream).await?;
    let answers = join_all(groups.iter().map(|group| in_group(upstream, name, group))).await;
    // A group whose server is down is aggregated, and so could not be cached.
    let mut entries = Vec::from_iter(answers.into_iter().filter_map(Result::ok).flatten());
    if entries.len() > 1 {
        let names = Vec::from_iter(entries.iter().map(|entry| entry.resource.to_string()));
        return Err(Fault::Unfit(format!("several groups have it; name one of {}", names.join(", "))));
    }
    let Some(entry) = entries.pop() else { return Ok(None) };
    if can_aggregate(&groups) {
        check_is_own(upstream, &entry.resource.group, &entry.resource.version).await?;
    }
    Ok(Some(entry))
}

fn can_aggregate(groups: &[Group]) -> bool {
    groups.iter().any(|group| group.name == "apiregistration.k8s.io")
}

async fn groups(upstream: &Upstream) -> Result<Vec<Group>, Fault> {
    let list = document(upstream, "/apis").await?.unwrap_or_default();
    let group = |group: &Value| {
        let mut versions = Vec::from_iter(items(&group["versions"]).map(|version| text(&version["version"])));
        versions.sort_by_key(|version| group["preferredVersion"]["version"] != **version);
        Group { name: text(&group["name"]), versions }
    };
    Ok(items(&list["groups"]).map(group).collect())
}

async fn in_group(upstream: &Upstream, name: &str, group: &Group) -> Result<Option<Entry>, Fault> {
    for version in &group.versions {
        let path = match &*group.name {
            "" => format!("/api/{version}"),
            group => format!("/apis/{group}/{version}"),
        };
        let list = document(upstream, &path).await?.unwrap_or_default();
        let resources = || items(&list["resources"]).filter(|found| !text(&found["name"]).contains('/'));
        let by_alias = || {
            resources().find(|found| {
                found["singularName"] == name || items(&found["shortNames"]).any(|short| short == name)
            })
        };
        let Some(found) = resources().find(|found| found["name"] == name).or_else(by_alias) else { continue };
        let resource = Resolved {
            group: group.name.clone(),
            version: version.clone(),
            plural: text(&found["name"]),
            kind: text(&found["kind"]),
            is_namespaced: found["namespaced"] == true,
        };
        let has_verb = |verb: &str| items(&found["verbs"]).any(|found| found == verb);
        return Ok(Some(Entry { resource, can_be_watched: has_verb("list") && has_verb("watch") }));
    }
    Ok(None)
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
