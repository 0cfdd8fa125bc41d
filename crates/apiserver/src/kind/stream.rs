//! An answer that goes on, as a log that is followed does.

use std::fmt::Display;
use std::panic::AssertUnwindSafe;

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderValue, Response};
use kubecodec::Body;

use super::Call;
use crate::listen::Shutdown;

impl Call {
    /// Answers with plain text, each chunk of which is sent as it comes and is never compressed. Change the response's
    /// `Content-Type` for anything else.
    ///
    /// Once the handler has returned, no request timeout applies and the request is no longer counted as in flight.
    /// `chunks` is dropped when the client goes, the listener stops or the kind is removed. An error or a panic
    /// aborts the response, so that the client does not take it as complete.
    pub fn stream<B: Into<Bytes>, E: Display>(
        &self,
        chunks: impl Stream<Item = Result<B, E>> + Send + 'static,
    ) -> Response<Body> {
        let chunks = chunks.map(|chunk| chunk.map(B::into).map_err(|error| error.to_string()));
        let chunks = AssertUnwindSafe(chunks).catch_unwind().then(async |chunk| {
            let chunk = chunk.unwrap_or_else(|_| Err("it panicked".into()));
            if let Err(cause) = &chunk {
                tracing::warn!(cause, "a stream is aborted");
                // The connection sends what it has while the body is pending, and drops it on an error.
                tokio::task::yield_now().await;
            }
            chunk
        });
        let mut response = Response::new(Body::streamed(chunks.take_until(self.end_of_service())));
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache, no-transform"));
        response
    }

    fn end_of_service(&self) -> impl Future<Output = ()> + Send + use<> {
        let shutdown = self.head().extensions.get::<Shutdown>().cloned();
        let mut is_withdrawn = self.received.version.is_withdrawn.subscribe();
        async move {
            let server_stops = async {
                shutdown?.wait().await;
                Some(())
            };
            tokio::select! {
                Some(()) = server_stops => {}
                _ = is_withdrawn.wait_for(|&is_withdrawn| is_withdrawn) => {}
            }
        }
    }
}
