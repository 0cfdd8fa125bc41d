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
use kubecodec::TransformedBody;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use crate::BadUsage;
use crate::credentials::{read_authorities, read_kubeconfig};
use crate::loopback::is_loopback;

const KEEP_ALIVE: std::time::Duration = std::time::Duration::from_secs(30);

/// Speaks HTTP/1.1, so that each response has a connection to itself and a slow reader holds up no other.
pub struct Upstream(BoxCloneSyncService<Request<TransformedBody>, Response<Incoming>, BoxError>);

impl Upstream {
    pub async fn from_kubeconfig(path: &Path) -> Result<Self> {
        let config = read_kubeconfig(path, None).await?;
        ensure!(
            !config.accept_invalid_certs,
            "{}: the proxy always verifies the cluster; replace insecure-skip-tls-verify with certificate-authority",
            path.display()
        );
        if config.proxy_url.is_some() {
            tracing::warn!("proxy-url and HTTPS_PROXY are not supported: connecting to the cluster directly");
        }
        Self::new(config)
    }

    pub fn from_url(url: Uri, authorities: Option<&Path>) -> Result<Self> {
        let mut config = Config::new(url);
        config.root_cert = authorities.map(read_authorities).transpose()?;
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
