//! Counts what YAML grows to, so that aliases and merges stop at a limit before anything is written.

use crate::error::Result;
use crate::limits::Limits;

/// Beyond one object's worth, aliases outside list items may add this multiple of the input.
const STREAM_EXPANSION: usize = 16;

pub(super) struct Budget {
    limits: Limits,
    /// Of the list entry that is being read, or else of the document.
    current: Spent,
    /// The document's, set aside while its entries are read.
    around_entries: Option<Spent>,
    /// What aliases may still add, so that many small documents cannot each claim the object limit.
    left_for_documents: usize,
    aliased_in_entries: usize,
}

#[derive(Clone, Copy, Default)]
struct Spent {
    /// At most the bytes of JSON that the text itself makes.
    spelled: usize,
    aliased: usize,
    /// Nested merges move the same members again at each level.
    merged: usize,
}

impl Budget {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            limits,
            current: Spent::default(),
            around_entries: None,
            left_for_documents: limits.object_size(),
            aliased_in_entries: 0,
        }
    }

    pub(super) fn add_input(&mut self, bytes: usize) {
        let earned = bytes.saturating_mul(STREAM_EXPANSION);
        self.left_for_documents = self.left_for_documents.saturating_add(earned);
    }

    /// A document or an entry has ended.
    pub(super) fn next_object(&mut self) {
        self.current = Spent::default();
    }

    pub(super) fn enter_entries(&mut self) {
        self.around_entries = Some(std::mem::take(&mut self.current));
    }

    pub(super) fn leave_entries(&mut self) {
        self.current = self.around_entries.take().unwrap_or_default();
    }

    pub(super) fn spell(&mut self, bytes: usize) -> Result<()> {
        self.limits.check_object_size(add(&mut self.current.spelled, bytes))
    }

    pub(super) fn merge(&mut self, bytes: usize) -> Result<()> {
        self.limits.check_object_size(add(&mut self.current.merged, bytes))
    }

    pub(super) fn alias(&mut self, bytes: usize) -> Result<()> {
        self.limits.check_aliases(add(&mut self.current.aliased, bytes))?;
        if self.around_entries.is_some() {
            return self.limits.check_list_aliases(add(&mut self.aliased_in_entries, bytes));
        }
        let left = self.left_for_documents.checked_sub(bytes);
        self.left_for_documents = left.ok_or_else(|| self.limits.object_too_large())?;
        Ok(())
    }
}

fn add(total: &mut usize, bytes: usize) -> usize {
    *total = total.saturating_add(bytes);
    *total
}
