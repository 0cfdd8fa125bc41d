//! What a cluster adds to particular kinds, where that would fail a create or tie the copy to the old cluster.

use std::collections::HashSet;

use anyhow::Result;
use kubecodec::Object;
use serde_json::Value;

use super::remove::{elements, remove, remove_entries};

const ANNOTATIONS: &str = "/metadata/annotations";
const LABELS: &str = "/metadata/labels";
const JOB_LABELS: [&str; 4] =
    ["batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name", "controller-uid", "job-name"];
const KUBELET_ANNOTATIONS: [&str; 4] = [
    "kubernetes.io/config.hash",
    "kubernetes.io/config.mirror",
    "kubernetes.io/config.seen",
    "kubernetes.io/config.source",
];
const TOKEN_LABELS: [&str; 2] =
    ["kubernetes.io/legacy-token-invalid-since", "kubernetes.io/legacy-token-last-used"];
const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";
const CLAIM_ANNOTATIONS: [&str; 6] = [
    BOUND_BY_CONTROLLER,
    "pv.kubernetes.io/bind-completed",
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/selected-node",
    "volume.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/storage-resizer",
];

/// The names of the volumes that are exported together with their claim.
#[derive(Default)]
pub struct Bindings(HashSet<String>);

impl Bindings {
    pub fn among(objects: &[Object]) -> Result<Self> {
        let mut volumes = HashSet::new();
        let mut claimed = HashSet::new();
        for object in objects.iter().filter(|object| object.api_version() == Some("v1")) {
            match object.kind() {
                Some("PersistentVolume") => volumes.extend(object.name().map(String::from)),
                Some("PersistentVolumeClaim") => {
                    claimed.extend(object.field::<String>(&["spec", "volumeName"])?)
                }
                _ => {}
            }
        }
        Ok(Self(&volumes & &claimed))
    }

    fn has(&self, volume: &Value) -> bool {
        volume.as_str().is_some_and(|name| self.0.contains(name))
    }
}

/// `value` is the whole of `object`.
pub fn remove_added(object: &Object, value: &mut Value, bindings: &Bindings) {
    match (object.api_version().unwrap_or_default(), object.kind().unwrap_or_default()) {
        ("batch/v1", "Job") => job(value),
        ("v1", "Namespace") => remove_entries(value, LABELS, &["kubernetes.io/metadata.name"]),
        ("v1", "Node") => remove(value, "/spec", &["podCIDR", "podCIDRs"]),
        ("v1", "PersistentVolume") => volume(value, bindings),
        ("v1", "PersistentVolumeClaim") => claim(value, bindings),
        ("v1", "Pod") => pod(value),
        ("v1", "Secret") if value["type"] == "kubernetes.io/service-account-token" => token(value),
        ("v1", "Service") => service(value),
        _ => {}
    }
}

/// The generated selector has the old uid.
fn job(job: &mut Value) {
    if job["spec"]["manualSelector"] != true {
        remove(job, "/spec", &["selector"]);
        remove_entries(job, "/spec/template/metadata/labels", &JOB_LABELS);
        remove_entries(job, LABELS, &JOB_LABELS);
    }
}

fn pod(pod: &mut Value) {
    // Admission computes the last three from the pod's classes, and refuses any other value.
    remove(pod, "/spec", &["ephemeralContainers", "overhead", "preemptionPolicy", "priority"]);
    if !has_chosen_its_node(pod) {
        remove(pod, "/spec", &["nodeName"]);
    }
    remove_entries(pod, ANNOTATIONS, &KUBELET_ANNOTATIONS);
    elements(pod, "/spec/topologySpreadConstraints").for_each(remove_merged_keys);
    for affinity in ["/spec/affinity/podAffinity", "/spec/affinity/podAntiAffinity"] {
        elements(pod, &format!("{affinity}/requiredDuringSchedulingIgnoredDuringExecution"))
            .for_each(remove_merged_keys);
        elements(pod, &format!("{affinity}/preferredDuringSchedulingIgnoredDuringExecution"))
            .filter_map(|weighted| weighted.get_mut("podAffinityTerm"))
            .for_each(remove_merged_keys);
    }
}

/// A scheduler's binding is recorded neither in managedFields nor in last-applied. A manifest has had none.
fn has_chosen_its_node(pod: &Value) -> bool {
    let metadata = &pod["metadata"];
    let mut entries = metadata["managedFields"].as_array().into_iter().flatten();
    let applied = metadata["annotations"][crate::LAST_APPLIED].as_str().unwrap_or_default();
    metadata["uid"].is_null()
        || entries.any(|entry| entry["fieldsV1"]["f:spec"]["f:nodeName"].is_object())
        || serde_json::from_str::<Value>(applied).is_ok_and(|applied| applied["spec"]["nodeName"].is_string())
}

/// A create adds an expression for each of these keys to the selector, and refuses one that is there already.
fn remove_merged_keys(term: &mut Value) {
    for (list, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
        let keys = term[list].as_array().cloned().unwrap_or_default();
        if let Some(Value::Array(expressions)) = term.pointer_mut("/labelSelector/matchExpressions") {
            expressions.retain(|found| found["operator"] != operator || !keys.contains(&found["key"]));
        }
    }
}

fn service(service: &mut Value) {
    if service["spec"]["clusterIP"] != "None" && service["spec"]["clusterIPs"][0] != "None" {
        remove(service, "/spec", &["clusterIP", "clusterIPs"]);
    }
    remove(service, "/spec", &["healthCheckNodePort"]);
    elements(service, "/spec/ports").for_each(|port| remove(port, "", &["nodePort"]));
}

/// The data is a credential for the old cluster, and a Secret with the old account's uid is deleted.
fn token(secret: &mut Value) {
    remove_entries(secret, "/data", &["ca.crt", "namespace", "token"]);
    remove_entries(secret, ANNOTATIONS, &["kubernetes.io/service-account.uid"]);
    remove_entries(secret, LABELS, &TOKEN_LABELS);
}

/// The volume stays reserved for its claim's name, so that no other claim gets its data. But if its author left it
/// open and the claim comes along, that names the volume, from whichever namespace.
fn volume(volume: &mut Value, bindings: &Bindings) {
    if was_matched(volume) && bindings.has(&volume["metadata"]["name"]) {
        remove(volume, "/spec", &["claimRef"]);
    }
    remove(volume, "/spec/claimRef", &["resourceVersion", "uid"]);
    remove_entries(volume, ANNOTATIONS, &[BOUND_BY_CONTROLLER]);
}

fn claim(claim: &mut Value, bindings: &Bindings) {
    if was_matched(claim) && !bindings.has(&claim["spec"]["volumeName"]) {
        remove(claim, "/spec", &["volumeName"]);
    }
    remove_entries(claim, ANNOTATIONS, &CLAIM_ANNOTATIONS);
}

/// Whether the controller chose the other side of the binding.
fn was_matched(side: &Value) -> bool {
    side["metadata"]["annotations"][BOUND_BY_CONTROLLER].is_string()
}
