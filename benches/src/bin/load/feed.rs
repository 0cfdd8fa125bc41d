//! A server whose one changing pod goes to watchers through a `Broadcaster`. It also lists pods that stay.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use kubecodec::{Body, Broadcaster, Change, ListMeta, ListOptions, Object, Resource, Shape};
use kubecodec_benches::pods::Pods;
use tokio::net::TcpListener;

use crate::connection::{Connection, PODS, drain};
use crate::events::Versions;
use crate::listen;

/// Answers with the number of buffers that frames have come from.
pub const BUFFERS: &str = "/buffers";
const PUBLISH: &str = "/publish/";
/// Short enough that a stalled watcher is ended within seconds.
const QUEUE_LIMIT: usize = 200;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// The number of the last change so far. All before it are history
    #[arg(long, default_value_t = 1)]
    latest: u64,
    /// The length of the list
    #[arg(long, default_value_t = 1)]
    pods: usize,
    #[arg(long)]
    count_buffers: bool,
}

struct Feed {
    resource: Resource,
    pods: Vec<Object>,
    versions: Versions,
    latest: Mutex<u64>,
    broadcaster: Broadcaster,
    /// By address. Each is kept, so that no later one can have the same.
    buffers: Mutex<HashMap<usize, Bytes>>,
}

/// Has the feed at the other end publish every change up to `number`.
pub async fn publish(feed: &mut Connection, number: u64) -> Result<()> {
    let response = feed.send(Request::post("/"), &format!("{PUBLISH}{number}"), Bytes::new()).await?;
    drain(response.into_body()).await.map(drop)
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let feed = Arc::new(Feed {
        resource: Resource::builder("", "v1", "Pod").build(),
        pods: Pods::generate(arguments.pods)?.objects()?,
        versions: Versions::new()?,
        latest: arguments.latest.into(),
        broadcaster: Broadcaster::new().with_queue_limit(QUEUE_LIMIT),
        buffers: Mutex::default(),
    });
    let listener = TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, arguments.port))).await?;
    println!("http://{}", listener.local_addr()?);
    listen::serve(listener, move |request| {
        let counter = (arguments.count_buffers && request.uri().path() == PODS).then(|| feed.clone());
        let response =
            feed.respond(&request).unwrap_or_else(|error| kubecodec::Status::internal(error).into());
        response.map(|body| {
            body.map_frame(move |frame| {
                if let Some((feed, data)) = counter.as_ref().zip(frame.data_ref()) {
                    lock(&feed.buffers).entry(data.as_ptr().addr()).or_insert_with(|| data.clone());
                }
                frame
            })
        })
    })
    .await
}

impl Feed {
    fn respond(&self, request: &Request<Incoming>) -> Result<Response<Body>> {
        match request.uri().path() {
            PODS => self.list_or_watch(request),
            BUFFERS => Ok(Response::new(Bytes::from(lock(&self.buffers).len().to_string()).into())),
            path => {
                self.publish(path.strip_prefix(PUBLISH).context("no such path")?.parse()?)?;
                Ok(Response::default())
            }
        }
    }

    fn list_or_watch(&self, request: &Request<Incoming>) -> Result<Response<Body>> {
        let options = ListOptions::from_query(request.uri().query())?;
        let reply = self.resource.negotiate(request, options.shape())?;
        if options.shape() == Shape::List {
            return Ok(reply.list(ListMeta::new("1"), self.pods.iter().cloned()));
        }
        let after: u64 = options.resource_version().context("no resourceVersion")?.parse()?;
        let (subscription, latest) = {
            let latest = lock(&self.latest);
            (self.broadcaster.subscribe(), *latest)
        };
        // Zero asks for no history.
        let history = (after + 1..=latest).filter(|_| after > 0).map(|number| self.change(number));
        Ok(reply.watch(subscription.with_history(history.collect::<Result<Vec<_>>>()?)))
    }

    fn publish(&self, through: u64) -> Result<()> {
        let mut latest = lock(&self.latest);
        while *latest < through {
            self.broadcaster.publish(&self.change(*latest + 1)?);
            *latest += 1;
        }
        Ok(())
    }

    fn change(&self, number: u64) -> Result<Change> {
        Ok(Change::modified(self.versions.get(number - 1)?, self.versions.get(number)?))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
