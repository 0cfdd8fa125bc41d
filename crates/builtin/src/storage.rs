//! The group `storage.k8s.io`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use kubecodec::patch::Context;

use crate::core::INLINE_VOLUME_SPEC;
use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("storage.k8s.io/v1", "CSIDriver", DRIVER).strategy(count_changes),
    kind("storage.k8s.io/v1", "CSINode", &[field("spec").fields(NODE_SPEC)]),
    kind("storage.k8s.io/v1", "CSIStorageCapacity", CAPACITY),
    kind("storage.k8s.io/v1", "StorageClass", CLASS),
    kind("storage.k8s.io/v1", "VolumeAttachment", ATTACHMENT),
    kind("storage.k8s.io/v1", "VolumeAttributesClass", ATTRIBUTES_CLASS),
];

const CLASS: &[Rule] = &[
    field("provisioner").required().is(PROVISIONER),
    field("provisioner").immutable().reason(Reason::Forbidden),
    field("parameters").fields(PARAMETERS),
    pointer("reclaimPolicy").default("Delete").immutable().reason(Reason::Forbidden),
    pointer("reclaimPolicy").unless("reclaimPolicy", &[""]).one_of(&["Delete", "Retain"]),
    pointer("volumeBindingMode")
        .default("Immediate")
        .immutable()
        .one_of(&["Immediate", "WaitForFirstConsumer"]),
    field("allowedTopologies").each(TOPOLOGY).check(topologies_differ),
];

const PARAMETERS: &[Rule] = &[this().keys(NOT_EMPTY).check(parameters_fit_and_stay)];

const TOPOLOGY: &[Rule] = &[field("matchLabelExpressions")
    .unique_by(&["key"])
    .each(&[field("key").always().is(QUALIFIED_NAME), field("values").required().unique()])
    .check(warn_of_old_node_labels)];

const ATTRIBUTES_CLASS: &[Rule] = &[
    field("driverName").required().is(PROVISIONER),
    field("driverName").immutable().reason(Reason::Forbidden),
    field("parameters").required().fields(PARAMETERS),
];

const DRIVER: &[Rule] = &[
    field("metadata").on_create().fields(&[field("name").is(DNS_SUBDOMAIN)]),
    field("spec").fields(DRIVER_SPEC),
];

const DRIVER_SPEC: &[Rule] = &[
    pointer("attachRequired").default_flag(true).immutable().at("attachedRequired"),
    pointer("podInfoOnMount").default_flag(false),
    pointer("storageCapacity").default_flag(false),
    pointer("requiresRepublish").default_flag(false),
    pointer("seLinuxMount").default_flag(false),
    pointer("fsGroupPolicy").default("ReadWriteOnceWithFSType").one_of(&[
        "File",
        "None",
        "ReadWriteOnceWithFSType",
    ]),
    fill(|spec| spec.fill("volumeLifecycleModes", ["Persistent"])),
    field("volumeLifecycleModes")
        .immutable()
        .without_index()
        .each(&[this().one_of(&["Persistent", "Ephemeral"])]),
    field("tokenRequests")
        .each(&[pointer("expirationSeconds").range(600, 1 << 32)])
        .check(|requests| all_differ(requests, "audience")),
    pointer("nodeAllocatableUpdatePeriodSeconds").disabled().min(10),
];

const NODE_SPEC: &[Rule] = &[field("drivers").unique_by(&["name"]).check(drivers_stay).each(&[
    field("name").required().max_length(63).is(CSI_DRIVER),
    field("nodeID").required(),
    field("nodeID").max_length(256).reason(Reason::Invalid),
    pointer("allocatable").fields(&[pointer("count").min(0)]),
    check(topology_keys_are_labels),
])];

const CAPACITY: &[Rule] = &[
    pointer("nodeTopology").immutable().fields(LABEL_SELECTOR),
    field("storageClassName").always().immutable().is(DNS_SUBDOMAIN),
    pointer("capacity").is(NOT_NEGATIVE),
];

const ATTACHMENT: &[Rule] = &[
    field("spec").immutable().fields(ATTACHMENT_SPEC),
    field("status").fields(&[pointer("attachError").fields(ERROR), pointer("detachError").fields(ERROR)]),
];

const ATTACHMENT_SPEC: &[Rule] = &[
    field("attacher").required().max_length(63).is(CSI_DRIVER),
    field("nodeName").always().is(DNS_SUBDOMAIN),
    field("source").fields(&[
        exactly_one(&["inlineVolumeSpec", "persistentVolumeName"]).as_a_whole(),
        pointer("inlineVolumeSpec").fields(INLINE_VOLUME_SPEC),
        pointer("persistentVolumeName").is(DNS_SUBDOMAIN),
    ]),
];

const ERROR: &[Rule] = &[field("message").max_length(1024), pointer("errorCode").disabled().min(0)];

const PROVISIONER: Format =
    Format::new(QUALIFIED_NAME.expected, |name| (QUALIFIED_NAME.test)(&name.to_lowercase()));
const NOT_EMPTY: Format = Format::new("a key that is not empty", |key| !key.is_empty());

/// A CSIDriver has no generation until its spec first changes.
fn count_changes(driver: &mut Edit<'_>, write: &Context<'_>) {
    if let Some(old) = write.old().filter(|old| !same(&driver["spec"], &old["spec"])) {
        let generation = old["metadata"]["generation"].as_i64().unwrap_or(0);
        driver.set("metadata.generation", generation.saturating_add(1));
    }
}

fn topology_keys_are_labels(driver: At<'_>) {
    let mut seen = HashSet::new();
    for key in driver.get("topologyKeys").items() {
        driver.with(key.value).must_be(QUALIFIED_NAME);
        if !seen.insert(key.text()) {
            driver.with(key.value).duplicate();
        }
    }
}

/// Drivers come and go, but do not change.
fn drivers_stay(drivers: At<'_>) {
    let stored: HashMap<_, _> =
        drivers.before().items().map(|old| (old.get("name").text(), old.value)).collect();
    for driver in drivers.items() {
        if stored.get(driver.get("name").text()).is_some_and(|old| !same(driver.value, old)) {
            drivers.with(driver.value).invalid("field is immutable");
        }
    }
}

fn parameters_fit_and_stay(parameters: At<'_>) {
    const MAX_ENTRIES: usize = 512;
    const MAX_BYTES: usize = 256 << 10;
    let bytes: usize = parameters.entries().map(|(key, value)| key.len() + value.text().len()).sum();
    if parameters.len() > MAX_ENTRIES {
        parameters.too_long(MAX_ENTRIES);
    } else if bytes > MAX_BYTES {
        parameters.too_long(MAX_BYTES);
    }
    if !parameters.is_create() && parameters.value != parameters.old {
        parameters.forbidden("field is immutable");
    }
}

fn topologies_differ(topologies: At<'_>) {
    // To Go, even the first empty term is a repeat.
    let mut seen = HashSet::from([BTreeMap::new()]);
    for labels in topologies.items().map(|topology| topology.get("matchLabelExpressions")) {
        let by_key: BTreeMap<_, BTreeSet<_>> = labels
            .items()
            .map(|label| (label.get("key").text(), label.get("values").items().map(At::text).collect()))
            .collect();
        if !seen.insert(by_key) {
            labels.duplicate();
        }
    }
}
