//! One stand-in for all the characters outside ASCII that a pattern does not tell apart.
//!
//! An automaton over UTF-8 takes about 80 KB for each repetition of `\p{L}`. Over the stand-ins it takes a few
//! states.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

use crate::budget;
use crate::error::Result;

const FIRST: char = '\u{80}';

/// The characters from each start up to the next have one stand-in. It is the n-th character from [`FIRST`] on.
#[derive(Debug)]
pub(super) struct Alphabet(Vec<(char, char)>);

type Ranges = Vec<(char, char)>;

impl Alphabet {
    pub(super) fn of(pattern: &Hir) -> Result<Self> {
        let mut sets = BTreeSet::new();
        collect_sets(pattern, &mut sets);
        let bounds =
            sets.iter().flatten().flat_map(|&(first, last)| [Some(first), (last..=char::MAX).nth(1)]);
        let starts = Vec::from_iter(BTreeSet::from_iter(bounds.flatten().chain([FIRST])));

        // Each set splits the groups into what is in it and what is not.
        let mut groups = vec![0; starts.len()];
        let mut next_group = 1..;
        for set in &sets {
            let mut split = HashMap::new();
            for &(first, last) in set {
                let inside = starts.partition_point(|&start| start < first)
                    ..starts.partition_point(|&start| start <= last);
                budget::spend(inside.len() * 4)?;
                for group in &mut groups[inside] {
                    *group = *split.entry(*group).or_insert_with(|| next_group.next().unwrap_or(usize::MAX));
                }
            }
        }

        // There are no more groups than characters.
        let mut unused = FIRST..=char::MAX;
        let mut stand_ins = HashMap::new();
        let stand_in = |group| *stand_ins.entry(group).or_insert_with(|| unused.next().unwrap_or(char::MAX));
        Ok(Self(starts.into_iter().zip(groups.into_iter().map(stand_in)).collect()))
    }

    /// It has as many characters as `text`.
    pub(super) fn translate<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if text.is_ascii() {
            return text.into();
        }
        let translate = |character: char| {
            if character.is_ascii() { character } else { self.0[self.index_of(character)].1 }
        };
        text.chars().map(translate).collect()
    }

    /// The pattern that matches a translated text wherever `pattern` matches the text.
    pub(super) fn narrow(&self, pattern: &Hir) -> Hir {
        let each = |parts: &[Hir]| parts.iter().map(|part| self.narrow(part)).collect();
        match pattern.kind() {
            HirKind::Literal(text) => {
                Hir::literal(self.translate(&String::from_utf8_lossy(&text.0)).as_bytes())
            }
            HirKind::Class(Class::Unicode(class)) => {
                let mut ranges = Vec::new();
                for range in class.iter() {
                    if range.start().is_ascii() {
                        ranges.push(ClassUnicodeRange::new(range.start(), range.end().min('\x7f')));
                    }
                    if !range.end().is_ascii() {
                        let inside =
                            &self.0[self.index_of(range.start().max(FIRST))..=self.index_of(range.end())];
                        ranges.extend(
                            inside.iter().map(|&(_, stand_in)| ClassUnicodeRange::new(stand_in, stand_in)),
                        );
                    }
                }
                Hir::class(Class::Unicode(ClassUnicode::new(ranges)))
            }
            HirKind::Repetition(repeated) => {
                Hir::repetition(Repetition { sub: Box::new(self.narrow(&repeated.sub)), ..*repeated })
            }
            HirKind::Concat(parts) => Hir::concat(each(parts)),
            HirKind::Alternation(parts) => Hir::alternation(each(parts)),
            // The rewritten pattern has no groups that capture, and no bytes outside ASCII.
            HirKind::Empty | HirKind::Look(_) | HirKind::Capture(_) | HirKind::Class(Class::Bytes(_)) => {
                pattern.clone()
            }
        }
    }

    fn index_of(&self, character: char) -> usize {
        self.0.partition_point(|&(start, _)| start <= character) - 1
    }
}

/// Adds the parts outside ASCII of each class and each literal character.
fn collect_sets(pattern: &Hir, sets: &mut BTreeSet<Ranges>) {
    match pattern.kind() {
        HirKind::Literal(text) => {
            let text = String::from_utf8_lossy(&text.0);
            sets.extend(
                text.chars()
                    .filter(|character| !character.is_ascii())
                    .map(|character| vec![(character, character)]),
            );
        }
        HirKind::Class(Class::Unicode(class)) => {
            let outside = class.iter().filter(|range| !range.end().is_ascii());
            sets.insert(outside.map(|range| (range.start().max(FIRST), range.end())).collect());
        }
        kind => kind.subs().iter().for_each(|part| collect_sets(part, sets)),
    }
}
