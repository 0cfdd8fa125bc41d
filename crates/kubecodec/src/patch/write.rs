//! One request to write an object, and its outcome.

use std::fmt;

use bytes::Bytes;
use kubecodec_negotiation::PatchType;

use crate::object::Object;

/// A create, an update or a patch. It can be used again when the live object has changed meanwhile.
///
/// A server gets it from [`RequestBody::write`](crate::RequestBody::write). See the [module](super) for an
/// example.
#[derive(Clone)]
#[must_use]
pub struct Write {
    pub(super) body: Body,
    pub(super) manager: String,
    pub(super) force: bool,
    pub(super) subresource: String,
    pub(super) name: Option<String>,
    pub(super) namespace: Option<String>,
    pub(super) is_strict: bool,
    /// What decoding the request has warned of already. `None` if the client wants no such warnings.
    pub(crate) faults: Option<Vec<String>>,
}

#[derive(Clone)]
pub(super) enum Body {
    Create(Object),
    Update(Object),
    Patch(PatchType, Bytes),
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

    fn new(body: Body) -> Self {
        Self {
            body,
            manager: String::new(),
            force: false,
            subresource: String::new(),
            name: None,
            namespace: None,
            is_strict: false,
            faults: Some(Vec::new()),
        }
    }

    /// Names the field manager. An apply needs one; other writes are otherwise recorded as `unknown`.
    pub fn with_manager(self, manager: impl Into<String>) -> Self {
        Self { manager: manager.into(), ..self }
    }

    /// Whether an apply takes over the fields that others own, where it would otherwise fail.
    pub fn with_force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Writes to a subresource, such as `status` or `scale`.
    pub fn with_subresource(self, subresource: impl Into<String>) -> Self {
        Self { subresource: subresource.into(), ..self }
    }

    /// Sets the name in the request's path, which the object must have. By default, the live object's.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the namespace in the request's path, which the object must have or gets. By default, the live
    /// object's.
    pub fn with_namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }

    /// Whether an unknown field is an error. By default it is dropped with a warning.
    pub fn with_strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    pub(super) fn is_apply(&self) -> bool {
        matches!(self.body, Body::Patch(PatchType::ApplyYaml | PatchType::ApplyCbor, _))
    }
}

/// Shows no content, which may be secret.
impl fmt::Debug for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match &self.body {
            Body::Create(_) => "create",
            Body::Update(_) => "update",
            Body::Patch(patch_type, _) => patch_type.media_type(),
        };
        f.debug_struct("Write")
            .field("verb", &verb)
            .field("manager", &self.manager)
            .field("subresource", &self.subresource)
            .finish_non_exhaustive()
    }
}

/// What a [`Write`] led to.
#[derive(Clone, Debug)]
pub struct Written {
    pub(super) object: Object,
    pub(super) is_changed: bool,
    pub(super) warnings: Vec<String>,
}

impl Written {
    /// The object to store, as JSON, whichever subresource was written.
    ///
    /// It has the live object's `resourceVersion`. A new one has neither that nor a `uid`, and no name if
    /// it came with `generateName`.
    pub fn object(&self) -> &Object {
        &self.object
    }

    /// Whether it differs from the live object. If not, there is nothing to store and no event to send.
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// What the client should be told, such as the unknown fields that were dropped.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }
}
