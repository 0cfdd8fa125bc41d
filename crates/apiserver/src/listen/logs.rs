//! Standard error, behind a queue, so that a full disk or an unread pipe costs lines and not requests.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

const MAX_QUEUED_BYTES: usize = 4 << 20;

static QUEUED_BYTES: AtomicUsize = AtomicUsize::new(0);
static DROPPED: AtomicU64 = AtomicU64::new(0);
static QUEUE: LazyLock<Sender<Vec<u8>>> = LazyLock::new(|| {
    let (sender, lines) = mpsc::channel::<Vec<u8>>();
    // If there is no thread, the queue is closed, and every line counts as dropped.
    _ = std::thread::Builder::new().name("logs".into()).spawn(move || {
        for line in lines {
            settle(line.len(), io::stderr().write_all(&line).is_ok());
        }
    });
    sender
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

fn settle(bytes: usize, is_written: bool) {
    DROPPED.fetch_add(u64::from(!is_written), Relaxed);
    QUEUED_BYTES.fetch_sub(bytes, Relaxed);
}

impl Write for Logs {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let has_room = QUEUED_BYTES.fetch_add(line.len(), Relaxed) < MAX_QUEUED_BYTES;
        if !has_room || QUEUE.send(line.to_vec()).is_err() {
            settle(line.len(), false);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
