//! Connections to the cluster. Watches share theirs. Any other response has one to itself, over HTTP/1.1, so
//! that it can be upgraded, and so that a long list delays no event.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use http::{Request, Response, Uri};
use http_body::Body;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kubecodec::stream::TransformedBody;
use kubecodec_apiserver::listen::provider;
use rustls::{ClientConfig, RootCertStore};
use tower::BoxError;
use tower::timeout::Timeout;

use super::tls::TlsFiles;
use super::watches::{Connector, Watches};
use crate::faults::Unreadable;

/// For TCP and TLS together.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const KEEP_ALIVE: Duration = Duration::from_secs(30);
const MAX_IDLE: usize = 25;

/// Marks a request as one that may share a connection.
#[derive(Clone, Copy)]
pub struct IsWatch;

pub(super) struct Transport {
    files: TlsFiles,
    pooled: Client<Connector, TransformedBody>,
    /// Keeps no connection, for a second attempt.
    unpooled: Client<Connector, TransformedBody>,
    watches: Option<Watches>,
}

impl Transport {
    pub(super) fn new(url: Uri, files: TlsFiles) -> Result<Self> {
        let has_tls = url.scheme_str() == Some("https");
        let (config, name) = match has_tls {
            true => files.config(&url)?,
            // Loading the system's certificates fails where there are none.
            false => {
                let config = ClientConfig::builder_with_provider(provider());
                let config = config.with_safe_default_protocol_versions()?;
                let config = config.with_root_certificates(RootCertStore::empty());
                (config.with_no_client_auth(), "localhost".try_into()?)
            }
        };
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(KEEP_ALIVE));
        let builder = || {
            let builder = HttpsConnectorBuilder::new().with_tls_config(config.clone()).https_or_http();
            builder.with_server_name_resolver(FixedServerNameResolver::new(name.clone())).enable_http1()
        };
        let timed = |connector| Connector::new(Timeout::new(connector, CONNECT_TIMEOUT));
        let client = |max_idle| {
            let connector = timed(builder().wrap_connector(tcp.clone()));
            let mut client = Client::builder(TokioExecutor::new());
            client.pool_timer(TokioTimer::new()).pool_max_idle_per_host(max_idle).build(connector)
        };
        let shared = || timed(builder().enable_http2().wrap_connector(tcp.clone()));
        Ok(Self {
            files,
            pooled: client(MAX_IDLE),
            unpooled: client(0),
            watches: has_tls.then(|| Watches::new(url, shared())),
        })
    }

    pub(super) fn files(&self) -> &TlsFiles {
        &self.files
    }

    /// A read that finds its connection closed is sent once more, on a new one.
    pub(super) async fn send(
        self: Arc<Self>,
        request: Request<TransformedBody>,
    ) -> Result<Response<TransformedBody>, BoxError> {
        let (head, body) = request.into_parts();
        let repeatable = (head.method.is_safe() && body.is_end_stream()).then(|| head.clone());
        let mut outcome = self.send_once(Request::from_parts(head, body), &self.pooled).await;
        if let Some(head) = repeatable
            && outcome
                .as_ref()
                .is_err_and(|error| http_error(&**error).is_some_and(|error| !error.is_parse()))
        {
            outcome = self.send_once(Request::from_parts(head, Bytes::new().into()), &self.unpooled).await;
        }
        outcome.map_err(|error| match http_error(&*error) {
            Some(cause) if cause.is_parse() => Unreadable(cause.to_string()).into(),
            _ => error,
        })
    }

    async fn send_once(
        &self,
        request: Request<TransformedBody>,
        client: &Client<Connector, TransformedBody>,
    ) -> Result<Response<TransformedBody>, BoxError> {
        if let Some(watches) =
            self.watches.as_ref().filter(|_| request.extensions().get::<IsWatch>().is_some())
            && let Some(stream) = watches.reserve().await?
        {
            return stream.send(request).await;
        }
        Ok(client.request(request).await?.map(TransformedBody::new))
    }
}

/// `None` if there never was a connection.
fn http_error<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a hyper::Error> {
    std::iter::successors(Some(error), |error| error.source()).find_map(|error| error.downcast_ref())
}
