//! Puts a message's fields in the order of protobuf, and its length in front of them.
//!
//! Fields are written as JSON brings them, and moved when the message ends. Moving a message again for each
//! one around it would take depth times size, so a large one is parked, and copied back once at the end.

use std::mem;

use super::plan::{Member, ProtobufPlan};
use crate::format::protobuf::wire::{read_varint, varint_length, write_header, write_varint};
use crate::format::transcode::snippet::append;

const MAX_MOVED: usize = 8 << 10;
const DELIMITED: u32 = 2;

/// A message that is being written at the end of the output.
#[derive(Clone, Copy)]
pub(super) struct Body {
    pub start: usize,
    first_span: usize,
    /// While the output is already as it should be: the first position that is not written yet.
    next_position: Option<usize>,
}

/// Where a field, element or map entry lies in the output.
#[derive(Clone, Copy)]
struct Span {
    position: usize,
    start: usize,
    end: usize,
    /// The content that belongs at `end`.
    parked: Option<ParkedId>,
    /// Each key has one such span, which is empty for an array or map.
    is_key: bool,
}

#[derive(Clone, Copy)]
pub(super) struct ParkedId(u32);

struct Parked {
    bytes: Vec<u8>,
    /// Where the parked messages inside this one belong.
    holes: Vec<(usize, ParkedId)>,
    /// With the holes filled.
    length: usize,
}

pub(super) struct Bodies {
    /// Those of all open messages, the innermost last.
    spans: Vec<Span>,
    parked: Vec<Parked>,
    pub parked_bytes: usize,
    scratch: Vec<u8>,
    /// If so, the output is of no use.
    pub saw_repeated_key: bool,
    /// The repeat of a type field or of a key in a map, where the last counts and nothing is merged.
    pub may_have_dropped_key: bool,
}

impl Body {
    /// Gets ready for a member's value, by writing the absent fields before it if all is in order so far.
    #[inline(always)]
    pub(super) fn reach(&mut self, plan: &ProtobufPlan, member: &Member, out: &mut Vec<u8>) {
        self.next_position =
            self.next_position.filter(|&next| next <= member.position && !member.is_inlined).map(|next| {
                plan.zeros.write(next, member.position, out);
                member.position + 1
            });
    }
}

impl Bodies {
    pub(super) fn new() -> Self {
        Self {
            spans: Vec::with_capacity(40),
            parked: Vec::new(),
            parked_bytes: 0,
            scratch: Vec::new(),
            saw_repeated_key: false,
            may_have_dropped_key: false,
        }
    }

    #[inline]
    pub(super) fn open(&self, start: usize) -> Body {
        Body { start, first_span: self.spans.len(), next_position: Some(0) }
    }

    /// Notes that the output from `start` on is a member's value, or one part of its array or map.
    #[inline(always)]
    pub(super) fn add(&mut self, position: usize, start: usize, out: &[u8], is_key: bool) {
        self.spans.push(Span { position, start, end: out.len(), parked: None, is_key });
    }

    /// Makes a parked message the end of what was added last.
    pub(super) fn attach(&mut self, body: &mut Body, parked: ParkedId) {
        if let Some(last) = self.spans.last_mut() {
            last.parked = Some(parked);
        }
        body.next_position = None;
    }

    #[inline]
    pub(super) fn length(&self, parked: Option<ParkedId>) -> usize {
        parked.map_or(0, |id| self.parked[id.0 as usize].length)
    }

    /// Sorts the last `count` map entries by key, and keeps the last of each key.
    #[inline]
    pub(super) fn sort_entries(&mut self, body: &mut Body, count: usize, out: &[u8]) {
        let first = self.spans.len() - count;
        let key = |span: &Span| entry_key(out, span.start);
        if count < 2 || self.spans[first..].iter().map(key).is_sorted_by(|a, b| a < b) {
            return;
        }
        let mut entries: Vec<_> = self.spans.drain(first..).rev().map(|span| (key(&span), span)).collect();
        entries.sort_by_key(|&(key, _)| key);
        entries.dedup_by_key(|&mut (key, _)| key);
        self.may_have_dropped_key |= entries.len() < count;
        self.spans.extend(entries.into_iter().map(|(_, span)| span));
        body.next_position = None;
    }

    /// Completes the message, and takes it out of the output if it is large.
    #[inline]
    pub(super) fn close(&mut self, body: &Body, plan: &ProtobufPlan, out: &mut Vec<u8>) -> Option<ParkedId> {
        let holes = self.complete(body, plan, out);
        (!holes.is_empty() || out.len() - body.start > MAX_MOVED).then(|| {
            self.parked_bytes += out.len() - body.start;
            self.park(out.split_off(body.start), holes)
        })
    }

    /// Completes the outermost message, with all that was parked.
    pub(super) fn close_root(&mut self, body: &Body, plan: &ProtobufPlan, out: &mut Vec<u8>) {
        let holes = self.complete(body, plan, out);
        if !holes.is_empty() {
            let root = self.park(out.split_off(body.start), holes);
            self.unpark(root, out);
            self.parked_bytes = 0;
        }
    }

    #[inline]
    fn complete(&mut self, body: &Body, plan: &ProtobufPlan, out: &mut Vec<u8>) -> Vec<(usize, ParkedId)> {
        let mut holes = Vec::new();
        match body.next_position {
            Some(next) => plan.zeros.write(next, plan.zeros.count(), out),
            None => self.rearrange(body, plan, out, &mut holes),
        }
        self.spans.truncate(body.first_span);
        holes
    }

    fn rearrange(
        &mut self,
        body: &Body,
        plan: &ProtobufPlan,
        out: &mut Vec<u8>,
        holes: &mut Vec<(usize, ParkedId)>,
    ) {
        self.add_inline_headers(body, plan, out);
        let spans = &mut self.spans[body.first_span..];
        spans.sort_by_key(|span| span.position);
        let mut sorted = mem::take(&mut self.scratch);
        sorted.clear();
        sorted.reserve(2 * (out.len() - body.start) + plan.zeros.all().len());
        // Spans that follow each other in the output are copied as one.
        let (mut next_position, mut run) = (0, 0..0);
        for span in &*spans {
            self.saw_repeated_key |= span.is_key && span.position < next_position;
            if span.start != run.end || plan.zeros.length(next_position, span.position) != 0 {
                append(&mut sorted, &out[run.start..], run.len());
                plan.zeros.write(next_position, span.position, &mut sorted);
                run = span.start..span.start;
            }
            (next_position, run.end) = (span.position + 1, span.end);
            if let Some(parked) = span.parked {
                holes.push((sorted.len() + run.len(), parked));
            }
        }
        append(&mut sorted, &out[run.start..], run.len());
        out.truncate(body.start);
        out.extend_from_slice(&sorted);
        plan.zeros.write(next_position, plan.zeros.count(), out);
        self.scratch = sorted;
    }

    fn add_inline_headers(&mut self, body: &Body, plan: &ProtobufPlan, out: &mut Vec<u8>) {
        for inline in &plan.inlines {
            let (mut present, mut replaced) = (0, 0);
            for span in
                self.spans[body.first_span..].iter().filter(|span| inline.positions.contains(&span.position))
            {
                present += span.end - span.start + self.length(span.parked);
                replaced += plan.zeros.length(span.position, span.position + 1);
            }
            let zeros = plan.zeros.length(inline.positions.start + 1, inline.positions.end);
            let start = out.len();
            // Only a repeated key replaces a zero twice.
            write_header(out, inline.number, (zeros + present).saturating_sub(replaced));
            self.add(inline.positions.start, start, out, false);
        }
    }

    #[cold]
    fn park(&mut self, bytes: Vec<u8>, holes: Vec<(usize, ParkedId)>) -> ParkedId {
        let length = bytes.len() + holes.iter().map(|&(_, id)| self.length(Some(id))).sum::<usize>();
        self.parked.push(Parked { bytes, holes, length });
        ParkedId(self.parked.len() as u32 - 1)
    }

    fn unpark(&self, root: ParkedId, out: &mut Vec<u8>) {
        out.reserve(self.length(Some(root)));
        let mut pending = vec![(root, 0, 0)];
        while let Some((id, copied, next_hole)) = pending.pop() {
            let Parked { bytes, holes, .. } = &self.parked[id.0 as usize];
            match holes.get(next_hole) {
                Some(&(at, inner)) => {
                    out.extend_from_slice(&bytes[copied..at]);
                    pending.extend([(id, at, next_hole + 1), (inner, 0, 0)]);
                }
                None => out.extend_from_slice(&bytes[copied..]),
            }
        }
    }
}

/// The key of the map entry that was written at `at`.
#[inline]
fn entry_key(out: &[u8], mut at: usize) -> &[u8] {
    let [_tag, _length, _key_tag, key_length] = [(); 4].map(|()| read_varint(out, &mut at).unwrap_or(0));
    &out[at..at + key_length as usize]
}

/// Writes a tag and one byte for the length, and says where the content starts.
#[inline(always)]
pub(super) fn open_field(out: &mut Vec<u8>, number: u32) -> usize {
    write_short_header(out, number, 0);
    out.len()
}

/// The tag and length of a field with less than 128 bytes.
#[inline(always)]
pub(super) fn write_short_header(out: &mut Vec<u8>, number: u32, length: u8) {
    let tag = number << 3 | DELIMITED;
    if tag < 0x80 {
        out.extend_from_slice(&[tag as u8, length]);
    } else {
        write_varint(out, tag.into());
        out.push(length);
    }
}

/// Fills in the length: the output from `content` on, and `parked` more bytes.
#[inline(always)]
pub(super) fn close_field(out: &mut Vec<u8>, content: usize, parked: usize) {
    let length = out.len() - content + parked;
    if length < 0x80 { out[content - 1] = length as u8 } else { insert_length(out, content, length) }
}

fn insert_length(out: &mut Vec<u8>, content: usize, length: usize) {
    let (end, extra) = (out.len(), varint_length(length as u64) - 1);
    out.resize(end + extra, 0);
    out.copy_within(content..end, content + extra);
    for (index, byte) in out[content - 1..content + extra].iter_mut().enumerate() {
        *byte = (length >> (7 * index)) as u8 & 0x7f | if index < extra { 0x80 } else { 0 };
    }
}
