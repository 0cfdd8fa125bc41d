//! The choices that make a cluster, and its start.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use kubecodec::endpoint::OpenApi;
use kubecodec::schema::{BuiltinResource, Release, Schema};
use kubecodec::{AllowedFilters, Codec, Object, ResourceBuilder, Status};
use kubecodec_apiserver::ApiServer;
use kubecodec_apiserver::storage::{Memory, Storage};
use tokio::task::JoinSet;

use crate::access::{Access, Users, rbac};
use crate::definitions::Definitions;
use crate::error::Error;
use crate::lookup::Lookup;
use crate::manifests::{self, Source};
use crate::plugins::{Disabled, service_account};
use crate::seed::{self, Seed};
use crate::service::Cluster;
use crate::settings::Settings;
use crate::{garbage, kinds, marker, namespaces, system};

/// Gives a server over the storage. It gets the key prefix, and whether the cluster is to own that.
type OpenStorage =
    Box<dyn FnOnce(String, bool) -> BoxFuture<'static, Result<kubecodec_apiserver::Builder, Error>> + Send>;

/// Makes a [`Cluster`].
#[must_use]
pub struct Builder {
    storage: Option<OpenStorage>,
    key_prefix: String,
    release: Option<Release>,
    enabled_apis: Vec<String>,
    codec: Option<Codec>,
    filters: AllowedFilters,
    memory_budget: Option<usize>,
    is_writable: bool,
    is_shared: bool,
    has_controllers: bool,
    seeds: Vec<Seed>,
    pub(crate) sources: Vec<Source>,
    custom_kinds: Vec<ResourceBuilder>,
    disabled_plugins: Vec<String>,
    enabled_plugins: Vec<String>,
    access: Option<Access>,
    audit: Option<Box<dyn Write + Send>>,
}

impl Cluster {
    /// A writable cluster in memory, with the usual namespaces, PriorityClasses and Service.
    pub fn builder() -> Builder {
        Builder {
            storage: None,
            key_prefix: "/registry".into(),
            release: None,
            enabled_apis: Vec::new(),
            codec: None,
            filters: AllowedFilters::managed_fields(),
            memory_budget: None,
            is_writable: true,
            is_shared: false,
            has_controllers: true,
            seeds: Vec::new(),
            sources: Vec::new(),
            custom_kinds: Vec::new(),
            disabled_plugins: Vec::new(),
            enabled_plugins: Vec::new(),
            access: None,
            audit: None,
        }
    }
}

impl Builder {
    /// Keeps the objects in `storage`. A cluster that is writable and not [shared](Self::shared) owns its
    /// prefix there, and starts only if that is empty or has its marker.
    pub fn storage(self, storage: impl Storage) -> Self {
        let open = |prefix, is_owner| open(storage, prefix, is_owner).boxed();
        Self { storage: Some(Box::new(open)), ..self }
    }

    /// As [`storage`](Self::storage), in etcd. Only a cluster that owns its prefix compacts.
    #[cfg(feature = "etcd")]
    pub fn etcd(self, etcd: kubecodec_apiserver::storage::EtcdBuilder) -> Self {
        let connect = |prefix, is_owner| {
            let etcd = if is_owner { etcd } else { etcd.compaction(None) };
            async move { open(etcd.connect().await?, prefix, is_owner).await }.boxed()
        };
        Self { storage: Some(Box::new(connect)), ..self }
    }

    /// Sets what all keys in the storage start with. The default is `/registry`.
    pub fn key_prefix(self, prefix: &str) -> Self {
        Self { key_prefix: prefix.into(), ..self }
    }

    /// Serves the resources and fields of this release. The default is the resources of [`Release::default`],
    /// with the fields of all releases.
    pub fn release(self, release: Release) -> Self {
        Self { release: Some(release), ..self }
    }

    /// Also serves a version that the release leaves off, as kube-apiserver's `--runtime-config` does. That can be
    /// `admissionregistration.k8s.io/v1beta1` or `v1alpha1`, for mutating admission policies. From 1.36 on those
    /// are served anyway, as `v1`. With any other, the cluster does not start.
    pub fn enable_api(mut self, api_version: &str) -> Self {
        self.enabled_apis.push(api_version.to_owned());
        self
    }

    /// Sets the limits, the cache and the schema, which then need not be the release's.
    pub fn codec(self, codec: Codec) -> Self {
        Self { codec: Some(codec), ..self }
    }

    /// Sets the fields that clients may filter. By default, only `metadata.managedFields`.
    pub fn filters(self, filters: AllowedFilters) -> Self {
        Self { filters, ..self }
    }

    /// Sets the server's [memory budget](kubecodec_apiserver::Builder::memory_budget), in bytes.
    pub fn memory_budget(self, bytes: usize) -> Self {
        Self { memory_budget: Some(bytes), ..self }
    }

    /// Whether it takes writes, as it does by default. If not, it never changes the storage.
    pub fn writable(self, is_writable: bool) -> Self {
        Self { is_writable, ..self }
    }

    /// Whether the storage is another server's, such as kube-apiserver's. Nothing is then written but what
    /// clients ask for: no marker, no seeds, and no cleaning up after an owner, a namespace or a CRD. A resource that
    /// the other server encrypts is not written at all, nor is a Service that needs a cluster IP or a node port.
    pub fn shared(self, is_shared: bool) -> Self {
        Self { is_shared, ..self }
    }

    /// Whether it does the work of a controller manager, as it does by default. If not, it is like a bare
    /// kube-apiserver: no garbage is collected, the finalizers `orphan` and `foregroundDeletion` stay, and a deleted
    /// namespace stays Terminating with its objects. A deleted CRD still takes its objects with it.
    pub fn controllers(self, has_controllers: bool) -> Self {
        Self { has_controllers, ..self }
    }

    /// Leaves out admission plugins, by kube-apiserver's names, such as `ValidatingAdmissionWebhook`. With a name that
    /// it does not have, the cluster does not start.
    pub fn disable_admission_plugins(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.disabled_plugins.extend(names.into_iter().map(Into::into));
        self
    }

    /// Also runs admission plugins that are off by default, unless they are disabled too. Those are `ServiceAccount`
    /// and `OwnerReferencesPermissionEnforcement`. With the name of one that it does not have, the cluster does not start.
    pub fn enable_admission_plugins(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.enabled_plugins.extend(names.into_iter().map(Into::into));
        self
    }

    /// Sets who may call, and what decides their rights. The default is [`Access::open`], but a cluster that is not
    /// writable then has no users, and lets everyone read.
    pub fn access(self, access: Access) -> Self {
        Self { access: Some(access), ..self }
    }

    /// Writes an [audit event](kubecodec_apiserver::Builder::audit) for each stage of each request.
    pub fn audit(self, writer: impl Write + Send + 'static) -> Self {
        Self { audit: Some(Box::new(writer)), ..self }
    }

    /// Stores an object at the start, unless its name is taken. An error names `origin`, such as its file.
    ///
    /// One with a uid is from a cluster, and is stored as it is. Any other is created as kubectl would create
    /// it. What others depend on comes first, such as CRDs, namespaces and classes, and missing namespaces are
    /// made. A cluster that is shared or not writable stores nothing, but serves the kinds of the CRDs.
    pub fn object(mut self, object: Object, origin: impl Into<String>) -> Self {
        self.seeds.push(Seed { object, origin: origin.into(), is_optional: false });
        self
    }

    /// As [`object`](Self::object), but if it is refused, the cluster starts without it.
    /// [`Cluster::skipped`] then tells why.
    pub fn optional_object(mut self, object: Object, origin: impl Into<String>) -> Self {
        self.seeds.push(Seed { object, origin: origin.into(), is_optional: true });
        self
    }

    /// Serves a custom kind for as long as no CRD describes it.
    pub fn custom_kind(mut self, resource: ResourceBuilder) -> Self {
        self.custom_kinds.push(resource);
        self
    }

    /// Opens the storage, stores the objects, and starts the background tasks on the present tokio runtime.
    ///
    /// # Errors
    /// The storage fails or is not this cluster's to own, a file cannot be read, or an object is refused.
    pub async fn start(mut self) -> Result<Cluster, Error> {
        let schema = self.release.map_or_else(Schema::builtin, Schema::release);
        let mut settings = Settings {
            codec: self.codec.unwrap_or_else(|| Codec::new().with_schema(schema)),
            filters: self.filters,
            release: self.release.unwrap_or_default(),
            enabled_apis: self.enabled_apis,
            is_writable: self.is_writable,
            is_shared: self.is_shared,
            has_controllers: self.has_controllers,
            lookup: Lookup::default(),
            disabled: Disabled::new(&self.disabled_plugins, &self.enabled_plugins)?,
            users: None,
        };
        for api in &settings.enabled_apis {
            if !BuiltinResource::all().iter().any(|resource| settings.is_enabled_by(api, resource)) {
                return Err(Error::UnsupportedApi(api.clone()));
            }
        }
        self.seeds.extend(manifests::read(self.sources, &settings.codec).await?);
        let is_owner = settings.owns_storage();
        let access = self.access.or_else(|| self.is_writable.then(Access::open));
        settings.users = access
            .map(|access| Arc::new(Users::new(access, &settings.lookup, is_owner, self.has_controllers)));
        let mut server = match self.storage {
            Some(open) => open(self.key_prefix, is_owner).await?,
            None => ApiServer::builder(Memory::new()),
        };
        if let Some(writer) = self.audit {
            server = server.audit(writer);
        }
        if let Some(bytes) = self.memory_budget {
            server = server.memory_budget(bytes);
        }
        let server = with_builtin_kinds(server.shared_storage(self.is_shared), &settings);
        let (lookup, codec) = (settings.lookup.clone(), settings.codec.clone());
        lookup.connect(&server);
        let (users, makes_default_accounts) = (settings.users.clone(), settings.makes_default_accounts());
        let definitions = Arc::new(Definitions::new(server.clone(), settings));

        let (crds, objects): (Vec<_>, Vec<_>) = self.seeds.into_iter().partition(Seed::is_definition);
        let mut skipped = Vec::new();
        for crd in &crds {
            let outcome = if is_owner {
                crd.store(&server).await
            } else {
                let outcome = definitions.install_unstored(&crd.object).await;
                outcome.map_err(|status| Status::bad_request(status.message()))
            };
            crd.settle(outcome, &mut skipped)?;
        }
        // A failure is in the log, and the background task tries again.
        _ = definitions.install_stored().await;
        for resource in self.custom_kinds {
            definitions.install_undefined(resource).await;
        }

        let mut tasks = JoinSet::new();
        if is_owner {
            seed::store_with_namespaces(&server, objects, &mut skipped).await?;
            tasks.spawn(system::keep_service(lookup.clone()));
        }
        if makes_default_accounts {
            tasks.spawn(service_account::follow_namespaces(lookup.clone()));
        }
        if is_owner && self.has_controllers {
            if let Some(users) = users {
                tasks.spawn(rbac::aggregation::follow(users));
            }
            // Only now, since a seed whose owner is missing is no garbage.
            tasks.spawn(garbage::start(&server, codec));
            tasks.spawn(namespaces::follow(server.clone(), lookup));
        }
        tasks.spawn(definitions.clone().follow());
        Ok(Cluster::new(server, definitions, tasks, skipped))
    }
}

async fn open(
    storage: impl Storage,
    prefix: String,
    is_owner: bool,
) -> Result<kubecodec_apiserver::Builder, Error> {
    if is_owner {
        marker::claim(&storage, &prefix).await?;
    }
    Ok(ApiServer::builder(storage).key_prefix(&prefix))
}

fn with_builtin_kinds(server: kubecodec_apiserver::Builder, settings: &Settings) -> ApiServer {
    let openapi = OpenApi::builder().info("Kubernetes", settings.release.as_str());
    let mut server = server.openapi(openapi).release(settings.release).without_authentication();
    if let Some(users) = &settings.users {
        server = users.guard(server);
    }
    if settings.is_writable {
        server = settings.disabled.apply(server.own_admission());
    }
    for kind in kinds::builtin(settings) {
        server = server.kind(kind);
    }
    server.build()
}

/// Shows no objects, which may be secret.
impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("key_prefix", &self.key_prefix).finish_non_exhaustive()
    }
}
