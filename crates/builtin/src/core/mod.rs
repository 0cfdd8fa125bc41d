//! The kinds of the core group, but for pods and events.

mod endpoints;
mod namespace;
mod secret;
mod service;

pub use namespace::NAMESPACE_FINALIZER;

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("v1", "Endpoints", endpoints::ENDPOINTS),
    kind("v1", "Namespace", &[]).strategy(namespace::prepare),
    kind("v1", "Secret", secret::SECRET),
    kind("v1", "Service", service::SERVICE).strategy(service::prepare),
    kind("v1", "ReplicationController", &[field("spec").fields(&[pointer("replicas").default_number(1)])]),
];
