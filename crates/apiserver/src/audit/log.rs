//! The author's writer, on a thread of its own so that it never holds up the runtime.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use kubecodec::Status;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::PANICKED;

const MAX_QUEUED_BYTES: u32 = 16 << 20;
/// How long a request waits for the writer.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The thread ends when the last clone is dropped and the queue is empty.
#[derive(Clone, Debug)]
pub(crate) struct Log {
    queue: mpsc::Sender<Entry>,
    room: Arc<Semaphore>,
}

struct Entry {
    line: Vec<u8>,
    outcome: oneshot::Sender<Result<(), Status>>,
    _room: OwnedSemaphorePermit,
}

impl Log {
    pub(crate) fn new(writer: impl Write + Send + 'static) -> Self {
        let (queue, entries) = mpsc::channel();
        // With no thread the queue is closed, and each request is refused.
        if let Err(error) = std::thread::Builder::new().name("audit".into()).spawn(|| run(writer, entries)) {
            tracing::error!(%error, "cannot start the thread of the audit log");
        }
        Self { queue, room: Arc::new(Semaphore::new(MAX_QUEUED_BYTES as usize)) }
    }

    /// Completes once the writer has the line. After a timeout the line is still in the queue.
    pub(super) async fn write(&self, line: Vec<u8>) -> Result<(), Status> {
        match tokio::time::timeout(TIMEOUT, self.enqueue(line)).await {
            Ok(Ok(outcome)) => outcome,
            _ => Err(crate::unavailable("the server's audit log takes no more records")),
        }
    }

    pub(super) fn write_later(&self, line: Vec<u8>) {
        drop(self.enqueue(line));
    }

    /// Completes once the writer has every line so far.
    pub(crate) async fn flush(&self) {
        if let Err(cause) = self.write(Vec::new()).await {
            tracing::error!(%cause, "audit records are still unwritten");
        }
    }

    fn enqueue(&self, line: Vec<u8>) -> oneshot::Receiver<Result<(), Status>> {
        let (outcome, written) = oneshot::channel();
        let size = u32::try_from(line.len()).unwrap_or(u32::MAX).min(MAX_QUEUED_BYTES);
        let Ok(room) = self.room.clone().try_acquire_many_owned(size) else {
            report_lost(&line, "the queue is full");
            return written;
        };
        if let Err(mpsc::SendError(entry)) = self.queue.send(Entry { line, outcome, _room: room }) {
            report_lost(&entry.line, "the thread has ended");
        }
        written
    }
}

fn run(mut writer: impl Write, entries: mpsc::Receiver<Entry>) {
    let mut may_be_torn = false;
    for Entry { line, outcome, _room } in entries {
        let write = || {
            // Part of a line that failed must not spoil the next.
            if may_be_torn {
                writer.write_all(b"\n")?;
            }
            writer.write_all(&line)?;
            writer.flush()
        };
        let written = match catch_unwind(AssertUnwindSafe(write)) {
            Ok(Ok(())) => Ok(()),
            Ok(Err(error)) => {
                report_lost(&line, &error.to_string());
                Err(Status::internal("the audit record cannot be written; the server's log tells why"))
            }
            Err(_) => {
                report_lost(&line, "the writer panicked");
                Err(Status::internal(format_args!("the audit writer {PANICKED}")))
            }
        };
        may_be_torn = written.is_err();
        _ = outcome.send(written);
    }
}

fn report_lost(line: &[u8], cause: &str) {
    let record = String::from_utf8_lossy(line.trim_ascii_end());
    tracing::error!(cause, %record, "the audit log lacks a record");
}
