//! Finds the unknown and the repeated members of JSON, and cuts them out.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;

use bytes::Bytes;
use kubecodec_schema::{Layout, MessageId, Schema, ValueType};

use super::Warnings;
use crate::format::json::compact::{Cursor, Kind, Str};
use crate::format::json::edit::without_members;
use crate::format::schema::{json_field, union_field};

/// A warning has no room for more.
const MAX_PATH_BYTES: usize = 256;
/// Repeats of one warning count too, so that making paths takes bounded time.
const MAX_REPORTS: usize = 100;

/// What is known of a value.
#[derive(Clone, Copy)]
pub(super) enum Expected {
    Anything,
    /// An object of which only the `metadata` is described, as that of a custom resource is.
    WithMetadata(MessageId),
    One(ValueType),
    /// An array or a map.
    Many(ValueType),
}

#[derive(Default)]
pub(super) struct Findings {
    /// Where each member that has to go starts.
    unwanted: Vec<usize>,
    pub has_duplicates: bool,
}

struct Open<'a> {
    start: usize,
    expected: Expected,
    position: Position<'a>,
}

enum Position<'a> {
    Member(Option<Str<'a>>),
    Elements(usize),
}

/// Where each key of the open objects starts, by the start of its object.
#[derive(Default)]
struct Seen<'a> {
    /// The first keys of each, innermost last. Most objects have no more, and are not worth hashing.
    first: Vec<(usize, Cow<'a, [u8]>, usize)>,
    later: HashMap<(usize, Cow<'a, [u8]>), usize>,
}

impl<'a> Seen<'a> {
    const SEARCHED: usize = 24;

    /// Tells where the key was before.
    fn insert(&mut self, object: usize, key: Cow<'a, [u8]>, start: usize) -> Option<usize> {
        let mut count = 0;
        for (_, known, earlier) in self.first.iter_mut().rev().take_while(|(owner, ..)| *owner == object) {
            if *known == key {
                return Some(std::mem::replace(earlier, start));
            }
            count += 1;
        }
        if count == Self::SEARCHED {
            return self.later.insert((object, key), start);
        }
        self.first.push((object, key, start));
        None
    }

    fn leave(&mut self, object: usize) {
        while self.first.pop_if(|(owner, ..)| *owner == object).is_some() {}
    }
}

/// Reports the members of compact `json` that are unknown, or whose key comes again later.
pub(super) fn inspect(json: &[u8], expected: Expected, schema: &Schema, faults: &mut Warnings) -> Findings {
    let (mut cursor, mut open, mut findings) = (Cursor::new(json), Vec::new(), Findings::default());
    let mut seen = Seen::default();
    enter(&mut cursor, expected, schema, &mut open);
    while let Some(container) = open.last_mut() {
        if !cursor.next_element() {
            seen.leave(container.start);
            open.pop();
            continue;
        }
        if let Position::Elements(count) = &mut container.position {
            *count += 1;
            enter(&mut cursor, container.expected.of_elements(), schema, &mut open);
            continue;
        }
        let (start, key) = (cursor.position(), cursor.string());
        cursor.eat(b":");
        container.position = Position::Member(Some(key));
        let Some(expected) = container.expected.of_member(&key.bytes(), schema) else {
            findings.reject(start, "unknown", &open, faults);
            cursor.value();
            continue;
        };
        if let Some(earlier) = seen.insert(container.start, key.bytes(), start) {
            findings.has_duplicates = true;
            findings.reject(earlier, "duplicate", &open, faults);
        }
        enter(&mut cursor, expected, schema, &mut open);
    }
    findings
}

/// Opens the value at the cursor, or passes over it if there is nothing to check inside.
fn enter<'a>(cursor: &mut Cursor<'a>, expected: Expected, schema: &Schema, open: &mut Vec<Open<'a>>) {
    let kind = cursor.peek();
    let expected = expected.variant(kind, schema);
    let position = match (kind, expected) {
        (_, Expected::One(value_type)) if !matches!(value_type, ValueType::Message(_)) => None,
        (Kind::Object, _) => Some(Position::Member(None)),
        (Kind::Array, _) => Some(Position::Elements(0)),
        _ => None,
    };
    let Some(position) = position else {
        cursor.value();
        return;
    };
    open.push(Open { start: cursor.position(), expected, position });
    cursor.enter();
}

impl Expected {
    fn of_field(field: &kubecodec_schema::Field) -> Self {
        match field.layout() {
            Layout::Repeated | Layout::Map => Self::Many(field.value_type()),
            _ => Self::One(field.value_type()),
        }
    }

    fn of_elements(self) -> Self {
        if let Self::Many(value_type) = self { Self::One(value_type) } else { Self::Anything }
    }

    /// `None` if there is no such member.
    fn of_member(self, name: &[u8], schema: &Schema) -> Option<Self> {
        match self {
            Self::WithMetadata(id) if name == b"metadata" => Some(Self::One(ValueType::Message(id))),
            Self::One(ValueType::Message(id)) => {
                let message = &schema[id];
                if message.has_type_fields() && matches!(name, b"kind" | b"apiVersion") {
                    return Some(Self::One(ValueType::String));
                }
                json_field(schema, message, name).map(Self::of_field)
            }
            _ => Some(self.of_elements()),
        }
    }

    /// In place of a union, its field that holds a container of this kind.
    fn variant(self, kind: Kind, schema: &Schema) -> Self {
        let Self::One(ValueType::Message(id)) = self else { return self };
        if !schema[id].is_union() {
            return self;
        }
        union_field(&schema[id], kind == Kind::Array).map_or(Self::Anything, Self::of_field)
    }
}

impl Findings {
    #[cold]
    fn reject(&mut self, start: usize, fault: &str, open: &[Open<'_>], faults: &mut Warnings) {
        if self.unwanted.len() < MAX_REPORTS {
            faults.push_field(fault, &path(open));
        }
        self.unwanted.push(start);
    }

    /// The inspected JSON without the unknown members, and with only the last of repeated ones.
    pub(super) fn prune(mut self, json: Bytes) -> Bytes {
        if self.unwanted.is_empty() {
            return json;
        }
        self.unwanted.sort_unstable();
        without_members(&json, &self.unwanted).into_boxed_slice().into()
    }
}

fn path(open: &[Open<'_>]) -> String {
    let mut path = String::new();
    for (depth, container) in open.iter().enumerate() {
        match container.position {
            _ if path.len() > MAX_PATH_BYTES => break,
            Position::Elements(count) => _ = write!(path, "[{}]", count - 1),
            Position::Member(key) => {
                path.push_str(if depth == 0 { "" } else { "." });
                path.extend(key.map(Str::text));
            }
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;
    use crate::testing::{any_object_text, seeded};

    #[test]
    fn a_repeat_is_found_however_many_keys_come_between() {
        let keys = String::from_iter((0..40).map(|index| format!(r#""k{index}":{{"k{index}":0}},"#)));
        for repeated in [0, 23, 24, 39] {
            let mut faults = Warnings::new();
            inspect(
                format!(r#"{{{keys}"k{repeated}":1}}"#).as_bytes(),
                Expected::Anything,
                &Default::default(),
                &mut faults,
            );
            assert_eq!(Vec::from_iter(faults.iter()), [format!(r#"duplicate field "k{repeated}""#)]);
        }
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn pruning_keeps_what_serde_json_keeps(text in any_object_text()) {
            let prune = |json: Bytes| {
                let found = inspect(&json, Expected::Anything, &Default::default(), &mut Warnings::new());
                (found.has_duplicates, found.prune(json))
            };
            let (_, pruned) = prune(text.clone().into());
            prop_assert_eq!(serde_json::from_slice::<Value>(&pruned)?, serde_json::from_str::<Value>(&text)?);
            prop_assert!(!prune(pruned).0);
        }
    }
}
