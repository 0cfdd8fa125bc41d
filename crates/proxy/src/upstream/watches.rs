//! HTTP/2 connections, each for as many watches as the cluster allows. hyper's own pool opens only one.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use http::{Request, Response, Uri};
use http_body_util::BodyExt;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_rustls::MaybeHttpsStream;
use hyper_util::client::legacy::connect::Connection as _;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use kubecodec::stream::TransformedBody;
use tokio::net::TcpStream;
use tokio::sync::Mutex;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

use crate::faults::with_causes;

const MAX_STREAMS: usize = 100;
/// What a stalled watch can make the proxy hold.
const STREAM_WINDOW: u32 = 1 << 20;
/// With room for every stream to stall, so that none can hold up another.
const CONNECTION_WINDOW: u32 = 2 * MAX_STREAMS as u32 * STREAM_WINDOW;
/// Together a little less than client-go's 45 seconds.
const PING_INTERVAL: Duration = Duration::from_secs(25);
const PING_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

pub(super) struct Watches {
    url: Uri,
    connector: Connector,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    connections: Vec<Arc<Connection>>,
    lacks_http2: bool,
    /// It stands for all who were waiting when it happened.
    last_failure: Option<(Instant, String)>,
}

struct Connection {
    sender: SendRequest<TransformedBody>,
    /// The most streams that the cluster takes.
    capacity: Arc<AtomicUsize>,
}

/// One stream of a connection, until it is dropped.
pub(super) struct ReservedStream(Arc<Connection>);

impl Watches {
    pub(super) fn new(url: Uri, connector: Connector) -> Self {
        Self { url, connector, pool: Mutex::default() }
    }

    /// `None` if the cluster does not speak HTTP/2.
    pub(super) async fn reserve(&self) -> Result<Option<ReservedStream>, BoxError> {
        let arrival = Instant::now();
        let open_streams = |connection: &Arc<_>| Arc::strong_count(connection) - 1;
        let mut pool = self.pool.lock().await;
        // Of those that nobody uses, one is kept.
        let mut has_spare = false;
        pool.connections.retain(|connection| {
            !connection.sender.is_closed()
                && (open_streams(connection) > 0 || !std::mem::replace(&mut has_spare, true))
        });
        let mut open = pool.connections.iter();
        if let Some(free) =
            open.find(|connection| open_streams(connection) < connection.capacity.load(Relaxed))
        {
            return Ok(Some(ReservedStream(free.clone())));
        } else if pool.lacks_http2 {
            return Ok(None);
        } else if let Some((_, why)) = pool.last_failure.as_ref().filter(|(time, _)| *time > arrival) {
            return Err(why.clone().into());
        }
        let connection = self.connect().await;
        let connection = connection
            .inspect_err(|error| pool.last_failure = Some((Instant::now(), with_causes(&**error))))?;
        pool.lacks_http2 = connection.is_none();
        Ok(connection
            .map(|connection| ReservedStream(pool.connections.push_mut(Arc::new(connection)).clone())))
    }

    async fn connect(&self) -> Result<Option<Connection>, BoxError> {
        let stream = self.connector.clone().oneshot(self.url.clone()).await?;
        if !stream.connected().is_negotiated_h2() {
            return Ok(None);
        }
        let mut builder = Builder::new(TokioExecutor::new());
        builder.initial_stream_window_size(STREAM_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
        builder.timer(TokioTimer::new()).keep_alive_interval(PING_INTERVAL).keep_alive_timeout(PING_TIMEOUT);
        // Only the cluster's settings tell how many streams it takes, and hyper has no way to wait for them.
        builder.keep_alive_while_idle(true).initial_max_send_streams(0);
        let (sender, connection) = builder.handshake(stream).await?;
        let settings = async move {
            while connection.current_max_send_streams() == 0 && !sender.is_closed() {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            (sender, connection)
        };
        let (sender, mut connection) = tokio::time::timeout(PING_TIMEOUT, settings).await?;
        let allowed = |most: usize| most.min(MAX_STREAMS);
        let capacity = Arc::new(AtomicUsize::new(allowed(connection.current_max_send_streams())));
        let latest = capacity.clone();
        tokio::spawn(poll_fn(move |context| {
            latest.store(allowed(connection.current_max_send_streams()), Relaxed);
            Pin::new(&mut connection).poll(context)
        }));
        Ok(Some(Connection { sender, capacity }))
    }
}

impl ReservedStream {
    pub(super) async fn send(
        self,
        request: Request<TransformedBody>,
    ) -> Result<Response<TransformedBody>, BoxError> {
        let response = self.0.sender.clone().send_request(request).await?;
        Ok(response.map(|body| {
            TransformedBody::new(body.map_frame(move |frame| {
                let _taken = &self;
                frame
            }))
        }))
    }
}
