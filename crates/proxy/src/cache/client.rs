//! The requests with which the cache reads one resource.

use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{HeaderMap, Request, Response, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kubecodec::object::{EventReader, EventType, Reason};
use kubecodec::stream::TransformedBody;
use kubecodec::{Codec, Event, Format, List, Object, Status};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::task::coop::consume_budget;
use tokio::time::{Instant, timeout, timeout_at};

use super::fault::Fault;
use crate::upstream::{AGENT, IsWatch, Upstream};

const PAGE_SIZE: usize = 500;
/// kube-apiserver's own limit for a request.
const TIMEOUT: Duration = Duration::from_secs(60);
/// A watch that outlasts its timeout by so much has lost its connection.
const OVERTIME: Duration = Duration::from_secs(10);
const MAX_STATUS: usize = 1 << 20;
/// However small the budget, there is room to read about the resource.
const LEAST_BODY_LIMIT: usize = 16 << 20;
const METADATA: &str = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,\
                        application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

pub struct Client {
    upstream: Upstream,
    /// Of the list in all namespaces.
    path: String,
    max_body: usize,
}

/// The events of one watch.
pub struct Events {
    body: TransformedBody,
    reader: EventReader,
    /// When the cluster is to end it.
    end: Instant,
}

impl Client {
    pub fn new(upstream: Upstream, path: String, max_body: usize) -> Self {
        Self { upstream, path, max_body: max_body.max(LEAST_BODY_LIMIT) }
    }

    pub fn list_uri(&self, query: &str) -> String {
        format!("{}?{query}", self.path)
    }

    pub async fn get(&self, uri: &str, accept: &str) -> Result<Response<Bytes>, Fault> {
        let exchange = async {
            let (head, body) = self.send(Request::get(uri), accept).await?.into_parts();
            match Limited::new(body, self.max_body).collect().await {
                Ok(body) => Ok(Response::from_parts(head, body.to_bytes())),
                Err(error) if error.is::<LengthLimitError>() => Err(Fault::OverBudget),
                Err(error) => Err(Fault::Unanswered(error)),
            }
        };
        timeout(TIMEOUT, exchange).await.map_err(Fault::unanswered)?
    }

    /// Gives `take` each object of the list at `revision`, or of the latest one. Returns the list's revision.
    pub async fn list_all(
        &self,
        codec: &Codec,
        format: Format,
        revision: Option<u64>,
        mut take: impl FnMut(&Object) -> Result<(), Fault>,
    ) -> Result<u64, Fault> {
        let exact = |revision| format!("&resourceVersion={revision}&resourceVersionMatch=Exact");
        let mut start = revision.map(exact).unwrap_or_default();
        loop {
            let page = self.list(codec, &format!("limit={PAGE_SIZE}{start}"), &accept(format)).await?;
            for object in page.items() {
                take(object)?;
                consume_budget().await;
            }
            match page.continue_token().filter(|token| !token.is_empty()) {
                Some(token) => start = format!("&continue={}", utf8_percent_encode(&token, NON_ALPHANUMERIC)),
                None => return revision_of(&page),
            }
        }
    }

    /// The metadata of the first objects, as they are after every write that the cluster has acknowledged.
    pub async fn list_latest(&self, codec: &Codec, limit: usize) -> Result<List, Fault> {
        self.list(codec, &format!("limit={limit}"), METADATA).await
    }

    async fn list(&self, codec: &Codec, query: &str, accept: &str) -> Result<List, Fault> {
        let (head, body) = self.get(&self.list_uri(query), accept).await?.into_parts();
        codec.read_list(body, format_of(&head.headers)?).map_err(Fault::unanswered)
    }

    /// The watch has bookmarks, and lasts `duration`.
    pub async fn watch(
        &self,
        codec: &Codec,
        format: Format,
        query: &str,
        duration: Duration,
    ) -> Result<Events, Fault> {
        let (end, seconds) = (Instant::now() + duration, duration.as_secs());
        let uri =
            self.list_uri(&format!("watch=true&allowWatchBookmarks=true&timeoutSeconds={seconds}&{query}"));
        let accept = accept(format);
        let response =
            timeout_at(end + OVERTIME, self.send(Request::get(uri).extension(IsWatch), &accept)).await;
        let (head, body) = response.map_err(Fault::unanswered)??.into_parts();
        let reader = codec.event_reader(format_of(&head.headers)?).map_err(Fault::unanswered)?;
        Ok(Events { body, reader, end })
    }

    async fn send(
        &self,
        request: http::request::Builder,
        accept: &str,
    ) -> Result<Response<TransformedBody>, Fault> {
        let request = request.header(ACCEPT, accept).header(USER_AGENT, AGENT).body(Bytes::new().into());
        let response =
            self.upstream.send(request.map_err(Fault::unanswered)?).await.map_err(Fault::Unanswered)?;
        let code = response.status();
        if code == StatusCode::OK {
            return Ok(response);
        }
        let body =
            Limited::new(response.into_body(), MAX_STATUS).collect().await.map_err(Fault::Unanswered)?;
        let status = Status::from_bytes(body.to_bytes()).ok().filter(|status| status.code() == code);
        Err(status.unwrap_or_else(|| Status::new(code, Reason::Unknown, "the answer is no Status")).into())
    }
}

impl Events {
    /// `None` once the watch has lasted its time. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Option<Event>, Fault> {
        match self.next_of_any_type().await? {
            Some(event) if event.event_type() == EventType::Error => {
                Err(Status::from_event(&event).map_err(Fault::unanswered)?.into())
            }
            event => Ok(event),
        }
    }

    pub async fn next_of_any_type(&mut self) -> Result<Option<Event>, Fault> {
        loop {
            if let Some(event) = self.reader.next_event().map_err(Fault::unanswered)? {
                return Ok(Some(event));
            }
            match timeout_at(self.end + OVERTIME, self.body.frame()).await.map_err(Fault::unanswered)? {
                Some(frame) => {
                    self.reader.push(frame.map_err(Fault::Unanswered)?.into_data().unwrap_or_default())
                }
                // Two clocks differ a little.
                None if Instant::now() + Duration::from_millis(100) >= self.end => return Ok(None),
                None => return Err(Fault::unanswered("its watch ended early")),
            }
        }
    }
}

pub fn revision_of(list: &List) -> Result<u64, Fault> {
    let version = list.resource_version().unwrap_or_default();
    version
        .parse()
        .map_err(|_| Fault::OutOfStep(format!("a list's resourceVersion, {version:?}, is not a number")))
}

fn accept(format: Format) -> String {
    format!("{},application/json", format.media_type())
}

pub fn format_of(headers: &HeaderMap) -> Result<Format, Fault> {
    let media_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    Format::from_media_type(media_type).ok_or_else(|| Fault::unanswered(format!("it sends {media_type:?}")))
}
