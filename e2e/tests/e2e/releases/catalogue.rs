//! The catalogue against discovery, and against the field selectors that the server takes.

use std::collections::BTreeSet;

use kubecodec::schema::{BuiltinResource, Layout, MessageId, Release, Schema, ValueType};
use kubecodec::{Discovery, Resource, ResourceBuilder};
use kubecodec_e2e::{Cluster, Raw};
use serde_json::Value;

use super::release;
use crate::requests::{get, root};

fn served(release: Release) -> impl Iterator<Item = &'static BuiltinResource> {
    BuiltinResource::all().iter().filter(move |resource| resource.is_served(release))
}

/// One line for each resource and subresource.
fn lines(root: &str, mut list: Value) -> Vec<String> {
    let line = |resource: &mut Value| {
        resource.as_object_mut().unwrap().remove("storageVersionHash");
        resource.sort_all_objects();
        format!("{root} {resource}")
    };
    list["resources"].as_array_mut().unwrap().iter_mut().map(line).collect()
}

async fn differences(raw: &Raw, builders: impl Iterator<Item = ResourceBuilder>) -> Vec<String> {
    let resources: Vec<_> = builders.map(ResourceBuilder::build).collect();
    let roots: BTreeSet<_> =
        resources.iter().map(|resource| root(resource.group(), resource.version())).collect();
    let (discovery, mut ours, mut theirs) = (Discovery::new(resources), BTreeSet::new(), BTreeSet::new());
    for root in roots {
        let response = discovery.respond(&http::Request::get(&root).body(()).unwrap()).unwrap();
        let body = http_body_util::BodyExt::collect(response.into_body()).await.unwrap().to_bytes();
        ours.extend(lines(&root, serde_json::from_slice(&body).unwrap()));
    }
    // Other tests add groups of their own, which lack this label.
    let built_in = "/apis/apiregistration.k8s.io/v1/apiservices\
                    ?labelSelector=kube-aggregator.kubernetes.io/automanaged%3Donstart";
    let mut roots = vec![root("apiregistration.k8s.io", "v1")];
    for service in get(raw, built_in).await["items"].as_array().unwrap() {
        let [group, version] =
            ["group", "version"].map(|key| service["spec"][key].as_str().unwrap_or_default());
        roots.push(root(group, version));
    }
    for root in roots {
        theirs.extend(lines(&root, get(raw, &root).await));
    }
    let side = |line| if ours.contains(line) { "the catalogue" } else { "the server" };
    ours.symmetric_difference(&theirs).map(|line| format!("only {} has {line}", side(line))).collect()
}

#[tokio::test]
async fn the_default_resources_are_those_of_a_server_without_flags() {
    let raw = Cluster::connect().await.raw();
    assert_eq!(differences(&raw, Resource::all_builtin(release(&raw).await)).await, [""; 0]);
}

pub async fn discovery_differences(raw: &Raw, release: Release) -> Vec<String> {
    differences(raw, served(release).map(|resource| Resource::from_builtin(resource, release))).await
}

/// Tries what the catalogue lists, and each field in the first two levels of the kind.
pub async fn selector_differences(raw: &Raw, release: Release) -> Vec<String> {
    let (schema, mut differences) = (Schema::release(release), Vec::new());
    for resource in served(release).filter(|resource| resource.verbs().contains(&"list")) {
        let root = root(resource.group(), resource.version());
        let api_version = root.trim_start_matches("/apis/").trim_start_matches("/api/");
        let paths = paths(&schema, schema.kind(api_version, resource.kind()).unwrap(), 2);
        let in_release = resource.selectable_fields().iter().filter(|field| field.is_in(release));
        let listed: Vec<_> = in_release.map(|field| (field.name(), field.paths()[0])).collect();
        let unknown = listed.iter().filter(|(_, path)| !paths.iter().any(|known| known == path));
        differences.extend(unknown.map(|(_, path)| format!("{} has no field {path}", resource.kind())));

        let labels: BTreeSet<_> = listed.iter().map(|&(label, _)| label).collect();
        for label in paths.iter().map(String::as_str).chain(labels.iter().copied()) {
            let path = format!("{root}/{}?limit=1&fieldSelector={label}%3Dx", resource.plural());
            let status = raw.get(&path, "application/json").await.status();
            if (status != 400) != labels.contains(label) {
                differences.push(format!("{path} gives {status}"));
            }
        }
    }
    differences
}

fn paths(schema: &Schema, message: MessageId, depth: usize) -> Vec<String> {
    let mut found = Vec::new();
    for field in schema[message].fields().iter().filter(|field| field.name() != "metadata") {
        match (field.layout(), field.value_type()) {
            (Layout::Plain | Layout::Optional, ValueType::Message(id)) if depth > 1 => {
                found.extend(
                    paths(schema, id, depth - 1).iter().map(|rest| format!("{}.{rest}", field.name())),
                );
            }
            _ => found.push(field.name().to_owned()),
        }
    }
    found
}
