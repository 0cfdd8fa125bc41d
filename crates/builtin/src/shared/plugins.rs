//! The volume plugins that both pods and PersistentVolumes have. Of the legacy ones, only the defaults, the
//! required fields and the ranges are here.

use super::NO_BACKSTEPS;
use crate::form::*;

pub(crate) const HOST_PATH: &[Rule] =
    &[field("path").required().is(NO_BACKSTEPS), pointer("type").default("").one_of(HOST_PATH_TYPES)];

const HOST_PATH_TYPES: &[&str] =
    &["", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"];

pub(crate) const NFS: &[Rule] = &[field("server").required(), field("path").required().is(ABSOLUTE_PATH)];

const ABSOLUTE_PATH: Format = Format::new("an absolute path", |path| path.starts_with('/'));

pub(crate) const AWS_ELASTIC_BLOCK_STORE: &[Rule] =
    &[field("volumeID").required(), field("partition").range(0, 255)];

pub(crate) const AZURE_DISK: &[Rule] = &[
    field("diskName").required(),
    field("diskURI").required(),
    pointer("cachingMode").default("ReadWrite").one_of(&["None", "ReadOnly", "ReadWrite"]),
    pointer("fsType").default("ext4"),
    pointer("readOnly").default_flag(false),
    pointer("kind").default("Shared").one_of(&["Dedicated", "Managed", "Shared"]),
];

pub(crate) const AZURE_FILE: &[Rule] = &[field("secretName").required(), field("shareName").required()];

pub(crate) const CEPHFS: &[Rule] = &[field("monitors").required()];

pub(crate) const CINDER: &[Rule] =
    &[field("volumeID").required(), pointer("secretRef").fields(&[field("name").required()])];

pub(crate) const FC: &[Rule] = &[
    field("targetWWNs").when("wwids", &[""]).required(),
    field("targetWWNs").unless("wwids", &[""]).forbidden("wwids is set already").reason(Reason::Invalid),
    pointer("lun").unless("targetWWNs", &[""]).required().range(0, 255),
];

pub(crate) const FLEX_VOLUME: &[Rule] = &[field("driver").required()];

pub(crate) const FLOCKER: &[Rule] = &[exactly_one(&["datasetName", "datasetUUID"])];

pub(crate) const GCE_PERSISTENT_DISK: &[Rule] =
    &[field("pdName").required(), field("partition").range(0, 255)];

pub(crate) const GLUSTERFS: &[Rule] = &[field("endpoints").required(), field("path").required()];

pub(crate) const ISCSI: &[Rule] = &[
    field("targetPortal").required(),
    field("iqn").required(),
    field("lun").range(0, 255),
    field("iscsiInterface").default("default"),
    pointer("secretRef").when("chapAuthDiscovery", &["true"]).required(),
    pointer("secretRef").when("chapAuthSession", &["true"]).required(),
];

pub(crate) const PHOTON_PERSISTENT_DISK: &[Rule] = &[field("pdID").required()];

pub(crate) const PORTWORX_VOLUME: &[Rule] = &[field("volumeID").required()];

pub(crate) const QUOBYTE: &[Rule] = &[field("registry").required(), field("volume").required()];

pub(crate) const RBD: &[Rule] = &[
    field("monitors").required(),
    field("image").required(),
    field("pool").default("rbd"),
    field("user").default("admin"),
    field("keyring").default("/etc/ceph/keyring"),
];

pub(crate) const SCALE_IO: &[Rule] = &[
    field("gateway").required(),
    field("system").required(),
    field("volumeName").required(),
    field("storageMode").default("ThinProvisioned"),
    field("fsType").default("xfs"),
];

pub(crate) const STORAGE_OS: &[Rule] =
    &[field("volumeName").required(), pointer("secretRef").fields(&[field("name").required()])];

pub(crate) const VSPHERE_VOLUME: &[Rule] = &[field("volumePath").required()];
