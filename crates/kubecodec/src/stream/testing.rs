//! Bodies for the tests of the transformer and the layers.

use std::io::Write;

use bytes::Bytes;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use http::Response;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};

use super::{BoxError, TransformedBody};

pub(crate) fn recorded(name: &str) -> Bytes {
    std::fs::read(format!("{}/../../conformance/recorded/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap().into()
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn streamed(
    content_type: &str,
    chunks: impl Stream<Item = Result<Bytes, BoxError>> + Send + 'static,
) -> Response<TransformedBody> {
    let body = TransformedBody::new(StreamBody::new(chunks.map(|chunk| chunk.map(Frame::data))));
    Response::builder().header("content-type", content_type).body(body).unwrap()
}

pub(crate) fn whole(content_type: &str, body: impl Into<Bytes>) -> Response<TransformedBody> {
    streamed(content_type, stream::iter([Ok(body.into())]))
}

/// Runs a future that waits for nothing outside it.
pub(crate) fn run<T>(future: impl Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    (0..100_000).find_map(|_| future.as_mut().now_or_never()).expect("the future is stuck")
}

pub(crate) fn collected(response: Response<TransformedBody>) -> Result<Response<Bytes>, BoxError> {
    let (head, body) = response.into_parts();
    Ok(Response::from_parts(head, run(body.collect())?.to_bytes()))
}
