//! Paths applied to a protobuf message, in one pass.

use std::ops::Range;

use kubecodec_schema::{Layout, Message, MessageId, ValueType};

use super::paths::{Level, Rule};
use super::{TYPE_FIELDS, json};
use crate::codec::Codec;
use crate::error::Result;
use crate::format::protobuf::wire::{Field, Fields, field_length, write_bytes_field, write_header};
use crate::format::schema::json_field;
use crate::format::scratch;

pub(super) const MAP_KEY: u32 = 1;
pub(super) const MAP_VALUE: u32 = 2;

/// What the result is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// To be sent as it is.
    Protobuf,
    /// To be transcoded and filtered again, so a little too much may stay.
    Json,
}

/// Appends what `root` leaves of `input`, which is a message of type `id`.
pub(super) fn write(
    codec: &Codec,
    root: Level<'_>,
    goal: Goal,
    id: MessageId,
    input: &[u8],
    out: &mut Vec<u8>,
) -> Result<()> {
    let message = &codec.schema[id];
    let mut walk = Walk { codec, goal, input, pieces: Vec::new(), length: 0 };
    let mut frame = walk.frame(0..input.len(), Scope::Message { message, owner: message }, root);
    let mut parents = Vec::new();
    loop {
        if let Some(field) = frame.fields.next() {
            if let Some(inner) = walk.field(&mut frame, &field?)? {
                parents.push(std::mem::replace(&mut frame, inner));
            }
            continue;
        }
        let Some(parent) = parents.pop() else { break };
        walk.leave(&std::mem::replace(&mut frame, parent));
    }
    out.reserve(walk.length);
    for piece in walk.pieces {
        match piece {
            Piece::Stored(range) => out.extend_from_slice(&input[range]),
            Piece::Header { number, length } => write_header(out, number, length),
            Piece::Made(bytes) => out.extend_from_slice(&bytes),
        }
    }
    Ok(())
}

/// A part of the result. A header precedes its content, so nothing is written until all lengths are known.
enum Piece {
    Stored(Range<usize>),
    Header { number: u32, length: usize },
    Made(Vec<u8>),
}

struct Walk<'a> {
    codec: &'a Codec,
    goal: Goal,
    input: &'a [u8],
    pieces: Vec<Piece>,
    /// Of all pieces but the headers of open messages.
    length: usize,
}

/// An open message.
struct Frame<'a> {
    fields: Fields<'a>,
    scope: Scope<'a>,
    level: Level<'a>,
    /// The count and the length of the pieces up to its content.
    pieces_before: usize,
    length_before: usize,
    /// The map that was last given an entry to stand in for dropped ones.
    held_map: Option<u32>,
}

#[derive(Clone, Copy)]
enum Scope<'a> {
    /// `owner` is the message in whose JSON object the fields lie, which differs if they are inline.
    Message {
        message: &'a Message,
        owner: &'a Message,
    },
    MapEntry(ValueType),
    /// The wrapper around embedded JSON, and the number of the field with the text.
    Embedded(u32),
}

impl<'a> Walk<'a> {
    /// Keeps or drops one field, or gives the frame in which to go through it.
    fn field(&mut self, frame: &mut Frame<'a>, field: &Field<'a>) -> Result<Option<Frame<'a>>> {
        match frame.scope {
            Scope::Message { message, owner } => return self.member(frame, message, owner, field),
            Scope::MapEntry(value_type) if field.number == MAP_VALUE => {
                return self.value(field, value_type, frame.level, true);
            }
            Scope::Embedded(number) if field.number == number => self.embedded_json(field, frame.level)?,
            Scope::MapEntry(_) | Scope::Embedded(_) => self.keep(field),
        }
        Ok(None)
    }

    fn member(
        &mut self,
        frame: &mut Frame<'a>,
        message: &'a Message,
        owner: &'a Message,
        field: &Field<'a>,
    ) -> Result<Option<Frame<'a>>> {
        let level = frame.level;
        let Some(described) = message.field(field.number) else {
            // A path that the schema lacks may mean this very field, which must not be lost silently.
            if level.keeps_others() || level.names().any(|name| !self.has_member(owner, name)) {
                self.keep(field);
            }
            return Ok(None);
        };
        let (layout, value_type) = (described.layout(), described.value_type());
        if let (Layout::Inline, ValueType::Message(id)) = (layout, value_type) {
            return self.enter(field, Scope::Message { message: &self.codec.schema[id], owner }, level);
        }
        if message.is_union() {
            return self.value(field, value_type, level, true);
        }
        match level.rule(described.name().as_bytes()) {
            Rule::Keep => self.keep(field),
            Rule::Drop => {}
            Rule::Enter(below) if layout == Layout::Map => {
                return self.entry(frame, field, value_type, below);
            }
            Rule::Enter(below) => return self.value(field, value_type, below, layout == Layout::Repeated),
        }
        Ok(None)
    }

    fn entry(
        &mut self,
        frame: &mut Frame<'a>,
        field: &Field<'a>,
        value_type: ValueType,
        level: Level<'a>,
    ) -> Result<Option<Frame<'a>>> {
        let key = self.last(field, MAP_KEY)?.map_or(Ok(&[][..]), |key| key.bytes())?;
        let stays = match level.rule(key) {
            Rule::Keep => true,
            Rule::Drop => false,
            Rule::Enter(below) => match self.last(field, MAP_VALUE)? {
                Some(value) if !self.is_container(&value, value_type)? => below.keeps_others(),
                _ => return self.enter(field, Scope::MapEntry(value_type), below),
            },
        };
        if stays {
            self.keep(field);
        } else if self.goal == Goal::Json && frame.held_map.replace(field.number) != Some(field.number) {
            // Protobuf has no empty map, so a bare key holds its place until the JSON is filtered.
            let mut entry = Vec::new();
            write_header(&mut entry, field.number, field_length(MAP_KEY, key.len()));
            write_bytes_field(&mut entry, MAP_KEY, key);
            self.add(entry);
        }
        Ok(None)
    }

    /// A value below which some path goes on. One that `holds_place` stays even if it has no members.
    fn value(
        &mut self,
        field: &Field<'a>,
        value_type: ValueType,
        level: Level<'a>,
        holds_place: bool,
    ) -> Result<Option<Frame<'a>>> {
        let is_container = self.is_container(field, value_type)?;
        match (value_type, text_number(value_type)) {
            (ValueType::Message(id), _) if is_container => {
                let message = &self.codec.schema[id];
                return self.enter(field, Scope::Message { message, owner: message }, level);
            }
            (_, Some(number)) if is_container && self.goal == Goal::Protobuf => {
                return self.enter(field, Scope::Embedded(number), level);
            }
            _ if is_container || holds_place || level.keeps_others() => self.keep(field),
            _ => {}
        }
        Ok(None)
    }

    fn embedded_json(&mut self, field: &Field<'a>, level: Level<'a>) -> Result<()> {
        let (text, start) = (field.bytes()?, field.content()?.start);
        if !opens_container(text) {
            self.keep(field);
            return Ok(());
        }
        scratch::with(|compact| {
            crate::format::json::compact(text, &self.codec.limits, compact)
                .map_err(|error| error.shifted(start))?;
            let mut made = Vec::new();
            scratch::with(|filtered| {
                json::write(level, compact, &[], filtered);
                write_bytes_field(&mut made, field.number, filtered);
            });
            self.add(made);
            Ok(())
        })
    }

    /// Whether the value is an object or an array in JSON.
    fn is_container(&self, field: &Field<'a>, value_type: ValueType) -> Result<bool> {
        if let Some(number) = text_number(value_type) {
            return self.last(field, number)?.map_or(Ok(false), |text| text.bytes().map(opens_container));
        }
        let ValueType::Message(id) = value_type else { return Ok(false) };
        let message = &self.codec.schema[id];
        if !message.is_union() || message.fields().len() == 1 {
            return Ok(true);
        }
        // With no more than its boolean set, a union is that boolean.
        let mut alternatives = Fields::within(self.input, field.content()?);
        Ok(alternatives.any(|inner| inner.is_err() || inner.is_ok_and(|inner| inner.bytes().is_ok())))
    }

    fn has_member(&self, message: &Message, name: &str) -> bool {
        json_field(&self.codec.schema, message, name.as_bytes()).is_some()
            || (message.has_object_meta() && TYPE_FIELDS.contains(&name))
    }

    /// The last field with this number in the message that `outer` holds.
    fn last(&self, outer: &Field<'a>, number: u32) -> Result<Option<Field<'a>>> {
        let mut last = None;
        for field in Fields::within(self.input, outer.content()?) {
            let field = field?;
            if field.number == number {
                last = Some(field);
            }
        }
        Ok(last)
    }

    fn keep(&mut self, field: &Field<'_>) {
        self.length += field.end - field.start;
        match self.pieces.last_mut() {
            Some(Piece::Stored(run)) if run.end == field.start => run.end = field.end,
            _ => self.pieces.push(Piece::Stored(field.start..field.end)),
        }
    }

    fn add(&mut self, bytes: Vec<u8>) {
        self.length += bytes.len();
        self.pieces.push(Piece::Made(bytes));
    }

    fn enter(&mut self, field: &Field<'a>, scope: Scope<'a>, level: Level<'a>) -> Result<Option<Frame<'a>>> {
        self.pieces.push(Piece::Header { number: field.number, length: 0 });
        Ok(Some(self.frame(field.content()?, scope, level)))
    }

    fn frame(&self, content: Range<usize>, scope: Scope<'a>, level: Level<'a>) -> Frame<'a> {
        let (pieces_before, length_before) = (self.pieces.len(), self.length);
        let fields = Fields::within(self.input, content);
        Frame { fields, scope, level, pieces_before, length_before, held_map: None }
    }

    fn leave(&mut self, frame: &Frame<'_>) {
        if let Piece::Header { number, length } = &mut self.pieces[frame.pieces_before - 1] {
            *length = self.length - frame.length_before;
            self.length = frame.length_before + field_length(*number, *length);
        }
    }
}

/// The field in which a type that wraps JSON has its text.
fn text_number(value_type: ValueType) -> Option<u32> {
    match value_type {
        ValueType::Json => Some(1),
        ValueType::TypedJson => Some(2),
        _ => None,
    }
}

fn opens_container(json: &[u8]) -> bool {
    matches!(json.trim_ascii_start(), [b'{' | b'[', ..])
}
