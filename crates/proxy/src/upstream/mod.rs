//! The way to the cluster, which follows its kubeconfig, certificates and tokens as they change.

mod client_config;
mod credential;
mod json;
mod kubeconfig;
mod plugin;
mod settings;
mod source;
mod tls;
mod transport;
mod watches;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use credential::Credential;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use http::{Request, Response, StatusCode, Uri};
pub use json::{AGENT, Reply};
use kube::Config;
use kube::client::ConfigExt;
use kubecodec::stream::TransformedBody;
use settings::Settings;
pub use source::Source;
use tokio::time::{Instant, timeout_at};
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};
pub use transport::IsWatch;
use transport::Transport;

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);
/// For so long, a reload holds up the requests whose credential may still work.
const PATIENCE: Duration = Duration::from_secs(2);

type Service = BoxCloneSyncService<Request<TransformedBody>, Response<TransformedBody>, BoxError>;

#[derive(Clone)]
pub struct Upstream(Arc<Mutex<State>>);

struct State {
    source: Source,
    session: Arc<Session>,
    checked: Instant,
    /// Why the files, or the plugin, gave nothing usable at the last check.
    failure: Option<String>,
    reload: Option<Reload>,
}

/// One that is under way.
#[derive(Clone)]
struct Reload {
    end: Shared<BoxFuture<'static, ()>>,
    /// When requests stop waiting for it, if they can.
    deadline: Instant,
}

/// One set of settings and credentials.
struct Session {
    settings: Settings,
    credential: Option<Credential>,
    transport: Arc<Transport>,
    service: Service,
    got_401: AtomicBool,
}

impl Upstream {
    pub async fn new(source: Source) -> Result<Self> {
        if source.has_proxy_url() {
            tracing::warn!(
                "proxy-url is not supported: connecting to the cluster directly; if that fails, use a tunnel"
            );
        }
        let session = async { Session::new(Settings::read(&source)?, None).await };
        let session = Arc::new(session.await.with_context(|| format!("cannot use {source}"))?);
        Ok(Self(Arc::new(Mutex::new(State {
            source,
            session,
            checked: Instant::now(),
            failure: None,
            reload: None,
        }))))
    }

    pub async fn send(
        &self,
        request: Request<TransformedBody>,
    ) -> Result<Response<TransformedBody>, BoxError> {
        let session = self.session().await?;
        let response = session.service.clone().oneshot(request).await?;
        session.got_401.fetch_or(response.status() == StatusCode::UNAUTHORIZED, Relaxed);
        Ok(response)
    }

    pub fn url(&self) -> Uri {
        self.state().session.settings.url.clone()
    }

    /// Whether some certificate authority signs for both servers. `None` unless both name theirs.
    pub fn shares_an_authority_with(&self, other: &Self) -> Option<bool> {
        let [own, other] =
            [self, other].map(|upstream| upstream.state().session.settings.tls.named_authorities());
        own.zip(other).map(|(own, other)| own.iter().any(|authority| other.contains(authority)))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn session(&self) -> Result<Arc<Session>, BoxError> {
        if let Some(Reload { end, deadline }) = self.reload_if_due() {
            let is_late = timeout_at(deadline, end.clone()).await.is_err();
            if is_late && self.state().session.has_expired() {
                end.await;
            }
        }
        let state = self.state();
        match &state.failure {
            Some(failure) if state.session.has_expired() => Err(failure.clone().into()),
            _ => Ok(state.session.clone()),
        }
    }

    fn reload_if_due(&self) -> Option<Reload> {
        let mut state = self.state();
        let is_urgent = state.session.needs_renewal() && state.failure.is_none();
        if state.reload.is_none() && (is_urgent || state.checked.elapsed() >= RELOAD_INTERVAL) {
            // In a task of its own, so that a login outlasts the request that began it.
            let task = tokio::spawn(self.clone().reload(state.source.clone(), state.session.clone()));
            // What has just failed is not worth waiting for again.
            let patience = if state.failure.is_none() { PATIENCE } else { Duration::ZERO };
            state.reload =
                Some(Reload { end: task.map(drop).boxed().shared(), deadline: Instant::now() + patience });
        }
        state.reload.clone()
    }

    async fn reload(self, mut source: Source, old: Arc<Session>) {
        let outcome = async {
            let read = tokio::task::spawn_blocking(move || {
                source.reload();
                anyhow::Ok((Settings::read(&source)?, source))
            });
            let (settings, source) = read.await??;
            if settings != old.settings || old.needs_renewal() {
                let session = Arc::new(Session::new(settings, Some(&old)).await?);
                let mut state = self.state();
                state.session = session;
                state.source = source;
            }
            anyhow::Ok(())
        };
        let failure = outcome.await.err().map(|error| format!("{error:#}"));
        let mut state = self.state();
        if let Some(error) = failure.as_ref().filter(|_| failure != state.failure) {
            tracing::warn!(error, "cannot renew the certificates or credentials for the cluster");
        }
        state.checked = Instant::now();
        state.failure = failure;
        state.reload = None;
    }
}

/// Shows no credential.
impl fmt::Debug for Upstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Upstream").field(&self.state().source).finish()
    }
}

impl Session {
    async fn new(settings: Settings, old: Option<&Self>) -> Result<Self> {
        settings.check_privacy()?;
        let same_user = old.filter(|old| old.settings.user == settings.user && !old.needs_renewal());
        let credential = match same_user {
            Some(old) => old.credential.clone(),
            None => plugin::run(&settings).await?,
        };
        let (user, tls) = settings.complete(credential.as_ref())?;
        let mut config = Config::new(settings.url.clone());
        config.auth_info = user;
        let transport = match old.filter(|old| old.transport.files() == &tls) {
            Some(old) => old.transport.clone(),
            None => Arc::new(Transport::new(config.cluster_url.clone(), tls)?),
        };
        let sender = transport.clone();
        // kube's messages quote what a provider printed.
        let authorization =
            config.auth_layer().ok().context("the user's auth-provider fails; kubectl shows why")?;
        let service = ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(authorization)
            .layer(config.extra_headers_layer()?)
            .service_fn(move |request| sender.clone().send(request));
        let service = BoxCloneSyncService::new(service);
        Ok(Self { settings, credential, transport, service, got_401: AtomicBool::new(false) })
    }

    fn has_expired(&self) -> bool {
        self.credential.as_ref().is_some_and(Credential::has_expired)
    }

    /// A 401 is no proof that the credential is bad, since an aggregated server or a pod may have sent it.
    fn needs_renewal(&self) -> bool {
        self.has_expired() || (self.credential.is_some() && self.got_401.load(Relaxed))
    }
}
