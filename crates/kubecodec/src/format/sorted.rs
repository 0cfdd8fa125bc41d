//! Compact JSON with sorted keys, written in one pass for the fast readers of YAML and CBOR.
//!
//! A map whose keys came in another order is rearranged when it ends, so a byte may move once for each
//! level. `None` means that the input is for the general reader, whose `Draft` takes any depth.

use crate::format::json::simd::find_escapable;
use crate::format::json::{compact, edit};

/// Bounds those moves, and the readers' recursion.
const MOST_LEVELS: usize = 64;
/// Text up to this length is checked and copied as one block, together with whatever follows it.
const SHORT: usize = 32;

/// Every value is followed by a comma, which the end of its collection takes back.
pub(crate) struct SortedJson<'a> {
    out: &'a mut Vec<u8>,
    /// Those of the open maps, outermost first.
    members: Vec<Member<'a>>,
    levels_left: usize,
}

struct Member<'a> {
    /// The first eight bytes of the name, which decide most comparisons.
    rank: u64,
    name: &'a [u8],
    start: usize,
    /// Only known once the map has ended.
    end: usize,
}

/// Where a map's members start among those of all open maps.
#[derive(Clone, Copy)]
pub(crate) struct OpenMap(usize);

impl<'a> SortedJson<'a> {
    /// Overwrites `buffer`.
    pub(crate) fn new(buffer: &'a mut Vec<u8>, levels: usize) -> Self {
        buffer.clear();
        Self { out: buffer, members: Vec::new(), levels_left: levels.min(MOST_LEVELS) }
    }

    /// What has been written, which is JSON once every collection has ended.
    pub(crate) fn written(&self) -> &[u8] {
        self.out.strip_suffix(b",").unwrap_or(self.out)
    }

    /// A value whose JSON `write` appends.
    #[inline(always)]
    pub(crate) fn scalar<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let result = write(self.out);
        self.out.push(b',');
        result
    }

    #[inline(always)]
    pub(crate) fn literal(&mut self, json: &str) {
        self.scalar(|out| out.extend_from_slice(json.as_bytes()));
    }

    /// The first `length` bytes of `source`, if they are UTF-8.
    #[inline(always)]
    pub(crate) fn string(&mut self, source: &[u8], length: usize) -> Option<()> {
        self.quote(source, length, b',')
    }

    /// Names the next value, with the first `length` bytes of `source`.
    #[inline(always)]
    pub(crate) fn key(&mut self, source: &'a [u8], length: usize) -> Option<()> {
        let name = source.get(..length)?;
        let first = source.first_chunk().copied().unwrap_or_else(|| padded(source));
        let rank = u64::from_be_bytes(first) & !u64::MAX.unbounded_shr(8 * length.min(8) as u32);
        self.members.push(Member { rank, name, start: self.out.len(), end: 0 });
        self.quote(source, length, b':')
    }

    #[inline(always)]
    fn quote(&mut self, source: &[u8], length: usize, after: u8) -> Option<()> {
        match source.first_chunk::<SHORT>() {
            Some(block) if length <= SHORT && find_escapable(block) >= length => {
                let start = self.out.len();
                self.out.extend_from_slice(&[b'"'; SHORT + 3]);
                let room = &mut self.out[start..][..SHORT + 3];
                room[1..=SHORT].copy_from_slice(block);
                room[length + 1..length + 3].copy_from_slice(&[b'"', after]);
                self.out.truncate(start + length + 3);
                Some(())
            }
            _ => self.quote_any(source.get(..length)?, after),
        }
    }

    #[inline(never)]
    fn quote_any(&mut self, text: &[u8], after: u8) -> Option<()> {
        if !text.is_ascii() {
            simdutf8::basic::from_utf8(text).ok()?;
        }
        compact::write_string(self.out, text);
        self.out.push(after);
        Some(())
    }

    #[inline(always)]
    pub(crate) fn open_array(&mut self) -> Option<()> {
        self.open(b'[')
    }

    #[inline(always)]
    pub(crate) fn close_array(&mut self) {
        self.close(b']');
    }

    #[inline(always)]
    pub(crate) fn open_map(&mut self) -> Option<OpenMap> {
        self.open(b'{').map(|()| OpenMap(self.members.len()))
    }

    /// `None` if a key is repeated.
    #[inline(always)]
    pub(crate) fn close_map(&mut self, OpenMap(first): OpenMap) -> Option<()> {
        if !self.members[first..].is_sorted_by(Member::precedes) {
            self.rearrange(first)?;
        }
        self.members.truncate(first);
        self.close(b'}');
        Some(())
    }

    #[inline(always)]
    fn open(&mut self, bracket: u8) -> Option<()> {
        self.levels_left = self.levels_left.checked_sub(1)?;
        self.out.push(bracket);
        Some(())
    }

    #[inline(always)]
    fn close(&mut self, bracket: u8) {
        self.levels_left += 1;
        self.scalar(|out| edit::close(out, bracket));
    }

    #[inline(never)]
    fn rearrange(&mut self, first: usize) -> Option<()> {
        let (members, end) = (&mut self.members[first..], self.out.len());
        let mut start = end;
        for member in members.iter_mut().rev() {
            member.end = std::mem::replace(&mut start, member.start);
        }
        members.sort_unstable_by(|a, b| a.rank.cmp(&b.rank).then_with(|| a.name.cmp(b.name)));
        if !members.is_sorted_by(Member::precedes) {
            return None;
        }
        members.iter().for_each(|member| self.out.extend_from_within(member.start..member.end));
        self.out.copy_within(end.., start);
        self.out.truncate(end);
        Some(())
    }
}

impl Member<'_> {
    #[inline(always)]
    fn precedes(&self, other: &Self) -> bool {
        self.rank < other.rank || (self.rank == other.rank && self.name < other.name)
    }
}

#[cold]
fn padded(short: &[u8]) -> [u8; 8] {
    std::array::from_fn(|index| short.get(index).copied().unwrap_or_default())
}
