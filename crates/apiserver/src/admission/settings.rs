//! What an author chooses about admission.

/// A part of the admission chain, by kube-apiserver's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AdmissionPlugin {
    /// MutatingAdmissionPolicies and their bindings.
    MutatingAdmissionPolicy,
    /// MutatingWebhookConfigurations.
    MutatingAdmissionWebhook,
    /// Nothing is created in a namespace that is missing or being deleted.
    NamespaceLifecycle,
    /// ValidatingAdmissionPolicies and their bindings.
    ValidatingAdmissionPolicy,
    /// ValidatingWebhookConfigurations.
    ValidatingAdmissionWebhook,
}

#[derive(Debug, Default)]
pub(crate) struct Settings {
    /// Whether the configuration is among the server's own objects.
    pub is_own: bool,
    pub disabled: Vec<AdmissionPlugin>,
}
