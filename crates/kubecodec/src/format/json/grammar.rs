//! JSON's grammar, but for the matching of brackets, as rules about what may follow a byte.

use crate::format::json::simd::{BATCH, BLOCK, Lanes, Masks, PREFETCH_DISTANCE, Strings, Words};

/// One batch as masks. Punctuation counts only outside strings.
pub(super) struct Tokens<L: Lanes> {
    quotes: Masks<L>,
    inside: Masks<L>,
    pub escaped: Masks<L>,
    /// Those of them that are not quotes.
    pub other_escaped: Masks<L>,
    pub opens: Masks<L>,
    pub closes: Masks<L>,
    /// Where there is a bracket, whether it is square.
    pub squares: Masks<L>,
    colons: Masks<L>,
    commas: Masks<L>,
    pub unprintable: Masks<L>,
}

/// What the blocks of a batch give one by one.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Classes {
    quotes: Words,
    escaped: Words,
    inside: Words,
    opens: Words,
    closes: Words,
    folded: Words,
    colons: Words,
    commas: Words,
    unprintable: Words,
}

impl Classes {
    /// Takes the batch with which `text` starts.
    #[inline(always)]
    pub(super) fn read<L: Lanes>(&mut self, lanes: L, text: &[u8], strings: &mut Strings) {
        if let Some(batch) = text.first_chunk::<{ BATCH * BLOCK }>() {
            for (index, bytes) in batch.as_chunks().0.iter().enumerate() {
                lanes.prefetch(bytes, PREFETCH_DISTANCE);
                self.set(lanes, index, lanes.load(bytes), strings);
            }
        } else {
            *self = Self::default();
            for (index, bytes) in text.chunks(BLOCK).enumerate() {
                self.set(lanes, index, lanes.load_at(bytes, 0), strings);
            }
        }
    }

    #[inline(always)]
    fn set<L: Lanes>(&mut self, lanes: L, index: usize, block: L::Block, strings: &mut Strings) {
        let string = strings.next(lanes, block);
        self.quotes[index] = lanes.equal(block, b'"');
        self.escaped[index] = string.escaped;
        self.inside[index] = string.inside;
        self.opens[index] = lanes.equal_folded(block, b'{');
        self.closes[index] = lanes.equal_folded(block, b'}');
        self.folded[index] = lanes.folded(block);
        self.colons[index] = lanes.equal(block, b':');
        self.commas[index] = lanes.equal(block, b',');
        self.unprintable[index] = lanes.unprintable(block);
    }

    #[inline(always)]
    pub(super) fn tokens<L: Lanes>(&self, lanes: L) -> Tokens<L> {
        let (quotes, escaped) = (Masks::new(lanes, self.quotes), Masks::new(lanes, self.escaped));
        let inside = Masks::new(lanes, self.inside);
        Tokens {
            quotes: quotes & !escaped,
            inside,
            escaped,
            other_escaped: escaped & !quotes,
            opens: Masks::new(lanes, self.opens) & !inside,
            closes: Masks::new(lanes, self.closes) & !inside,
            squares: !Masks::new(lanes, self.folded),
            colons: Masks::new(lanes, self.colons) & !inside,
            commas: Masks::new(lanes, self.commas) & !inside,
            unprintable: Masks::new(lanes, self.unprintable),
        }
    }
}

/// For each rule, the bytes of the batch before that call for it.
pub(super) struct Grammar<L: Lanes> {
    before_key: Masks<L>,
    separators: Masks<L>,
    before_item: Masks<L>,
    key_text: Masks<L>,
    key_ends: Masks<L>,
    value_ends: Masks<L>,
}

pub(super) struct Found<L: Lanes> {
    pub errors: Masks<L>,
    /// The opening quote of each key.
    pub keys: Masks<L>,
    pub key_text: Masks<L>,
    /// The first byte of each value that is no string or container.
    pub scalars: Masks<L>,
}

impl<L: Lanes> Grammar<L> {
    #[inline(always)]
    pub(super) fn new(lanes: L) -> Self {
        let none = Masks::new(lanes, Words::default());
        Self {
            before_key: none,
            separators: none,
            before_item: none,
            key_text: none,
            key_ends: none,
            value_ends: none,
        }
    }

    /// `in_array` need only be right at commas.
    #[inline(always)]
    pub(super) fn next(&mut self, tokens: &Tokens<L>, in_array: Masks<L>) -> Found<L> {
        let Tokens { quotes, inside, opens, closes, squares, colons, commas, .. } = *tokens;
        let key_due = after((opens & !squares) | (commas & !in_array), &mut self.before_key);
        let keys = key_due & quotes;
        let (key_text, key_ends) = self.follow_keys(keys, inside);
        let item_allowed = after(opens | commas | colons, &mut self.before_item);
        let errors = (key_due & !(quotes | closes))
            | (after(commas | colons, &mut self.separators) & closes)
            | (item_allowed & commas)
            | (after(key_ends, &mut self.key_ends) ^ colons)
            | (after((quotes & !inside) | closes, &mut self.value_ends) & !(commas | colons | closes));
        Found { errors, keys, key_text, scalars: item_allowed & !(quotes | opens | closes) }
    }

    /// The text of the keys, and their closing quotes.
    #[inline(always)]
    fn follow_keys(&mut self, keys: Masks<L>, inside: Masks<L>) -> (Masks<L>, Masks<L>) {
        // Adding a bit at a key's opening quote carries through its text into the closing quote.
        let mut carries = (inside & !inside.add(keys)).carries(self.key_text);
        loop {
            let sum = inside.add(keys | carries);
            let text = inside & !sum;
            // Only a key that fills a whole block takes another turn.
            let used = std::mem::replace(&mut carries, text.carries(self.key_text));
            if (used ^ carries).is_empty() {
                self.key_text = text;
                return (text, sum & !inside);
            }
        }
    }
}

#[inline(always)]
fn after<L: Lanes>(masks: Masks<L>, earlier: &mut Masks<L>) -> Masks<L> {
    masks.after(std::mem::replace(earlier, masks))
}
