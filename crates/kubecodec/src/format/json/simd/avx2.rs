//! AVX2, with the bit instructions that every AVX2 processor also has.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{BLOCK, Kernel, Lanes};

/// Proof that the processor has the features: only [`Avx2::detect`] makes one.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    #[inline]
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
        fn with_features<K: Kernel>(lanes: Avx2, kernel: K) -> K::Output {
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

impl Lanes for Avx2 {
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
    fn prefetch(self, bytes: &[u8], offset: usize) {
        // SAFETY: a prefetch is only a hint. It reads nothing and cannot fault, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(offset).cast()) }
    }

    #[inline(always)]
    fn gather(self, value: u64, mask: u64) -> u64 {
        // SAFETY: `self` proves BMI2.
        unsafe { _pext_u64(value, mask) }
    }

    #[inline(always)]
    fn scatter(self, value: u64, mask: u64) -> u64 {
        // SAFETY: `self` proves BMI2.
        unsafe { _pdep_u64(value, mask) }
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
