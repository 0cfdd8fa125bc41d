//! JSON to protobuf, in one pass over the JSON.

mod body;
mod frame;
mod merge;
mod plan;
mod scalar;

use std::mem;

use kubecodec_schema::{Layout, MessageId, ValueType};

use self::body::{Bodies, ParkedId, close_field, open_field};
use self::frame::{Frame, State, locate};
use self::plan::{Member, ProtobufPlan, Role};
use super::plans::Plans;
use super::unknown::unknown_field;
use super::{Transcoder, Unknown};
use crate::error::Result;
use crate::format::json::compact::{Cursor, Kind, Str};
use crate::format::output::OutputLimit;
use crate::format::protobuf::wire::{write_bytes_field, write_varint_field};

pub(super) fn convert(
    options: &mut Transcoder<'_>,
    message: MessageId,
    json: &[u8],
    out: &mut Vec<u8>,
) -> Result<bool> {
    let start = out.len();
    let Bodies { saw_repeated_key, may_have_dropped_key, .. } = write(options, message, json, out)?;
    if saw_repeated_key {
        // The first pass has checked every value and reported the unknown fields.
        let merged = merge::repeated_keys(&Plans::of(options.schema), message, json);
        out.truncate(start);
        write(&mut Transcoder { unknown: Unknown::Drop, ..*options }, message, &merged, out)?;
    }
    Ok(saw_repeated_key || may_have_dropped_key)
}

fn write(options: &mut Transcoder<'_>, message: MessageId, json: &[u8], out: &mut Vec<u8>) -> Result<Bodies> {
    let (plans, limit) = (Plans::of(options.schema), OutputLimit::after(out, &options.limits));
    let mut writer = Writer {
        plans,
        json,
        cursor: Cursor::new(json),
        out: mem::take(out),
        limit,
        bodies: Bodies::new(),
        has_type_fields: [false; 2],
    };
    let mut frames = Vec::with_capacity(8);
    let result = writer.walk(options, message, &mut frames);
    *out = writer.out;
    result.map_err(|error| locate(error, &frames, json))?;
    Ok(writer.bodies)
}

struct Writer<'a> {
    plans: Plans<'a, ProtobufPlan>,
    json: &'a [u8],
    cursor: Cursor<'a>,
    out: Vec<u8>,
    limit: OutputLimit,
    bodies: Bodies,
    /// Whether any struct has had a `kind`, and an `apiVersion`.
    has_type_fields: [bool; 2],
}

/// Why work on the innermost message stops.
enum Transition<'a> {
    Enter(MessageId),
    UnknownKey(Str<'a>),
    Leave,
}

impl<'a> Writer<'a> {
    fn walk(
        &mut self,
        options: &mut Transcoder<'_>,
        root: MessageId,
        frames: &mut Vec<Frame<'a>>,
    ) -> Result<()> {
        let mut step = Transition::Enter(root);
        loop {
            match step {
                Transition::Enter(message) => {
                    let frame = Frame::new(self.plans.get(message), self.bodies.open(self.out.len()));
                    self.enter(frames.push_mut(frame))?;
                }
                Transition::UnknownKey(key) => {
                    options
                        .unknown
                        .meet(|| unknown_field(key.text()), |error| locate(error, frames, self.json))?;
                    self.cursor.value();
                }
                Transition::Leave => {
                    self.leave(frames);
                    frames.truncate(frames.len() - 1);
                    self.limit.check_with(self.bodies.parked_bytes, &mut self.out)?;
                }
            }
            let Some(frame) = frames.last_mut() else { return Ok(()) };
            step = self.resume(frame)?;
        }
    }

    #[inline(always)]
    fn enter(&mut self, frame: &mut Frame<'a>) -> Result<()> {
        if frame.plan.is_union {
            return self.choose_variant(frame);
        }
        if self.cursor.eat(b"{") { Ok(()) } else { Err(self.cursor.peek().instead_of("an object")) }
    }

    #[cold]
    fn choose_variant(&mut self, frame: &mut Frame<'a>) -> Result<()> {
        let (plan, kind) = (frame.plan, self.cursor.peek());
        frame.member = plan.variant(kind).ok_or_else(|| {
            let kinds: Vec<_> =
                plan.members.iter().map(|member| member.kind_in_union().described()).collect();
            kind.instead_of(&kinds.join(" or "))
        })?;
        frame.state = State::AtVariant;
        // A schema in `JSONSchemaPropsOrBool` also sets the boolean.
        if let (Kind::Object, Some(index)) = (kind, plan.variant(Kind::Bool)) {
            let allows = &plan.members[index];
            frame.body.reach(plan, allows, &mut self.out);
            let start = self.out.len();
            write_varint_field(&mut self.out, allows.number, 1);
            self.bodies.add(allows.position, start, &self.out, true);
        }
        Ok(())
    }

    #[inline(always)]
    fn leave(&mut self, frames: &mut [Frame<'a>]) {
        match frames {
            [.., parent, Frame { plan, body, .. }] => {
                let parked = self.bodies.close(body, plan, &mut self.out);
                close_field(&mut self.out, body.start, self.bodies.length(parked));
                self.end_value(parent, parked);
            }
            [root] => self.bodies.close_root(&root.body, root.plan, &mut self.out),
            [] => {}
        }
    }

    #[inline(always)]
    fn resume(&mut self, frame: &mut Frame<'a>) -> Result<Transition<'a>> {
        loop {
            let step = match frame.state {
                State::InArray | State::InMap => self.elements(frame)?.map(Transition::Enter),
                State::AtVariant => self.member(frame)?.map(Transition::Enter),
                _ if frame.plan.is_union => Some(Transition::Leave),
                _ => self.members(frame)?,
            };
            if let Some(step) = step {
                return Ok(step);
            }
        }
    }

    /// Writes members until there is a step to take, or an array or map starts.
    #[inline(always)]
    fn members(&mut self, frame: &mut Frame<'a>) -> Result<Option<Transition<'a>>> {
        let plan = frame.plan;
        while self.cursor.next_element() {
            frame.member = match plan.eat_key(self.json, &mut self.cursor, frame.member) {
                Some(index) => index,
                None => match self.unusual_key(plan) {
                    Ok(index) => index,
                    Err(key) => return Ok(Some(Transition::UnknownKey(key))),
                },
            };
            let member = frame.member();
            match member.role {
                Role::Text if self.is_at(b'"') => self.text_member(frame, member),
                Role::TypeField => self.skip_type_field(member)?,
                _ => {
                    let message = self.member(frame)?;
                    if frame.state != State::BetweenMembers {
                        return Ok(message.map(Transition::Enter));
                    }
                }
            }
        }
        Ok(Some(Transition::Leave))
    }

    #[inline(always)]
    fn is_at(&self, byte: u8) -> bool {
        self.json[self.cursor.position()] == byte
    }

    /// Consumes a key that has escapes, is unknown, or lies in the last bytes of the input.
    #[cold]
    fn unusual_key(&mut self, plan: &ProtobufPlan) -> Result<usize, Str<'a>> {
        let key = self.cursor.string();
        self.cursor.eat(b":");
        plan.find(&key.bytes()).ok_or(key)
    }

    fn skip_type_field(&mut self, member: &Member) -> Result<()> {
        let is_seen = &mut self.has_type_fields[usize::from(member.name != "kind")];
        self.bodies.may_have_dropped_key |= mem::replace(is_seen, true);
        match self.cursor.value().kind() {
            Kind::String | Kind::Null => Ok(()),
            other => Err(other.instead_of("a string").in_field(&member.name)),
        }
    }

    /// [`member`](Self::member) for the most common case, which cannot fail.
    #[inline(always)]
    fn text_member(&mut self, frame: &mut Frame<'a>, member: &Member) {
        frame.body.reach(frame.plan, member, &mut self.out);
        let start = self.out.len();
        scalar::copy_string(&mut self.out, member.number, &mut self.cursor, self.json);
        self.bodies.add(member.position, start, &self.out, true);
        frame.member += 1;
    }

    /// Writes the value of the member at hand, or starts it if it is an array, a map or a message.
    #[inline(always)]
    fn member(&mut self, frame: &mut Frame<'a>) -> Result<Option<MessageId>> {
        let member = frame.member();
        frame.body.reach(frame.plan, member, &mut self.out);
        frame.value_start = self.out.len();
        frame.state = State::InValue;
        if member.is_nullable() && self.cursor.eat(b"null") {
            self.end_value(frame, None);
            return Ok(None);
        }
        frame.state = match member.layout {
            Layout::Repeated if self.cursor.eat(b"[") => State::InArray,
            Layout::Map if self.cursor.eat(b"{") => State::InMap,
            Layout::Repeated => return Err(self.cursor.peek().instead_of("an array")),
            Layout::Map => return Err(self.cursor.peek().instead_of("an object")),
            _ => return self.value(frame, member.number, member.value_type),
        };
        frame.count = 0;
        self.bodies.add(member.position, self.out.len(), &self.out, true);
        Ok(None)
    }

    /// Writes the array or map at hand, up to its end or its next message.
    #[inline(always)]
    fn elements(&mut self, frame: &mut Frame<'a>) -> Result<Option<MessageId>> {
        let (member, is_map) = (frame.member(), frame.state == State::InMap);
        while self.cursor.next_element() {
            frame.count += 1;
            frame.value_start = self.out.len();
            if is_map {
                frame.entry_key = self.cursor.position();
                frame.entry_content = open_field(&mut self.out, member.number);
                scalar::copy_string(&mut self.out, 1, &mut self.cursor, self.json);
                self.cursor.eat(b":");
                if member.value_type == ValueType::Bytes && self.cursor.eat(b"null") {
                    self.end_value(frame, None);
                    continue;
                }
            }
            if let Some(message) =
                self.value(frame, if is_map { 2 } else { member.number }, member.value_type)?
            {
                return Ok(Some(message));
            }
        }
        if is_map {
            self.bodies.sort_entries(&mut frame.body, frame.count, &self.out);
        }
        frame.end_member();
        Ok(None)
    }

    /// Writes the value at the cursor, or only its header if it is a message to step into.
    #[inline(always)]
    fn value(
        &mut self,
        frame: &mut Frame<'a>,
        number: u32,
        value_type: ValueType,
    ) -> Result<Option<MessageId>> {
        match value_type {
            ValueType::Message(id) if self.cursor.eat(b"null") => {
                write_bytes_field(&mut self.out, number, self.plans.get(id).zeros.all());
                self.limit.check_with(self.bodies.parked_bytes, &mut self.out)?;
            }
            ValueType::Message(id) => {
                open_field(&mut self.out, number);
                return Ok(Some(id));
            }
            ValueType::String if self.is_at(b'"') => {
                scalar::copy_string(&mut self.out, number, &mut self.cursor, self.json);
            }
            _ => scalar::write(&mut self.out, number, value_type, &mut self.cursor)?,
        }
        self.end_value(frame, None);
        Ok(None)
    }

    #[inline(always)]
    fn end_value(&mut self, frame: &mut Frame<'a>, parked: Option<ParkedId>) {
        let state = frame.state;
        if state == State::InMap {
            close_field(&mut self.out, frame.entry_content, self.bodies.length(parked));
        }
        self.bodies.add(frame.member().position, frame.value_start, &self.out, state == State::InValue);
        if let Some(parked) = parked {
            self.bodies.attach(&mut frame.body, parked);
        }
        if state == State::InValue {
            frame.end_member();
        }
    }
}
