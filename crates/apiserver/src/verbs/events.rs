//! How a watch is sent, and when it ends.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use http::Response;
use http::request::Parts;
use kubecodec::endpoint::ResourceRequest;
use kubecodec::{Body, Event, Resource, Status};
use tokio::time::{Instant, sleep, sleep_until};

use super::websocket::accept;
use crate::PANICKED;
use crate::kind::Call;
use crate::listen::{Shutdown, websocket};

/// client-go lists afresh after a watch that ended within a second and had no event.
const SHORTEST: Duration = Duration::from_millis(1100);
/// Lets the last deletions of a kind that goes away reach its watchers.
const LAST_EVENTS: Duration = Duration::from_secs(1);

/// A request to watch.
pub(crate) struct Watch<'a> {
    pub head: &'a Parts,
    pub resource: &'a Resource,
    pub request: &'a ResourceRequest,
    /// For one that states no timeout.
    pub default_timeout: Duration,
}

impl Call {
    /// Answers a watch, over WebSocket if the client asks. It also ends at the server's default timeout, at
    /// shutdown, and when the kind goes.
    pub fn watch(&self, events: impl Stream<Item = Event> + Send + 'static) -> Response<Body> {
        let panicked = |_| Event::error(&Status::internal(format_args!("the watch {PANICKED}")));
        let events = AssertUnwindSafe(events).catch_unwind().map(move |event| event.unwrap_or_else(panicked));
        let mut is_withdrawn = self.received.version.is_withdrawn.subscribe();
        let kind_is_withdrawn = async move {
            _ = is_withdrawn.wait_for(|&is_withdrawn| is_withdrawn).await;
            sleep(LAST_EVENTS).await;
        };
        let default_timeout = self.received.watch_timeout;
        let watch =
            Watch { head: self.head(), resource: self.resource(), request: self.request(), default_timeout };
        watch.answer(events.take_until(kind_is_withdrawn))
    }
}

impl Watch<'_> {
    pub(crate) fn answer(&self, events: impl Stream<Item = Event> + Send + 'static) -> Response<Body> {
        let (reply, events) = (self.request.reply(), events.take_until(self.end()));
        if websocket::is_asked(&self.head.headers) {
            return accept(self, events).unwrap_or_else(|status| reply.status(status));
        }
        reply.watch(events)
    }

    fn end(&self) -> impl Future<Output = ()> + Send + use<> {
        let earliest = Instant::now() + SHORTEST;
        let shutdown = self.head.extensions.get::<Shutdown>().cloned();
        // Up to twice the default, so that watches that began together do not all come back together.
        let spread = 1.0 + f64::from(uuid::Uuid::new_v4().as_bytes()[0]) / 256.0;
        let timeout =
            self.request.options().timeout().unwrap_or_else(|| self.default_timeout.mul_f64(spread));
        async move {
            let server_stops = async {
                shutdown?.wait().await;
                sleep_until(earliest).await;
                Some(())
            };
            tokio::select! {
                () = sleep(timeout) => {}
                Some(()) = server_stops => {}
            }
        }
    }
}
