//! AVX2, with the bit instructions that every AVX2 processor also has.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use wide::bytemuck::{cast, cast_mut, cast_ref};

use crate::format::json::simd::classes::{BRACKET, CLOSE_OR_COLON, CURLY_OR_COMMA, Planes, QUOTE};
use crate::format::json::simd::{BLOCK, Batch, Kernel, Lanes, Words};

/// Proof that the processor has the features: only [`Avx2::detect`] makes one.
/// `PEXT` says whether to use that instruction and PDEP.
#[derive(Clone, Copy, Debug)]
pub(in super::super) struct Avx2<const PEXT: bool>(());

impl<const PEXT: bool> Avx2<PEXT> {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
            && is_x86_feature_detected!("pclmulqdq");
        present.then_some(Self(()))
    }

    #[inline]
    pub(super) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,pclmulqdq")]
        fn with_features<K: Kernel>(lanes: impl Lanes, kernel: K) -> K::Output {
            kernel.run(lanes)
        }
        // SAFETY: `self` proves that the enabled features are present.
        unsafe { with_features(self, kernel) }
    }

    #[inline(always)]
    fn top_bits(self, low: __m256i, high: __m256i) -> u64 {
        // SAFETY: `self` proves AVX2.
        let (low, high) = unsafe { (_mm256_movemask_epi8(low), _mm256_movemask_epi8(high)) };
        u64::from(low as u32) | u64::from(high as u32) << 32
    }
}

impl<const PEXT: bool> Lanes for Avx2<PEXT> {
    type Block = [__m256i; 2];

    #[inline(always)]
    fn load(self, bytes: &[u8; BLOCK]) -> Self::Block {
        let start = bytes.as_ptr().cast::<__m256i>();
        // SAFETY: `self` proves AVX2, and the two unaligned loads cover exactly the 64 bytes.
        unsafe { [_mm256_loadu_si256(start), _mm256_loadu_si256(start.add(1))] }
    }

    #[inline(always)]
    fn equal(self, [low, high]: Self::Block, byte: u8) -> u64 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let wanted = _mm256_set1_epi8(byte as i8);
            self.top_bits(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted))
        }
    }

    #[inline(always)]
    fn equal_folded(self, [low, high]: Self::Block, byte: u8) -> u64 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let fold = _mm256_set1_epi8(0x20);
            self.equal([_mm256_or_si256(low, fold), _mm256_or_si256(high, fold)], byte)
        }
    }

    #[inline(always)]
    fn folded(self, [low, high]: Self::Block) -> u64 {
        // SAFETY: `self` proves AVX2.
        unsafe { self.top_bits(_mm256_slli_epi16::<2>(low), _mm256_slli_epi16::<2>(high)) }
    }

    #[inline(always)]
    fn unprintable(self, [low, high]: Self::Block) -> u64 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let space = _mm256_set1_epi8(0x20);
            self.top_bits(_mm256_cmpgt_epi8(space, low), _mm256_cmpgt_epi8(space, high))
        }
    }

    #[inline(always)]
    fn non_ascii(self, [low, high]: Self::Block) -> u64 {
        self.top_bits(low, high)
    }

    #[inline(always)]
    fn spaces(self, [low, high]: Self::Block) -> u64 {
        // The four differ in their low bits, by which each byte looks up the one that it could be.
        const BY_LOW_BITS: u128 = u128::from_le_bytes(*b" \0\0\0\0\0\0\0\0\t\n\0\0\r\0\0");
        // SAFETY: `self` proves AVX2.
        unsafe {
            let table = cast([BY_LOW_BITS; 2]);
            self.top_bits(
                _mm256_cmpeq_epi8(low, _mm256_shuffle_epi8(table, low)),
                _mm256_cmpeq_epi8(high, _mm256_shuffle_epi8(table, high)),
            )
        }
    }

    #[inline(always)]
    fn classify(self, block: Self::Block, planes: &mut Planes, index: usize) {
        for (half, bytes) in block.into_iter().enumerate() {
            // SAFETY: `self` proves AVX2.
            unsafe {
                let high_bits = _mm256_and_si256(_mm256_srli_epi16::<4>(bytes), _mm256_set1_epi8(15));
                let row = _mm256_shuffle_epi8(cast([ROWS; 2]), high_bits);
                let column = _mm256_shuffle_epi8(cast([COLUMNS; 2]), bytes);
                let mut codes = _mm256_shuffle_epi8(cast([CODES; 2]), _mm256_adds_epu8(row, column));
                for plane in &mut *planes {
                    cast_mut::<_, [i32; 2]>(&mut plane[index])[half] = _mm256_movemask_epi8(codes);
                    codes = _mm256_add_epi8(codes, codes);
                }
            }
        }
    }

    #[inline(always)]
    fn least(self, one: Self::Block, other: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_min_epi8(one[0], other[0]), _mm256_min_epi8(one[1], other[1])] }
    }

    #[inline(always)]
    fn is_zero(self, [low, high]: Self::Block) -> bool {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let both = _mm256_or_si256(low, high);
            _mm256_testz_si256(both, both) != 0
        }
    }

    #[inline(always)]
    fn and(self, one: Self::Block, other: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_and_si256(one[0], other[0]), _mm256_and_si256(one[1], other[1])] }
    }

    #[inline(always)]
    fn or(self, one: Self::Block, other: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_or_si256(one[0], other[0]), _mm256_or_si256(one[1], other[1])] }
    }

    #[inline(always)]
    fn xor(self, one: Self::Block, other: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_xor_si256(one[0], other[0]), _mm256_xor_si256(one[1], other[1])] }
    }

    #[inline(always)]
    fn add_words(self, one: Self::Block, other: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_add_epi64(one[0], other[0]), _mm256_add_epi64(one[1], other[1])] }
    }

    #[inline(always)]
    fn word_signs(self, [low, high]: Self::Block) -> u8 {
        // SAFETY: `self` proves AVX2.
        unsafe { (_mm256_movemask_pd(cast(low)) | _mm256_movemask_pd(cast(high)) << 4) as u8 }
    }

    #[inline(always)]
    fn fill_words(self, bits: u8) -> Self::Block {
        let [low, high]: Self::Block = cast([1u64, 2, 4, 8, 16, 32, 64, 128]);
        // SAFETY: `self` proves AVX2.
        unsafe {
            let bits = _mm256_set1_epi8(bits as i8);
            [
                _mm256_cmpeq_epi64(_mm256_and_si256(bits, low), low),
                _mm256_cmpeq_epi64(_mm256_and_si256(bits, high), high),
            ]
        }
    }

    #[inline(always)]
    fn shift_words_left(self, [low, high]: Self::Block, bits: u32) -> Self::Block {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let bits = _mm_cvtsi32_si128(bits as i32);
            [_mm256_sll_epi64(low, bits), _mm256_sll_epi64(high, bits)]
        }
    }

    #[inline(always)]
    fn shift_words_right(self, [low, high]: Self::Block, bits: u32) -> Self::Block {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let bits = _mm_cvtsi32_si128(bits as i32);
            [_mm256_srl_epi64(low, bits), _mm256_srl_epi64(high, bits)]
        }
    }

    #[inline(always)]
    fn previous_words(self, [low, high]: Self::Block, [_, earlier]: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX2.
        unsafe {
            [
                _mm256_alignr_epi8::<8>(low, _mm256_permute2x128_si256::<0x21>(earlier, low)),
                _mm256_alignr_epi8::<8>(high, _mm256_permute2x128_si256::<0x21>(low, high)),
            ]
        }
    }

    #[inline(always)]
    fn compress(self, batch: &Batch, keep: &Words, out: &mut Batch) -> usize {
        let mut length = 0;
        for (bytes, keep) in batch.as_chunks::<16>().0.iter().zip(cast_ref::<_, [[u8; 2]; 32]>(keep)) {
            let [low, high] = keep.map(usize::from);
            // SAFETY: `self` proves AVX2. Each store covers eight bytes from `length`, which is at most the
            // offset in `batch` of the eight that it stands for, and `out` is as long as `batch`.
            unsafe {
                let kept =
                    _mm_shuffle_epi8(cast(*bytes), _mm_set_epi64x(POSITIONS[1][high], POSITIONS[0][low]));
                let [first, second]: [f64; 2] = cast(kept);
                out.as_mut_ptr().add(length).cast::<f64>().write_unaligned(first);
                length += low.count_ones() as usize;
                out.as_mut_ptr().add(length).cast::<f64>().write_unaligned(second);
                length += high.count_ones() as usize;
            }
        }
        length
    }

    #[inline(always)]
    fn prefetch(self, bytes: &[u8], offset: usize) {
        // SAFETY: a prefetch is only a hint. It reads nothing and cannot fault, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(offset).cast()) }
    }

    #[inline(always)]
    fn gather(self, value: u64, mask: u64) -> Option<u64> {
        // SAFETY: `self` proves BMI2.
        if PEXT { Some(unsafe { _pext_u64(value, mask) }) } else { None }
    }

    #[inline(always)]
    fn scatter(self, value: u64, mask: u64) -> Option<u64> {
        // SAFETY: `self` proves BMI2.
        if PEXT { Some(unsafe { _pdep_u64(value, mask) }) } else { None }
    }

    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        // SAFETY: `self` proves PCLMULQDQ.
        unsafe {
            let product = _mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(bits as i64), _mm_set1_epi8(-1));
            _mm_cvtsi128_si64(product) as u64
        }
    }
}

/// A shuffle gives zero for an index with this bit.
const NONE: u8 = 0x80;
/// By the high and by the low four bits of a byte. The sum of the two is its place in `CODES`, which no
/// punctuation shares with another byte.
const ROWS: [u8; 16] = table(NONE, &[(0x2, 0), (0x5, 3), (0x3, 8), (0x7, 10)]);
const COLUMNS: [u8; 16] = table(NONE, &[(0xa, 0), (0x2, 1), (0xc, 2), (0xb, 3), (0xd, 4)]);
const CODES: [u8; 16] = table(
    0,
    &[
        (place(b'"'), bit(QUOTE)),
        (place(b':'), bit(CLOSE_OR_COLON)),
        (place(b','), bit(CURLY_OR_COMMA)),
        (place(b'\\'), bit(CLOSE_OR_COLON) | bit(CURLY_OR_COMMA)),
        (place(b'['), bit(BRACKET)),
        (place(b']'), bit(BRACKET) | bit(CLOSE_OR_COLON)),
        (place(b'{'), bit(BRACKET) | bit(CURLY_OR_COMMA)),
        (place(b'}'), bit(BRACKET) | bit(CLOSE_OR_COLON) | bit(CURLY_OR_COMMA)),
    ],
);

const fn place(byte: u8) -> u8 {
    ROWS[byte as usize >> 4] + COLUMNS[byte as usize & 15]
}

/// The planes are taken from the top of each code.
const fn bit(plane: usize) -> u8 {
    0x80 >> plane
}

const fn table(others: u8, mut entries: &[(u8, u8)]) -> [u8; 16] {
    let mut table = [others; _];
    while let [(index, value), rest @ ..] = entries {
        table[*index as usize] = *value;
        entries = rest;
    }
    table
}

/// For each byte, the positions of its set bits, lowest first and a byte for each. Then the same plus eight.
static POSITIONS: [[i64; 256]; 2] = {
    let [mut low, mut high] = [[0; _]; _];
    let mut bits = 1;
    while bits < low.len() {
        low[bits] = low[bits & (bits - 1)] << 8 | bits.trailing_zeros() as i64;
        high[bits] = low[bits] | 0x0808_0808_0808_0808;
        bits += 1;
    }
    [low, high]
};
