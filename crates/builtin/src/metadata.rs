//! What the metadata of a built-in kind must be, beyond what a writer asks of every kind.

use crate::form::*;

/// For the whole object.
pub(crate) const METADATA: &[Rule] =
    &[field("metadata").unless("kind", WITH_ANY_FINALIZER).fields(FINALIZERS)];

const FINALIZERS: &[Rule] = &[field("finalizers").each(&[this().is(FINALIZER)])];

pub(crate) const FINALIZER: Format =
    Format::new("one of Kubernetes' own finalizers, or have a domain and '/' before it", |name| {
        name.contains('/') || matches!(name, "kubernetes" | "orphan" | "foregroundDeletion")
    });

const WITH_ANY_FINALIZER: &[&str] = &[
    "APIService",
    "CustomResourceDefinition",
    "Event",
    "Lease",
    "MutatingWebhookConfiguration",
    "PodDisruptionBudget",
    "RuntimeClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];
