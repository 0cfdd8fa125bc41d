//! The writes that are under way, so that a deleted definition can outlast those that may still create an object.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub(super) struct Writes(Mutex<Ledger>);

#[derive(Default)]
struct Ledger {
    started: u64,
    /// `PLURAL.GROUP`, by the number of writes that started earlier.
    under_way: BTreeMap<u64, String>,
}

/// Ends when it is dropped.
pub(crate) struct Write<'a> {
    writes: &'a Writes,
    number: u64,
}

impl Writes {
    pub(super) fn start(&self, definition: String) -> Write<'_> {
        let mut ledger = self.ledger();
        let number = ledger.started;
        ledger.started += 1;
        ledger.under_way.insert(number, definition);
        Write { writes: self, number }
    }

    /// How many have started so far.
    pub(super) fn count(&self) -> u64 {
        self.ledger().started
    }

    /// Whether the first `count` writes have ended, as far as they are to the objects of this definition.
    pub(super) fn have_ended(&self, count: u64, definition: &str) -> bool {
        self.ledger().under_way.range(..count).all(|(_, name)| name != definition)
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Write<'_> {
    fn drop(&mut self) {
        self.writes.ledger().under_way.remove(&self.number);
    }
}
