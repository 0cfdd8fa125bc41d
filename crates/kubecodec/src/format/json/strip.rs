//! Drops the whitespace of an object 64 bytes at a time, so that the fast validator can take it.
//!
//! This refuses only what dropping would hide: whitespace between two bytes of scalars, as in `1 2`.

use crate::format::json::simd::{self, BLOCK, Carry, Depth, Kernel, Lanes, Strings};

/// How much input is read between two checks of the output's size.
const STEP: usize = 16 * BLOCK;

/// Puts the object with which `text` starts in the empty `out`, and gives the offset at which it ends.
/// `None` if it does not end, leaves more than `most` bytes, or would have two scalars joined.
pub(super) fn strip(text: &[u8], most: usize, out: &mut Vec<u8>) -> Option<usize> {
    simd::run(Strip { text, most, out })
}

struct Strip<'a> {
    text: &'a [u8],
    most: usize,
    out: &'a mut Vec<u8>,
}

impl Kernel for Strip<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Option<usize> {
        let Self { text, most, out } = self;
        let mut strings = Strings::default();
        let mut depth = Depth::default();
        let mut gaps = Gaps::default();
        let mut length = 0;
        for start in (0..text.len()).step_by(STEP) {
            out.resize(out.len().max(length + STEP), 0);
            let room = &mut out[..];
            for offset in (start..text.len().min(start + STEP)).step_by(BLOCK) {
                lanes.prefetch(text, offset + simd::PREFETCH_DISTANCE);
                let block = lanes.load_at(text, offset);
                let string = strings.next(lanes, block);
                let outside = !(string.inside | string.quotes);
                let spaces = lanes.spaces(block) & outside;
                let opens = lanes.equal_folded(block, b'{') & outside;
                let closes = lanes.equal_folded(block, b'}') & outside;
                let separators = lanes.equal(block, b':') | lanes.equal(block, b',');
                let joined = gaps.joined(spaces, outside & !(spaces | opens | closes | separators));

                lanes.compress(block, !spaces, room[length..].first_chunk_mut()?);
                if let Some(end) = depth.next(opens, closes) {
                    let ours = !0 >> (BLOCK - end);
                    length += (!spaces & ours).count_ones() as usize;
                    out.truncate(length);
                    return (joined & ours == 0 && length <= most).then_some(offset + end);
                }
                if joined != 0 {
                    return None;
                }
                length += spaces.count_zeros() as usize;
            }
            if length > most {
                break;
            }
        }
        None
    }
}

/// Follows the runs of whitespace that come after scalars.
#[derive(Default)]
struct Gaps {
    after_scalar: Carry,
    in_gap: bool,
}

impl Gaps {
    /// The bytes of scalars that only whitespace parts from an earlier one.
    #[inline(always)]
    fn joined(&mut self, spaces: u64, scalars: u64) -> u64 {
        // Adding a bit at the start of a run carries through it, into the byte that follows.
        let starts = self.after_scalar.after(scalars) & spaces;
        let (sum, overflow) = spaces.overflowing_add(starts | u64::from(self.in_gap));
        self.in_gap = overflow;
        sum & scalars
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::format::json::validate::compact_value;
    use crate::limits::Limits;
    use crate::testing::{damaged, seeded, spaced_object};

    #[derive(Clone)]
    struct Stripped<'a>(&'a [u8]);

    impl Kernel for Stripped<'_> {
        type Output = Option<(usize, Vec<u8>)>;

        #[inline(always)]
        fn run<L: Lanes>(self, lanes: L) -> Self::Output {
            let mut out = Vec::new();
            Some((Strip { text: self.0, most: usize::MAX, out: &mut out }.run(lanes)?, out))
        }
    }

    fn plainly(text: &[u8]) -> Option<(usize, Vec<u8>)> {
        let mut out = Vec::new();
        Some((compact_value(text, 0, &Limits::new(), &mut out).ok()?, out))
    }

    proptest! {
        #![proptest_config(seeded(1500))]

        #[test]
        fn keeps_valid_objects_whole_and_mends_no_others(object in damaged(spaced_object()), after: Vec<u8>) {
            prop_assume!(object.starts_with(b"{"));
            let text = [object, after].concat();
            let stripped = simd::run_all(Stripped(&text));
            match plainly(&text) {
                Some(plain) => prop_assert_eq!(stripped, Some(plain)),
                None => prop_assert_eq!(stripped.and_then(|(_, stripped)| plainly(&stripped)), None),
            }
        }
    }
}
