//! PersistentVolumeClaims.

use kubecodec::patch::Context;
use serde_json::{Value, json};

use crate::form::*;
use crate::shared::*;

pub(super) const CLAIM: &[Rule] = &[
    field("spec").fields(CLAIM_SPEC).check(warn_of_fractional_storage),
    field("spec").at("").fields(&[pointer("volumeMode").immutable()]),
    field("status").fields(STATUS),
    check(spec_stays).on_update(),
    check(storage_does_not_shrink).on_update(),
    check(attributes_class_stays_set).on_update(),
    check(warn_of_class_annotation),
];

const STATUS: &[Rule] = &[
    field("phase").default("Pending"),
    field("capacity").fill(round_up).each(&[this().is(NOT_NEGATIVE)]),
    field("allocatedResources").fill(round_up).each(&[this().is(NOT_NEGATIVE)]).check(resource_names),
    field("allocatedResourceStatuses").check(resource_names),
    field("allocatedResourceStatuses").check(resize_states),
];

fn resize_states(states: At<'_>) {
    const STATES: &[&str] = &[
        "ControllerResizeInProgress",
        "ControllerResizeInfeasible",
        "NodeResizeInProgress",
        "NodeResizeInfeasible",
        "NodeResizePending",
    ];
    for (_, state) in states.entries().filter(|(_, state)| !STATES.contains(&state.text())) {
        states.with(state.value).not_supported(STATES);
    }
}

fn resource_names(resources: At<'_>) {
    for (name, _) in resources.entries() {
        let key = Value::from(name);
        if resources.with(&key).must_be(QUALIFIED_NAME) && is_native_resource(name) && name != "storage" {
            resources.with(&key).not_supported(&["storage"]);
        }
    }
}

pub(super) fn prepare(claim: &mut Edit<'_>, write: &Context<'_>) {
    claim.fill("status.phase", "Pending");
    if let Some(mut spec) = claim.at("spec") {
        drop_unknown_sources(&mut spec, &write.old().unwrap_or_default()["spec"]);
        mirror_sources(&mut spec);
    }
}

fn drop_unknown_sources(spec: &mut Edit<'_>, old: &Value) {
    // The gate CrossNamespaceVolumeDataSource is off.
    if !is_zero(&spec["dataSourceRef"]["namespace"]) && old["dataSourceRef"].is_null() {
        spec.take("dataSourceRef");
    }
    let source = &spec["dataSource"];
    let is_known = (source["kind"] == "PersistentVolumeClaim" && is_zero(&source["apiGroup"]))
        || (source["kind"] == "VolumeSnapshot" && source["apiGroup"] == "snapshot.storage.k8s.io");
    if !is_known && spec["dataSourceRef"].is_null() && old["dataSource"].is_null() {
        spec.take("dataSource");
    }
}

fn mirror_sources(spec: &mut Edit<'_>) {
    let reference = &spec["dataSourceRef"];
    if reference.is_null() {
        spec.set("dataSourceRef", spec["dataSource"].clone());
    } else if spec["dataSource"].is_null() && is_zero(&reference["namespace"]) {
        let source =
            json!({"apiGroup": reference["apiGroup"], "kind": reference["kind"], "name": reference["name"]});
        spec.set("dataSource", source);
    }
}

/// A claim can get the volume and the class that it lacks. Once it is bound, its size and attributes can change.
fn spec_stays(claim: At<'_>) {
    let (spec, class) = (claim.get("spec"), claim.get("spec.storageClassName"));
    let annotation = claim.get("metadata.annotations").key(CLASS_ANNOTATION);
    let gets_class =
        class.old.is_null() && class.exists() && (annotation.old.is_null() || annotation.old == class.value);
    let moves_to_spec = gets_class && !annotation.exists();
    if annotation.text() != annotation.before().text() && !moves_to_spec {
        annotation.invalid("field is immutable");
    }

    let is_bound = claim.get("status.phase").text() == "Bound";
    let may_change = [
        ("volumeName", spec.get("volumeName").before().is_zero()),
        ("storageClassName", gets_class),
        ("resources.requests.storage", is_bound),
        ("volumeAttributesClassName", is_bound),
    ];
    let mut allowed = spec.old.clone();
    Edit::run(&mut allowed, |allowed| {
        mirror_sources(allowed);
        for (path, _) in may_change.into_iter().filter(|&(_, may)| may) {
            allowed.set(path, spec.get(path).value.clone());
        }
    });
    if spec.is_changed() && !same(spec.value, &allowed) {
        spec.forbidden(
            "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
        );
    }
}

/// An expansion that failed can be taken back in part.
fn storage_does_not_shrink(claim: At<'_>) {
    let (storage, capacity) =
        (claim.get("spec.resources.requests.storage"), claim.get("status.capacity.storage"));
    if storage.quantity() < storage.before().quantity() && storage.quantity() <= capacity.quantity() {
        storage.forbidden("field can not be less than status.capacity");
    }
}

fn attributes_class_stays_set(claim: At<'_>) {
    let class = claim.get("spec.volumeAttributesClassName");
    if class.is_changed() && class.is_zero() && claim.get("status.currentVolumeAttributesClassName").exists()
    {
        class.forbidden("a class that has been applied cannot be removed");
    }
}
