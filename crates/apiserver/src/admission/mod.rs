//! A cluster's say in each write: its admission policies and webhooks.

#![allow(dead_code, unused_imports)]

mod conditions;
mod endpoint;
mod expressions;
mod matching;
mod request;
mod source;

pub(crate) use conditions::Conditions;
pub(crate) use endpoint::{Endpoint, Matched};
pub(crate) use matching::Criteria;
pub(crate) use request::{Context, Notes, Operation, Request, Versioned};
pub(crate) use source::{Path, Source, Watched};

/// The group of admission's own configurations.
pub(crate) const GROUP: &str = "admissionregistration.k8s.io";
