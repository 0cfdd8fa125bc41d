//! The bodies of writes, which are held until they are known not to carry the write guard.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use http::request::Parts;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use kubecodec::object::Reason;
use kubecodec::{Codec, Status};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::faults::retry_later;

/// Of each body, this much is not counted, so that large ones cannot keep out the usual ones. The listener's
/// cap on writes bounds it.
const SMALL: usize = 64 << 10;
const KIB: usize = 1 << 10;

pub struct Writes {
    codec: Codec,
    timeout: Duration,
    /// In KiB.
    room: Arc<Semaphore>,
    /// Threads for checking bodies that are large or gzipped.
    large_checks: Arc<Semaphore>,
    /// Threads for checking small YAML, which can take long too.
    yaml_checks: Arc<Semaphore>,
}

/// Takes up room until its last byte has been sent.
struct HeldBody {
    bytes: Vec<u8>,
    room: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for HeldBody {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Writes {
    pub fn new(codec: Codec, timeout: Duration, most_held: usize) -> Self {
        let room = most_held.max(codec.limits().request_body()).div_ceil(KIB).min(u32::MAX as usize);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            codec,
            timeout,
            room: Arc::new(Semaphore::new(room)),
            large_checks: Arc::new(Semaphore::new(cores.div_ceil(2))),
            yaml_checks: Arc::new(Semaphore::new(cores)),
        }
    }

    pub async fn unguarded(&self, head: &Parts, body: Incoming) -> Result<Bytes, Status> {
        let body = tokio::time::timeout(self.timeout, self.hold(body)).await.map_err(|_| {
            let message = format!("the client did not send its body to the proxy within {:?}", self.timeout);
            Status::new(StatusCode::REQUEST_TIMEOUT, Reason::Timeout, message)
        })??;
        let is_yaml = head
            .headers
            .get(CONTENT_TYPE)
            .is_some_and(|text| text.as_bytes().windows(4).any(|word| word.eq_ignore_ascii_case(b"yaml")));
        let threads = match body.len() > SMALL || body.starts_with(b"\x1f\x8b") {
            true => &self.large_checks,
            false if is_yaml => &self.yaml_checks,
            false => return self.codec.check_write_guard(head, body.clone()).map(|()| body),
        };
        let permit = threads.clone().acquire_owned().await.map_err(Status::internal)?;
        let codec = self.codec.clone();
        let head = head.clone();
        let check = move || {
            let _permit = permit;
            codec.check_write_guard(&head, body.clone()).map(|()| body)
        };
        tokio::task::spawn_blocking(check).await.map_err(Status::internal)?
    }

    async fn hold(&self, mut body: Incoming) -> Result<Bytes, Status> {
        let take = |kibibytes: usize| {
            self.room.clone().try_acquire_many_owned(kibibytes as u32).map_err(|_| {
                retry_later("the proxy holds too many large request bodies (--max-held-requests)".into())
            })
        };
        let limit = self.codec.limits().request_body();
        let mut held = HeldBody { bytes: Vec::new(), room: take(0)? };
        while let Some(frame) = body.frame().await {
            let frame = frame
                .map_err(|error| Status::bad_request(format!("cannot read the client's body: {error}")))?;
            let chunk = frame.into_data().unwrap_or_default();
            let length = held.bytes.len() + chunk.len();
            if length > limit {
                let why = format!("over the request body limit of {limit} bytes (--max-request-body)");
                return Err(Status::request_entity_too_large(why));
            }
            held.room.merge(take(length.saturating_sub(SMALL).div_ceil(KIB) - held.room.num_permits())?);
            held.bytes.extend_from_slice(&chunk);
        }
        Ok(Bytes::from_owner(held))
    }
}
