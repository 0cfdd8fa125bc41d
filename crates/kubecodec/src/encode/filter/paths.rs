//! The kept and omitted paths as one tree, which says what becomes of each field.

use std::collections::BTreeMap;

use kubecodec_negotiation::Filter;

use super::{NAME_FIELDS, TYPE_FIELDS, VERSION_FIELDS};

/// What becomes of a field.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rule<T> {
    Keep,
    Drop,
    /// Some path goes on below it.
    Enter(T),
}

#[derive(Debug)]
pub(super) struct Paths {
    /// The root comes first.
    levels: Vec<LevelRules>,
    drops_managed_fields: bool,
}

#[derive(Debug)]
struct LevelRules {
    /// By length and then by text, so that most comparisons read no text.
    named: Vec<(Box<str>, Rule<usize>)>,
    /// The [`length_bit`] of each name, by which most other names need no search.
    lengths: u64,
    keeps_others: bool,
}

/// The rules for the members of one object.
#[derive(Clone, Copy)]
pub(super) struct Level<'a> {
    all: &'a [LevelRules],
    rules: &'a LevelRules,
}

impl Paths {
    pub(super) fn new(filter: &Filter) -> Self {
        let mut draft = Draft(vec![(BTreeMap::new(), filter.kept().is_empty())]);
        for path in filter.kept() {
            draft.set(path.segments(), true);
        }
        for name in TYPE_FIELDS {
            draft.set([name], true);
        }
        for name in NAME_FIELDS.into_iter().chain(VERSION_FIELDS) {
            draft.set(["metadata", name], true);
        }
        for path in filter.omitted() {
            draft.set(path.segments(), false);
        }
        if filter.omits_managed_fields() {
            draft.set(["metadata", "managedFields"], false);
        }
        let mut paths = Self { levels: draft.finish(), drops_managed_fields: false };
        if let Rule::Enter(metadata) = paths.root().rule(b"metadata") {
            paths.drops_managed_fields = matches!(metadata.rule(b"managedFields"), Rule::Drop);
        }
        paths
    }

    pub(super) fn root(&self) -> Level<'_> {
        Level { all: &self.levels, rules: &self.levels[0] }
    }

    /// Whether nothing of `metadata.managedFields` is left.
    pub(super) fn drops_managed_fields(&self) -> bool {
        self.drops_managed_fields
    }

    /// Whether no path needs more of a schema than ObjectMeta.
    pub(super) fn stay_in_metadata(&self) -> bool {
        self.root().names().all(|name| name == "metadata" || TYPE_FIELDS.contains(&name))
    }
}

impl<'a> Level<'a> {
    #[inline]
    pub(super) fn rule(self, name: &[u8]) -> Rule<Self> {
        let named = if self.rules.lengths & length_bit(name) == 0 { &[] } else { &self.rules.named[..] };
        let found = named.binary_search_by(|(other, _)| {
            other.len().cmp(&name.len()).then_with(|| other.as_bytes().cmp(name))
        });
        match found.map_or(whole(self.keeps_others()), |position| named[position].1) {
            Rule::Keep => Rule::Keep,
            Rule::Drop => Rule::Drop,
            Rule::Enter(index) => Rule::Enter(Self { rules: &self.all[index], ..self }),
        }
    }

    /// Whether what no path names stays. So does a member that is no container, and so cannot be entered.
    #[inline]
    pub(super) fn keeps_others(self) -> bool {
        self.rules.keeps_others
    }

    pub(super) fn names(self) -> impl Iterator<Item = &'a str> {
        self.rules.named.iter().map(|(name, _)| &**name)
    }
}

#[inline]
fn length_bit(name: &[u8]) -> u64 {
    1 << (name.len() % 64)
}

#[inline]
fn whole(keep: bool) -> Rule<usize> {
    if keep { Rule::Keep } else { Rule::Drop }
}

/// For each level, the rules by name and whether the other members stay.
struct Draft<'a>(Vec<(BTreeMap<&'a str, Rule<usize>>, bool)>);

impl<'a> Draft<'a> {
    /// Keeps or drops all that lies at `path`, whatever earlier calls said of it.
    fn set(&mut self, path: impl IntoIterator<Item = &'a str>, keep: bool) {
        let mut names = path.into_iter().peekable();
        let mut level = 0;
        while let Some(name) = names.next() {
            let unused = self.0.len();
            let (named, keeps_others) = &mut self.0[level];
            match (named.get(name).copied().unwrap_or(whole(*keeps_others)), keep) {
                (Rule::Keep, true) | (Rule::Drop, false) => return,
                _ if names.peek().is_none() => _ = named.insert(name, whole(keep)),
                (Rule::Enter(below), _) => level = below,
                _ => {
                    named.insert(name, Rule::Enter(unused));
                    self.0.push((BTreeMap::new(), !keep));
                    level = unused;
                }
            }
        }
    }

    fn finish(self) -> Vec<LevelRules> {
        let rules = |(named, keeps_others): (BTreeMap<&str, _>, _)| {
            let mut named: Vec<(Box<str>, _)> =
                named.into_iter().map(|(name, rule)| (name.into(), rule)).collect();
            named.sort_by_key(|(name, _)| name.len());
            let lengths = named.iter().fold(0, |lengths, (name, _)| lengths | length_bit(name.as_bytes()));
            LevelRules { named, lengths, keeps_others }
        };
        self.0.into_iter().map(rules).collect()
    }
}
