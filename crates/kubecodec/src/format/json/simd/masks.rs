//! The masks of eight blocks, which side by side fill a block themselves.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use wide::bytemuck::cast;

use super::{BLOCK, Lanes, set_bits};

/// How many blocks make a batch.
pub(crate) const BATCH: usize = 8;

pub(crate) type Batch = [u8; BATCH * BLOCK];

/// A mask for each block of a batch.
pub(crate) type Words = [u64; BATCH];

/// [`Words`] in vector registers: a bit for each byte of a batch.
#[derive(Clone, Copy)]
pub(crate) struct Masks<L: Lanes>(L, L::Block);

impl<L: Lanes> Masks<L> {
    #[inline(always)]
    pub(crate) fn new(lanes: L, words: Words) -> Self {
        Self(lanes, lanes.load(&cast(words)))
    }

    #[inline(always)]
    pub(crate) fn none(lanes: L) -> Self {
        Self::new(lanes, Words::default())
    }

    /// The first `count` bytes.
    #[inline(always)]
    pub(crate) fn first(lanes: L, count: usize) -> Self {
        if count >= BATCH * BLOCK {
            return Self::new(lanes, [!0; BATCH]);
        }
        let mut words = std::array::from_fn(|block| if block < count / BLOCK { !0 } else { 0 });
        words[count / BLOCK] = (1 << (count % BLOCK)) - 1;
        Self::new(lanes, words)
    }

    #[inline(always)]
    pub(crate) fn words(self) -> Words {
        cast(self.1)
    }

    /// The bytes that come right after these. `earlier` has the same mask of the batch before, and gets this one.
    #[inline(always)]
    pub(crate) fn after(self, earlier: &mut Self) -> Self {
        self.add(self) | self.carries(std::mem::replace(earlier, self))
    }

    /// The bytes that come right before these, in the same block.
    #[inline(always)]
    pub(crate) fn before(self) -> Self {
        Self(self.0, self.0.shift_words_right(self.1, 1))
    }

    /// Those of [`after`](Self::after) that start a block.
    #[inline(always)]
    fn carries(self, earlier: Self) -> Self {
        Self(self.0, self.0.shift_words_right(self.0.previous_words(self.1, earlier.1), 63))
    }

    /// Nothing carries from one block into the next.
    #[inline(always)]
    pub(crate) fn add(self, other: Self) -> Self {
        Self(self.0, self.0.add_words(self.1, other.1))
    }

    /// Each bit becomes the parity of itself, the bits before it, and `is_odd`. That then covers the batch too.
    #[inline(always)]
    pub(crate) fn prefix_xor(self, is_odd: &mut bool) -> Self {
        let Self(lanes, mut words) = self;
        for bits in [1, 2, 4, 8, 16, 32] {
            words = lanes.xor(words, lanes.shift_words_left(words, bits));
        }
        let mut odd_before = u32::from(lanes.word_signs(words)) << 1;
        for bits in [1, 2, 4] {
            odd_before ^= odd_before << bits;
        }
        odd_before ^= u32::from(*is_odd).wrapping_neg();
        *is_odd = odd_before >> BATCH & 1 != 0;
        Self(lanes, lanes.xor(words, lanes.fill_words(odd_before as u8)))
    }

    /// Those runs of these bytes that begin at one of `starts`, and the byte after each. `earlier` has such
    /// runs of the batch before, and gets those of this one.
    #[inline(always)]
    pub(crate) fn runs_from(self, starts: Self, earlier: &mut Self) -> (Self, Self) {
        // Adding a bit at the start of a run carries through it, into the byte that follows.
        let mut carries = (self & !self.add(starts)).carries(*earlier);
        loop {
            let sum = self.add(starts | carries);
            let runs = self & !sum;
            // Only a run that fills a whole block takes another turn.
            let used = std::mem::replace(&mut carries, runs.carries(*earlier));
            if (used ^ carries).is_empty() {
                *earlier = runs;
                return (runs, sum & !self);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.0.is_zero(self.1)
    }

    /// Those of the set bits, lowest first.
    #[inline(always)]
    pub(crate) fn positions(self) -> Positions {
        let bytes = cast(self.words().map(u64::to_le));
        Positions { bytes, unread: !self.0.equal(self.0.load(&bytes), 0), start: 0, bits: 0 }
    }
}

pub(crate) struct Positions {
    bytes: [u8; BLOCK],
    /// A bit for each of them that is not zero.
    unread: u64,
    /// What is left of the byte that was read last, and the position for which its lowest bit stands.
    bits: u8,
    start: usize,
}

impl Iterator for Positions {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.bits == 0 {
            let index = set_bits(self.unread).next()?;
            self.unread &= self.unread - 1;
            self.bits = self.bytes[index];
            self.start = 8 * index;
        }
        let position = self.start + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(position)
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $instruction:ident) => {
        impl<L: Lanes> $name for Masks<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }
    };
}

operator!(BitAnd, bitand, and);
operator!(BitOr, bitor, or);
operator!(BitXor, bitxor, xor);

impl<L: Lanes> Not for Masks<L> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::new(self.0, [!0; BATCH])
    }
}
