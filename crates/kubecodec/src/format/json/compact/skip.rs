//! Finds where a container ends by counting brackets, a block at a time.

use crate::format::json::simd::{self, BLOCK, Depth, Kernel, Lanes, PREFETCH_DISTANCE, Strings};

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
        let (Self(json), mut depth) = (self, Depth::default());
        let mut strings = Strings::default();
        // Brackets of the other sort come in pairs between these.
        let (open, close) = if json.starts_with(b"[") { (b'[', b']') } else { (b'{', b'}') };
        for offset in (0..json.len()).step_by(BLOCK) {
            lanes.prefetch(json, offset + PREFETCH_DISTANCE);
            let block = lanes.load_at(json, offset);
            let outside = !strings.inside(lanes, block);
            let opens = lanes.equal(block, open) & outside;
            let closes = lanes.equal(block, close) & outside;
            if let Some(end) = depth.next(opens, closes) {
                return offset + end;
            }
        }
        json.len()
    }
}
