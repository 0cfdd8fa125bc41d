//! Sorts the bytes of a batch into JSON's punctuation.
//!
//! Without AVX-512, taking a mask out of a vector costs more than the comparison that made it. So each
//! byte gets a code of four bits, and the eight classes are told apart later, for a whole batch at once.

use super::{BATCH, BLOCK, Lanes, Masks, PREFETCH_DISTANCE, Words};

/// For each bit of the code, the bytes that have it.
pub(crate) type Planes = [Words; 4];

pub(super) const QUOTE: usize = 0;
pub(super) const BRACKET: usize = 1;
/// A backslash has both of these, and is no bracket.
pub(super) const CLOSE_OR_COLON: usize = 2;
pub(super) const CURLY_OR_COMMA: usize = 3;

/// What the blocks of a batch give one by one.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Classes<const WITH_SPACES: bool> {
    planes: Planes,
    pub spaces: Words,
    /// Whether there is a byte below 0x20 or above 0x7f.
    pub has_unprintable: bool,
}

/// The punctuation of a batch, inside strings and outside.
pub(crate) struct Punctuation<L: Lanes> {
    pub quotes: Masks<L>,
    pub backslashes: Masks<L>,
    pub opens: Masks<L>,
    pub closes: Masks<L>,
    /// Where there is a bracket, whether it is square.
    pub squares: Masks<L>,
    pub colons: Masks<L>,
    pub commas: Masks<L>,
}

impl<const WITH_SPACES: bool> Classes<WITH_SPACES> {
    /// Takes the batch with which `text` starts.
    #[inline(always)]
    pub(crate) fn read<L: Lanes>(&mut self, lanes: L, text: &[u8]) {
        let mut least = lanes.load(&[b' '; BLOCK]);
        if let Some(batch) = text.first_chunk::<{ BATCH * BLOCK }>() {
            for (index, bytes) in batch.as_chunks().0.iter().enumerate() {
                lanes.prefetch(bytes, PREFETCH_DISTANCE);
                least = lanes.least(least, self.set(lanes, index, lanes.load(bytes)));
            }
        } else {
            *self = Self::default();
            for (index, bytes) in text.chunks(BLOCK).enumerate() {
                least = lanes.least(least, self.set(lanes, index, lanes.load_at(bytes, 0)));
            }
        }
        self.has_unprintable = lanes.unprintable(least) != 0;
    }

    #[inline(always)]
    fn set<L: Lanes>(&mut self, lanes: L, index: usize, block: L::Block) -> L::Block {
        lanes.classify(block, &mut self.planes, index);
        if WITH_SPACES {
            self.spaces[index] = lanes.spaces(block);
        }
        block
    }

    #[inline(always)]
    pub(crate) fn punctuation<L: Lanes>(&self, lanes: L) -> Punctuation<L> {
        let brackets = Masks::new(lanes, self.planes[BRACKET]);
        let close_or_colon = Masks::new(lanes, self.planes[CLOSE_OR_COLON]);
        let curly_or_comma = Masks::new(lanes, self.planes[CURLY_OR_COMMA]);
        let backslashes = close_or_colon & curly_or_comma & !brackets;
        Punctuation {
            quotes: Masks::new(lanes, self.planes[QUOTE]),
            backslashes,
            opens: brackets & !close_or_colon,
            closes: brackets & close_or_colon,
            squares: !curly_or_comma,
            colons: close_or_colon & !(brackets | backslashes),
            commas: curly_or_comma & !(brackets | backslashes),
        }
    }
}

/// [`Lanes::classify`] with a comparison for each class.
#[inline(always)]
pub(super) fn classify_by_comparing<L: Lanes>(lanes: L, block: L::Block, planes: &mut Planes, index: usize) {
    let (backslashes, closes) = (lanes.equal(block, b'\\'), lanes.equal_folded(block, b'}'));
    let brackets = lanes.equal_folded(block, b'{') | closes;
    planes[QUOTE][index] = lanes.equal(block, b'"');
    planes[BRACKET][index] = brackets;
    planes[CLOSE_OR_COLON][index] = closes | lanes.equal(block, b':') | backslashes;
    planes[CURLY_OR_COMMA][index] = brackets & lanes.folded(block) | lanes.equal(block, b',') | backslashes;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::json::simd::{Kernel, run_all};

    #[derive(Clone)]
    struct Classified<'a>(&'a [u8]);

    impl Kernel for Classified<'_> {
        type Output = ([Words; 7], bool);

        #[inline(always)]
        fn run<L: Lanes>(self, lanes: L) -> Self::Output {
            let mut classes = Classes::<false>::default();
            classes.read(lanes, self.0);
            let Punctuation { quotes, backslashes, opens, closes, squares, colons, commas } =
                classes.punctuation(lanes);
            let masks = [quotes, backslashes, opens, closes, squares & (opens | closes), colons, commas];
            (masks.map(Masks::words), classes.has_unprintable)
        }
    }

    #[test]
    fn every_byte_is_in_its_own_classes_alone() {
        for byte in 0..=u8::MAX {
            for (length, at) in [(1, 0), (100, 99), (512, 31), (512, 288), (600, 511)] {
                let mut text = vec![b'a'; length];
                text[at] = byte;
                let expected = ["\"", "\\", "{[", "}]", "[]", ":", ","].map(|class| {
                    let mut words = Words::default();
                    words[at / BLOCK] = u64::from(class.as_bytes().contains(&byte)) << (at % BLOCK);
                    words
                });
                assert_eq!(run_all(Classified(&text)), (expected, !(0x20..0x80).contains(&byte)), "{byte}");
            }
        }
    }
}
