//! The values of the language. Those from JSON borrow it, and are read one level at a time.

use std::any::Any;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::ops::Deref;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use serde_json::Value as Json;

use super::meter::{Fault, Meter};
use super::types::{Field, Kind, ListKind, TextFormat, Type};
use crate::format::go::time::{self, Instant, Precision};
use crate::format::go::{duration, strfmt};

/// Of the containers that an expression builds, so that comparing and dropping them fits the stack.
const MAX_DEPTH: u16 = 250;
/// Upstream validates the standard alphabet, and yet decodes the one for URLs. Go ignores bits that are left over.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::URL_SAFE, PAD.with_decode_allow_trailing_bits(true));

pub(super) const VALUE_BYTES: usize = size_of::<Value<'_>>();

pub(super) type Outcome<'a> = Result<Value<'a>, Fault>;

#[derive(Clone)]
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Text<'a>),
    Bytes(Rc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Timestamp),
    List(List<'a>),
    Map(Map<'a>),
    Optional(Option<Rc<Built<Value<'a>>>>),
    Type(Kind),
    Ip(IpAddr),
    Cidr(IpAddr, u8),
    /// A value that only its library can read. Two of a kind are equal if their identities are.
    Opaque(Kind, Rc<Opaque>),
}

pub(crate) struct Opaque {
    pub(super) identity: String,
    pub(super) content: Box<dyn Any>,
}

#[derive(Clone)]
pub(crate) enum Text<'a> {
    Borrowed(&'a str),
    Shared(Rc<str>),
}

#[derive(Clone, Copy)]
pub(crate) struct Timestamp {
    pub(super) seconds: i64,
    pub(super) nanos: u32,
    /// In seconds. It shows only when the time is printed.
    pub(super) offset: i32,
}

pub(crate) struct Built<T> {
    pub(super) content: T,
    depth: u16,
}

#[derive(Clone)]
pub(crate) enum List<'a> {
    Json(&'a [Json], &'a Type),
    Built(Rc<Built<Vec<Value<'a>>>>, &'a ListKind),
}

#[derive(Clone)]
pub(crate) enum Map<'a> {
    Json(&'a serde_json::Map<String, Json>, &'a Type),
    /// With the name of its type, if it is written as a record.
    Built(Rc<Built<Entries<'a>>>, Option<&'a str>),
}

pub(super) type Entries<'a> = BTreeMap<Key, (Value<'a>, Value<'a>)>;

/// Numbers of different types that are equal are one key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Bool(bool),
    Number(i128),
    Text(String),
}

impl<'a> Value<'a> {
    pub(crate) fn from_json(json: &'a Json, of: &'a Type, meter: &Meter) -> Outcome<'a> {
        let kind = of.kind();
        let value = match (json, of) {
            (Json::Null, _) => return Ok(Self::Null),
            (Json::String(text), Type::Formatted(format)) => {
                meter.spend(20 + text.len() / 4)?;
                meter.hold(text.len())?;
                let value = Self::from_text(text, *format);
                return value.ok_or_else(|| Fault::new(format!("invalid data, expected {}", kind.name())));
            }
            (Json::Object(members), Type::Object(_)) => return Ok(Self::Map(Map::Json(members, of))),
            (Json::Object(members), _) => Self::Map(Map::Json(members, of)),
            (Json::Array(elements), _) => Self::List(List::Json(elements, of)),
            (Json::String(text), _) => Self::String(Text::Borrowed(text)),
            (Json::Bool(flag), _) => Self::Bool(*flag),
            (Json::Number(number), _) => match number.as_i64() {
                Some(integer) if kind != Kind::Double => Self::Int(integer),
                _ => Self::Double(number.as_f64().unwrap_or(f64::NAN)),
            },
        };
        if !kind.admits(value.kind()) {
            return Err(Fault::new(format!("invalid data, expected {}", kind.name())));
        }
        Ok(value)
    }

    fn from_text(text: &str, format: TextFormat) -> Option<Self> {
        match format {
            TextFormat::Base64 => BASE64.decode(text).ok().map(|bytes| Self::Bytes(bytes.into())),
            TextFormat::Date => Timestamp::parse(&format!("{text}T00:00:00Z")).map(Self::Timestamp),
            TextFormat::DateTime => Timestamp::parse(text).map(Self::Timestamp),
            TextFormat::Duration => {
                duration::parse(text.as_bytes()).or_else(|| strfmt::worded_duration(text)).map(Self::Duration)
            }
        }
    }

    pub(crate) fn optional(content: Option<Self>) -> Outcome<'a> {
        let Some(content) = content else { return Ok(Self::Optional(None)) };
        let depth = depth_around([&content])?;
        Ok(Self::Optional(Some(Rc::new(Built { content, depth }))))
    }

    pub(super) fn list(elements: Vec<Self>) -> Outcome<'a> {
        Self::list_of_kind(elements, &ListKind::Ordered)
    }

    pub(super) fn list_of_kind(content: Vec<Self>, kind: &'a ListKind) -> Outcome<'a> {
        let depth = depth_around(&content)?;
        Ok(Self::List(List::Built(Rc::new(Built { content, depth }), kind)))
    }

    pub(super) fn map(content: Entries<'a>) -> Outcome<'a> {
        Self::map_of_type(content, None)
    }

    pub(super) fn map_of_type(content: Entries<'a>, type_name: Option<&'a str>) -> Outcome<'a> {
        let depth = depth_around(content.values().map(|(_, value)| value))?;
        Ok(Self::Map(Map::Built(Rc::new(Built { content, depth }), type_name)))
    }

    pub(super) fn opaque(kind: Kind, identity: String, content: impl Any) -> Self {
        Self::Opaque(kind, Rc::new(Opaque { identity, content: Box::new(content) }))
    }

    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Null => Kind::Null,
            Self::Bool(_) => Kind::Bool,
            Self::Int(_) => Kind::Int,
            Self::Uint(_) => Kind::Uint,
            Self::Double(_) => Kind::Double,
            Self::String(_) => Kind::String,
            Self::Bytes(_) => Kind::Bytes,
            Self::Duration(_) => Kind::Duration,
            Self::Timestamp(_) => Kind::Timestamp,
            Self::List(_) => Kind::List,
            Self::Map(_) => Kind::Map,
            Self::Optional(_) => Kind::Optional,
            Self::Type(_) => Kind::Type,
            Self::Ip(_) => Kind::Ip,
            Self::Cidr(..) => Kind::Cidr,
            Self::Opaque(kind, _) => *kind,
        }
    }

    /// The number, if it is a whole one of any type.
    pub(super) fn whole_number(&self) -> Option<i128> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Uint(number) => Some(number.into()),
            Self::Double(number) if number.fract() == 0.0 => Some(number as i128),
            _ => None,
        }
    }
}

fn depth_around<'v, 'a: 'v>(values: impl IntoIterator<Item = &'v Value<'a>>) -> Result<u16, Fault> {
    let depth_of = |value: &Value<'_>| match value {
        Value::List(List::Built(built, _)) => built.depth,
        Value::Map(Map::Built(built, _)) => built.depth,
        Value::Optional(Some(built)) => built.depth,
        _ => 0,
    };
    let depth = 1 + values.into_iter().map(depth_of).max().unwrap_or(0);
    if depth > MAX_DEPTH { Err(Fault::OverLimit) } else { Ok(depth) }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => text,
        }
    }
}

impl Timestamp {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let Instant { seconds, nanos } = time::parse(text.as_bytes(), Precision::Seconds)?;
        if text.ends_with('Z') {
            return Some(Self { seconds, nanos, offset: 0 });
        }
        let local = text.get(..text.len() - "+00:00".len())?;
        let offset = time::parse(format!("{local}Z").as_bytes(), Precision::Seconds)?.seconds - seconds;
        Some(Self { seconds, nanos, offset: offset as i32 })
    }

    pub(super) fn as_nanos(self) -> i128 {
        i128::from(self.seconds) * 1_000_000_000 + i128::from(self.nanos)
    }
}

impl<'a> List<'a> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Json(elements, _) => elements.len(),
            Self::Built(built, _) => built.content.len(),
        }
    }

    pub(super) fn kind(&self) -> &'a ListKind {
        match self {
            Self::Json(_, Type::List(_, kind)) => kind,
            Self::Json(..) => &ListKind::Ordered,
            Self::Built(_, kind) => kind,
        }
    }

    /// `index` is below the length.
    pub(super) fn get(&self, index: usize, meter: &Meter) -> Outcome<'a> {
        meter.spend(2)?;
        match self {
            Self::Json(elements, Type::List(of, _)) => Value::from_json(&elements[index], of, meter),
            Self::Json(elements, _) => Value::from_json(&elements[index], &Type::DYN, meter),
            Self::Built(built, _) => Ok(built.content[index].clone()),
        }
    }

    pub(super) fn iter(&self, meter: &Meter) -> impl DoubleEndedIterator<Item = Outcome<'a>> {
        (0..self.len()).map(move |index| self.get(index, meter))
    }

    pub(super) fn to_vec(&self, meter: &Meter) -> Result<Vec<Value<'a>>, Fault> {
        meter.hold(self.len() * VALUE_BYTES)?;
        self.iter(meter).collect()
    }
}

impl<'a> Map<'a> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Json(members, _) => members.len(),
            Self::Built(built, _) => built.content.len(),
        }
    }

    pub(super) fn get(&self, key: &Value<'_>, meter: &Meter) -> Result<Option<Value<'a>>, Fault> {
        match (self, key) {
            (Self::Built(built, _), _) => {
                let entry = Key::of(key, meter)?.and_then(|key| built.content.get(&key));
                Ok(entry.map(|(_, value)| value.clone()))
            }
            (Self::Json(members, of), Value::String(name)) => {
                meter.spend(5 + name.len() / 8)?;
                let found = match of {
                    // A field that is null counts as absent. An entry of a map does not.
                    Type::Object(fields) => fields.get(&**name).and_then(|field| {
                        let member = members.get(&field.json_name).filter(|member| !member.is_null())?;
                        Some((member, &field.value_type))
                    }),
                    _ => members.get(&**name).map(|member| (member, member_type(of, name))),
                };
                found.map(|(member, of)| Value::from_json(member, of, meter)).transpose()
            }
            (Self::Json(_, Type::Plain(Kind::Dyn)), _) => Ok(None),
            (Self::Json(..), _) => Err(Fault::NoOverload),
        }
    }

    /// The same by the name in JSON, which also finds what an expression cannot name.
    pub(super) fn member(&self, key: &Value<'_>, meter: &Meter) -> Result<Option<Value<'a>>, Fault> {
        let (Self::Json(members, of), Value::String(name)) = (self, key) else { return self.get(key, meter) };
        meter.spend(10 + name.len() / 4)?;
        members.get(&**name).map(|member| Value::from_json(member, member_type(of, name), meter)).transpose()
    }

    pub(super) fn keys(&self) -> Box<dyn Iterator<Item = Value<'a>> + '_> {
        match self {
            Self::Json(members, _) => {
                Box::new(members.keys().map(|name| Value::String(Text::Borrowed(name))))
            }
            Self::Built(built, _) => Box::new(built.content.values().map(|(key, _)| key.clone())),
        }
    }
}

fn member_type<'a>(container: &'a Type, json_name: &str) -> &'a Type {
    match container {
        Type::Map(values) => values,
        Type::Object(fields) => {
            let unescaped = fields.get(json_name).filter(|field| field.json_name == json_name);
            let field = unescaped.or_else(|| fields.get(&*Field::escape(json_name)?));
            field.map_or(&Type::DYN, |field| &field.value_type)
        }
        _ => &Type::DYN,
    }
}

impl Key {
    fn of(value: &Value<'_>, meter: &Meter) -> Result<Option<Self>, Fault> {
        Ok(match value {
            Value::Bool(flag) => Some(Self::Bool(*flag)),
            Value::String(text) => {
                meter.spend(10 + text.len() / 4)?;
                Some(Self::Text(text.to_string()))
            }
            _ => value.whole_number().map(Self::Number),
        })
    }
}

/// Says whether the key is new. If not, its value is replaced.
pub(super) fn insert<'a>(
    entries: &mut Entries<'a>,
    key: Value<'a>,
    value: Value<'a>,
    meter: &Meter,
) -> Result<bool, Fault> {
    let length = if let Value::String(text) = &key { text.len() } else { 0 };
    meter.hold(6 * VALUE_BYTES + length)?;
    let identity = Key::of(&key, meter)?.ok_or_else(|| Fault::new("unsupported key type"))?;
    Ok(entries.insert(identity, (key, value)).is_none())
}
