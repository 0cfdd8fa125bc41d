//! A match, typed as Go holds it, and its text.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::document::{Child, is_container};
use super::{Comparison, Document, Literal};
use crate::format::go::number::format_g;
use crate::format::json::compact::{Kind, Value, write_float, write_integer, write_string};

pub(crate) enum Found<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    /// What a wildcard makes of a string: Go indexes it by bytes.
    Byte(u8),
    Float(f64),
    Text(Cow<'a, [u8]>),
    /// A container, or a number beyond the range of a float.
    Other(Value<'a>),
}

impl<'a> From<Value<'a>> for Found<'a> {
    fn from(value: Value<'a>) -> Self {
        let scalar = match value.kind() {
            Kind::Null => Some(Self::Null),
            Kind::Bool => value.as_bool().map(Self::Boolean),
            Kind::String => value.as_str().map(|text| Self::Text(text.bytes())),
            Kind::Number => {
                let float = || value.as_f64().filter(|float| float.is_finite()).map(Self::Float);
                value.as_i64().map(Self::Integer).or_else(float)
            }
            Kind::Object | Kind::Array => None,
        };
        scalar.unwrap_or(Self::Other(value))
    }
}

impl<'a> From<&'a Literal> for Found<'a> {
    fn from(literal: &'a Literal) -> Self {
        match *literal {
            Literal::Boolean(value) => Self::Boolean(value),
            Literal::Integer(value) => Self::Integer(value),
            Literal::Float(value) => Self::Float(value),
            Literal::Text(ref text) => Self::Text(text.into()),
        }
    }
}

impl<'a> Found<'a> {
    /// `None` where Go refuses: for unlike types (2 and 2.0 too), containers, null, and ordered booleans.
    pub(super) fn compare(&self, comparison: Comparison, other: &Self) -> Option<bool> {
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let order = match (self, other) {
            (Self::Boolean(a), Self::Boolean(b)) if is_equality => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.partial_cmp(b)?,
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            _ => self.as_integer()?.cmp(&other.as_integer()?),
        };
        Some(match comparison {
            Comparison::Equal => order == Ordering::Equal,
            Comparison::NotEqual => order != Ordering::Equal,
            Comparison::Less => order == Ordering::Less,
            Comparison::LessOrEqual => order != Ordering::Greater,
            Comparison::Greater => order == Ordering::Greater,
            Comparison::GreaterOrEqual => order != Ordering::Less,
            Comparison::Unknown => return None,
        })
    }

    fn as_integer(&self) -> Option<i64> {
        match *self {
            Self::Integer(value) => Some(value),
            Self::Byte(value) => Some(value.into()),
            _ => None,
        }
    }

    /// What `JSONPath.PrintResults` prints.
    pub(crate) fn into_text(self, document: &Document<'a>) -> Cow<'a, [u8]> {
        let text = match self {
            Self::Null => "<no value>".to_owned(),
            Self::Boolean(value) => value.to_string(),
            Self::Integer(value) => value.to_string(),
            Self::Byte(value) => value.to_string(),
            Self::Float(value) => format_g(value),
            Self::Text(text) => return text,
            Self::Other(value) => return marshal(value, document).into(),
        };
        text.into_bytes().into()
    }
}

enum Pending<'a> {
    Value(Value<'a>),
    Key(Cow<'a, [u8]>),
    Close(u8),
}

/// The JSON that Go writes after decoding `value`: sorted keys, and its own escapes and numbers.
fn marshal<'a>(value: Value<'a>, document: &Document<'a>) -> Vec<u8> {
    let mut out = Vec::with_capacity(value.bytes().len());
    let mut stack = vec![Pending::Value(value)];
    while let Some(pending) = stack.pop() {
        let follows_value = !matches!(out.last(), None | Some(b'{' | b'[' | b':'));
        if follows_value && !matches!(pending, Pending::Close(_)) {
            out.push(b',');
        }
        match pending {
            Pending::Close(bracket) => out.push(bracket),
            Pending::Key(key) => {
                write_string(&mut out, &key);
                out.push(b':');
            }
            Pending::Value(value) if is_container(value.kind()) => {
                out.push(value.bytes()[0]);
                push_contents(value, document, &mut stack);
            }
            Pending::Value(value) => match Found::from(value) {
                Found::Text(text) => write_string(&mut out, &text),
                Found::Integer(number) => write_integer(&mut out, number),
                Found::Float(number) => write_float(&mut out, number),
                _ => out.extend_from_slice(value.bytes()),
            },
        }
    }
    out
}

fn push_contents<'a>(container: Value<'a>, document: &Document<'a>, stack: &mut Vec<Pending<'a>>) {
    let first = stack.len();
    let mut members = BTreeMap::new();
    for Child { key, value } in document.children(container) {
        match key {
            Some(key) => _ = members.insert(key.bytes(), value),
            None => stack.push(Pending::Value(value)),
        }
    }
    stack.extend(members.into_iter().flat_map(|(key, value)| [Pending::Key(key), Pending::Value(value)]));
    stack.push(Pending::Close(if container.kind() == Kind::Object { b'}' } else { b']' }));
    stack[first..].reverse();
}
