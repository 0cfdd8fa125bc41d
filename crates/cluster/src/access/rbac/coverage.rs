//! Which rights of some rules are not among those of others.

use std::collections::{BTreeSet, HashSet};

use super::Rule;

/// No more than so many are named, since a rule stands for the product of its lists.
const MOST_LINES: usize = 100;

/// The rights that `wanted` gives and `held` does not, each line as kube-apiserver writes it.
pub(super) fn lacking(held: &[Rule], wanted: &[Rule]) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for rule in wanted {
        let mut search = Search { held, rule, covered: HashSet::new(), lines: &mut lines };
        search.descend(&mut Vec::new(), (0..held.len()).collect());
        for path in &rule.paths {
            for verb in &rule.verbs {
                let covers = |own: &Rule| own.has_verb(verb) && own.has_path(path) && own.has_name(None);
                if lines.len() < MOST_LINES && !held.iter().any(covers) {
                    lines.insert(format!("{{NonResourceURLs:[{path:?}], Verbs:[{verb:?}]}}"));
                }
            }
        }
    }
    lines
}

/// Chooses a group, a resource and a name of one rule in turn, and keeps the held rules that have all choices so far.
struct Search<'a> {
    held: &'a [Rule],
    rule: &'a Rule,
    /// The numbers of choices and the held rules from which nothing lacking was found. Many values leave the same
    /// rules, so the product is not gone through.
    covered: HashSet<(usize, Vec<usize>)>,
    lines: &'a mut BTreeSet<String>,
}

impl<'a> Search<'a> {
    /// Tells whether the `candidates` have every right that starts with the `chosen` values.
    fn descend(&mut self, chosen: &mut Vec<&'a str>, candidates: Vec<usize>) -> bool {
        let state = (chosen.len(), candidates);
        if self.covered.contains(&state) {
            return true;
        }
        let (held, rule, candidates) = (self.held, self.rule, &state.1);
        let (values, has): (_, fn(&Rule, &str) -> bool) = match chosen.len() {
            0 => (&rule.groups, Rule::has_group),
            1 => (&rule.resources, has_resource),
            2 if !rule.names.is_empty() => (&rule.names, |own, name| own.has_name(Some(name))),
            _ => {
                let is_covered = self.check_verbs(chosen, candidates);
                self.covered.extend(is_covered.then_some(state));
                return is_covered;
            }
        };
        let mut is_covered = true;
        // A value that is repeated would give the same lines again, and never reach the limit.
        for value in BTreeSet::from_iter(values) {
            if self.lines.len() >= MOST_LINES {
                return false;
            }
            chosen.push(value);
            let left = candidates.iter().copied().filter(|&index| has(&held[index], value)).collect();
            is_covered &= self.descend(chosen, left);
            chosen.pop();
        }
        self.covered.extend(is_covered.then_some(state));
        is_covered
    }

    fn check_verbs(&mut self, chosen: &[&str], candidates: &[usize]) -> bool {
        let name = chosen.get(2).copied();
        let owners = || candidates.iter().map(|&index| &self.held[index]).filter(|own| own.has_name(name));
        let verbs = self.rule.verbs.iter().filter(|verb| !owners().any(|own| own.has_verb(verb)));
        let verbs = Vec::from_iter(verbs.map(|verb| format!("{verb:?}")));
        if !verbs.is_empty() {
            let name = name.map(|name| format!(" ResourceNames:[{name:?}],")).unwrap_or_default();
            let (group, resource, verbs) = (chosen[0], chosen[1], verbs.join(" "));
            self.lines.insert(format!(
                "{{APIGroups:[{group:?}], Resources:[{resource:?}],{name} Verbs:[{verbs}]}}"
            ));
        }
        verbs.is_empty()
    }
}

fn has_resource(own: &Rule, wanted: &str) -> bool {
    match wanted.split_once('/') {
        Some((resource, subresource)) => own.has_resource(resource, Some(subresource)),
        None => own.has_resource(wanted, None),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::subsequence;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn words(all: &'static [&'static str], least: usize) -> impl Strategy<Value = Vec<String>> {
        subsequence(all, least..=all.len()).prop_map(|some| some.into_iter().map(String::from).collect())
    }

    fn rule() -> impl Strategy<Value = Rule> {
        let resources = words(&["pods", "pods/log", "*/log", "*"], 1);
        (words(&["get", "list", "*"], 1), words(&["", "apps", "*"], 1), resources, words(&["a", "b"], 0))
            .prop_map(|(verbs, groups, resources, names)| Rule {
                verbs,
                groups,
                resources,
                names,
                paths: Vec::new(),
            })
    }

    /// Goes through the whole product, and counts its lines.
    fn plain_count(held: &[Rule], wanted: &Rule) -> usize {
        let mut names = Vec::from_iter(wanted.names.iter().map(|name| Some(name.as_str())));
        names.resize(names.len().max(1), None);
        let mut count = 0;
        for group in &wanted.groups {
            for resource in &wanted.resources {
                for &name in &names {
                    let fits = |own: &&Rule| {
                        own.has_group(group) && has_resource(own, resource) && own.has_name(name)
                    };
                    let is_held = |verb: &String| held.iter().filter(fits).any(|own| own.has_verb(verb));
                    count += usize::from(!wanted.verbs.iter().all(is_held));
                }
            }
        }
        count
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_search_finds_what_the_whole_product_has(held in prop::collection::vec(rule(), 0..4), wanted in rule()) {
            prop_assert_eq!(lacking(&held, std::slice::from_ref(&wanted)).len(), plain_count(&held, &wanted));
        }
    }
}
