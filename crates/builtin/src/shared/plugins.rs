//! The volume plugins that both pods and PersistentVolumes have.

use super::{ABSOLUTE_PATH, DNS_LABEL, NO_BACKSTEPS};
use crate::form::*;

pub(crate) const HOST_PATH: &[Rule] =
    &[field("path").required().is(NO_BACKSTEPS), pointer("type").default("").one_of(HOST_PATH_TYPES)];

const HOST_PATH_TYPES: &[&str] =
    &["", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"];

pub(crate) const NFS: &[Rule] = &[field("server").required(), field("path").required().is(ABSOLUTE_PATH)];

pub(crate) const AWS_ELASTIC_BLOCK_STORE: &[Rule] =
    &[field("volumeID").required(), field("partition").range(0, 255)];

pub(crate) const AZURE_DISK: &[Rule] = &[
    field("diskName").required(),
    field("diskURI").required(),
    pointer("cachingMode").default("ReadWrite").one_of(&["None", "ReadOnly", "ReadWrite"]),
    pointer("fsType").default("ext4"),
    pointer("readOnly").default_flag(false),
    pointer("kind").default("Shared").one_of(&["Dedicated", "Managed", "Shared"]),
    check(disk_uri_suits_kind),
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

pub(crate) const FLEX_VOLUME: &[Rule] =
    &[field("driver").required(), field("options").check(has_no_reserved_keys)];

pub(crate) const FLOCKER: &[Rule] = &[
    field("datasetName").when("datasetUUID", &[""]).required().at(""),
    field("datasetName").is(Format::new("a name without '/'", |name| !name.contains('/'))),
    at_most_one(&["datasetName", "datasetUUID"]).as_a_whole().reason(Reason::Invalid),
];

pub(crate) const GCE_PERSISTENT_DISK: &[Rule] =
    &[field("pdName").required(), field("partition").range(0, 255)];

pub(crate) const GLUSTERFS: &[Rule] = &[field("endpoints").required(), field("path").required()];

pub(crate) const ISCSI: &[Rule] = &[
    field("targetPortal").required(),
    field("iqn").required().is(ISCSI_NAME),
    pointer("initiatorName").at("initiatorname").is(ISCSI_NAME),
    field("lun").range(0, 255),
    field("iscsiInterface").default("default"),
    pointer("secretRef").when("chapAuthDiscovery", &["true"]).required(),
    pointer("secretRef").when("chapAuthSession", &["true"]).required(),
];

pub(crate) const PHOTON_PERSISTENT_DISK: &[Rule] = &[field("pdID").required()];

pub(crate) const PORTWORX_VOLUME: &[Rule] = &[field("volumeID").required()];

pub(crate) const QUOBYTE: &[Rule] = &[
    field("registry").required().is(HOSTS_AND_PORTS),
    field("tenant").max_length(64).reason(Reason::Required),
    field("volume").required(),
];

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

pub(crate) const STORAGE_OS: &[Rule] = &[
    field("volumeName").required().is(DNS_LABEL),
    field("volumeNamespace").is(DNS_LABEL),
    pointer("secretRef").fields(&[field("name").required()]),
];

pub(crate) const VSPHERE_VOLUME: &[Rule] = &[field("volumePath").required()];

const REMOVED_PLUGINS: [&str; 8] =
    ["cephfs", "flocker", "glusterfs", "photonPersistentDisk", "quobyte", "rbd", "scaleIO", "storageos"];

const ISCSI_NAME: Format = Format::new("an iSCSI name, such as iqn.2001-04.com.example:disk", |name| {
    let is_identifier = |length: usize| {
        name.len() == "eui.".len() + length && name.bytes().skip(4).all(|byte| byte.is_ascii_alphanumeric())
    };
    match name.get(..3) {
        Some("eui") => is_identifier(16),
        Some("naa") => is_identifier(32),
        _ => name.strip_prefix("iqn.").is_some_and(is_dated_name),
    }
});

const HOSTS_AND_PORTS: Format = Format::new("pairs of HOST:PORT, with commas between them", |pairs| {
    let is_host = |host: &str| !host.contains(':') || (host.starts_with('[') && host.ends_with(']'));
    pairs.split(',').all(|pair| pair.rsplit_once(':').is_some_and(|(host, _)| is_host(host)))
});

/// `YYYY-MM.AUTHORITY:TARGET`.
fn is_dated_name(name: &str) -> bool {
    let (date, rest) = name.split_once('.').unwrap_or_default();
    let (authority, target) = rest.split_once(':').unwrap_or_default();
    let date_shape = date.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    date_shape.eq(*b"0000-00")
        && !authority.is_empty()
        && authority.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
        && !target.is_empty()
        && !target.contains(|symbol: char| ",;*&$|".contains(symbol) || symbol.is_ascii_whitespace())
}

/// With an initiator, `NAME:PORTAL` becomes the name of an interface. Invalid at `fault` if that is too long.
pub(crate) fn iscsi_interface_fits(iscsi: At<'_>, volume_name: &str, fault: At<'_>) {
    const MAX_BYTES: usize = 64;
    let bytes = volume_name.len() + 1 + iscsi.get("targetPortal").text().len();
    if iscsi.get("initiatorName").exists() && bytes > MAX_BYTES {
        fault.invalid(format_args!("with an initiatorName, NAME:PORTAL must have at most {MAX_BYTES} bytes"));
    }
}

/// For the struct that has the sources as its fields.
pub(crate) fn warn_of_removed_plugin(volume: At<'_>) {
    for (name, _) in volume.entries().filter(|(name, _)| REMOVED_PLUGINS.contains(name)) {
        volume.get(name).warn("this plugin has been removed, and no longer works");
    }
}

fn disk_uri_suits_kind(disk: At<'_>) {
    let start = if disk.value["kind"] == "Managed" { "/subscriptions/" } else { "https://" };
    if !disk.get("diskURI").text().starts_with(start) {
        disk.get("diskURI").not_supported(&[&format!("{start}...")]);
    }
}

fn has_no_reserved_keys(options: At<'_>) {
    for (key, option) in options.entries() {
        let domain = format!(".{}", key.split('/').next().unwrap_or_default().to_lowercase());
        if domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io") {
            option.with(&key.into()).invalid("kubernetes.io and k8s.io are reserved");
        }
    }
}
