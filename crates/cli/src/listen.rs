//! The socket side of a server: HTTP/1.1 and HTTP/2, TLS, timeouts and graceful shutdown.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use http::{Request, Response};
use hyper::body::{Body, Incoming};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tower::{BoxError, Service, ServiceExt};

use crate::batch;
use crate::credentials::read_certificates;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const PING_INTERVAL: Duration = Duration::from_secs(60);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[group(id = "listener")]
pub struct Arguments {
    /// Where to listen: HOST:PORT, or a port on loopback. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: String,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM private key of --tls-cert
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

fn address(text: &str) -> Result<String, &'static str> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
    let port: u16 = port.parse().map_err(|_| "expected HOST:PORT, such as 127.0.0.1:8080")?;
    Ok(format!("{}:{port}", if host.is_empty() { "127.0.0.1" } else { host }))
}

impl Arguments {
    pub fn address(&self) -> &str {
        &self.listen
    }

    pub fn has_tls(&self) -> bool {
        self.tls_cert.is_some()
    }

    /// Binds the address, and prints the server's URL as the first line of standard output.
    pub async fn bind(&self) -> Result<Listener> {
        let files = self.tls_cert.as_deref().zip(self.tls_key.as_deref());
        let tls = files.map(|(certificate, key)| tls_acceptor(certificate, key)).transpose()?;
        let socket = TcpListener::bind(&self.listen)
            .await
            .with_context(|| format!("cannot listen on {} (choose another with --listen)", self.listen))?;
        // Whoever has read the URL may send a signal at once.
        let shutdown = Shutdown::on_signal().context("cannot handle signals")?;
        let listener = Listener { address: socket.local_addr()?, socket, tls, shutdown };
        writeln!(io::stdout(), "{}", listener.url())?;
        Ok(listener)
    }
}

fn tls_acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor> {
    let chain = read_certificates(certificate)?;
    let private = PrivateKeyDer::from_pem_file(key)
        .with_context(|| format!("{}: cannot read a PEM private key", key.display()))?;
    let mut provider = rustls::crypto::aws_lc_rs::default_provider();
    // Encryption is the largest cost of a list. Like Go's servers, prefer the cheaper AES-128.
    provider
        .cipher_suites
        .sort_by_key(|suite| suite.suite() != rustls::CipherSuite::TLS13_AES_128_GCM_SHA256);
    let mut config = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, private)
        .with_context(|| format!("cannot use {} with {}", certificate.display(), key.display()))?;
    config.ignore_client_order = true;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

/// Tells long responses, such as watches, that the server is stopping.
#[derive(Clone)]
pub struct Shutdown(watch::Receiver<()>);

impl Shutdown {
    fn on_signal() -> io::Result<Self> {
        let (sender, receiver) = watch::channel(());
        let signal = stop_signal()?;
        tokio::spawn(async move {
            signal.await;
            drop(sender);
        });
        Ok(Self(receiver))
    }

    /// Completes at SIGINT or SIGTERM.
    pub async fn wait(mut self) {
        _ = self.0.changed().await;
    }
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}

/// A bound socket.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    shutdown: Shutdown,
}

impl Listener {
    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }

    pub fn shutdown(&self) -> Shutdown {
        self.shutdown.clone()
    }

    /// Serves until SIGINT or SIGTERM, and then gives open responses a few seconds to end.
    pub async fn serve<S, B>(self, service: S)
    where
        S: Service<Request<Incoming>, Response = Response<B>, Future: Send> + Clone + Send + 'static,
        S::Error: Into<BoxError>,
        B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
    {
        let connections = GracefulShutdown::new();
        let mut stop = std::pin::pin!(self.shutdown().wait());
        loop {
            let (stream, peer) = tokio::select! {
                accepted = self.accept() => accepted,
                () = &mut stop => break,
            };
            let connection =
                handshake_and_serve(stream, self.tls.clone(), service.clone(), connections.watcher());
            tokio::spawn(async move {
                if let Err(error) = connection.await {
                    tracing::debug!(%peer, %error, "connection failed");
                }
            });
        }
        drop(self.socket);
        if timeout(SHUTDOWN_TIMEOUT, connections.shutdown()).await.is_err() {
            tracing::warn!("closing connections that are still open after {SHUTDOWN_TIMEOUT:?}");
        }
    }

    /// Errors here pass: a client that gave up, or no file descriptor until a connection ends.
    async fn accept(&self) -> (TcpStream, SocketAddr) {
        let mut warned = false;
        loop {
            match self.socket.accept().await {
                Ok(accepted) => return accepted,
                Err(error) if !warned => tracing::warn!(%error, "cannot accept a connection"),
                Err(_) => sleep(ACCEPT_PAUSE).await,
            }
            warned = true;
        }
    }
}

async fn handshake_and_serve<S, B>(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    service: S,
    watcher: Watcher,
) -> Result<(), BoxError>
where
    S: Service<Request<Incoming>, Response = Response<B>, Future: Send> + Clone + Send + 'static,
    S::Error: Into<BoxError>,
    B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    stream.set_nodelay(true)?;
    let Some(tls) = tls else { return serve_http(stream, service, watcher).await };
    let stream = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await??;
    if stream.get_ref().1.alpn_protocol() == Some(b"h2") {
        return batch::drive(stream, |stream| serve_http(stream, service, watcher)).await;
    }
    serve_http(stream, service, watcher).await
}

async fn serve_http<S, B>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    service: S,
    watcher: Watcher,
) -> Result<(), BoxError>
where
    S: Service<Request<Incoming>, Response = Response<B>, Future: Send> + Clone + Send + 'static,
    S::Error: Into<BoxError>,
    B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    builder.http2().timer(TokioTimer::new()).keep_alive_interval(PING_INTERVAL);
    // The default would refuse an Accept header near its limit before negotiation could name that limit.
    builder.http2().max_header_list_size(1 << 20);

    let used = Arc::new(AtomicBool::new(false));
    let seen = used.clone();
    let service = hyper::service::service_fn(move |request| {
        seen.store(true, Ordering::Relaxed);
        service.clone().oneshot(request)
    });
    let connection = builder.serve_connection_with_upgrades(TokioIo::new(stream), service).into_owned();
    let mut connection = std::pin::pin!(watcher.watch(connection));
    // hyper's own timeout starts only once the first bytes have told it the protocol.
    match timeout(HEADER_TIMEOUT, &mut connection).await {
        Ok(result) => result,
        Err(_) if used.load(Ordering::Relaxed) => connection.await,
        Err(_) => Err("no request came in time".into()),
    }
}
