//! Computing that must not hold up the runtime.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, mpsc};

use kubecodec::Status;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::PANICKED;

type Work = Box<dyn FnOnce() + Send>;

/// The threads of one server for what is no stage of a write. Servers share none, since a runtime whose time is
/// paused would skip ahead while it waited for the work of another.
pub(crate) struct SideThreads {
    /// A tree is many times its object, so few are built at once. Small objects do not wait for large ones.
    pub small_trees: Threads,
    pub large_trees: Threads,
    /// They are not the writes' own, since a write keeps its allowance while it waits for admission.
    pub small_expressions: Threads,
    pub large_expressions: Threads,
}

impl SideThreads {
    pub(super) fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            small_trees: Threads::any(16),
            large_trees: Threads::always_the_same(),
            small_expressions: Threads::any(4 * cores),
            large_expressions: Threads::any(cores.div_ceil(2)),
        }
    }
}

/// A number of threads, for which work waits in turn.
#[derive(Clone)]
pub(crate) struct Threads {
    free: Arc<Semaphore>,
    /// Started on first use. It ends with the last clone.
    own: Option<Arc<OnceLock<mpsc::Sender<Work>>>>,
}

impl Threads {
    /// So many of the runtime's blocking threads.
    pub(crate) fn any(count: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(count)), own: None }
    }

    /// For work that takes much memory. Allocators keep what a thread has freed for that thread, so on
    /// changing threads the process would soon hold the largest job once for each of them.
    pub(super) fn always_the_same() -> Self {
        Self { own: Some(Arc::default()), ..Self::any(1) }
    }

    /// A panic is a 500. Work that has begun keeps its thread even if the caller goes.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Status> {
        let turn = self.free.clone().acquire_owned().await.map_err(Status::internal)?;
        let own = self.own.clone();
        // A blocking thread also waits for our own, so that a runtime with paused time knows of the work.
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            match own {
                Some(own) => run_on(own.get_or_init(start_thread), work),
                None => Some(work()),
            }
        });
        task.await.ok().flatten().ok_or_else(panicked)
    }
}

/// For work that takes less than handing it over would be worth. A panic is a 500.
pub(super) fn run_in_place<T>(work: impl FnOnce() -> T) -> Result<T, Status> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| panicked())
}

fn panicked() -> Status {
    Status::internal(format_args!("a hook or the server has {PANICKED}"))
}

fn start_thread() -> mpsc::Sender<Work> {
    let (sender, queue) = mpsc::channel::<Work>();
    std::thread::spawn(move || {
        for work in queue {
            // The caller learns of a panic by getting no result.
            drop(catch_unwind(AssertUnwindSafe(work)));
        }
    });
    sender
}

fn run_on<T: Send + 'static>(
    thread: &mpsc::Sender<Work>,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let runtime = Handle::current();
    let (sender, result) = mpsc::channel();
    let work = move || {
        let _context = runtime.enter();
        drop(sender.send(work()));
    };
    thread.send(Box::new(work)).ok()?;
    result.recv().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn keeps_its_thread_through_a_panic() {
        let threads = Threads::always_the_same();
        let first = threads.run(|| std::thread::current().id()).await.unwrap();
        assert_eq!(threads.run::<()>(|| panic!("in a hook")).await.unwrap_err().code(), 500);
        assert_eq!(threads.run(|| std::thread::current().id()).await.unwrap(), first);
    }
}
