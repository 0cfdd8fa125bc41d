//! What writing one message's protobuf needs to know.

use std::ops::Range;

use kubecodec_schema::{Field, Layout, Message, ValueType};

use super::scalar;
use crate::format::json::compact::{Cursor, Kind, write_string};
use crate::format::protobuf::wire::{write_bytes_field, write_header};
use crate::format::transcode::plans::{Compile, Plans};
use crate::format::transcode::snippet::Snippets;

/// A message with its inline messages flattened into it. Each field, and each inline message's header, has a
/// *position*: its rank in the protobuf output.
#[derive(Default)]
pub(super) struct ProtobufPlan {
    /// In the order of JSON.
    pub members: Vec<Member>,
    /// One for each member, apart from them so that a search reads few cache lines.
    prefixes: Vec<Prefix>,
    /// Inner ones first.
    pub inlines: Vec<Inline>,
    /// What is written for each field that the input lacks.
    pub zeros: Snippets,
    pub is_union: bool,
}

pub(super) struct Member {
    pub name: String,
    /// `"name":`
    key: Vec<u8>,
    pub role: Role,
    pub number: u32,
    pub value_type: ValueType,
    pub layout: Layout,
    pub position: usize,
    pub is_inlined: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A single string.
    Text,
    Other,
    /// `kind` or `apiVersion`, which protobuf has only in the envelope.
    TypeField,
}

pub(super) struct Inline {
    pub number: u32,
    /// The position of the header, then those of the fields.
    pub positions: Range<usize>,
}

/// Up to eight bytes of a key, after its opening quote.
struct Prefix {
    bytes: u64,
    mask: u64,
}

impl Compile for ProtobufPlan {
    fn compile(message: &Message, plans: &Plans<'_, Self>) -> Self {
        let mut plan = Self { is_union: message.is_union(), ..Self::default() };
        if message.has_type_fields() {
            plan.members.extend(["kind", "apiVersion"].map(Member::type_field));
        }
        let members = plan.lay_out(message, plans, false);
        plan.members.extend(members);
        plan.prefixes = plan.members.iter().map(|member| Prefix::of(&member.key[1..])).collect();
        plan
    }
}

impl ProtobufPlan {
    /// Gives out positions by number, and returns the members in the order of JSON.
    fn lay_out(&mut self, message: &Message, plans: &Plans<'_, Self>, is_inlined: bool) -> Vec<Member> {
        let mut fields: Vec<_> = message.fields().iter().enumerate().collect();
        fields.sort_by_key(|(_, field)| field.number());
        let mut members = Vec::new();
        for (rank, field) in fields {
            let position = self.zeros.count();
            self.zeros.push(&zero(field, plans));
            if let (Layout::Inline, ValueType::Message(id)) = (field.layout(), field.value_type()) {
                members.extend(
                    self.lay_out(&plans.schema[id], plans, true).into_iter().map(|inner| (rank, inner)),
                );
                self.inlines.push(Inline { number: field.number(), positions: position..self.zeros.count() });
            } else {
                members.push((rank, Member::field(field, position, is_inlined)));
            }
        }
        members.sort_by_key(|&(rank, _)| rank);
        members.into_iter().map(|(_, member)| member).collect()
    }

    /// Consumes the key at the cursor if it is a member's, spelled as Go does. The search starts at `expected`,
    /// since Go's order makes that member or one soon after it the likely one.
    #[inline(always)]
    pub(super) fn eat_key(&self, json: &[u8], cursor: &mut Cursor<'_>, expected: usize) -> Option<usize> {
        let rest = &json[cursor.position()..];
        let word = u64::from_le_bytes(*rest[1..].first_chunk()?);
        let matches = |index: usize, prefix: &Prefix| {
            word & prefix.mask == prefix.bytes && has_same_tail(rest, &self.members[index].key)
        };
        let search = |first: usize| {
            let mut candidates = (first..).zip(self.prefixes.get(first..)?);
            candidates.find_map(|(index, prefix)| matches(index, prefix).then_some(index))
        };
        let index = search(expected).or_else(|| search(0))?;
        cursor.seek(cursor.position() + self.members[index].key.len());
        Some(index)
    }

    pub(super) fn find(&self, name: &[u8]) -> Option<usize> {
        self.members.iter().position(|member| member.name.as_bytes() == name)
    }

    /// The member of a union that holds JSON of this kind.
    pub(super) fn variant(&self, kind: Kind) -> Option<usize> {
        self.members.iter().position(|member| member.kind_in_union() == kind)
    }
}

/// Whether `text` starts with `key`, given that their first nine bytes agree.
#[inline(always)]
fn has_same_tail(text: &[u8], key: &[u8]) -> bool {
    let Some(text) = text.get(..key.len()) else { return false };
    match key.len() {
        ..=9 => true,
        10..=17 => text.last_chunk::<8>() == key.last_chunk(),
        18..=25 => text.last_chunk::<16>() == key.last_chunk(),
        _ => text == key,
    }
}

impl Member {
    fn type_field(name: &str) -> Self {
        let mut key = Vec::new();
        write_string(&mut key, name.as_bytes());
        key.push(b':');
        let (role, value_type, layout) = (Role::TypeField, ValueType::String, Layout::Plain);
        Self {
            name: name.to_owned(),
            key,
            role,
            number: 0,
            value_type,
            layout,
            position: 0,
            is_inlined: false,
        }
    }

    fn field(field: &Field, position: usize, is_inlined: bool) -> Self {
        let (number, value_type, layout) = (field.number(), field.value_type(), field.layout());
        let role = match (layout, value_type) {
            (Layout::Plain | Layout::Optional, ValueType::String) => Role::Text,
            _ => Role::Other,
        };
        Self { role, number, value_type, layout, position, is_inlined, ..Self::type_field(field.name()) }
    }

    /// Whether `null` makes it nil in Go, which protobuf leaves out.
    #[inline]
    pub(super) fn is_nullable(&self) -> bool {
        self.layout != Layout::Plain || self.value_type == ValueType::Bytes
    }

    pub(super) fn kind_in_union(&self) -> Kind {
        match (self.layout, self.value_type) {
            (Layout::Repeated, _) => Kind::Array,
            (_, ValueType::Bool) => Kind::Bool,
            _ => Kind::Object,
        }
    }
}

impl Prefix {
    fn of(key: &[u8]) -> Self {
        let length = key.len().min(8);
        let mut bytes = [0; 8];
        bytes[..length].copy_from_slice(&key[..length]);
        Self { bytes: u64::from_le_bytes(bytes), mask: u64::MAX >> (64 - 8 * length) }
    }
}

/// What the field's own position holds when JSON lacks it.
fn zero(field: &Field, plans: &Plans<'_, ProtobufPlan>) -> Vec<u8> {
    let mut out = Vec::new();
    match (field.layout(), field.value_type()) {
        _ if !field.writes_zero() => {}
        (Layout::Inline, ValueType::Message(id)) => {
            write_header(&mut out, field.number(), plans.get(id).zeros.all().len());
        }
        (Layout::Plain, ValueType::Message(id)) => {
            write_bytes_field(&mut out, field.number(), plans.get(id).zeros.all());
        }
        (Layout::Plain, ValueType::Bytes) => {}
        (Layout::Plain, value_type) => scalar::write_zero(&mut out, field.number(), value_type),
        _ => {}
    }
    out
}
