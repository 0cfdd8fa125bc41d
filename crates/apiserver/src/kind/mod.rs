//! What an author says of a kind: its versions and its own rules.

mod awaited;
mod call;
mod computed;
mod stored;
mod stream;
mod typed;
mod version;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use call::Call;
pub(crate) use call::Received;
use futures_util::FutureExt;
use http::Response;
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::patch::Rules;
use kubecodec::{Body, Error, Object, Resource, ResourceBuilder, Status, Subresource, Warnings};
use serde::Serialize;
use serde_json::Value;
pub use typed::{Typed, TypedKind};
pub(crate) use version::{Handler, Source, Version};

use crate::hooks::{Admission, Hooks};

/// A kind that an [`ApiServer`](crate::ApiServer) serves, in one or more versions.
///
/// A stored kind gets every verb that its resource lists, and `status` and `scale` if it lists them. The hooks
/// of writes run on threads that may block, and may run again for one request if it loses a race.
///
/// ```
/// use kubecodec::{Cause, Resource, Status};
/// use kubecodec_apiserver::Kind;
///
/// let gadgets = Kind::new(Resource::builder("example.com", "v1", "Gadget")).admit(|gadget, write| {
///     match write.old() {
///         Some(old) if old["serial"] != gadget["serial"] => {
///             Err(write.invalid([Cause::forbidden("serial", "it is fixed")]))
///         }
///         _ => Ok(()),
///     }
/// });
/// ```
#[derive(Clone)]
#[must_use]
pub struct Kind {
    /// Each with whether it is served. Objects are stored in the first.
    versions: Vec<(ResourceBuilder, bool)>,
    /// Takes the place of storage.
    handler: Option<Handler>,
    subresources: Vec<(Subresource, Handler)>,
    /// By version.
    warnings: HashMap<String, Warnings>,
    hooks: Hooks,
}

impl Kind {
    /// A kind whose objects are stored, in this version. Of the resource's subresources it keeps `status` and
    /// `scale`; any other needs [a handler](Self::subresource).
    pub fn new(resource: ResourceBuilder) -> Self {
        Self::from_versions(vec![(resource, true)])
    }

    fn from_versions(versions: Vec<(ResourceBuilder, bool)>) -> Self {
        Self {
            versions,
            handler: None,
            subresources: Vec::new(),
            warnings: HashMap::new(),
            hooks: Hooks::default(),
        }
    }

    /// A stored kind with the versions, names, schemas, columns and subresources of a CustomResourceDefinition,
    /// such as the one that kube's `#[derive(CustomResource)]` makes.
    ///
    /// # Errors
    /// Those of [`CustomResourceDefinition::from_object`].
    pub fn from_crd(crd: &(impl Serialize + ?Sized)) -> Result<Self, Error> {
        Self::from_definition(&CustomResourceDefinition::from_serde(crd)?, |version| version)
    }

    /// As [`from_crd`](Self::from_crd), where `adjust` can give each version a codec, verbs or filters.
    ///
    /// # Errors
    /// Those of [`CustomResourceDefinition::builder`].
    pub fn from_definition(
        definition: &CustomResourceDefinition,
        adjust: impl Fn(ResourceBuilder) -> ResourceBuilder,
    ) -> Result<Self, Error> {
        let stored = definition.storage_version();
        let describe = |name| {
            Ok((adjust(definition.builder(name)?), definition.served_versions().any(|served| served == name)))
        };
        let names = [stored].into_iter().chain(definition.versions().filter(|&name| name != stored));
        let mut kind = Self::from_versions(names.map(describe).collect::<Result<_, Error>>()?);
        for version in definition.served_versions() {
            if let Some(warning) = definition.deprecation_warning(version) {
                kind = kind.deprecate(version, &warning);
            }
        }
        Ok(kind)
    }

    /// A kind with no storage, for which `handler` answers each verb that the resource lists. The server
    /// routes, checks access and negotiates. The hooks of writes do not run.
    ///
    /// As for a stored kind, a write that creates needs the right to `create` and a live namespace, and one to a
    /// resource from a CustomResourceDefinition must be valid. Where that depends on the present object, `handler`
    /// first gets a GET of it. Without `get`, a PUT or an apply counts as a create if the resource lists `create`,
    /// and patches are not validated. Subresources have none of these checks.
    pub fn custom<F>(resource: ResourceBuilder, handler: impl Fn(Call) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Response<Body>, Status>> + Send + 'static,
    {
        Self { handler: Some(boxed(handler)), ..Self::new(resource) }
    }

    /// Serves the same objects in one more version. See [`convert`](Self::convert).
    pub fn version(mut self, resource: ResourceBuilder) -> Self {
        self.versions.push((resource, true));
        self
    }

    /// Adds a version that is not served, so that objects which were stored in it can still be read.
    pub fn unserved_version(mut self, resource: ResourceBuilder) -> Self {
        self.versions.push((resource, false));
        self
    }

    /// Adds a `Warning` header to every answer about the objects of one version.
    pub fn deprecate(mut self, version: &str, warning: &str) -> Self {
        self.warnings.entry(version.to_owned()).or_default().push(warning);
        self
    }

    /// Sets how an object becomes another version, whose `apiVersion` the hook is given. By default only that
    /// field changes. An apply converts parts of objects too, so any field may be missing. A
    /// [`TypedKind`] converts whole structs instead.
    ///
    /// Reads call it too, on the runtime's own threads, so this hook must not block.
    pub fn convert(
        mut self,
        convert: impl Fn(Value, &str) -> Result<Value, Status> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.convert = Some(Arc::new(convert));
        self
    }

    /// Gives each version the defaults, strategy and validation that `of` makes for it, such as those of
    /// `kubecodec-builtin`. They run after the hooks of [`defaults`](Self::defaults) and [`admit`](Self::admit).
    /// They must not block.
    pub fn rules<R: Rules + 'static>(mut self, of: impl Fn(&Resource) -> R + Send + Sync + 'static) -> Self {
        self.hooks.rules = Some(Arc::new(move |version| Arc::new(of(version))));
        self
    }

    /// Adds defaults to those of the schema. An update owns the defaults that it causes, and an apply does not.
    /// `fill` sees objects of each version, and some more than once. It must not block.
    pub fn defaults(mut self, fill: impl Fn(&mut Value) + Send + Sync + 'static) -> Self {
        self.hooks.defaults = Some(Arc::new(fill));
        self
    }

    /// Lets `admit` change or refuse the object of each create, update and patch, before the schema validates
    /// it. The object is in the version of the request, has its name and uid, and has no managedFields. Nobody
    /// owns what the hook sets. Several hooks run in the order in which they were added.
    pub fn admit(
        mut self,
        admit: impl Fn(&mut Value, &Admission<'_>) -> Result<(), Status> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.admit.push(Arc::new(admit));
        self
    }

    /// Lets `admit` refuse a delete, or hold the object back by adding a finalizer. Its changes are validated, and
    /// stored only if the object stays. The object is in the version in which it is stored and already has its
    /// `deletionTimestamp`. [`Admission::old`] is the one without.
    pub fn admit_delete(
        mut self,
        admit: impl Fn(&mut Value, &Admission<'_>) -> Result<(), Status> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.admit_delete.push(Arc::new(admit));
        self
    }

    /// Gives deleted objects time to shut down, as a Pod has. `period` gets the object and the period that the
    /// client asks for. Unless it gives zero, the object is only marked, and stays until a delete for which it does.
    /// It must not block.
    pub fn grace_period(
        mut self,
        period: impl Fn(&Object, Option<Duration>) -> Duration + Send + Sync + 'static,
    ) -> Self {
        self.hooks.grace_period = Some(Arc::new(period));
        self
    }

    /// Keeps a deleted object for as long as `holds` says so, as a finalizer would. A Namespace has such a
    /// list in its `spec`. It must not block.
    pub fn keep_while(mut self, holds: impl Fn(&Object) -> bool + Send + Sync + 'static) -> Self {
        self.hooks.keep_while = Some(Arc::new(holds));
        self
    }

    /// Whether a PUT creates an object that does not exist. By default that is a 404, except for the
    /// built-in kinds that kube-apiserver creates so, such as Lease. A [custom](Self::custom) kind's handler is
    /// taken to create, unless this says otherwise.
    pub fn create_on_update(mut self, creates: bool) -> Self {
        self.hooks.creates_on_update = Some(creates);
        self
    }

    /// Whether a delete that takes effect is answered with the object. By default it is answered with a
    /// Status, except for the built-in kinds that kube-apiserver returns, such as Pod.
    pub fn return_deleted(mut self, returns: bool) -> Self {
        self.hooks.returns_deleted = Some(returns);
        self
    }

    /// Whether a write drops the stored fields that the schema lacks, as after a change to a
    /// CustomResourceDefinition. By default it fails, since a newer replica may have stored them.
    pub fn prune_stored(mut self, prunes: bool) -> Self {
        self.hooks.prunes_stored = prunes;
        self
    }

    /// Keeps a subresource that the resource lists and that takes the object itself, such as a Pod's `resize`. It
    /// is read and written as the object is, and the kind's hooks and rules say what it may change.
    pub fn keep_subresource(mut self, name: &str) -> Self {
        self.hooks.kept_subresources.push(name.to_owned());
        self
    }

    /// Adds a subresource to each version, whose verbs `handler` answers. Of a stored kind, the
    /// [parent](Call::object) must exist.
    pub fn subresource<F>(
        mut self,
        subresource: Subresource,
        handler: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Response<Body>, Status>> + Send + 'static,
    {
        self.subresources.retain(|(added, _)| added.name() != subresource.name());
        self.subresources.push((subresource, boxed(handler)));
        self
    }
}

fn boxed<F>(handler: impl Fn(Call) -> F + Send + Sync + 'static) -> Handler
where
    F: Future<Output = Result<Response<Body>, Status>> + Send + 'static,
{
    Arc::new(move |call| handler(call).boxed())
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kind").field("versions", &self.versions).finish_non_exhaustive()
    }
}
