//! Requests, each within a time and a size.

use std::cell::{Cell, RefCell};
use std::fmt::{self, Display};
use std::io::Read;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, USER_AGENT};
use http::{HeaderMap, HeaderName, Method, StatusCode};
use http_body_util::BodyExt;
use kube::client::Body;
use kubecodec::Format;
use tokio::time::{Instant, sleep, timeout_at};

use crate::outcome::{Checked, NotPassed};

const AGENT: &str = concat!("kubecodec-conformance/", env!("CARGO_PKG_VERSION"));
const MAX_UNANSWERED: usize = 5;
const THROTTLED_RETRIES: usize = 3;

#[derive(Clone)]
pub struct Request {
    method: Method,
    path: String,
    headers: Vec<(HeaderName, String)>,
    body: Bytes,
    confidential: bool,
}

impl Request {
    pub fn get(path: impl Into<String>) -> Self {
        let path = path.into();
        Self { method: Method::GET, path, headers: Vec::new(), body: Bytes::new(), confidential: false }
    }

    pub fn with_method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    pub fn with_accept(self, accept: impl Into<String>) -> Self {
        self.with_header(ACCEPT, accept)
    }

    pub fn with_gzip(self) -> Self {
        self.with_header(ACCEPT_ENCODING, "gzip")
    }

    pub fn with_body(self, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self.with_header(CONTENT_TYPE, content_type) }
    }

    /// Adds `name=value`, which must be encoded already.
    pub fn with_query(mut self, pair: &str) -> Self {
        self.path.push(if self.path.contains('?') { '&' } else { '?' });
        self.path.push_str(pair);
        self
    }

    /// Keeps all text of the answer out of the report.
    pub fn with_confidential(self, confidential: bool) -> Self {
        Self { confidential, ..self }
    }

    fn with_header(mut self, name: HeaderName, value: impl Into<String>) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.into()));
        self
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn is_confidential(&self) -> bool {
        self.confidential
    }

    /// A failure of this request.
    pub fn fail(&self, problem: impl Display) -> NotPassed {
        NotPassed::Failed { request: self.to_string(), problem: problem.to_string() }
    }

    /// A failure whose `detail` may quote the answer.
    pub fn fail_quoting(&self, problem: impl Display, detail: impl Display) -> NotPassed {
        if self.confidential { self.fail(problem) } else { self.fail(format!("{problem}: {detail}")) }
    }

    fn build(&self) -> Checked<http::Request<Body>> {
        let mut request =
            http::Request::builder().method(&self.method).uri(&self.path).header(USER_AGENT, AGENT);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        request.body(self.body.clone().into()).map_err(|error| self.fail(error))
    }
}

impl Display for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.path)?;
        self.headers.iter().try_for_each(|(name, value)| write!(formatter, "  {name}: {value}"))
    }
}

/// A response that was read whole.
pub struct Answer {
    pub request: Request,
    pub status: StatusCode,
    pub content_type: String,
    pub was_compressed: bool,
    pub body: Bytes,
}

impl Answer {
    pub fn format(&self) -> Option<Format> {
        Format::from_media_type(&self.content_type)
    }
}

/// A response whose body is still to be read.
pub struct Incoming<'a> {
    client: &'a Client,
    pub request: Request,
    pub status: StatusCode,
    headers: HeaderMap,
    body: Body,
    deadline: Instant,
    received: usize,
}

impl Incoming<'_> {
    pub fn content_type(&self) -> String {
        let value = self.headers.get(CONTENT_TYPE).map(|value| value.as_bytes());
        String::from_utf8_lossy(value.unwrap_or_default()).into_owned()
    }

    pub async fn chunk(&mut self) -> Checked<Option<Bytes>> {
        let Ok(frame) = timeout_at(self.deadline, self.body.frame()).await else {
            return Err(self.client.timed_out(&self.request, "the body is incomplete"));
        };
        let broken = |error| self.request.fail(format!("the body broke off: {}", describe(error)));
        let Some(frame) = frame.transpose().map_err(broken)? else { return Ok(None) };
        let chunk = frame.into_data().unwrap_or_default();
        self.received += chunk.len();
        self.check_size(self.received)?;
        Ok(Some(chunk))
    }

    pub async fn read(mut self) -> Checked<Answer> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
        }
        let was_compressed = self.headers.get(CONTENT_ENCODING).is_some_and(|value| value == "gzip");
        if was_compressed {
            body = self.inflate(&body)?;
        }
        let content_type = self.content_type();
        Ok(Answer {
            request: self.request,
            status: self.status,
            content_type,
            was_compressed,
            body: body.into(),
        })
    }

    fn inflate(&self, compressed: &[u8]) -> Checked<Vec<u8>> {
        if !self.request.headers.iter().any(|(name, _)| name == ACCEPT_ENCODING) {
            return Err(self.request.fail("the body is compressed, which the request did not allow"));
        }
        let mut body = Vec::new();
        let bound = (self.client.max_body as u64).saturating_add(1);
        let read = flate2::read::MultiGzDecoder::new(compressed).take(bound).read_to_end(&mut body);
        read.map_err(|error| self.request.fail(format!("the body is not valid gzip: {error}")))?;
        self.check_size(body.len())?;
        Ok(body)
    }

    fn check_size(&self, size: usize) -> Checked {
        let max = self.client.max_body;
        if size > max {
            return Err(self.request.fail(format!("the body is over {max} bytes (--max-body)")));
        }
        Ok(())
    }
}

pub struct Client {
    transport: kube::Client,
    timeout: Duration,
    max_body: usize,
    unanswered: Cell<usize>,
    /// The paths of objects that a check may have created.
    pub leftovers: RefCell<Vec<String>>,
}

impl Client {
    pub fn new(transport: kube::Client, timeout: Duration, max_body: usize) -> Self {
        Self { transport, timeout, max_body, unanswered: Cell::new(0), leftovers: RefCell::default() }
    }

    /// Whether further checks would only wait in vain.
    pub fn is_unresponsive(&self) -> bool {
        self.unanswered.get() >= MAX_UNANSWERED
    }

    pub async fn send(&self, request: Request) -> Checked<Answer> {
        self.open(request).await?.read().await
    }

    pub async fn open(&self, request: Request) -> Checked<Incoming<'_>> {
        for _ in 0..THROTTLED_RETRIES {
            let incoming = self.open_once(request.clone()).await?;
            if incoming.status != StatusCode::TOO_MANY_REQUESTS {
                return Ok(incoming);
            }
            sleep(Duration::from_secs(1)).await;
        }
        self.open_once(request).await
    }

    async fn open_once(&self, request: Request) -> Checked<Incoming<'_>> {
        let deadline = Instant::now() + self.timeout;
        let Ok(sent) = timeout_at(deadline, self.transport.send(request.build()?)).await else {
            return Err(self.timed_out(&request, "no answer"));
        };
        let (head, body) = sent.map_err(|error| self.unanswered(&request, describe(error)))?.into_parts();
        Ok(Incoming {
            client: self,
            request,
            status: head.status,
            headers: head.headers,
            body,
            deadline,
            received: 0,
        })
    }

    fn timed_out(&self, request: &Request, what: &str) -> NotPassed {
        self.unanswered(request, format!("{what} after {} s (--timeout)", self.timeout.as_secs()))
    }

    fn unanswered(&self, request: &Request, problem: String) -> NotPassed {
        self.unanswered.set(self.unanswered.get() + 1);
        request.fail(problem)
    }
}

/// The error and its innermost cause, without what a credential plugin printed.
pub fn describe(error: kube::Error) -> String {
    if matches!(error, kube::Error::Auth(_)) {
        return "cannot get the user's credentials; kubectl shows why".to_owned();
    }
    let error = anyhow::anyhow!(error);
    let (outer, inner) = (error.to_string(), error.root_cause().to_string());
    if outer.contains(&inner) { outer } else { format!("{outer}: {inner}") }
}

/// `text` as one segment of a path, or as a value in a query.
pub fn escape(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}
