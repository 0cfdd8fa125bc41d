//! A member of etcd on loopback, over a [`Memory`]. It is as strict as kine, and has the faults that it is given.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, future};
use http::{Request, Response};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::lock;
use crate::storage::etcd::grpc::{self, framed};
use crate::storage::etcd::messages::*;
use crate::storage::*;

type Answers = BoxStream<'static, Bytes>;
/// gRPC's code and message.
type Refusal = (u8, &'static str);

const DENIED: Refusal = (7, "etcdserver: permission denied");
const UNSUPPORTED: Refusal = (3, "etcdserver: unsupported operations in txn request");
const COMPACTION_KEY: &str = "compact_rev_key";

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Fault {
    #[default]
    None,
    Learner,
    NoLeader,
    Frozen,
    /// Writes are made, and then the stream is reset.
    LosesAnswers,
    LimitedTo(&'static str),
    /// As etcd 3.4, which then takes no transaction at all.
    Full,
}

#[derive(Default)]
pub(super) struct Member {
    data: Memory,
    pub fault: watch::Sender<Fault>,
    /// The methods that were called.
    pub calls: watch::Sender<Vec<String>>,
    /// Each has its seconds until it is revoked. Its id is its place, from 1.
    pub leases: Mutex<Vec<Option<u64>>>,
    /// That of each put.
    pub used_leases: Mutex<Vec<i64>>,
    compaction_version: Mutex<u64>,
    pub stop: CancellationToken,
}

impl Member {
    /// Also gives its URL.
    pub(super) async fn start(data: &Memory, fault: Fault) -> (Arc<Self>, String) {
        // A watch starts one revision early.
        _ = data.put("/first", Bytes::new(), PutOptions::if_absent()).await;
        let member =
            Arc::new(Self { data: data.clone(), fault: watch::Sender::new(fault), ..Self::default() });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = member.clone();
        tokio::spawn(member.stop.clone().run_until_cancelled_owned(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                server.clone().serve(stream);
            }
        }));
        (member, url)
    }

    pub(super) fn serve(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let stop = self.stop.clone();
        let service = hyper::service::service_fn(move |request| self.clone().respond(request));
        let connection =
            http2::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service);
        tokio::spawn(stop.run_until_cancelled_owned(connection));
    }

    pub(super) fn count(&self, method: &str) -> usize {
        self.calls.borrow().iter().filter(|&called| called == method).count()
    }

    async fn respond(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> Result<Response<grpc::Body>, &'static str> {
        let method = request.uri().path().rsplit('/').next().unwrap().to_owned();
        let fault = *self.fault.borrow();
        self.calls.send_modify(|calls| calls.push(method.clone()));
        let (response, answers) = match self.answer(&method, request, fault).await {
            Ok(_) if fault == Fault::LosesAnswers && method == "Txn" => return Err("lost"),
            Ok(answers) => (Response::builder(), answers),
            Err((code, message)) => {
                let response = Response::builder().header("grpc-status", code.to_string());
                (response.header("grpc-message", message), stream::empty().boxed())
            }
        };
        let frames = answers.map(|answer| Ok::<_, Infallible>(Frame::data(answer)));
        Ok(response.body(StreamBody::new(frames).boxed_unsync()).unwrap())
    }

    async fn answer(
        &self,
        method: &str,
        request: Request<Incoming>,
        fault: Fault,
    ) -> Result<Answers, Refusal> {
        match (fault, method) {
            (Fault::NoLeader, _) if request.headers().contains_key("hasleader") => {
                return Err((14, "etcdserver: no leader"));
            }
            (Fault::LimitedTo(_), "Status" | "Compact") => return Err(DENIED),
            (_, "Status") => return Ok(one(StatusResponse { version: "3.4.0".into() })),
            (Fault::Frozen, _) => future::pending().await,
            (Fault::Learner, _) => return Err((9, "etcdserver: rpc not supported for learner")),
            _ => drop(self.fault.subscribe().wait_for(|&fault| fault != Fault::NoLeader).await),
        }
        let mut body = request.into_body();
        let sent = body.frame().await.unwrap().unwrap().into_data().unwrap().slice(5..);
        Ok(match method {
            "Range" => one(self.range(Message::decode(sent).unwrap()).await?),
            "Txn" => one(self.transaction(Message::decode(sent).unwrap()).await?),
            "Watch" => self.watch(WatchRequest::decode(sent).unwrap().create.unwrap(), body)?,
            "DeleteRange" if fault == Fault::Full => {
                let key = self.allowed(&DeleteRequest::decode(sent).unwrap().key)?;
                let found = self.data.get(&key, GetOptions::new()).await.unwrap().unwrap();
                let revision = self.data.delete(&key, DeleteOptions::if_revision(found.revision())).await;
                one(DeleteResponse { header: header(revision.unwrap()), deleted: 1 })
            }
            "Compact" => {
                self.data.compact(CompactionRequest::decode(sent).unwrap().revision).await.unwrap();
                one(())
            }
            "LeaseGrant" => {
                let mut leases = lock(&self.leases);
                leases.push(Some(LeaseRequest::decode(sent).unwrap().seconds));
                one(LeaseResponse { id: leases.len() as i64 })
            }
            _ => return Err((12, "unknown method")),
        })
    }

    fn allowed(&self, key: &[u8]) -> Result<String, Refusal> {
        match *self.fault.borrow() {
            Fault::LimitedTo(prefix) if !key.starts_with(prefix.as_bytes()) => Err(DENIED),
            _ => Ok(String::from_utf8(key.to_vec()).unwrap()),
        }
    }

    async fn range(&self, request: RangeRequest) -> Result<RangeResponse, Refusal> {
        let start = self.allowed(&request.key)?;
        let end = if request.range_end.is_empty() { format!("{start}\0").into() } else { request.range_end };
        let options = ListOptions::new().with_revision(request.revision).with_start(start);
        let page = self.data.list("", options).await.map_err(|error| match error.kind() {
            ErrorKind::Compacted => (11, "etcdserver: mvcc: required revision has been compacted"),
            _ => (11, "etcdserver: mvcc: required revision is a future revision"),
        })?;
        let mut kvs: Vec<_> = page.entries().iter().map(key_value).filter(|found| found.key < end).collect();
        if request.key == COMPACTION_KEY.as_bytes() {
            kvs.push(KeyValue { version: *lock(&self.compaction_version), ..KeyValue::default() });
        }
        let count = kvs.len() as u64;
        if request.limit > 0 {
            kvs.truncate(request.limit as usize);
        }
        Ok(RangeResponse { header: header(page.revision()), kvs, count })
    }

    async fn transaction(&self, request: TxnRequest) -> Result<TxnResponse, Refusal> {
        let TxnRequest { compare, success, failure } = request;
        let key = self.allowed(&compare.key)?;
        let read = failure.and_then(|failure| failure.range);
        if read.is_none() != (compare.mod_revision == Some(0))
            || compare.version.is_some() != (key == COMPACTION_KEY)
        {
            return Err(UNSUPPORTED);
        }
        if *self.fault.borrow() == Fault::Full {
            return Err((8, "etcdserver: mvcc: database space exceeded"));
        }
        let mut answer = TxnResponse::default();
        let Some(expected) = compare.mod_revision else {
            let mut version = lock(&self.compaction_version);
            answer.succeeded = compare.version == Some(*version);
            *version += u64::from(answer.succeeded);
            return Ok(answer);
        };
        let outcome = match success.put {
            Some(put) => {
                if put.lease > 0 && lock(&self.leases)[put.lease as usize - 1].is_none() {
                    return Err((5, "etcdserver: requested lease not found"));
                }
                lock(&self.used_leases).push(put.lease);
                let options =
                    if expected == 0 { PutOptions::if_absent() } else { PutOptions::if_revision(expected) };
                self.data.put(&key, put.value, options).await
            }
            None if self.data.get(&key, GetOptions::new()).await.unwrap().is_none() => {
                answer.response.delete = Some(DeleteResponse::default());
                Ok(0)
            }
            None => self.data.delete(&key, DeleteOptions::if_revision(expected)).await,
        };
        answer.succeeded = outcome.is_ok();
        match (outcome, read) {
            (Ok(revision), _) => answer.header = header(revision),
            (Err(_), Some(read)) => answer.response.range = Some(self.range(read).await?),
            (Err(_), None) => {}
        }
        Ok(answer)
    }

    fn watch(&self, create: WatchCreate, requests: Incoming) -> Result<Answers, Refusal> {
        let after = WatchOptions::after(create.start_revision - 1);
        let watch = self.data.watch(&self.allowed(&create.key)?, after);
        let batches = stream::unfold((watch, requests), |(mut watch, requests)| async {
            let answer = match watch.next().await {
                Ok(batch) => WatchResponse {
                    header: header(batch.revision()),
                    events: batch.changes().iter().map(event).collect(),
                    ..WatchResponse::default()
                },
                Err(_) => WatchResponse { canceled: true, compact_revision: 1, ..WatchResponse::default() },
            };
            Some((framed(&answer), (watch, requests)))
        });
        Ok(one(WatchResponse { created: true, ..WatchResponse::default() }).chain(batches).boxed())
    }
}

fn one(message: impl Message) -> Answers {
    stream::once(future::ready(framed(&message))).boxed()
}

fn header(revision: u64) -> Header {
    Header { revision }
}

fn key_value(entry: &Entry) -> KeyValue {
    let (key, value) = (entry.key().into(), entry.value().to_vec());
    KeyValue { key, value, mod_revision: entry.revision(), ..KeyValue::default() }
}

fn event(change: &Change) -> Event {
    let mut kv = key_value(change.current().unwrap_or(&Entry::new(change.key(), "", change.revision())));
    if change.previous().is_none() {
        kv.create_revision = kv.mod_revision;
    }
    Event { is_deletion: change.current().is_none(), kv, prev_kv: change.previous().map(key_value) }
}
