//! The news that a listener is stopping.

use std::io;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

/// Tells long responses, such as watches, that the listener is stopping.
#[derive(Clone, Debug)]
pub struct Shutdown {
    pub(super) stopping: CancellationToken,
    pub(super) drain_timeout: Duration,
}

impl Shutdown {
    /// Completes once the listener stops.
    pub async fn wait(self) {
        self.stopping.cancelled().await;
    }

    /// Completes once the drain timeout has passed too. The listener cannot close a connection that was
    /// upgraded, so whoever has it does that now.
    pub async fn drained(self) {
        self.stopping.cancelled().await;
        tokio::time::sleep(self.drain_timeout).await;
    }
}

/// Completes at the first SIGINT or SIGTERM from now on, or on Windows at Ctrl-C.
///
/// # Errors
/// The signals cannot be handled.
#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Completes at the first SIGINT or SIGTERM from now on, or on Windows at Ctrl-C.
///
/// # Errors
/// The signals cannot be handled.
#[cfg(windows)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
