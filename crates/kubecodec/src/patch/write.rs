//! One request to write an object.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use kubecodec_negotiation::PatchType;
use serde_json::Value;

use crate::budget::Budget;
use crate::decode::{FieldValidation, Warnings};
use crate::object::{Object, Status};

pub(super) type Edit = dyn Fn(&mut Value) -> Result<(), Status> + Send + Sync;

/// A create, an update, a patch or a delete. It can be used again when the live object has changed meanwhile.
///
/// A server gets it from [`RequestBody::write`](crate::RequestBody::write). See the [module](super) for an
/// example.
#[derive(Clone)]
#[must_use]
pub struct Write {
    pub(super) body: Body,
    pub(super) options: Options,
    /// What reading the body's format has found already.
    pub(super) faults: Warnings,
    pub(super) budget: Budget,
}

#[derive(Clone)]
pub(super) enum Body {
    Create(Object),
    Update(Object),
    Patch(PatchType, Bytes),
    Edit(Arc<Edit>),
    Amend(Arc<Edit>),
    /// With the finalizers that hold the object back, and its grace period.
    Delete(Vec<String>, Duration),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    pub manager: String,
    pub force: bool,
    pub is_dry_run: bool,
    pub subresource: String,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub validation: FieldValidation,
}

impl Write {
    /// A POST.
    pub fn create(object: Object) -> Self {
        Self::new(Body::Create(object))
    }

    /// A PUT.
    pub fn update(object: Object) -> Self {
        Self::new(Body::Update(object))
    }

    /// A PATCH. The patch is JSON for every type, as [`Patch::json`](crate::endpoint::Patch::json) and
    /// [`Codec::read_patch_file`](crate::Codec::read_patch_file) give it.
    pub fn patch(patch_type: PatchType, json: impl Into<Bytes>) -> Self {
        Self::new(Body::Patch(patch_type, json.into()))
    }

    /// An update with what `edit` makes of the live object, whose managedFields it sees too.
    pub fn edit(edit: impl Fn(&mut Value) -> Result<(), Status> + Send + Sync + 'static) -> Self {
        Self::new(Body::Edit(Arc::new(edit)))
    }

    /// A change that the server itself makes to the live object, as when it binds a pod. No strategy undoes it,
    /// nothing validates it, nobody owns it, and it is no new generation.
    pub fn amend(edit: impl Fn(&mut Value) -> Result<(), Status> + Send + Sync + 'static) -> Self {
        Self::new(Body::Amend(Arc::new(edit)))
    }

    /// Marks the live object as deleted, to be removed once these finalizers are gone and a delete has set its
    /// grace period to zero. A grace period that it has already can only get shorter.
    pub fn delete(finalizers: Vec<String>, grace_period: Duration) -> Self {
        Self::new(Body::Delete(finalizers, grace_period))
    }

    fn new(body: Body) -> Self {
        Self { body, options: Options::default(), faults: Warnings::new(), budget: Budget::new() }
    }

    /// Names the field manager. An apply needs one; other writes are otherwise recorded as `unknown`.
    pub fn with_manager(mut self, manager: impl Into<String>) -> Self {
        self.options.manager = manager.into();
        self
    }

    /// Whether an apply takes over the fields that others own, where it would otherwise fail.
    pub fn with_force(mut self, force: bool) -> Self {
        self.options.force = force;
        self
    }

    /// Whether the result will not be stored. As in kube-apiserver, a create may then state a `resourceVersion`.
    pub fn with_dry_run(mut self, is_dry_run: bool) -> Self {
        self.options.is_dry_run = is_dry_run;
        self
    }

    /// Writes to a subresource, such as `status` or `scale`.
    pub fn with_subresource(mut self, subresource: impl Into<String>) -> Self {
        self.options.subresource = subresource.into();
        self
    }

    /// Sets the name in the request's path, which the object must have. By default, the live object's.
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.options.name = Some(name.into());
        self
    }

    /// Sets the namespace in the request's path, which the object must have or gets. By default, the live
    /// object's.
    pub fn with_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.options.namespace = Some(namespace.into());
        self
    }

    /// Whether an unknown field is an error. By default it is dropped with a warning.
    pub fn with_strict(mut self, is_strict: bool) -> Self {
        self.options.validation = if is_strict { FieldValidation::Strict } else { FieldValidation::Warn };
        self
    }

    /// Sets what the write may cost.
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    pub(crate) fn with_faults(mut self, faults: Warnings, validation: FieldValidation) -> Self {
        self.faults = faults;
        self.options.validation = validation;
        self
    }
}

/// Shows no content, which may be secret.
impl fmt::Debug for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match &self.body {
            Body::Create(_) => "create",
            Body::Update(_) => "update",
            Body::Patch(patch_type, _) => patch_type.media_type(),
            Body::Edit(_) => "edit",
            Body::Amend(_) => "amend",
            Body::Delete(..) => "delete",
        };
        f.debug_struct("Write").field("verb", &verb).field("options", &self.options).finish_non_exhaustive()
    }
}
