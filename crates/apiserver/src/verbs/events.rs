//! How a watch is sent, and when it ends.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use http::Response;
use kubecodec::{Body, Event, Status};
use tokio::time::{Instant, sleep, sleep_until};

use super::websocket::accept;
use crate::kind::Call;
use crate::listen::{Shutdown, websocket};

/// client-go lists afresh after a watch that ended within a second and had no event.
const SHORTEST: Duration = Duration::from_millis(1100);
/// Lets the last deletions of a kind that goes away reach its watchers.
const LAST_EVENTS: Duration = Duration::from_secs(1);

impl Call {
    /// Answers a watch, over WebSocket if the client asks. It also ends at the server's default timeout, at
    /// shutdown, and when the kind goes.
    pub fn watch(&self, events: impl Stream<Item = Event> + Send + 'static) -> Response<Body> {
        let panicked = |_| Event::error(&Status::internal("the watch panicked; the server's log tells why"));
        let events = AssertUnwindSafe(events).catch_unwind().map(move |event| event.unwrap_or_else(panicked));
        let events = events.take_until(end(self));
        if websocket::is_asked(&self.head().headers) {
            return accept(self, events).unwrap_or_else(|status| self.reply().status(status));
        }
        self.reply().watch(events)
    }
}

fn end(call: &Call) -> impl Future<Output = ()> + Send + use<> {
    let earliest = Instant::now() + SHORTEST;
    let shutdown = call.head().extensions.get::<Shutdown>().cloned();
    let mut is_withdrawn = call.received.version.is_withdrawn.subscribe();
    // Up to twice the default, so that watches that began together do not all come back together.
    let spread = 1.0 + f64::from(uuid::Uuid::new_v4().as_bytes()[0]) / 256.0;
    let timeout = call.request().options().timeout();
    let timeout = timeout.unwrap_or_else(|| call.received.watch_timeout.mul_f64(spread));
    async move {
        let server_stops = async {
            shutdown?.wait().await;
            sleep_until(earliest).await;
            Some(())
        };
        let kind_is_withdrawn = async {
            _ = is_withdrawn.wait_for(|&is_withdrawn| is_withdrawn).await;
            sleep(LAST_EVENTS).await;
        };
        tokio::select! {
            () = sleep(timeout) => {}
            Some(()) = server_stops => {}
            () = kind_is_withdrawn => {}
        }
    }
}
