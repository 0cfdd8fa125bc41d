//! Where the computing of writes is done, and how much each may take.
//!
//! What a write costs shows only while it runs: a patch of seven bytes can meet an object of megabytes. So it
//! is tried with a small allowance, and if that is spent, again with a larger one. Large allowances wait for
//! each other, and the small writes pass them.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use kubecodec::{Status, patch};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::admission::Admitting;
use crate::budget::Budget;
use crate::store::threads::Threads;

/// More than the cores, so that a few blocking hooks do not hold up the other small writes.
const SMALL_WRITES_PER_CORE: usize = 8;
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

/// What one write may take for now. Dropping it stops the work.
pub(super) struct Allowance {
    pub budget: patch::Budget,
    bytes: usize,
    is_small: bool,
    threads: Threads,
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
        let mut allowance = self.first_allowance(body_bytes).await?;
        loop {
            let (stages, budget) = (stages.clone(), allowance.budget.clone());
            match allowance.run(move || stages(budget)).await {
                Err(refusal) => allowance = self.next_allowance(allowance, refusal).await?,
                outcome => return outcome,
            }
        }
    }

    pub(super) async fn first_allowance(&self, body_bytes: usize) -> Result<Allowance, Status> {
        if body_bytes > SMALL_BODY {
            return self.allowance(false, LARGE_MEMORY).await;
        }
        self.allowance(true, SMALL_MEMORY).await
    }

    /// `refusal` is what the write has failed with. It is the answer unless more would help.
    pub(super) async fn next_allowance(&self, last: Allowance, refusal: Status) -> Result<Allowance, Status> {
        let lacked_memory = last.budget.memory_used() > last.bytes;
        if !last.budget.is_spent() || !(last.is_small || lacked_memory) {
            return Err(refusal);
        }
        if !last.is_small && last.bytes == self.large.memory.bytes {
            let share = "which is half of the server's memory budget";
            return Err(Status::new(refusal.code(), refusal.reason(), format!("{refusal}, {share}")));
        }
        let bytes = (last.bytes * GROWTH).max(last.budget.memory_used());
        drop(last);
        self.allowance(false, bytes).await
    }

    async fn allowance(&self, is_small: bool, bytes: usize) -> Result<Allowance, Status> {
        let (lane, budget) = if is_small {
            (&self.small, patch::Budget::new().with_steps(SMALL_STEPS))
        } else {
            (&self.large, patch::Budget::new())
        };
        let bytes = bytes.min(lane.memory.bytes);
        let memory = lane.memory.reserve(bytes).await?;
        let threads = if bytes > LARGE_MEMORY { &self.largest } else { &lane.threads };
        Ok(Allowance {
            budget: budget.with_memory(bytes),
            bytes,
            is_small,
            threads: threads.clone(),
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
        // The work goes on for a moment after its request has gone, so it is the work that holds the memory.
        let memory = std::mem::take(&mut self.memory);
        let (outcome, memory) = self.threads.run(move || (work(), memory)).await?;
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
