//! The fields in which two objects differ.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::mem::discriminant;

use serde_json::Value;

use super::{elements, has_elements, has_members, is_unchanged};
use crate::fieldset::FieldSet;
use crate::fieldset::path::PathElement;
use crate::fieldset::rules::{Form, List, Type};
use crate::format::json::tree;

#[derive(Default)]
pub(crate) struct Difference {
    /// Added or modified, which ownership does not tell apart.
    pub changed: FieldSet,
    pub removed: FieldSet,
}

pub(crate) fn compare(root: Type<'_>, old: &Value, new: &Value) -> Difference {
    let mut difference = values(root, Some(old), Some(new));
    difference.changed.is_member = false;
    difference
}

/// As [`compare`], as far as the members of `sets` go. What lies elsewhere may be left out.
pub(crate) fn compare_within(root: Type<'_>, old: &Value, new: &Value, sets: &[&FieldSet]) -> Difference {
    let mut difference = values_within(root, Some(old), Some(new), sets);
    difference.changed.is_member = false;
    difference
}

fn values_within(
    value_type: Type<'_>,
    old: Option<&Value>,
    new: Option<&Value>,
    sets: &[&FieldSet],
) -> Difference {
    let is_divided = |value: &&Value| {
        value.is_object() && matches!(value_type.form_of(value), Form::Map(map) if !map.is_atomic)
    };
    let Some((old, new)) = old.filter(is_divided).zip(new.filter(is_divided)) else {
        return if old == new { Difference::default() } else { values(value_type, old, new) };
    };
    let mut by_name = BTreeMap::<&str, Vec<&FieldSet>>::new();
    for (step, below) in sets.iter().flat_map(|set| &set.children) {
        if let PathElement::Field(name) = step {
            by_name.entry(name).or_default().push(below);
        }
    }
    let mut difference = Difference::default();
    for (name, below) in by_name {
        let part = values_within(value_type.member_or_atomic(name), old.get(name), new.get(name), &below);
        difference.attach(|| PathElement::field(name), part);
    }
    difference
}

fn values(value_type: Type<'_>, old: Option<&Value>, new: Option<&Value>) -> Difference {
    let mut difference = Difference::default();
    let [old_form, new_form] = [old, new].map(|value| value.map(|value| value_type.form_of(value)));
    // A free-form value may turn from a map into a string, which both removes and changes.
    let old_form = old_form.filter(|old| new_form.is_none_or(|new| discriminant(old) != discriminant(&new)));
    for form in old_form.into_iter().chain(new_form) {
        match form {
            Form::List(list) if !list.is_atomic() && (has_elements(old) || has_elements(new)) => {
                difference.add_elements(value_type.element(), list, old, new);
            }
            Form::Map(map) if !map.is_atomic && (has_members(old) || has_members(new)) => {
                difference.add_members(value_type, old, new);
            }
            _ => difference.changed.is_member |= new.is_some() && old != new,
        }
    }
    difference.changed.is_member |= old.is_none();
    difference.removed.is_member |= new.is_none();
    difference
}

impl Difference {
    fn attach(&mut self, step: impl Fn() -> PathElement, part: Self) {
        self.changed.attach(&step, part.changed);
        self.removed.attach(&step, part.removed);
    }

    fn add_members(&mut self, map_type: Type<'_>, old: Option<&Value>, new: Option<&Value>) {
        let [old, new] = [old, new].map(|value| value.and_then(Value::as_object));
        let [mut olds, mut news] =
            [old, new].map(|members| members.into_iter().flat_map(tree::sorted).peekable());
        loop {
            let order = match (olds.peek(), news.peek()) {
                (Some((old, _)), Some((new, _))) => old.cmp(new),
                (old, _) => old.map_or(Ordering::Greater, |_| Ordering::Less),
            };
            let (old, new) = (olds.next_if(|_| order.is_le()), news.next_if(|_| order.is_ge()));
            let Some((name, _)) = old.or(new) else { return };
            let [old, new] = [old, new].map(|member| member.map(|(_, value)| value));
            if !old.zip(new).is_some_and(|(old, new)| is_unchanged(old, new)) {
                self.attach(|| PathElement::field(name), values(map_type.member_or_atomic(name), old, new));
            }
        }
    }

    /// Elements that share a key are owned together, as one atomic value.
    fn add_elements(
        &mut self,
        element_type: Type<'_>,
        list: &List,
        old: Option<&Value>,
        new: Option<&Value>,
    ) {
        let mut by_key = BTreeMap::<_, [Vec<_>; 2]>::new();
        for (side, value) in [old, new].into_iter().enumerate() {
            elements(list, value)
                .for_each(|(step, element)| by_key.entry(step).or_default()[side].push(element));
        }
        for (step, [old, new]) in by_key.into_iter().filter(|(_, [old, new])| old != new) {
            let [only_old, only_new] =
                [&old, &new].map(|all| all.first().copied().filter(|_| all.len() == 1));
            let mut part = match (only_old, only_new) {
                (None, None) => Self::default(),
                _ => values(element_type, only_old, only_new),
            };
            part.changed.is_member |= new.len() > 1;
            part.removed.is_member |= old.len() > 1 && new.len() <= 1;
            self.attach(|| step.clone(), part);
        }
    }
}
