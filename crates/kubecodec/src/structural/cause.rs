//! Gathering the causes of a 422, within bounds.

use std::collections::HashSet;
use std::fmt::Display;

use serde_json::Value;

use crate::budget;
pub(super) use crate::object::status::cause::{json, quoted, shown};
use crate::object::status::{Cause, MAX_CAUSES_BYTES};

/// Otherwise a small body could get an answer hundreds of times its size.
const MAX_CAUSES: usize = 1000;
const STEPS_PER_CAUSE: usize = 50;
/// More would not fit a message.
const MAX_CHOICES: usize = 1000;

#[derive(Default)]
pub(super) struct Causes {
    list: Vec<Cause>,
    bytes: usize,
}

impl Causes {
    pub(super) fn push(&mut self, cause: Cause) {
        // Most of those that an alternative makes are thrown away, so their number alone bounds nothing.
        _ = budget::spend(STEPS_PER_CAUSE + cause.size() / 4);
        self.keep(cause);
    }

    pub(super) fn append(&mut self, other: Self) {
        other.list.into_iter().for_each(|cause| self.keep(cause));
    }

    fn keep(&mut self, cause: Cause) {
        if !self.is_full() {
            self.bytes += cause.size();
            self.list.push(cause);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.list.len() >= MAX_CAUSES || self.bytes >= MAX_CAUSES_BYTES
    }

    pub(super) fn into_list(self) -> Vec<Cause> {
        self.list
    }

    /// Without the repeats that come from two schemas with the same rule.
    pub(super) fn finish(mut self) -> Vec<Cause> {
        let mut seen = HashSet::new();
        self.list.retain(|cause| seen.insert(cause.to_string()));
        self.list
    }
}

pub(super) fn invalid(field: impl Display, value: &Value, detail: impl Display) -> Cause {
    Cause::invalid_value(field.to_string(), value, detail)
}

pub(super) fn duplicate(field: impl Display, value: &Value) -> Cause {
    Cause::duplicate(field.to_string(), value)
}

pub(super) fn not_supported(field: String, value: &Value, choices: &[Value]) -> Cause {
    let text = |choice: &Value| choice.as_str().map_or_else(|| json(choice), str::to_owned);
    Cause::unsupported(field, value, choices.iter().take(MAX_CHOICES).map(text))
}
