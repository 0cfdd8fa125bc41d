//! Which kind has which columns. Every version of a kind has the same, as upstream prints an internal one.

mod access;
mod autoscaling;
mod cluster;
mod core;
mod devices;
mod events;
mod network;
mod pod;
mod storage;
mod workloads;

use super::declare::{AGE, Declared, NAME};
use super::row::Minor;
use crate::object::TypeMeta;

#[derive(Clone, Copy)]
pub(super) struct Kind {
    /// The API groups that have had it.
    pub groups: &'static [&'static str],
    pub name: &'static str,
    pub columns: &'static [Declared],
}

pub(super) fn find(of: &TypeMeta, release: Minor) -> Option<usize> {
    let group = of.group();
    let is_it = |kind: &Kind| {
        kind.name == of.kind()
            && kind.groups.contains(&group)
            && kind.columns.iter().any(|column| column.is_in(release))
    };
    // `example.com`, with no version, is not the core group.
    ALL.iter().position(is_it).filter(|_| !group.is_empty() || of.api_version() == "v1")
}

const fn kind(groups: &'static [&'static str], name: &'static str, columns: &'static [Declared]) -> Kind {
    Kind { groups, name, columns }
}

const CORE: &[&str] = &[""];
const ADMISSION: &[&str] = &["admissionregistration.k8s.io"];
const APPS: &[&str] = &["apps", "extensions"];
const CERTIFICATES: &[&str] = &["certificates.k8s.io"];
const COORDINATION: &[&str] = &["coordination.k8s.io"];
const FLOW_CONTROL: &[&str] = &["flowcontrol.apiserver.k8s.io"];
const NETWORKING: &[&str] = &["networking.k8s.io", "extensions"];
const RBAC: &[&str] = &["rbac.authorization.k8s.io"];
const RESOURCE: &[&str] = &["resource.k8s.io"];
const SCHEDULING: &[&str] = &["scheduling.k8s.io"];
const STORAGE: &[&str] = &["storage.k8s.io"];

/// CSIStorageCapacity is not here: upstream has a printer for it, but does not serve it.
pub(super) static ALL: &[Kind] = &[
    kind(CORE, "Pod", pod::POD),
    kind(CORE, "ComponentStatus", core::COMPONENT_STATUS),
    kind(CORE, "ConfigMap", core::CONFIG_MAP),
    kind(CORE, "Endpoints", network::ENDPOINTS),
    kind(CORE, "Event", events::CORE_EVENT),
    kind(CORE, "Namespace", core::NAMESPACE),
    kind(CORE, "Node", core::NODE),
    kind(CORE, "PersistentVolume", storage::VOLUME),
    kind(CORE, "PersistentVolumeClaim", storage::CLAIM),
    kind(CORE, "PodTemplate", workloads::POD_TEMPLATE),
    kind(CORE, "ReplicationController", workloads::REPLICATION_CONTROLLER),
    kind(CORE, "ResourceQuota", core::RESOURCE_QUOTA),
    kind(CORE, "Secret", core::SECRET),
    kind(CORE, "Service", network::SERVICE),
    kind(CORE, "ServiceAccount", core::SERVICE_ACCOUNT),
    kind(ADMISSION, "MutatingAdmissionPolicy", access::MUTATING_POLICY),
    kind(ADMISSION, "MutatingAdmissionPolicyBinding", access::POLICY_BINDING),
    kind(ADMISSION, "MutatingWebhookConfiguration", access::WEBHOOKS),
    kind(ADMISSION, "ValidatingAdmissionPolicy", access::VALIDATING_POLICY),
    kind(ADMISSION, "ValidatingAdmissionPolicyBinding", access::POLICY_BINDING),
    kind(ADMISSION, "ValidatingWebhookConfiguration", access::WEBHOOKS),
    kind(&["apiextensions.k8s.io"], "CustomResourceDefinition", cluster::DEFINITION),
    kind(&["apiregistration.k8s.io"], "APIService", cluster::API_SERVICE),
    kind(APPS, "ControllerRevision", workloads::CONTROLLER_REVISION),
    kind(APPS, "DaemonSet", workloads::DAEMON_SET),
    kind(APPS, "Deployment", workloads::DEPLOYMENT),
    kind(APPS, "ReplicaSet", workloads::REPLICA_SET),
    kind(APPS, "StatefulSet", workloads::STATEFUL_SET),
    kind(&["autoscaling"], "HorizontalPodAutoscaler", autoscaling::AUTOSCALER),
    kind(&["autoscaling", "apps", "extensions"], "Scale", autoscaling::SCALE),
    kind(&["batch"], "CronJob", workloads::CRON_JOB),
    kind(&["batch"], "Job", workloads::JOB),
    kind(CERTIFICATES, "CertificateSigningRequest", access::SIGNING_REQUEST),
    kind(CERTIFICATES, "ClusterTrustBundle", access::TRUST_BUNDLE),
    kind(CERTIFICATES, "PodCertificateRequest", access::POD_CERTIFICATE_REQUEST),
    kind(COORDINATION, "Lease", cluster::LEASE),
    kind(COORDINATION, "LeaseCandidate", cluster::LEASE_CANDIDATE),
    kind(&["discovery.k8s.io"], "EndpointSlice", network::ENDPOINT_SLICE),
    kind(&["events.k8s.io"], "Event", events::EVENT),
    kind(FLOW_CONTROL, "FlowSchema", cluster::FLOW_SCHEMA),
    kind(FLOW_CONTROL, "PriorityLevelConfiguration", cluster::PRIORITY_LEVEL),
    kind(&["internal.apiserver.k8s.io"], "StorageVersion", cluster::STORAGE_VERSION),
    kind(NETWORKING, "IPAddress", network::IP_ADDRESS),
    kind(NETWORKING, "Ingress", network::INGRESS),
    kind(NETWORKING, "IngressClass", network::INGRESS_CLASS),
    kind(NETWORKING, "NetworkPolicy", network::NETWORK_POLICY),
    kind(NETWORKING, "ServiceCIDR", network::SERVICE_CIDR),
    kind(&["node.k8s.io"], "RuntimeClass", cluster::RUNTIME_CLASS),
    kind(&["policy"], "PodDisruptionBudget", workloads::DISRUPTION_BUDGET),
    kind(RBAC, "ClusterRoleBinding", access::ROLE_BINDING),
    kind(RBAC, "RoleBinding", access::ROLE_BINDING),
    kind(RESOURCE, "DeviceClass", &[NAME, AGE]),
    kind(RESOURCE, "DeviceTaintRule", devices::TAINT_RULE),
    kind(RESOURCE, "ResourceClaim", devices::CLAIM),
    kind(RESOURCE, "ResourceClaimTemplate", &[NAME, AGE]),
    kind(RESOURCE, "ResourcePoolStatusRequest", devices::POOL_STATUS_REQUEST),
    kind(RESOURCE, "ResourceSlice", devices::SLICE),
    kind(SCHEDULING, "PodGroup", workloads::POD_GROUP),
    kind(SCHEDULING, "PriorityClass", cluster::PRIORITY_CLASS),
    kind(SCHEDULING, "Workload", &[NAME, AGE]),
    kind(STORAGE, "CSIDriver", storage::CSI_DRIVER),
    kind(STORAGE, "CSINode", storage::CSI_NODE),
    kind(STORAGE, "StorageClass", storage::STORAGE_CLASS),
    kind(STORAGE, "VolumeAttachment", storage::ATTACHMENT),
    kind(STORAGE, "VolumeAttributesClass", storage::ATTRIBUTES_CLASS),
    kind(&["storagemigration.k8s.io"], "StorageVersionMigration", cluster::MIGRATION),
];
