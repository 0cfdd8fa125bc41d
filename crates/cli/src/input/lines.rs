//! People find their way in indented JSON by line, not by offset.

use std::collections::VecDeque;

use bytes::Bytes;

/// A fault is found soon after its block was read, so earlier blocks only need to be counted.
const BLOCKS_KEPT: usize = 3;

#[derive(Default)]
pub struct Lines {
    /// Whether offsets are those of the bytes as they are read. Unknown before the first block.
    is_utf8_json: Option<bool>,
    recent: VecDeque<Bytes>,
    /// The bytes and the line ends before `recent`.
    offset: usize,
    ends: usize,
}

impl Lines {
    pub fn add(&mut self, block: &Bytes) {
        let is_utf8_json = || matches!(block.trim_ascii_start(), [b'{' | b'[', ..]);
        if !*self.is_utf8_json.get_or_insert_with(is_utf8_json) {
            return;
        }
        self.recent.push_back(block.clone());
        if self.recent.len() > BLOCKS_KEPT
            && let Some(oldest) = self.recent.pop_front()
        {
            self.offset += oldest.len();
            self.ends += line_ends(&oldest);
        }
    }

    /// The line of the byte at `offset`, if that is known and not the first.
    pub fn at(&self, offset: usize) -> Option<usize> {
        let mut left = offset.checked_sub(self.offset)?;
        let mut line = 1 + self.ends;
        for block in &self.recent {
            let before = &block[..left.min(block.len())];
            line += line_ends(before);
            left -= before.len();
        }
        (line > 1).then_some(line)
    }
}

fn line_ends(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

#[cfg(test)]
mod tests {
    #[test]
    fn counts_the_blocks_that_it_has_let_go() {
        let mut lines = super::Lines::default();
        (0..10).for_each(|_| lines.add(&"{\n}\n".into()));
        assert_eq!([3, 36, 38, 40].map(|offset| lines.at(offset)), [None, Some(19), Some(20), Some(21)]);
    }
}
