//! Volumes, and where containers mount them.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::env::{FIELD_REF, FILE_FIELDS, RESOURCE_FIELD_REF, field_is_among};
use super::parts::{CONTAINER_LISTS, all_containers, texts};
use crate::form::*;
use crate::shared::plugins::*;
use crate::shared::*;

/// The sources are in the order in which Go finds a second one.
pub(super) const VOLUME: &[Rule] = &[
    field("name").required().is(DNS_LABEL),
    fill(default_to_empty_dir),
    pointer("emptyDir").fields(&[pointer("sizeLimit").is(NOT_NEGATIVE).reason(Reason::Forbidden)]),
    pointer("hostPath").fields(HOST_PATH),
    pointer("gitRepo").fields(&[field("repository").required(), field("directory").is(DESCENDING_PATH)]),
    pointer("gcePersistentDisk").at("persistentDisk").fields(GCE_PERSISTENT_DISK),
    pointer("awsElasticBlockStore").fields(AWS_ELASTIC_BLOCK_STORE),
    pointer("secret").fields(&[field("secretName").required(), DEFAULT_MODE, ITEMS]),
    pointer("nfs").fields(NFS),
    pointer("iscsi").fields(ISCSI),
    pointer("glusterfs").fields(GLUSTERFS),
    pointer("flocker").fields(FLOCKER),
    pointer("persistentVolumeClaim").fields(&[field("claimName").required()]),
    pointer("rbd").fields(RBD),
    pointer("cinder").fields(CINDER),
    pointer("cephfs").fields(CEPHFS),
    pointer("quobyte").fields(QUOBYTE),
    pointer("downwardAPI").fields(&[DEFAULT_MODE, DOWNWARD_ITEMS]),
    pointer("fc").fields(FC),
    pointer("flexVolume").fields(FLEX_VOLUME),
    pointer("configMap").fields(&[field("name").required(), DEFAULT_MODE, ITEMS]),
    pointer("azureFile").fields(AZURE_FILE),
    pointer("vsphereVolume").fields(VSPHERE_VOLUME),
    pointer("photonPersistentDisk").fields(PHOTON_PERSISTENT_DISK),
    pointer("portworxVolume").fields(PORTWORX_VOLUME),
    pointer("azureDisk").fields(AZURE_DISK),
    pointer("storageos").fields(STORAGE_OS),
    pointer("projected").fields(PROJECTED),
    pointer("scaleIO").fields(SCALE_IO),
    pointer("csi").fields(CSI),
    pointer("ephemeral").fields(&[pointer("volumeClaimTemplate").required().fields(CLAIM_TEMPLATE)]),
    pointer("image").disabled(),
    check(has_one_source),
    check(interface_fits).unless("iscsi", &[""]),
];

const DEFAULT_MODE: Rule = pointer("defaultMode").default_number(0o644).range(0, 0o777);
const MODE: Rule = pointer("mode").range(0, 0o777);
const PATH: Rule = field("path").required().is(FILE_PATH);
const ITEMS: Rule = field("items").each(&[field("key").required(), PATH, MODE]);
const DOWNWARD_ITEMS: Rule = field("items").at("").without_index().each(DOWNWARD_FILE);

const DOWNWARD_FILE: &[Rule] = &[
    PATH,
    MODE,
    pointer("fieldRef").fields(FIELD_REF).check(|reference| field_is_among(reference, FILE_FIELDS)),
    pointer("fieldRef").when("resourceFieldRef", &[""]).required().at(""),
    pointer("resourceFieldRef").fields(&[field("containerName").required(), include(RESOURCE_FIELD_REF)]),
    at_most_one(&["fieldRef", "resourceFieldRef"]).as_a_whole().reason(Reason::Invalid),
];

const PROJECTED: &[Rule] = &[
    DEFAULT_MODE,
    field("sources").each(PROJECTION),
    field("sources").at("").without_index().each(&[pointer("serviceAccountToken").at("").fields(&[PATH])]),
    check(projected_paths_differ),
];

const PROJECTION: &[Rule] = &[
    at_most_one(&["secret", "configMap", "downwardAPI", "serviceAccountToken"]).as_a_whole(),
    pointer("secret").fields(&[field("name").required(), ITEMS]),
    pointer("configMap").fields(&[field("name").required(), ITEMS]),
    pointer("downwardAPI").fields(&[DOWNWARD_ITEMS]),
    pointer("serviceAccountToken").fields(TOKEN),
    pointer("clusterTrustBundle").disabled(),
    pointer("podCertificate").disabled(),
];

const TOKEN: &[Rule] = &[pointer("expirationSeconds").default_number(3600).range(600, 1 << 32)];

/// For a volume of a pod that has no service account.
pub(super) const WITHOUT_TOKENS: &[Rule] = &[pointer("projected").fields(&[field("sources").each(NO_TOKEN)])];

const NO_TOKEN: &[Rule] = &[pointer("serviceAccountToken").forbidden("the pod has no serviceAccountName")];

const CSI: &[Rule] = &[
    field("driver").required().max_length(63).is(CSI_DRIVER),
    pointer("nodePublishSecretRef").fields(&[field("name").required()]),
    pointer("nodePublishSecretRef").at("").fields(&[field("name").is(DNS_SUBDOMAIN)]),
];

const CLAIM_TEMPLATE: &[Rule] = &[
    field("metadata").fields(TEMPLATE_METADATA).check(has_only_labels_and_annotations),
    field("spec").fields(CLAIM_SPEC),
];

/// For a container.
pub(super) const MOUNTS: &[Rule] = &[
    field("volumeMounts").unique_by(&["mountPath"]).reason(Reason::Invalid).each(MOUNT),
    field("volumeMounts").without_index().each(MOUNT_OPTIONS),
    field("volumeMounts").unless("securityContext.privileged", &["true"]).without_index().each(UNPRIVILEGED),
    field("volumeDevices").unique_by(&["name"]).reason(Reason::Invalid).each(DEVICE),
    field("volumeDevices").unique_by(&["devicePath"]).reason(Reason::Invalid),
    check(mounts_are_no_devices).unless("volumeDevices", &[""]),
];

const MOUNT: &[Rule] = &[
    field("name").required(),
    field("mountPath").required(),
    at_most_one(&["subPath", "subPathExpr"]).reason(Reason::Invalid),
];

const MOUNT_OPTIONS: &[Rule] = &[
    field("subPath").is(DESCENDING_PATH),
    field("subPathExpr").is(DESCENDING_PATH),
    pointer("mountPropagation").one_of(&["Bidirectional", "HostToContainer", "None"]),
    pointer("recursiveReadOnly").one_of(&["Disabled", "Enabled", "IfPossible"]),
    include(RECURSIVE).when("recursiveReadOnly", &["Enabled", "IfPossible"]),
];

const RECURSIVE: &[Rule] = &[
    pointer("recursiveReadOnly").unless("readOnly", &["true"]).forbidden("readOnly is not true"),
    pointer("recursiveReadOnly").unless("mountPropagation", &["None", ""]).forbidden("the mount propagates"),
];

const UNPRIVILEGED: &[Rule] =
    &[pointer("mountPropagation").when("mountPropagation", &["Bidirectional"]).forbidden(NO_PRIVILEGE)];

const NO_PRIVILEGE: &str = "the container is not privileged";

const DEVICE: &[Rule] = &[field("name").required(), field("devicePath").required().is(NO_BACKSTEPS)];

const FILE_PATH: Format =
    Format::new("a relative path that neither has '..' as a step nor starts with it", |path| {
        (DESCENDING_PATH.test)(path) && !path.starts_with("..")
    });

fn default_to_empty_dir(volume: &mut Edit<'_>) {
    if volume.as_object().is_some_and(|members| members.keys().all(|name| name == "name")) {
        volume.set("emptyDir", json!({}));
    }
}

pub(super) fn drop_image_volumes(spec: &mut Edit<'_>) {
    let images = spec.each("volumes").filter(|volume| !volume["image"].is_null());
    let names: HashSet<Value> = images.map(|volume| volume["name"].clone()).collect();
    if names.is_empty() {
        return;
    }
    spec.retain("volumes", |volume| volume["image"].is_null());
    for list in CONTAINER_LISTS {
        for mut container in spec.each(list) {
            container.retain("volumeMounts", |mount| !names.contains(&mount["name"]));
        }
    }
}

fn has_one_source(volume: At<'_>) {
    let mut sources = VOLUME.iter().filter_map(Rule::pointer_name).filter(|&name| volume.get(name).exists());
    let Some(first) = sources.next() else { return };
    for name in sources {
        let spelled = match name {
            "downwardAPI" => "downwarAPI",
            "cephfs" => "cephFS",
            other => other,
        };
        volume.get(spelled).forbidden(format_args!("{name} and {first} must not both be set"));
    }
}

fn interface_fits(volume: At<'_>) {
    iscsi_interface_fits(volume.get("iscsi"), volume.get("name").text(), volume.get("name"));
}

fn has_only_labels_and_annotations(metadata: At<'_>) {
    for (name, value) in metadata.entries() {
        if !matches!(name, "labels" | "annotations") && !value.is_zero() {
            let spelled = if name == "uid" { "uID" } else { name };
            metadata.get(spelled).forbidden("only labels and annotations can be set");
        }
    }
}

fn projected_paths_differ(projected: At<'_>) {
    let mut seen = HashSet::new();
    for path in projected.get("sources").items().flat_map(file_paths) {
        if !path.is_zero() && !seen.insert(path.text()) {
            projected.with(path.value).invalid("two files have this path");
        }
    }
}

/// Those of a volume, or of one source of a projected volume.
pub(super) fn file_paths(source: At<'_>) -> impl Iterator<Item = At<'_>> {
    let lists = ["secret.items", "configMap.items", "downwardAPI.items"];
    lists.into_iter().flat_map(move |list| source.get(list).items()).map(|item| item.get("path"))
}

fn mounts_are_no_devices(container: At<'_>) {
    let (mounts, devices) = (container.get("volumeMounts"), container.get("volumeDevices"));
    for (of_mount, of_device) in [("name", "name"), ("mountPath", "devicePath")] {
        let taken = texts(devices.items(), of_device);
        for at in mounts.items().map(|mount| mount.get(of_mount)).filter(|at| taken.contains(at.text())) {
            at.invalid("is in volumeDevices too");
        }
    }
}

pub(super) fn mounts_have_volumes(spec: At<'_>) {
    let volumes: HashMap<_, _> =
        spec.get("volumes").items().map(|volume| (volume.get("name").text(), volume.value)).collect();
    for container in all_containers(spec) {
        for name in container.get("volumeMounts").items().map(|mount| mount.get("name")) {
            if !volumes.contains_key(name.text()) {
                name.not_found();
            }
        }
        for name in container.get("volumeDevices").items().map(|device| device.get("name")) {
            match volumes.get(name.text()) {
                None => name.not_found(),
                Some(volume)
                    if volume["persistentVolumeClaim"].is_null() && volume["ephemeral"].is_null() =>
                {
                    name.invalid("must be a persistentVolumeClaim or an ephemeral volume");
                }
                Some(_) => {}
            }
        }
    }
}

/// The claim of an ephemeral volume is named `POD-VOLUME`.
pub(super) fn ephemeral_claims_have_names(volumes: At<'_>) {
    let pod = volumes.root().get("metadata.name").text();
    if !(DNS_SUBDOMAIN.test)(pod) {
        return;
    }
    let mut claims = HashSet::new();
    for name in
        volumes.items().filter(|volume| volume.get("ephemeral").exists()).map(|volume| volume.get("name"))
    {
        let claim = format!("{pod}-{}", name.text());
        if !name.is_zero() && !(DNS_SUBDOMAIN.test)(&claim) {
            name.invalid("with the pod's name before it, it must be a DNS subdomain");
        }
        claims.insert(claim);
    }
    for claim in volumes.items().map(|volume| volume.get("persistentVolumeClaim.claimName")) {
        if claims.contains(claim.text()) {
            claim.invalid("must not be the claim of an ephemeral volume");
        }
    }
}
