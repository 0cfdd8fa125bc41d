//! From a live object and a request to the object that is stored.

mod admission;
mod decode;
mod empty_lists;
mod encode;
mod live;
mod metadata;
mod mutation;
mod propose;
mod recent;
mod scale;
mod strategy;
mod typed;
mod unchanged;
mod validate;

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

pub use decode::Decoded;
pub use encode::{Validated, Written};
use recent::Recent;
use serde_json::Value;
pub use validate::Proposed;

use super::kind::{Kind, Versions, failure};
use super::rules::Rules;
use super::write::Write;
use crate::decode::Tree;
use crate::error::{Error, ErrorKind};
use crate::object::{Object, Status};

type Defaults = dyn Fn(&mut Value) + Send + Sync;
type Admission = dyn Fn(&mut Value, Option<&Value>) -> Result<(), Status> + Send + Sync;

/// Carries out writes to one version of a kind. Make it at start-up with
/// [`Resource::writer`](crate::Resource::writer). See the [module](super) for an example.
#[derive(Clone)]
#[must_use]
pub struct Writer {
    kind: Arc<Kind>,
    versions: Versions,
    rules: Option<Arc<dyn Rules>>,
    defaults: Option<Arc<Defaults>>,
    admission: Option<Arc<Admission>>,
    creates_on_update: bool,
    prunes_live: bool,
    /// Shared only with writers that have the same defaults.
    recent: Arc<Recent>,
}

impl Writer {
    pub(crate) fn new(kind: Kind) -> Self {
        Self {
            creates_on_update: kind.strategy.creates_on_update,
            kind: Arc::new(kind),
            versions: Versions::default(),
            rules: None,
            defaults: None,
            admission: None,
            prunes_live: true,
            recent: Arc::default(),
        }
    }

    /// Whether an update creates an object that does not exist. By default that is a 404, except for the
    /// built-in kinds that kube-apiserver creates so, such as Lease.
    pub fn with_create_on_update(self, creates: bool) -> Self {
        Self { creates_on_update: creates, ..self }
    }

    /// Whether a write drops the fields of a live custom resource that the schema lacks, as kube-apiserver does
    /// and as is the default. If not, a write to the metadata alone keeps them, and any other is a 500. That suits
    /// a schema that may be older than the object.
    pub fn with_pruning(self, prunes: bool) -> Self {
        Self { prunes_live: prunes, ..self }
    }

    /// Gives the kind its own defaults, strategy and validation. They run after the hooks of
    /// [`with_defaults`](Self::with_defaults) and [`with_admission`](Self::with_admission), which so add to them.
    pub fn with_rules(self, rules: Arc<dyn Rules>) -> Self {
        Self { rules: Some(rules), recent: Arc::default(), ..self }
    }

    /// Adds defaults to those of the schema. As in kube-apiserver, an update owns the defaults that it
    /// causes, and an apply does not. `fill` sees an object more than once, the live one included.
    pub fn with_defaults(self, fill: impl Fn(&mut Value) + Send + Sync + 'static) -> Self {
        Self { defaults: Some(Arc::new(fill)), recent: Arc::default(), ..self }
    }

    /// Lets `admit` change or refuse the new object, given the live one, before the schema validates it.
    /// Nobody owns what it changes. Neither object has managedFields.
    pub fn with_admission(
        self,
        admit: impl Fn(&mut Value, Option<&Value>) -> Result<(), Status> + Send + Sync + 'static,
    ) -> Self {
        Self { admission: Some(Arc::new(admit)), ..self }
    }

    /// Names all versions of the kind, so that each entry of managedFields is read by its own schema and the
    /// live object may be in any of them. Without it, entries of other versions are read in this one's paths.
    pub fn with_versions(mut self, versions: impl IntoIterator<Item = Self>) -> Self {
        self.versions.others = Some(versions.into_iter().map(|writer| writer.kind).collect());
        self
    }

    /// Sets how an object becomes another of the [versions](Self::with_versions), whose `apiVersion`
    /// `convert` is given. By default only that field changes. An apply converts parts of objects too, so
    /// any field but `apiVersion` and `kind` may be missing or null, unless the kind is [typed](Rules::is_typed).
    pub fn with_conversion(
        mut self,
        convert: impl Fn(Value, &str) -> Result<Value, Status> + Send + Sync + 'static,
    ) -> Self {
        self.versions.conversion = Some(Arc::new(convert));
        self
    }

    /// What `write` makes of the `live` object at the time `now`.
    ///
    /// # Errors
    /// With kube-apiserver's codes:
    /// - 400 for a malformed body, another kind, name or namespace, or an apply with managedFields.
    /// - 404 without a live object, unless the write creates one, and for an unknown subresource.
    /// - 409 for conflicts, with a cause for each field, for a stale `resourceVersion`, and for a create
    ///   when there is a live object.
    /// - 413 for too many operations or too large a result, and 415 for a strategic patch of a custom kind.
    /// - 422 for a patch that cannot be carried out, and for an invalid result.
    /// - 500 for an apply that does not fit the schema, for a live object that cannot be read, and for a
    ///   create that states a `resourceVersion`.
    pub fn write(&self, live: Option<&Object>, write: &Write, now: SystemTime) -> Result<Written, Status> {
        self.propose(live, &self.decode(write)?, now)?.validate()?.encode()
    }

    /// Defaults the object, unless that has been done and nothing has changed since.
    fn complete(&self, object: &mut Tree) -> Result<(), Status> {
        if !object.is_defaulted && self.apply_defaults(&mut object.value)? {
            object.unsettle();
        } else {
            object.is_defaulted = true;
        }
        Ok(())
    }

    /// Tells whether it may have changed anything.
    fn apply_defaults(&self, value: &mut Value) -> Result<bool, Status> {
        self.apply_defaults_if(value, |value| self.schema_faults(value, None).is_empty())
    }

    /// `is_valid` says whether the object may be given to typed rules.
    fn apply_defaults_if(
        &self,
        value: &mut Value,
        is_valid: impl Fn(&Value) -> bool,
    ) -> Result<bool, Status> {
        let mut is_changed = self.kind.apply_defaults(value).map_err(unstorable)?;
        if let Some(fill) = &self.defaults {
            fill(value);
        }
        if let Some(rules) = &self.rules
            && (!rules.is_typed() || (rules.has_defaults() && is_valid(value)))
        {
            is_changed |= rules.fill_defaults(value);
        }
        Ok(is_changed || self.defaults.is_some())
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer")
            .field("kind", self.kind.type_meta())
            .field("versions", &self.versions)
            .finish_non_exhaustive()
    }
}

fn unstorable(error: Error) -> Status {
    match error.kind() {
        ErrorKind::Limit => Status::request_entity_too_large(format!("the new object is {error}")),
        _ => failure("the new object", error),
    }
}
