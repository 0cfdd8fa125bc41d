//! The fast validator: checks and indexes a compact object 64 bytes at a time.
//!
//! Without whitespace, nearly all of JSON's grammar is a rule about what may follow a byte, and such
//! rules are shifts and masks over a whole block. Only scalars, rare escapes and the keys that the
//! index reads are visited one by one.
//! Whatever is invalid or unusual is left to the plain validator, which also words the error.

use super::index::{Index, Indexer, Name};
use super::nesting::{Brackets, Nesting};
use super::token;
use crate::format::json::simd::{self, BLOCK, Kernel, Lanes, Strings, set_bits};

/// Blocks are turned into masks this many at a time, in a loop with no branch on their content. The
/// branches of the second loop then need not wait for the vector unit to learn that they were mispredicted.
const BATCH: usize = 8;
/// Processors do not prefetch across pages by themselves, which shows in lists that outgrow the cache.
const PREFETCH_DISTANCE: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// The text ends before the object does.
    Unfinished,
    /// An error, whitespace, nesting past one word of bits, or an escape in a key that the index reads.
    Unusual,
}

/// Gives the index and the length of the object with which `text` starts.
pub(super) fn scan(text: &[u8], max_nesting: usize) -> Result<(Index, usize), Stop> {
    simd::run(Scan { text, max_nesting })
}

struct Scan<'a> {
    text: &'a [u8],
    max_nesting: usize,
}

impl Kernel for Scan<'_> {
    type Output = Result<(Index, usize), Stop>;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Self::Output {
        let text = self.text;
        if !text.starts_with(b"{") {
            return Err(if text.is_empty() { Stop::Unfinished } else { Stop::Unusual });
        }
        let mut strings = Strings::default();
        let mut nesting = Nesting::new(self.max_nesting);
        let mut grammar = Grammar::default();
        let mut indexer = Indexer::default();
        let mut non_ascii = false;
        let mut batch = [Tokens::default(); BATCH];

        for start in (0..text.len()).step_by(BATCH * BLOCK) {
            let batch = &mut batch[..(text.len() - start).div_ceil(BLOCK).min(BATCH)];
            for (index, tokens) in batch.iter_mut().enumerate() {
                lanes.prefetch(text, start + index * BLOCK + PREFETCH_DISTANCE);
                *tokens = Tokens::of(lanes, lanes.load_at(text, start + index * BLOCK), &mut strings);
            }
            for (index, tokens) in batch.iter().enumerate() {
                let offset = start + index * BLOCK;
                let watched = 1 + u32::from(indexer.in_metadata());
                let levels = nesting.next(lanes, tokens.brackets, watched).ok_or(Stop::Unusual)?;
                let found = grammar.next(tokens, levels.in_array);

                let left = levels.end.unwrap_or(text.len() - offset);
                let ours = if left < BLOCK { (1 << left) - 1 } else { !0 };
                if found.errors & ours != 0 {
                    return Err(Stop::Unusual);
                }
                if tokens.unprintable & ours != 0 {
                    if tokens.unprintable & ours & !lanes.non_ascii(lanes.load_at(text, offset)) != 0 {
                        return Err(Stop::Unusual);
                    }
                    non_ascii = true;
                }
                for position in set_bits((found.scalars | tokens.other_escaped) & ours) {
                    check_token(text, offset + position, found.scalars >> position & 1 != 0)?;
                }
                if levels.first_two == 0 {
                    continue;
                }
                if tokens.escaped & found.key_text & levels.first_two & ours != 0 {
                    return Err(Stop::Unusual);
                }
                for position in set_bits(found.keys & levels.first_two & ours) {
                    index_key(&mut indexer, text, offset + position, levels.first >> position & 1 != 0);
                }
                if let Some(end) = levels.end {
                    let length = offset + end;
                    let is_utf8 = !non_ascii || simdutf8::basic::from_utf8(&text[..length]).is_ok();
                    return is_utf8.then(|| (indexer.finish(length), length)).ok_or(Stop::Unusual);
                }
            }
        }
        Err(Stop::Unfinished)
    }
}

/// Checks a scalar and the byte after it, or else what follows a backslash.
#[inline(never)]
fn check_token(text: &[u8], start: usize, is_scalar: bool) -> Result<(), Stop> {
    let stop = |at| if at < text.len() { Stop::Unusual } else { Stop::Unfinished };
    if !is_scalar {
        return token::escape(text, start).map(drop).map_err(stop);
    }
    let end = token::scalar(text, start).map_err(stop)?;
    if matches!(text.get(end), Some(b',' | b'}' | b']')) { Ok(()) } else { Err(stop(end)) }
}

#[inline(always)]
fn index_key(indexer: &mut Indexer, text: &[u8], start: usize, in_root: bool) {
    const ROOT_KEYS: [(&[u8], Name); 3] = [
        (br#""kind":"#, Name::Kind),
        (br#""apiVersion":"#, Name::ApiVersion),
        (br#""metadata":"#, Name::Metadata),
    ];
    let member = &text[start..];
    if in_root {
        let (key, name) =
            ROOT_KEYS.into_iter().find(|(key, _)| member.starts_with(key)).unwrap_or((b"", Name::Other));
        indexer.root_member(start, name, start + key.len());
    } else if indexer.in_metadata() {
        indexer.metadata_member(start, member.starts_with(br#""managedFields":"#));
    }
}

/// One block as masks. Punctuation counts only outside strings.
#[derive(Clone, Copy, Default)]
struct Tokens {
    quotes: u64,
    inside: u64,
    escaped: u64,
    other_escaped: u64,
    brackets: Brackets,
    colons: u64,
    commas: u64,
    unprintable: u64,
}

impl Tokens {
    #[inline(always)]
    fn of<L: Lanes>(lanes: L, block: L::Block, strings: &mut Strings) -> Self {
        let string = strings.next(lanes, block);
        Self {
            quotes: string.quotes,
            inside: string.inside,
            escaped: string.escaped,
            other_escaped: string.other_escaped,
            brackets: Brackets {
                opens: lanes.equal_folded(block, b'{') & !string.inside,
                closes: lanes.equal_folded(block, b'}') & !string.inside,
                squares: !lanes.folded(block),
            },
            colons: lanes.equal(block, b':') & !string.inside,
            commas: lanes.equal(block, b',') & !string.inside,
            unprintable: lanes.unprintable(block),
        }
    }
}

/// For each rule, whether the last byte of the block before calls for it.
#[derive(Default)]
struct Grammar {
    key_due: Carry,
    item_due: Carry,
    item_allowed: Carry,
    key_ended: Carry,
    value_ended: Carry,
    in_key: bool,
}

#[derive(Default)]
struct Carry(u64);

impl Carry {
    /// The bytes that come right after those of `mask`.
    #[inline(always)]
    fn after(&mut self, mask: u64) -> u64 {
        mask << 1 | std::mem::replace(&mut self.0, mask >> 63)
    }
}

struct Found {
    errors: u64,
    /// The opening quote of each key.
    keys: u64,
    key_text: u64,
    /// The first byte of each value that is no string or container.
    scalars: u64,
}

impl Grammar {
    #[inline(always)]
    fn next(&mut self, tokens: &Tokens, in_array: u64) -> Found {
        let Tokens { quotes, inside, brackets: Brackets { opens, closes, .. }, colons, commas, .. } = *tokens;
        let key_due = self.key_due.after((opens | commas) & !in_array);
        let keys = key_due & quotes;
        // Adding a bit at a key's opening quote carries through its text into the closing quote.
        let (sum, overflow) = inside.overflowing_add(keys | u64::from(self.in_key));
        self.in_key = overflow;

        let item_allowed = self.item_allowed.after(opens | commas | colons);
        let errors = (key_due & !(quotes | closes))
            | (self.item_due.after(commas | colons) & closes)
            | (item_allowed & commas)
            | (self.key_ended.after(sum & !inside) ^ colons)
            | (self.value_ended.after((quotes & !inside) | closes) & !(commas | colons | closes));
        Found { errors, keys, key_text: inside & !sum, scalars: item_allowed & !(quotes | opens | closes) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::format::json::index::walk;
    use crate::format::json::simd::Portable;
    use crate::format::json::validate::compact_value;
    use crate::limits::Limits;
    use crate::testing::{any_object_text, damaged_json, seeded};

    fn agrees_with_the_plain_validator(text: &[u8]) -> Result<(), TestCaseError> {
        let scanned = scan(text, usize::MAX);
        prop_assert_eq!(&scanned, &Scan { text, max_nesting: usize::MAX }.run(Portable));
        let mut compact = Vec::new();
        let plain = compact_value(text, 0, &Limits::new(), &mut compact);
        match scanned {
            Ok((index, length)) => {
                prop_assert_eq!((plain.ok(), compact.len()), (Some(length), length));
                prop_assert_eq!(index, walk(&compact));
            }
            Err(Stop::Unfinished) => prop_assert!(plain.is_err()),
            Err(Stop::Unusual) => {}
        }
        Ok(())
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn never_accepts_what_the_plain_validator_refuses(text in damaged_json()) {
            agrees_with_the_plain_validator(&text)?;
        }

        #[test]
        fn indexes_as_the_plain_walk_does(text in any_object_text()) {
            agrees_with_the_plain_validator(text.as_bytes())?;
        }
    }

    #[test]
    fn takes_ordinary_objects_at_every_alignment_and_knows_their_prefixes() {
        for padding in 0..2 * BLOCK {
            let text = format!(
                r#"{{"a":"{}","metadata":{{"name":"é\n","managedFields":[{{"k:{{\"a\":1}}":{{".":{{}}}}}}]}},"b":[[],-1.5e3,true,{{"c":null}}]}}"#,
                "x".repeat(padding)
            );
            let text = text.as_bytes();
            assert_eq!(scan(text, usize::MAX), Ok((walk(text), text.len())));
            for end in 1..text.len() {
                assert_eq!(scan(&text[..end], usize::MAX), Err(Stop::Unfinished));
            }
        }
    }
}
