//! Finds the values in one message, without looking into them.

use std::ops::Range;

use kubecodec_schema::Layout;

use super::plan::JsonPlan;
use super::routes::{Route, Routes, Target, Wire};
use crate::error::{Error, Result};
use crate::format::protobuf::wire::{Field, Fields, Payload, read_varint};
use crate::format::transcode::unknown::holds_nothing;

/// One value on the wire. The default is the zero of any type.
#[derive(Clone, Copy, Default)]
pub(super) struct Item {
    pub member: u32,
    /// Where it ends in the input.
    pub end: u32,
    /// The bits of a number, or else the length of the content.
    pub value: u64,
}

/// A field that the schema lacks, and that holds something.
pub(super) struct UnknownField {
    pub number: u32,
    pub offset: usize,
}

impl Item {
    /// Reads the well-formed varint or delimited value at `at`. Anything else is left to [`Fields`].
    #[inline(always)]
    fn read(member: u32, wire: Wire, message: &[u8], mut at: usize) -> Option<Self> {
        let value = match *message.get(at)? {
            small @ ..0x80 => {
                at += 1;
                u64::from(small)
            }
            _ => read_varint(message, &mut at).ok()?,
        };
        let end = match wire {
            Wire::Delimited if value <= (message.len() - at) as u64 => at + value as usize,
            Wire::Varint => at,
            _ => return None,
        };
        Some(Self { member, end: end as u32, value })
    }

    fn new(member: u32, field: &Field<'_>, wire: Wire) -> Result<Self> {
        let value = match (wire, field.payload) {
            (Wire::Delimited, Payload::Bytes(content)) => content.len() as u64,
            (Wire::Varint, Payload::Varint(bits)) | (Wire::Fixed64, Payload::Fixed64(bits)) => bits,
            (Wire::Delimited, _) => return Err(field.wrong_type("a string or message")),
            (Wire::Varint, _) => return Err(field.wrong_type("a varint")),
            (Wire::Fixed64, _) => return Err(field.wrong_type("a double")),
        };
        Ok(Self { member, end: field.end as u32, value })
    }

    #[inline(always)]
    pub(super) fn range(self) -> Range<usize> {
        self.end as usize - self.value as usize..self.end as usize
    }
}

/// The input, and the unknown fields met in it that are yet to be reported.
pub(super) struct Source<'a> {
    pub input: &'a [u8],
    pub strays: Vec<UnknownField>,
}

impl Source<'_> {
    /// Reads a message whose fields are numbered from 1 and have these wire types. Of repeats, the last counts.
    #[inline(always)]
    pub(super) fn read_small<const N: usize>(
        &mut self,
        parts: &[Item],
        wires: [Wire; N],
    ) -> Result<[Option<Item>; N]> {
        let mut found = [None; N];
        for part in parts {
            let Range { start: mut at, end } = part.range();
            // Go writes each field once, in order.
            for (index, wire) in wires.into_iter().enumerate() {
                let message = &self.input[..end];
                if message.get(at) == Some(&((index as u8 + 1) << 3 | wire as u8))
                    && let Some(item) = Item::read(0, wire, message, at + 1)
                {
                    found[index] = Some(item);
                    at = item.end as usize;
                }
            }
            if at < end {
                self.read_in_any_order(at..end, &wires, &mut found)?;
            }
        }
        Ok(found)
    }

    #[cold]
    fn read_in_any_order(
        &mut self,
        range: Range<usize>,
        wires: &[Wire],
        found: &mut [Option<Item>],
    ) -> Result<()> {
        for field in Fields::within(self.input, range) {
            let field = field?;
            let index = field.number as usize - 1;
            match wires.get(index) {
                Some(&wire) => found[index] = Some(Item::new(0, &field, wire)?),
                None => self.note_unknown(field),
            }
        }
        Ok(())
    }

    #[cold]
    fn note_unknown(&mut self, field: Field<'_>) {
        if !holds_nothing(field.payload) {
            self.strays.push(UnknownField { number: field.number, offset: field.start });
        }
    }
}

pub(super) struct Scan<'s, 'a> {
    pub source: &'s mut Source<'a>,
    pub plan: &'s JsonPlan,
    pub items: &'s mut Vec<Item>,
    pub omit_managed_fields: bool,
    /// A bit for each member with an item, modulo 64. Only such a member needs a zero to override it.
    pub seen: u64,
}

impl Scan<'_, '_> {
    /// Adds an item for each value in one part of the message.
    pub(super) fn part(&mut self, routes: &Routes, Range { start: mut at, end }: Range<usize>) -> Result<()> {
        let message = &self.source.input[..end];
        while at < message.len() {
            at = match usual_field(routes, message, at) {
                Some((route, item)) => {
                    self.add(routes, route, item)?;
                    item.end as usize
                }
                None => self.unusual_field(routes, at..end)?,
            };
        }
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, routes: &Routes, route: &Route, item: Item) -> Result<()> {
        let bit = 1 << (route.index % 64);
        if route.target == Target::PlainMember {
            if item.value == 0 && self.seen & bit == 0 {
                return Ok(());
            }
        } else if route.target == Target::Inline {
            return self.part(&routes.inlines[route.index as usize], item.range());
        } else if route.target == Target::ManagedFields && self.omit_managed_fields {
            return Ok(());
        }
        self.seen |= bit;
        self.items.push(item);
        Ok(())
    }

    /// Takes the first field in `range`, whatever it is, and says where it ends.
    #[cold]
    fn unusual_field(&mut self, routes: &Routes, range: Range<usize>) -> Result<usize> {
        let Some(field) = Fields::within(self.source.input, range.clone()).next().transpose()? else {
            return Ok(range.end);
        };
        match routes.get(field.number).map(|route| (route, Item::new(route.index, &field, route.wire))) {
            None => self.source.note_unknown(field),
            Some((route, Ok(item))) => self.add(routes, route, item)?,
            Some((route, Err(mismatch))) if route.target == Target::Inline => return Err(mismatch),
            Some((route, Err(mismatch))) => self.packed(route, field, mismatch)?,
        }
        Ok(field.end)
    }

    /// Go never packs repeated numbers, but other writers do.
    fn packed(&mut self, route: &Route, field: Field<'_>, mismatch: Error) -> Result<()> {
        let member = &self.plan.members[route.index as usize];
        let result = match (member.layout, field.content()) {
            (Layout::Repeated, Ok(range)) => self.unpack(route.index, range, route.wire),
            _ => Err(mismatch),
        };
        result.map_err(|error| if self.plan.is_union { error } else { error.in_field(&member.name) })
    }

    fn unpack(&mut self, member: u32, Range { start: mut at, end }: Range<usize>, wire: Wire) -> Result<()> {
        let input = &self.source.input[..end];
        while at < end {
            let value = if wire == Wire::Varint {
                read_varint(input, &mut at)?
            } else {
                let cut = || Error::truncated("truncated protobuf: a double is cut short").at_byte(at);
                let bits = u64::from_le_bytes(*input[at..].first_chunk().ok_or_else(cut)?);
                at += size_of::<u64>();
                bits
            };
            self.items.push(Item { member, end: at as u32, value });
        }
        Ok(())
    }
}

/// The field at `at`, if it is a known one with the tag that Go writes.
#[inline(always)]
fn usual_field<'r>(routes: &'r Routes, message: &[u8], at: usize) -> Option<(&'r Route, Item)> {
    let (tag, at) = match message[at..] {
        [low @ ..0x80, ..] => (u32::from(low), at + 1),
        [low, high @ ..0x80, ..] => (u32::from(low & 0x7f) | u32::from(high) << 7, at + 2),
        _ => return None,
    };
    let route = routes.get_dense(tag >> 3).filter(|route| route.tag == tag)?;
    Some((route, Item::read(route.index, route.wire, message, at)?))
}
