//! PersistentVolumes.

use kubecodec::patch::Context;
use serde_json::Value;

use crate::form::*;
use crate::shared::plugins::*;
use crate::shared::*;

pub(super) const VOLUME: &[Rule] = &[
    field("spec").fields(SPEC),
    field("spec").at("").fields(&[pointer("volumeMode").immutable(), check(affinity_stays)]),
    field("status").fields(&[field("phase").default("Pending")]),
];

const SPEC: &[Rule] = &[
    field("accessModes").required().fields(ACCESS_MODES),
    field("capacity").required().fill(round_up).each(&[this().is(POSITIVE)]),
    field("capacity").always().check(has_only_storage),
    field("persistentVolumeReclaimPolicy").default("Retain").one_of(&["Delete", "Recycle", "Retain"]),
    field("storageClassName").is(DNS_SUBDOMAIN),
    pointer("volumeMode").default("Filesystem").one_of(&["Block", "Filesystem"]),
    pointer("nodeAffinity").fields(&[pointer("required").required().fields(NODE_SELECTOR)]),
    pointer("nodeAffinity").unless("local", &[""]).required(),
    pointer("volumeAttributesClassName")
        .check(|class| class.apply(const { &[this().required().is(DNS_SUBDOMAIN)] })),
    pointer("volumeAttributesClassName").always().check(stays_set),
    pointer("csi").unless("volumeAttributesClassName", &[""]).required(),
    include(SOURCES),
    check(warn_of_removed_plugin),
    check(has_one_lasting_source),
    check(can_be_recycled).when("persistentVolumeReclaimPolicy", &["Recycle"]),
];

/// In Go's order, which decides the source that is one too many.
const SOURCES: &[Rule] = &[
    pointer("hostPath").fields(HOST_PATH),
    pointer("gcePersistentDisk").fields(GCE_PERSISTENT_DISK),
    pointer("awsElasticBlockStore").fields(AWS_ELASTIC_BLOCK_STORE),
    pointer("glusterfs").fields(GLUSTERFS),
    pointer("flocker").fields(FLOCKER),
    pointer("nfs").fields(NFS),
    pointer("rbd").fields(RBD),
    pointer("quobyte").fields(QUOBYTE),
    pointer("cephfs").fields(CEPHFS),
    pointer("iscsi").fields(ISCSI),
    pointer("cinder").fields(CINDER),
    pointer("fc").fields(FC),
    pointer("flexVolume").fields(FLEX_VOLUME),
    pointer("azureFile").fields(AZURE_FILE),
    pointer("vsphereVolume").fields(VSPHERE_VOLUME),
    pointer("photonPersistentDisk").fields(PHOTON_PERSISTENT_DISK),
    pointer("portworxVolume").fields(PORTWORX_VOLUME),
    pointer("azureDisk").fields(AZURE_DISK),
    pointer("scaleIO").fields(SCALE_IO),
    pointer("local").fields(&[field("path").required().is(NO_BACKSTEPS)]),
    pointer("storageos").fields(STORAGE_OS),
    pointer("csi").fields(CSI),
];

const CSI: &[Rule] = &[
    field("driver").required().max_length(63).is(CSI_DRIVER),
    field("volumeHandle").required(),
    pointer("controllerPublishSecretRef").fields(SECRET),
    pointer("controllerExpandSecretRef").fields(SECRET),
    pointer("nodePublishSecretRef").fields(SECRET),
    pointer("nodeExpandSecretRef").fields(SECRET),
];

const SECRET: &[Rule] =
    &[field("name").required().is(DNS_SUBDOMAIN), field("namespace").required().is(DNS_LABEL)];

pub(super) fn prepare(volume: &mut Edit<'_>, write: &Context<'_>) {
    const TIME: &str = "lastPhaseTransitionTime";
    volume.fill("status.phase", "Pending");
    let Some(mut status) = volume.at("status") else { return };
    let old = &write.old().unwrap_or_default()["status"];
    if status["phase"] == old["phase"] {
        status.fill(TIME, old[TIME].clone());
    } else if status[TIME].is_null() || status[TIME] == old[TIME] {
        status.set(TIME, write.timestamp());
    }
}

fn has_only_storage(capacity: At<'_>) {
    if capacity.len() != 1 || !capacity.get("storage").exists() {
        capacity.not_supported(&["storage"]);
    }
}

fn stays_set(class: At<'_>) {
    if class.before().exists() && !class.exists() {
        class.forbidden("it cannot be removed");
    }
}

fn has_one_lasting_source(spec: At<'_>) {
    let sources = || SOURCES.iter().filter_map(Rule::pointer_name).map(|name| spec.get(name));
    let mut present = sources().filter(|source| source.exists());
    if present.next().is_none() {
        spec.required("must have a volume source");
    }
    present.for_each(|source| source.forbidden("there is another volume source"));

    // A volume can be made expandable later.
    const EXPANSION: &str = "controllerExpandSecretRef";
    let is_replaced = |source: At<'_>| {
        let mut new = source.value.clone();
        if source.old[EXPANSION].is_null() {
            Edit::run(&mut new, |new| _ = new.take(EXPANSION));
        }
        new != *source.old
    };
    if sources().any(|source| source.before().exists()) && sources().any(is_replaced) {
        spec.get("persistentvolumesource")
            .forbidden("spec.persistentvolumesource is immutable after creation");
    }
}

fn warn_of_removed_plugin(spec: At<'_>) {
    const REMOVED: [&str; 6] = ["cephfs", "glusterfs", "photonPersistentDisk", "rbd", "scaleIO", "storageos"];
    for source in REMOVED.into_iter().map(|name| spec.get(name)).filter(|source| source.exists()) {
        source.warn("this plugin has been removed, and no longer works");
    }
}

fn can_be_recycled(spec: At<'_>) {
    let (policy, path) = (spec.get("persistentVolumeReclaimPolicy"), spec.get("hostPath.path").text());
    policy.warn("Recycle is deprecated, so use dynamic provisioning");
    if path.starts_with('/') && path.split('/').all(|step| matches!(step, "" | ".")) {
        policy.forbidden("the root of a host cannot be recycled");
    }
}

/// Once it is set, only a beta label can give way to the label that succeeded it.
fn affinity_stays(spec: At<'_>) {
    const SUCCESSORS: [(&str, &str); 5] = [
        ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
        ("beta.kubernetes.io/os", "kubernetes.io/os"),
        ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"),
        ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
        ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ];
    let modernized = |affinity: &Value| {
        let text = affinity.to_string();
        SUCCESSORS.iter().fold(text, |text, (beta, stable)| text.replace(beta, stable))
    };
    let affinity = spec.get("nodeAffinity");
    if affinity.before().exists()
        && affinity.is_changed()
        && modernized(affinity.value) != modernized(affinity.old)
    {
        affinity.invalid("field is immutable");
    }
}
