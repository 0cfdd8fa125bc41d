//! The group `admissionregistration.k8s.io`. CEL expressions are not compiled here.

mod client;
mod matching;
mod policy;
mod webhook;

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", webhook::MUTATING),
    kind("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", policy::POLICY),
    kind("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", policy::BINDING),
    kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", webhook::VALIDATING),
];
