//! Finds the values in one message, without looking into them.

use std::ops::Range;

use kubecodec_schema::Layout;

use super::plan::{Plan, Route, Routes, Wire};
use crate::error::{Error, Result};
use crate::protobuf::wire::{Field, Fields, Payload, read_varint};
use crate::transcode::unknown::holds_nothing;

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
pub(super) struct Stray {
    pub number: u32,
    pub offset: usize,
}

impl Item {
    #[inline(always)]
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
    pub strays: Vec<Stray>,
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
            for field in Fields::within(self.input, part.range()) {
                let field = field?;
                let index = field.number as usize - 1;
                match wires.get(index) {
                    Some(&wire) => found[index] = Some(Item::new(0, &field, wire)?),
                    None => self.note_unknown(field),
                }
            }
        }
        Ok(found)
    }

    #[cold]
    fn note_unknown(&mut self, field: Field<'_>) {
        if !holds_nothing(field.payload) {
            self.strays.push(Stray { number: field.number, offset: field.start });
        }
    }
}

pub(super) struct Scan<'s, 'a> {
    pub source: &'s mut Source<'a>,
    pub plan: &'s Plan,
    pub items: &'s mut Vec<Item>,
    pub omit_managed_fields: bool,
    /// A bit for each member with an item, modulo 64. Only such a member needs a zero to override it.
    pub seen: u64,
}

impl Scan<'_, '_> {
    /// Adds an item for each value in one part of the message.
    #[inline]
    pub(super) fn part(&mut self, routes: &Routes, range: Range<usize>) -> Result<()> {
        for field in Fields::within(self.source.input, range) {
            let field = field?;
            let (index, wire, zero_is_absent) = match routes.get(field.number) {
                Route::Member { index, wire, zero_is_absent } => (index, wire, zero_is_absent),
                Route::ManagedFields(_) if self.omit_managed_fields => continue,
                Route::ManagedFields(index) => (index, Wire::Delimited, false),
                Route::Inline(inline) => {
                    self.part(&routes.inlines[inline as usize], field.content()?)?;
                    continue;
                }
                Route::Unknown => {
                    self.source.note_unknown(field);
                    continue;
                }
            };
            let bit = 1 << (index % 64);
            match Item::new(index, &field, wire) {
                Ok(Item { value: 0, .. }) if zero_is_absent && self.seen & bit == 0 => {}
                Ok(item) => {
                    self.seen |= bit;
                    self.items.push(item);
                }
                Err(mismatch) => self.packed(index, field, wire, mismatch)?,
            }
        }
        Ok(())
    }

    /// Go never packs repeated numbers, but other writers do.
    #[cold]
    fn packed(&mut self, index: u32, field: Field<'_>, wire: Wire, mismatch: Error) -> Result<()> {
        let member = &self.plan.members[index as usize];
        let result = match (member.layout, field.content()) {
            (Layout::Repeated, Ok(range)) => self.unpack(index, range, wire),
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
