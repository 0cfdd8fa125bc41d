//! The messages that are open, and the path through them.

use std::ops::Range;

use super::plan::{JsonPlan, Member};
use super::scan::Item;
use crate::error::Error;

pub(super) struct Frame<'a> {
    pub plan: &'a JsonPlan,
    /// Where it starts in the output.
    pub start: usize,
    /// The levels of JSON that are open, its own and that of the array or map at hand included.
    pub depth: usize,
    pub state: State,
    pub first_item: usize,
    /// The items of the members that are still to come.
    pub pending: Range<usize>,
    /// One past the member at hand.
    pub next_member: usize,
    /// The first item of the array or map at hand.
    pub first_element: usize,
    /// Its items that are still to come.
    pub elements: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    BeforeMembers,
    InValue,
    InArray,
    InMap,
}

impl<'a> Frame<'a> {
    #[inline]
    pub(super) fn new(plan: &'a JsonPlan, start: usize, depth: usize) -> Self {
        let (state, pending, elements) = (State::BeforeMembers, 0..0, 0..0);
        Self { plan, start, depth, state, first_item: 0, pending, next_member: 0, first_element: 0, elements }
    }

    /// Whether a message inside `parents` is the root's `metadata`.
    #[inline]
    pub(super) fn is_root_metadata(parents: &[Self]) -> bool {
        matches!(parents, [root] if root.state == State::InValue && root.member().name == "metadata")
    }

    #[inline]
    pub(super) fn member(&self) -> &'a Member {
        &self.plan.members[self.next_member - 1]
    }
}

/// Adds the path of the value at hand.
pub(super) fn locate(error: Error, frames: &[Frame<'_>], items: &[Item], input: &[u8]) -> Error {
    frames.iter().rev().fold(error, |error, frame| {
        let next = frame.elements.start;
        let error = match frame.state {
            State::BeforeMembers => return error,
            State::InArray if next > frame.first_element => error.in_element(next - 1 - frame.first_element),
            State::InMap if next > frame.first_element => {
                error.in_field(String::from_utf8_lossy(&input[items[next - 2].range()]))
            }
            _ => error,
        };
        if frame.plan.is_union { error } else { error.in_field(&frame.member().name) }
    })
}
