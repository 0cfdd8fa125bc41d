//! A cluster's say in each write: its admission policies and webhooks.

mod chain;
mod conditions;
#[cfg(feature = "kube5")]
mod delegated;
mod endpoint;
mod expressions;
mod matching;
mod notes;
pub(crate) mod options;
mod policy;
mod request;
mod settings;
mod source;
mod watched;
mod webhooks;

pub(crate) use chain::{Admitting, Chain, Rounds};
pub(crate) use conditions::Conditions;
#[cfg(feature = "kube5")]
pub(crate) use delegated::Delegated;
pub(crate) use endpoint::{Endpoint, Matched};
pub(crate) use matching::Criteria;
pub(crate) use notes::{FirstCall, Notes};
pub(crate) use request::{Context, Operation, Request, Versioned};
pub use settings::AdmissionPlugin;
pub(crate) use settings::Settings;
pub(crate) use source::Source;
pub(crate) use watched::Watched;

/// The group of admission's own configurations.
pub(crate) const GROUP: &str = "admissionregistration.k8s.io";
