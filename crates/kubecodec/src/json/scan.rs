//! The fast validator: checks and indexes a compact object 64 bytes at a time.
//!
//! Without whitespace, nearly all of JSON's grammar is a rule about what may follow a byte, and such
//! rules are shifts and masks over a whole block. Only scalars, rare escapes and the keys that the
//! index reads are visited one by one.
//! Whatever is invalid or unusual is left to the plain validator, which also words the error.

use super::index::{Index, Indexer, Name};
use super::nesting::{Brackets, Nesting};
use super::token::{self, Scanned};
use crate::simd::{self, BLOCK, Kernel, Lanes, Strings, set_bits};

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
        let mut strings = Strings::default();
        let mut nesting = Nesting::new(self.max_nesting);
        let mut grammar = Grammar::default();
        let mut indexer = Indexer::default();
        let mut non_ascii = false;

        for offset in (0..text.len()).step_by(BLOCK) {
            let block = lanes.load_at(text, offset);
            let string = strings.next(lanes, block);
            let tokens = Tokens {
                quotes: string.quotes,
                inside: string.inside,
                opens: lanes.equal_folded(block, b'{') & !string.inside,
                closes: lanes.equal_folded(block, b'}') & !string.inside,
                colons: lanes.equal(block, b':') & !string.inside,
                commas: lanes.equal(block, b',') & !string.inside,
            };
            let brackets =
                Brackets { opens: tokens.opens, closes: tokens.closes, squares: !lanes.folded(block) };
            let levels =
                nesting.next(lanes, brackets, 1 + u32::from(indexer.in_metadata())).ok_or(Stop::Unusual)?;
            let found = grammar.next(&tokens, levels.in_array);

            let left = levels.end.unwrap_or(text.len() - offset);
            let ours = if left < BLOCK { (1 << left) - 1 } else { !0 };
            if (found.errors | (string.escaped & found.key_text & levels.first_two)) & ours != 0 {
                return Err(Stop::Unusual);
            }
            let unprintable = lanes.unprintable(block) & ours;
            if unprintable != 0 {
                if unprintable & !lanes.non_ascii(block) != 0 {
                    return Err(Stop::Unusual);
                }
                non_ascii = true;
            }
            if (found.scalars | string.other_escaped | (found.keys & levels.first_two)) & ours != 0 {
                for position in set_bits(found.scalars & ours) {
                    check_scalar(text, offset + position)?;
                }
                for position in set_bits(string.other_escaped & ours) {
                    check(text, token::escape(text, offset + position))?;
                }
                for position in set_bits(found.keys & levels.first_two & ours) {
                    index_key(&mut indexer, text, offset + position, levels.first >> position & 1 != 0);
                }
            }
            if let Some(end) = levels.end {
                let length = offset + end;
                if non_ascii && simdutf8::basic::from_utf8(&text[..length]).is_err() {
                    return Err(Stop::Unusual);
                }
                return Ok((indexer.finish(length), length));
            }
        }
        Err(Stop::Unfinished)
    }
}

#[inline(always)]
fn check(text: &[u8], scanned: Scanned) -> Result<usize, Stop> {
    scanned.map_err(|at| if at < text.len() { Stop::Unusual } else { Stop::Unfinished })
}

#[inline(never)]
fn check_scalar(text: &[u8], start: usize) -> Result<(), Stop> {
    match text.get(check(text, token::scalar(text, start))?) {
        Some(b',' | b'}' | b']') => Ok(()),
        Some(_) => Err(Stop::Unusual),
        None => Err(Stop::Unfinished),
    }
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

/// The punctuation of one block, outside strings.
struct Tokens {
    quotes: u64,
    inside: u64,
    opens: u64,
    closes: u64,
    colons: u64,
    commas: u64,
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
        let Tokens { quotes, inside, opens, closes, colons, commas } = *tokens;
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
    use crate::json::index::walk;
    use crate::json::validate::compact_value;
    use crate::limits::Limits;
    use crate::simd::Portable;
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
            prop_assume!(text[0] == b'{');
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
