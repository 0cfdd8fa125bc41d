//! The rules of Kubernetes' built-in kinds, with no I/O and no runtime.
//!
//! [`writer`] gives a [`Writer`] that has them. A server that runs the stages of a write itself takes them
//! from [`Rules`].
//!
//! ```
//! use std::time::SystemTime;
//!
//! use kubecodec::patch::Write;
//! use kubecodec::{Object, Resource};
//!
//! let deployments = Resource::builtin("apps", "v1", "deployments").unwrap().build();
//! let writer = kubecodec_builtin::writer(&deployments);
//!
//! let manifest = Object::from_json(r#"{"metadata":{"name":"web","namespace":"shop"}}"#)?;
//! let written = writer.write(None, &Write::create(manifest), SystemTime::now())?;
//! assert_eq!(written.object().field(&["spec", "replicas"])?, Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Kind | Rules |
//! |---|---|
//! | Deployment, ReplicaSet, ReplicationController, StatefulSet | `replicas` defaults to 1 |
//! | Pod | The phase defaults to `Pending` |
//! | Secret | `stringData` moves to `data` |
//! | Namespace | Its name is a label. A new one is `Active`, and has the finalizer `kubernetes` |
//! | Event, HorizontalPodAutoscaler | They are converted between their two stable versions |
//!
//! There are no other defaults, and no validation.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod apps;
mod autoscaling;
mod core;
mod events;
mod fields;

use kubecodec::patch::Writer;
use kubecodec::schema::BuiltinResource;
use kubecodec::{Resource, Status};
use serde_json::Value;

pub use crate::core::NAMESPACE_FINALIZER;

/// What [`Writer::with_defaults`] takes.
pub type Defaults = fn(&mut Value);
/// What [`Writer::with_admission`] takes.
pub type Admission = fn(&mut Value, Option<&Value>) -> Result<(), Status>;
/// What [`Writer::with_conversion`] takes.
pub type Conversion = fn(Value, &str) -> Result<Value, Status>;

/// The rules of one version of a kind, by the stage of a write at which they run.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Rules {
    /// Fills in each object that is decoded, the stored one included.
    pub defaults: Option<Defaults>,
    /// Changes or refuses the new object, given the stored one.
    pub admission: Option<Admission>,
    /// Makes an object one of another `apiVersion`.
    pub conversion: Option<Conversion>,
}

impl Rules {
    /// The rules of a resource. Alpha and beta versions have none.
    pub fn of(resource: &BuiltinResource) -> Self {
        let mut rules = Self::default();
        match (resource.group(), resource.version(), resource.kind()) {
            ("", "v1", "Namespace") => rules.admission = Some(core::admit_namespace),
            ("", "v1", "Pod") => rules.admission = Some(core::admit_pod),
            ("", "v1", "Secret") => rules.defaults = Some(core::default_secret),
            ("", "v1", "ReplicationController")
            | ("apps", "v1", "Deployment" | "ReplicaSet" | "StatefulSet") => {
                rules.admission = Some(apps::admit_replicated);
            }
            ("" | "events.k8s.io", "v1", "Event") => rules.conversion = Some(events::convert),
            ("autoscaling", "v1" | "v2", "HorizontalPodAutoscaler") => {
                rules.admission = Some(autoscaling::admit);
                rules.conversion = Some(autoscaling::convert);
            }
            _ => {}
        }
        rules
    }
}

/// The resource's [writer](Resource::writer), with its [`Rules`] if it is built in.
///
/// The rules are the writer's defaults, admission and conversion, so setting one of those replaces them. To
/// add to a stage, call its rule from your own function.
pub fn writer(resource: &Resource) -> Writer {
    let mut writer = resource.writer();
    let builtin = BuiltinResource::of_kind(resource.group(), resource.version(), resource.kind());
    let rules = builtin.map(Rules::of).unwrap_or_default();
    if let Some(defaults) = rules.defaults {
        writer = writer.with_defaults(defaults);
    }
    if let Some(admission) = rules.admission {
        writer = writer.with_admission(admission);
    }
    if let Some(conversion) = rules.conversion {
        writer = writer.with_conversion(conversion).with_versions(convertible_versions(resource));
    }
    writer
}

fn convertible_versions(resource: &Resource) -> impl Iterator<Item = Writer> {
    BuiltinResource::all()
        .iter()
        .filter(|version| version.kind() == resource.kind() && Rules::of(version).conversion.is_some())
        .filter_map(|version| Resource::builtin(version.group(), version.version(), version.plural()))
        .map(|version| version.codec(resource.codec().clone()).build().writer())
}
