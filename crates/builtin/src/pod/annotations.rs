//! The annotations of a pod that Kubernetes itself reads.

use serde_json::{Value, json};

use super::parts::{CONTAINER_LISTS, all_containers, texts};
use crate::form::*;
use crate::shared::*;

pub(super) const MIRROR: &str = "kubernetes.io/config.mirror";
pub(super) const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
/// The name of a container follows it.
pub(super) const SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";
/// The name of a container follows it.
pub(super) const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";
const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";
const OLD_TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/tolerations";

const COST: Format = Format::new("a 32-bit integer", |cost| {
    cost.parse::<i32>().is_ok() && (cost == "0" || !cost.starts_with(['+', '0']))
});
const SECCOMP_PROFILE: Format = Format::new(
    "runtime/default, docker/default, unconfined, or localhost/ and a relative path",
    |profile| match profile.strip_prefix("localhost/") {
        Some(path) => (DESCENDING_PATH.test)(path),
        None => matches!(profile, "runtime/default" | "docker/default" | "unconfined"),
    },
);
const APP_ARMOR_PROFILE: Format =
    Format::new("runtime/default, unconfined, or localhost/ and a name", |profile| {
        matches!(profile, "" | "runtime/default" | "unconfined") || profile.starts_with("localhost/")
    });

pub(super) fn of_template(template: At<'_>) {
    let annotations = template.get("annotations").with(&template.value["metadata"]["annotations"]);
    check_values(annotations, template.get("spec"));
    profiles_match_fields(annotations, template.get("spec"));
}

pub(super) fn of_pod(pod: At<'_>) {
    let annotations = pod.get("metadata.annotations");
    check_values(annotations, pod.get("spec"));
    if annotations.key(MIRROR).exists() && !pod.get("spec.resourceClaims").is_zero() {
        pod.key("").forbidden("a static pod cannot have resource claims");
    }
    if pod.is_create() {
        return profiles_match_fields(annotations, pod.get("spec"));
    }
    for (key, _) in annotations.entries().chain(annotations.before().entries()) {
        if (key == MIRROR || key.starts_with(APP_ARMOR)) && annotations.key(key).is_changed() {
            annotations.key(key).forbidden("it cannot be added, changed or removed");
        }
    }
}

fn check_values(annotations: At<'_>, spec: At<'_>) {
    if annotations.is_zero() {
        return;
    }
    let containers = texts(all_containers(spec), "name");
    for (key, value) in annotations.entries() {
        if key == MIRROR && spec.get("nodeName").is_zero() {
            value.invalid("a mirror pod must have spec.nodeName");
        } else if key == DELETION_COST {
            value.must_be(COST);
        } else if key == OLD_TOLERATIONS && !value.is_zero() {
            match serde_json::from_str(value.text()) {
                Ok(list @ (Value::Array(_) | Value::Null)) => {
                    annotations.get(key).with(&list).apply(TOLERATIONS)
                }
                _ => annotations.with(&key.into()).invalid("must be a list of tolerations in JSON"),
            }
        } else if key == POD_SECCOMP || key.starts_with(SECCOMP) {
            annotations.get(key).with(value.value).must_be(SECCOMP_PROFILE);
        } else if let Some(container) = key.strip_prefix(APP_ARMOR) {
            value.must_be(APP_ARMOR_PROFILE);
            if !containers.contains(container) {
                value.with(&container.into()).invalid("no container has this name");
            }
        }
    }
}

fn profiles_match_fields(annotations: At<'_>, spec: At<'_>) {
    if annotations.is_zero() {
        return;
    }
    must_match(spec.get("securityContext.seccompProfile"), &annotations.value[POD_SECCOMP]);
    for container in all_containers(spec) {
        let annotation =
            |prefix: &str| &annotations.value[format!("{prefix}{}", container.get("name").text())];
        must_match(container.get("securityContext.seccompProfile"), annotation(SECCOMP));
        if spec.get("os.name").text() != "windows" {
            let own = container.get("securityContext.appArmorProfile");
            let of_pod = spec.get("securityContext.appArmorProfile");
            must_match(if own.exists() { own } else { own.with(of_pod.value) }, annotation(APP_ARMOR));
        }
    }
}

fn must_match(profile: At<'_>, annotation: &Value) {
    let Some(annotation) = annotation.as_str().filter(|_| profile.exists()) else { return };
    let stated = as_field(annotation);
    let differing = ["type", "localhostProfile"].into_iter().find(|name| stated[name] != profile.value[name]);
    if let Some(name) = differing {
        profile.get(name).forbidden("it must match the annotation");
    }
}

/// Null if the annotation names no profile.
fn as_field(annotation: &str) -> Value {
    match (annotation, annotation.strip_prefix("localhost/")) {
        ("unconfined", _) => json!({"type": "Unconfined"}),
        ("runtime/default" | "docker/default", _) => json!({"type": "RuntimeDefault"}),
        (_, Some(name)) => json!({"type": "Localhost", "localhostProfile": name}),
        _ => Value::Null,
    }
}

/// Gives each container of a new pod the AppArmor profile of its annotation, unless it has that from the pod.
pub(super) fn copy_app_armor_to_fields(pod: &mut Edit<'_>) {
    if is_zero(&pod["metadata"]["annotations"]) || pod["spec"]["os"]["name"] == "windows" {
        return;
    }
    let annotations = pod["metadata"]["annotations"].clone();
    let of_pod = pod["spec"]["securityContext"]["appArmorProfile"].clone();
    let Some(mut spec) = pod.at("spec") else { return };
    for list in CONTAINER_LISTS {
        for mut container in spec.each(list) {
            let key = format!("{APP_ARMOR}{}", container["name"].as_str().unwrap_or_default());
            let profile =
                as_field(annotations[key].as_str().filter(|text| text.len() <= 4095).unwrap_or_default());
            let is_valid = profile["localhostProfile"]
                .as_str()
                .is_none_or(|name| !name.is_empty() && name.trim() == name);
            if is_valid && profile != of_pod && container["securityContext"]["appArmorProfile"].is_null() {
                container.set("securityContext.appArmorProfile", profile);
            }
        }
    }
}
