//! The cap on requests that wait for their response to begin.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::request::Parts;
use kubecodec::{ResourcePath, Status, Verb};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub(super) const PROBES: [&str; 3] = ["healthz", "livez", "readyz"];
/// Where a proxy has its own probes, since those at the root are its cluster's.
const PROXY_PAGES: &str = "kubecodec/";
const MAX_DESCRIPTIONS: usize = 400;

pub(crate) struct InFlight {
    reads: Arc<Semaphore>,
    writes: Arc<Semaphore>,
    /// Discovery has places of its own. The aggregator takes a whole group out of service if it is refused.
    descriptions: Arc<Semaphore>,
}

/// An extension with the place that the listener gave a request. A server that authenticates takes the count
/// over, through whatever layers, so that strangers hold no place.
#[derive(Clone)]
pub(crate) struct Place {
    in_flight: Arc<InFlight>,
    permit: Arc<Mutex<Option<OwnedSemaphorePermit>>>,
}

/// Frees the place when it is dropped, whoever has kept the extension.
pub(crate) struct PlaceGuard(pub Place);

impl Place {
    pub(super) fn new(in_flight: &Arc<InFlight>, permit: Option<OwnedSemaphorePermit>) -> Self {
        Self { in_flight: in_flight.clone(), permit: Arc::new(Mutex::new(permit)) }
    }

    /// Frees the place, and gives the means to take one later.
    pub(crate) fn take_over(self) -> Arc<InFlight> {
        self.free();
        self.in_flight
    }

    fn free(&self) {
        crate::lock(&self.permit).take();
    }
}

impl Drop for PlaceGuard {
    fn drop(&mut self) {
        self.0.free();
    }
}

impl InFlight {
    pub(super) fn new(reads: usize, writes: usize) -> Self {
        let places = |count: usize| Arc::new(Semaphore::new(count.min(Semaphore::MAX_PERMITS)));
        Self { reads: places(reads), writes: places(writes), descriptions: places(MAX_DESCRIPTIONS) }
    }

    /// The place of a request, or `None` for a watch or a probe, which need none.
    pub(crate) fn enter(
        &self,
        head: &Parts,
        resource: Option<&ResourcePath>,
    ) -> Result<Option<OwnedSemaphorePermit>, Status> {
        let path = head.uri.path().trim_matches('/');
        let (places, name) = match resource {
            _ if !head.method.is_safe() => (&self.writes, "writes"),
            Some(resource) if resource.verb(&head.method, head.uri.query()) == Some(Verb::Watch) => {
                return Ok(None);
            }
            None if PROBES.contains(&path.strip_prefix(PROXY_PAGES).unwrap_or(path)) => return Ok(None),
            None if describes_the_server(path) => (&self.descriptions, "requests for discovery"),
            _ => (&self.reads, "reads"),
        };
        let full =
            |_| Status::too_many_requests(format!("too many {name} are in flight"), Duration::from_secs(1));
        places.clone().try_acquire_owned().map(Some).map_err(full)
    }
}

/// For a path that is no resource's.
fn describes_the_server(path: &str) -> bool {
    matches!(path, "version" | "metrics")
        || matches!(path.split('/').next(), Some("api" | "apis" | "openapi"))
}
