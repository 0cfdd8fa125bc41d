//! The group `admissionregistration.k8s.io`.

mod client;
mod expressions;
mod matching;
mod mutation;
mod policy;
mod webhook;

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", mutation::POLICY),
    kind("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicyBinding", mutation::BINDING),
    kind("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy", mutation::POLICY),
    kind("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicyBinding", mutation::BINDING),
    kind("admissionregistration.k8s.io/v1alpha1", "MutatingAdmissionPolicy", mutation::POLICY),
    kind("admissionregistration.k8s.io/v1alpha1", "MutatingAdmissionPolicyBinding", mutation::BINDING),
    kind("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", webhook::MUTATING),
    kind("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", policy::POLICY),
    kind("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", policy::BINDING),
    kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", webhook::VALIDATING),
];
