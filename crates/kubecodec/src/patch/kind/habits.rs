//! Where kube-apiserver's strategies for built-in kinds differ from that for custom ones.

use kubecodec_schema::Schema;

use super::{Description, Kind};
use crate::format::go::names::{is_dns_label, is_dns_subdomain, is_letter_label};

type Fields = &'static [&'static [&'static str]];

pub(crate) struct Habits {
    /// What a write to `status` neither changes nor claims.
    pub status_ignores: Fields,
    /// Whether such a write changes the rest of the metadata.
    pub status_writes_metadata: bool,
    /// Whether a create keeps the status that it is sent.
    pub creates_status: bool,
    pub has_generation: bool,
    /// The field of metadata whose change counts as a new generation, as any outside of it does.
    pub generation_follows: Option<&'static str>,
    /// Whether an update must state the resourceVersion that it replaces.
    pub needs_resource_version: bool,
    pub names: Names,
}

/// What the name of a new object must be.
#[derive(Clone, Copy)]
pub(crate) enum Names {
    Subdomain,
    Label,
    LetterLabel,
    /// Anything that can be one step of a URL's path.
    PathStep,
}

impl Names {
    /// The rule in words, if `name` breaks it.
    pub(crate) fn broken_by(self, name: &str) -> Option<&'static str> {
        let (holds, rule) = match self {
            Self::Subdomain => (is_dns_subdomain(name), "must be a DNS subdomain in lower case"),
            Self::Label => (is_dns_label(name), "must be a DNS label in lower case"),
            Self::LetterLabel => {
                (is_letter_label(name), "must be a DNS label in lower case that starts with a letter")
            }
            Self::PathStep => (
                !matches!(name, "." | "..") && !name.contains(['/', '%']),
                "may not be . or .., nor contain / or %",
            ),
        };
        (!holds).then_some(rule)
    }
}

const CUSTOM: Habits = Habits {
    status_ignores: &[&["spec"]],
    status_writes_metadata: false,
    creates_status: false,
    has_generation: true,
    generation_follows: None,
    needs_resource_version: true,
    names: Names::Subdomain,
};

/// Some of these have a further rule that is all their own.
const WITH_FREE_NAMES: &str = "APIService CSIDriver CertificateSigningRequest ClusterRole ClusterRoleBinding \
    ClusterTrustBundle Event IPAddress LeaseCandidate PodDisruptionBudget Role RoleBinding StorageVersion";

const WITH_GENERATION: &str = "CronJob CustomResourceDefinition DaemonSet Deployment DeviceClass DeviceTaintRule \
    EndpointSlice FlowSchema Ingress IngressClass Job MutatingAdmissionPolicy MutatingAdmissionPolicyBinding \
    MutatingWebhookConfiguration NetworkPolicy Pod PodDisruptionBudget PodTemplate PriorityClass \
    PriorityLevelConfiguration ReplicaSet ReplicationController ResourceSlice StatefulSet \
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration";

const NEEDING_RESOURCE_VERSION: &str = "APIService CSIDriver CSINode CSIStorageCapacity ClusterTrustBundle \
    CustomResourceDefinition Lease LeaseCandidate MutatingAdmissionPolicy MutatingAdmissionPolicyBinding \
    MutatingWebhookConfiguration PodDisruptionBudget RuntimeClass StorageVersion StorageVersionMigration \
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment";

const WITH_STATUS_APART_FROM_METADATA: &str = "APIService CustomResourceDefinition FlowSchema \
    PriorityLevelConfiguration ResourceClaim StorageVersion StorageVersionMigration ValidatingAdmissionPolicy \
    VolumeAttachment";

impl Kind {
    pub(crate) fn habits(&self) -> Habits {
        let name = self.type_meta.kind();
        let is_built_in = Schema::builtin().kind(self.api_version(), name).is_some();
        if !is_built_in || !matches!(self.description, Description::Message(_)) {
            return CUSTOM;
        }
        let is_in = |names: &str| names.split_whitespace().any(|listed| listed == name);
        Habits {
            status_ignores: match name {
                "Deployment" => &[&["spec"], &["metadata", "labels"]],
                "Pod" => &[&["spec"], &["metadata", "deletionTimestamp"], &["metadata", "ownerReferences"]],
                _ if is_in(WITH_STATUS_APART_FROM_METADATA) => &[&["spec"], &["metadata"]],
                _ => &[&["spec"]],
            },
            status_writes_metadata: true,
            creates_status: name == "Node",
            has_generation: is_in(WITH_GENERATION),
            generation_follows: match name {
                "Deployment" => Some("annotations"),
                "EndpointSlice" => Some("labels"),
                _ => None,
            },
            needs_resource_version: is_in(NEEDING_RESOURCE_VERSION),
            names: match name {
                "Namespace" | "StatefulSet" => Names::Label,
                "Service" => Names::LetterLabel,
                _ if is_in(WITH_FREE_NAMES) => Names::PathStep,
                _ => Names::Subdomain,
            },
        }
    }
}
