//! What an update may change in a pod's spec.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::annotations::MIRROR;
use super::parts::{LASTING_LISTS, is_sidecar, texts};
use super::placement::REQUIRED;
use super::resources::{COMPUTE, has_own_resources, qos_class};
use crate::form::*;

const NODE_AFFINITY: &str = "affinity.nodeAffinity";

/// Any other subresource, such as `binding`, answers for its own changes.
pub(super) fn changes_are_allowed(pod: At<'_>) {
    let spec = pod.get("spec");
    if !spec.is_changed() {
        return;
    }
    if let Some(why) = why_not_writable(pod) {
        return pod.key("").forbidden(why);
    }
    match pod.subresource() {
        "" if has_the_same_containers(spec) => check_update(spec),
        "resize" if has_the_same_containers(spec) => check_resize(spec),
        "ephemeralcontainers" => only_adds_ephemeral_containers(spec.get("ephemeralContainers")),
        _ => {}
    }
}

/// Why this pod takes no change through the subresource.
fn why_not_writable(pod: At<'_>) -> Option<&'static str> {
    let spec = &pod.old["spec"];
    match pod.subresource() {
        "resize" | "ephemeralcontainers" if !pod.old["metadata"]["annotations"][MIRROR].is_null() => {
            Some("a static pod cannot be changed")
        }
        "resize" if has_own_resources(spec) => Some("a pod with resources of its own cannot be resized"),
        "resize" if spec["os"]["name"] == "windows" => Some("a Windows pod cannot be resized"),
        _ => None,
    }
}

fn has_the_same_containers(spec: At<'_>) -> bool {
    let resized =
        LASTING_LISTS.into_iter().map(|list| spec.get(list)).find(|list| list.len() != list.before().len());
    if let Some(list) = resized {
        list.forbidden("pod updates may not add or remove containers");
    }
    resized.is_none()
}

fn check_update(spec: At<'_>) {
    let deadline = spec.get("activeDeadlineSeconds");
    if deadline.before().exists() && (!deadline.exists() || deadline.number() > deadline.before().number()) {
        deadline.invalid("can only be lowered");
    }
    only_adds_tolerations(spec.get("tolerations"));
    let gates = spec.get("schedulingGates");
    let old_gates = texts(gates.before().items(), "name");
    for name in gates.items().map(|gate| gate.get("name")).filter(|name| !old_gates.contains(name.text())) {
        name.forbidden("a gate can only be removed");
    }
    let is_gated = !old_gates.is_empty();
    if is_gated {
        only_narrows_nodes(spec);
    }
    let mut free = vec!["activeDeadlineSeconds", "tolerations", "schedulingGates"];
    if is_gated {
        free.extend(["nodeSelector", NODE_AFFINITY].into_iter().filter(|path| spec.get(path).is_changed()));
    }
    if !same(&without(spec.value, &free), &without(spec.old, &free)) {
        spec.forbidden("pod updates may not change fields other than images, the deadline and tolerations");
    }
}

/// The spec without its images and the `free` fields.
fn without(spec: &Value, free: &[&str]) -> Value {
    let mut fixed = spec.clone();
    Edit::run(&mut fixed, |spec| {
        for path in free {
            spec.take(path);
        }
        for list in LASTING_LISTS {
            spec.each(list).for_each(|mut container| container.set("image", Value::Null));
        }
        if free.contains(&NODE_AFFINITY) && is_zero(&spec["affinity"]) {
            spec.take("affinity");
        }
    });
    fixed
}

fn only_adds_tolerations(tolerations: At<'_>) {
    fn identity(toleration: At<'_>) -> [&str; 4] {
        ["key", "operator", "value", "effect"].map(|name| toleration.get(name).text())
    }
    let kept: HashSet<_> = tolerations.items().map(identity).collect();
    if !tolerations.before().items().all(|old| kept.contains(&identity(old))) {
        tolerations.forbidden("of a toleration that is there, only tolerationSeconds can change");
    }
}

fn only_narrows_nodes(spec: At<'_>) {
    let selector = spec.get("nodeSelector");
    if selector.before().entries().any(|(key, _)| selector.key(key).is_changed()) {
        selector.invalid("can only be added to");
    }
    let terms = spec.get(NODE_AFFINITY).get(REQUIRED).get("nodeSelectorTerms");
    if terms.before().is_zero() {
        return;
    }
    if terms.len() != terms.before().len() {
        return terms.invalid("no term can be added or removed");
    }
    for term in terms.items() {
        let only_grows = |list: At<'_>| (0..list.before().len()).all(|index| !list.index(index).is_changed());
        if !only_grows(term.get("matchExpressions")) || !only_grows(term.get("matchFields")) {
            term.invalid("can only be added to");
        }
    }
}

fn only_adds_ephemeral_containers(containers: At<'_>) {
    let by_name: HashMap<_, _> = containers.items().map(|new| (new.get("name").text(), new.value)).collect();
    for old in containers.before().items() {
        let name = old.get("name").text();
        if by_name.get(name).is_none_or(|new| !same(new, old.value)) {
            containers.forbidden(format_args!("{name:?} cannot be changed or removed"));
        }
    }
}

fn check_resize(spec: At<'_>) {
    let mut statuses = spec.root().get("status.containerStatuses").items();
    let running = statuses.find(|status| status.get("state.running").exists());
    if running.is_some_and(|status| !status.get("resources").exists()) {
        spec.forbidden("the pod's node cannot resize it");
    }
    if qos_class(spec.value) != qos_class(spec.old) {
        spec.with(&qos_class(spec.old).into()).invalid("a resize must not change the QoS class");
    }
    for list in LASTING_LISTS {
        for container in spec.get(list).items() {
            if container.get("name").is_changed() {
                container.get("name").forbidden("a resize cannot rename or reorder containers");
            } else if list == "containers" || is_sidecar(container.value) {
                only_changes_compute(container, spec);
            } else if container.is_changed() {
                spec.forbidden("of the init containers, only sidecars can be resized");
            }
        }
    }
}

fn only_changes_compute(container: At<'_>, spec: At<'_>) {
    let resources = container.get("resources");
    let mut changes_others =
        resources.get("claims").is_changed() || container.get("resizePolicy").is_changed();
    for amounts in [resources.get("requests"), resources.get("limits")] {
        if amounts.before().entries().any(|(name, _)| !amounts.key(name).exists()) {
            amounts.forbidden("a resize cannot remove any");
        }
        for (name, _) in amounts.entries().chain(amounts.before().entries()) {
            let (new, old) = (amounts.key(name), amounts.key(name).before());
            changes_others |= !COMPUTE.contains(&name)
                && (new.exists() != old.exists() || new.quantity() != old.quantity());
        }
    }
    if changes_others {
        spec.forbidden("only cpu and memory can be resized");
    }
}
