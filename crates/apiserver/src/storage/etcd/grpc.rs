//! As much of gRPC as etcd needs: messages with a length before them, and a status after the last.

use std::convert::Infallible;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use futures_util::{Stream, StreamExt};
use http::{HeaderMap, Request};
use http_body::Frame;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Incoming;
use prost::Message;

use super::channel::Link;
use crate::storage::{Error, ErrorKind};

const PREFIX: usize = 5;
/// A member says these before it has done anything. Their codes differ between releases.
const REFUSALS: [&str; 4] =
    ["no leader", "too many requests", "not supported for learner", "proposal dropped"];

pub(super) type Body = UnsyncBoxBody<Bytes, Infallible>;

/// The messages that answer a call.
pub(super) struct Answers {
    body: Incoming,
    buffer: BytesMut,
}

/// A failure after anything was sent is a [`Timeout`](ErrorKind::Timeout), unless etcd says what it is.
pub(super) async fn call(
    link: &Link,
    method: &str,
    requests: impl Stream<Item: Message> + Send + 'static,
) -> Result<Answers, Error> {
    let mut request = Request::post(format!("{}/etcdserverpb.{method}", link.endpoint.origin()))
        .header("content-type", "application/grpc")
        .header("te", "trailers");
    // On a member that is cut off, a watch would fall silent. Any other call waits for the election.
    if method == "Watch/Watch" {
        request = request.header("hasleader", "true");
    }
    let request = request
        .body(StreamBody::new(requests.map(|message| Ok(Frame::data(framed(&message))))).boxed_unsync())
        .map_err(|error| Error::new(ErrorKind::Other, error))?;
    let response = link.sender.clone().try_send_request(request).await.map_err(|mut failure| {
        let kind = if failure.take_message().is_some() { ErrorKind::Unavailable } else { ErrorKind::Timeout };
        Error::new(kind, failure.into_error())
    })?;
    if !response.status().is_success() {
        return Err(Error::new(ErrorKind::Other, format_args!("it answers with HTTP {}", response.status())));
    }
    check(response.headers())?;
    Ok(Answers { body: response.into_body(), buffer: BytesMut::new() })
}

pub(super) fn framed(message: &impl Message) -> Bytes {
    let length = message.encoded_len();
    let mut bytes = BytesMut::with_capacity(PREFIX + length);
    bytes.put_u8(0);
    bytes.put_u32(length as u32);
    message.encode_raw(&mut bytes);
    bytes.freeze()
}

impl Answers {
    /// If the future is dropped, no message is lost.
    pub(super) async fn next<M: Message + Default>(&mut self) -> Result<M, Error> {
        loop {
            let length = self.buffer.get(1..PREFIX).map(|mut length| PREFIX + length.get_u32() as usize);
            if let Some(length) = length.filter(|&length| length <= self.buffer.len()) {
                // Splitting the other way would keep a large buffer for as long as a watch lasts.
                let rest = BytesMut::from(&self.buffer[length..]);
                let message = std::mem::replace(&mut self.buffer, rest);
                return M::decode(&message[PREFIX..length])
                    .map_err(|error| Error::new(ErrorKind::Other, error));
            }
            if !self.read().await? {
                return Err(Error::new(ErrorKind::Timeout, "the call ended without an answer"));
            }
        }
    }

    /// Reads to the end, since a stream that is dropped before it is reset, and etcd limits resets.
    pub(super) async fn only<M: Message + Default>(mut self) -> Result<M, Error> {
        let message = self.next().await?;
        while self.read().await.unwrap_or(false) {}
        Ok(message)
    }

    async fn read(&mut self) -> Result<bool, Error> {
        let Some(frame) = self.body.frame().await else { return Ok(false) };
        let frame = frame.map_err(|error| Error::new(ErrorKind::Timeout, error))?;
        frame.trailers_ref().map_or(Ok(()), check)?;
        self.buffer.extend_from_slice(frame.data_ref().map_or(&[], Bytes::as_ref));
        Ok(true)
    }
}

fn check(headers: &HeaderMap) -> Result<(), Error> {
    let Some(code) = headers.get("grpc-status").filter(|&code| code != "0") else { return Ok(()) };
    let message = headers.get("grpc-message").map_or(&[][..], |message| message.as_bytes());
    let message = percent_encoding::percent_decode(message).decode_utf8_lossy();
    let says = |words| message.contains(words);
    let kind = match code.as_bytes() {
        _ if says("has been compacted") => ErrorKind::Compacted,
        _ if says("is a future revision") => ErrorKind::FutureRevision,
        _ if says("request is too large") || says("larger than max") => ErrorKind::TooLarge,
        _ if says("database space exceeded") => ErrorKind::Full,
        _ if says("permission denied") => ErrorKind::PermissionDenied,
        _ if REFUSALS.into_iter().any(says) => ErrorKind::Unavailable,
        // Canceled, Unknown, DeadlineExceeded and Unavailable leave open whether a write was made.
        b"1" | b"2" | b"4" | b"14" => ErrorKind::Timeout,
        _ => ErrorKind::Other,
    };
    Err(Error::new(kind, message))
}
