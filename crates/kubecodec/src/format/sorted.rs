//! Compact JSON with sorted keys, written in one pass for the fast readers of YAML and CBOR.
//!
//! A map whose keys came in another order is rearranged when it ends, so a byte may move once for each
//! level. `None` means that the input is for the general reader, whose `Draft` takes any depth.

use crate::format::json::compact;
use crate::format::json::simd::find_escapable;
use crate::format::scratch;

/// Bounds those moves, and the readers' recursion.
const MOST_LEVELS: usize = 64;
/// Text is checked and copied in chunks of this length, together with whatever follows it.
const CHUNK: usize = 16;
/// A member up to this length is moved in the same way.
const SHORT_MEMBER: usize = 64;
const SPARE_ROOM: usize = 2048;
const USUAL_MEMBERS: usize = 64;

/// Every value is followed by a comma, which the end of its collection takes back.
pub(crate) struct SortedJson<'a> {
    /// The first `length` bytes are written. The rest is room, so that a token is a few stores of fixed size.
    buffer: &'a mut Vec<u8>,
    length: usize,
    /// Those of the open maps, outermost first.
    members: Vec<Member<'a>>,
    levels_left: usize,
}

struct Member<'a> {
    /// The first eight bytes of the name, which decide most comparisons.
    rank: u64,
    name: &'a [u8],
    start: u32,
    /// Only known once the map has ended.
    end: u32,
}

/// Where a map's members start among those of all open maps.
#[derive(Clone, Copy)]
pub(crate) struct OpenMap(usize);

impl<'a> SortedJson<'a> {
    /// Overwrites `buffer`.
    pub(crate) fn new(buffer: &'a mut Vec<u8>, levels: usize) -> Self {
        let members = Vec::with_capacity(USUAL_MEMBERS);
        Self { buffer, length: 0, members, levels_left: levels.min(MOST_LEVELS) }
    }

    /// What has been written, which is JSON once every collection has ended.
    pub(crate) fn written(&self) -> &[u8] {
        let written = &self.buffer[..self.length];
        written.strip_suffix(b",").unwrap_or(written)
    }

    /// The `size` bytes that come next.
    #[inline(always)]
    fn room(&mut self, size: usize) -> &mut [u8] {
        let (start, end) = (self.length, self.length + size);
        if end > self.buffer.len() {
            return self.more_room(size);
        }
        &mut self.buffer[start..end]
    }

    #[cold]
    fn more_room(&mut self, size: usize) -> &mut [u8] {
        self.buffer.resize(self.length + size + SPARE_ROOM, 0);
        &mut self.buffer[self.length..][..size]
    }

    #[inline(always)]
    fn append(&mut self, json: &[u8]) {
        self.room(json.len()).copy_from_slice(json);
        self.length += json.len();
    }

    /// A value whose JSON `write` appends.
    pub(crate) fn scalar<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        scratch::with(|json| {
            let result = write(json);
            json.push(b',');
            self.append(json);
            result
        })
    }

    #[inline(always)]
    pub(crate) fn literal(&mut self, json: &str) {
        let room = self.room(json.len() + 1);
        room[..json.len()].copy_from_slice(json.as_bytes());
        room[json.len()] = b',';
        self.length += json.len() + 1;
    }

    #[inline(always)]
    pub(crate) fn empty_map(&mut self) -> Option<()> {
        (self.levels_left > 0).then(|| self.literal("{}"))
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
        let rank = u64::from_be_bytes(first) & RANK_MASKS[length.min(8)];
        self.members.push(Member { rank, name, start: u32::try_from(self.length).ok()?, end: 0 });
        self.quote(source, length, b':')
    }

    #[inline(always)]
    fn quote(&mut self, source: &[u8], length: usize, after: u8) -> Option<()> {
        match source.first_chunk::<CHUNK>() {
            Some(chunk) if length <= CHUNK && find_escapable(chunk) >= length => {
                let (start, room) = (self.length, self.room(CHUNK + 3));
                room[0] = b'"';
                room[1..=CHUNK].copy_from_slice(chunk);
                room[length + 1..length + 3].copy_from_slice(&[b'"', after]);
                self.length = start + length + 3;
                Some(())
            }
            _ => self.quote_in_chunks(source, length, after),
        }
    }

    /// Takes the usual escapes, such as the quotes in the keys of managedFields.
    #[inline(never)]
    fn quote_in_chunks(&mut self, source: &[u8], length: usize, after: u8) -> Option<()> {
        let Some(text) = source.get(..length + CHUNK).filter(|_| length < SPARE_ROOM) else {
            return self.quote_any(source.get(..length)?, after);
        };
        let room = self.room(2 * length + CHUNK + 3);
        room[0] = b'"';
        let (mut read, mut written) = (0, 1);
        loop {
            let chunk = text[read..].first_chunk::<CHUNK>()?;
            room[written..written + CHUNK].copy_from_slice(chunk);
            let plain = find_escapable(chunk);
            if read + plain >= length {
                written += length - read;
                break;
            }
            (read, written) = (read + plain, written + plain);
            let escaped = match chunk.get(plain) {
                None => continue,
                Some(&byte @ (b'"' | b'\\')) => byte,
                Some(b'\n') => b'n',
                Some(_) => return self.quote_any(&text[..length], after),
            };
            room[written..written + 2].copy_from_slice(&[b'\\', escaped]);
            (read, written) = (read + 1, written + 2);
        }
        room[written..written + 2].copy_from_slice(&[b'"', after]);
        self.length += written + 2;
        Some(())
    }

    #[inline(never)]
    fn quote_any(&mut self, text: &[u8], after: u8) -> Option<()> {
        if !text.is_ascii() {
            simdutf8::basic::from_utf8(text).ok()?;
        }
        self.buffer.truncate(self.length);
        compact::write_string(self.buffer, text);
        self.buffer.push(after);
        self.length = self.buffer.len();
        Some(())
    }

    #[inline(always)]
    pub(crate) fn open_array(&mut self) -> Option<()> {
        self.open(b'[')
    }

    #[inline(always)]
    pub(crate) fn close_array(&mut self) {
        self.close(b']', self.buffer[self.length - 1] == b',');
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
        self.close(b'}', self.members.len() > first);
        self.members.truncate(first);
        Some(())
    }

    #[inline(always)]
    fn open(&mut self, bracket: u8) -> Option<()> {
        self.levels_left = self.levels_left.checked_sub(1)?;
        self.append(&[bracket]);
        Some(())
    }

    #[inline(always)]
    fn close(&mut self, bracket: u8, has_children: bool) {
        self.levels_left += 1;
        self.length -= usize::from(has_children);
        self.append(&[bracket, b',']);
    }

    #[inline(never)]
    fn rearrange(&mut self, first: usize) -> Option<()> {
        let members = &mut self.members[first..];
        let mut start = u32::try_from(self.length).ok()?;
        for member in members.iter_mut().rev() {
            member.end = std::mem::replace(&mut start, member.start);
        }
        members.sort_unstable_by(|a, b| a.rank.cmp(&b.rank).then_with(|| a.name.cmp(b.name)));
        if !members.is_sorted_by(Member::precedes) {
            return None;
        }
        let map = start as usize..self.length;
        self.room(map.len() + 2 * SHORT_MEMBER);
        let (old, new) = self.buffer.split_at_mut(map.end + SHORT_MEMBER);
        let mut length = 0;
        for member in &self.members[first..] {
            let (from, size) = (member.start as usize, (member.end - member.start) as usize);
            if size <= SHORT_MEMBER {
                new[length..length + SHORT_MEMBER].copy_from_slice(&old[from..from + SHORT_MEMBER]);
            } else {
                new[length..length + size].copy_from_slice(&old[from..from + size]);
            }
            length += size;
        }
        old[map].copy_from_slice(&new[..length]);
        Some(())
    }
}

/// For each length up to eight, the bytes of a rank that a name of that length fills.
const RANK_MASKS: [u64; 9] = {
    let mut masks = [0; _];
    let mut length = 1;
    while length < masks.len() {
        masks[length] = u64::MAX << (64 - 8 * length);
        length += 1;
    }
    masks
};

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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_text, seeded};

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn quotes_as_the_plain_writer_does_whatever_follows(
            text in prop_oneof![any_text(), "[a-c\"\\\\\n]{0,70}", "[a\"]{2040,2056}"],
            after: Vec<u8>,
        ) {
            let (source, mut buffer, mut expected) = ([text.as_bytes(), &after].concat(), Vec::new(), Vec::new());
            let mut json = SortedJson::new(&mut buffer, 0);
            json.string(&source, text.len()).unwrap();
            compact::write_string(&mut expected, text.as_bytes());
            prop_assert_eq!(json.written(), expected);
        }
    }
}
