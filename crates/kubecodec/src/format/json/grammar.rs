//! JSON's grammar, but for the matching of brackets, as rules about what may follow a byte.

use crate::format::json::simd::{Lanes, Masks, Tokens};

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
        let none = Masks::none(lanes);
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
        let key_due = ((opens & !squares) | (commas & !in_array)).after(&mut self.before_key);
        let keys = key_due & quotes;
        let (key_text, key_ends) = inside.runs_from(keys, &mut self.key_text);
        let item_allowed = (opens | commas | colons).after(&mut self.before_item);
        let errors = (key_due & !(quotes | closes))
            | ((commas | colons).after(&mut self.separators) & closes)
            | (item_allowed & commas)
            | (key_ends.after(&mut self.key_ends) ^ colons)
            | (((quotes & !inside) | closes).after(&mut self.value_ends) & !(commas | colons | closes));
        Found { errors, keys, key_text, scalars: item_allowed & !(quotes | opens | closes) }
    }
}
