//! The body that goes to the client: counted, logged when it ends, and for a watch ended at shutdown.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::request::Parts;
use http::{Method, Response, StatusCode};
use http_body::{Body, Frame, SizeHint};
use kubecodec::{Format, TransformedBody};
use tower::BoxError;

use super::metrics::Metrics;
use kubecodec_apiserver::listen::Shutdown;

/// What is logged of a request: no header and no query, since either can hold a secret.
pub struct LogEntry {
    method: Method,
    path: String,
    start: Instant,
}

impl LogEntry {
    pub fn new(head: &Parts) -> Self {
        Self { method: head.method.clone(), path: head.uri.path().to_owned(), start: Instant::now() }
    }
}

pub struct Metered {
    body: TransformedBody,
    metrics: Arc<Metrics>,
    entry: LogEntry,
    code: StatusCode,
    bytes: u64,
    failure: Option<String>,
    shutdown: Option<BoxFuture<'static, ()>>,
    has_lines: bool,
    is_between_events: bool,
}

impl Metered {
    /// `shutdown` is for a watch, which would otherwise outlast any grace period.
    pub fn wrap(
        response: Response<TransformedBody>,
        entry: LogEntry,
        metrics: Arc<Metrics>,
        shutdown: Option<Shutdown>,
    ) -> Response<Self> {
        let (code, headers) = (response.status(), response.headers());
        metrics.count_response(code);
        let format =
            headers.get(CONTENT_TYPE).and_then(|value| Format::from_media_type(value.to_str().ok()?));
        let has_lines = format == Some(Format::Json) && !headers.contains_key(CONTENT_ENCODING);
        let shutdown = shutdown.filter(|_| code.is_success()).map(|shutdown| Box::pin(shutdown.wait()) as _);
        response.map(|body| Self {
            body,
            metrics,
            entry,
            code,
            bytes: 0,
            failure: None,
            shutdown,
            has_lines,
            is_between_events: true,
        })
    }
}

impl Body for Metered {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if self.shutdown.as_mut().is_some_and(|shutdown| shutdown.as_mut().poll(context).is_ready()) {
            (self.shutdown, self.body) = (None, Bytes::new().into());
            return Poll::Ready((!self.is_between_events).then(|| Err("the proxy is shutting down".into())));
        }
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        match frame.as_ref().map(|frame| frame.as_ref().map(Frame::data_ref)) {
            Some(Ok(Some(data))) => {
                self.bytes += data.len() as u64;
                self.metrics.bytes_out.add(data.len() as u64);
                self.is_between_events = self.has_lines && data.ends_with(b"\n");
            }
            Some(Err(error)) => {
                self.metrics.aborted.add(1);
                self.failure = Some(super::forward::with_causes(&**error));
            }
            _ => {}
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        let (LogEntry { method, path, start }, code, bytes) = (&self.entry, self.code.as_u16(), self.bytes);
        let seconds = start.elapsed().as_secs_f64();
        match &self.failure {
            None => tracing::info!(%method, path, code, bytes, seconds, "answered"),
            Some(error) => tracing::warn!(%method, path, code, bytes, seconds, error, "aborted"),
        }
    }
}
