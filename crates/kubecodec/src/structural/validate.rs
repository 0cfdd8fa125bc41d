//! Checking a value against its schema, as kube-openapi's `validate` package does.

use std::fmt::Display;

use serde_json::{Map, Value};

use super::cause::{self, Causes, quoted};
use super::node::{Additional, Node};
use super::ratchet::{OldElements, is_unchanged};
use super::scalars;
use crate::budget;
use crate::format::json::tree::{Location, sorted};
use crate::object::status::Cause;

const STEPS_PER_CHECK: usize = 10;

/// `base` is the field that holds `value`, if it is not the whole object.
pub(super) fn validate(
    value: &Value,
    old: Option<&Value>,
    node: &Node,
    base: Option<&str>,
    causes: &mut Causes,
) {
    let at = At { base, place: &Location::Root };
    // The old value can only excuse a fault, so a valid one need not be paired with it.
    let mut outcome = check(value, None, node, at);
    if !outcome.is_valid() && old.is_some() {
        outcome = check(value, old, node, at);
    }
    causes.append(outcome.causes);
}

#[derive(Clone, Copy)]
pub(super) struct At<'a> {
    base: Option<&'a str>,
    pub place: &'a Location<'a>,
}

impl At<'_> {
    pub(super) fn field(self) -> String {
        match (self.base, self.place) {
            // That is how upstream prints the path of the whole object.
            (base, Location::Root) => base.unwrap_or("<nil>").to_owned(),
            (Some(base), place) => format!("{base}.{place}"),
            (None, place) => place.to_string(),
        }
    }

    pub(super) fn invalid(self, value: &Value, rule: impl Display) -> Cause {
        cause::invalid(self.field(), value, format_args!("{} in body {rule}", self.place))
    }

    fn too_many(self, count: usize, max: i64) -> Cause {
        Cause::too_many(self.field(), count, usize::try_from(max).unwrap_or(0))
    }

    /// A failure of `allOf`, `anyOf`, `oneOf` or `not` has its path in the message alone.
    fn unmatched(self, rule: impl Display) -> Cause {
        let detail = format_args!("{} {rule}", quoted(&self.place.to_string()));
        cause::invalid(At { place: &Location::Root, ..self }.field(), &"".into(), detail)
    }
}

#[derive(Default)]
struct Outcome {
    causes: Causes,
    /// Upstream's count of the checks made. Of alternatives that all fail, it reports the one with the most.
    checks: usize,
}

impl Outcome {
    fn merge(&mut self, other: Self) {
        self.causes.append(other.causes);
        self.checks += other.checks;
    }

    fn note(&mut self, causes: impl IntoIterator<Item = Cause>) {
        causes.into_iter().for_each(|cause| self.causes.push(cause));
    }

    fn is_valid(&self) -> bool {
        self.causes.is_empty()
    }
}

/// `old` is the value at the same place before an update. What has not changed is not at fault.
fn check(value: &Value, old: Option<&Value>, node: &Node, at: At<'_>) -> Outcome {
    let (rules, mut outcome) = (&*node.rules, Outcome::default());
    let length = value.as_str().map_or(0, str::len);
    if budget::spend(STEPS_PER_CHECK + length / 4 + rules.required.len()).is_err() {
        return outcome;
    }
    let wrong_type = scalars::check_type(value, node, at);
    let is_typed = node.value_type.is_some() || node.int_or_string || rules.format.is_some();
    outcome.checks = match value {
        Value::Null => usize::from(wrong_type.is_none()),
        _ => 4 + usize::from(is_typed) * (1 + usize::from(wrong_type.is_none())),
    };
    outcome.note(wrong_type);
    if !value.is_null() {
        check_alternatives(value, node, at, &mut outcome);
    }
    match value {
        Value::String(text) => {
            outcome.checks += 1 + usize::from(rules.format.is_some());
            outcome.note(scalars::check_string(text, rules, at));
        }
        Value::Number(_) => {
            outcome.checks += 2;
            outcome.note(scalars::check_number(value, rules, at));
        }
        Value::Array(elements) => check_array(elements, old, node, at, &mut outcome),
        _ => {}
    }
    outcome.note(scalars::check_choice(value, rules, at));
    if let Value::Object(members) = value {
        check_object(members, old, node, at, &mut outcome);
    }
    if !outcome.is_valid() && old.is_some_and(|old| is_unchanged(value, old, node)) {
        outcome.causes = Causes::default();
    }
    outcome
}

fn check_array(elements: &[Value], old: Option<&Value>, node: &Node, at: At<'_>, outcome: &mut Outcome) {
    outcome.checks += 2;
    if let Some(items) = &node.items {
        let old = OldElements::new(old, node);
        for (index, element) in elements.iter().enumerate() {
            if outcome.causes.is_full() {
                return;
            }
            outcome.merge(check(
                element,
                old.find(element),
                items,
                At { place: &at.place.index(index), ..at },
            ));
        }
    }
    let (count, allowed) = (elements.len(), node.rules.items);
    let too_few = |min| at.invalid(&count.into(), format_args!("should have at least {min} items"));
    outcome.note(allowed.missed_min(count).map(too_few));
    outcome.note(allowed.passed_max(count).map(|max| at.too_many(count, max)));
}

fn check_object(
    members: &Map<String, Value>,
    old: Option<&Value>,
    node: &Node,
    at: At<'_>,
    outcome: &mut Outcome,
) {
    outcome.checks += 1;
    _ = budget::spend(members.len() * 2);
    let (count, allowed) = (members.len(), node.rules.properties);
    let too_few = |min| at.invalid(&count.into(), format_args!("should have at least {min} properties"));
    outcome.note(allowed.missed_min(count).map(too_few));
    outcome.note(allowed.passed_max(count).map(|max| at.too_many(count, max)));
    for (name, member) in sorted(members) {
        let place = at.place.field(name);
        match node.member(name) {
            _ if outcome.causes.is_full() => return,
            Some(schema) => {
                let is_type_field = at.place.is_root() && matches!(name.as_str(), "apiVersion" | "kind");
                let old = old.filter(|_| !is_type_field).and_then(|old| old.get(name));
                outcome.merge(check(member, old, schema, At { place: &place, ..at }));
            }
            None if matches!(node.additional, Additional::Allowed(false)) => {
                let detail = format_args!("{}.{name} in body is a forbidden property", at.place);
                outcome.causes.push(cause::invalid(at.field(), &name.as_str().into(), detail));
            }
            None => {}
        }
    }
    let missing = node.rules.required.iter().filter(|name| !members.contains_key(*name));
    outcome.note(missing.map(|name| Cause::required(At { place: &at.place.field(name), ..at }.field(), "")));
}

/// Nothing inside these is excused for being unchanged, unless all of `value` is.
fn check_alternatives(value: &Value, node: &Node, at: At<'_>, outcome: &mut Outcome) {
    let rules = &*node.rules;
    let attempt = |schema| check(value, None, schema, at);
    if let Some((best, _)) = best(rules.any_of.iter().map(attempt), 1) {
        outcome.note((!best.is_valid()).then(|| at.unmatched("must validate at least one schema (anyOf)")));
        outcome.merge(best);
    }
    let not_one = |found: &str| {
        at.unmatched(format_args!("must validate one and only one schema (oneOf). Found {found}"))
    };
    match best(rules.one_of.iter().map(attempt), usize::MAX) {
        Some((_, fitting @ 2..)) => outcome.causes.push(not_one(&format!("{fitting} valid alternatives"))),
        Some((best, fitting)) => {
            outcome.note((fitting == 0).then(|| not_one("none valid")));
            outcome.merge(best);
        }
        None => {}
    }
    let mut fitting = 0;
    for attempt in rules.all_of.iter().map(attempt) {
        fitting += usize::from(attempt.is_valid());
        outcome.merge(attempt);
    }
    if fitting < rules.all_of.len() {
        let none = if fitting == 0 { ". None validated" } else { "" };
        outcome.causes.push(at.unmatched(format_args!("must validate all the schemas (allOf){none}")));
    }
    if rules.not.as_ref().is_some_and(|schema| attempt(schema).is_valid()) {
        outcome.causes.push(at.unmatched("must not validate the schema (not)"));
    }
}

/// The first that fits, or else the first of those that came closest, and how many fit, up to `enough`.
fn best(attempts: impl Iterator<Item = Outcome>, enough: usize) -> Option<(Outcome, usize)> {
    let mut best: Option<Outcome> = None;
    let mut fitting = 0;
    for attempt in attempts {
        let is_better = fitting == 0
            && (attempt.is_valid() || best.as_ref().is_none_or(|best| attempt.checks > best.checks));
        fitting += usize::from(attempt.is_valid());
        if is_better {
            best = Some(attempt);
        }
        if fitting == enough {
            break;
        }
    }
    Some((best?, fitting))
}
