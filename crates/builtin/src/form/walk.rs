//! The passes over a table: defaults, disabled fields and validation.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::at::{is_zero, lookup};
use super::keys::Keys;
use super::rule::Literal;
use super::{At, Edit, Format, Rule};

impl Rule {
    fn counts_in(&self, parent: &Value) -> bool {
        let Some(condition) = self.condition else { return true };
        let sibling = match lookup(parent, condition.sibling) {
            Value::Null => "",
            Value::String(text) => text,
            Value::Bool(true) => "true",
            Value::Bool(false) => "false",
            _ => "(set)",
        };
        condition.values.contains(&sibling) == condition.is_met_by_them
    }

    fn is_unset(&self, value: &Value) -> bool {
        if self.is_pointer { value.is_null() } else { is_zero(value) }
    }

    /// Such a struct is there even if the JSON lacks it.
    fn is_plain_struct(&self) -> bool {
        !self.is_pointer && !self.fields.is_empty()
    }
}

impl Edit<'_> {
    /// Fills in the defaults of a table.
    pub(crate) fn apply(&mut self, table: &[Rule]) {
        for rule in table {
            if !rule.has_defaults() || !rule.counts_in(self) {
                continue;
            }
            if let Some(default) = rule.default.filter(|_| rule.is_unset(lookup(self, rule.name))) {
                self.set(rule.name, default);
            }
            if rule.fill.is_none() && rule.fields.is_empty() && rule.each.is_empty() {
                continue;
            }
            let Some(mut value) = self.at(rule.name) else { continue };
            if let Some(fill) = rule.fill {
                fill(&mut value);
            }
            value.apply(rule.fields);
            if !rule.each.is_empty() {
                value.each("").for_each(|mut element| element.apply(rule.each));
            }
        }
    }

    /// Drops the disabled fields whose names are not `in_use`.
    pub(super) fn drop_disabled(&mut self, table: &[Rule], in_use: &HashSet<&str>) {
        for rule in table.iter().filter(|rule| rule.has_gates()) {
            if let Some((_, drop)) = rule.drop_with.filter(|(name, _)| !in_use.contains(name)) {
                drop(self);
            }
            if rule.is_disabled && rule.counts_in(self) && !in_use.contains(rule.name) {
                self.take(rule.name);
            }
            if !rule.fields.is_empty()
                && let Some(mut value) = self.at(rule.name)
            {
                value.drop_disabled(rule.fields, in_use);
            }
            if !rule.each.is_empty() {
                self.each(rule.name).for_each(|mut element| element.drop_disabled(rule.each, in_use));
            }
        }
    }
}

/// Collects the names of the disabled fields that are set anywhere.
pub(super) fn find_disabled(parent: &Value, table: &[Rule], in_use: &mut HashSet<&str>) {
    for rule in table.iter().filter(|rule| rule.has_gates()) {
        let value = lookup(parent, rule.name);
        if rule.is_unset(value) {
            continue;
        }
        if rule.is_disabled && rule.counts_in(parent) {
            in_use.insert(rule.name);
        }
        find_disabled(value, rule.fields, in_use);
        elements(value).for_each(|element| find_disabled(element, rule.each, in_use));
    }
}

impl<'a> At<'a> {
    /// Validates the value by a table.
    pub(crate) fn apply(&self, table: &[Rule]) {
        let keys = Keys::of_struct(self.value);
        for rule in table {
            let value = if keys.may_have(rule.key) { lookup(self.value, rule.name) } else { &Value::Null };
            let is_unset = rule.is_unset(value);
            let is_checked = !is_unset || rule.is_always_checked || rule.is_plain_struct();
            let is_for_verb = if self.is_create() { rule.is_for_creates } else { rule.is_for_updates };
            if (is_checked || rule.is_required || rule.is_immutable)
                && is_for_verb
                && rule.counts_in(self.value)
            {
                self.apply_rule(rule, value, is_checked);
            }
        }
    }

    fn apply_rule(&self, rule: &Rule, value: &'a Value, is_checked: bool) {
        let mut at = self.field(rule.reported_at.unwrap_or(rule.name), value, lookup(self.old, rule.name));
        at.is_checked_as_old &= rule.counts_in(self.old);
        at.is_self_contained |= rule.is_self_contained;
        if !rule.name.is_empty() && at.has_only_old_faults() {
            return;
        }
        at.reason = rule.reason;
        // A stored object that lacks a required field must be able to get it.
        let (is_unset, was_unset) = (rule.is_unset(value), rule.is_unset(at.old));
        if rule.is_immutable && !(was_unset && (is_unset || rule.is_required)) {
            at.immutable();
        }
        if is_unset && rule.is_required {
            at.required("");
        } else if is_checked {
            at.check_value(rule, is_unset);
            at.check_collection(rule);
            at.reason = self.reason;
            at.descend(rule);
        }
    }

    fn has_only_old_faults(&self) -> bool {
        self.is_self_contained && self.is_checked_as_old && !is_zero(self.value) && self.value == self.old
    }

    fn check_value(&self, rule: &Rule, is_unset: bool) {
        if let Some(why) = rule.forbidden.filter(|_| !is_unset) {
            self.forbidden(why);
        }
        if let Some(text) = rule.warning.filter(|_| !is_unset) {
            self.warn(text);
        }
        if !rule.choices.is_empty() && !rule.choices.contains(&self.text()) {
            self.not_supported(rule.choices);
        }
        match rule.range {
            Some((min, max)) if (min..=max).contains(&self.number()) => {}
            Some((min, i64::MAX)) => self.invalid(format_args!("must be at least {min}")),
            Some((min, max)) => self.invalid(format_args!("must be from {min} to {max}")),
            None => {}
        }
        if let Some(max) = rule.max_length.filter(|&max| self.text().len() > max) {
            self.too_long(max);
        }
        if let Some(format) = rule.format {
            self.must_be(format);
        }
        if !rule.alternatives.is_empty() {
            self.check_alternatives(rule);
        }
    }

    fn check_alternatives(&self, rule: &Rule) {
        let is_there = |name: &&&str| !self.value[**name].is_null() && self.value[**name] != "";
        let mut present = rule.alternatives.iter().filter(is_there);
        match present.next() {
            Some(first) => {
                for name in present {
                    let at = if rule.reports_alternative { self.get(name) } else { *self };
                    at.forbidden(format_args!("{name} and {first} must not both be set"));
                }
            }
            None if rule.needs_an_alternative => {
                self.required(format_args!("must have one of {}", rule.alternatives.join(", ")));
            }
            None => {}
        }
    }

    fn check_collection(&self, rule: &Rule) {
        if let Some(max) = rule.max_items.filter(|&max| self.len() > max) {
            self.too_many(max);
        }
        if let Some(format) = rule.keys {
            self.keys_must_be(format);
        }
        if let Some(format) = rule.values {
            for element in elements(self.value) {
                self.with(element).must_be(format);
            }
        }
        if let Some(keys) = rule.unique_by.filter(|_| self.len() > 1) {
            self.check_unique(keys);
        }
    }

    fn keys_must_be(&self, format: Format) {
        for (key, _) in self.entries().filter(|(key, _)| !(format.test)(key)) {
            self.with(&key.into()).must_be(format);
        }
    }

    fn check_unique(&self, keys: &[&'a str]) {
        let mut seen = HashSet::new();
        for element in self.items() {
            let identity = match keys {
                [] => vec![element.value],
                keys => Vec::from_iter(keys.iter().map(|key| lookup(element.value, key))),
            };
            let has_key = keys.is_empty() || !identity.iter().all(|key| is_zero(key));
            if has_key && !seen.insert(identity) {
                element.get(if let [only] = keys { only } else { "" }).duplicate();
            }
        }
    }

    fn descend(&mut self, rule: &Rule) {
        if !rule.fields.is_empty() {
            self.apply(rule.fields);
        }
        if !rule.each.is_empty() {
            for element in self.items().filter(|element| !element.has_only_old_faults()) {
                if rule.reports_index {
                    element.apply(rule.each);
                } else {
                    self.with(element.value).apply(rule.each);
                }
            }
            self.entries().for_each(|(_, entry)| entry.apply(rule.each));
        }
        if let Some(check) = rule.check {
            // Code may choose its tables by what has changed.
            self.is_checked_as_old = false;
            check(*self);
        }
    }
}

fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values))
}

impl From<Literal> for Value {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Text(text) => text.into(),
            Literal::Number(number) => number.into(),
            Literal::Flag(flag) => flag.into(),
            Literal::Empty => Map::new().into(),
        }
    }
}
