//! The defaults, strategy and validation of Kubernetes' built-in kinds, with no I/O and no runtime.
//!
//! [`writer`] gives a [`Writer`] that has them. They are those of Kubernetes 1.34 with its default feature
//! gates.
//!
//! ```
//! use std::time::SystemTime;
//!
//! use kubecodec::patch::Write;
//! use kubecodec::{Object, Resource};
//!
//! let pods = kubecodec_builtin::writer(&Resource::builtin("", "v1", "pods").unwrap().build());
//! let create = |spec: &str| {
//!     let pod = format!(r#"{{"metadata": {{"name": "web", "namespace": "shop"}}, "spec": {spec}}}"#);
//!     pods.write(None, &Write::create(Object::from_json(pod).unwrap()), SystemTime::now())
//! };
//!
//! let written = create(r#"{"containers": [{"name": "app", "image": "shop/app:1"}]}"#)?;
//! assert_eq!(written.object().field(&["spec", "terminationGracePeriodSeconds"])?, Some(30));
//! assert_eq!(create("{}").unwrap_err().causes()[0].to_string(), "spec.containers: Required value");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - An invalid object gets a 422, with kube-apiserver's reason and field for each of its first 100 faults.
//! - An update is compared with the defaulted old object, and is never refused for a fault that this has too.
//! - A field whose gate is off is dropped, unless the old object uses it.
//! - Alpha and beta versions have no rules, and neither have the kinds and fields of later releases. Mutating
//!   admission policies have them in every version.
//! - What needs other objects, such as cluster IPs and priorities, belongs to `kubecodec-cluster`.
//!
//! # How a rule is written
//!
//! Each API group is a module with a list of its kinds, and each struct of a kind is a table. A default, a
//! required field, an enum, a range, a format, a choice of one, uniqueness and immutability are each one
//! line:
//!
//! ```text
//! const PORT: &[Rule] = &[
//!     field("name").is(PORT_NAME),
//!     field("containerPort").required().range(1, 65535),
//!     field("protocol").default("TCP").one_of(&["SCTP", "TCP", "UDP"]),
//! ];
//! ```
//!
//! Only rules between fields are code. The source of the module `form` describes the rest, and `shared` has
//! the formats and tables that several kinds use.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod admissionregistration;
mod apiregistration;
mod apps;
mod autoscaling;
mod batch;
mod certificates;
mod coordination;
mod core;
mod discovery;
mod events;
mod flowcontrol;
mod form;
mod metadata;
mod networking;
mod node;
mod pod;
mod policy;
mod rbac;
mod resource;
mod scheduling;
mod shared;
mod storage;

use std::fmt;
use std::sync::Arc;

use kubecodec::patch::{self, Context, Writer};
use kubecodec::schema::BuiltinResource;
use kubecodec::{Cause, Resource, Status, Warnings};
use serde_json::Value;

pub use crate::core::{NAMESPACE_FINALIZER, carry_over_service_spec};
use crate::form::Kind;
pub use crate::pod::total_container_resources;
pub use crate::scheduling::{SYSTEM_PRIORITY_CLASSES, SystemPriorityClass};

static GROUPS: &[&[Kind]] = &[
    admissionregistration::KINDS,
    apiregistration::KINDS,
    apps::KINDS,
    autoscaling::KINDS,
    batch::KINDS,
    certificates::KINDS,
    coordination::KINDS,
    core::KINDS,
    discovery::KINDS,
    events::KINDS,
    flowcontrol::KINDS,
    networking::KINDS,
    node::KINDS,
    pod::KINDS,
    policy::KINDS,
    rbac::KINDS,
    resource::KINDS,
    scheduling::KINDS,
    storage::KINDS,
];

/// What [`Writer::with_conversion`] takes.
pub type Conversion = fn(Value, &str) -> Result<Value, Status>;

/// The resource's [writer](Resource::writer), with its [`Rules`] and its [`conversion`] if it is built in.
///
/// Your own [defaults](Writer::with_defaults) and [admission](Writer::with_admission) add to the rules, and
/// what they change is validated.
pub fn writer(resource: &Resource) -> Writer {
    let Some(kind) = find(resource.group(), resource.version(), resource.kind()) else {
        return resource.writer();
    };
    let writer = resource.writer().with_rules(Arc::new(Rules::of(resource)));
    match kind.conversion {
        Some(convert) => writer.with_conversion(convert).with_versions(convertible_versions(resource)),
        None => writer,
    }
}

/// How an object of this resource becomes one of another version. Events and HorizontalPodAutoscalers have
/// that.
pub fn conversion(resource: &BuiltinResource) -> Option<Conversion> {
    find(resource.group(), resource.version(), resource.kind())?.conversion
}

/// The rules of one version of a kind, for [`Writer::with_rules`].
#[derive(Clone, Copy)]
pub struct Rules {
    kind: &'static Kind,
    has_defaults: bool,
}

impl Rules {
    /// The rules of a resource. They are empty unless it is built in.
    pub fn of(resource: &Resource) -> Self {
        let kind = find(resource.group(), resource.version(), resource.kind());
        let kind = kind.unwrap_or(const { &form::kind("", "", &[]) });
        Self { kind, has_defaults: kind.has_defaults() }
    }
}

impl patch::Rules for Rules {
    fn has_defaults(&self) -> bool {
        self.has_defaults
    }

    fn fill_defaults(&self, object: &mut Value) -> bool {
        self.has_defaults && self.kind.fill_defaults(object)
    }

    fn prepare(&self, object: &mut Value, write: &Context<'_>) -> bool {
        self.kind.prepare(object, write)
    }

    fn validate(&self, object: &Value, write: &Context<'_>, warnings: &mut Warnings) -> Vec<Cause> {
        let mut causes = self.kind.validate(object, write.old(), write.subresource(), warnings);
        if !self.kind.name.is_empty() {
            let common = form::kind("", "", metadata::METADATA);
            causes.extend(common.validate(object, write.old(), write.subresource(), warnings));
        }
        causes
    }

    fn nonempty_lists(&self) -> &[&[&str]] {
        autoscaling::nonempty_lists(self.kind)
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rules").field(&self.kind.api_version).field(&self.kind.name).finish()
    }
}

fn kinds() -> impl Iterator<Item = &'static Kind> {
    GROUPS.iter().copied().flatten()
}

fn find(group: &str, version: &str, name: &str) -> Option<&'static Kind> {
    let is_in_version =
        |kind: &Kind| kind.api_version.split_once('/').unwrap_or(("", kind.api_version)) == (group, version);
    kinds().find(|kind| kind.name == name && is_in_version(kind))
}

fn convertible_versions(resource: &Resource) -> impl Iterator<Item = Writer> {
    BuiltinResource::all()
        .iter()
        .filter(|version| version.kind() == resource.kind() && conversion(version).is_some())
        .filter_map(|version| Resource::builtin(version.group(), version.version(), version.plural()))
        .map(|version| version.codec(resource.codec().clone()).build().writer())
}
