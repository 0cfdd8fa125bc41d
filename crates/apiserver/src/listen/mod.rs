//! The socket side of a server: HTTP/1.1 and HTTP/2, TLS, limits, probes, metrics, logs and a clean stop.
//!
//! A [`Listener`] serves any tower service. Each request gets a [`Peer`], a [`Shutdown`] and the [`Metrics`]
//! as extensions.
//!
//! ```no_run
//! use kubecodec_apiserver::listen::{Listener, Tls};
//!
//! # async fn run(server: kubecodec_apiserver::ApiServer) -> std::io::Result<()> {
//! let tls = Tls::from_pem_files("tls.crt", "tls.key")?;
//! server.serve(Listener::bind("[::]:8443").await?.with_tls(tls).stop_on_signal()?).await;
//! # Ok(())
//! # }
//! ```

mod batch;
mod connection;
mod gate;
mod logs;
pub mod loopback;
mod metrics;
mod shutdown;
mod tls;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use bytes::Bytes;
pub use connection::Peer;
use futures_util::FutureExt;
use gate::Gate;
pub(crate) use gate::{only_get, plain_text, probe};
use http::{Request, Response};
use hyper::body::{Body, Incoming};
use hyper_util::server::graceful::GracefulShutdown;
use kubecodec::Status;
pub use logs::Logs;
pub use metrics::Metrics;
pub use shutdown::Shutdown;
pub use tls::Tls;
#[cfg(any(feature = "etcd", feature = "kube5"))]
pub(crate) use tls::provider;
#[cfg(feature = "etcd")]
pub(crate) use tls::{read_certificates, read_key};
use tokio::net::{TcpListener, TcpStream, ToSocketAddrs};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tower::{BoxError, Service};

const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// A bound socket, and how to serve on it.
#[must_use]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<Tls>,
    asks_for_certificates: bool,
    drain_timeout: Duration,
    gate: Gate,
}

impl Listener {
    /// Binds `address`. It also raises the process's limit of open files as far as it may, as Go programs do.
    ///
    /// # Errors
    /// The address cannot be resolved or bound.
    pub async fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
            tracing::warn!(%error, "cannot raise the limit of open files");
        }
        let socket = TcpListener::bind(address).await?;
        let (address, gate) = (socket.local_addr()?, Gate::new());
        Ok(Self {
            socket,
            address,
            tls: None,
            asks_for_certificates: false,
            drain_timeout: DRAIN_TIMEOUT,
            gate,
        })
    }

    /// Serves HTTPS.
    pub fn with_tls(self, tls: Tls) -> Self {
        Self { tls: Some(tls), ..self }
    }

    /// Sets how long a request may take until its response begins, after which it is a 504. The default is a
    /// minute.
    pub fn with_request_timeout(mut self, limit: Duration) -> Self {
        self.gate.timeout = limit;
        self
    }

    /// Sets how many requests may be waiting for their response to begin. One more is a 429. Watches and
    /// probes do not count. The default is 400 reads and 200 writes.
    pub fn with_max_in_flight(mut self, reads: usize, writes: usize) -> Self {
        [self.gate.reads, self.gate.writes] = [reads, writes].map(|most| Semaphore::new(most.min(1 << 28)));
        self
    }

    /// Sets how long open responses may go on once the listener stops. The default is five seconds.
    pub fn with_drain_timeout(self, limit: Duration) -> Self {
        Self { drain_timeout: limit, ..self }
    }

    /// Answers `/healthz`, `/livez` and `/readyz` in place of the service. The last is as `ready` says.
    pub fn with_probes<F>(mut self, ready: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        self.gate.ready = Some(Box::new(move || ready().boxed()));
        self
    }

    /// Stops at SIGINT or SIGTERM, from now on.
    ///
    /// # Errors
    /// The signals cannot be handled.
    pub fn stop_on_signal(self) -> io::Result<Self> {
        Ok(self.stop_when(shutdown::signal()?))
    }

    /// Stops when `event` completes.
    pub fn stop_when(self, event: impl Future<Output = ()> + Send + 'static) -> Self {
        self.gate.shutdown.begin_at(event);
        self
    }

    /// The address that is bound, with its port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The scheme and the address.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }

    pub(crate) fn with_client_certificates(self, asks: bool) -> Self {
        Self { asks_for_certificates: asks, ..self }
    }

    /// Serves until the listener is stopped, and then lets open responses end.
    pub async fn serve<S, B>(self, service: S)
    where
        S: Service<Request<Incoming>, Response = Response<B>, Future: Send> + Clone + Send + 'static,
        S::Error: Into<BoxError>,
        B: Body<Data: From<Bytes> + Send, Error: Into<BoxError>> + Send + 'static,
    {
        let Self { socket, tls, gate, .. } = self;
        let (gate, connections) = (Arc::new(gate), GracefulShutdown::new());
        let acceptor = tls.as_ref().map(|tls| tls.acceptor(self.asks_for_certificates));
        let reload = async {
            match &tls {
                Some(tls) => tls.keep_fresh().await,
                None => std::future::pending().await,
            }
        };
        let mut stop = std::pin::pin!(async {
            tokio::select! {
                () = gate.shutdown.clone().wait() => {}
                () = reload => {}
            }
        });
        loop {
            let (stream, peer) = tokio::select! {
                accepted = accept(&socket) => accepted,
                () = &mut stop => break,
            };
            let connection = connection::Connection {
                gate: gate.clone(),
                service: service.clone(),
                peer: Peer::new(peer),
            };
            let (served, open) = (
                connection.serve(stream, acceptor.clone(), connections.watcher()),
                gate.metrics.connection(),
            );
            tokio::spawn(async move {
                if let Err(error) = served.await {
                    tracing::debug!(%peer, %error, "a connection failed");
                }
                drop(open);
            });
        }
        drop(socket);
        if timeout(self.drain_timeout, connections.shutdown()).await.is_err() {
            tracing::warn!("closing connections that are still open after {:?}", self.drain_timeout);
        }
    }
}

/// Errors here pass: a client that gave up, or no file descriptor until a connection ends.
async fn accept(socket: &TcpListener) -> (TcpStream, SocketAddr) {
    let mut warned = false;
    loop {
        match socket.accept().await {
            Ok(accepted) => return accepted,
            Err(error) if !warned => tracing::warn!(%error, "cannot accept a connection"),
            Err(_) => sleep(ACCEPT_PAUSE).await,
        }
        warned = true;
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").field("url", &self.url()).finish_non_exhaustive()
    }
}
