//! Owners in several versions of a [typed](crate::patch::Rules::is_typed) kind.
//!
//! Upstream converts the parts of an object to learn which fields of two versions are the same. A conversion between
//! structs takes no parts. So the live object is changed in one place, in a way that leaves it valid, and converted:
//! what then differs in the other version is that place.

use std::collections::HashMap;

use serde_json::Value;

use super::{Entries, Tracker, unowned};
use crate::budget;
use crate::fieldset::{Entry, FieldSet, Path};
use crate::format::json::tree;
use crate::object::Status;
use crate::patch::fields::{Difference, at_mut, compare, fields_of, remove_in_place, with_struct_fields};
use crate::patch::kind::Kind;

/// Fewer may well be fields of a struct, which a conversion can split or hide.
const MANY_CANDIDATES: usize = 16;

/// Gives an object as it would be stored, or `None` if it is invalid and so may not be converted.
pub(crate) type Complete<'a> = dyn Fn(Value) -> Option<Value> + 'a;

/// Fields with nothing below them, by `apiVersion`.
type Leaves<'a> = HashMap<&'a str, FieldSet>;

/// Finds the fields of the live object in its other versions.
pub(super) struct Translator<'a> {
    tracker: &'a Tracker<'a>,
    complete: &'a Complete<'a>,
    live: Value,
    others: Vec<(&'a Kind, Value)>,
}

impl<'a> Translator<'a> {
    /// For the versions of `entries`. `None` if the live object cannot be converted.
    pub(super) fn new<'e>(
        tracker: &'a Tracker<'a>,
        live: &Value,
        entries: impl Iterator<Item = &'e Entry>,
    ) -> Option<Self> {
        let (complete, versions) = (tracker.complete.as_deref()?, tracker.versions);
        let live = complete(live.clone())?;
        let in_use = Vec::from_iter(entries.map(|entry| &*entry.api_version));
        let mut others = Vec::new();
        for kind in versions.all(tracker.kind).filter(|kind| in_use.contains(&kind.api_version())) {
            if kind.api_version() != tracker.kind.api_version() {
                budget::hold(tree::memory(&live)).ok()?;
                others.push((kind, versions.convert_checked(live.clone(), kind).ok()?));
            }
        }
        Some(Self { tracker, complete, live, others })
    }

    /// What a write changes in each other version, given what it changes in its `own`.
    pub(super) fn differences(&self, new: &Value, own: &Difference) -> HashMap<String, Difference> {
        if let Some(differences) = self.compare(new.clone()) {
            return differences.into_iter().map(|(version, found)| (version.to_owned(), found)).collect();
        }
        // Mutating admission may yet make the object valid.
        let present = fields_of(self.tracker.kind.root(), &self.live);
        let touched = leaves(own.changed.union(&own.removed)).intersection(&present);
        let mut differences = HashMap::<String, Difference>::new();
        for found in touched.paths().filter_map(|path| self.translate_leaf(&path)) {
            for (version, fields) in found {
                differences.entry(version.to_owned()).or_default().changed.add(fields);
            }
        }
        differences
    }

    fn compare(&self, changed: Value) -> Option<Vec<(&'a str, Difference)>> {
        budget::spend(tree::memory(&self.live)).ok()?;
        let changed = (self.complete)(changed)?;
        let in_version = |&(kind, ref live): &(&'a Kind, Value)| {
            let changed = self.tracker.versions.convert_checked(changed.clone(), kind).ok()?;
            Some((kind.api_version(), compare(kind.root(), live, &changed)))
        };
        self.others.iter().map(in_version).collect()
    }

    fn touched_by(&self, changed: Value) -> Option<Leaves<'a>> {
        let differences = self.compare(changed)?.into_iter();
        Some(
            differences
                .map(|(version, found)| (version, leaves(found.changed.union(&found.removed))))
                .collect(),
        )
    }

    /// `None` if the object cannot do without these fields.
    fn translate(&self, fields: &FieldSet) -> Option<Leaves<'a>> {
        let mut rest = self.live.clone();
        remove_in_place(self.tracker.kind.root(), &mut rest, fields);
        self.touched_by(rest)
    }

    /// A required field is given another value instead. `None` if no valid one is found.
    fn translate_leaf(&self, path: &Path) -> Option<Leaves<'a>> {
        if let Some(found) = self.translate(&FieldSet::from_iter([path.clone()])) {
            return Some(found);
        }
        let root = self.tracker.kind.root();
        let mut changed = self.live.clone();
        neighbours(at_mut(root, &mut changed, path)?).into_iter().find_map(|other| {
            let mut changed = changed.clone();
            *at_mut(root, &mut changed, path)? = other;
            self.touched_by(changed)
        })
    }
}

/// The search for the fields that an apply gives up and that nobody else owns.
struct Pruning<'a> {
    translator: Translator<'a>,
    last: &'a Entry,
    /// The fields of `last`, unless they are in another version than the request's.
    last_here: Option<FieldSet>,
    owned_here: FieldSet,
    owned_elsewhere: HashMap<&'a str, FieldSet>,
    given_up: FieldSet,
}

impl Tracker<'_> {
    /// Where the other versions of `entries` have one field of the live object, if the kind is typed.
    pub(crate) fn translate(
        &self,
        live: &Value,
        path: &Path,
        entries: &Entries,
    ) -> HashMap<String, FieldSet> {
        if !self.is_typed_across_versions(entries.0.values()) {
            return HashMap::new();
        }
        let found = Translator::new(self, live, entries.0.values())
            .and_then(|translator| translator.translate_leaf(path));
        found.into_iter().flatten().map(|(version, fields)| (version.to_owned(), fields)).collect()
    }

    /// As `prune`. A field stays if it cannot be told whose it is.
    pub(super) fn prune_typed(
        &self,
        live: &Value,
        mut merged: Value,
        last: &Entry,
        entries: &Entries,
    ) -> Result<Value, Status> {
        let Some(translator) = Translator::new(self, live, entries.0.values().chain([last])) else {
            return Ok(merged);
        };
        let (root, version) = (self.kind.root(), self.kind.api_version());
        let mut owned = HashMap::<&str, FieldSet>::new();
        for entry in entries.0.values() {
            owned.entry(&entry.api_version).or_default().add(FieldSet::clone(&entry.fields));
        }
        let mut present = fields_of(root, live);
        present.subtract_trees(&self.ignored);
        let mut pruning = Pruning {
            translator,
            last,
            last_here: (last.api_version == version)
                .then(|| with_struct_fields(root, FieldSet::clone(&last.fields))),
            owned_here: with_struct_fields(root, owned.remove(version).unwrap_or_default()).union(unowned()),
            owned_elsewhere: owned,
            given_up: FieldSet::new(),
        };
        pruning.search(&Path::new(), &present);
        // A search that has run out of steps has not found everything.
        budget::spend(0).map_err(Status::internal)?;
        remove_in_place(root, &mut merged, &pruning.given_up);
        Ok(merged)
    }
}

impl Pruning<'_> {
    fn search(&mut self, parent: &Path, present: &FieldSet) {
        let mut candidates = Vec::new();
        for (step, below) in &present.children {
            let mut path = parent.clone();
            path.0.push(step.clone());
            let may_be_given_up = self.last_here.as_ref().is_none_or(|last| last.contains(&path));
            if may_be_given_up && !self.owned_here.contains(&path) {
                candidates.push((path, below));
            } else {
                self.search(&path, below);
            }
        }
        if !candidates.is_empty() {
            self.decide(&candidates);
        }
    }

    /// Neighbours usually share their fate, so they are tried together, and halved if they do not.
    fn decide(&mut self, candidates: &[(Path, &FieldSet)]) {
        let fields = FieldSet::from_iter(candidates.iter().map(|(path, _)| path.clone()));
        let translated = match candidates {
            [(path, below)] if below.children.is_empty() => self.translator.translate_leaf(path),
            _ => self.translator.translate(&fields),
        };
        if let Some(translated) = translated {
            let overlaps = |version: &str, fields: &FieldSet| {
                translated.get(version).is_some_and(|found| found.intersects(fields))
            };
            if self.last_here.is_none() && !overlaps(&self.last.api_version, &self.last.fields) {
                return;
            }
            let were_all_applied = self.last_here.is_some()
                || candidates.len() == 1
                || self.are_applied_one_to_one(candidates, &translated);
            let is_owned = self.owned_elsewhere.iter().any(|(version, owned)| overlaps(version, owned));
            if were_all_applied && !is_owned {
                return self.given_up.add(fields);
            }
        }
        if let [(path, below)] = candidates {
            return self.search(path, below);
        }
        let (first, second) = candidates.split_at(candidates.len() / 2);
        self.decide(first);
        self.decide(second);
    }

    /// Spares a conversion for each entry of a large map or list.
    fn are_applied_one_to_one(&self, candidates: &[(Path, &FieldSet)], translated: &Leaves<'_>) -> bool {
        let count: usize = candidates.iter().map(|&(_, below)| leaves(below.clone()).len().max(1)).sum();
        let is_same = |found: &FieldSet| found.len() == count && found.is_subset(&self.last.fields);
        candidates.len() >= MANY_CANDIDATES && translated.get(&*self.last.api_version).is_some_and(is_same)
    }
}

/// Whoever owns a container does not own what is in it.
fn leaves(mut fields: FieldSet) -> FieldSet {
    fields.is_member &= fields.children.is_empty();
    fields.children = fields.children.into_iter().map(|(step, below)| (step, leaves(below))).collect();
    fields
}

/// Other values that a schema which allows `value` is likely to allow too.
fn neighbours(value: &Value) -> Vec<Value> {
    let mut others = match value {
        Value::Bool(flag) => vec![Value::Bool(!flag)],
        Value::Number(number) => match (number.as_i64(), number.as_f64()) {
            (Some(whole), _) => [whole.saturating_add(1), whole.saturating_sub(1), whole.saturating_mul(2)]
                .map(Value::from)
                .into(),
            (_, float) => {
                float.into_iter().flat_map(|float| [float / 2.0, float * 2.0]).map(Value::from).collect()
            }
        },
        Value::String(text) => {
            let mut others = vec![Value::from(format!("{text}a"))];
            if let Some(at) = text.rfind(|letter: char| letter.is_ascii_alphanumeric()) {
                let replaced = |letter: &str| Value::from([&text[..at], letter, &text[at + 1..]].concat());
                others.extend(["a", "b", "A", "B", "1", "2"].map(replaced));
            }
            others
        }
        Value::Array(elements) => match elements.split_last() {
            Some((last, rest)) => vec![rest.into(), [elements, std::slice::from_ref(last)].concat().into()],
            None => Vec::new(),
        },
        Value::Object(_) => vec![Value::Object(Default::default())],
        Value::Null => Vec::new(),
    };
    others.retain(|other| other != value);
    others
}
