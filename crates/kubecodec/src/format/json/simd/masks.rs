//! The masks of eight blocks, which side by side fill a block themselves.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use wide::bytemuck::cast;

use super::{BLOCK, Lanes, set_bits};

/// How many blocks make a batch.
pub(crate) const BATCH: usize = 8;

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

    /// The bytes that come right after these. `earlier` is the same mask of the batch before.
    #[inline(always)]
    pub(crate) fn after(self, earlier: Self) -> Self {
        self.add(self) | self.carries(earlier)
    }

    /// The bytes that come right before these, in the same block.
    #[inline(always)]
    pub(crate) fn before(self) -> Self {
        Self(self.0, self.0.shift_words_right(self.1, 1))
    }

    /// Those of [`after`](Self::after) that start a block.
    #[inline(always)]
    pub(crate) fn carries(self, earlier: Self) -> Self {
        Self(self.0, self.0.shift_words_right(self.0.previous_words(self.1, earlier.1), 63))
    }

    /// Nothing carries from one block into the next.
    #[inline(always)]
    pub(crate) fn add(self, other: Self) -> Self {
        Self(self.0, self.0.add_words(self.1, other.1))
    }

    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.0.equal(self.1, 0) == !0
    }

    /// Those of the set bits, in no fixed order.
    #[inline(always)]
    pub(crate) fn positions(self) -> Positions {
        Positions { bytes: cast(self.1), unread: !self.0.equal(self.1, 0), start: 0, bits: 0 }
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
            self.start = 8 * if cfg!(target_endian = "big") { index ^ 7 } else { index };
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
