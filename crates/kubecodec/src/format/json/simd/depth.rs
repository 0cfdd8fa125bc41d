//! Finds where a container ends by counting brackets.

use super::{BATCH, BLOCK, Words, set_bits};

/// Follows a text that starts with an opening bracket.
#[derive(Default)]
pub(crate) struct Depth(usize);

impl Depth {
    /// Takes the brackets of the next block. If the container ends in it, gives the position just past that.
    #[inline(always)]
    pub(crate) fn next(&mut self, opens: u64, closes: u64) -> Option<usize> {
        let count = |mask: u64| mask.count_ones() as usize;
        if count(closes) >= self.0 {
            for (closed, position) in (1..).zip(set_bits(closes)) {
                if self.0 + count(opens & ((1 << position) - 1)) <= closed {
                    return Some(position + 1);
                }
            }
        }
        self.0 = self.0 + count(opens) - count(closes);
        None
    }

    /// The same for a batch.
    #[inline(always)]
    pub(crate) fn next_batch(&mut self, opens: &Words, closes: &Words) -> Option<usize> {
        for index in 0..BATCH {
            if let Some(end) = self.next(opens[index], closes[index]) {
                return Some(index * BLOCK + end);
            }
        }
        None
    }
}
