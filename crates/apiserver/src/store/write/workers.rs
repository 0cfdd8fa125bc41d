//! Where the computing of writes is done: a large apply takes seconds, which the runtime's threads cannot spare.

use std::num::NonZero;
use std::sync::Arc;

use kubecodec::Status;
use tokio::sync::Semaphore;

/// More than the cores, so that a few large writes or blocking hooks do not hold up the small ones.
const PER_CORE: usize = 8;

pub(crate) struct Workers(Arc<Semaphore>);

impl Workers {
    pub(crate) fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self(Arc::new(Semaphore::new(cores * PER_CORE)))
    }

    /// A panic of `work` is a 500.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        let permit = self.0.clone().acquire_owned().await.map_err(Status::internal)?;
        // The work goes on if its request is given up, so it is the work that holds the permit.
        let task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work()
        });
        task.await.map_err(|error| {
            tracing::error!(%error, "a write failed");
            Status::internal("the write could not be carried out; the server's log tells why")
        })?
    }
}
