//! Bounded waiting.

use std::fmt::Debug;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

/// The longest wait for anything. The garbage collector alone takes 30 s to notice a new kind.
pub const TIMEOUT: Duration = Duration::from_secs(120);

/// Awaits `future`, and panics with `what` after [`TIMEOUT`].
pub async fn within_timeout<T>(what: &str, future: impl Future<Output = T>) -> T {
    timeout(TIMEOUT, future).await.unwrap_or_else(|_| panic!("timed out waiting for {what}"))
}

/// Repeats `attempt` until it succeeds, and panics with its last error after [`TIMEOUT`].
pub async fn eventually<T, E: Debug>(what: &str, mut attempt: impl AsyncFnMut() -> Result<T, E>) -> T {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        match within_timeout(what, attempt()).await {
            Ok(value) => return value,
            Err(error) if Instant::now() >= deadline => panic!("timed out waiting for {what}: {error:?}"),
            Err(_) => sleep(Duration::from_millis(200)).await,
        }
    }
}
