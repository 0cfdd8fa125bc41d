//! AVX-512 with VBMI2: a block is one register, and a comparison gives its mask at once.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use wide::bytemuck::cast;

use super::avx2::Avx2;
use crate::format::json::simd::{BLOCK, Batch, Kernel, Lanes, Words};

/// Proof that the processor has the features: only [`Avx512::detect`] makes one.
#[derive(Clone, Copy, Debug)]
pub(in super::super) struct Avx512(Avx2<true>);

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vbmi2");
        Avx2::detect().filter(|_| present).map(Self)
    }

    #[inline]
    pub(super) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        #[target_feature(enable = "avx512f,avx512bw,avx512vbmi2,avx2,bmi1,bmi2,popcnt,pclmulqdq")]
        fn with_features<K: Kernel>(lanes: Avx512, kernel: K) -> K::Output {
            kernel.run(lanes)
        }
        // SAFETY: `self` proves that the enabled features are present.
        unsafe { with_features(self, kernel) }
    }
}

impl Lanes for Avx512 {
    type Block = __m512i;

    #[inline(always)]
    fn load(self, bytes: &[u8; BLOCK]) -> Self::Block {
        // SAFETY: `self` proves AVX-512, and the unaligned load covers exactly the 64 bytes.
        unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) }
    }

    #[inline(always)]
    fn load_padded(self, rest: &[u8]) -> Self::Block {
        let present = (1 << (rest.len() % BLOCK)) - 1;
        // SAFETY: `self` proves AVX-512BW, and only the bytes of the mask are read, which lie within `rest`.
        unsafe { _mm512_mask_loadu_epi8(_mm512_set1_epi8(b' ' as i8), present, rest.as_ptr().cast()) }
    }

    #[inline(always)]
    fn equal(self, block: Self::Block, byte: u8) -> u64 {
        // SAFETY: `self` proves AVX-512BW.
        unsafe { _mm512_cmpeq_epi8_mask(block, _mm512_set1_epi8(byte as i8)) }
    }

    #[inline(always)]
    fn equal_folded(self, block: Self::Block, byte: u8) -> u64 {
        // SAFETY: `self` proves AVX-512.
        self.equal(unsafe { _mm512_or_si512(block, _mm512_set1_epi8(0x20)) }, byte)
    }

    #[inline(always)]
    fn folded(self, block: Self::Block) -> u64 {
        // SAFETY: `self` proves AVX-512BW.
        unsafe { _mm512_test_epi8_mask(block, _mm512_set1_epi8(0x20)) }
    }

    #[inline(always)]
    fn unprintable(self, block: Self::Block) -> u64 {
        // SAFETY: `self` proves AVX-512BW.
        unsafe { _mm512_cmplt_epi8_mask(block, _mm512_set1_epi8(0x20)) }
    }

    #[inline(always)]
    fn non_ascii(self, block: Self::Block) -> u64 {
        // SAFETY: `self` proves AVX-512BW.
        unsafe { _mm512_movepi8_mask(block) }
    }

    #[inline(always)]
    fn least(self, one: Self::Block, other: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX-512BW.
        unsafe { _mm512_min_epi8(one, other) }
    }

    #[inline(always)]
    fn and(self, one: Self::Block, other: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_and_si512(one, other) }
    }

    #[inline(always)]
    fn or(self, one: Self::Block, other: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_or_si512(one, other) }
    }

    #[inline(always)]
    fn xor(self, one: Self::Block, other: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_xor_si512(one, other) }
    }

    #[inline(always)]
    fn add_words(self, one: Self::Block, other: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_add_epi64(one, other) }
    }

    #[inline(always)]
    fn word_signs(self, block: Self::Block) -> u8 {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_cmplt_epi64_mask(block, _mm512_setzero_si512()) }
    }

    #[inline(always)]
    fn fill_words(self, bits: u8) -> Self::Block {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_maskz_set1_epi64(bits, -1) }
    }

    #[inline(always)]
    fn shift_words_left(self, block: Self::Block, bits: u32) -> Self::Block {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_sll_epi64(block, _mm_cvtsi32_si128(bits as i32)) }
    }

    #[inline(always)]
    fn shift_words_right(self, block: Self::Block, bits: u32) -> Self::Block {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_srl_epi64(block, _mm_cvtsi32_si128(bits as i32)) }
    }

    #[inline(always)]
    fn previous_words(self, block: Self::Block, earlier: Self::Block) -> Self::Block {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_alignr_epi64::<7>(block, earlier) }
    }

    #[inline(always)]
    fn compress(self, batch: &Batch, keep: &Words, out: &mut Batch) -> usize {
        let mut length = 0;
        for (bytes, &keep) in batch.as_chunks().0.iter().zip(keep) {
            // In a register, since Zen 4 has the form that writes to memory in microcode.
            // SAFETY: `self` proves VBMI2.
            let kept = unsafe { _mm512_maskz_compress_epi8(keep, self.load(bytes)) };
            out[length..length + BLOCK].copy_from_slice(&cast::<_, [u8; BLOCK]>(kept));
            length += keep.count_ones() as usize;
        }
        length
    }

    #[inline(always)]
    fn prefetch(self, bytes: &[u8], offset: usize) {
        self.0.prefetch(bytes, offset);
    }

    #[inline(always)]
    fn gather(self, value: u64, mask: u64) -> Option<u64> {
        self.0.gather(value, mask)
    }

    #[inline(always)]
    fn scatter(self, value: u64, mask: u64) -> Option<u64> {
        self.0.scatter(value, mask)
    }

    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        self.0.prefix_xor(bits)
    }
}
