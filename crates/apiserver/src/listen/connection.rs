//! One connection, from the handshake to its last response.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use http::{Request, Response};
use hyper::body::{Body, Incoming};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tower::{BoxError, Service};

use super::batch;
use super::gate::Gate;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const PING_INTERVAL: Duration = Duration::from_secs(60);
/// For a client that has stopped reading.
#[cfg(target_os = "linux")]
const STALL_TIMEOUT: Duration = Duration::from_secs(600);
/// As many as kube-apiserver lets an aggregator or a client open on one connection.
const MAX_STREAMS: u32 = 1000;

/// The other end of the connection that a request came over.
#[derive(Clone, Debug)]
pub struct Peer {
    address: SocketAddr,
    certificates: Arc<[Vec<u8>]>,
}

impl Peer {
    /// A peer that showed no certificate.
    pub fn new(address: SocketAddr) -> Self {
        Self { address, certificates: Arc::default() }
    }

    /// Sets the chain that the peer showed, in DER, its own certificate first. This is for those who end TLS
    /// themselves. The handshake must have proved that the peer has the key.
    #[must_use]
    pub fn with_certificates(self, chain: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self { certificates: chain.into_iter().map(|der| der.as_ref().to_vec()).collect(), ..self }
    }

    /// Where it connected from.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Nobody has checked who signed them.
    pub(crate) fn certificates(&self) -> &[Vec<u8>] {
        &self.certificates
    }
}

pub(super) struct Connection<S> {
    pub gate: Arc<Gate>,
    pub service: S,
    pub peer: Peer,
}

impl<S, B> Connection<S>
where
    S: Service<Request<Incoming>, Response = Response<B>, Future: Send> + Clone + Send + 'static,
    S::Error: Into<BoxError>,
    B: Body<Data: From<Bytes> + Send, Error: Into<BoxError>> + Send + 'static,
{
    pub(super) async fn serve(mut self, stream: TcpStream, tls: Option<TlsAcceptor>) -> Result<(), BoxError> {
        // Watch events are small, and should not wait for more.
        stream.set_nodelay(true)?;
        let socket = SockRef::from(&stream);
        socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(PING_INTERVAL))?;
        #[cfg(target_os = "linux")]
        socket.set_tcp_user_timeout(Some(STALL_TIMEOUT))?;
        let Some(tls) = tls else { return self.serve_http(stream).await };
        let stream = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await?.inspect_err(|cause| {
            // Other errors are of clients that left, as a TCP probe does.
            if cause.kind() == std::io::ErrorKind::InvalidData {
                tracing::warn!(peer = %self.peer.address, %cause, "a TLS handshake failed");
            }
        })?;
        let session = stream.get_ref().1;
        self.peer.certificates =
            session.peer_certificates().into_iter().flatten().map(|der| der.to_vec()).collect();
        if session.alpn_protocol() == Some(b"h2") {
            return batch::drive(stream, |stream| self.serve_http(stream)).await;
        }
        self.serve_http(stream).await
    }

    async fn serve_http(
        self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Result<(), BoxError> {
        let mut builder = auto::Builder::new(TokioExecutor::new());
        builder.http1().timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
        builder.http2().timer(TokioTimer::new()).keep_alive_interval(PING_INTERVAL);
        // The default would refuse an Accept header near its limit before negotiation could name that limit.
        builder.http2().max_header_list_size(1 << 20).max_concurrent_streams(MAX_STREAMS);

        let used = Arc::new(AtomicBool::new(false));
        let seen = used.clone();
        let Self { gate, service, peer } = self;
        // A token of its own, so that connections do not share a lock each time that they are polled.
        let stopping = gate.stopping.child_token();
        let service = hyper::service::service_fn(move |mut request: Request<Incoming>| {
            seen.store(true, Ordering::Relaxed);
            request.extensions_mut().insert(peer.clone());
            gate.clone().pass(request, service.clone()).map(Ok::<_, Infallible>)
        });
        let connection = builder.serve_connection_with_upgrades(TokioIo::new(stream), service).into_owned();
        let mut connection = std::pin::pin!(async move {
            let mut connection = std::pin::pin!(connection);
            tokio::select! {
                result = &mut connection => return result,
                () = stopping.cancelled() => connection.as_mut().graceful_shutdown(),
            }
            connection.await
        });
        // hyper's own timeout starts only once the first bytes have told it the protocol.
        match timeout(HEADER_TIMEOUT, &mut connection).await {
            Ok(result) => result,
            Err(_) if used.load(Ordering::Relaxed) => connection.await,
            Err(_) => Err("no request came in time".into()),
        }
    }
}
