//! Ends a watch in such a way that its client resumes it, and does not list again.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use http_body_util::{BodyStream, StreamBody};
use kubecodec::ErrorKind;
use kubecodec::stream::TransformedBody;
use kubecodec_apiserver::listen::Shutdown;
use tokio::time::{Instant, sleep_until};
use tower::BoxError;

use crate::faults::with_causes;

/// client-go lists again after a watch that had no event and did not last a second.
const SHORTEST: Duration = Duration::from_millis(1100);

/// A break or a shutdown becomes a plain end. Every format shows it to the client if that cuts an event short.
pub fn resumable(body: TransformedBody, start: Instant, shutdown: Option<Shutdown>) -> TransformedBody {
    let frames = BodyStream::new(body).take_until(stop(start, shutdown).boxed());
    let frames = stream::unfold((frames, false), move |(mut frames, has_sent)| async move {
        match frames.next().await {
            Some(Err(error)) if is_break(&error) => {
                tracing::info!(error = with_causes(&*error), "the cluster's watch broke off");
            }
            Some(frame) => return Some((frame, (frames, true))),
            None if has_sent => return None,
            None => {}
        }
        sleep_until(start + SHORTEST).await;
        None
    });
    TransformedBody::new(StreamBody::new(frames))
}

async fn stop(start: Instant, shutdown: Option<Shutdown>) {
    let Some(shutdown) = shutdown else { return std::future::pending().await };
    shutdown.wait().await;
    sleep_until(start + SHORTEST).await;
}

/// After any other error, a client that resumed would meet the same event again.
fn is_break(error: &BoxError) -> bool {
    error.downcast_ref::<kubecodec::Error>().is_none_or(|error| error.kind() == ErrorKind::Truncated)
}
