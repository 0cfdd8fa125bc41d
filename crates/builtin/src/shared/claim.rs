//! A `PersistentVolumeClaimSpec`, which claims, pods and StatefulSets have.

use super::{DNS_LABEL, DNS_SUBDOMAIN, LABEL_SELECTOR, POSITIVE, round_up, warn_of_fractional_bytes};
use crate::form::*;

pub(crate) const CLAIM_SPEC: &[Rule] = &[
    field("accessModes").required().fields(ACCESS_MODES),
    pointer("selector").fields(LABEL_SELECTOR),
    field("resources").fields(&[field("limits").fill(round_up), field("requests").fill(round_up)]),
    pointer("storageClassName").unless("storageClassName", &[""]).is(DNS_SUBDOMAIN),
    pointer("volumeMode").default("Filesystem").one_of(&["Block", "Filesystem"]),
    pointer("dataSource").fields(DATA_SOURCE),
    pointer("dataSourceRef").fields(DATA_SOURCE),
    pointer("dataSourceRef").fields(&[pointer("namespace").unless("namespace", &[""]).is(DNS_LABEL)]),
    pointer("volumeAttributesClassName").unless("volumeAttributesClassName", &[""]).is(DNS_SUBDOMAIN),
    check(requests_storage),
    check(data_sources_agree),
];

/// As in `field("accessModes").required().fields(ACCESS_MODES)`.
pub(crate) const ACCESS_MODES: &[Rule] =
    &[this().without_index().each(&[this().one_of(MODES)]), check(one_pod_is_the_only_mode)];

const MODES: &[&str] = &["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];

const DATA_SOURCE: &[Rule] = &[
    field("name").required(),
    field("kind").required(),
    field("kind").when("apiGroup", &[""]).always().at("").is(CORE_DATA_SOURCE),
    pointer("apiGroup").unless("apiGroup", &[""]).is(DNS_SUBDOMAIN),
];

const CORE_DATA_SOURCE: Format =
    Format::new("a PersistentVolumeClaim, or have an apiGroup", |kind| kind == "PersistentVolumeClaim");

fn one_pod_is_the_only_mode(modes: At<'_>) {
    let has = |wanted: &[&str]| modes.items().any(|mode| wanted.contains(&mode.text()));
    if has(&["ReadWriteOncePod"]) && has(&["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce"]) {
        modes.forbidden("ReadWriteOncePod goes with no other mode");
    }
}

fn requests_storage(spec: At<'_>) {
    let storage = spec.get("resources").key("storage").with(&spec.value["resources"]["requests"]["storage"]);
    if storage.exists() {
        storage.must_be(POSITIVE);
    } else {
        storage.required("");
    }
}

pub(crate) fn warn_of_fractional_storage(spec: At<'_>) {
    warn_of_fractional_bytes(spec.get("resources.requests").key("storage"));
    warn_of_fractional_bytes(spec.get("resources.limits").key("storage"));
}

/// What named the class of a claim or a volume before `storageClassName` did.
pub(crate) const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

pub(crate) fn warn_of_class_annotation(object: At<'_>) {
    let annotation = object.get("metadata.annotations").key(CLASS_ANNOTATION);
    if annotation.exists() {
        annotation.warn("it is deprecated, so use spec.storageClassName");
    }
}

fn data_sources_agree(spec: At<'_>) {
    let (source, reference) = (spec.get("dataSource"), spec.get("dataSourceRef"));
    if !source.exists() || !reference.exists() {
        return;
    }
    if !reference.get("namespace").is_zero() {
        spec.with(source.value).invalid("dataSource must not be set if dataSourceRef has a namespace");
    } else if ["apiGroup", "kind", "name"].iter().any(|name| source.value[name] != reference.value[name]) {
        spec.with(source.value).invalid("dataSource must match dataSourceRef");
    }
}
