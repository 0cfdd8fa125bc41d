//! The connection to the cluster.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use http::{Request, Response, Uri};
use hyper::body::Incoming;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::Config;
use kube::client::ConfigExt;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kubecodec::TransformedBody;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::exposure::is_loopback;
use crate::BadUsage;

const KEEP_ALIVE: std::time::Duration = std::time::Duration::from_secs(30);

/// Speaks HTTP/1.1, so that each response has a connection to itself and a slow reader holds up no other.
pub struct Upstream(BoxCloneSyncService<Request<TransformedBody>, Response<Incoming>, BoxError>);

impl Upstream {
    pub async fn from_kubeconfig(path: &Path) -> Result<Self> {
        let load = async {
            let file = Kubeconfig::read_from(path)?;
            Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await
        };
        let config = load.await.with_context(|| format!("{}: cannot use the kubeconfig", path.display()))?;
        if config.accept_invalid_certs {
            tracing::warn!("the kubeconfig says insecure-skip-tls-verify, so the cluster is not verified");
        }
        if config.proxy_url.is_some() {
            tracing::warn!("proxy-url and HTTPS_PROXY are not supported: connecting to the cluster directly");
        }
        Self::new(config)
    }

    pub fn from_url(url: Uri, authorities: Option<&Path>) -> Result<Self> {
        let mut config = Config::new(url);
        if let Some(path) = authorities {
            let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect)
                .with_context(|| format!("{}: cannot read PEM certificates", path.display()))?;
            ensure!(!certificates.is_empty(), "{}: holds no PEM certificate", path.display());
            config.root_cert = Some(certificates.iter().map(|certificate| certificate.to_vec()).collect());
        }
        Self::new(config)
    }

    fn new(mut config: Config) -> Result<Self> {
        check_url(&config.cluster_url).map_err(|why| BadUsage(format!("the cluster's URL {why}")))?;
        if config.cluster_url.scheme_str() == Some("http") {
            // Loading the system's certificates fails where there are none.
            config.root_cert.get_or_insert_default();
        }
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(config.connect_timeout);
        tcp.set_keepalive(Some(KEEP_ALIVE));
        let connector = config.rustls_https_connector_with_connector(tcp).context("cannot set up TLS")?;
        let client = Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector);
        let service = ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer().context("cannot load the credentials")?)
            .layer(config.extra_headers_layer()?)
            .map_err(BoxError::from)
            .service(client);
        Ok(Self(BoxCloneSyncService::new(service)))
    }

    pub fn send(
        &self,
        request: Request<TransformedBody>,
    ) -> impl Future<Output = Result<Response<Incoming>, BoxError>> + Send + use<> {
        self.0.clone().oneshot(request)
    }
}

fn check_url(url: &Uri) -> Result<(), &'static str> {
    match (url.scheme_str(), url.authority()) {
        (_, Some(authority)) if authority.as_str().contains('@') => Err("must not hold credentials"),
        _ if url.query().is_some() => Err("must not have a query"),
        (Some("https"), Some(_)) => Ok(()),
        (Some("http"), Some(authority)) if is_loopback(authority.host()) => Ok(()),
        (Some("http"), Some(_)) => {
            Err("needs https unless it is on loopback, or tokens would travel in clear")
        }
        _ => Err("must start with https://"),
    }
}
