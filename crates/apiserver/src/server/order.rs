//! The order of groups in discovery, by which clients choose between resources of one name.

use kubecodec::Resource;

/// By their priority in kube-apiserver.
const BUILTIN_GROUPS: [&str; 22] = [
    "apiregistration.k8s.io",
    "apps",
    "events.k8s.io",
    "authentication.k8s.io",
    "authorization.k8s.io",
    "autoscaling",
    "batch",
    "certificates.k8s.io",
    "networking.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "storage.k8s.io",
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "scheduling.k8s.io",
    "coordination.k8s.io",
    "node.k8s.io",
    "discovery.k8s.io",
    "resource.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "internal.apiserver.k8s.io",
    "storagemigration.k8s.io",
];

/// Built-in groups come first, and the others keep their order.
pub(super) fn for_discovery(resources: impl Iterator<Item = Resource>) -> Vec<Resource> {
    let mut resources = Vec::from_iter(resources);
    resources.sort_by_key(|resource| {
        BUILTIN_GROUPS.iter().position(|&group| group == resource.group()).unwrap_or(BUILTIN_GROUPS.len())
    });
    resources
}
