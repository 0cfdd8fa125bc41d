//! Standard error, behind a queue, so that a full disk or an unread pipe costs lines and not requests.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder};

/// The queue itself counts only lines, and a client can make them long.
const MAX_QUEUED_BYTES: usize = 4 << 20;
/// What a shorter line counts as, so that the bytes always run out before the queue's slots do.
const MIN_LINE_BYTES: usize = 256;

static QUEUED_BYTES: AtomicUsize = AtomicUsize::new(0);
static DROPPED: AtomicU64 = AtomicU64::new(0);
static QUEUE: LazyLock<NonBlocking> = LazyLock::new(|| {
    let builder = NonBlockingBuilder::default().buffered_lines_limit(MAX_QUEUED_BYTES / MIN_LINE_BYTES);
    let (queue, worker) = builder.thread_name("logs").finish(Stderr);
    // The thread lasts as long as the process.
    std::mem::forget(worker);
    queue
});

/// Writes to standard error without ever blocking or failing. Each write is one line. Those that cannot be
/// written, or find 4 MiB waiting, are dropped and counted in the [`Metrics`](super::Metrics).
///
/// With tracing-subscriber, it is `fmt().with_writer(Logs::new)`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Logs;

impl Logs {
    /// A writer. All share one queue.
    pub fn new() -> Self {
        Self
    }

    /// Blocks until the queue is empty, but no longer than `limit`. Call it before the process ends.
    pub fn drain(limit: Duration) {
        let start = Instant::now();
        while QUEUED_BYTES.load(Relaxed) > 0 && start.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    pub(super) fn dropped() -> u64 {
        DROPPED.load(Relaxed)
    }
}

impl Write for Logs {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if line.is_empty() {
            return Ok(0);
        }
        if QUEUED_BYTES.fetch_add(cost(line), Relaxed) < MAX_QUEUED_BYTES {
            return QUEUE.clone().write(line);
        }
        DROPPED.fetch_add(1, Relaxed);
        QUEUED_BYTES.fetch_sub(cost(line), Relaxed);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The far end of the queue, which would otherwise lose a line that fails without counting it.
struct Stderr;

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if io::stderr().write_all(line).is_err() {
            DROPPED.fetch_add(1, Relaxed);
        }
        QUEUED_BYTES.fetch_sub(cost(line), Relaxed);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn cost(line: &[u8]) -> usize {
    line.len().max(MIN_LINE_BYTES)
}
