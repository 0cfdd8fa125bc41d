//! Calls the webhooks that a cluster's objects name, for admission and for conversion.

mod address;
mod loopback;
mod trust;

use std::collections::HashMap;
use std::error::Error;
use std::fmt::{self, Display};
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use address::{Address, Dial};
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{Request, StatusCode, Uri};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use serde_json::Value;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;

use crate::{WeakApiServer, lock};

/// An answer may have this many bytes, and [`ANSWER_GROWTH`] for each byte of the request.
const ANSWER_BYTES: usize = 8 << 20;
const ANSWER_GROWTH: usize = 4;
/// How much of a failure's body goes into the error.
const QUOTED_BYTES: usize = 256;
const MAX_POOLS: usize = 256;
const IDLE_CONNECTIONS: usize = 25;

type Pool =
    legacy::Client<HttpsConnector<BoxCloneSyncService<Uri, TokioIo<TcpStream>, io::Error>>, Full<Bytes>>;

/// Sends JSON to the webhook of a `clientConfig`, over HTTPS. It follows no redirect and uses no proxy. Clones
/// share their connections.
#[derive(Clone)]
pub struct Client {
    /// The server that has the Services, if only loopback may be dialled.
    loopback: Option<WeakApiServer>,
    /// By `caBundle`, so that a connection is never used under other authorities than those that checked it.
    pools: Arc<Mutex<HashMap<(String, Dial), Pool>>>,
}

impl Client {
    /// Dials a `url`, and a `service` as `NAME.NAMESPACE.svc`, as a server in a pod does.
    pub fn in_cluster() -> Self {
        Self { loopback: None, pools: Arc::default() }
    }

    /// Dials only `localhost` and loopback addresses, and resolves no name. A `service` leads to the ExternalName
    /// or to an endpoint that `server` stores for it.
    pub fn loopback(server: WeakApiServer) -> Self {
        Self { loopback: Some(server), pools: Arc::default() }
    }

    /// Posts `body`, which is JSON, and gives the answer.
    ///
    /// # Errors
    /// The webhook may not be dialled, is down or untrusted, or does not answer with JSON and success in time.
    /// An answer may have 8 MiB and four times the size of `body`.
    pub async fn call(
        &self,
        client_config: &Value,
        body: impl Into<Bytes>,
        timeout: Duration,
    ) -> Result<Value, CallError> {
        let address = Address::of(client_config, timeout)?;
        let ca_bundle = client_config["caBundle"].as_str().unwrap_or_default();
        let deadline = tokio::time::Instant::now() + timeout;
        // Not under the timeout, so that a slow storage never hides that the webhook may not be dialled.
        let dial = match &self.loopback {
            Some(server) => loopback::dial(server, &address).await?,
            None => Dial::Host(address.host().to_owned(), address.port()),
        };
        let answer = async { post(self.pool(ca_bundle, dial).await?, &address.uri, body.into()).await };
        let late = |_| Err("context deadline exceeded".to_owned());
        let answer = tokio::time::timeout_at(deadline, answer).await.unwrap_or_else(late);
        answer.map_err(|why| CallError::failed(format_args!("Post \"{}\": {why}", address.uri)))
    }

    async fn pool(&self, ca_bundle: &str, dial: Dial) -> Result<Pool, String> {
        let key = (ca_bundle.to_owned(), dial.clone());
        if let Some(pool) = lock(&self.pools).get(&key) {
            return Ok(pool.clone());
        }
        let connect = tower::service_fn(move |_: Uri| {
            let dial = dial.clone();
            async move { dial.connect().await.map(TokioIo::new) }
        });
        // HTTP/2 would send every call to one of a Service's pods.
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(trust::config(ca_bundle).await?)
            .https_only()
            .enable_http1()
            .wrap_connector(BoxCloneSyncService::new(connect));
        let pool = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_max_idle_per_host(IDLE_CONNECTIONS)
            .build(connector);
        let mut pools = lock(&self.pools);
        if pools.len() >= MAX_POOLS {
            pools.clear();
        }
        Ok(pools.entry(key).or_insert(pool).clone())
    }
}

async fn post(pool: Pool, uri: &Uri, body: Bytes) -> Result<Value, String> {
    let most = ANSWER_BYTES + ANSWER_GROWTH * body.len();
    let request = Request::post(uri)
        .header(CONTENT_TYPE, "application/json")
        .header(ACCEPT, "application/json, */*")
        .header(USER_AGENT, concat!("kubecodec/", env!("CARGO_PKG_VERSION")))
        .body(Full::new(body));
    let request = request.map_err(|error| error.to_string())?;
    let (head, body) = pool.request(request).await.map_err(|error| root_cause(&error))?.into_parts();
    let body = match Limited::new(body, most).collect().await {
        Ok(body) => body.to_bytes(),
        Err(error) if error.is::<LengthLimitError>() => {
            return Err(format!("the answer is over {most} bytes"));
        }
        Err(error) => return Err(root_cause(&*error)),
    };
    if !(StatusCode::OK..=StatusCode::PARTIAL_CONTENT).contains(&head.status) {
        let start = String::from_utf8_lossy(&body[..body.len().min(QUOTED_BYTES)]);
        return Err(format!("the answer is {}: {:?}", head.status, start.trim()));
    }
    serde_json::from_slice(&body).map_err(|error| format!("the answer is not JSON: {error}"))
}

/// In lower case, as Go has `connection refused`.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    let mut text = root.to_string();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    text
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("is_loopback_only", &self.loopback.is_some()).finish_non_exhaustive()
    }
}

/// Why a webhook gave no usable answer.
#[derive(Clone, Debug)]
pub struct CallError {
    message: String,
    is_not_loopback: bool,
}

impl CallError {
    pub(crate) fn failed(why: impl Display) -> Self {
        Self { message: why.to_string(), is_not_loopback: false }
    }

    fn not_loopback(what: impl Display) -> Self {
        Self { message: format!("{what}, and this server dials only loopback"), is_not_loopback: true }
    }

    /// Whether a [loopback](Client::loopback) client did not try, since it knows no address of the webhook on
    /// this machine.
    pub fn is_not_loopback(&self) -> bool {
        self.is_not_loopback
    }
}

impl Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for CallError {}
