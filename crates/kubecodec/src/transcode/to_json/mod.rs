//! Protobuf to JSON. Each message is scanned for its values, which are then written in the order of JSON.

mod plan;
mod scalar;
mod scan;

use std::mem;
use std::ops::Range;

use kubecodec_schema::{Layout, MessageId, ValueType};

use self::plan::{Member, Plan, Wire};
use self::scan::{Item, Scan, Source, Stray};
use super::plans::Plans;
use super::unknown::unknown_field;
use super::{Transcoder, Unknown};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;

pub(super) fn convert(
    options: &mut Transcoder<'_>,
    message: MessageId,
    input: &[u8],
    out: &mut Vec<u8>,
) -> Result<()> {
    let end = u32::try_from(input.len())
        .map_err(|_| Error::new(ErrorKind::Limit, "protobuf is limited to 4 GiB"))?;
    let plans = Plans::<Plan>::of(options.schema);
    let mut items = Vec::with_capacity(60);
    items.push(Item { member: 0, end, value: end.into() });
    let mut writer = Writer {
        frame: Frame::new(plans.get(message), out.len(), 0),
        parents: Vec::with_capacity(8),
        omit_managed_fields: options.omit_managed_fields,
        unknown: &mut options.unknown,
        limits: options.limits,
        source: Source { input, strays: Vec::new() },
        plans,
        out,
        items,
    };
    writer.walk().map_err(|error| locate(error, &writer.frame, &writer.parents, &writer.items, input))
}

struct Writer<'a, 'o> {
    plans: Plans<'a, Plan>,
    omit_managed_fields: bool,
    unknown: &'a mut Unknown<'o>,
    limits: Limits,
    source: Source<'a>,
    out: &'a mut Vec<u8>,
    /// Those of all open messages, the innermost last. A map at hand adds its keys and values, in turns.
    items: Vec<Item>,
    frame: Frame<'a>,
    parents: Vec<Frame<'a>>,
}

/// An open message.
#[derive(Clone)]
struct Frame<'a> {
    plan: &'a Plan,
    /// Where it starts in the output.
    start: usize,
    /// The levels of JSON that are open, its own and that of the array or map at hand included.
    depth: usize,
    state: State,
    /// Its first item, and those of the members that are still to come.
    first_item: usize,
    pending: Range<usize>,
    /// One past the member at hand.
    next_member: usize,
    /// The first item of the array or map at hand, and those still to come.
    first_element: usize,
    elements: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    BetweenMembers,
    InValue,
    InArray,
    InMap,
}

impl<'a> Frame<'a> {
    #[inline]
    fn new(plan: &'a Plan, start: usize, depth: usize) -> Self {
        let (state, pending, elements) = (State::BetweenMembers, 0..0, 0..0);
        Self { plan, start, depth, state, first_item: 0, pending, next_member: 0, first_element: 0, elements }
    }

    #[inline]
    fn member(&self) -> &'a Member {
        &self.plan.members[self.next_member - 1]
    }

    fn locate(&self, mut error: Error, items: &[Item], input: &[u8]) -> Error {
        match self.state {
            State::BetweenMembers => return error,
            State::InValue => {}
            State::InArray => error = error.in_element(self.elements.start - 1 - self.first_element),
            State::InMap => {
                error =
                    error.in_field(String::from_utf8_lossy(&input[items[self.elements.start - 2].range()]));
            }
        }
        if self.plan.is_union { error } else { error.in_field(&self.member().name) }
    }
}

fn locate(error: Error, frame: &Frame<'_>, parents: &[Frame<'_>], items: &[Item], input: &[u8]) -> Error {
    parents
        .iter()
        .rev()
        .fold(frame.locate(error, items, input), |error, parent| parent.locate(error, items, input))
}

impl<'a> Writer<'a, '_> {
    fn walk(&mut self) -> Result<()> {
        self.enter_message(0..1)?;
        loop {
            let parts = match self.frame.state {
                State::InArray => self.next_element(),
                State::InMap => self.next_entry()?,
                State::BetweenMembers | State::InValue if !self.frame.pending.is_empty() => {
                    self.next_member()?
                }
                State::BetweenMembers | State::InValue => {
                    self.leave_message();
                    let Some(parent) = self.parents.pop() else { return Ok(()) };
                    self.frame = parent;
                    None
                }
            };
            if let Some(parts) = parts {
                self.value(parts)?;
            }
        }
    }

    /// Scans the message at hand, which came in the items at `parts`.
    #[inline(always)]
    fn enter_message(&mut self, parts: Range<usize>) -> Result<()> {
        let (plan, first) = (self.frame.plan, self.items.len());
        let omit_managed_fields = self.omit_managed_fields && self.could_be_root_metadata();
        let mut scan =
            Scan { source: &mut self.source, plan, items: &mut self.items, omit_managed_fields, seen: 0 };
        for part in parts {
            scan.part(&plan.routes, scan.items[part].range())?;
        }
        self.report_strays()?;
        self.items[first..].sort_by_key(|item| item.member);
        self.frame.first_item = first;
        self.frame.pending = first..self.items.len();
        if !plan.is_union {
            return self.deepen();
        }
        // Go shows the last field that is set.
        let shown = self.items.last().map(|item| item.member);
        self.frame.pending.start += self.items[first..].partition_point(|item| Some(item.member) < shown);
        Ok(())
    }

    #[inline]
    fn could_be_root_metadata(&self) -> bool {
        match &self.parents[..] {
            [] => true,
            [root] => root.state == State::InValue && root.member().name == "metadata",
            _ => false,
        }
    }

    #[inline(always)]
    fn leave_message(&mut self) {
        let Frame { plan, start, next_member, first_item, .. } = self.frame;
        self.items.truncate(first_item);
        if plan.is_union {
            if next_member == 0 {
                // Go makes the values of a map before it decodes into them, so an `ExtraValue` is never nil.
                let in_map = self.parents.last().is_some_and(|parent| parent.state == State::InMap);
                self.out.extend_from_slice(if in_map && plan.members.len() == 1 {
                    b"[]"
                } else {
                    plan.empty_union()
                });
            }
            return;
        }
        plan.zeros.write(next_member, plan.members.len(), self.out);
        match self.out.get_mut(start) {
            Some(first_comma) => *first_comma = b'{',
            None => self.out.push(b'{'),
        }
        self.out.push(b'}');
    }

    /// Writes the next key, and gives the items of its value unless that is an array or a map.
    #[inline(always)]
    fn next_member(&mut self) -> Result<Option<Range<usize>>> {
        let (plan, pending) = (self.frame.plan, &self.items[self.frame.pending.clone()]);
        let index = pending[0].member as usize;
        let count = 1 + pending[1..].iter().take_while(|item| item.member == pending[0].member).count();
        let parts = self.frame.pending.start..self.frame.pending.start + count;
        let member = &plan.members[index];
        if !plan.is_union {
            plan.zeros.write(self.frame.next_member, index, self.out);
            self.out.extend_from_slice(&member.key);
        }
        self.frame.pending.start = parts.end;
        self.frame.next_member = index + 1;
        self.frame.state = State::InValue;
        let (elements, state, bracket) = match member.layout {
            Layout::Repeated => (parts, State::InArray, b'['),
            Layout::Map => (self.sorted_entries(parts, member.value_type)?, State::InMap, b'{'),
            _ => return Ok(Some(parts)),
        };
        self.deepen()?;
        self.out.push(bracket);
        self.frame.first_element = elements.start;
        self.frame.elements = elements;
        self.frame.state = state;
        Ok(None)
    }

    /// Adds the keys and values of a map to the items, in the order of the keys. Of repeats, the last counts.
    fn sorted_entries(&mut self, entries: Range<usize>, value_type: ValueType) -> Result<Range<usize>> {
        let (input, first) = (self.source.input, self.items.len());
        for entry in entries {
            let found =
                self.source.read_small(&[self.items[entry]], [Wire::Delimited, Wire::of(value_type)])?;
            self.items.extend(found.map(Option::unwrap_or_default));
        }
        self.report_strays()?;
        let key = |&[key, _]: &[Item; 2]| &input[key.range()];
        let pairs = self.items[first..].as_chunks().0;
        if !pairs.is_sorted_by(|a, b| key(a) < key(b)) {
            let mut pairs: Vec<_> = pairs.iter().rev().copied().collect();
            pairs.sort_by_key(key);
            pairs.dedup_by_key(|pair| key(pair));
            self.items.truncate(first);
            self.items.extend(pairs.as_flattened());
        }
        Ok(first..self.items.len())
    }

    #[inline(always)]
    fn next_element(&mut self) -> Option<Range<usize>> {
        let element = self.advance(1, b']')?;
        Some(element..element + 1)
    }

    #[inline(always)]
    fn next_entry(&mut self) -> Result<Option<Range<usize>>> {
        let Some(key) = self.advance(2, b'}') else { return Ok(None) };
        scalar::write_text(self.out, self.source.input, self.items[key])?;
        self.out.push(b':');
        Ok(Some(key + 1..key + 2))
    }

    /// Takes the next `step` items of the array or map at hand, or ends it.
    #[inline(always)]
    fn advance(&mut self, step: usize, bracket: u8) -> Option<usize> {
        let next = self.frame.elements.start;
        if self.frame.elements.is_empty() {
            self.out.push(bracket);
            self.frame.depth -= 1;
            self.frame.state = State::BetweenMembers;
            return None;
        }
        if next != self.frame.first_element {
            self.out.push(b',');
        }
        self.frame.elements.start += step;
        Some(next)
    }

    /// Writes the value that came in the items at `parts`, or steps into it if it is a message.
    #[inline(always)]
    fn value(&mut self, parts: Range<usize>) -> Result<()> {
        let (member, start, depth) = (self.frame.member(), self.out.len(), self.frame.depth);
        match member.value_type {
            ValueType::Message(id) => {
                self.parents
                    .push(mem::replace(&mut self.frame, Frame::new(self.plans.get(id), start, depth)));
                if !member.type_fields.is_empty() {
                    self.out.extend_from_slice(&member.type_fields);
                }
                return self.enter_message(parts);
            }
            ValueType::String => scalar::write_text(self.out, self.source.input, self.items[parts.end - 1])?,
            other => {
                let rest = || self.limits.with_nesting(self.limits.nesting() - depth);
                scalar::write(self.out, &mut self.source, other, &self.items[parts], rest).map_err(
                    |error| if error.kind() == ErrorKind::Limit { self.limits.too_deep() } else { error },
                )?;
                self.report_strays()?;
            }
        }
        if member.omits_zero && scalar::is_empty(&self.out[start..]) {
            self.out.truncate(start - member.key.len());
        }
        Ok(())
    }

    #[inline(always)]
    fn deepen(&mut self) -> Result<()> {
        self.frame.depth += 1;
        if self.frame.depth > self.limits.nesting() { Err(self.limits.too_deep()) } else { Ok(()) }
    }

    #[inline(always)]
    fn report_strays(&mut self) -> Result<()> {
        if self.source.strays.is_empty() { Ok(()) } else { self.report_each_stray() }
    }

    #[cold]
    fn report_each_stray(&mut self) -> Result<()> {
        for Stray { number, offset } in self.source.strays.drain(..) {
            let locate = |error| locate(error, &self.frame, &self.parents, &self.items, self.source.input);
            self.unknown.meet(|| unknown_field(format!("#{number}")).at_byte(offset), locate)?;
        }
        Ok(())
    }
}
