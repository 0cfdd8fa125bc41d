//! The faults and warnings of one object.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use kubecodec::{Cause, Warnings};
use serde_json::Value;

/// The most causes that a refusal has.
pub(super) const MAX_CAUSES: usize = 100;

pub(super) struct Report<'a> {
    pub root: &'a Value,
    pub old_root: Option<&'a Value>,
    pub subresource: &'a str,
    pub findings: &'a RefCell<Findings>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub causes: Vec<Cause>,
    pub warnings: Warnings,
    /// Set while the stored object is checked, whose faults are only counted.
    pub is_excusing: bool,
    /// How often the stored object has each fault.
    excused: HashMap<u64, usize>,
    hasher: RandomState,
}

impl Findings {
    pub(super) fn is_full(&self) -> bool {
        self.causes.len() >= MAX_CAUSES
    }

    pub(super) fn add(&mut self, cause: Cause) {
        // An element keeps its excuse when it moves in its list.
        let field =
            cause.field().split('[').map(|step| step.trim_start_matches(|c: char| c.is_ascii_digit()));
        let key = self.hasher.hash_one((Vec::from_iter(field), cause.message()));
        if self.is_excusing {
            *self.excused.entry(key).or_default() += 1;
        } else if let Some(count @ 1..) = self.excused.get_mut(&key) {
            *count -= 1;
        } else if !self.causes.contains(&cause) {
            self.causes.push(cause);
        }
    }
}
