//! JSON to protobuf, in one pass over the JSON.

mod body;
mod merge;
mod plan;
mod scalar;

use std::mem;

use kubecodec_schema::{Layout, MessageId, ValueType};

use self::body::{Bodies, Body, ParkedId, close_field, open_field};
use self::plan::{Member, Plan, Role};
use self::scalar::wrong_type;
use super::plans::Plans;
use super::unknown::unknown_field;
use super::{Transcoder, Unknown};
use crate::compact::{Cursor, Kind};
use crate::error::{Error, Result};
use crate::protobuf::wire::{write_bytes_field, write_varint_field};

pub(super) fn convert(
    options: &mut Transcoder<'_>,
    message: MessageId,
    json: &[u8],
    out: &mut Vec<u8>,
) -> Result<()> {
    let start = out.len();
    if Writer::new(options, message, json, out).run()?.saw_repeated_key {
        // The first pass has checked every value and reported the unknown fields.
        let merged = merge::repeated_keys(&Plans::of(options.schema), message, json);
        out.truncate(start);
        Writer::new(&mut Transcoder { unknown: Unknown::Drop, ..*options }, message, &merged, out).run()?;
    }
    Ok(())
}

struct Writer<'a, 'o> {
    plans: Plans<'a, Plan>,
    omit_managed_fields: bool,
    unknown: &'a mut Unknown<'o>,
    json: &'a [u8],
    cursor: Cursor<'a>,
    out: &'a mut Vec<u8>,
    bodies: Bodies,
    frame: Frame<'a>,
    parents: Vec<Frame<'a>>,
}

/// An open message.
#[derive(Clone, Copy)]
struct Frame<'a> {
    plan: &'a Plan,
    body: Body,
    state: State,
    /// The index of the member at hand.
    member: usize,
    /// How many elements or entries of it have been started.
    count: usize,
    /// Where the value, element or entry at hand starts in the output.
    value_start: usize,
    /// Where the entry at hand has its key in the JSON, and its content in the output.
    entry_key: usize,
    entry_content: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    BetweenMembers,
    InValue,
    InArray,
    InMap,
}

impl<'a> Frame<'a> {
    #[inline]
    fn new(plan: &'a Plan, body: Body) -> Self {
        let state = State::BetweenMembers;
        Self { plan, body, state, member: 0, count: 0, value_start: 0, entry_key: 0, entry_content: 0 }
    }

    #[inline]
    fn member(&self) -> &'a Member {
        &self.plan.members[self.member]
    }

    fn locate(&self, mut error: Error, json: &[u8]) -> Error {
        match self.state {
            State::BetweenMembers => return error,
            State::InValue => {}
            State::InArray => error = error.in_element(self.count - 1),
            State::InMap => error = error.in_field(Cursor::new(&json[self.entry_key..]).string().text()),
        }
        if self.plan.is_union { error } else { error.in_field(&self.member().name) }
    }
}

fn locate(error: Error, frame: &Frame<'_>, parents: &[Frame<'_>], json: &[u8]) -> Error {
    parents.iter().rev().fold(frame.locate(error, json), |error, parent| parent.locate(error, json))
}

impl<'a, 'o> Writer<'a, 'o> {
    fn new(
        options: &'a mut Transcoder<'o>,
        message: MessageId,
        json: &'a [u8],
        out: &'a mut Vec<u8>,
    ) -> Self {
        let (plans, bodies) = (Plans::of(options.schema), Bodies::new());
        Self {
            frame: Frame::new(plans.get(message), bodies.open(out.len())),
            parents: Vec::with_capacity(8),
            omit_managed_fields: options.omit_managed_fields,
            unknown: &mut options.unknown,
            cursor: Cursor::new(json),
            plans,
            json,
            out,
            bodies,
        }
    }

    fn run(mut self) -> Result<Bodies> {
        self.walk().map_err(|error| locate(error, &self.frame, &self.parents, self.json))?;
        self.bodies.close_root(self.frame.body, self.frame.plan, self.out);
        Ok(self.bodies)
    }

    fn walk(&mut self) -> Result<()> {
        self.enter_message()?;
        loop {
            let member = match self.frame.state {
                State::InArray => self.next_element(),
                State::InMap => self.next_entry(),
                // A union's one value has been chosen, but not read.
                State::InValue => self.begin_member()?,
                State::BetweenMembers if !self.frame.plan.is_union && self.cursor.next_element() => {
                    if self.read_key()? { self.begin_member()? } else { None }
                }
                State::BetweenMembers => {
                    let Some(parent) = self.parents.pop() else { return Ok(()) };
                    self.leave_message(parent);
                    None
                }
            };
            if let Some((number, value_type)) = member {
                self.value(number, value_type)?;
            }
        }
    }

    #[inline(always)]
    fn enter_message(&mut self) -> Result<()> {
        match self.cursor.peek() {
            kind if self.frame.plan.is_union => self.choose_variant(kind),
            Kind::Object => {
                self.cursor.enter();
                Ok(())
            }
            other => Err(wrong_type("an object", other)),
        }
    }

    fn choose_variant(&mut self, kind: Kind) -> Result<()> {
        let plan = self.frame.plan;
        self.frame.member = plan.variant(kind).ok_or_else(|| {
            let kinds: Vec<_> =
                plan.members.iter().map(|member| member.kind_in_union().described()).collect();
            wrong_type(&kinds.join(" or "), kind)
        })?;
        self.frame.state = State::InValue;
        // A schema in `JSONSchemaPropsOrBool` also sets the boolean.
        if let (Kind::Object, Some(index)) = (kind, plan.variant(Kind::Bool)) {
            let allows = &plan.members[index];
            self.frame.body.reach(plan, allows, self.out);
            let start = self.out.len();
            write_varint_field(self.out, allows.number, 1);
            self.bodies.add(allows.place, start, self.out, true);
        }
        Ok(())
    }

    #[inline(always)]
    fn leave_message(&mut self, parent: Frame<'a>) {
        let Frame { plan, body, .. } = mem::replace(&mut self.frame, parent);
        let parked = self.bodies.close(body, plan, self.out);
        close_field(self.out, body.start, self.bodies.length(parked));
        self.end_value(parked);
    }

    /// Moves to the key's value, or past it if it is not to be written.
    #[inline(always)]
    fn read_key(&mut self) -> Result<bool> {
        let plan = self.frame.plan;
        self.frame.member = match plan.eat_key(self.json, &mut self.cursor, self.frame.member) {
            Some(index) => index,
            None => match self.read_unusual_key()? {
                Some(index) => index,
                None => return Ok(false),
            },
        };
        let member = self.frame.member();
        match (member.role, self.cursor.peek()) {
            (Role::Field, _) => return Ok(true),
            (Role::ManagedFields, _) if !self.omits_managed_fields_here() => return Ok(true),
            (Role::ManagedFields, _) | (Role::TypeField, Kind::String | Kind::Null) => {
                _ = self.cursor.value()
            }
            (Role::TypeField, other) => return Err(wrong_type("a string", other).in_field(&member.name)),
        }
        Ok(false)
    }

    /// For a key that has escapes, is unknown, or lies in the last bytes of the input.
    #[cold]
    fn read_unusual_key(&mut self) -> Result<Option<usize>> {
        let key = self.cursor.string();
        self.cursor.eat(b":");
        let found = self.frame.plan.find(&key.bytes());
        if found.is_none() {
            let locate = |error| locate(error, &self.frame, &self.parents, self.json);
            self.unknown.meet(|| unknown_field(key.text()), locate)?;
            self.cursor.value();
        }
        Ok(found)
    }

    fn omits_managed_fields_here(&self) -> bool {
        self.omit_managed_fields
            && match &self.parents[..] {
                [] => true,
                [root] => root.state == State::InValue && root.member().name == "metadata",
                _ => false,
            }
    }

    /// Gives the number and type of the value that comes next, unless that is an array, a map or nil.
    #[inline(always)]
    fn begin_member(&mut self) -> Result<Option<(u32, ValueType)>> {
        let member = self.frame.member();
        self.frame.body.reach(self.frame.plan, member, self.out);
        self.frame.value_start = self.out.len();
        self.frame.state = State::InValue;
        self.frame.state = match (member.layout, self.cursor.peek()) {
            (_, Kind::Null) if member.is_nullable() => {
                self.cursor.value();
                self.end_value(None);
                return Ok(None);
            }
            (Layout::Repeated, Kind::Array) => State::InArray,
            (Layout::Map, Kind::Object) => State::InMap,
            (Layout::Repeated, other) => return Err(wrong_type("an array", other)),
            (Layout::Map, other) => return Err(wrong_type("an object", other)),
            _ => return Ok(Some((member.number, member.value_type))),
        };
        self.cursor.enter();
        self.frame.count = 0;
        self.bodies.add(member.place, self.out.len(), self.out, true);
        Ok(None)
    }

    #[inline(always)]
    fn next_element(&mut self) -> Option<(u32, ValueType)> {
        if !self.cursor.next_element() {
            self.end_member();
            return None;
        }
        self.frame.count += 1;
        self.frame.value_start = self.out.len();
        Some((self.frame.member().number, self.frame.member().value_type))
    }

    #[inline(always)]
    fn next_entry(&mut self) -> Option<(u32, ValueType)> {
        let Some((number, value_type)) = self.next_element() else {
            self.bodies.sort_entries(&mut self.frame.body, self.frame.count, self.out);
            return None;
        };
        self.frame.entry_key = self.cursor.position();
        self.frame.entry_content = open_field(self.out, number);
        scalar::write_text(self.out, 1, self.cursor.string());
        self.cursor.eat(b":");
        if value_type == ValueType::Bytes && self.cursor.eat(b"null") {
            self.end_value(None);
            return None;
        }
        Some((2, value_type))
    }

    /// Writes the value at the cursor, or steps into it if it is a message.
    #[inline(always)]
    fn value(&mut self, number: u32, value_type: ValueType) -> Result<()> {
        match value_type {
            ValueType::Message(id) if self.cursor.eat(b"null") => {
                write_bytes_field(self.out, number, self.plans.get(id).zeros.all());
            }
            ValueType::Message(id) => {
                let body = self.bodies.open(open_field(self.out, number));
                self.parents.push(mem::replace(&mut self.frame, Frame::new(self.plans.get(id), body)));
                return self.enter_message();
            }
            _ => scalar::write(self.out, number, value_type, &mut self.cursor)?,
        }
        self.end_value(None);
        Ok(())
    }

    #[inline(always)]
    fn end_value(&mut self, parked: Option<ParkedId>) {
        let state = self.frame.state;
        if state == State::InMap {
            close_field(self.out, self.frame.entry_content, self.bodies.length(parked));
        }
        self.bodies.add(self.frame.member().place, self.frame.value_start, self.out, state == State::InValue);
        if let Some(parked) = parked {
            self.bodies.attach(&mut self.frame.body, parked);
        }
        if state == State::InValue {
            self.end_member();
        }
    }

    #[inline(always)]
    fn end_member(&mut self) {
        self.frame.state = State::BetweenMembers;
        self.frame.member += 1;
    }
}
