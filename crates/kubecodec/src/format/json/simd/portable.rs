//! The instructions that need no detection: SSE2 on x86-64, NEON on Arm, plain code elsewhere.

use wide::bytemuck::cast;
use wide::{i8x16, u64x2};

use super::{BLOCK, Batch, Lanes, Words, set_bits};

const WIDTH: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Portable;

#[inline(always)]
fn splat(byte: u8) -> i8x16 {
    i8x16::splat(byte as i8)
}

#[inline(always)]
fn mask(block: [i8x16; 4], test: impl Fn(i8x16) -> i8x16) -> u64 {
    let quarter = |index: usize| u64::from(test(block[index]).to_bitmask()) << (WIDTH * index);
    quarter(0) | quarter(1) | quarter(2) | quarter(3)
}

#[inline(always)]
fn join(one: [i8x16; 4], other: [i8x16; 4], join: impl Fn(u64x2, u64x2) -> u64x2) -> [i8x16; 4] {
    let quarter = |index: usize| cast(join(cast(one[index]), cast(other[index])));
    [quarter(0), quarter(1), quarter(2), quarter(3)]
}

impl Lanes for Portable {
    type Block = [i8x16; 4];

    #[inline(always)]
    fn load(self, bytes: &[u8; BLOCK]) -> Self::Block {
        cast(*bytes)
    }

    #[inline(always)]
    fn equal(self, block: Self::Block, byte: u8) -> u64 {
        mask(block, |bytes| bytes.simd_eq(splat(byte)))
    }

    #[inline(always)]
    fn equal_folded(self, block: Self::Block, byte: u8) -> u64 {
        mask(block, |bytes| (bytes | splat(0x20)).simd_eq(splat(byte)))
    }

    #[inline(always)]
    fn folded(self, block: Self::Block) -> u64 {
        mask(block, |bytes| (bytes & splat(0x20)).simd_eq(splat(0x20)))
    }

    #[inline(always)]
    fn unprintable(self, block: Self::Block) -> u64 {
        mask(block, |bytes| bytes.simd_lt(splat(0x20)))
    }

    #[inline(always)]
    fn non_ascii(self, block: Self::Block) -> u64 {
        mask(block, |bytes| bytes.simd_lt(splat(0)))
    }

    #[inline(always)]
    fn least(self, one: Self::Block, other: Self::Block) -> Self::Block {
        std::array::from_fn(|index| one[index].min(other[index]))
    }

    #[inline(always)]
    fn and(self, one: Self::Block, other: Self::Block) -> Self::Block {
        join(one, other, |one, other| one & other)
    }

    #[inline(always)]
    fn or(self, one: Self::Block, other: Self::Block) -> Self::Block {
        join(one, other, |one, other| one | other)
    }

    #[inline(always)]
    fn xor(self, one: Self::Block, other: Self::Block) -> Self::Block {
        join(one, other, |one, other| one ^ other)
    }

    #[inline(always)]
    fn add_words(self, one: Self::Block, other: Self::Block) -> Self::Block {
        join(one, other, |one, other| one + other)
    }

    #[inline(always)]
    fn shift_words_left(self, block: Self::Block, bits: u32) -> Self::Block {
        join(block, block, |words, _| words << bits)
    }

    #[inline(always)]
    fn shift_words_right(self, block: Self::Block, bits: u32) -> Self::Block {
        join(block, block, |words, _| words >> bits)
    }

    #[inline(always)]
    fn previous_words(self, block: Self::Block, earlier: Self::Block) -> Self::Block {
        join([earlier[3], block[0], block[1], block[2]], block, |before, words| {
            u64x2::from([before.to_array()[1], words.to_array()[0]])
        })
    }

    #[inline(always)]
    fn compress(self, batch: &Batch, keep: &Words, out: &mut Batch) -> usize {
        let mut length = 0;
        for (bytes, keep) in batch.as_chunks::<BLOCK>().0.iter().zip(keep) {
            let mut edges = set_bits(keep ^ keep << 1);
            while let Some(start) = edges.next() {
                let run = &bytes[start..edges.next().unwrap_or(BLOCK)];
                out[length..][..run.len()].copy_from_slice(run);
                length += run.len();
            }
        }
        length
    }
}

/// The first byte that passes `test`, or the length. Most strings end within 16 bytes, so a wider
/// vector would not repay the call through run-time detection.
#[inline(always)]
fn find(bytes: &[u8], test: impl Fn(i8x16) -> i8x16) -> usize {
    let hits = |chunk: &[u8; WIDTH]| test(cast(*chunk)).to_bitmask();
    // The usual case need not wait for the loop to be set up.
    if let Some(found @ 1..) = bytes.first_chunk().map(hits) {
        return found.trailing_zeros() as usize;
    }
    let (chunks, rest) = bytes.as_chunks::<WIDTH>();
    for (index, chunk) in chunks.iter().enumerate() {
        let found = hits(chunk);
        if found != 0 {
            return index * WIDTH + found.trailing_zeros() as usize;
        }
    }
    let found = match bytes.last_chunk() {
        Some(last) => hits(last) >> (WIDTH - rest.len()),
        None => {
            let mut padded = [b' '; WIDTH];
            padded[..rest.len()].copy_from_slice(rest);
            hits(&padded)
        }
    };
    bytes.len() - rest.len() + (found.trailing_zeros() as usize).min(rest.len())
}

/// The first `"` or `\`, or the length.
#[inline(always)]
pub(crate) fn find_quote_or_backslash(bytes: &[u8]) -> usize {
    find(bytes, |bytes| bytes.simd_eq(splat(b'"')) | bytes.simd_eq(splat(b'\\')))
}

/// The first of `"\<>&`, a control character or a byte outside ASCII, or the length.
#[inline(always)]
pub(crate) fn find_escapable(bytes: &[u8]) -> usize {
    find(bytes, |bytes| {
        // `"` and `&` differ in bit 2 alone, `<` and `>` in bit 1.
        bytes.simd_lt(splat(0x20))
            | (bytes | splat(4)).simd_eq(splat(b'&'))
            | (bytes | splat(2)).simd_eq(splat(b'>'))
            | bytes.simd_eq(splat(b'\\'))
    })
}
