//! The messages that are open, and the path through them.

use super::body::Body;
use super::plan::{Member, ProtobufPlan};
use crate::error::Error;
use crate::format::json::compact::Cursor;

pub(super) struct Frame<'a> {
    pub plan: &'a ProtobufPlan,
    pub body: Body,
    pub state: State,
    /// The index of the member at hand, or of the one that is expected next.
    pub member: usize,
    /// How many elements or entries of it have been started.
    pub count: usize,
    /// Where the value, element or entry at hand starts in the output.
    pub value_start: usize,
    /// Where the entry at hand has its key in the JSON.
    pub entry_key: usize,
    /// Where the entry at hand has its content in the output.
    pub entry_content: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    BetweenMembers,
    /// A union's member has been chosen, but not read.
    AtVariant,
    InValue,
    InArray,
    InMap,
}

impl<'a> Frame<'a> {
    #[inline]
    pub(super) fn new(plan: &'a ProtobufPlan, body: Body) -> Self {
        Self {
            plan,
            body,
            state: State::BetweenMembers,
            member: 0,
            count: 0,
            value_start: 0,
            entry_key: 0,
            entry_content: 0,
        }
    }

    #[inline]
    pub(super) fn member(&self) -> &'a Member {
        &self.plan.members[self.member]
    }

    #[inline]
    pub(super) fn end_member(&mut self) {
        self.state = State::BetweenMembers;
        self.member += 1;
    }
}

/// Adds the path of the value at hand.
pub(super) fn locate(error: Error, frames: &[Frame<'_>], json: &[u8]) -> Error {
    frames.iter().rev().fold(error, |error, frame| {
        let error = match frame.state {
            State::BetweenMembers | State::AtVariant => return error,
            State::InValue => error,
            State::InArray => error.in_element(frame.count - 1),
            State::InMap => error.in_field(Cursor::new(&json[frame.entry_key..]).string().text()),
        };
        if frame.plan.is_union { error } else { error.in_field(&frame.member().name) }
    })
}
