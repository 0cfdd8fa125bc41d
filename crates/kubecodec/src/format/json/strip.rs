//! Drops the whitespace of an object 512 bytes at a time, so that the fast validator can take it.
//!
//! This refuses only what dropping would hide: whitespace between two bytes of scalars, as in `1 2`.

use crate::format::json::simd::{
    self, BATCH, BLOCK, Classes, Depth, Kernel, Lanes, Masks, Tokenizer, Tokens,
};

/// How much room the output is given at a time.
const STEP: usize = 4 * BATCH * BLOCK;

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
        let mut classes = Classes::<true>::default();
        let mut tokenizer = Tokenizer::new(lanes);
        let mut depth = Depth::default();
        let (mut earlier_scalars, mut earlier_gaps) = (Masks::none(lanes), Masks::none(lanes));
        let mut length = 0;

        classes.read(lanes, text);
        for start in (0..text.len()).step_by(BATCH * BLOCK) {
            let rest = &text[start..];
            let spaces = Masks::new(lanes, classes.spaces);
            let Tokens { quotes, inside, opens, closes, colons, commas, .. } =
                tokenizer.next(lanes, classes.punctuation(lanes));
            if let Some(later) = rest.get(BATCH * BLOCK..) {
                classes.read(lanes, later);
            }
            let spaces = spaces & !inside;
            let scalars = !(inside | quotes | spaces | opens | closes | colons | commas);
            let (_, after_gaps) =
                spaces.runs_from(scalars.after(&mut earlier_scalars) & spaces, &mut earlier_gaps);

            let end = depth.next_batch(&opens.words(), &closes.words());
            let ours = Masks::first(lanes, end.unwrap_or(rest.len()));
            if !(after_gaps & scalars & ours).is_empty() {
                return None;
            }
            if out.len() < length + BATCH * BLOCK {
                out.resize(length + STEP, 0);
            }
            let (kept, room) = ((ours & !spaces).words(), out[length..].first_chunk_mut()?);
            length += match rest.first_chunk() {
                Some(batch) => lanes.compress(batch, &kept, room),
                None => lanes.compress(&simd::padded(rest), &kept, room),
            };
            if length > most {
                break;
            }
            if let Some(end) = end {
                out.truncate(length);
                return Some(start + end);
            }
        }
        None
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
