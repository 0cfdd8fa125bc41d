//! HTTP bodies without a runtime.

use std::convert::Infallible;
use std::pin::pin;

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use http_body::{Body, Frame};
use http_body_util::StreamBody;

pub fn in_chunks(input: &[u8], size: usize) -> impl Body<Data = Bytes, Error = Infallible> + Send + use<> {
    let frames = input.chunks(size).map(|chunk| Ok(Frame::data(Bytes::copy_from_slice(chunk))));
    StreamBody::new(stream::iter(frames.collect::<Vec<_>>()))
}

/// Runs a future that waits for nothing outside it.
pub fn run<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    (0..1_000_000).find_map(|_| future.as_mut().now_or_never()).expect("the future is stuck")
}
