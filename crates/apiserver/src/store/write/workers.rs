//! Where the computing of writes is done, and how much each may take.
//!
//! What a write costs shows only while it runs: a patch of seven bytes can meet an object of megabytes. So it
//! is tried with a small allowance, and if that is spent, again with a larger one. Large allowances wait for
//! each other, and the small writes pass them. The smallest stay on the runtime's thread.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use kubecodec::{Status, patch};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::admission::Admitting;
use crate::budget::Budget;
use crate::store::threads::{Threads, run_in_place};

/// More than the cores, so that a few blocking hooks do not hold up the other small writes.
const SMALL_WRITES_PER_CORE: usize = 8;
/// A write of no more than this mostly holds up the runtime for less than a millisecond. One of a thousand tiny
/// structs takes about ten, and [`SMALL_MEMORY`] ends it if it has many more.
const QUICK_BYTES: usize = 16 << 10;
const QUICK_STEPS: usize = 100_000;
const SMALL_MEMORY: usize = 4 << 20;
const SMALL_STEPS: usize = 3_000_000;
/// A body up to this size takes nothing from the budget, since the listener bounds their number.
const SMALL_BODY: usize = 64 << 10;
/// Each allowance is this many times the last, so little of the work is done twice.
const GROWTH: usize = 8;
/// Writes that may take more run one at a time.
const LARGE_MEMORY: usize = SMALL_MEMORY * GROWTH;
const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// Semaphores count in this unit, so that any budget fits them.
const UNIT: usize = 4 << 10;

pub(crate) struct Workers {
    small: Lane,
    large: Lane,
    largest: Threads,
    bodies: Pool,
}

struct Lane {
    memory: Pool,
    threads: Threads,
}

#[derive(Clone)]
struct Pool {
    bytes: usize,
    free: Arc<Semaphore>,
}

/// Memory that is given back when this is dropped.
#[derive(Default)]
pub(crate) struct Reservation(Option<OwnedSemaphorePermit>);

#[derive(Clone, Copy, PartialEq)]
enum Size {
    Quick,
    Small,
    Large,
}

/// What one write may take for now. Dropping it stops the work.
pub(super) struct Allowance {
    pub budget: patch::Budget,
    bytes: usize,
    size: Size,
    /// `None` while it stays on the runtime's thread.
    threads: Option<Threads>,
    pool: Pool,
    memory: Reservation,
}

impl Workers {
    pub(crate) fn new(budget: Budget) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let lane = |bytes, threads| Lane { memory: Pool::new(bytes), threads: Threads::any(threads) };
        Self {
            small: lane(budget.small_writes(), cores * SMALL_WRITES_PER_CORE),
            large: lane(budget.large_writes(), cores),
            largest: Threads::always_the_same(),
            bodies: Pool::new(budget.bodies()),
        }
    }

    /// Room for a body of up to so many bytes, to be taken before it is read.
    pub(crate) async fn reserve_body(&self, bytes: usize) -> Result<Reservation, Status> {
        if bytes <= SMALL_BODY { Ok(Reservation::default()) } else { self.bodies.reserve(bytes).await }
    }

    /// Runs the stages of a write that stores nothing, with the allowances of one that does.
    pub(crate) async fn check<T: Send + 'static>(
        &self,
        body_bytes: usize,
        stages: impl Fn(patch::Budget) -> Result<T, Status> + Send + Sync + 'static,
    ) -> Result<T, Status> {
        let stages = Arc::new(stages);
        let mut allowance = self.first_allowance(body_bytes, true).await?;
        loop {
            let (stages, budget) = (stages.clone(), allowance.budget.clone());
            match allowance.run(move || stages(budget)).await {
                Err(refusal) => allowance = self.next_allowance(allowance, refusal).await?,
                outcome => return outcome,
            }
        }
    }

    /// `needs_worker` is for a write that may block, or that should not be tried once more than it has to.
    pub(super) async fn first_allowance(
        &self,
        body_bytes: usize,
        needs_worker: bool,
    ) -> Result<Allowance, Status> {
        match body_bytes {
            ..=QUICK_BYTES if !needs_worker => self.allowance(Size::Quick, SMALL_MEMORY).await,
            ..=SMALL_BODY => self.allowance(Size::Small, SMALL_MEMORY).await,
            _ => self.allowance(Size::Large, LARGE_MEMORY).await,
        }
    }

    /// Moves the write to a worker if the stored value that it has met is large.
    pub(super) fn fit_to_stored(&self, allowance: &mut Allowance, bytes: usize) {
        if bytes > QUICK_BYTES {
            allowance.threads.get_or_insert_with(|| self.small.threads.clone());
        }
    }

    /// `refusal` is what the write has failed with. It is the answer unless more would help.
    pub(super) async fn next_allowance(&self, last: Allowance, refusal: Status) -> Result<Allowance, Status> {
        let (is_large, lacked_memory) = (last.size == Size::Large, last.budget.memory_used() > last.bytes);
        if !last.budget.is_spent() || (is_large && !lacked_memory) {
            return Err(refusal);
        }
        if last.size == Size::Quick && !lacked_memory {
            drop(last);
            return self.allowance(Size::Small, SMALL_MEMORY).await;
        }
        if is_large && last.bytes == self.large.memory.bytes {
            let share = "which is half of the server's memory budget";
            return Err(Status::new(refusal.code(), refusal.reason(), format!("{refusal}, {share}")));
        }
        let bytes = (last.bytes * GROWTH).max(last.budget.memory_used());
        drop(last);
        self.allowance(Size::Large, bytes).await
    }

    async fn allowance(&self, size: Size, bytes: usize) -> Result<Allowance, Status> {
        let (lane, budget) = match size {
            Size::Quick => (&self.small, patch::Budget::new().with_steps(QUICK_STEPS)),
            Size::Small => (&self.small, patch::Budget::new().with_steps(SMALL_STEPS)),
            Size::Large => (&self.large, patch::Budget::new()),
        };
        let bytes = bytes.min(lane.memory.bytes);
        let memory = lane.memory.reserve(bytes).await?;
        let threads = if bytes > LARGE_MEMORY { &self.largest } else { &lane.threads };
        Ok(Allowance {
            budget: budget.with_memory(bytes),
            bytes,
            size,
            threads: (size != Size::Quick).then(|| threads.clone()),
            pool: lane.memory.clone(),
            memory,
        })
    }
}

impl Pool {
    fn new(bytes: usize) -> Self {
        let units = (bytes / UNIT).clamp(1, u32::MAX as usize);
        Self { bytes: units * UNIT, free: Arc::new(Semaphore::new(units)) }
    }

    /// What is larger than the pool takes all of it.
    async fn reserve(&self, bytes: usize) -> Result<Reservation, Status> {
        let units = bytes.min(self.bytes).div_ceil(UNIT) as u32;
        match tokio::time::timeout(LONGEST_WAIT, self.free.clone().acquire_many_owned(units)).await {
            Ok(permit) => Ok(Reservation(permit.ok())),
            Err(_) => {
                let why = format!(
                    "other writes are using all {} bytes of their share of the memory budget",
                    self.bytes
                );
                Err(Status::too_many_requests(why, Duration::from_secs(1)))
            }
        }
    }
}

impl Reservation {
    pub(crate) fn shrink_to(&mut self, bytes: usize) {
        if let Some(permit) = &mut self.0 {
            drop(permit.split(permit.num_permits().saturating_sub(bytes.div_ceil(UNIT))));
        }
    }
}

impl Allowance {
    /// Afterwards it holds only what the write has used, which another try will need too. A panic is a 500.
    pub(super) async fn run<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        let outcome = self.run_part(work).await;
        self.memory.shrink_to(self.budget.memory_used());
        outcome
    }

    /// The same for work that more will follow, so it gives nothing back.
    pub(super) async fn run_part<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        let Some(threads) = &self.threads else { return run_in_place(work)? };
        // The work goes on for a moment after its request has gone, so it is the work that holds the memory.
        let memory = std::mem::take(&mut self.memory);
        let (outcome, memory) = threads.run(move || (work(), memory)).await?;
        self.memory = memory;
        outcome
    }

    /// Awaits admission. If that may take as long as a webhook does, other writes have the memory meanwhile.
    pub(super) async fn wait_for(
        &mut self,
        admitting: &Admitting,
        verdict: impl Future<Output = Result<(), Status>>,
    ) -> Result<(), Status> {
        if !admitting.may_call_webhooks() {
            return verdict.await;
        }
        let units = self.memory.0.take().map_or(0, |permit| permit.num_permits());
        verdict.await?;
        self.memory = self.pool.reserve(units * UNIT).await?;
        Ok(())
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        self.budget.abandon();
    }
}
