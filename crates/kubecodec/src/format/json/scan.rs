//! The fast validator: checks and indexes a compact object 512 bytes at a time.
//!
//! Without whitespace, nearly all of JSON's grammar is a rule about what may follow a byte, and such
//! rules are shifts and masks over a whole batch. Only scalars, rare escapes and the keys that the
//! index reads are visited one by one.
//! Whatever is invalid or unusual is left to the plain validator, which also words the error.

use super::grammar::{Classes, Grammar};
use super::index::{Index, Indexer, Name};
use super::nesting::{Brackets, Levels, Nesting, Refused};
use super::token;
use crate::format::json::simd::{self, BATCH, BLOCK, Kernel, Lanes, Masks, Strings, Words, set_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// The text ends before the object does.
    Unfinished,
    /// An error, whitespace, nesting past one word of bits, or an escape in a key that the index reads.
    Unusual,
}

/// Gives the index and the length of the object with which `text` starts.
pub(super) fn scan(text: &[u8], max_nesting: usize) -> Result<(Index, usize), Stop> {
    match text {
        [] => Err(Stop::Unfinished),
        _ if max_nesting == 0 => Err(Stop::Unusual),
        [b'{', b'}', ..] => Ok((Index::default(), 2)),
        [b'{', ..] => simd::run(Scan { text, max_nesting }),
        _ => Err(Stop::Unusual),
    }
}

/// `text` starts with an object that is not empty.
#[derive(Clone)]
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
        let mut classes = Classes::default();
        let mut nesting = Nesting::new(self.max_nesting);
        let mut levels = Levels::default();
        let mut grammar = Grammar::new(lanes);
        let mut indexer = Indexer::default();
        let mut has_non_ascii = false;

        classes.read(lanes, text, &mut strings);
        for start in (0..text.len()).step_by(BATCH * BLOCK) {
            let (rest, tokens) = (&text[start..], classes.tokens(lanes));
            let brackets = Brackets::new(tokens.opens, tokens.closes, tokens.squares);
            let end = nesting.next(lanes, &brackets, &mut levels).map_err(|Refused| Stop::Unusual)?;
            // The steps before and after wait for each other, and reading ahead here fills that time.
            if let Some(later @ [_, ..]) = rest.get(BATCH * BLOCK..).filter(|_| end.is_none()) {
                classes.read(lanes, later, &mut strings);
            }
            let found = grammar.next(&tokens, Masks::new(lanes, levels.in_array));

            let ours = Masks::first(lanes, end.unwrap_or(rest.len()));
            if !((found.errors | tokens.unprintable) & ours).is_empty() {
                let controls = tokens.unprintable & !non_ascii(lanes, rest);
                if !((found.errors | controls) & ours).is_empty() {
                    return Err(Stop::Unusual);
                }
                has_non_ascii = true;
            }
            for at in (tokens.other_escaped & ours).positions() {
                check_escape(rest, at)?;
            }
            for at in (found.scalars & ours).positions() {
                check_scalar(rest, at)?;
            }
            if levels.least.iter().fold(false, |any, &least| any | indexer.reads_level(least)) {
                let (keys, escaped) = (found.keys & ours, tokens.escaped & found.key_text & ours);
                index_keys(&mut indexer, text, start, &brackets, &levels, keys.words(), escaped.words())?;
            }
            if let Some(end) = end {
                let length = start + end;
                let is_utf8 = !has_non_ascii || simdutf8::basic::from_utf8(&text[..length]).is_ok();
                return is_utf8.then(|| (indexer.finish(length), length)).ok_or(Stop::Unusual);
            }
        }
        Err(Stop::Unfinished)
    }
}

#[inline(always)]
fn non_ascii<L: Lanes>(lanes: L, text: &[u8]) -> Masks<L> {
    let mut words = Words::default();
    for (word, bytes) in words.iter_mut().zip(text.chunks(BLOCK)) {
        *word = lanes.non_ascii(lanes.load_at(bytes, 0));
    }
    Masks::new(lanes, words)
}

/// Checks what follows a backslash, as far as the text goes.
#[inline(always)]
fn check_escape(text: &[u8], start: usize) -> Result<(), Stop> {
    match token::escape(text, start) {
        Err(at) if at < text.len() => Err(Stop::Unusual),
        _ => Ok(()),
    }
}

/// Checks a scalar and the byte after it, as far as the text goes.
#[inline(always)]
fn check_scalar(text: &[u8], start: usize) -> Result<(), Stop> {
    match token::scalar(text, start) {
        Ok(end) if matches!(text.get(end), Some(b',' | b'}' | b']')) => Ok(()),
        Ok(at) | Err(at) if at < text.len() => Err(Stop::Unusual),
        _ => Ok(()),
    }
}

/// Indexes those `keys` of the batch at `start` that lie near the root. None of them may have `escaped` bytes.
#[inline(always)]
fn index_keys(
    indexer: &mut Indexer,
    text: &[u8],
    start: usize,
    brackets: &Brackets,
    levels: &Levels,
    keys: Words,
    escaped: Words,
) -> Result<(), Stop> {
    for block in 0..BATCH {
        if !indexer.reads_level(levels.least[block]) {
            continue;
        }
        let (first, first_two) = brackets.near_root(block, levels.start[block]);
        if escaped[block] & first_two != 0 {
            return Err(Stop::Unusual);
        }
        for position in set_bits(keys[block] & first_two) {
            index_key(indexer, text, start + block * BLOCK + position, first >> position & 1 != 0);
        }
    }
    Ok(())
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::format::json::indexed::walk;
    use crate::format::json::validate::compact_value;
    use crate::limits::Limits;
    use crate::testing::{any_json, any_object_text, damaged, damaged_json, seeded};

    /// Tells whether the fast validator took it.
    fn agrees_with_the_plain_validator(text: &[u8], max_nesting: usize) -> Result<bool, TestCaseError> {
        let scanned = scan(text, max_nesting);
        if text.starts_with(b"{") && !text.starts_with(b"{}") {
            prop_assert_eq!(&scanned, &simd::run_all(Scan { text, max_nesting }));
        }
        let mut compact = Vec::new();
        let plain = compact_value(text, 0, &Limits::new().with_nesting(max_nesting), &mut compact);
        match &scanned {
            Ok((index, length)) => {
                prop_assert_eq!((plain.ok(), compact.len()), (Some(*length), *length));
                prop_assert_eq!(index, &walk(&compact));
            }
            Err(Stop::Unfinished) => prop_assert!(plain.is_err()),
            Err(Stop::Unusual) => {}
        }
        Ok(scanned.is_ok())
    }

    /// Several batches, with keys longer than a block and runs of brackets across their seams.
    fn long_object() -> impl Strategy<Value = Vec<u8>> {
        let member = (0..200usize, 0..12usize, any_json()).prop_map(|(length, depth, value)| {
            let (key, open, close) = ("k".repeat(length), r#"[[],{"":"#.repeat(depth), "}]".repeat(depth));
            format!(r#""{key}":[[{open}{value}{close}]]"#)
        });
        prop::collection::vec(member, 1..8)
            .prop_map(|members| format!("{{{}}}", members.join(",")).into_bytes())
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn takes_long_objects_whatever_follows(text in long_object(), after: Vec<u8>) {
            prop_assert!(agrees_with_the_plain_validator(&[text, after].concat(), usize::MAX)?);
        }

        #[test]
        fn finds_damage_and_depth_in_long_objects(text in damaged(long_object()), max_nesting in 0..80usize) {
            agrees_with_the_plain_validator(&text, max_nesting)?;
        }
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn never_accepts_what_the_plain_validator_refuses(text in damaged_json()) {
            agrees_with_the_plain_validator(&text, usize::MAX)?;
        }

        #[test]
        fn indexes_as_the_plain_walk_does(text in any_object_text()) {
            agrees_with_the_plain_validator(text.as_bytes(), usize::MAX)?;
        }
    }

    #[test]
    fn takes_ordinary_objects_at_every_alignment_and_knows_their_prefixes() {
        for padding in (0..BLOCK).chain((BATCH - 2) * BLOCK..BATCH * BLOCK) {
            let text = format!(
                r#"{{"a":"{}","metadata":{{"name":"é\n","managedFields":[{{"k:{{\"a\":1}}":{{".":{{}}}}}}]}},"b":[[],-1.5e3,true,{{"c":null}}]}}"#,
                "x".repeat(padding)
            );
            let text = text.as_bytes();
            assert_eq!(scan(text, usize::MAX), Ok((walk(text), text.len())));
            for end in padding..text.len() {
                assert_eq!(scan(&text[..end], usize::MAX), Err(Stop::Unfinished));
            }
        }
    }
}
