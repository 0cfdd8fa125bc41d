//! Setting a budget, and running a stage of a write within it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Budget, METER, Meter};
use crate::object::Status;

impl Budget {
    /// 2 GiB of memory, and 500 million steps, which take some seconds.
    pub fn new() -> Self {
        Self { memory: 2 << 30, steps: 500_000_000, shared: Arc::default() }
    }

    /// Sets about how many bytes the trees, field sets and compiled patterns of the write may take.
    #[must_use]
    pub fn with_memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Sets how much work validation and a JSON patch may be. All else is in step with the memory.
    #[must_use]
    pub fn with_steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// Makes the write fail soon, on whichever thread it runs, since nobody waits for it any more.
    pub fn abandon(&self) {
        self.shared.is_abandoned.store(true, Relaxed);
    }

    /// Runs `work` within the budget, which counts the [expressions](crate::cel) and the patches that it runs.
    ///
    /// # Errors
    /// 413 if the budget is spent, and 503 if it is abandoned.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Result<T, Status> {
        let (outcome, _) = Meter::new(self.clone()).run(|| Ok(work()))?;
        Ok(outcome)
    }

    /// Whether the write has failed for want of budget, so that it might succeed with more.
    pub fn is_spent(&self) -> bool {
        self.shared.is_spent.load(Relaxed)
    }

    /// The most bytes that a try at the write has counted.
    pub fn memory_used(&self) -> usize {
        self.shared.most_memory.load(Relaxed)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new()
    }
}

/// Puts back the meter of an outer write, even if a hook panics.
struct Outer(Option<Meter>);

impl Drop for Outer {
    fn drop(&mut self) {
        METER.set(self.0.take());
    }
}

impl Meter {
    pub(crate) fn new(budget: Budget) -> Self {
        Self { budget, memory: 0, steps: 0 }
    }

    /// Runs one stage of a write, and gives the meter as that has left it.
    pub(crate) fn run<T>(self, stage: impl FnOnce() -> Result<T, Status>) -> Result<(T, Self), Status> {
        let outer = Outer(METER.replace(Some(self)));
        let outcome = stage();
        let meter = METER.take().expect("only this function takes the meter away");
        drop(outer);

        let Budget { memory, steps, shared } = &meter.budget;
        shared.most_memory.fetch_max(meter.memory, Relaxed);
        if !meter.is_spent() {
            return Ok((outcome?, meter));
        }
        if shared.is_abandoned.load(Relaxed) {
            return Err(Status::service_unavailable("the write was given up"));
        }
        shared.is_spent.store(true, Relaxed);
        let limit = if meter.memory > *memory {
            format!("{memory} bytes of memory")
        } else {
            format!("{steps} steps")
        };
        Err(Status::request_entity_too_large(format!("the write is over its budget of {limit}")))
    }
}
