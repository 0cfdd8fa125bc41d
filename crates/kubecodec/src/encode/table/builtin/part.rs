//! A value within an object, read in place from JSON or protobuf.
//!
//! Nothing here fails: what is malformed, or of another type than was asked for, counts as absent.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use kubecodec_schema::{Field, Layout, Message, Schema, ValueType};

use crate::format::go::quantity;
use crate::format::go::time::{self, Instant, Precision};
use crate::format::json::compact::{Cursor, Kind, Value};
use crate::format::protobuf::wire::{Fields, Payload};

#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    Absent,
    Json(Value<'a>),
    /// One protobuf value.
    One(&'a Protobuf<'a>, ValueType, Payload<'a>),
    /// A protobuf array or map, as the bytes from its first entry to its last.
    Many(&'a Protobuf<'a>, &'a Field, &'a [u8]),
}

/// What the parts of one protobuf object share.
pub(super) struct Protobuf<'a> {
    pub schema: &'a Schema,
    /// Whether a single value came in pieces. Go never writes that, and only the last piece is read here.
    pub met_pieces: Cell<bool>,
}

impl<'a> Part<'a> {
    /// The value at a path of names joined by dots.
    pub(super) fn get(self, path: &str) -> Self {
        path.split('.').fold(self, |part, name| part.pick([name])[0])
    }

    /// Several fields of a struct, in one pass over it.
    pub(super) fn pick<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        match self {
            Self::Json(value) => Self::pick_json(value.bytes(), 0, None, names),
            Self::One(protobuf, ValueType::Message(id), Payload::Bytes(bytes)) => {
                Self::pick_protobuf(protobuf, &protobuf.schema[id], bytes, names)
            }
            _ => [Self::Absent; N],
        }
    }

    /// Picks from the value at `start`. A member's value that starts in `known` ends with it, and is not scanned.
    pub(super) fn pick_json<const N: usize>(
        json: &'a [u8],
        start: usize,
        known: Option<&Range<usize>>,
        names: [&str; N],
    ) -> [Self; N] {
        let mut found = [Self::Absent; N];
        let mut cursor = Cursor::new(json);
        cursor.seek(start);
        if cursor.peek() != Kind::Object {
            return found;
        }
        cursor.enter();
        while let Some(key) = cursor.next_key() {
            let at = cursor.position();
            match known.filter(|known| known.contains(&at)) {
                Some(known) => cursor.seek(known.end),
                None => _ = cursor.value(),
            }
            if let Some(index) = names.iter().position(|name| key.is(name)) {
                found[index] = Self::Json(Value::new(&json[at..cursor.position()]));
            }
        }
        found
    }

    fn pick_protobuf<const N: usize>(
        protobuf: &'a Protobuf<'a>,
        message: &'a Message,
        bytes: &'a [u8],
        names: [&str; N],
    ) -> [Self; N] {
        let fields = names.map(|name| message.field_named(name));
        let numbers = fields.map(|field| field.map_or(0, Field::number));
        let (mut found, mut starts) = ([Self::Absent; N], [None; N]);
        for wire in Fields::new(bytes).flatten() {
            let Some(index) = numbers.iter().position(|&number| number == wire.number) else { continue };
            let Some(field) = fields[index] else { continue };
            let start = *starts[index].get_or_insert(wire.start);
            found[index] = if matches!(field.layout(), Layout::Repeated | Layout::Map) {
                Self::Many(protobuf, field, &bytes[start..wire.end])
            } else {
                protobuf.met_pieces.update(|met| met || start != wire.start);
                Self::One(protobuf, field.value_type(), wire.payload)
            };
        }
        found
    }

    /// The elements of an array.
    pub(super) fn elements(self) -> impl Iterator<Item = Self> {
        let json = self.json().map(|value| value.elements().map(Self::Json));
        let protobuf = match self {
            Self::Many(protobuf, field, bytes) if field.layout() == Layout::Repeated => Some(
                payloads(bytes, field.number())
                    .map(|payload| Self::One(protobuf, field.value_type(), payload)),
            ),
            _ => None,
        };
        json.into_iter().flatten().chain(protobuf.into_iter().flatten())
    }

    pub(super) fn count(self) -> i64 {
        self.elements().count() as i64
    }

    pub(super) fn first(self) -> Self {
        self.elements().next().unwrap_or(Self::Absent)
    }

    /// The strings of an array.
    pub(super) fn texts(self) -> impl Iterator<Item = Cow<'a, str>> {
        self.elements().map(Self::text)
    }

    /// The first element whose `type` is this, as among conditions.
    pub(super) fn of_type(self, wanted: &str) -> Self {
        self.elements().find(|element| element.get("type").text() == wanted).unwrap_or(Self::Absent)
    }

    /// Whether these conditions have one of this type that is `True`.
    pub(super) fn holds(self, condition: &str) -> bool {
        self.of_type(condition).get("status").text() == "True"
    }

    /// The entries of a map.
    pub(super) fn entries(self) -> BTreeMap<Cow<'a, str>, Self> {
        match self {
            Self::Json(map) => map.members().map(|it| (it.key.text(), Self::Json(it.value))).collect(),
            Self::Many(protobuf, field, bytes) if field.layout() == Layout::Map => {
                let entry = |entry| {
                    let key = Self::One(protobuf, ValueType::String, last(entry, 1));
                    (key.text(), Self::One(protobuf, field.value_type(), last(entry, 2)))
                };
                payloads(bytes, field.number()).map(entry).collect()
            }
            _ => BTreeMap::new(),
        }
    }

    /// One value of a map.
    pub(super) fn entry(self, key: &str) -> Self {
        self.entries().remove(key).unwrap_or(Self::Absent)
    }

    /// Whether a pointer to a struct is set.
    pub(super) fn is_struct(self) -> bool {
        matches!(self, Self::One(_, ValueType::Message(_), Payload::Bytes(_)))
            || self.json().is_some_and(|value| value.kind() == Kind::Object)
    }

    pub(super) fn as_text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::One(_, ValueType::String | ValueType::Bytes, Payload::Bytes(text)) => {
                Some(String::from_utf8_lossy(text))
            }
            _ => self.json()?.as_text(),
        }
    }

    pub(super) fn text(self) -> Cow<'a, str> {
        self.as_text().unwrap_or_default()
    }

    /// The text, unless it is empty.
    pub(super) fn text_or(self, otherwise: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
        self.as_text().filter(|text| !text.is_empty()).unwrap_or_else(|| otherwise.into())
    }

    pub(super) fn as_integer(self) -> Option<i64> {
        match self {
            Self::One(_, ValueType::Int32, Payload::Varint(value)) => Some((value as i32).into()),
            Self::One(_, ValueType::Int64, Payload::Varint(value)) => Some(value as i64),
            _ => self.json()?.as_i64(),
        }
    }

    pub(super) fn integer(self) -> i64 {
        self.as_integer().unwrap_or(0)
    }

    pub(super) fn as_bool(self) -> Option<bool> {
        match self {
            Self::One(_, ValueType::Bool, Payload::Varint(value)) => Some(value != 0),
            _ => self.json()?.as_bool(),
        }
    }

    pub(super) fn is_true(self) -> bool {
        self.as_bool() == Some(true)
    }

    /// A time in whole seconds since 1970, unless it is Go's zero.
    pub(super) fn as_time(self) -> Option<i64> {
        let seconds = match self {
            Self::One(_, ValueType::Time | ValueType::MicroTime, time @ Payload::Bytes([_, ..])) => {
                varint(last(time, 1)) as i64
            }
            _ => time::parse(&self.json()?.as_str()?.bytes(), Precision::Seconds)?.seconds,
        };
        (seconds != Instant::ZERO.seconds).then_some(seconds)
    }

    /// A quantity in its canonical spelling.
    pub(super) fn as_quantity(self) -> Option<String> {
        let spelled = match self {
            Self::One(_, ValueType::Quantity, quantity) => match last(quantity, 1) {
                Payload::Bytes(text @ [_, ..]) => text.into(),
                _ => b"0".into(),
            },
            Self::Json(number) if number.kind() == Kind::Number => number.bytes().into(),
            _ => self.json()?.as_str()?.bytes(),
        };
        let mut canonical = Vec::new();
        quantity::write_canonical(&mut canonical, &spelled)?;
        String::from_utf8(canonical).ok()
    }

    pub(super) fn quantity(self) -> String {
        self.as_quantity().unwrap_or_else(|| "0".into())
    }

    pub(super) fn as_int_or_string(self) -> Option<Cow<'a, str>> {
        let value = match self {
            Self::One(protobuf, ValueType::IntOrString, either) => match varint(last(either, 1)) {
                0 => Self::One(protobuf, ValueType::Int32, Payload::Varint(varint(last(either, 2)))),
                _ => Self::One(protobuf, ValueType::String, last(either, 3)),
            },
            _ => self,
        };
        value.as_text().or_else(|| Some(value.as_integer()?.to_string().into()))
    }

    fn json(self) -> Option<Value<'a>> {
        if let Self::Json(value) = self { Some(value) } else { None }
    }
}

fn payloads(message: &[u8], number: u32) -> impl Iterator<Item = Payload<'_>> {
    Fields::new(message).flatten().filter(move |field| field.number == number).map(|field| field.payload)
}

/// A field of a small message; empty if it is absent.
fn last(message: Payload<'_>, number: u32) -> Payload<'_> {
    let Payload::Bytes(message) = message else { return Payload::Bytes(b"") };
    payloads(message, number).last().unwrap_or(Payload::Bytes(b""))
}

fn varint(payload: Payload<'_>) -> u64 {
    if let Payload::Varint(value) = payload { value } else { 0 }
}
