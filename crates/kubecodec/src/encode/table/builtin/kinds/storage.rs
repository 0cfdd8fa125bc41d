//! Volumes and their drivers.

use crate::encode::table::Cell;
use crate::encode::table::builtin::declare::CellSource::{Count, Flag, Optional, Text, With};
use crate::encode::table::builtin::declare::{AGE, Declared, NAME, column, name};
use crate::encode::table::builtin::part::Part;
use crate::encode::table::builtin::row::Row;
use crate::encode::table::builtin::text::{NONE, UNSET, join, or, slashed_or};

const STATUS: Declared = column("Status", "Its phase.", With(phase));
const CLASS: Declared = column("StorageClass", "Its StorageClass.", With(class));
const ATTRIBUTES: Declared = column(
    "VolumeAttributesClass",
    "Its VolumeAttributesClass.",
    Optional("spec.volumeAttributesClassName", UNSET),
);
const MODE: Declared =
    column("VolumeMode", "Filesystem or Block.", Optional("spec.volumeMode", UNSET)).wide();

pub(super) const VOLUME: &[Declared] = &[
    NAME,
    column("Capacity", "Its size.", With(|row| size(row.spec).into())),
    column("Access Modes", "How it can be mounted.", With(|row| access_modes(row.spec).into())),
    column("Reclaim Policy", "What follows its release.", Text("spec.persistentVolumeReclaimPolicy")),
    STATUS,
    column("Claim", "The claim that it is bound to.", With(claim)),
    CLASS,
    ATTRIBUTES,
    column("Reason", "Why it failed.", Text("status.reason")),
    AGE,
    MODE,
];

pub(super) const CLAIM: &[Declared] = &[
    NAME,
    STATUS,
    column("Volume", "The volume that it is bound to.", Text("spec.volumeName")),
    column("Capacity", "The size of that volume.", With(|row| if_bound(row, size))),
    column("Access Modes", "How that volume can be mounted.", With(|row| if_bound(row, access_modes))),
    CLASS,
    ATTRIBUTES,
    AGE,
    MODE,
];

fn phase(row: &Row<'_>) -> Cell {
    if row.is_deleted { "Terminating".into() } else { row.get("status.phase").text().into() }
}

fn class(row: &Row<'_>) -> Cell {
    let annotated = row.annotation("volume.beta.kubernetes.io/storage-class").as_text();
    annotated.unwrap_or_else(|| row.get("spec.storageClassName").text()).into()
}

fn claim(row: &Row<'_>) -> Cell {
    slashed_or(row.get("spec.claimRef"), ["namespace", "name"], "").into()
}

fn if_bound(row: &Row<'_>, print: fn(Part<'_>) -> String) -> Cell {
    if row.get("spec.volumeName").text().is_empty() { "".into() } else { print(row.status).into() }
}

fn size(parent: Part<'_>) -> String {
    parent.get("capacity").entry("storage").quantity()
}

fn access_modes(parent: Part<'_>) -> String {
    const SHORT: [(&str, &str); 4] = [
        ("ReadWriteOnce", "RWO"),
        ("ReadOnlyMany", "ROX"),
        ("ReadWriteMany", "RWX"),
        ("ReadWriteOncePod", "RWOP"),
    ];
    let modes = parent.get("accessModes");
    join(SHORT.iter().filter(|(long, _)| modes.texts().any(|mode| mode == *long)).map(|mode| mode.1), ",")
}

const DEFAULT_CLASS: &[&str] =
    &["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];

pub(super) const STORAGE_CLASS: &[Declared] = &[
    name(With(|row| row.name_or_default(DEFAULT_CLASS).into())),
    column("Provisioner", "Who makes its volumes.", Text("provisioner")),
    column("ReclaimPolicy", "What follows a volume's release.", Optional("reclaimPolicy", "Delete")),
    column("VolumeBindingMode", "When a claim is bound.", Optional("volumeBindingMode", "Immediate")),
    column("AllowVolumeExpansion", "Whether its volumes can grow.", Flag("allowVolumeExpansion")),
    AGE,
];

pub(super) const ATTRIBUTES_CLASS: &[Declared] =
    &[NAME, column("DriverName", "The CSI driver that it is for.", Text("driverName")), AGE];

pub(super) const ATTACHMENT: &[Declared] = &[
    NAME,
    column("Attacher", "The driver that attaches the volume.", Text("spec.attacher")).format("name"),
    column("PV", "The volume.", Text("spec.source.persistentVolumeName")),
    column("Node", "The node that gets it.", Text("spec.nodeName")),
    column("Attached", "Whether that is done.", Flag("status.attached")).boolean(),
    AGE,
];

pub(super) const CSI_NODE: &[Declared] =
    &[NAME, column("Drivers", "How many CSI drivers the node has.", Count("spec.drivers")).integer(), AGE];

pub(super) const CSI_DRIVER: &[Declared] = &[
    NAME,
    column("AttachRequired", "Whether a mount waits for an attachment.", With(needs_attachment)).boolean(),
    column("PodInfoOnMount", "Whether a mount is told of its pod.", Flag("spec.podInfoOnMount")).boolean(),
    column("StorageCapacity", "Whether scheduling heeds free space.", Flag("spec.storageCapacity")).boolean(),
    column("TokenRequests", "The audiences of the tokens that it needs.", With(audiences)),
    column("RequiresRepublish", "Whether mounts are refreshed.", Flag("spec.requiresRepublish")).boolean(),
    column("Modes", "The lifecycles of volume that it has.", With(lifecycles)),
    AGE,
];

fn needs_attachment(row: &Row<'_>) -> Cell {
    row.get("spec.attachRequired").as_bool().unwrap_or(true).into()
}

fn audiences(row: &Row<'_>) -> Cell {
    let requests = row.get("spec.tokenRequests");
    let audiences = requests.elements().map(|request| request.get("audience").text());
    if requests.count() == 0 { UNSET.into() } else { join(audiences, ",").into() }
}

fn lifecycles(row: &Row<'_>) -> Cell {
    or(join(row.get("spec.volumeLifecycleModes").texts(), ","), NONE).into()
}
