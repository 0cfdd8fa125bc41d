//! The two bodies of a response: the cluster's is counted and may not stall, and the client's is counted and logged.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::request::Parts;
use http::{Method, Response, StatusCode};
use http_body::{Body, Frame, SizeHint};
use kubecodec::stream::TransformedBody;
use tokio::time::{Instant, Sleep, sleep};
use tower::BoxError;

use crate::faults::with_causes;
use crate::metrics::{Metrics, Traffic};

type Polled = Poll<Option<Result<Frame<Bytes>, BoxError>>>;

pub struct Received {
    body: TransformedBody,
    traffic: Traffic,
    /// How long the cluster may be silent. A watch or a log may be so for ever.
    max_silence: Option<Duration>,
    silence: Option<Pin<Box<Sleep>>>,
}

impl Received {
    pub fn wrap(body: TransformedBody, traffic: Traffic, max_silence: Option<Duration>) -> TransformedBody {
        TransformedBody::new(Self { body, traffic, max_silence, silence: None })
    }
}

impl Body for Received {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) else {
            let Some(max_silence) = self.max_silence else { return Poll::Pending };
            ready!(self.silence.get_or_insert_with(|| Box::pin(sleep(max_silence))).as_mut().poll(context));
            return Poll::Ready(Some(Err(format!("the cluster sent nothing for {max_silence:?}").into())));
        };
        self.silence = None;
        self.traffic.received(length(&frame));
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// What is logged has no header and no query, since either can hold a secret.
pub struct Sent {
    body: TransformedBody,
    metrics: Arc<Metrics>,
    traffic: Traffic,
    method: Method,
    path: String,
    start: Instant,
    code: StatusCode,
    bytes: u64,
    failure: Option<String>,
}

impl Sent {
    pub fn wrap(
        mut response: Response<TransformedBody>,
        head: &Parts,
        start: Instant,
        metrics: Arc<Metrics>,
    ) -> Response<Self> {
        let code = response.status();
        let method = head.method.clone();
        let path = head.uri.path().to_owned();
        metrics.count(head, code, start.elapsed());
        let traffic =
            response.extensions_mut().remove().unwrap_or_else(|| metrics.traffic(head, code, false));
        response.map(|body| Self {
            body,
            metrics,
            traffic,
            method,
            path,
            start,
            code,
            bytes: 0,
            failure: None,
        })
    }
}

impl Body for Sent {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        self.bytes += length(&frame);
        self.traffic.sent(length(&frame));
        if let Some(Err(error)) = &frame {
            self.metrics.aborted.inc();
            self.failure = Some(with_causes(&**error));
        } else if frame.is_none() || self.body.size_hint().exact() == Some(0) {
            self.traffic.report_saving();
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

impl Drop for Sent {
    fn drop(&mut self) {
        let Self { method, path, bytes, .. } = &*self;
        let code = self.code.as_u16();
        let seconds = self.start.elapsed().as_secs_f64();
        match &self.failure {
            None => tracing::info!(%method, path, code, bytes, seconds, "answered"),
            Some(error) => tracing::warn!(%method, path, code, bytes, seconds, error, "aborted"),
        }
    }
}

fn length(frame: &Option<Result<Frame<Bytes>, BoxError>>) -> u64 {
    frame.iter().flatten().filter_map(Frame::data_ref).map(|data| data.len() as u64).sum()
}
