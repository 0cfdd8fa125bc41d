//! Bounds on the work and the memory of one write.
//!
//! Whatever loops or builds reports to the meter of its thread, so that no function on the way has to carry
//! one. Once that is spent they may cut their work short with any result, since the write then fails as a whole.

#[cfg(feature = "patch")]
mod stage;

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::error::{Error, ErrorKind, Result};

/// What one write may cost. Past it, the write is a 413. Clones share what is known of that write.
///
/// ```
/// use kubecodec::patch::{Budget, Write};
/// use kubecodec::{Object, Resource};
///
/// let writer = Resource::builder("example.com", "v1", "Widget").build().writer();
/// let write = Write::create(Object::from_json(r#"{"metadata":{"name":"gear"}}"#)?);
/// let budget = Budget::new().with_memory(1000);
/// let refusal = writer.write(None, &write.with_budget(budget.clone()), std::time::SystemTime::now());
/// assert_eq!(refusal.unwrap_err().code(), 413);
/// assert!(budget.is_spent());
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Budget {
    memory: usize,
    steps: usize,
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
#[cfg_attr(not(feature = "patch"), expect(dead_code, reason = "only a writer has a budget"))]
struct Shared {
    is_abandoned: AtomicBool,
    is_spent: AtomicBool,
    most_memory: AtomicUsize,
}

/// What a write has used of its budget so far.
#[derive(Clone, Debug)]
pub(crate) struct Meter {
    budget: Budget,
    memory: usize,
    steps: usize,
}

thread_local! {
    static METER: RefCell<Option<Meter>> = const { RefCell::new(None) };
}

/// Counts work, of which a step takes about ten nanoseconds. Outside of a write it counts nothing.
#[cfg(feature = "patch")]
pub(crate) fn spend(steps: usize) -> Result<()> {
    charge(|meter| meter.steps = meter.steps.saturating_add(steps))
}

/// Counts bytes that are about to be allocated. Nothing is given back, so the sum is above the peak.
pub(crate) fn hold(bytes: usize) -> Result<()> {
    charge(|meter| meter.memory = meter.memory.saturating_add(bytes))
}

fn charge(add: impl FnOnce(&mut Meter)) -> Result<()> {
    METER.with_borrow_mut(|meter| {
        let Some(meter) = meter else { return Ok(()) };
        add(meter);
        if meter.is_spent() {
            Err(Error::new(ErrorKind::Limit, "over the budget of a write"))
        } else {
            Ok(())
        }
    })
}

impl Meter {
    fn is_spent(&self) -> bool {
        self.memory > self.budget.memory
            || self.steps > self.budget.steps
            || self.budget.shared.is_abandoned.load(Relaxed)
    }
}
