//! Go's regular expressions, compiled small and shared.

mod alphabet;
mod rewrite;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

use alphabet::Alphabet;
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_syntax::hir::{Hir, HirKind};

use crate::budget;
use crate::error::{Error, Result};

const MAX_COMPILED_BYTES: usize = 64 << 20;
/// For each thread that matches. A pattern that needs more is matched more slowly.
const MAX_DFA_BYTES: usize = 128 << 10;
/// What the parser takes for one such as `\p{L}`, and for any other byte of a pattern.
const UNICODE_CLASS_BYTES: usize = 16 << 10;
const SYNTAX_BYTES: usize = 400;
/// At worst every state of the automaton is visited for each byte of the text. This many bytes of it are a step.
const BYTES_PER_STEP: usize = 128;

/// The patterns that are in use, by their source.
static SHARED: LazyLock<Mutex<HashMap<String, Weak<Compiled>>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Debug)]
pub(crate) struct Pattern(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    source: String,
    alphabet: Alphabet,
    regex: Regex,
    memory: usize,
    repeats_too_often: bool,
}

impl Pattern {
    pub(crate) fn new(source: &str) -> Result<Self> {
        let pattern = Self::stored(source)?;
        if pattern.0.repeats_too_often {
            return Err(refusal(source, "repetitions within each other multiply to over 1000"));
        }
        Ok(pattern)
    }

    /// Without Go's limit on repetitions within each other, which a stored definition may be past.
    pub(crate) fn stored(source: &str) -> Result<Self> {
        let known = shared().get(source).and_then(Weak::upgrade);
        if let Some(compiled) = known {
            return Ok(Self(compiled));
        }
        let compiled = Arc::new(Compiled::new(source)?);
        shared().insert(source.to_owned(), Arc::downgrade(&compiled));
        Ok(Self(compiled))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0.source
    }

    /// The bytes that it takes.
    pub(crate) fn memory(&self) -> usize {
        self.0.memory
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.can_afford(text) && self.0.regex.is_match(&*self.0.alphabet.translate(text))
    }

    /// Calls `visit` with the place of each match in `text`, up to `limit` times or until it fails.
    pub(crate) fn visit_matches<E>(
        &self,
        text: &str,
        limit: usize,
        mut visit: impl FnMut(Range<usize>) -> Result<(), E>,
    ) -> Result<(), E> {
        if !self.can_afford(text) {
            return Ok(());
        }
        let translated = self.0.alphabet.translate(text);
        // The two texts have the same characters in number, though not in width.
        let mut starts = translated.char_indices().zip(text.char_indices()).peekable();
        let mut original = |offset| {
            while starts.next_if(|((start, _), _)| *start < offset).is_some() {}
            starts.peek().map_or(text.len(), |(_, (start, _))| *start)
        };
        for found in self.0.regex.find_iter(&*translated).take(limit) {
            visit(original(found.start())..original(found.end()))?;
        }
        Ok(())
    }

    fn can_afford(&self, text: &str) -> bool {
        budget::spend(text.len().saturating_mul(1 + self.memory() / BYTES_PER_STEP)).is_ok()
    }
}

impl Compiled {
    fn new(source: &str) -> Result<Self> {
        let refuse = |why: &str| refusal(source, why);
        let unicode_classes = source.matches("\\p").count() + source.matches("\\P").count();
        budget::hold(source.len() * SYNTAX_BYTES + unicode_classes * UNICODE_CLASS_BYTES)?;
        let syntax = regex_syntax::parse(&rewrite::rewrite(source).map_err(refuse)?).map_err(|error| {
            // The earlier lines draw the rewritten pattern, which the author has never seen.
            refuse(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
        })?;
        let repeats_too_often = !repeats_at_most(&syntax, rewrite::MAX_REPEAT);
        let alphabet = Alphabet::of(&syntax)?;
        let settings = Regex::config()
            .nfa_size_limit(Some(MAX_COMPILED_BYTES))
            .hybrid_cache_capacity(MAX_DFA_BYTES)
            .which_captures(WhichCaptures::Implicit)
            .auto_prefilter(false)
            .onepass(false)
            .dfa(false);
        let regex = Regex::builder().configure(settings).build_from_hir(&alphabet.narrow(&syntax));
        let regex = regex.map_err(|_| refuse("it is too large"))?;
        let memory = regex.memory_usage();
        budget::hold(memory)?;
        Ok(Self { source: source.to_owned(), alphabet, regex, memory, repeats_too_often })
    }
}

fn refusal(source: &str, why: &str) -> Error {
    Error::invalid(format!("{source:?} is not a regular expression of Go: {why}"))
}

/// Go's `repeatIsValid`: whether no part is repeated more often than this, by all the counts around it together.
fn repeats_at_most(pattern: &Hir, most: u32) -> bool {
    let count = match pattern.kind() {
        HirKind::Repetition(repeated) => repeated.max.unwrap_or(repeated.min).max(1),
        _ => 1,
    };
    count <= most && pattern.kind().subs().iter().all(|part| repeats_at_most(part, most / count))
}

impl Drop for Compiled {
    fn drop(&mut self) {
        let mut shared = shared();
        // Another thread may have compiled the same meanwhile.
        if shared.get(&self.source).is_some_and(|known| known.strong_count() == 0) {
            shared.remove(&self.source);
        }
    }
}

fn shared() -> MutexGuard<'static, HashMap<String, Weak<Compiled>>> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_repeated_unicode_class_takes_kilobytes_and_is_shared() {
        let [first, second] = [0, 1].map(|_| Pattern::new(r"^[\p{L}\p{N}]{1,63}$").unwrap());
        assert!(first.0.regex.memory_usage() < 32 << 10, "{}", first.0.regex.memory_usage());
        assert!(Arc::ptr_eq(&first.0, &second.0));
        assert!(first.is_match("größe٣") && !first.is_match("größe…") && !first.is_match(&"é".repeat(64)));
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn a_narrowed_pattern_matches_what_the_plain_one_does(
            parts in prop::collection::vec(prop::sample::select(&[
                r"\p{Greek}", r"\P{Lu}", r"[^é]", "[à-ÿα]", "é", "k", "(?i)", ".", r"\b", r"\B", "^", "$", "|", "a*",
                "(É|😀)+", r"[\x{D000}-\x{F000}]", r"\x{80}",
            ][..]), 1..5),
            texts in prop::collection::vec("[akK éÉàαΩ😀\n\u{80}\u{81}\u{212a}\u{e000}]{0,4}", 20),
        ) {
            let source = parts.concat();
            let plain = Regex::new(&rewrite::rewrite(&source).unwrap()).unwrap();
            let narrowed = Pattern::new(&source).unwrap();
            for text in texts {
                prop_assert_eq!(narrowed.is_match(&text), plain.is_match(&text), "{:?} in {:?}", source, text);
            }
        }
    }
}
