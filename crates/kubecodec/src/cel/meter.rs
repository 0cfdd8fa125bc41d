//! What evaluation may cost, and how it fails.

use std::borrow::Cow;
use std::cell::Cell;

use super::access::Question;
use crate::budget;

/// Kubernetes' limits, in its units, for one expression and for all those of a write.
const MAX_EXPRESSION_COST: usize = 1_000_000;
const MAX_TOTAL_COST: usize = 10_000_000;
/// Kubernetes counts some work as one unit whatever its size, so time and memory have limits of their own.
const MAX_STEPS: usize = 500_000_000;
const MAX_BYTES: usize = 128 << 20;

#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// An error of the language, which `||` and `&&` can absorb.
    Failed(Cow<'static, str>),
    /// The same, for operands of the wrong type.
    NoOverload,
    /// One expression has cost too much.
    OverLimit,
    /// All of them together have, or the write has been given up.
    OverBudget,
    /// It can go on only with the authorizer's answer.
    Asks(Box<Question>),
    /// The variable at this position has to be worked out first, where the stack is shallow.
    Needs(usize),
}

impl Fault {
    pub(crate) fn new(why: impl Into<Cow<'static, str>>) -> Self {
        Self::Failed(why.into())
    }

    pub(crate) fn is_fatal(&self) -> bool {
        !matches!(self, Self::Failed(_) | Self::NoOverload)
    }
}

/// Counts for all the expressions of one write.
#[derive(Default)]
pub(crate) struct Meter {
    cost: Cell<usize>,
    total_cost: Cell<usize>,
    steps: Cell<usize>,
    bytes: Cell<usize>,
    /// Those of a policy's variables, which outlast the expression.
    kept_bytes: Cell<usize>,
    most_bytes: Cell<usize>,
}

impl Meter {
    pub(super) fn start_expression(&self) {
        self.cost.set(0);
        self.bytes.set(0);
    }

    /// Lowers what all further expressions may cost together.
    pub(super) fn limit_total_cost(&self, cost: usize) {
        self.total_cost.set(self.total_cost.get().max(MAX_TOTAL_COST.saturating_sub(cost)));
    }

    /// Runs an expression within another. It has its own limit of cost, and what it builds is kept.
    pub(super) fn apart<T>(&self, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        let (cost, bytes) = (self.cost.replace(0), self.bytes.get());
        let outcome = work();
        self.cost.set(cost);
        let built = self.bytes.replace(bytes).saturating_sub(bytes);
        if outcome.is_ok() {
            add(&self.kept_bytes, built);
        }
        outcome
    }

    /// Counts Kubernetes' units. Never charge more than it does, or a write that it accepts is refused.
    pub(super) fn charge(&self, cost: usize) -> Result<(), Fault> {
        if add(&self.cost, cost) > MAX_EXPRESSION_COST {
            return Err(Fault::OverLimit);
        }
        if add(&self.total_cost, cost) > MAX_TOTAL_COST {
            return Err(Fault::OverBudget);
        }
        Ok(())
    }

    /// Counts work, in the steps of [`budget::spend`].
    pub(super) fn spend(&self, steps: usize) -> Result<(), Fault> {
        if add(&self.steps, steps) > MAX_STEPS || budget::spend(steps).is_err() {
            return Err(Fault::OverBudget);
        }
        Ok(())
    }

    /// Counts bytes that are about to be allocated and filled. The write is told of the peak only.
    pub(super) fn hold(&self, bytes: usize) -> Result<(), Fault> {
        let held = add(&self.bytes, bytes).saturating_add(self.kept_bytes.get());
        if held > MAX_BYTES {
            return Err(Fault::OverLimit);
        }
        if held > self.most_bytes.get() {
            budget::hold(held - self.most_bytes.replace(held)).map_err(|_| Fault::OverBudget)?;
        }
        self.spend(bytes / 16)
    }

    /// Runs a test. Whatever that builds is gone when it ends.
    pub(super) fn releasing(&self, test: impl FnOnce() -> Result<bool, Fault>) -> Result<bool, Fault> {
        let before = self.bytes.get();
        let outcome = test();
        self.bytes.set(before);
        outcome
    }
}

fn add(counter: &Cell<usize>, amount: usize) -> usize {
    counter.set(counter.get().saturating_add(amount));
    counter.get()
}
