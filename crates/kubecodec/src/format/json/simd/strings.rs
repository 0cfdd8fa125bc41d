//! Which bytes of JSON lie inside strings.

use super::Lanes;

const ODD_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;

/// Follows strings from one block to the next.
#[derive(Default)]
pub(crate) struct Strings {
    /// 1 if the last block ended in a backslash that escapes the next byte.
    escaping: u64,
    /// All ones if the last block ended inside a string.
    inside: u64,
}

pub(crate) struct StringMasks {
    /// Quotes that open or close a string.
    pub quotes: u64,
    /// From each opening quote up to, but without, its closing quote.
    pub inside: u64,
    /// Bytes that a backslash escapes.
    pub escaped: u64,
}

impl Strings {
    #[inline(always)]
    pub(crate) fn next<L: Lanes>(&mut self, lanes: L, block: L::Block) -> StringMasks {
        let escaped = self.escaped(lanes.equal(block, b'\\'));
        let quotes = lanes.equal(block, b'"') & !escaped;
        let inside = lanes.prefix_xor(quotes) ^ self.inside;
        self.inside = (inside as i64 >> 63) as u64;
        StringMasks { quotes, inside, escaped }
    }

    /// In a run of backslashes every second one escapes. The borrow of a subtraction runs along each
    /// run and flips the parity of those that start on an odd bit (Langdale and Lemire's method).
    #[inline(always)]
    fn escaped(&mut self, backslashes: u64) -> u64 {
        let candidates = backslashes & !self.escaping;
        let alternating = ((candidates << 1) | ODD_BITS).wrapping_sub(candidates) ^ ODD_BITS;
        let escaped = alternating ^ (backslashes | self.escaping);
        self.escaping = (alternating & backslashes) >> 63;
        escaped
    }
}
