//! From a live object and a request to the object that is stored.

mod finish;
mod metadata;
mod propose;
mod scale;

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use kubecodec_negotiation::PatchType;
use serde_json::Value;

use super::kind::{Decoding, Description, Kind, Versions, failure};
use super::ownership::Entries;
use super::write::{Body, Write, Written};
use crate::fieldset::manager;
use crate::object::{Cause, Object, Status};

type Defaults = dyn Fn(&mut Value) + Send + Sync;
type Admission = dyn Fn(&mut Value, Option<&Value>) -> Result<(), Status> + Send + Sync;

/// Carries out writes to one version of a kind. Make it at start-up with
/// [`Resource::writer`](crate::Resource::writer). See the [module](super) for an example.
#[derive(Clone)]
#[must_use]
pub struct Writer {
    kind: Kind,
    versions: Versions,
    defaults: Option<Arc<Defaults>>,
    admission: Option<Arc<Admission>>,
    creates_on_update: bool,
    prunes_live: bool,
}

impl Writer {
    pub(crate) fn new(kind: Kind) -> Self {
        let versions = Versions::default();
        let creates_on_update = kind.strategy().creates_on_update;
        Self { kind, versions, defaults: None, admission: None, creates_on_update, prunes_live: true }
    }

    /// Whether an update creates an object that does not exist. By default that is a 404, except for the
    /// built-in kinds that kube-apiserver creates so, such as Lease.
    pub fn with_create_on_update(self, creates: bool) -> Self {
        Self { creates_on_update: creates, ..self }
    }

    /// Whether a write drops the fields of a live custom resource that the schema lacks, as kube-apiserver does
    /// and as is the default. If not, the write is a 500. That suits a schema that may be older than the object.
    pub fn with_pruning(self, prunes: bool) -> Self {
        Self { prunes_live: prunes, ..self }
    }

    /// Adds defaults to those of the schema. As in kube-apiserver, an update owns the defaults that it
    /// causes, and an apply does not. `fill` sees an object more than once, the live one included.
    pub fn with_defaults(self, fill: impl Fn(&mut Value) + Send + Sync + 'static) -> Self {
        Self { defaults: Some(Arc::new(fill)), ..self }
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
    /// any field but `apiVersion` and `kind` may be missing or null.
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
        self.check_request(live, write)?;
        let live = live.map(|live| self.read_live(live)).transpose()?;
        // A Go type cannot have lost a field, so there the schema must be too old.
        let may_prune = self.prunes_live && !matches!(self.kind.description, Description::Message(_));
        if let Some(path) = live.as_ref().and_then(|live| live.unknown.first()).filter(|_| !may_prune) {
            let cause = format_args!("the schema lacks its field {path}, which a write would lose");
            return Err(failure("the live object", cause));
        }
        let now = jiff::Timestamp::try_from(now).map_err(Status::internal)?.as_second();
        let warnings = write.faults.clone().unwrap_or_default();
        let mut job = Job { writer: self, write, now, warnings, decoding: Decoding::default() };
        let (value, entries) = match (&live, &self.kind.scale) {
            (Some(live), Some(paths)) if write.subresource == scale::NAME => job.scale(live, paths)?,
            _ => job.propose(self, live.as_ref())?,
        };
        job.finish(live.as_ref(), value, entries)
    }

    /// A stored object of any of the [versions](Self::with_versions) as this one serves it: converted, pruned
    /// and defaulted. Broken managedFields are left out, as the next write would erase them.
    ///
    /// # Errors
    /// Those of the conversion, and 500 for an object that cannot be read.
    pub fn read(&self, stored: &Object) -> Result<Object, Status> {
        let Live { value, managed_fields, .. } = self.read_live(stored)?;
        let entries = Entries::read(&managed_fields).unwrap_or_default();
        self.kind.encode(value, &entries).map_err(|error| failure("the stored object", error))
    }

    fn check_request(&self, live: Option<&Object>, write: &Write) -> Result<(), Status> {
        let kind = &self.kind;
        let fault = match write.is_apply() {
            true if write.manager.is_empty() => {
                Some(Cause::required("fieldManager", "an apply must name its manager"))
            }
            false if write.force => Some(Cause::forbidden("force", "only an apply can be forced")),
            _ => None,
        };
        let causes: Vec<_> = fault.into_iter().chain(manager::faults(&write.manager)).collect();
        if !causes.is_empty() {
            let options = match write.body {
                Body::Create(_) => "CreateOptions",
                Body::Update(_) => "UpdateOptions",
                Body::Patch(..) => "PatchOptions",
            };
            return Err(Status::invalid("meta.k8s.io", options, "", causes));
        }
        let name = write.name.as_deref().map(Into::into).or_else(|| live?.name()).unwrap_or_default();
        let is_served = match &*write.subresource {
            "" => true,
            scale::NAME => kind.scale.is_some(),
            subresource => kind.has_subresource(subresource),
        };
        if !is_served {
            return Err(Status::not_found(
                kind.group(),
                &format!("{}/{}", kind.plural, write.subresource),
                &name,
            ));
        }
        if matches!(write.body, Body::Patch(PatchType::Strategic, _))
            && !matches!(kind.description, Description::Message(_))
        {
            return Err(propose::unsupported(PatchType::Strategic));
        }
        let is_create = matches!(write.body, Body::Create(_));
        let may_create = is_create
            || write.is_apply()
            || (self.creates_on_update && matches!(write.body, Body::Update(_)));
        match live {
            Some(_) if is_create => Err(Status::already_exists(kind.group(), &kind.plural, &name)),
            None if !may_create || !write.subresource.is_empty() => {
                Err(Status::not_found(kind.group(), &kind.plural, &name))
            }
            _ => Ok(()),
        }
    }

    fn read_live(&self, object: &Object) -> Result<Live, Status> {
        let unusable = |cause: &dyn fmt::Display| failure("the live object", cause);
        let (value, managed_fields) = self.kind.tree_and_entries(object).map_err(|error| unusable(&error))?;
        let stated = object.type_meta().or(&self.kind.type_meta);
        let mut kinds = [&self.kind].into_iter().chain(self.versions.others.iter().flatten());
        if !kinds.any(|kind| kind.type_meta == stated) {
            return Err(unusable(&format_args!("expected {}, found {stated}", self.kind.type_meta)));
        }
        let mut decoding = Decoding::default();
        let value = self.versions.convert(value, &self.kind)?;
        let mut value = self.kind.as_stored(value, &mut decoding).map_err(|error| unusable(&error))?;
        self.apply_defaults(&mut value)?;
        Ok(Live { value, managed_fields, unknown: decoding.unknown })
    }

    fn apply_defaults(&self, value: &mut Value) -> Result<(), Status> {
        self.kind.apply_defaults(value).map_err(finish::unstorable)?;
        if let Some(fill) = &self.defaults {
            fill(value);
        }
        Ok(())
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer")
            .field("kind", &self.kind.type_meta)
            .field("versions", &self.versions)
            .finish_non_exhaustive()
    }
}

/// The stored object, decoded.
struct Live {
    /// Without managedFields.
    value: Value,
    /// The JSON as stored, and so perhaps broken.
    managed_fields: Bytes,
    /// The fields that were pruned.
    unknown: Vec<String>,
}

/// One write in progress.
struct Job<'a> {
    writer: &'a Writer,
    write: &'a Write,
    /// Seconds since 1970.
    now: i64,
    warnings: Vec<String>,
    decoding: Decoding,
}
