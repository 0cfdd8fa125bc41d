//! What is valid in a pod, but probably not meant.

use std::collections::HashSet;

use super::annotations::{APP_ARMOR, POD_SECCOMP, SECCOMP};
use super::parts::all_containers;
use super::placement::{PREFERRED, REQUIRED};
use super::volume::file_paths;
use crate::form::*;
use crate::shared::plugins::warn_of_removed_plugin;
use crate::shared::*;

/// An update that leaves the template alone, as scaling does, is not warned again.
pub(super) fn of_template(template: At<'_>) {
    if template.is_create() || template.is_changed() {
        of_pod(template.without_old());
    }
}

pub(super) fn of_pod(pod: At<'_>) {
    let spec = pod.get("spec");
    of_annotations(pod.get("metadata.annotations"), spec, pod.path().is_empty());
    of_placement(spec);
    spec.get("volumes").items().for_each(of_volume);
    of_ports(spec);
    all_containers(spec).for_each(of_container);
    spec.get("dnsConfig.nameservers").items().for_each(warn_of_odd_spelling);
    spec.get("hostAliases").items().for_each(|alias| warn_of_odd_spelling(alias.get("ip")));
    of_repeats(spec.get("hostAliases"), "ip");
    of_repeats(spec.get("imagePullSecrets"), "name");
    for name in
        spec.get("imagePullSecrets").items().map(|secret| secret.get("name")).filter(|name| name.is_zero())
    {
        name.warn("it is empty");
    }
    if spec.get("terminationGracePeriodSeconds").number() < 0 {
        spec.get("terminationGracePeriodSeconds").warn("a negative period counts as 1");
    }
}

fn of_annotations(annotations: At<'_>, spec: At<'_>, is_pod: bool) {
    if annotations.is_zero() {
        return;
    }
    let replaced = |key: &str, name: &str, is_set: bool| {
        if annotations.key(key).exists() && !is_set {
            annotations.key(key).warn(format_args!("it is deprecated; use the field {name}"));
        }
    };
    let has = |owner: At<'_>, profile: &str| !owner.value["securityContext"][profile].is_null();
    replaced("scheduler.alpha.kubernetes.io/critical-pod", "priorityClassName", false);
    replaced(POD_SECCOMP, "seccompProfile", has(spec, "seccompProfile"));
    for container in all_containers(spec) {
        let name = container.get("name").text();
        replaced(&format!("{SECCOMP}{name}"), "seccompProfile", has(container, "seccompProfile"));
        // In a pod, the annotation has been copied to the container's field by now.
        let has_app_armor = match has(container, "appArmorProfile") {
            true => !is_pod,
            false => has(spec, "appArmorProfile"),
        };
        replaced(&format!("{APP_ARMOR}{name}"), "appArmorProfile", has_app_armor);
    }
}

fn of_placement(spec: At<'_>) {
    let of_selector = |term: At<'_>| {
        if !term.get("labelSelector").exists() {
            term.get("labelSelector").warn("without one, no pod matches");
        }
    };
    spec.get("nodeSelector").entries().for_each(|(label, at)| warn_of_old_node_label(label, at));
    let nodes = spec.get("affinity.nodeAffinity");
    let preferred = nodes.get(PREFERRED).items().map(|weighted| weighted.get("preference"));
    for term in nodes.get(REQUIRED).get("nodeSelectorTerms").items().chain(preferred) {
        warn_of_old_node_labels(term.get("matchExpressions"));
    }
    for constraint in spec.get("topologySpreadConstraints").items() {
        warn_of_old_node_label(constraint.get("topologyKey").text(), constraint.get("topologyKey"));
        of_selector(constraint);
    }
    for pods in [spec.get("affinity.podAffinity"), spec.get("affinity.podAntiAffinity")] {
        let preferred = pods.get(PREFERRED).items().map(|weighted| weighted.get("podAffinityTerm"));
        pods.get(REQUIRED).items().chain(preferred).for_each(of_selector);
    }
}

fn of_volume(volume: At<'_>) {
    warn_of_removed_plugin(volume);
    if volume.get("gitRepo").exists() {
        volume.get("gitRepo").warn("this plugin is deprecated");
    }
    warn_of_fractional_storage(volume.get("ephemeral.volumeClaimTemplate.spec"));
    let sources = volume.get("projected.sources");
    sources.items().filter(|source| source.is_zero()).for_each(|source| source.warn("it projects nothing"));

    let paths = file_paths(volume).chain(sources.items().flat_map(file_paths));
    let mut paths = Vec::from_iter(paths.map(|path| path.text()));
    // In the order of their steps, whatever lies in a folder comes right after it.
    paths.sort_by(|one, other| one.split('/').cmp(other.split('/')));
    for (outer, inner) in paths.iter().zip(paths.iter().skip(1)) {
        if inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')) {
            volume.warn(format_args!("the paths {outer:?} and {inner:?} overlap"));
        }
    }
}

fn of_container(container: At<'_>) {
    for amounts in [container.get("resources.limits"), container.get("resources.requests")] {
        warn_of_fractional_bytes(amounts.key("memory"));
        warn_of_fractional_bytes(amounts.key("ephemeral-storage"));
    }
    let mut seen = HashSet::new();
    for variable in container.get("env").items() {
        let name = variable.value["name"].as_str().unwrap_or_default();
        if !seen.insert(name) {
            let (value, reference) = (variable.get("value").text(), format!("$({name})"));
            if value == reference || !value.contains(&reference) {
                variable.warn(format_args!("it hides an earlier {name:?}, which an apply may drop"));
            }
        }
    }
}

fn of_ports(spec: At<'_>) {
    let (mut definitions, mut names) = (HashSet::new(), HashSet::new());
    for port in all_containers(spec).flat_map(|container| container.get("ports").items()) {
        if !port.get("hostIP").is_zero() && port.get("hostPort").is_zero() {
            port.warn("it has a hostIP, but no hostPort");
        }
        if !definitions
            .insert(["containerPort", "protocol", "hostIP", "hostPort"].map(|name| &port.value[name]))
        {
            port.warn("an earlier port is the same");
        }
        if !port.get("name").is_zero() && !names.insert(port.get("name").text()) {
            port.warn("an earlier port has the same name, and Services and probes will use that one");
        }
    }
}

fn of_repeats<'a>(list: At<'a>, key: &'a str) {
    let mut seen = HashSet::new();
    for repeated in list.items().map(|element| element.get(key)).filter(|at| !seen.insert(at.text())) {
        repeated.warn(format_args!("{} is there twice", repeated.value));
    }
}
