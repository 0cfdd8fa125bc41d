//! Which bytes of JSON lie inside strings.

use super::classes::Punctuation;
use super::{Lanes, Masks};

const ODD_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;

/// Follows strings from one block to the next.
#[derive(Default)]
pub(crate) struct Strings {
    /// 1 if the last block ended in a backslash that escapes the next byte.
    escaping: u64,
    /// All ones if the last block ended inside a string.
    inside: u64,
}

impl Strings {
    /// The bytes from each opening quote up to, but without, its closing quote.
    #[inline(always)]
    pub(crate) fn inside<L: Lanes>(&mut self, lanes: L, block: L::Block) -> u64 {
        let escaped = self.escaped(lanes.equal(block, b'\\'));
        let inside = lanes.prefix_xor(lanes.equal(block, b'"') & !escaped) ^ self.inside;
        self.inside = (inside as i64 >> 63) as u64;
        inside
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

/// One batch as masks. Punctuation counts only outside strings.
pub(crate) struct Tokens<L: Lanes> {
    /// Quotes that open or close a string.
    pub quotes: Masks<L>,
    /// From each opening quote up to, but without, its closing quote.
    pub inside: Masks<L>,
    /// Bytes that a backslash escapes.
    pub escaped: Masks<L>,
    /// Those of them that are not quotes.
    pub other_escaped: Masks<L>,
    pub opens: Masks<L>,
    pub closes: Masks<L>,
    /// Where there is a bracket, whether it is square.
    pub squares: Masks<L>,
    pub colons: Masks<L>,
    pub commas: Masks<L>,
}

/// Follows strings from one batch to the next.
pub(crate) struct Tokenizer<L: Lanes> {
    /// The backslashes of the last batch that escape a byte.
    escaping: Masks<L>,
    is_inside: bool,
}

impl<L: Lanes> Tokenizer<L> {
    #[inline(always)]
    pub(crate) fn new(lanes: L) -> Self {
        Self { escaping: Masks::none(lanes), is_inside: false }
    }

    #[inline(always)]
    pub(crate) fn next(&mut self, lanes: L, all: Punctuation<L>) -> Tokens<L> {
        let mut escaped = all.backslashes.after(&mut self.escaping);
        // An escaped backslash escapes nothing itself. Most batches have none.
        if !(escaped & all.backslashes).is_empty() {
            let mut strings = Strings { escaping: escaped.words()[0] & 1, inside: 0 };
            escaped = Masks::new(lanes, all.backslashes.words().map(|word| strings.escaped(word)));
            self.escaping = all.backslashes & !escaped;
        }
        let quotes = all.quotes & !escaped;
        let inside = quotes.prefix_xor(&mut self.is_inside);
        Tokens {
            quotes,
            inside,
            escaped,
            other_escaped: escaped & !all.quotes,
            opens: all.opens & !inside,
            closes: all.closes & !inside,
            squares: all.squares,
            colons: all.colons & !inside,
            commas: all.commas & !inside,
        }
    }
}
