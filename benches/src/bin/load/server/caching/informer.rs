//! A client that sends the requests of client-go's reflector, on an HTTP/2 connection of its own.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use http::Request;
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use kubecodec::object::EventType;
use kubecodec::{Codec, Format, List, Object};

use crate::connection::{Connection, Endpoint, PODS, TooManyRequests};

/// What a typed client sends for a built-in kind.
const PROTOBUF_FIRST: &str = "application/vnd.kubernetes.protobuf,application/json";
/// client-go picks between five and ten minutes.
const WATCH: &str = "watch=true&allowWatchBookmarks=true&timeoutSeconds=450";

/// The version of each pod, by its name.
pub type Store = BTreeMap<String, u64>;

#[derive(Clone, Copy)]
pub enum Start {
    /// As before client-go 1.35.
    List,
    InitialEvents,
}

#[derive(Default)]
pub struct Informer {
    pub store: RefCell<Store>,
    pub version: Cell<u64>,
    pub synced: Cell<Option<Instant>>,
}

impl Informer {
    /// Ends only on a fault. An error event is one, since listing again would add to the cost unseen.
    pub async fn run(&self, endpoint: Endpoint, start: Start) -> Result<Infallible> {
        let mut connection = endpoint.connect().await?;
        loop {
            let query = match (self.synced.get(), start) {
                (Some(_), _) => format!("resourceVersion={}", self.version.get()),
                (None, Start::InitialEvents) => {
                    self.store.take();
                    "sendInitialEvents=true&resourceVersionMatch=NotOlderThan".to_owned()
                }
                (None, Start::List) => {
                    self.list(&mut connection).await?;
                    continue;
                }
            };
            self.watch(&mut connection, &query).await?;
        }
    }

    async fn list(&self, connection: &mut Connection) -> Result<()> {
        let mut query = "resourceVersion=0".to_owned();
        loop {
            let page = list(connection, &format!("limit=500&{query}")).await?;
            self.store.borrow_mut().extend(store_of(&page)?);
            self.version.set(page.resource_version().context("a list has no version")?.parse()?);
            match page.continue_token() {
                Some(token) if !token.is_empty() => query = format!("continue={token}"),
                _ => break,
            }
        }
        self.synced.set(Some(Instant::now()));
        Ok(())
    }

    async fn watch(&self, connection: &mut Connection, query: &str) -> Result<()> {
        let mut body = Inflating::open(connection, &format!("{WATCH}&{query}")).await?;
        let mut events = Codec::new().event_reader(Format::Protobuf)?;
        while let Some(bytes) = body.next().await? {
            events.push(bytes);
            while let Some(event) = events.next_event()? {
                self.take(event.event_type(), event.object())?;
            }
        }
        Ok(())
    }

    fn take(&self, event_type: EventType, object: &Object) -> Result<()> {
        match event_type {
            EventType::Added | EventType::Modified => self.store.borrow_mut().extend([entry(object)?]),
            EventType::Bookmark => {
                if object.annotation("k8s.io/initial-events-end").is_some() {
                    self.synced.set(Some(Instant::now()));
                }
            }
            _ => bail!("an informer got {event_type:?}: {object:?}"),
        }
        self.version.set(version(object)?);
        Ok(())
    }
}

/// One list of pods, asked for as an informer does.
pub async fn list(connection: &mut Connection, query: &str) -> Result<List> {
    let (mut body, mut whole) = (Inflating::open(connection, query).await?, Vec::new());
    while let Some(bytes) = body.next().await? {
        whole.extend_from_slice(&bytes);
    }
    Ok(Codec::new().read_list(whole, Format::Protobuf)?)
}

pub fn store_of(list: &List) -> Result<Store> {
    list.items().iter().map(entry).collect()
}

fn entry(pod: &Object) -> Result<(String, u64)> {
    Ok((pod.name().context("a pod has no name")?.into_owned(), version(pod)?))
}

fn version(object: &Object) -> Result<u64> {
    Ok(object.resource_version().context("an object has no version")?.parse()?)
}

/// A body that may be in gzip, which Go's HTTP client accepts for every request.
struct Inflating {
    body: Incoming,
    gzip: Option<MultiGzDecoder<Vec<u8>>>,
}

impl Inflating {
    async fn open(connection: &mut Connection, query: &str) -> Result<Self> {
        loop {
            let head = Request::builder().header(ACCEPT, PROTOBUF_FIRST).header(ACCEPT_ENCODING, "gzip");
            let response = match connection.send(head, &format!("{PODS}?{query}"), Bytes::new()).await {
                Err(error) if error.is::<TooManyRequests>() => {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                    continue;
                }
                response => response?,
            };
            let gzip =
                response.headers().contains_key(CONTENT_ENCODING).then(|| MultiGzDecoder::new(Vec::new()));
            return Ok(Self { body: response.into_body(), gzip });
        }
    }

    async fn next(&mut self) -> Result<Option<Bytes>> {
        let Some(frame) = self.body.frame().await else { return Ok(None) };
        let data = frame?.into_data().unwrap_or_default();
        let Some(gzip) = &mut self.gzip else { return Ok(Some(data)) };
        gzip.write_all(&data)?;
        gzip.flush()?;
        Ok(Some(std::mem::take(gzip.get_mut()).into()))
    }
}
