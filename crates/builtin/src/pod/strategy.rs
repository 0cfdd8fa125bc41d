//! What the server sets in a pod, and which parts of one each subresource takes.

use std::collections::HashMap;

use kubecodec::patch::Context;
use serde_json::{Value, json};

use super::annotations::copy_app_armor_to_fields;
use super::placement::select_label_keys;
use super::resources::qos_class;
use crate::form::*;

pub(super) fn prepare(pod: &mut Edit<'_>, write: &Context<'_>) {
    match (write.old(), write.subresource()) {
        (None, _) => prepare_new(pod, write),
        (Some(old), "status") => keep_what_old_kubelets_drop(pod, &old["status"]),
        (Some(old), "ephemeralcontainers") => {
            let sent = pod.take("spec.ephemeralContainers");
            pod.set("", old.clone());
            pod.set("spec.ephemeralContainers", sent);
        }
        (Some(old), "resize") => take_only_sizes(pod, old),
        _ => {}
    }
}

fn prepare_new(pod: &mut Edit<'_>, write: &Context<'_>) {
    pod.set("status", json!({"phase": "Pending", "qosClass": qos_class(&pod["spec"])}));
    if !is_zero(&pod["spec"]["schedulingGates"]) {
        let condition = json!({
            "type": "PodScheduled",
            "status": "False",
            "lastTransitionTime": write.timestamp(),
            "reason": "SchedulingGated",
            "message": "Scheduling is blocked due to non-empty scheduling gates",
        });
        pod.push("status.conditions", condition);
    }
    let labels = pod["metadata"]["labels"].clone();
    if let Some(mut spec) = pod.at("spec") {
        select_label_keys(&mut spec, &labels);
    }
    copy_app_armor_to_fields(pod);
}

fn keep_what_old_kubelets_drop(pod: &mut Edit<'_>, old: &Value) {
    pod.fill("status.qosClass", old["qosClass"].clone());
    pod.fill("status.observedGeneration", old["observedGeneration"].clone());
    let conditions = old["conditions"].as_array().into_iter().flatten();
    let generations: HashMap<_, _> =
        conditions.map(|condition| (&condition["type"], &condition["observedGeneration"])).collect();
    for mut condition in pod.each("status.conditions") {
        if let Some(&generation) = generations.get(&condition["type"]) {
            condition.fill("observedGeneration", generation.clone());
        }
    }
}

/// A list with other containers is left as it was sent, for validation to refuse.
fn take_only_sizes(pod: &mut Edit<'_>, old: &Value) {
    let lists = ["spec.containers", "spec.initContainers"].map(|path| (path, pod.take(path)));
    pod.set("", old.clone());
    for (path, sent) in lists {
        let sent_containers = sent.as_array().map_or(&[][..], Vec::as_slice);
        let old_names = Vec::from_iter(pod.each(path).map(|container| container["name"].clone()));
        if !sent_containers.iter().map(|container| &container["name"]).eq(&old_names) {
            pod.set(path, sent);
            continue;
        }
        for (mut container, sent) in pod.each(path).zip(sent_containers) {
            container.set("resources", sent["resources"].clone());
            container.set("resizePolicy", sent["resizePolicy"].clone());
        }
    }
}
