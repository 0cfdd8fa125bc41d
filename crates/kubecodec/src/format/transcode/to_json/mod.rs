//! Protobuf to JSON. Each message is scanned for its values, which are then written in the order of JSON.

mod frame;
mod plan;
mod routes;
mod scalar;
mod scan;

use std::mem;
use std::ops::Range;

use kubecodec_schema::{Layout, MessageId, ValueType};

use self::frame::{Frame, State, locate};
use self::plan::{JsonPlan, Member};
use self::routes::Wire;
use self::scan::{Item, Scan, Source, UnknownField};
use super::Transcoder;
use super::plans::Plans;
use super::unknown::unknown_field;
use crate::error::{Error, ErrorKind, Result};
use crate::format::output::OutputLimit;
use crate::limits::Limits;

pub(super) fn convert(
    options: &mut Transcoder<'_>,
    message: MessageId,
    input: &[u8],
    omit_managed_fields: bool,
    out: &mut Vec<u8>,
) -> Result<()> {
    let end = u32::try_from(input.len())
        .map_err(|_| Error::new(ErrorKind::Limit, "protobuf is limited to 4 GiB"))?;
    let mut items = Vec::with_capacity(60);
    items.push(Item { member: 0, end, value: end.into() });
    let (plans, source) = (Plans::of(options.schema), Source { input, strays: Vec::new() });
    let mut writer = Writer { plans, limits: options.limits, source, out: mem::take(out), items };
    let mut frames = Vec::with_capacity(8);
    warm_cache(input);
    let result = writer.walk(options, message, omit_managed_fields, &mut frames);
    *out = writer.out;
    result.map_err(|error| locate(error, &frames, &writer.items, input))
}

/// A scan jumps from length to length, and would wait for memory at each jump. These loads overlap instead.
fn warm_cache(input: &[u8]) {
    const CACHE_LINE: usize = 64;
    const MAX_LINES: usize = 512;
    std::hint::black_box(input.iter().step_by(CACHE_LINE).take(MAX_LINES).fold(0, |sum, byte| sum ^ byte));
}

struct Writer<'a> {
    plans: Plans<'a, JsonPlan>,
    limits: Limits,
    source: Source<'a>,
    out: Vec<u8>,
    /// Those of all open messages, the innermost last. A map adds its keys and values, in turns.
    items: Vec<Item>,
}

/// Why work on the innermost message stops.
enum Transition {
    /// A message that came in the items at these indices.
    Enter(MessageId, Range<usize>),
    /// The value at hand had unknown fields.
    Report,
    Leave,
}

impl<'a> Writer<'a> {
    fn walk(
        &mut self,
        options: &mut Transcoder<'_>,
        root: MessageId,
        omit_managed_fields: bool,
        frames: &mut Vec<Frame<'a>>,
    ) -> Result<()> {
        let limit = OutputLimit::after(&self.out, &self.limits);
        let mut step = Transition::Enter(root, 0..1);
        loop {
            match step {
                Transition::Enter(message, parts) => {
                    let omit = omit_managed_fields && Frame::is_root_metadata(frames);
                    let frame = self.start_frame(message, frames.last());
                    self.scan(frames.push_mut(frame), parts, omit)?;
                }
                Transition::Report => {}
                Transition::Leave => {
                    self.leave(frames);
                    frames.truncate(frames.len() - 1);
                    // Only the zeros of messages can outgrow the input many times over.
                    limit.check(&mut self.out)?;
                }
            }
            if !self.source.strays.is_empty() {
                self.report_strays(options, frames)?;
            }
            let Some(frame) = frames.last_mut() else { return Ok(()) };
            step = self.resume(frame)?;
        }
    }

    #[inline(always)]
    fn start_frame(&mut self, message: MessageId, parent: Option<&Frame<'a>>) -> Frame<'a> {
        let start = self.out.len();
        if let Some(member) = parent.map(Frame::member).filter(|member| !member.type_fields.is_empty()) {
            self.out.extend_from_slice(&member.type_fields);
        }
        Frame::new(self.plans.get(message), start, parent.map_or(0, |parent| parent.depth))
    }

    #[inline(always)]
    fn scan(&mut self, frame: &mut Frame<'a>, parts: Range<usize>, omit_managed_fields: bool) -> Result<()> {
        let (plan, first) = (frame.plan, self.items.len());
        let mut scan =
            Scan { source: &mut self.source, plan, items: &mut self.items, omit_managed_fields, seen: 0 };
        for part in parts {
            scan.part(&plan.routes, scan.items[part].range())?;
        }
        frame.first_item = first;
        frame.pending = first..self.items.len();
        let items = &mut self.items[first..];
        if !items.is_sorted_by_key(|item| item.member) {
            items.sort_by_key(|item| item.member);
        }
        if !plan.is_union {
            return self.deepen(frame);
        }
        // Go shows the last field that is set.
        let shown = items.last().map(|item| item.member);
        frame.pending.start += items.partition_point(|item| Some(item.member) < shown);
        Ok(())
    }

    #[inline(always)]
    fn leave(&mut self, frames: &[Frame<'a>]) {
        let [ref parents @ .., Frame { plan, start, next_member, first_item, .. }] = *frames else { return };
        self.items.truncate(first_item);
        if !plan.is_union {
            plan.zeros.write(next_member, plan.members.len(), &mut self.out);
            match self.out.get_mut(start) {
                Some(first_comma) => *first_comma = b'{',
                None => self.out.push(b'{'),
            }
            self.out.push(b'}');
        } else if next_member == 0 {
            // Go makes the values of a map before it decodes into them, so an `ExtraValue` is never nil.
            let in_map = parents.last().is_some_and(|parent| parent.state == State::InMap);
            self.out.extend_from_slice(if in_map && plan.members.len() == 1 {
                b"[]"
            } else {
                plan.empty_union()
            });
        }
    }

    #[inline(always)]
    fn resume(&mut self, frame: &mut Frame<'a>) -> Result<Transition> {
        loop {
            if matches!(frame.state, State::InArray | State::InMap)
                && let Some(step) = self.elements(frame)?
            {
                return Ok(step);
            }
            if let Some(step) = self.members(frame)? {
                return Ok(step);
            }
        }
    }

    /// Writes members until there is a step to take, or an array or map starts.
    #[inline(always)]
    fn members(&mut self, frame: &mut Frame<'a>) -> Result<Option<Transition>> {
        let (plan, Range { start: mut next, end }) = (frame.plan, frame.pending.clone());
        frame.state = State::InValue;
        while next < end {
            let (first, index) = (next, self.items[next].member);
            next += 1;
            while next < end && self.items[next].member == index {
                next += 1;
            }
            let (member, last) = (&plan.members[index as usize], self.items[next - 1]);
            plan.zeros.write(frame.next_member, index as usize, &mut self.out);
            frame.next_member = index as usize + 1;
            if member.is_text && last.value != 0 {
                member.write_key_and_quote(&mut self.out);
                scalar::finish_text(&mut self.out, self.source.input, last)?;
                continue;
            }
            frame.pending.start = next;
            member.write_key(&mut self.out);
            if matches!(member.layout, Layout::Repeated | Layout::Map) {
                return self.start_elements(frame, member, first..next);
            }
            if let Some(step) = self.value(frame, member, first..next)? {
                return Ok(Some(step));
            }
        }
        Ok(Some(Transition::Leave))
    }

    #[inline(always)]
    fn start_elements(
        &mut self,
        frame: &mut Frame<'a>,
        member: &Member,
        items: Range<usize>,
    ) -> Result<Option<Transition>> {
        self.deepen(frame)?;
        let (elements, state, bracket) = match member.layout {
            Layout::Map => (self.sorted_entries(items, member.value_type)?, State::InMap, b'{'),
            _ => (items, State::InArray, b'['),
        };
        self.out.push(bracket);
        frame.first_element = elements.start;
        frame.elements = elements;
        frame.state = state;
        Ok(self.step_for_strays())
    }

    /// Adds the keys and values of a map to the items, in the order of the keys. Of repeats, the last counts.
    fn sorted_entries(&mut self, entries: Range<usize>, value_type: ValueType) -> Result<Range<usize>> {
        let (input, first) = (self.source.input, self.items.len());
        for entry in entries {
            let found =
                self.source.read_small(&[self.items[entry]], [Wire::Delimited, Wire::of(value_type)])?;
            self.items.extend(found.map(Option::unwrap_or_default));
        }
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

    /// Writes the array or map at hand, up to its end or a step to take.
    #[inline(always)]
    fn elements(&mut self, frame: &mut Frame<'a>) -> Result<Option<Transition>> {
        let (member, is_map) = (frame.member(), frame.state == State::InMap);
        while !frame.elements.is_empty() {
            let next = frame.elements.start;
            if next != frame.first_element {
                self.out.push(b',');
            }
            let value = next + usize::from(is_map);
            frame.elements.start = value + 1;
            if is_map {
                scalar::write_text(&mut self.out, self.source.input, self.items[next])?;
                self.out.push(b':');
            }
            if member.value_type == ValueType::String {
                scalar::write_text(&mut self.out, self.source.input, self.items[value])?;
            } else if let Some(step) = self.value(frame, member, value..value + 1)? {
                return Ok(Some(step));
            }
        }
        self.out.push(if is_map { b'}' } else { b']' });
        frame.depth -= 1;
        Ok(None)
    }

    /// Writes the value that came in the items at `parts`, unless it is a message to step into.
    #[inline(always)]
    fn value(
        &mut self,
        frame: &Frame<'a>,
        member: &Member,
        parts: Range<usize>,
    ) -> Result<Option<Transition>> {
        if let ValueType::Message(id) = member.value_type {
            return Ok(Some(Transition::Enter(id, parts)));
        }
        let start = self.out.len();
        let levels_left = || self.limits.with_nesting(self.limits.nesting() - frame.depth);
        scalar::write(&mut self.out, &mut self.source, member.value_type, &self.items[parts], levels_left)
            .map_err(|error| if error.kind() == ErrorKind::Limit { self.limits.too_deep() } else { error })?;
        if member.omits_zero && scalar::is_empty(&self.out[start..]) {
            self.out.truncate(start - member.key_length);
        }
        Ok(self.step_for_strays())
    }

    #[inline(always)]
    fn deepen(&self, frame: &mut Frame<'a>) -> Result<()> {
        frame.depth += 1;
        if frame.depth > self.limits.nesting() { Err(self.limits.too_deep()) } else { Ok(()) }
    }

    #[inline(always)]
    fn step_for_strays(&self) -> Option<Transition> {
        (!self.source.strays.is_empty()).then_some(Transition::Report)
    }

    #[cold]
    fn report_strays(&mut self, options: &mut Transcoder<'_>, frames: &[Frame<'a>]) -> Result<()> {
        for UnknownField { number, offset } in self.source.strays.drain(..) {
            let locate = |error| locate(error, frames, &self.items, self.source.input);
            options.unknown.meet(|| unknown_field(format!("#{number}")).at_byte(offset), locate)?;
        }
        Ok(())
    }
}
