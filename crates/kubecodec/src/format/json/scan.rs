//! The fast validator: checks and indexes a compact object 512 bytes at a time.
//!
//! Without whitespace, nearly all of JSON's grammar is a rule about what may follow a byte, and such
//! rules are shifts and masks over a whole batch. Only scalars, rare escapes and the keys that the
//! index reads are visited one by one.
//! Whatever is invalid or unusual is left to the plain validator, which also words the error.

use super::grammar::Grammar;
use super::index::{Index, Indexer, Name};
use super::nesting::{Brackets, Levels, Nesting, Refused};
use super::token;
use crate::format::json::simd::{self, BATCH, BLOCK, Classes, Kernel, Lanes, Masks, Tokenizer, Words};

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
        let mut tokenizer = Tokenizer::new(lanes);
        let mut classes = Classes::<false>::default();
        let mut nesting = Nesting::new(self.max_nesting);
        let mut levels = Levels::default();
        let mut grammar = Grammar::new(lanes);
        let mut indexer = Indexer::default();
        let mut has_non_ascii = false;

        classes.read(lanes, text);
        let mut tokens = tokenizer.next(lanes, classes.punctuation(lanes));
        let mut brackets = Brackets::new(tokens.opens, tokens.closes, tokens.squares);
        // Each step waits for the one before it, so those of two batches take turns.
        for start in (0..text.len()).step_by(BATCH * BLOCK) {
            let (rest, has_unprintable) = (&text[start..], classes.has_unprintable);
            // Through memory, since loading a word is cheaper than taking it out of a vector.
            let end =
                nesting.next(lanes, std::hint::black_box(&brackets), indexer.wanted_depth(), &mut levels);
            let end = end.map_err(|Refused| Stop::Unusual)?;
            if let Some(later @ [_, ..]) = rest.get(BATCH * BLOCK..).filter(|_| end.is_none()) {
                classes.read(lanes, later);
            }

            let found = grammar.next(&tokens, Masks::new(lanes, levels.in_array));
            let ours = Masks::first(lanes, end.unwrap_or(rest.len()));
            let mut errors = found.errors;
            if has_unprintable {
                let (controls, non_ascii) = unprintable(lanes, rest);
                errors = errors | controls;
                has_non_ascii |= !(non_ascii & ours).is_empty();
            }
            if !(errors & ours).is_empty() {
                return Err(Stop::Unusual);
            }
            let (escapes, scalars) =
                ((tokens.other_escaped & ours).positions(), (found.scalars & ours).positions());
            let escaped = tokens.escaped & found.key_text;

            tokens = tokenizer.next(lanes, classes.punctuation(lanes));
            brackets = Brackets::new(tokens.opens, tokens.closes, tokens.squares);

            for at in escapes {
                check_escape(rest, at)?;
            }
            for at in scalars {
                check_scalar(rest, at)?;
            }
            if levels.has_wanted {
                let near_root = (found.keys | escaped) & Masks::new(lanes, levels.first_two) & ours;
                let escaped = escaped.words();
                for at in near_root.positions() {
                    let is_in = |words: &Words| words[at / BLOCK] >> (at % BLOCK) & 1 != 0;
                    let in_root = is_in(&levels.first);
                    if in_root || indexer.in_metadata() {
                        if is_in(&escaped) {
                            return Err(Stop::Unusual);
                        }
                        index_key(&mut indexer, text, start + at, in_root);
                    }
                }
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

/// The control characters of the batch with which `text` starts, and its bytes outside ASCII.
#[inline(always)]
fn unprintable<L: Lanes>(lanes: L, text: &[u8]) -> (Masks<L>, Masks<L>) {
    let (mut controls, mut non_ascii) = (Words::default(), Words::default());
    for (index, bytes) in text.chunks(BLOCK).take(BATCH).enumerate() {
        let block = lanes.load_at(bytes, 0);
        non_ascii[index] = lanes.non_ascii(block);
        controls[index] = lanes.unprintable(block) & !non_ascii[index];
    }
    (Masks::new(lanes, controls), Masks::new(lanes, non_ascii))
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
    } else {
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

    /// Members of the root and of metadata at any place in a batch, among runs of backslashes and few brackets.
    fn sparse_object() -> impl Strategy<Value = Vec<u8>> {
        let text = || r#"(x{0,150}(\\\\|\\"){0,40}){0,3}"#;
        let key = || prop::sample::select(&["kind", "metadata", "managedFields", "a", r"\n"][..]);
        let inner = (key(), text(), 0..5usize).prop_map(|(key, text, depth)| {
            format!(r#""{key}":{}"{text}"{}"#, r#"[{"a":"#.repeat(depth), "}]".repeat(depth))
        });
        let member = (key(), prop::collection::vec(inner, 0..4))
            .prop_map(|(key, inner)| format!(r#""{key}":{{{}}}"#, inner.join(",")));
        prop::collection::vec(member, 1..5)
            .prop_map(|members| format!("{{{}}}", members.join(",")).into_bytes())
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn indexes_sparse_objects_whatever_follows(text in sparse_object(), after in r#"[\[\]{}",]{0,9}"#) {
            let has_escaped_key = memchr::memmem::find(&text, br#""\n":"#).is_some();
            let is_taken = agrees_with_the_plain_validator(&[&text, after.as_bytes()].concat(), usize::MAX)?;
            prop_assert!(is_taken || has_escaped_key);
        }

        #[test]
        fn finds_damage_and_depth_in_sparse_objects(text in damaged(sparse_object()), max_nesting in 0..30usize) {
            agrees_with_the_plain_validator(&text, max_nesting)?;
        }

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
