//! Finds where a container ends by counting brackets, a block at a time.

use crate::simd::{self, BLOCK, Kernel, Lanes, Strings, set_bits};

/// The offset just past the bracket that takes the depth to zero, when `json` starts at `depth`.
#[inline]
pub(super) fn container_end(json: &[u8], depth: u32) -> usize {
    match (depth, json) {
        (0, [_, b'}' | b']', ..]) => 2,
        _ => simd::run(Skip { json, depth }),
    }
}

struct Skip<'a> {
    json: &'a [u8],
    depth: u32,
}

impl Kernel for Skip<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> usize {
        let Self { json, mut depth } = self;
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
