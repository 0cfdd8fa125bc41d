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
mod in_flight;
mod logs;
pub mod loopback;
mod metrics;
mod shutdown;
mod signatures;
mod tls;
mod trust;
pub mod websocket;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use bytes::Bytes;
use connection::Connection;
pub use connection::Peer;
use futures_util::FutureExt;
use gate::Gate;
pub(crate) use gate::{BodyWasRead, only_get, plain_text, probe};
use http::{Request, Response};
use hyper::body::{Body, Incoming};
use in_flight::InFlight;
pub(crate) use in_flight::{Place, PlaceGuard};
use kubecodec::Status;
pub use logs::Logs;
pub use metrics::{GaugeGuard, Metrics, Registry};
pub use shutdown::{Shutdown, stop_signal};
pub(crate) use signatures::is_signed_by;
pub use tls::{Tls, provider};
#[cfg(feature = "etcd")]
pub(crate) use tls::{read_certificates, read_key};
use tokio::net::{TcpListener, TcpStream, ToSocketAddrs};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tower::{BoxError, Service};
pub use trust::server_verifier;

const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// A bound socket, and how to serve on it.
#[must_use]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<Tls>,
    asks_for_certificates: bool,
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
        Ok(Self {
            address: socket.local_addr()?,
            socket,
            tls: None,
            asks_for_certificates: true,
            gate: Gate::new(),
        })
    }

    /// Serves HTTPS. Like kube-apiserver, it asks each client for a certificate and demands none.
    pub fn with_tls(self, tls: Tls) -> Self {
        Self { tls: Some(tls), ..self }
    }

    /// Asks no client for a certificate, so that browsers do not offer their users a choice of them. The
    /// aggregator cannot show who it is then.
    pub fn without_client_certificates(self) -> Self {
        Self { asks_for_certificates: false, ..self }
    }

    /// Sets how long a request may take until its response begins, after which it is a 504. The default is a
    /// minute.
    pub fn with_request_timeout(mut self, limit: Duration) -> Self {
        self.gate.timeout = limit;
        self
    }

    /// Sets how many requests may be waiting for their response to begin. One more is a 429. Watches, probes
    /// and discovery do not count. The default is 400 reads and 200 writes.
    pub fn with_max_in_flight(mut self, reads: usize, writes: usize) -> Self {
        self.gate.in_flight = Arc::new(InFlight::new(reads, writes));
        self
    }

    /// Sets how long open responses may go on once the listener stops. The default is five seconds.
    pub fn with_drain_timeout(mut self, limit: Duration) -> Self {
        self.gate.drain_timeout = limit;
        self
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
        Ok(self.stop_when(stop_signal()?))
    }

    /// Stops when `event` completes.
    pub fn stop_when(self, event: impl Future<Output = ()> + Send + 'static) -> Self {
        let stopping = self.gate.stopping.clone();
        tokio::spawn(async move {
            stopping.run_until_cancelled(event).await;
            stopping.cancel();
        });
        self
    }

    /// The address that is bound, with its port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The scheme and the address.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.has_tls() { "https" } else { "http" }, self.address)
    }

    /// Whether it serves HTTPS.
    pub fn has_tls(&self) -> bool {
        self.tls.is_some()
    }

    /// How long a request may take until its response begins.
    pub fn request_timeout(&self) -> Duration {
        self.gate.timeout
    }

    /// What it counts. A service can add its own.
    pub fn metrics(&self) -> &Metrics {
        &self.gate.metrics
    }

    /// Whether the service is sure to take over each request's [`Place`].
    pub(crate) fn with_count_in_service(mut self, service_counts: bool) -> Self {
        self.gate.service_counts = service_counts;
        self
    }

    /// Serves until the listener is stopped, and then lets open responses end. Connections that outlast
    /// the drain timeout are closed.
    pub async fn serve<S, B>(self, service: S)
    where
        S: Service<Request<Incoming>, Response = Response<B>, Future: Send> + Clone + Send + 'static,
        S::Error: Into<BoxError>,
        B: Body<Data: From<Bytes> + Send, Error: Into<BoxError>> + Send + 'static,
    {
        let Self { socket, tls, gate, .. } = self;
        let gate = Arc::new(gate);
        let acceptor = tls.as_ref().map(|tls| tls.acceptor(self.asks_for_certificates));
        let mut reload_certificate = std::pin::pin!(async {
            match &tls {
                Some(tls) => tls.keep_fresh().await,
                None => std::future::pending().await,
            }
        });
        let mut connections = JoinSet::new();
        loop {
            let (stream, peer) = tokio::select! {
                accepted = accept(&socket) => accepted,
                () = gate.stopping.cancelled() => break,
                () = &mut reload_certificate => break,
            };
            let connection =
                Connection { gate: gate.clone(), service: service.clone(), peer: Peer::new(peer) };
            let served = connection.serve(stream, acceptor.clone());
            let counted = gate.metrics.connection();
            connections.spawn(async move {
                if let Err(error) = served.await {
                    tracing::debug!(%peer, %error, "a connection failed");
                }
                drop(counted);
            });
            // The set keeps a task that has ended until it is taken out.
            while connections.try_join_next().is_some() {}
        }
        drop(socket);
        let all_end = async { while connections.join_next().await.is_some() {} };
        if timeout(gate.drain_timeout, all_end).await.is_err() {
            tracing::warn!("closing connections that are still open after {:?}", gate.drain_timeout);
            connections.shutdown().await;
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
