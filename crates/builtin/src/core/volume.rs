//! PersistentVolumes.

use kubecodec::patch::Context;

use crate::form::*;
use crate::shared::plugins::*;
use crate::shared::*;

pub(super) const VOLUME: &[Rule] = &[
    field("spec").fields(SPEC),
    field("spec").at("").fields(&[pointer("volumeMode").immutable(), check(affinity_stays)]),
    field("status").fields(&[field("phase").default("Pending")]),
    check(warn_of_class_annotation),
];

const SPEC: &[Rule] = &[
    field("accessModes").required().fields(ACCESS_MODES),
    field("capacity").required().fill(round_up).each(&[this().is(POSITIVE)]),
    field("capacity").always().check(has_only_storage),
    field("persistentVolumeReclaimPolicy").default("Retain").one_of(&["Delete", "Recycle", "Retain"]),
    field("storageClassName").is(DNS_SUBDOMAIN),
    pointer("volumeMode").default("Filesystem").one_of(&["Block", "Filesystem"]),
    pointer("nodeAffinity")
        .fields(&[pointer("required").required().fields(NODE_SELECTOR).check(warn_of_old_labels)]),
    pointer("nodeAffinity").unless("local", &[""]).required(),
    pointer("volumeAttributesClassName")
        .check(|class| class.apply(const { &[this().required().is(DNS_SUBDOMAIN)] })),
    pointer("volumeAttributesClassName").always().check(stays_set),
    pointer("csi").unless("volumeAttributesClassName", &[""]).required(),
    include(SOURCES),
    include(SOURCES_OUTSIDE_A_NAMESPACE),
    check(warn_of_removed_plugin),
    check(has_one_source),
    check(source_stays).on_update(),
    check(can_be_recycled).when("persistentVolumeReclaimPolicy", &["Recycle"]),
];

/// What a VolumeAttachment has in place of the name of a volume.
pub(crate) const INLINE_VOLUME_SPEC: &[Rule] = &[
    field("accessModes").required().fields(ACCESS_MODES),
    field("capacity").forbidden(INLINE),
    pointer("claimRef").forbidden(INLINE),
    field("persistentVolumeReclaimPolicy").one_of(&["Retain"]).reason(Reason::Forbidden),
    field("storageClassName").forbidden(INLINE),
    pointer("volumeMode").one_of(&["Filesystem"]).reason(Reason::Forbidden),
    pointer("nodeAffinity").forbidden(INLINE),
    pointer("csi").required().fields(CSI),
    check(has_one_source),
];

const INLINE: &str = "an inline volume cannot have it";

/// In Go's order, which decides the source that is one too many.
const SOURCES: &[Rule] = &[
    pointer("hostPath").fields(HOST_PATH),
    pointer("gcePersistentDisk").at("persistentDisk").fields(GCE_PERSISTENT_DISK),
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

/// What a pod's volume has no need of, since the pod has a namespace.
const SOURCES_OUTSIDE_A_NAMESPACE: &[Rule] = &[
    pointer("azureFile").fields(&[pointer("secretNamespace")
        .when("secretNamespace", &[""])
        .forbidden("")
        .reason(Reason::Required)]),
    pointer("cinder").fields(&[pointer("secretRef").fields(&[field("namespace").required()])]),
    pointer("glusterfs").fields(&[pointer("endpointsNamespace").is(DNS_LABEL)]),
    pointer("iscsi")
        .fields(&[pointer("secretRef").fields(&[field("name").required()])])
        .check(interface_fits),
    pointer("storageos").fields(&[pointer("secretRef").fields(&[field("namespace").required()])]),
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

fn sources(spec: At<'_>) -> impl Iterator<Item = At<'_>> {
    SOURCES.iter().filter_map(Rule::pointer_name).map(move |name| spec.get(name))
}

fn has_one_source(spec: At<'_>) {
    let mut present = sources(spec).filter(|source| source.exists());
    if present.next().is_none() {
        spec.required("must have a volume source");
    }
    present.for_each(|source| source.forbidden("there is another volume source"));
}

fn source_stays(spec: At<'_>) {
    // A volume can be made expandable later.
    const EXPANSION: &str = "controllerExpandSecretRef";
    let is_replaced = |source: At<'_>| {
        let mut new = source.value.clone();
        if source.old[EXPANSION].is_null() {
            Edit::run(&mut new, |new| _ = new.take(EXPANSION));
        }
        new != *source.old
    };
    if sources(spec).any(|source| source.before().exists()) && sources(spec).any(is_replaced) {
        spec.get("persistentvolumesource")
            .forbidden("spec.persistentvolumesource is immutable after creation");
    }
}

fn interface_fits(iscsi: At<'_>) {
    let portal = iscsi.get("targetportal").with(&iscsi.value["targetPortal"]);
    iscsi_interface_fits(iscsi, iscsi.root().get("metadata.name").text(), portal);
}

fn warn_of_old_labels(selector: At<'_>) {
    for term in selector.get("nodeSelectorTerms").items() {
        warn_of_old_node_labels(term.get("matchExpressions"));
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
    const TERMS: &str = "required.nodeSelectorTerms";
    let affinity = spec.get("nodeAffinity");
    if !affinity.before().exists() || !affinity.is_changed() {
        return;
    }
    let mut allowed = affinity.old.clone();
    Edit::run(&mut allowed, |allowed| {
        let new_terms = affinity.get(TERMS).items();
        for (mut term, new_term) in allowed.each(TERMS).zip(new_terms) {
            let new_requirements = new_term.get("matchExpressions").items();
            for (mut requirement, new) in term.each("matchExpressions").zip(new_requirements) {
                let stable = requirement["key"].as_str().and_then(stable_node_label);
                if stable == Some(new.get("key").text()) {
                    requirement.set("key", stable);
                }
            }
        }
    });
    if !same(affinity.value, &allowed) {
        affinity.invalid("field is immutable");
    }
}
