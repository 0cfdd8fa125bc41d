//! The choices that make a server.

use std::sync::{Arc, RwLock};
use std::time::Duration;

use kubecodec::Discovery;
use kubecodec::endpoint::{OpenApi, OpenApiBuilder};
use kubecodec::schema::Release;

use super::{ApiServer, Inner, about, order, path_of};
use crate::access::{Access, Authenticator, Authorizer};
use crate::admission::{self, AdmissionPlugin};
use crate::audit::Log;
use crate::budget::Budget;
use crate::kind::Kind;
use crate::storage::{SharedStorage, Storage};
use crate::store::{Backend, Encryption};

/// Makes an [`ApiServer`]. It has `build` only once it has been told who may use the server.
#[derive(Debug)]
#[must_use]
pub struct Builder<const HAS_ACCESS: bool = false> {
    parts: Parts,
    access: Access,
}

#[derive(Debug)]
struct Parts {
    storage: SharedStorage,
    key_prefix: String,
    is_shared: bool,
    kinds: Vec<Kind>,
    openapi: OpenApiBuilder,
    release: Option<Release>,
    watch_timeout: Duration,
    budget: Budget,
    admission: admission::Settings,
    audit: Option<Log>,
}

impl ApiServer {
    /// A server whose stored kinds are in `storage`.
    pub fn builder(storage: impl Storage) -> Builder {
        let parts = Parts {
            storage: SharedStorage::new(storage),
            key_prefix: "/registry".into(),
            is_shared: false,
            kinds: Vec::new(),
            openapi: OpenApi::builder(),
            release: None,
            watch_timeout: Duration::from_secs(30 * 60),
            budget: Budget::default(),
            admission: admission::Settings::default(),
            audit: None,
        };
        Builder { parts, access: Access::default() }
    }
}

impl Builder {
    /// Lets whoever can reach the server do anything, as the user `system:anonymous`. An
    /// [`authorizer`](Self::authorizer) can limit what that user may do.
    pub fn without_authentication(self) -> Builder<true> {
        Builder { parts: self.parts, access: self.access }
    }
}

impl<const HAS_ACCESS: bool> Builder<HAS_ACCESS> {
    /// Has a cluster say who is calling, whether they may, and which namespaces there are. Callers are the
    /// cluster's aggregator, by its certificate, and whoever has one of the cluster's bearer tokens.
    ///
    /// Writes are put before the cluster's admission policies and webhooks, and are refused until those are known.
    #[cfg(feature = "kube5")]
    pub fn delegate_to(mut self, cluster: kube::Client) -> Builder<true> {
        self.access.delegate_to(crate::remote::Cluster::new(cluster));
        Builder { parts: self.parts, access: self.access }
    }

    /// Adds an authenticator, which is asked after earlier ones and before the cluster. A caller whom none knows
    /// gets 401, and the others may do only what an [`authorizer`](Self::authorizer) or the cluster allows.
    pub fn authenticator(mut self, authenticator: impl Authenticator) -> Builder<true> {
        self.access.add_authenticator(authenticator);
        Builder { parts: self.parts, access: self.access }
    }

    /// Adds an authorizer, which is asked after earlier ones and before the cluster. The first with an opinion
    /// decides, and what none allows gets 403.
    pub fn authorizer(mut self, authorizer: impl Authorizer) -> Self {
        self.access.add_authorizer(authorizer);
        self
    }

    /// Writes a line of JSON for each stage of each request: an `audit.k8s.io/v1` event at the Metadata level. The
    /// writer gets a thread of its own and may block. A request whose first event cannot be written is refused.
    pub fn audit(mut self, writer: impl std::io::Write + Send + 'static) -> Self {
        self.parts.audit = Some(Log::new(writer));
        self
    }

    /// Serves a kind. It replaces an earlier one at the same paths.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.parts.kinds.push(kind);
        self
    }

    /// Sets what all keys in the storage start with, as kube-apiserver's `--etcd-prefix` does. The default is
    /// `/registry`.
    pub fn key_prefix(mut self, prefix: &str) -> Self {
        self.parts.key_prefix = format!("/{}", prefix.trim_matches('/')).trim_end_matches('/').to_owned();
        self
    }

    /// Whether a server that may encrypt, such as kube-apiserver, writes the same keys. This one stores everything
    /// in clear, so it then refuses to write a resource that the other encrypts, or may be about to.
    pub fn shared_storage(mut self, is_shared: bool) -> Self {
        self.parts.is_shared = is_shared;
        self
    }

    /// Puts each write before the admission policies and webhooks that the server itself stores, as a whole cluster
    /// does. Only webhooks on loopback are dialled.
    pub fn own_admission(mut self) -> Self {
        self.parts.admission.is_own = true;
        self
    }

    /// Leaves a part of admission out. A delegating server then needs no right to read its configuration.
    pub fn disable_admission_plugin(mut self, plugin: AdmissionPlugin) -> Self {
        self.parts.admission.disabled.push(plugin);
        self
    }

    /// Sets the title, the descriptions and the other choices of the OpenAPI documents.
    pub fn openapi(mut self, settings: OpenApiBuilder) -> Self {
        self.parts.openapi = settings;
        self
    }

    /// Sets the release of Kubernetes that `/version` and the OpenAPI documents state.
    pub fn release(mut self, release: Release) -> Self {
        self.parts.release = Some(release);
        self
    }

    /// Sets how many bytes the writes in progress, the watchers' queues and the histories of changes may take
    /// together. The default is 2 GiB, or half of the memory limit of the process or its container if that is less.
    pub fn memory_budget(mut self, bytes: usize) -> Self {
        self.parts.budget = Budget(bytes);
        self
    }

    /// A watch with no `timeoutSeconds` ends after between once and twice this. The default is 30 minutes.
    pub fn watch_timeout(mut self, least: Duration) -> Self {
        self.parts.watch_timeout = least.min(Duration::from_secs(u32::MAX.into()));
        self
    }
}

impl Builder<true> {
    /// Nothing is read from the storage until a request needs it.
    pub fn build(self) -> ApiServer {
        let Parts {
            storage,
            key_prefix,
            is_shared,
            kinds,
            openapi,
            release,
            watch_timeout,
            budget,
            admission,
            audit,
        } = self.parts;
        let mut backend = Backend::new(storage.within(&key_prefix), key_prefix, budget);
        backend.encryption = is_shared.then(Encryption::default);
        let backend = Arc::new(backend);
        let versions: Vec<_> = kinds.into_iter().flat_map(|kind| kind.served_versions(&backend)).collect();
        let resources = versions.iter().map(|version| version.resource.clone());
        let server = ApiServer(Arc::new(Inner {
            discovery: Discovery::new(order::for_discovery(resources.clone())),
            openapi: release.into_iter().fold(openapi, OpenApiBuilder::release).build(resources),
            versions: RwLock::new(
                versions.into_iter().map(|version| (path_of(&version.resource), version)).collect(),
            ),
            about: about::version(release),
            access: Arc::new(self.access),
            audit,
            backend,
            watch_timeout,
            checks_namespaces: !admission.disabled.contains(&AdmissionPlugin::NamespaceLifecycle),
        }));
        server.0.backend.server.set(&server);
        server.start_admission(&admission, is_shared);
        server
    }
}
