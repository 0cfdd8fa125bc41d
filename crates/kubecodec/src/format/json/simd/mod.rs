//! Byte comparisons over 64 bytes at a time, with the instruction set chosen at run time.
//!
//! An algorithm is written once, as a [`Kernel`] over bit masks, and [`run`] compiles it for each
//! instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;
mod strings;

pub(crate) use portable::{Portable, find_escapable, find_quote_or_backslash};
pub(crate) use strings::Strings;

pub(crate) const BLOCK: usize = 64;

/// An instruction set. Bit `i` of each mask stands for byte `i` of the block.
pub(crate) trait Lanes: Copy {
    type Block: Copy;

    fn load(self, bytes: &[u8; BLOCK]) -> Self::Block;

    fn equal(self, block: Self::Block, byte: u8) -> u64;

    /// Bytes that equal `byte` once bit 5 is set, which takes `[` to `{` and `]` to `}`.
    fn equal_folded(self, block: Self::Block, byte: u8) -> u64;

    /// Bytes with bit 5 set.
    fn folded(self, block: Self::Block) -> u64;

    /// Bytes below 0x20 or above 0x7f.
    fn unprintable(self, block: Self::Block) -> u64;

    /// Bytes above 0x7f.
    fn non_ascii(self, block: Self::Block) -> u64;

    /// Each bit becomes the parity of itself and the bits below it.
    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ (bits << shift))
    }

    /// The bits of `value` that `mask` selects, moved together.
    #[inline(always)]
    fn gather(self, value: u64, mask: u64) -> u64 {
        set_bits(mask)
            .enumerate()
            .fold(0, |packed, (index, position)| packed | (value >> position & 1) << index)
    }

    /// The low bits of `value`, moved to the places that `mask` selects.
    #[inline(always)]
    fn scatter(self, value: u64, mask: u64) -> u64 {
        set_bits(mask)
            .enumerate()
            .fold(0, |spread, (index, position)| spread | (value >> index & 1) << position)
    }

    /// Asks for the cache line at `offset`, which may lie past the end of `bytes`.
    #[inline(always)]
    fn prefetch(self, _bytes: &[u8], _offset: usize) {}

    /// The block at `offset`, padded with spaces past the end of `bytes`.
    #[inline(always)]
    fn load_at(self, bytes: &[u8], offset: usize) -> Self::Block {
        let rest = &bytes[offset..];
        match rest.first_chunk() {
            Some(whole) => self.load(whole),
            None => self.load(&padded(rest)),
        }
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; BLOCK] {
    let mut block = [b' '; BLOCK];
    block[..rest.len()].copy_from_slice(rest);
    block
}

/// An algorithm over any instruction set.
pub(crate) trait Kernel {
    type Output;

    /// Must be `#[inline(always)]`, or it is compiled without the instructions that `lanes` stands for.
    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

/// Runs `kernel` with the widest instructions that this processor has.
#[inline]
pub(crate) fn run<K: Kernel>(kernel: K) -> K::Output {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = avx2::Avx2::detect() {
        return avx2.run(kernel);
    }
    run_portable(kernel)
}

#[inline(never)]
fn run_portable<K: Kernel>(kernel: K) -> K::Output {
    kernel.run(Portable)
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    struct Masks([u8; BLOCK]);

    impl Kernel for Masks {
        type Output = [u64; 6];

        #[inline(always)]
        fn run<L: Lanes>(self, lanes: L) -> [u64; 6] {
            let block = lanes.load(&self.0);
            [
                lanes.equal(block, b'"'),
                lanes.equal_folded(block, b'{'),
                lanes.folded(block),
                lanes.unprintable(block),
                lanes.non_ascii(block),
                lanes.prefix_xor(lanes.non_ascii(block)),
            ]
        }
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn masks_equal_bytewise_comparisons(bytes in any::<[u8; BLOCK]>()) {
            let mask = |test: &dyn Fn(usize) -> bool| (0..BLOCK).map(|i| u64::from(test(i)) << i).sum::<u64>();
            let expected = [
                mask(&|i| bytes[i] == b'"'),
                mask(&|i| matches!(bytes[i], b'{' | b'[')),
                mask(&|i| bytes[i] & 0x20 != 0),
                mask(&|i| !(0x20..0x80).contains(&bytes[i])),
                mask(&|i| bytes[i] >= 0x80),
                mask(&|i| bytes[..=i].iter().filter(|&&byte| byte >= 0x80).count() % 2 == 1),
            ];
            prop_assert_eq!(run(Masks(bytes)), expected);
            prop_assert_eq!(Masks(bytes).run(Portable), expected);
        }

        #[test]
        fn searches_equal_bytewise_searches(bytes in prop::collection::vec(any::<u8>(), 0..70)) {
            let first = |test: fn(&u8) -> bool| bytes.iter().position(test).unwrap_or(bytes.len());
            prop_assert_eq!(find_quote_or_backslash(&bytes), first(|byte| b"\"\\".contains(byte)));
            prop_assert_eq!(
                find_escapable(&bytes),
                first(|byte| b"\"\\<>&".contains(byte) || !(0x20..0x80).contains(byte))
            );
        }
    }
}
