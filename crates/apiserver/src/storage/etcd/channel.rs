//! One HTTP/2 connection to whichever member of the cluster answers.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::stream;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use prost::Message;
use rustls::pki_types::ServerName;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, InconsistentKeys, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_rustls::TlsConnector;
use tower::BoxError;

use super::endpoint::Endpoint;
use super::grpc;
use super::messages::StatusResponse;
use crate::listen::{provider, read_certificates, read_key};
use crate::lock;
use crate::storage::{Error, ErrorKind};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// Before each further round of the members, when none could serve a call.
const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// etcd hangs up on clients that ping more often than every five seconds.
const PING_INTERVAL: Duration = Duration::from_secs(10);
const PING_TIMEOUT: Duration = Duration::from_secs(10);
/// A watch that nobody reads holds at most this much, so that the others go on.
const STREAM_WINDOW: u32 = 1 << 20;
const CONNECTION_WINDOW: u32 = (1 << 31) - 1;

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub authority: Option<PathBuf>,
    pub identity: Option<(PathBuf, PathBuf)>,
    pub timeout: Duration,
}

pub(super) struct Channel {
    endpoints: Vec<Endpoint>,
    settings: Settings,
    link: Mutex<Option<Arc<Link>>>,
    /// Held while connecting.
    dialer: tokio::sync::Mutex<Dialer>,
}

#[derive(Default)]
struct Dialer {
    next_endpoint: usize,
    failure: Option<(Instant, Error)>,
}

pub(super) struct Link {
    pub sender: SendRequest<grpc::Body>,
    pub endpoint: Endpoint,
    /// Older members can report a revision before they have sent its changes.
    pub has_sound_progress: bool,
}

impl Channel {
    pub(super) fn new(endpoints: Vec<Endpoint>, settings: Settings) -> Self {
        Self { endpoints, settings, link: Mutex::default(), dialer: Default::default() }
    }

    pub(super) fn timeout(&self) -> Duration {
        self.settings.timeout
    }

    /// A read is tried on the members in turn. A write goes to the next only if it surely was not made.
    pub(super) async fn unary<A: Message + Default>(
        &self,
        method: &str,
        request: impl Message + Clone + 'static,
        is_read: bool,
    ) -> Result<A, Error> {
        // A read has time for a second try. etcd 3.4 can hold one for seven seconds after an election has ended.
        let deadline = Instant::now() + self.timeout() * if is_read { 2 } else { 1 };
        let mut failures = 0;
        loop {
            let late = |kind| Error::new(kind, format_args!("no answer within {:?}", self.timeout()));
            let link =
                timeout_at(deadline, self.link()).await.map_err(|_| late(ErrorKind::Unavailable))??;
            let call =
                async { grpc::call(&link, method, stream::iter([request.clone()])).await?.only().await };
            let error = match timeout_at(deadline.min(Instant::now() + self.timeout()), call).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(error)) => error,
                Err(_) => late(ErrorKind::Timeout),
            };
            let is_members_fault = matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::Timeout);
            if is_members_fault {
                self.give_up(&link);
            }
            let may_repeat = is_members_fault && (is_read || error.kind() == ErrorKind::Unavailable);
            if !may_repeat || Instant::now() + 2 * RETRY_PAUSE >= deadline {
                return Err(Error::new(error.kind(), format_args!("etcd at {}: {error}", link.endpoint)));
            }
            failures += 1;
            if failures % self.endpoints.len() == 0 {
                sleep(RETRY_PAUSE).await;
            }
        }
    }

    /// Later calls go to the next member. Those under way go on.
    pub(super) fn give_up(&self, link: &Arc<Link>) {
        lock(&self.link).take_if(|current| Arc::ptr_eq(current, link));
    }

    fn open_link(&self) -> Option<Arc<Link>> {
        lock(&self.link).clone().filter(|link| !link.sender.is_closed())
    }

    pub(super) async fn link(&self) -> Result<Arc<Link>, Error> {
        if let Some(link) = self.open_link() {
            return Ok(link);
        }
        let (asked, mut dialer) = (Instant::now(), self.dialer.lock().await);
        // Those who waited for an attempt share its outcome.
        match (self.open_link(), &dialer.failure) {
            (Some(link), _) => return Ok(link),
            (None, Some((when, error))) if *when > asked => return Err(error.clone()),
            _ => {}
        }
        let mut failures = Vec::new();
        for _ in &self.endpoints {
            let endpoint = &self.endpoints[dialer.next_endpoint];
            dialer.next_endpoint = (dialer.next_endpoint + 1) % self.endpoints.len();
            match timeout(CONNECT_TIMEOUT, self.dial(endpoint)).await.map_err(BoxError::from).flatten() {
                Ok(link) => return Ok(lock(&self.link).insert(Arc::new(link)).clone()),
                Err(error) => failures.push(format!("{endpoint}: {error}")),
            }
        }
        let error =
            Error::new(ErrorKind::Unavailable, format_args!("cannot reach etcd at {}", failures.join("; ")));
        Err(dialer.failure.insert((Instant::now(), error)).1.clone())
    }

    async fn dial(&self, endpoint: &Endpoint) -> Result<Link, BoxError> {
        let sender = self.connect(endpoint).await?;
        let link = Link { sender, endpoint: endpoint.clone(), has_sound_progress: false };
        let status = async {
            grpc::call(&link, "Maintenance/Status", stream::iter([()])).await?.only::<StatusResponse>().await
        };
        match status.await {
            Ok(status) => Ok(Link { has_sound_progress: has_sound_progress(&status.version), ..link }),
            // Some releases tell only root which they are.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(link),
            Err(error) => Err(error.into()),
        }
    }

    async fn connect(&self, endpoint: &Endpoint) -> Result<SendRequest<grpc::Body>, BoxError> {
        match endpoint {
            Endpoint::Tcp { host, port, has_tls, .. } => {
                let stream = TcpStream::connect((host.as_str(), *port)).await?;
                stream.set_nodelay(true)?;
                if !has_tls {
                    return Ok(handshake(stream).await?);
                }
                let settings = self.settings.clone();
                let connector = tokio::task::spawn_blocking(move || settings.connector()).await??;
                Ok(handshake(connector.connect(ServerName::try_from(host.clone())?, stream).await?).await?)
            }
            #[cfg(unix)]
            Endpoint::Unix(path) => Ok(handshake(tokio::net::UnixStream::connect(path).await?).await?),
            #[cfg(not(unix))]
            Endpoint::Unix(_) => Err("this system has no Unix sockets".into()),
        }
    }
}

impl Settings {
    /// The files are read for each connection, so they may be replaced.
    fn connector(&self) -> Result<TlsConnector, BoxError> {
        let path =
            self.authority.as_ref().ok_or("https needs the certificate authority that signs etcd's")?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(read_certificates(path)?);
        let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
        let config = config.with_root_certificates(roots);
        let mut config = match &self.identity {
            Some((chain, key)) => config.with_client_cert_resolver(Arc::new(read_identity(chain, key)?)),
            None => config.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Arc::new(config).into())
    }
}

/// rustls cannot parse a certificate of X.509 v1, which etcd takes, so such a one is sent unchecked.
fn read_identity(chain: &Path, key: &Path) -> Result<SingleCertAndKey, BoxError> {
    let signer = provider().key_provider.load_private_key(read_key(key)?);
    let signer = signer.map_err(|error| format!("{}: {error}", key.display()))?;
    let pair = CertifiedKey::new(read_certificates(chain)?, signer);
    if pair.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
        return Err(format!("{} is not the key of {}", key.display(), chain.display()).into());
    }
    Ok(pair.into())
}

async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> io::Result<SendRequest<grpc::Body>> {
    let mut builder = Builder::new(TokioExecutor::new());
    builder.timer(TokioTimer::new()).keep_alive_interval(PING_INTERVAL).keep_alive_timeout(PING_TIMEOUT);
    builder.initial_stream_window_size(STREAM_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
    let (sender, connection) = builder.handshake(TokioIo::new(stream)).await.map_err(io::Error::other)?;
    tokio::spawn(connection);
    Ok(sender)
}

fn has_sound_progress(version: &str) -> bool {
    let numbers: Vec<u32> = version.split(['.', '-']).map_while(|number| number.parse().ok()).collect();
    match numbers[..] {
        [3, 4, patch] => patch >= 31,
        [3, 5, patch] => patch >= 13,
        [major, minor, _] => (major, minor) > (3, 5),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::has_sound_progress;

    #[test]
    fn progress_is_trusted_from_the_releases_that_mended_it() {
        for version in ["3.4.31", "3.5.13", "3.6.0", "3.7.0-alpha.0", "4.0.0"] {
            assert!(has_sound_progress(version), "{version}");
        }
        for version in ["3.3.99", "3.4.30", "3.5.12", "2.9.0", "", "new"] {
            assert!(!has_sound_progress(version), "{version}");
        }
    }
}
