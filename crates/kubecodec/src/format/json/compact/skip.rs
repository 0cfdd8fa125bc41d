//! Finds where a container ends by counting brackets, a block at a time.

use crate::format::json::simd::{self, BLOCK, Kernel, Lanes, Strings, set_bits};

/// The length of the object or array with which `json` starts.
#[inline]
pub(super) fn container_end(json: &[u8]) -> usize {
    if let [_, b'}' | b']', ..] = json { 2 } else { simd::run(Skip(json)) }
}

struct Skip<'a>(&'a [u8]);

impl Kernel for Skip<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> usize {
        let (Self(json), mut depth) = (self, 0);
        let mut strings = Strings::default();
        for offset in (0..json.len()).step_by(BLOCK) {
            let block = lanes.load_at(json, offset);
            let outside = !strings.next(lanes, block).inside;
            let opens = lanes.equal_folded(block, b'{') & outside;
            let closes = lanes.equal_folded(block, b'}') & outside;
            if closes.count_ones() >= depth {
                for (closed, position) in (1..).zip(set_bits(closes)) {
                    if depth + (opens & ((1 << position) - 1)).count_ones() == closed {
                        return offset + position + 1;
                    }
                }
            }
            depth = depth + opens.count_ones() - closes.count_ones();
        }
        json.len()
    }
}
