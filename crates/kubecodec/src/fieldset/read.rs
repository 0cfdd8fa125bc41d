//! The one reader of FieldsV1. It does not recurse, so a visitor that does not may take any depth.

use std::borrow::Cow;

use super::FieldSet;
use super::path::PathElement;
use crate::error::{Error, Result};
use crate::format::json::compact::{Cursor, Kind, Value};
use crate::format::json::{self, tree};
use crate::format::scratch;
use crate::limits::Limits;

/// A key of FieldsV1: `f:`, `k:`, `v:` or `i:`.
pub(crate) enum Key<'a, 'k> {
    Field(Cow<'a, [u8]>),
    /// An object.
    Fields(Value<'k>),
    Value(Value<'k>),
    Index(i64),
}

/// What an object of FieldsV1 had, apart from the keys that were entered.
#[derive(Clone, Copy)]
pub(crate) struct Contents {
    pub is_empty: bool,
    pub has_dot: bool,
}

pub(crate) trait Visitor<'a> {
    /// Says whether it wants what is under `key`. If so, a `leave` follows that.
    fn enter(&mut self, key: Key<'a, '_>) -> Result<bool>;
    fn leave(&mut self, contents: Contents);
}

/// Walks compact FieldsV1. The root is neither entered nor left.
pub(crate) fn visit<'a>(fields: Value<'a>, limits: &Limits, visitor: &mut impl Visitor<'a>) -> Result<()> {
    const EMPTY: Contents = Contents { is_empty: true, has_dot: false };
    let mut cursor = Cursor::new(fields.bytes());
    if !enter_object(&mut cursor)? {
        return Ok(());
    }
    let mut open = vec![EMPTY];
    while let Some(contents) = open.last_mut() {
        let Some(key) = cursor.next_key().map(|key| key.bytes()) else {
            if let Some(contents) = open.pop().filter(|_| !open.is_empty()) {
                visitor.leave(contents);
            }
            continue;
        };
        *contents = Contents { is_empty: false, has_dot: contents.has_dot || *key == *b"." };
        if !offer(&key, limits, visitor).map_err(|error| error.in_field(String::from_utf8_lossy(&key)))? {
            cursor.value();
        } else if !cursor.eat(b"{}") && enter_object(&mut cursor)? {
            open.push(EMPTY);
        } else {
            visitor.leave(EMPTY);
        }
    }
    Ok(())
}

#[expect(clippy::ptr_arg, reason = "a borrowed name outlives the key")]
fn offer<'a>(key: &Cow<'a, [u8]>, limits: &Limits, visitor: &mut impl Visitor<'a>) -> Result<bool> {
    let malformed = || Error::invalid("expected f:NAME, k:OBJECT, v:VALUE, i:NUMBER or a dot as the key");
    if let Cow::Borrowed([b'f', b':', name @ ..]) = key {
        return visitor.enter(Key::Field(name.into()));
    }
    match &**key {
        [b'f', b':', name @ ..] => visitor.enter(Key::Field(name.to_vec().into())),
        [prefix @ (b'k' | b'v'), b':', text @ ..] => scratch::with(|compact| {
            json::compact(text, limits, compact).map_err(|_| malformed())?;
            match Value::new(compact) {
                value if *prefix == b'v' => visitor.enter(Key::Value(value)),
                fields if fields.kind() == Kind::Object => visitor.enter(Key::Fields(fields)),
                _ => Err(malformed()),
            }
        }),
        [b'i', b':', digits @ ..] => {
            let index = std::str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
            visitor.enter(Key::Index(index.ok_or_else(malformed)?))
        }
        // Go passes over a prefix that a later version may bring.
        [b'.'] | [_, b':', ..] => Ok(false),
        _ => Err(malformed()),
    }
}

/// False for null, which Go takes for an empty object.
fn enter_object(cursor: &mut Cursor<'_>) -> Result<bool> {
    match cursor.peek() {
        Kind::Object => {
            cursor.enter();
            Ok(true)
        }
        Kind::Null => Ok(!cursor.eat(b"null")),
        other => Err(other.instead_of("an object")),
    }
}

impl FieldSet {
    /// Reads FieldsV1. As in Go, a key with an unknown prefix is passed over.
    ///
    /// # Errors
    /// If the text is not FieldsV1, or a path has more than 256 steps.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        let mut compact = Vec::new();
        json::compact(json.as_ref(), &Limits::new(), &mut compact)?;
        Self::read(Value::new(&compact))
    }

    pub(crate) fn read(fields: Value<'_>) -> Result<Self> {
        let mut builder = Builder::default();
        visit(fields, &Limits::new(), &mut builder)?;
        Ok(builder.current)
    }
}

#[derive(Default)]
struct Builder {
    current: FieldSet,
    /// Each set above the current one, and the step that leads down from it.
    parents: Vec<(FieldSet, PathElement)>,
}

impl Visitor<'_> for Builder {
    fn enter(&mut self, key: Key<'_, '_>) -> Result<bool> {
        if self.parents.len() == tree::MAX_DEPTH {
            return Err(tree::too_deep());
        }
        let step = match key {
            Key::Field(name) => PathElement::Field(String::from_utf8_lossy(&name).into_owned()),
            Key::Fields(fields) => match tree::parse(fields.bytes())? {
                serde_json::Value::Object(fields) => PathElement::key(fields),
                _ => PathElement::key([]),
            },
            Key::Value(value) => PathElement::value(tree::parse(value.bytes())?),
            Key::Index(index) => PathElement::Index(index),
        };
        self.parents.push((std::mem::take(&mut self.current), step));
        Ok(true)
    }

    fn leave(&mut self, contents: Contents) {
        let Some((parent, step)) = self.parents.pop() else { return };
        let mut child = std::mem::replace(&mut self.current, parent);
        child.is_member = contents.has_dot || child.children.is_empty();
        self.current.attach(|| step, child);
    }
}
