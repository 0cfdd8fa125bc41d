//! Server-side apply.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::conflict::Conflicts;
use super::{Entries, Id, Tracker, last_applied, release, unowned};
use crate::budget;
use crate::fieldset::path::PathElement;
use crate::fieldset::rules::Type;
use crate::fieldset::{Entry, FieldSet, Operation, SharedSet};
use crate::format::json::tree;
use crate::object::Status;
use crate::patch::fields::{Repeats, check, fields_of, member_has_fields, merge, remove, with_struct_fields};
use crate::patch::kind::{Kind, failure};

/// Gets the fields of an object that had no entries.
const BEFORE_FIRST_APPLY: &str = "before-first-apply";
const PRUNING_COPIES: usize = 3;

impl Tracker<'_> {
    /// The merged object, not yet decoded, and its entries.
    pub(crate) fn apply(
        &self,
        manager: &str,
        force: bool,
        live: &Value,
        stored: &[u8],
        applied: &Value,
    ) -> Result<(Value, Entries), Status> {
        let root = self.kind.root();
        let mut entries = Entries::read(stored).map_err(|error| failure("the live object", error))?;
        let mut entry = self.entry(manager, Operation::Apply, SharedSet::default());
        let id = Id::of(&entry);
        let can_skip_pruning = self.is_safe_from_pruning([live, applied], &entries);
        let restated = entries.0.get(&id).map(|last| last.fields.clone());
        let restated = restated.filter(|last| can_skip_pruning && self.restates(applied, last));
        if restated.is_none() {
            self.kind.check(applied, Repeats::Refused, "patch object")?;
        }
        self.kind.check_decoded(live, "live object")?;
        if entries.0.is_empty() {
            self.record_update(BEFORE_FIRST_APPLY, self.kind.empty()?, live, &mut entries)?;
        }
        self.reconcile(&mut entries)?;

        entry.fields = restated.unwrap_or_else(|| self.applied_fields(applied).into());
        let gives_up_fields =
            |last: &Entry| last.fields != entry.fields && !last.fields.is_subset(&entry.fields);
        let needs_pruning = !can_skip_pruning || entries.0.get(&id).is_some_and(gives_up_fields);
        let last = entries.0.insert(id.clone(), entry);

        let mut merged = merge(root, live.clone(), applied);
        if let Some(last) = last.as_ref().filter(|last| needs_pruning && !last.fields.is_empty()) {
            merged = if self.is_typed_across_versions(entries.0.values().chain([last])) {
                self.prune_typed(live, merged, last, &entries)?
            } else {
                self.prune(merged, last, &entries)?
            };
        }

        let differences = self.differences(live, &merged, &entries, Some(&id))?;
        if !force {
            let mut conflicts = Conflicts::find(&entries, &differences, &id);
            if manager == last_applied::MANAGER && !conflicts.is_empty() {
                conflicts.allow(&last_applied::untouched_fields(self.kind, live).unwrap_or_default());
            }
            conflicts.into_result()?;
        }
        if let Some(entry) = entries.0.get_mut(&id) {
            entry.fields.subtract(unowned());
            if merged == *live {
                entry.time = last.and_then(|last| last.time);
            }
        }
        release(&mut entries, &differences, Some(&id));
        if manager == last_applied::MANAGER {
            last_applied::keep_in_step(&mut merged, applied);
        }
        Ok((merged, entries))
    }

    fn applied_fields(&self, applied: &Value) -> FieldSet {
        let mut fields = fields_of(self.kind.root(), applied);
        fields.is_member = false;
        fields.subtract_trees(&self.ignored);
        fields
    }

    /// True only if the configuration fits the schema, and has just the fields that its manager owns already. That
    /// is so in most applies.
    fn restates(&self, applied: &Value, owned: &FieldSet) -> bool {
        let root = self.kind.root();
        let Some(members) = applied.as_object().filter(|_| root.is_always_granular()) else { return false };
        // The members with fields that nobody gets are small, and take the plain way.
        let (mut plain, mut count) = (Map::new(), 0);
        for (name, member) in members {
            let step = PathElement::field(name);
            if unowned().children.contains_key(&step) || self.ignored.children.contains_key(&step) {
                plain.insert(name.clone(), member.clone());
            } else if owned.children.get(&step).is_some_and(|set| member_has_fields(root, name, member, set))
            {
                count += 1;
            } else {
                return false;
            }
        }
        let plain = Value::Object(plain);
        if check(root, &plain, Repeats::Refused).is_err() {
            return false;
        }
        let mut fields = self.applied_fields(&plain);
        fields.subtract(unowned());
        owned.children.len() == count + fields.children.len()
            && fields.children.iter().all(|(step, set)| owned.children.get(step) == Some(set))
    }

    /// Even if the manager gives nothing up, pruning can change an object through a conversion, or take an element or
    /// a struct that is left with no field of its own.
    fn is_safe_from_pruning(&self, objects: [&Value; 2], entries: &Entries) -> bool {
        self.has_one_version(entries) && !objects.into_iter().any(has_hollow_list)
    }

    /// Removes what the manager applied last time, unless anyone owns it now, the manager included.
    fn prune(&self, merged: Value, last: &Entry, entries: &Entries) -> Result<Value, Status> {
        let Some(last_kind) = self.versions.find(self.kind, &last.api_version)? else { return Ok(merged) };
        let root = last_kind.root();
        budget::hold(PRUNING_COPIES * tree::memory(&merged)).map_err(Status::internal)?;
        let merged = self.versions.convert_checked(merged, last_kind)?;
        let last_fields = with_struct_fields(root, FieldSet::clone(&last.fields));
        let mut pruned = remove(root, &merged, &last_fields);

        // The version that was pruned comes first.
        let mut owned = BTreeMap::new();
        for entry in entries.0.values() {
            if let Some(kind) = self.versions.find(self.kind, &entry.api_version)? {
                let order = (kind.api_version() != last_kind.api_version(), kind.api_version());
                owned.entry(order).or_insert((kind, FieldSet::new())).1.add(FieldSet::clone(&entry.fields));
            }
        }
        for (kind, owned) in owned.into_values() {
            pruned = self.restore(&merged, pruned, kind, owned)?;
        }

        // What nobody ever applied, such as a default, stays with its parent.
        let gone = missing(root, &merged, &self.versions.convert_checked(pruned, last_kind)?);
        self.versions.convert_checked(remove(root, &merged, &gone.intersection(&last_fields)), self.kind)
    }

    /// `pruned`, with the `owned` fields of `merged` back in it.
    fn restore(&self, merged: &Value, pruned: Value, kind: &Kind, owned: FieldSet) -> Result<Value, Status> {
        let merged = self.versions.convert_checked(merged.clone(), kind)?;
        let mut gone = missing(kind.root(), &merged, &self.versions.convert_checked(pruned, kind)?);
        gone.subtract(&with_struct_fields(kind.root(), owned));
        Ok(remove(kind.root(), &merged, &gone))
    }
}

/// Whether some list is empty, or has an empty element.
fn has_hollow_list(value: &Value) -> bool {
    let is_hollow =
        |element: &Value| element.as_object().is_some_and(Map::is_empty) || has_hollow_list(element);
    match value {
        Value::Array(elements) => elements.is_empty() || elements.iter().any(is_hollow),
        Value::Object(members) => members.values().any(has_hollow_list),
        _ => false,
    }
}

/// The fields that `whole` has and `part` lacks.
fn missing(root: Type<'_>, whole: &Value, part: &Value) -> FieldSet {
    let mut missing = with_struct_fields(root, fields_of(root, whole));
    missing.subtract(&with_struct_fields(root, fields_of(root, part)));
    missing
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::codec::Codec;
    use crate::decode::Decoder;
    use crate::object::TypeMeta;
    use crate::patch::fields::{compare, compare_within};
    use crate::patch::kind::Versions;
    use crate::testing::seeded;

    /// Drops, empties or nulls some members, and drops some elements.
    fn thinned(value: &Value, dice: &mut dyn Iterator<Item = u8>) -> Value {
        let mut thin = |part: &Value, is_member: bool| match (dice.next().unwrap_or(9), part) {
            (0 | 1, _) => None,
            (2, Value::Object(_)) if is_member => Some(json!({})),
            (2, Value::Array(_)) => Some(json!([])),
            (3, _) if is_member => Some(Value::Null),
            _ => Some(thinned(part, dice)),
        };
        match value {
            Value::Object(members) => members
                .iter()
                .filter_map(|(name, member)| Some((name.clone(), thin(member, true)?)))
                .collect(),
            Value::Array(elements) => elements.iter().filter_map(|element| thin(element, false)).collect(),
            scalar => scalar.clone(),
        }
    }

    fn pod() -> Value {
        let ports = json!([{"containerPort": 1}, {"containerPort": 1, "protocol": "UDP", "name": "dns"}]);
        let limits = json!({"limits": {"cpu": "1"}, "claims": [{"name": "gpu"}]});
        json!({
            "metadata": {"labels": {"a": "1", "b": "2"}, "finalizers": ["x", "y"]},
            "spec": {
                "containers": [{"name": "a", "ports": ports, "args": ["-v"]}, {"name": "b", "resources": limits}],
                "nodeSelector": {"zone": "a"},
                "securityContext": {"runAsUser": 1, "seLinuxOptions": {"role": "r"}},
            },
        })
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn comparing_only_what_others_own_finds_all_that_they_lose(
            dice in prop::collection::vec(0..24_u8, 200),
            kind in prop::sample::select(&["Pod", "Unknown"][..]),
        ) {
            let kind = Kind::new(Decoder::new(Codec::new(), TypeMeta::new("v1", kind)), "pods");
            let (root, dice) = (kind.root(), &mut dice.into_iter());
            let [old, new, first, second] = [(); 4].map(|()| thinned(&pod(), dice));
            let sets = [fields_of(root, &first), with_struct_fields(root, fields_of(root, &second))];
            let (quick, plain) = (compare_within(root, &old, &new, &sets.each_ref()), compare(root, &old, &new));
            for set in &sets {
                prop_assert_eq!(set.intersection(&quick.changed), set.intersection(&plain.changed));
                prop_assert_eq!(set.intersection(&quick.removed), set.intersection(&plain.removed));
            }
        }

        #[test]
        fn pruning_changes_nothing_when_nothing_is_given_up(
            dice in prop::collection::vec(0..24_u8, 200),
            kind in prop::sample::select(&["Pod", "Unknown"][..]),
        ) {
            let kind = Kind::new(Decoder::new(Codec::new(), TypeMeta::new("v1", kind)), "pods");
            let whole = pod();
            let dice = &mut dice.into_iter();
            let [mut live, mut applied] = [thinned(&whole, dice), thinned(&whole, dice)];
            let mut earlier = if dice.next() < Some(12) { applied.clone() } else { thinned(&applied, dice) };
            for object in [&mut live, &mut applied, &mut earlier] {
                object["apiVersion"] = "v1".into();
                if kind.check(object, Repeats::Refused, "").is_err() {
                    return Ok(());
                }
            }
            let (root, versions, ignored) = (kind.root(), &Versions::default(), FieldSet::new());
            let tracker = Tracker { kind: &kind, versions, complete: None, subresource: "", ignored, now: 0 };
            let [mut last, next] =
                [&earlier, &applied].map(|sent| tracker.entry("me", Operation::Apply, fields_of(root, sent).into()));
            last.fields.subtract(unowned());
            let is_safe = tracker.is_safe_from_pruning([&live, &applied], &Entries::from_iter([last.clone()]));
            let is_restated = last.fields.difference(unowned()) == next.fields.difference(unowned());
            if is_safe {
                prop_assert_eq!(tracker.restates(&applied, &last.fields), is_restated, "{}", applied);
            }
            let merged = merge(root, live, &applied);
            if is_safe && last.fields.is_subset(&next.fields) {
                let pruned = tracker.prune(merged.clone(), &last, &Entries::from_iter([next])).unwrap();
                prop_assert!(pruned == merged, "{applied} makes {merged}, pruned to {pruned}");
            } else {
                prop_assert!(!is_safe || !compare(root, &earlier, &applied).changed.is_empty());
            }
        }
    }
}
