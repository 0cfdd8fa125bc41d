//! Long work in short steps, between which the thread goes back to whatever runtime is polling.

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

/// Work is counted in bytes that are converted, and this many take about 0.3 ms. A step must be far shorter
/// than the delay that others can bear, since a busy tokio looks at its sockets only once in 61 polls.
pub(crate) const STEP: usize = 32 << 10;
/// Most replies are done within this, and never pause.
const FIRST_STEP: usize = 16 * STEP;

/// The work of cloning an object, or of checking its type.
pub(crate) const HANDLING: usize = 32;
/// The work of matching an object against selectors.
pub(crate) const SELECTING: usize = 512;

/// The work of passing on bytes that exist already.
pub(crate) const fn copying(bytes: usize) -> usize {
    bytes / 16
}

/// Counts work, and tells when to let others run.
#[derive(Clone, Debug)]
pub(crate) struct Pace {
    left: usize,
}

impl Default for Pace {
    fn default() -> Self {
        Self { left: FIRST_STEP }
    }
}

impl Pace {
    /// For reading another server's body, of which a unit of work can be many bytes.
    pub(crate) fn for_stream() -> Self {
        Self { left: FIRST_STEP / 2 }
    }

    #[inline]
    pub(crate) fn spend(&mut self, work: usize) {
        self.left = self.left.saturating_sub(work);
    }

    /// Starts a new step, for a caller who is about to return `Pending` anyway.
    #[inline]
    pub(crate) fn rest(&mut self) {
        self.left = self.left.max(STEP);
    }

    /// Pending once the step is spent, with the task already woken for the next.
    #[inline]
    pub(crate) fn poll(&mut self, context: &Context<'_>) -> Poll<()> {
        if self.left > 0 {
            return Poll::Ready(());
        }
        self.rest();
        context.waker().wake_by_ref();
        Poll::Pending
    }

    /// Pauses if the step is spent, and then counts the work that comes next.
    #[inline]
    pub(crate) async fn before(&mut self, work: usize) {
        if self.left == 0 {
            poll_fn(|context| self.poll(context)).await;
        }
        self.spend(work);
    }
}

/// Runs work that waits for nothing but its own pauses.
pub(crate) fn without_pauses<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}
