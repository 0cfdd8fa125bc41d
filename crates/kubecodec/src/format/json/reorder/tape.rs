//! Compact JSON as a flat array of nodes, with the members of each map linked in a format's order.

use wide::i8x16;

use super::sort::{KeyOrder, Member, sort};
use crate::error::{Error, Result};
use crate::format::json::compact::Cursor;
use crate::limits::Limits;

/// Zeros after the text, so that blocks of a fixed size can be read from anywhere in it.
const PADDING: usize = 32;

/// One JSON value. Of members with the same key, only the last is linked.
pub(crate) struct Tape {
    /// A copy of the JSON in which strings are unescaped in place.
    text: Vec<u8>,
    nodes: Vec<Node>,
    unescaped: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A string of ASCII without spaces, controls, `"` or `\`.
    Word,
    /// Any other string.
    Text,
    Number,
    /// `true`, `false` or `null`.
    Literal,
    Array,
    Map,
    /// The place of a value that the caller writes; see [`Tape::open_gap`].
    Gap,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    start: u32,
    len: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    /// Empty outside a map.
    pub(crate) key: Span,
    pub(crate) key_is_word: bool,
    pub(crate) kind: Kind,
    /// A scalar's text. In a collection: the number of its first child, and the count of children.
    pub(crate) value: Span,
    /// The number of the next sibling. The root is nobody's child or sibling, so 0 means none.
    next: u32,
}

/// A tape is up to thirteen times its text, and protobuf can become text that is huge already. So the tape
/// counts as output, though a lowered limit is not meant for it.
fn check_size(json: &[u8], limits: &Limits) -> Result<()> {
    let most = limits.output_size().max(Limits::new().output_size());
    let size = |nodes: usize| nodes.saturating_mul(size_of::<Node>()).saturating_add(json.len());
    // Every value but the root follows one of these.
    let nodes = || memchr::memchr3_iter(b',', b'[', b'{', json).count();
    if size(json.len() / 2) > most && size(nodes()) > most { Err(limits.output_too_large()) } else { Ok(()) }
}

impl Span {
    fn between(start: usize, end: usize) -> Self {
        // `Tape::parse` has checked that every offset fits.
        Self { start: start as u32, len: (end - start) as u32 }
    }

    pub(crate) fn len(self) -> usize {
        self.len as usize
    }
}

impl Tape {
    /// Reads validated compact JSON.
    pub(crate) fn parse<O: KeyOrder>(json: &[u8], limits: &Limits) -> Result<Self> {
        check_size(json, limits)?;
        if u32::try_from(json.len() + PADDING).is_err() {
            return Err(Error::unsupported("a single value of 4 GiB or more cannot be converted"));
        }
        let mut text = Vec::with_capacity(json.len() + PADDING);
        text.extend_from_slice(json);
        text.extend_from_slice(&[0; PADDING]);
        let mut tape =
            Self { text, nodes: Vec::with_capacity((json.len() / 16).min(4096)), unescaped: Vec::new() };
        tape.fill::<O>().ok_or_else(|| Error::syntax("not compact JSON"))?;
        Ok(tape)
    }

    pub(crate) fn root(&self) -> &Node {
        &self.nodes[0]
    }

    /// The first child of a collection.
    #[inline]
    pub(crate) fn first(&self, collection: &Node) -> Option<&Node> {
        self.linked(collection.value.start)
    }

    /// The next sibling.
    #[inline]
    pub(crate) fn next(&self, node: &Node) -> Option<&Node> {
        self.linked(node.next)
    }

    #[inline]
    pub(crate) fn bytes(&self, span: Span) -> &[u8] {
        &self.text[span.start as usize..][..span.len()]
    }

    /// Appends the bytes of `span`.
    #[inline]
    pub(crate) fn copy(&self, span: Span, out: &mut Vec<u8>) {
        match self.text[span.start as usize..].first_chunk::<PADDING>() {
            // A copy of a fixed size is two moves, where any other is a call.
            Some(block) if span.len() <= PADDING => {
                let end = out.len() + span.len();
                out.extend_from_slice(block);
                out.truncate(end);
            }
            _ => out.extend_from_slice(self.bytes(span)),
        }
    }

    /// Replaces the value of the root's member `key` with a [`Kind::Gap`].
    pub(crate) fn open_gap(&mut self, key: &str) -> Result<()> {
        let mut at = if self.root().kind == Kind::Map { self.root().value.start } else { 0 };
        while let Some(member) = self.linked(at) {
            if self.bytes(member.key) == key.as_bytes() {
                self.nodes[at as usize].kind = Kind::Gap;
                return Ok(());
            }
            at = member.next;
        }
        Err(Error::invalid("missing field").in_field(key))
    }

    #[inline]
    fn linked(&self, number: u32) -> Option<&Node> {
        (number != 0).then(|| &self.nodes[number as usize])
    }

    fn fill<O: KeyOrder>(&mut self) -> Option<()> {
        // The children of all open collections, each run preceded by the collection itself.
        let mut children: Vec<Member> = Vec::with_capacity(128);
        // For each open collection: where its run starts, and whether its parent is a map.
        let mut open: Vec<(usize, bool)> = Vec::with_capacity(16);
        let (mut at, mut in_map) = (0, false);
        loop {
            if matches!(self.text.get(at)?, b']' | b'}') {
                let (run, parent_is_map) = open.pop()?;
                self.link::<O>(children[run - 1].number, &mut children[run..]);
                children.truncate(run);
                in_map = parent_is_map;
                at += 1;
            } else {
                let node = self.scan_node(&mut at, in_map)?;
                let rank = O::rank(*self.text.get(node.key.start as usize..)?.first_chunk()?, node.key.len());
                children.push(Member { number: self.nodes.len() as u32, rank });
                self.nodes.push(node);
                if matches!(node.kind, Kind::Array | Kind::Map) {
                    open.push((children.len(), in_map));
                    in_map = node.kind == Kind::Map;
                    continue;
                }
            }
            if open.is_empty() {
                return Some(());
            }
            at += usize::from(*self.text.get(at)? == b',');
        }
    }

    /// Reads the key, if in a map, and then a scalar or an opening bracket.
    #[inline(always)]
    fn scan_node(&mut self, at: &mut usize, in_map: bool) -> Option<Node> {
        let mut key_kind = Kind::Word;
        let mut key = Span::default();
        if in_map {
            (key_kind, key) = self.scan_string(at)?;
            *at += 1;
        }
        let start = *at;
        let mut take = |kind, len| {
            *at += len;
            (kind, Span::between(*at - len, *at))
        };
        let (kind, value) = match &self.text.get(start..)? {
            [b'"', ..] => self.scan_string(at)?,
            [b'{', ..] => take(Kind::Map, 1),
            [b'[', ..] => take(Kind::Array, 1),
            [b't' | b'n', ..] => take(Kind::Literal, 4),
            [b'f', ..] => take(Kind::Literal, 5),
            rest @ [b'-' | b'0'..=b'9', ..] => {
                take(Kind::Number, rest.iter().position(|byte| matches!(byte, b',' | b']' | b'}' | ..=b' '))?)
            }
            _ => return None,
        };
        Some(Node { key, key_is_word: key_kind == Kind::Word, kind, value, next: 0 })
    }

    #[inline(always)]
    fn scan_string(&mut self, at: &mut usize) -> Option<(Kind, Span)> {
        let start = *at + 1;
        if let Some(len) = word_len(self.text.get(start..)?) {
            *at = start + len + 1;
            return Some((Kind::Word, Span::between(start, start + len)));
        }
        Some((Kind::Text, self.scan_text(at)))
    }

    #[inline(never)]
    fn scan_text(&mut self, at: &mut usize) -> Span {
        let start = *at + 1;
        let string = Cursor::new(&self.text[*at..]).string();
        let mut end = start + string.raw().len();
        *at = end + 1;
        if string.has_escapes() {
            self.unescaped.clear();
            string.unescape_into(&mut self.unescaped);
            // No character is longer than its escape.
            end = start + self.unescaped.len();
            self.text[start..end].copy_from_slice(&self.unescaped);
        }
        Span::between(start, end)
    }

    #[inline]
    fn link<O: KeyOrder>(&mut self, parent: u32, children: &mut [Member]) {
        let mut count = children.len();
        if count > 1 && self.nodes[parent as usize].kind == Kind::Map {
            count = sort::<O>(children, |member| self.bytes(self.nodes[member.number as usize].key));
        }
        let mut next = 0;
        for &child in children[..count].iter().rev() {
            self.nodes[child.number as usize].next = next;
            next = child.number;
        }
        self.nodes[parent as usize].value = Span { start: next, len: count as u32 };
    }
}

/// The offset of the closing quote, if the string is a [`Kind::Word`]. The text must be padded.
#[inline(always)]
fn word_len(text: &[u8]) -> Option<usize> {
    for (index, block) in text.as_chunks::<16>().0.iter().enumerate() {
        let block = i8x16::from(block.map(u8::cast_signed));
        let quotes = block.simd_eq(i8x16::splat(b'"'.cast_signed())).to_bitmask();
        // Adding one makes DEL negative, like what is outside ASCII, so one comparison also finds the blanks.
        let unprintable = (block + i8x16::splat(1)).simd_lt(i8x16::splat(0x22));
        let others = (unprintable | block.simd_eq(i8x16::splat(b'\\'.cast_signed()))).to_bitmask();
        if quotes | others != 0 {
            let before_quote = quotes.wrapping_sub(1) & !quotes;
            return (others & before_quote == 0).then(|| 16 * index + quotes.trailing_zeros() as usize);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn word_len_stops_at_each_byte_that_the_plain_rule_names() {
        for byte in 0..=u8::MAX {
            for at in 0..40 {
                let mut text = [&[b'a'; 40][..], &[0; PADDING]].concat();
                text[39] = b'"';
                text[at] = byte;
                let plain = text.iter().position(|byte| !byte.is_ascii_graphic() || b"\"\\".contains(byte));
                assert_eq!(word_len(&text), plain.filter(|&end| text[end] == b'"'), "{byte:#x} at {at}");
            }
        }
    }
}
