//! The way to the cluster, which follows its kubeconfig, certificates and tokens as they change.

mod credential;
mod kubeconfig;
mod plugin;
mod settings;
mod source;
mod tls;
mod transport;
mod watches;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use credential::Credential;
use http::{Request, Response, StatusCode};
use kube::client::ConfigExt;
use kubecodec::stream::TransformedBody;
pub use kubeconfig::read_kubeconfig;
use settings::Settings;
pub use source::Source;
use tokio::sync::Mutex;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};
pub use transport::IsWatch;
use transport::Transport;

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);

type Service = BoxCloneSyncService<Request<TransformedBody>, Response<TransformedBody>, BoxError>;

pub struct Upstream(Arc<Mutex<State>>);

struct State {
    source: Source,
    session: Arc<Session>,
    checked: Instant,
    /// Why the files, or the plugin, gave nothing usable at the last check.
    failure: Option<String>,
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
        Ok(Self(Arc::new(Mutex::new(State { source, session, checked: Instant::now(), failure: None }))))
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

    async fn session(&self) -> Result<Arc<Session>, BoxError> {
        let mut state = self.0.clone().lock_owned().await;
        let is_urgent = state.session.needs_renewal() && state.failure.is_none();
        if is_urgent || state.checked.elapsed() >= RELOAD_INTERVAL {
            // In a task of its own, so that a login outlasts the request that began it.
            let reload = async move {
                state.reload().await;
                state
            };
            state = tokio::spawn(reload).await?;
        }
        match &state.failure {
            Some(failure) if state.session.needs_renewal() => Err(failure.clone().into()),
            _ => Ok(state.session.clone()),
        }
    }
}

impl State {
    async fn reload(&mut self) {
        let mut source = self.source.clone();
        let old = self.session.clone();
        let outcome = async {
            let read = tokio::task::spawn_blocking(move || {
                source.reload();
                anyhow::Ok((Settings::read(&source)?, source))
            });
            let (settings, source) = read.await??;
            if settings != old.settings || old.needs_renewal() {
                self.session = Arc::new(Session::new(settings, Some(&old)).await?);
                self.source = source;
            }
            anyhow::Ok(())
        };
        let failure = outcome.await.err().map(|error| format!("{error:#}"));
        if let Some(error) = failure.as_ref().filter(|_| failure != self.failure) {
            tracing::warn!(error, "cannot renew the certificates or credentials for the cluster");
        }
        self.checked = Instant::now();
        self.failure = failure;
    }
}

impl Session {
    async fn new(settings: Settings, old: Option<&Self>) -> Result<Self> {
        let same_user = old.filter(|old| old.settings.user == settings.user && !old.needs_renewal());
        let credential = match (same_user.and_then(|old| old.credential.clone()), settings.plugin()?) {
            (Some(known), _) => Some(known),
            (None, Some(plugin)) => Some(plugin::run(&plugin, &settings).await?),
            (None, None) => None,
        };
        let (config, tls) = settings.complete(credential.as_ref())?;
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

    fn needs_renewal(&self) -> bool {
        self.credential
            .as_ref()
            .is_some_and(|credential| self.got_401.load(Relaxed) || credential.has_expired())
    }
}
