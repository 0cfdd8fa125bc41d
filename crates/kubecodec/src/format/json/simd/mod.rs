//! Byte comparisons over 64 bytes at a time, with the instruction set chosen at run time.
//!
//! An algorithm is written once, as a [`Kernel`] over bit masks, and [`run`] compiles it for each
//! instruction set.

mod classes;
mod depth;
mod masks;
mod portable;
mod strings;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use classes::Classes;
use classes::Planes;
pub(crate) use depth::Depth;
pub(crate) use masks::{BATCH, Batch, Masks, Words};
use portable::Portable;
pub(crate) use portable::{find_escapable, find_quote_or_backslash};
pub(crate) use strings::{Strings, Tokenizer, Tokens};

pub(crate) const BLOCK: usize = 64;
/// Processors do not prefetch across pages by themselves, which shows in lists that outgrow the cache.
pub(crate) const PREFETCH_DISTANCE: usize = 2048;

/// An instruction set. Bit `i` of each mask stands for byte `i` of the block.
pub(crate) trait Lanes: Copy {
    type Block: wide::bytemuck::Pod;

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

    /// JSON's whitespace.
    #[inline(always)]
    fn spaces(self, block: Self::Block) -> u64 {
        self.equal(block, b' ')
            | self.equal(block, b'\n')
            | self.equal(block, b'\r')
            | self.equal(block, b'\t')
    }

    /// Sets word `index` of each plane.
    #[inline(always)]
    fn classify(self, block: Self::Block, planes: &mut Planes, index: usize) {
        classes::classify_by_comparing(self, block, planes, index);
    }

    /// The lesser of each two bytes, taken as signed.
    fn least(self, one: Self::Block, other: Self::Block) -> Self::Block;

    #[inline(always)]
    fn is_zero(self, block: Self::Block) -> bool {
        self.equal(block, 0) == !0
    }

    /// Starts `out` with the bytes that `keep` selects, and tells how many they are. It may change the rest.
    fn compress(self, batch: &Batch, keep: &Words, out: &mut Batch) -> usize;

    fn and(self, one: Self::Block, other: Self::Block) -> Self::Block;

    fn or(self, one: Self::Block, other: Self::Block) -> Self::Block;

    fn xor(self, one: Self::Block, other: Self::Block) -> Self::Block;

    /// This and the next five take a block as eight words of 64 bits.
    fn add_words(self, one: Self::Block, other: Self::Block) -> Self::Block;

    fn shift_words_left(self, block: Self::Block, bits: u32) -> Self::Block;

    fn shift_words_right(self, block: Self::Block, bits: u32) -> Self::Block;

    /// The last word of `earlier`, and all but the last of `block`.
    fn previous_words(self, block: Self::Block, earlier: Self::Block) -> Self::Block;

    /// The top bit of each word.
    #[inline(always)]
    fn word_signs(self, block: Self::Block) -> u8 {
        let words: Words = wide::bytemuck::cast(block);
        words.iter().rev().fold(0, |signs, word| signs << 1 | (word >> 63) as u8)
    }

    /// For each bit, a word that is full of it.
    #[inline(always)]
    fn fill_words(self, bits: u8) -> Self::Block {
        let words: Words = std::array::from_fn(|index| u64::from(bits >> index & 1).wrapping_neg());
        wide::bytemuck::cast(words)
    }

    /// Each bit becomes the parity of itself and the bits below it.
    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ (bits << shift))
    }

    /// The bits of `value` that `mask` selects, moved together, if one quick instruction does that.
    #[inline(always)]
    fn gather(self, _value: u64, _mask: u64) -> Option<u64> {
        None
    }

    /// The low bits of `value`, moved to the places that `mask` selects, on the same condition.
    #[inline(always)]
    fn scatter(self, _value: u64, _mask: u64) -> Option<u64> {
        None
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
            None => self.load_padded(rest),
        }
    }

    /// The same for less than a block.
    #[inline(always)]
    fn load_padded(self, rest: &[u8]) -> Self::Block {
        self.load(&padded(rest))
    }
}

/// `rest`, and spaces after it.
#[cold]
pub(crate) fn padded<const N: usize>(rest: &[u8]) -> [u8; N] {
    let mut whole = [b' '; N];
    whole[..rest.len()].copy_from_slice(rest);
    whole
}

/// An algorithm over any instruction set.
pub(crate) trait Kernel {
    type Output;

    /// Must be `#[inline(always)]`, or it is compiled without the instructions that `lanes` stands for.
    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

/// Runs `kernel` with the fastest instructions that this processor has.
#[inline]
pub(crate) fn run<K: Kernel>(kernel: K) -> K::Output {
    #[cfg(target_arch = "x86_64")]
    return x86::Detected::fastest().run(kernel);
    #[cfg(not(target_arch = "x86_64"))]
    run_portable(kernel)
}

/// Runs `kernel` with each instruction set that this processor has, and gives the output if all agree.
#[cfg(test)]
pub(crate) fn run_all<K: Kernel<Output: PartialEq + std::fmt::Debug> + Clone>(kernel: K) -> K::Output {
    let portable = run_portable(kernel.clone());
    #[cfg(target_arch = "x86_64")]
    for detected in x86::Detected::all() {
        assert_eq!(detected.run(kernel.clone()), portable, "{detected:?}");
    }
    portable
}

#[inline(never)]
fn run_portable<K: Kernel>(kernel: K) -> K::Output {
    kernel.run(Portable)
}

/// Asks for the start of `bytes` all at once, for a reader that would otherwise wait for line after line.
pub(crate) fn prefetch(bytes: &[u8]) {
    struct Prefetch<'a>(&'a [u8]);

    impl Kernel for Prefetch<'_> {
        type Output = ();

        #[inline(always)]
        fn run<L: Lanes>(self, lanes: L) {
            for offset in (0..self.0.len().min(PREFETCH_DISTANCE)).step_by(BLOCK) {
                lanes.prefetch(self.0, offset);
            }
        }
    }
    run(Prefetch(bytes));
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

    #[derive(Clone)]
    struct Compared([u8; BLOCK]);

    impl Kernel for Compared {
        type Output = [u64; 7];

        #[inline(always)]
        fn run<L: Lanes>(self, lanes: L) -> [u64; 7] {
            let block = lanes.load(&self.0);
            [
                lanes.equal(block, b'"'),
                lanes.equal_folded(block, b'{'),
                lanes.folded(block),
                lanes.unprintable(block),
                lanes.non_ascii(block),
                lanes.spaces(block),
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
                mask(&|i| b" \t\r\n".contains(&bytes[i])),
                mask(&|i| bytes[..=i].iter().filter(|&&byte| byte >= 0x80).count() % 2 == 1),
            ];
            prop_assert_eq!(run_all(Compared(bytes)), expected);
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
